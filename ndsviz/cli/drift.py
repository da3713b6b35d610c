"""`ndsviz drift`: coefficients, or predictions, across ratios."""

from argparse import ArgumentParser, Namespace

from ndsviz.cli import experiments, shared
from ndsviz.studies import coefficients, drift
from ndsviz.studies.drift import Sweep


def declare(parser: ArgumentParser) -> None:
    experiments.declare(parser, skip=("ratio",))
    shared.add_options(parser, "the sweep", Sweep)
    shared.add_result_options(parser)


def execute(arguments: Namespace) -> None:
    import pandas as pd

    from ndsviz.present import odds
    from ndsviz.present.results import DriftResult

    settings, sweep = experiments.settings(arguments), Sweep(**shared.given(arguments, Sweep))
    experiments.require_drawable(arguments, settings, sweep.overlay)
    study = drift.run(settings, sweep.strategies(settings), sweep.ratios, sweep.repeats)
    result = DriftResult(settings, study)
    means = study.table().drop(columns="repeat").groupby(["strategy", "ratio"], sort=False).mean()
    table = means.to_string(float_format="{:.4g}".format, max_cols=9, na_rep="")
    more = [f"Means over the repeats:\n{table}"]
    if result.coefficients or result.to_dict()["coefficients_left_out"]:
        quoted = odds.section(coefficients.run(settings))
        rows = pd.DataFrame(quoted.table).to_string(index=False) if quoted.table else ""
        more += [
            shared.wrapped(
                [f"{quoted.title}. {quoted.lead}" if quoted.table else "There are no odds ratios.", *quoted.warnings]
            ),
            rows,
            shared.wrapped(quoted.notes),
        ]
    shared.deliver(result, arguments, experiments.source_file(arguments), "\n\n".join(filter(None, more)))
