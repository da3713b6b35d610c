"""A check's figures: as plain data, and as small tables of finished text."""

from collections.abc import Mapping
from typing import Any

from ndsviz.engine.judge import Judgement
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.errors import Problem
from ndsviz.present import faults
from ndsviz.studies import experiment
from ndsviz.studies.comparison import Comparison
from ndsviz.studies.setup import Setup
from ndsviz.words import number, percent

Table = list[dict[str, str]]


def figures(check: Judgement) -> dict[str, Any]:
    level = check.metrics.level
    rest = {name: value for name, value in vars(check.metrics).items() if name not in ("level", "slope_standard_error")}
    return {
        "mean_prediction": level.mean,
        "verdict": level.verdict,
        "faults": check.faults,
        "ratio_to_truth": level.ratio,
        "ratio_interval": [level.low, level.high],
        **rest,
    }


def strategies(comparison: Comparison) -> Table:
    return by_strategy({STRATEGIES[key].title: check for key, check in comparison.checks.items()})


def by_strategy(checks: Mapping[str, Judgement]) -> Table:
    return [
        {
            "Strategy": title,
            "Check": faults.mark(check),
            "Prediction ÷ truth": f"{number((level := check.metrics.level).ratio)} ({number(level.low)} to "
            f"{number(level.high)})",
            "Slope": number(check.metrics.calibration_slope),
            "Log loss": number(check.metrics.log_loss, 4),
            "AUC": number(check.metrics.auc, 3),
        }
        for title, check in checks.items()
    ]


def by_measure(checks: Mapping[str, Judgement]) -> Table:
    """A column for each title, and a row for each measure."""
    columns = {title: _spelled(each) for title, each in checks.items()}
    names = next(iter(columns.values()))
    return [{"Measure": name} | {title: column[name] for title, column in columns.items()} for name in names]


def beside_full(setup: Setup) -> Table:
    """Uncorrected, corrected, and the full data if that can be fitted."""
    checks = {}
    for key in ("none", setup.strategy, "full"):
        try:
            checks[STRATEGIES[key].title] = experiment.judged(setup, key)
        except Problem:
            if key != "full":
                raise
    return by_measure(checks)


def _spelled(check: Judgement) -> dict[str, str]:
    measured = check.metrics
    return {
        "Mean prediction": percent(measured.level.mean),
        "Check": faults.mark(check),
        "Log loss": number(measured.log_loss, 4),
        "Normalised entropy": number(measured.normalized_entropy, 3),
        "Brier": number(measured.brier, 4),
        "AUC": number(measured.auc, 3),
        "Average precision": number(measured.average_precision, 3),
        "Calibration intercept": number(measured.calibration_intercept),
        "Calibration slope": number(measured.calibration_slope, 3),
    }
