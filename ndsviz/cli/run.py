"""`ndsviz run`: every strategy on one data set."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from ndsviz.cli import experiments, shared
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.settings import Settings
from ndsviz.studies import advice
from ndsviz.studies.advice import Acceptance
from ndsviz.studies.workbench import sample
from ndsviz.words import number, percent, plural, quoted

_COLUMNS = {
    "log_loss": ("log loss", 4),
    "brier": ("Brier", 4),
    "auc": ("AUC", 3),
    "calibration_intercept": ("cal. intercept", 2),
    "calibration_slope": ("cal. slope", 2),
}


def declare(parser: ArgumentParser) -> None:
    experiments.declare(parser)
    shared.add_options(parser, "the recommendation", Acceptance)
    parser.add_argument("--recommend", action="store_true", help="Also cross-validate, and recommend a strategy.")
    parser.add_argument("--json", action="store_true", help="Print JSON.")


def execute(arguments: Namespace) -> None:
    from ndsviz.present import summary

    if not arguments.recommend:
        shared.refuse(arguments, ["tolerance"], "It is for --recommend.")
    settings = experiments.settings(arguments)
    result = summary.run(settings)
    if arguments.recommend:
        tolerance = Acceptance(**shared.given(arguments, Acceptance)).tolerance / 100
        result["recommendation"] = summary.recommendation(advice.run(settings, tolerance))
    print(json.dumps(result, indent=2, allow_nan=False) if arguments.json else _readable(settings, result))


def _readable(settings: Settings, result: dict[str, Any]) -> str:
    from ndsviz.present import findings

    outcome = f" ({quoted(result['target'])} = {quoted(result['positive'])})" if settings.table else ""
    before = [
        result["finding"],
        f"Data: {result['rows']:,} rows, {result['positives']:,} positives{outcome}, "
        f"{plural(len(result['features']), 'feature')}.",
        f"Training: {findings.counts(sample(settings).counts)}.",
        *result.get("notes", []),
    ]
    rows = [["strategy", "mean prediction", "check", *(title for title, _ in _COLUMNS.values())]]
    folded = [
        key for key in result["strategies"] if settings.table and STRATEGIES[key].shortcut and key != settings.strategy
    ]
    for key, each in result["strategies"].items():
        if key in folded:
            continue
        mark = STRATEGIES[key].title.removeprefix(STRATEGIES[key].label)
        figures = [number(each[name], decimals) for name, (_, decimals) in _COLUMNS.items()]
        rows.append(
            [
                key + mark,
                percent(each["mean_prediction"]),
                ", ".join(each["faults"]).replace("level", each["verdict"]) or each["verdict"],
                *figures,
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = [
        "  ".join(
            [row[0].ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True))]
        )
        for row in rows
    ]
    after = [f"{key}: {reason}" for key, reason in result["unavailable"].items()] + result["warnings"]
    if folded:
        after.append("Heuristics and the common mistake are left out here, and --json has them.")
    if advised := result.get("recommendation"):
        after.append(f"{advised['headline']} {advised['reason']}")

    return "\n\n".join(filter(None, [shared.wrapped(before), "\n".join(table), shared.wrapped(after)]))
