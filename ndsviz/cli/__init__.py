"""The `ndsviz` command. A subcommand's module is imported only when it is the one called."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ndsviz import __version__
from ndsviz.errors import Problem
from ndsviz.pacing import ProgressBar, watched_by
from ndsviz.words import speaking_to

COMMANDS = {
    "serve": "open the dashboard (the default); takes Streamlit's flags, such as --server.port",
    "run": "compare every correction strategy on built-in data or your own table",
    "tune": "find the smallest sample that loses no more than you accept",
    "drift": "follow coefficients, or predictions, across ratios, and say why they move",
    "audit": "check scores against their labels, overall and by segment; exits with 1 on a fault",
    "correct": "add a column of corrected probabilities to a file of scores",
    "report": "write a self-contained HTML report",
    "site": "write every page as static files that need no server",
}


def _configure_utf8_output() -> None:
    """Set stdout and stderr to UTF-8. Windows encodes redirected output in a code page that lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def main(arguments: Sequence[str] | None = None) -> int:
    _configure_utf8_output()
    given = list(sys.argv[1:] if arguments is None else arguments)
    if not given or (given[0].startswith("--") and "." in given[0]):
        given.insert(0, "serve")
    parser = argparse.ArgumentParser(
        prog="ndsviz", description="See what downsampling and class weights do to probabilities, and undo it."
    )
    parser.add_argument("--version", action="version", version=f"ndsviz {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose[0].upper() + purpose[1:] + ".")
        if name == given[0] != "serve":
            import_module(f"ndsviz.cli.{name}").declare(command)
    parsed, rest = parser.parse_known_args(given)
    module = import_module(f"ndsviz.cli.{parsed.command}")
    if parsed.command == "serve":
        return module.execute(rest)
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        with speaking_to("command"), watched_by(ProgressBar()):
            return module.execute(parsed) or 0
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Problem, OSError) as error:
        named = isinstance(error, OSError) and error.filename
        print(f"ndsviz: {f'{error.filename}: {error.strerror}' if named else error}", file=sys.stderr)  # type: ignore[union-attr]
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
