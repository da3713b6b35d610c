"""What the subcommands have in common: flags made from options, and reading and writing files safely."""

import json
import os
import shutil
import signal
import sys
import tempfile
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from ndsviz.errors import Problem
from ndsviz.files.frame import Frame
from ndsviz.files.hints import Hints
from ndsviz.files.opening import kind_of
from ndsviz.files.replacing import replacing
from ndsviz.options import options_of, spell

if TYPE_CHECKING:
    from ndsviz.present.results import Result

STANDARD = Path("-")
TEXT = ("text", "gzip", "zip")
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def add_options(parser: ArgumentParser, title: str, holder: type, skip: Collection[str] = ()) -> Any:
    group = parser.add_argument_group(title)
    for name, option in options_of(holder).items():
        if name not in skip:
            flags = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
            text = (
                f"{option.help} {option.accepts[0].upper()}{option.accepts[1:]}. Default: "
                f"{spell(option.default) or 'none'}."
            )
            switch: dict[str, Any] = {"nargs": "?", "const": "true"} if isinstance(option.default, bool) else {}
            group.add_argument(*flags, dest=name, metavar="X", help=text.replace("%", "%%"), **switch)
    return group


def given(arguments: Namespace, holder: type, skip: Collection[str] = ()) -> dict[str, Any]:
    raw = {name: getattr(arguments, name, None) for name in options_of(holder) if name not in skip}
    return {name: options_of(holder)[name].parse(name, value) for name, value in raw.items() if value is not None}


def refuse(arguments: Namespace, names: Iterable[str], why: str) -> None:
    """No flag is ever ignored: one of these that was given ends the command."""
    for name in names:
        if getattr(arguments, name, None) not in (None, []):
            raise Problem(f"--{name.replace('_', '-')} would have no effect. {why}")


def add_hints(parser: ArgumentParser) -> None:
    group = add_options(parser, "reading the file, if a guess is wrong", Hints)
    group.add_argument("--sheet", help="The Excel sheet. Default: the largest visible one.")
    group.add_argument("--text", action="append", default=[], metavar="COL", help="Take a column as categories.")


def hints(arguments: Namespace) -> Hints:
    return Hints(**given(arguments, Hints), sheet=arguments.sheet, text=tuple(arguments.text))


def require_hints_apply(arguments: Namespace, *sources: BinaryIO) -> None:
    kinds = {kind_of(each) for each in sources}
    if not kinds & {"excel", "old excel"}:
        refuse(arguments, ["sheet"], "The file is not a workbook.")
    if not kinds & set(TEXT):
        refuse(arguments, ["separator", "encoding"], "The file is not text.")
    if kinds == {"parquet"}:
        refuse(arguments, ["header"], "A Parquet file names its own columns.")


def read(path: Path, arguments: Namespace) -> Frame:
    from ndsviz.files.reading import read_stream

    with opened(path) as source:
        require_hints_apply(arguments, source)
        return read_stream(source, hints(arguments))


def add_result_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print JSON.")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE.html", help="Also write a report.")


def deliver(result: "Result", arguments: Namespace, source: Path | None, more: str = "") -> None:
    if arguments.output:
        with whole_or_nothing(arguments.output, source) as stream:
            stream.write(result.to_html().encode())
    text = json.dumps(result.to_dict(), indent=2, allow_nan=False) if arguments.json else None
    text = text or "\n\n".join(filter(None, [wrapped(repr(result).splitlines()), more]))
    print(text, file=sys.stderr if arguments.output == STANDARD else sys.stdout)


def wrapped(lines: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(line, 115, subsequent_indent="  ") for line in lines)


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The input, to be read more than once: a pipe is first copied to a nameless temporary file."""
    with ExitStack() as stack:
        stream = sys.stdin.buffer if path == STANDARD else stack.enter_context(path.open("rb"))
        if path == STANDARD or not stream.seekable():
            pipe, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, stream)
            stream.seek(0)
        yield stream


@contextmanager
def whole_or_nothing(path: Path, source: Path | None) -> Iterator[BinaryIO]:
    """Output that appears only once it is complete, and never in place of the input."""
    if path == STANDARD:
        with tempfile.TemporaryFile() as stream:
            yield stream
            stream.seek(0)
            shutil.copyfileobj(stream, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        return
    try:
        if source and source != STANDARD and path.exists() and path.samefile(source):
            raise Problem(f"{path} is the input, which is never overwritten. Choose another name.")
        real = Path(os.path.realpath(path))
        if (os.path.lexists(real) and not real.is_file()) or not real.parent.is_dir():
            raise Problem(f"{path} cannot be written: it must be a file in a folder that exists.")
        with signals_as_exits(), replacing(real) as replacement:
            yield replacement
    except OSError as error:
        raise Problem(f"{path} cannot be written: {error.strerror or error}.") from None


@contextmanager
def signals_as_exits() -> Iterator[None]:
    """So that `finally` runs. A signal that is ignored, as under nohup, stays so."""
    fatal = [number for number in _ENDINGS if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
