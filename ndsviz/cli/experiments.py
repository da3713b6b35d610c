"""The flags that name an experiment's data and settings."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path

from ndsviz.cli import shared
from ndsviz.data.sources import SOURCES, UPLOAD
from ndsviz.engine.strategies import obstacle
from ndsviz.errors import Problem
from ndsviz.files.hints import Hints
from ndsviz.options import options_of
from ndsviz.settings import Settings
from ndsviz.words import listing, quoted

BUILT_IN = [key for key in SOURCES if key != UPLOAD]


def declare(parser: ArgumentParser, skip: Collection[str] = ()) -> None:
    parser.add_argument(
        "--data",
        default="gaussian",
        metavar="NAME|FILE",
        help=f"{', '.join(BUILT_IN)}, a file, or - for standard input.",
    )
    shared.add_options(parser, "settings (a data set's own recipe replaces the defaults)", Settings, ["data", *skip])
    table = parser.add_argument_group("your own table")
    table.add_argument("--target", metavar="COL", help="The outcome: a name, a position from 1, or last.")
    table.add_argument(
        "--positive", metavar="LABEL", help="Its positive label. Default: the rarer; if sampled, 1, yes or true."
    )
    table.add_argument("--drop", action="append", default=[], metavar="COL", help="Leave a column out.")
    table.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="COL",
        help="Use a column that looks like an id, and list its levels.",
    )
    table.add_argument("--time", metavar="COL", help="Test on the latest rows by this column.")
    table.add_argument("--group", metavar="COL", help="Keep rows that share this column on one side of every split.")
    table.add_argument("--weight", metavar="COL", help="How many rows of the population each row stands for.")
    table.add_argument("--kept", type=float, metavar="BETA", help="The table is already downsampled, to this share.")
    table.add_argument("--true-rate", type=float, metavar="RATE", help="Or: the rate before that sampling.")
    shared.add_hints(parser)


def source_file(arguments: Namespace) -> Path | None:
    return None if arguments.data.lower() in BUILT_IN else Path(arguments.data)


def settings(arguments: Namespace) -> Settings:
    values, path = shared.given(arguments, Settings, ["data"]), source_file(arguments)
    single = "target", "positive", "time", "group", "weight", "kept", "true_rate"
    roles = {name: getattr(arguments, name) for name in single}
    roles |= {"drop": tuple(arguments.drop), "keep": tuple(arguments.keep)}
    if path is None:
        of_a_file = [*roles, *(each.name for each in fields(Hints))]
        shared.refuse(arguments, of_a_file, "The options for your own table need a file in --data.")
        return _in_effect(arguments, Settings.of(data=arguments.data, **values))
    if path != shared.STANDARD and not path.exists():
        raise Problem(f"{quoted(path)} is neither a file nor one of the data sets {listing(BUILT_IN)}.")

    from ndsviz.data.table import Roles, Table

    _in_effect(arguments, Settings.of(data=UPLOAD, **values))  # before the wait for the file
    return Settings.of(Table(shared.read(path, arguments), Roles(**roles)), **values)


def _in_effect(arguments: Namespace, chosen: Settings) -> Settings:
    for name in options_of(Settings):
        if why := chosen.unused(name):
            shared.refuse(arguments, [name], why)
    return chosen


def require_drawable(arguments: Namespace, chosen: Settings, overlay: Collection[str]) -> None:
    for key in overlay:
        if why := obstacle(key, chosen.sampler, chosen.learner):
            shared.refuse(arguments, ["overlay"], why)
