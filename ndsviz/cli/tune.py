"""`ndsviz tune`: the smallest sample within the accepted loss."""

from argparse import ArgumentParser, Namespace

from ndsviz.cli import experiments, shared
from ndsviz.studies import advice
from ndsviz.studies.advice import Acceptance, Drawable


def declare(parser: ArgumentParser) -> None:
    experiments.declare(parser, skip=("ratio", "sampler", "strategy"))
    shared.add_options(parser, "the advice", Acceptance)
    shared.add_options(parser, "what it may advise", Drawable)
    shared.add_result_options(parser)


def execute(arguments: Namespace) -> None:
    from ndsviz.present.advice import STORED
    from ndsviz.present.results import TuningResult
    from ndsviz.present.sql import format_labelled_queries

    tolerance = Acceptance(**shared.given(arguments, Acceptance)).tolerance / 100
    samplers = Drawable(**shared.given(arguments, Drawable)).samplers
    result = TuningResult(advice.tune(experiments.settings(arguments), tolerance, samplers))
    queries = format_labelled_queries(result.sql)
    second = [shared.wrapped([f"{STORED}:", result.stored["finding"]]), result.stored["code"]] if result.stored else []
    shared.deliver(result, arguments, experiments.source_file(arguments), "\n\n".join([result.code, *queries, *second]))
