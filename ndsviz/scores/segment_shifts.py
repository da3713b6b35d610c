"""A repair's shifts by segment, as a rule that any file's columns can be held against."""

import re
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndsviz.engine.cuts import Cut, Grouping
from ndsviz.errors import Problem
from ndsviz.files.cells import GAPS, fold, numbers
from ndsviz.files.hints import Hints
from ndsviz.words import quoted

# Programs load these words as booleans, and then spell them true and false.
FLAGS = dict.fromkeys(["yes", "y", "true", "t"], True) | dict.fromkeys(["no", "n", "false", "f"], False)
# pandas.read_csv loads these texts as missing values by default.
NULL_MARKERS = (
    *("", "NA", "N/A", "n/a", "NULL", "null", "None", "NaN", "nan", "-NaN", "-nan", "<NA>", "#NA", "#N/A", "#N/A N/A"),
    *("1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
)


@dataclass(frozen=True)
class Key:
    """How a column's cells become labels: texts, numbers, or the positions of bands. A missing value's label is None.

    A file's "text" is matched by `fold`, and a data frame's is "verbatim".
    """

    column: str
    kind: Literal["text", "verbatim", "number", "bands"]
    edges: tuple[float, ...] = ()
    fragile: str = ""  # a text that a program may load as something else, and then spell otherwise
    null_like_levels: tuple[str, ...] = ()  # the names of levels that have a spelling in `NULL_MARKERS`
    has_missing: bool = False  # whether the audited rows had missing values

    @property
    def by_text(self) -> bool:
        return self.kind in ("text", "verbatim")

    def positions(self, labels: list[Any], cells: pa.Array, mark: str | None, hints: Hints) -> np.ndarray:
        """Of each cell's label among these; or -1."""
        if self.by_text:
            encoded = cells.cast(pa.string()).dictionary_encode()
            found = convert_to_labels(encoded.dictionary, self.kind).take(encoded.indices)
        else:
            read = numbers(cells, mark, hints)
            if read.doubt or read.unreadable.sum() > 0.2 * len(cells):
                why = read.doubt or "it held numbers where the repair was fitted, and does not here."
                raise Problem(f"Column {quoted(self.column)}: {why}")
            values = np.searchsorted(self.edges, read.values) if self.kind == "bands" else read.values + 0.0
            found = pa.array(values, mask=np.isnan(read.values))
        return pc.index_in(found, pa.array(labels, found.type)).fill_null(-1).to_numpy()


@dataclass(frozen=True)
class SegmentShifts:
    """A segment that is not listed gets no shift."""

    keys: tuple[Key, ...]
    shifts: dict[tuple[Any, ...], float]  # by one label for each key

    @classmethod
    def of(cls, cut: Cut, shifts: np.ndarray) -> "SegmentShifts":
        keys, labels = zip(*map(_labelled, cut.parts), strict=True)
        table = shifts.reshape(cut.shape)
        found: dict[tuple[Any, ...], float] = {}
        for codes in np.argwhere(table):
            spellings = product(*(each[code] for each, code in zip(labels, codes, strict=True)))
            found |= dict.fromkeys(spellings, float(table[tuple(codes)]))
        return cls(keys, found)

    @property
    def columns(self) -> list[str]:
        return [each.column for each in self.keys]

    def __call__(self, cells: list[pa.Array], mark: str | None, hints: Hints) -> np.ndarray:
        labels = [list(dict.fromkeys(each[at] for each in self.shifts)) for at in range(len(self.keys))]
        places = [{label: at for at, label in enumerate(each)} for each in labels]
        table = np.zeros([len(each) + 1 for each in labels])  # the last of each is for a label that is not listed
        for segment, shift in self.shifts.items():
            table[tuple(each[label] for each, label in zip(places, segment, strict=True))] = shift
        columns = zip(self.keys, labels, cells, strict=True)
        return table[tuple(key.positions(listed, column, mark, hints) for key, listed, column in columns)]


def _labelled(grouping: Grouping) -> tuple[Key, list[list[Any]]]:
    """And for each level, the labels that stand for it."""
    name, texts, values = grouping.column, grouping.levels[:-1], grouping.values
    if values is not None and grouping.kind == "bands":
        return Key(name, "bands", tuple(values.tolist())), [*([at] for at in range(len(texts))), [None]]
    seen = np.bincount(grouping.codes, minlength=len(texts))[: len(texts)] > 0
    used = [text for text, some in zip(texts, seen, strict=True) if some]
    if values is None and all(re.fullmatch("[0-9]{1,15}", each) for each in used):
        # A code such as 049 is then found whether it is loaded as text or as a number.
        codes = np.array([float(text) if some else np.nan for text, some in zip(texts, seen, strict=True)])
        values = codes if len(set(codes[seen])) == len(used) else None
    if values is not None:
        return Key(name, "number"), [*([each] for each in values.tolist()), [None]]
    kind: Any = "verbatim" if grouping.verbatim else "text"
    own = convert_to_labels(pa.array(texts, pa.string()), kind).to_pylist()
    labels = [[text] if some else [] for text, some in zip(own, seen, strict=True)]
    flags = [FLAGS.get(each.strip().lower()) for each in used]
    if None not in flags and len(set(flags)) == len(flags):
        for each, flag in zip(filter(None, labels), flags, strict=True):
            each += [str(flag).lower(), *[str(flag)] * grouping.verbatim]
        used = []
    fragile = next((each for each in used if re.match(r"\W*\d", each) or each.lower() in FLAGS), "")
    # The words for a missing value, unless one is a segment, as NA may be.
    missing = [None, *(word for word in GAPS if kind == "text" and [word] not in labels)]
    null_labels = convert_to_labels(pa.array(NULL_MARKERS), kind).to_pylist()
    null_like_levels = tuple(
        text for text, label, is_seen in zip(texts, own, seen, strict=True) if is_seen and label in null_labels
    )
    has_missing = bool((grouping.codes == len(texts)).any())
    key = Key(name, kind, fragile=fragile, null_like_levels=null_like_levels, has_missing=has_missing)
    return key, [*labels, missing]


def convert_to_labels(texts: pa.Array, kind: str) -> pa.Array:
    """Return the label of each text for a key of this `kind`. A null stays null."""
    return texts if kind == "verbatim" else pc.if_else(texts.is_valid(), fold(texts), None)
