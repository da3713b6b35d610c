"""`ndsviz site`: every page as static files."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ndsviz.cli import report, shared
from ndsviz.errors import Problem


def declare(parser: ArgumentParser) -> None:
    about = "It is made if need be. An earlier site in it is replaced, and no other file is touched."
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help=about)
    report.declare_choices(parser)


def execute(arguments: Namespace) -> None:
    from ndsviz.app.publishing import publish

    if arguments.output == shared.STANDARD:
        raise Problem("A site is many files, so -o must name a folder.")
    choices = report.choices(arguments)
    with shared.signals_as_exits():
        print(f"Wrote the site. Open {publish(choices, arguments.output)}, or copy the folder to any static host.")
    report.print_data_caveats(choices)
