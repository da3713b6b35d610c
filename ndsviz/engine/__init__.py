"""Arrays in, arrays out: select rows, fit, correct, measure, judge. `pipeline` joins the steps."""
