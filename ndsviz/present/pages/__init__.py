"""Each page, described once. The dashboard, the report and the site only draw these."""

from ndsviz.present.pages import compare, decisions, drift, overview, tuning

PAGES = {each.name: each for each in (overview.PAGE, drift.PAGE, compare.PAGE, tuning.PAGE, decisions.PAGE)}
