"""For each step of the lesson: its chart at some settings, and a sentence computed from the same fit."""

from ndsviz.engine.segments import POOLED
from ndsviz.present import advice as advice_words
from ndsviz.present import faults, findings, slopes
from ndsviz.present.charts import advice as advice_charts
from ndsviz.present.charts import calibration, histograms, points, style
from ndsviz.present.charts import drift as drift_charts
from ndsviz.present.charts import segments as segment_charts
from ndsviz.present.charts.style import Figure
from ndsviz.settings import Settings
from ndsviz.studies import advice, drift, experiment, losses
from ndsviz.studies.workbench import sample, train
from ndsviz.words import number, percent

HEIGHT = 375


def flagged(settings: Settings) -> float:
    logits, outcomes = train(settings, "none").on("test")
    return outcomes.mean(logits > 0)


def rows(settings: Settings) -> tuple[Figure, str]:
    caption = (
        f"{findings.counts(sample(settings).counts)}. The model calls {percent(flagged(settings))} of new "
        "rows positive."
    )
    return points.kept_and_dropped(settings, HEIGHT), caption


def inflation(settings: Settings) -> tuple[Figure, str]:
    result, auc = experiment.run(settings), experiment.measure(settings, "none").auc
    caption = (
        f"The mean prediction is {faults.standing(result.raw.level)}. The AUC, which measures the ranking, is "
        f"{number(auc, 3)}."
    )
    return histograms.before_and_after(result, height=HEIGHT), caption


def shift(settings: Settings) -> tuple[Figure, str]:
    result = experiment.run(settings)
    return histograms.before_and_after(result, height=HEIGHT), result.verdict


def weights(settings: Settings) -> tuple[Figure, str]:
    ratio, weight = float(settings.ratio), float(settings.positive_weight)
    both, alone = experiment.run(settings), experiment.run(settings.but(ratio=ratio * weight, positive_weight=1))
    titles = f"Ratio {ratio:g}, weight {weight:g}", f"Ratio {ratio * weight:g} alone"
    panels = [(title, style.colour("none"), each.raw) for title, each in zip(titles, (both, alone), strict=True)]
    caption = (
        f"Undoing both β and the weight brings the upper model's mean prediction to "
        f"{percent(both.corrected.level.mean)}, where the true rate is {percent(both.raw.level.rate)}."
    )
    return histograms.stacked(panels, height=HEIGHT), caption


def drifting(settings: Settings) -> tuple[Figure, str]:
    result = drift.run(settings, ["none", settings.strategy])
    return drift_charts.signals(result, HEIGHT), slopes.headline(slopes.Explained.of(settings, result))


def shortcuts(settings: Settings) -> tuple[Figure, str]:
    if settings.strategy == "none":
        result = drift.run(settings, ["none"])
        intercepts = result.lines["none"][..., 0]
        caption = f"The intercept is exactly zero in {(intercepts == 0).sum()} of {intercepts.size} fits."
        return drift_charts.intercept(result, HEIGHT), caption
    result = drift.run(settings, ["prior", settings.strategy])
    mean = drift.mean_of(result.figure(settings.strategy, "mean"))[0]
    caption = f"At ratio 1 the fixed intercept predicts {percent(mean)} where the truth is {percent(result.rate)}."
    return drift_charts.predictions(result, height=HEIGHT), caption


def failures(settings: Settings) -> tuple[Figure, str]:
    result = experiment.measure(settings, "prior")
    curves = {key: experiment.calibration(settings, key) for key in ("full", "prior")}
    caption = (
        "After prior correction the mean is "
        f"{faults.standing(result.level).replace('too few positives to tell', 'not clearly off')}, and the calibration "
        f"slope is {number(result.calibration_slope)}."
    )
    return calibration.reliability(curves, height=HEIGHT), caption


def advised(settings: Settings) -> tuple[Figure, str]:
    result = advice.run(settings)
    now = f"The sample keeps 1 negative in {1 / sample(settings).counts.beta:,.0f}."
    return advice_charts.by_ratio(result, HEIGHT), f"{now} {advice_words.headline(result)}"


def segments(settings: Settings) -> tuple[Figure, str]:
    check = experiment.judged(settings)
    assert check.segments
    bands = [each for each in check.segments.of("temperature") if each.level != POOLED]
    low, *_, high = sorted(each.ratio_to_truth for each in bands)
    caption = (
        f"Over all flights the mean is {faults.standing(check.metrics.level)}. By temperature it runs from "
        f"{number(low)} "
        f"to {number(high)} times the truth; clearly off: {sum(each.off for each in bands)} of {len(bands)}."
    )
    return segment_charts.ratios(bands, HEIGHT), caption


def hard(settings: Settings) -> tuple[Figure, str]:
    caption = f"Against training on every row, log loss changes by {advice_words.loss(losses.point(settings))}."
    return points.kept_and_dropped(settings, HEIGHT), caption
