"""`ndsviz report`: one HTML file that opens with no network."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ndsviz.cli import experiments, shared
from ndsviz.options import options_of
from ndsviz.present import report
from ndsviz.present.caveats import get_data_caveats
from ndsviz.present.choices import Choices
from ndsviz.present.view import View
from ndsviz.studies.decisions import Stakes


def declare(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE.html", help="Or - for standard output."
    )
    declare_choices(parser)


def declare_choices(parser: ArgumentParser) -> None:
    experiments.declare(parser)
    shared.add_options(parser, "decisions (a data set's own example replaces the defaults)", Stakes)
    shared.add_options(parser, "what it shows", View, options_of(View).keys() - report.VIEWED)


def choices(arguments: Namespace) -> Choices:
    values = shared.given(arguments, Stakes) | shared.given(arguments, View)
    found = Choices.of(experiments.settings(arguments), **values)
    experiments.require_drawable(arguments, found.settings, found.view.overlay)
    if why := found.settings.idle("C"):
        shared.refuse(arguments, report.SEARCH, f"It is for the search over C. {why}")
    return found


def execute(arguments: Namespace) -> None:
    chosen = choices(arguments)
    with shared.whole_or_nothing(arguments.output, experiments.source_file(arguments)) as stream:
        stream.write(report.build(chosen).encode())
    if arguments.output != shared.STANDARD:
        print(f"Wrote {arguments.output}.")
    print_data_caveats(chosen)


def print_data_caveats(chosen: Choices) -> None:
    """Print to standard error, as the report itself may go to standard output."""
    caveats = get_data_caveats(chosen.settings)
    if caveats.warnings or caveats.notes:
        print(shared.wrapped([*caveats.warnings, *caveats.notes]), file=sys.stderr)
