"""Which levels a shared file may name, and the pseudonyms of the others.

Labels are pseudonymized where they are created, in segments and in feature names. Pages, charts and messages
therefore never receive a name that they may not show.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pyarrow as pa

from ndsviz.data.people import is_person_column
from ndsviz.data.screening import PERIOD_PATTERN
from ndsviz.engine.cuts import PSEUDONYM_PREFIX, Disclosure, Grouping, format_pseudonym
from ndsviz.files.frame import Column, Frame
from ndsviz.words import listing, quoted

LEVEL_COUNT_LIMIT = 20  # a text column with this many levels is not listed
_SEED_ROW_COUNT = 2_000


@dataclass(frozen=True)
class LevelPrivacy:
    """The disclosure policy for the columns of `frame`. The user selected `named_columns` by name."""

    frame: Frame
    named_columns: Collection[str] = ()
    names_failing_levels: bool = True

    def get_disclosure(self, name: str) -> Disclosure:
        """Return which levels of column `name` a shared file may name. This is the only such decision."""
        column = self.frame.columns[name]
        if name in self.named_columns or column.kind == "date":
            return Disclosure.ALL
        if is_person_column(name, column):
            return Disclosure.NONE
        if column.levels is None or _has_few_levels(column):
            return Disclosure.ALL
        if all(PERIOD_PATTERN.fullmatch(level.as_py()) for level in column.levels):
            return Disclosure.ALL
        return Disclosure.FAILING if self.names_failing_levels else Disclosure.NONE

    def is_numbered(self, name: str) -> bool:
        """Return whether column `name` is discrete and gets pseudonyms."""
        column = self.frame.columns[name]
        return self.get_disclosure(name) is not Disclosure.ALL and (column.kind == "text" or column.few is not None)

    def protect_grouping(self, grouping: Grouping) -> Grouping:
        """Return `grouping` with its disclosure and the numbers of its pseudonyms. Bands name no value."""
        if grouping.kind == "bands":
            return grouping
        disclosure = self.get_disclosure(grouping.column)
        if disclosure is Disclosure.ALL:
            return grouping
        level_numbers = self._draw_level_numbers(grouping.column, len(grouping.levels) - 1)
        return replace(grouping, disclosure=disclosure, level_numbers=level_numbers)

    def get_pseudonyms(self, name: str) -> dict[str, str]:
        """Return the level behind each pseudonym of column `name`; empty if it is not text, or may be listed."""
        levels = self.frame.columns[name].levels
        if levels is None or self.get_disclosure(name) is Disclosure.ALL:
            return {}
        level_numbers = self._draw_level_numbers(name, len(levels)).tolist()
        return dict(zip(map(format_pseudonym, level_numbers), levels.to_pylist(), strict=True))

    def pseudonymize_column(self, name: str) -> Column:
        """Return column `name` with pseudonyms as its levels, unless it may be listed."""
        column = self.frame.columns[name]
        pseudonyms = self.get_pseudonyms(name)
        return replace(column, levels=pa.array(list(pseudonyms), pa.string())) if pseudonyms else column

    def redact_message(self, message: str) -> str:
        """Replace the unlisted levels in a third party's `message`, such as a model's error, by their pseudonyms."""
        replacements = {}
        for name in self.frame.columns:
            for pseudonym, level in self.get_pseudonyms(name).items():
                for spelling in level, repr(level)[1:-1]:
                    if spelling.strip() and spelling in message:
                        replacements[spelling] = pseudonym
        if not replacements:
            return message
        alternatives = "|".join(map(re.escape, sorted(replacements, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)(?:{alternatives})(?!\w)", lambda match: replacements[match[0]], message)

    def _draw_level_numbers(self, name: str, level_count: int) -> np.ndarray:
        """Return a permutation of 1 to `level_count`.

        Its seed is a hash of rows of the data. The same table always gets the same numbers, and a reader who has
        only the list of names cannot compute them.
        """
        digest = hashlib.sha256(name.encode(errors="replace"))
        stride = len(self.frame) // _SEED_ROW_COUNT + 1
        for column in self.frame.columns.values():
            digest.update(np.nan_to_num(column.values[::stride]).tobytes())
        return np.random.default_rng(int.from_bytes(digest.digest())).permutation(level_count) + 1


def describe_numbered_columns(column_names: Iterable[str], option: str) -> str:
    """Return a note that says which columns have numbered levels. `option` says where the user can name a column."""
    return (
        f"Levels of {listing(map(quoted, column_names))} are numbered for privacy. To list a column's levels, "
        f"name it {option}."
    )


def order_features(feature_names: Sequence[str]) -> list[int]:
    """Return the indices that put each column's pseudonyms in numerical order, and leave other features in place."""
    order = []
    prefixes = [name.rpartition(PSEUDONYM_PREFIX)[0] for name in feature_names]
    for prefix, indices in groupby(range(len(feature_names)), key=prefixes.__getitem__):
        if prefix:
            order += sorted(indices, key=lambda index: (len(feature_names[index]), feature_names[index]))
        else:
            order += indices
    return order


def rank_features(feature_names: Sequence[str], magnitudes: np.ndarray) -> np.ndarray:
    """Return the indices by descending magnitude. Tied pseudonyms do not keep the order of their real names."""
    tie_breakers = [name if PSEUDONYM_PREFIX in name else "" for name in feature_names]
    return np.lexsort((np.array(tie_breakers), -magnitudes))


def _has_few_levels(column: Column) -> bool:
    """A categorical column can declare more levels than its rows use."""
    assert column.levels is not None
    return len(column.levels) < LEVEL_COUNT_LIMIT or (column.few is not None and len(column.few) < LEVEL_COUNT_LIMIT)
