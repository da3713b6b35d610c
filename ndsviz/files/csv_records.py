"""The standard library's CSV parser, with a field size limit that is private to this package."""

from collections.abc import Iterable
from importlib.util import find_spec, module_from_spec
from typing import Any

MAX_FIELD_LENGTH = 2**26


def _load_parser() -> Any:
    """Return a new instance of the `_csv` module.

    The field size limit is module state, so setting it on `csv` would change it for the whole process.
    """
    spec = find_spec("_csv")
    assert spec and spec.loader
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(MAX_FIELD_LENGTH)
    return parser


_parser = _load_parser()
CsvError: type[Exception] = _parser.Error


def read_records(lines: Iterable[str], separator: str) -> Any:
    """Return a `csv.reader` over `lines`. It raises `CsvError` for malformed text."""
    return _parser.reader(lines, delimiter=separator, skipinitialspace=True)
