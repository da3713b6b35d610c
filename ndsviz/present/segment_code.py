"""A repair's shifts by segment as factors on the odds, in Python and in SQL.

Where a column was loaded in a way that would match the wrong segments, the code stops and says so.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from ndsviz.files.cells import NUMBER_GAPS
from ndsviz.files.frame import Column
from ndsviz.present.level_code import SqlLevelMatcher, format_python_fold, list_non_ascii_spellings
from ndsviz.present.sql import SPARK, identifier, literal
from ndsviz.scores.segment_shifts import NULL_MARKERS, Key, SegmentShifts, convert_to_labels
from ndsviz.words import quoted

UNSEEN = "A segment that is not listed gets no shift of its own."
_DRESSING = "$€£¥’ \u00a0\u202f"


@dataclass(frozen=True)
class SegmentCode:
    segments: SegmentShifts
    marks: dict[str, str]  # the decimal mark of each column whose numbers are written like $1,740.94
    text_columns: dict[str, Column]  # as they were read from the audited file, if there is one

    def _list_labels(self, key: Key) -> list[Any]:
        """Return the labels of `key` that occur in a shifted segment."""
        key_index = self.segments.keys.index(key)
        return list(dict.fromkeys(labels[key_index] for labels in self.segments.shifts))

    @cached_property
    def _matchers(self) -> dict[str, SqlLevelMatcher]:
        matchers = {}
        for key in self.segments.keys:
            if key.kind == "text":
                column = self.text_columns.get(key.column)
                levels = tuple(label for label in self._list_labels(key) if label is not None)
                matchers[key.column] = SqlLevelMatcher(levels, list_non_ascii_spellings(column) if column else ())
        return matchers

    def _list_required_markers(self, key: Key) -> list[str]:
        """Return the texts of which a column with nulls must contain one, or none if its nulls are unambiguous.

        A loader may turn a level such as NA into nulls. A cell that still holds such a text shows that it did not.
        """
        spellings = list(key.null_like_levels)
        if not spellings:
            return []
        null_like_labels = convert_to_labels(pa.array(spellings), key.kind).to_pylist()
        if not {None, *null_like_labels}.intersection(self._list_labels(key)):
            return []
        marker_labels = convert_to_labels(pa.array(NULL_MARKERS), key.kind).to_pylist()
        markers = [
            marker for marker, label in zip(NULL_MARKERS, marker_labels, strict=True) if label in null_like_labels
        ]
        column = self.text_columns.get(key.column)
        if column and column.variants is not None:
            spellings += column.variants.to_pylist()
        if key.has_missing and set(markers).isdisjoint(spellings):
            return []  # the level is spelled like "none", which loaders keep, and the column does have missing values
        return list(dict.fromkeys([*markers, ""]))

    def _factors(self) -> dict[tuple[Any, ...], float]:
        return {labels: float(f"{math.exp(shift):.10g}") for labels, shift in self.segments.shifts.items()}

    def python(self) -> list[str]:
        """Statements that leave each row's factor in `factor`."""
        lines = [f"# {UNSEEN}", f"factors = {self._factors()}", "labels = []"]
        for key in self.segments.keys:
            if key.fragile:
                lines += [f"if df[{key.column!r}].dtype.kind not in 'OU':", f"    raise TypeError({_as_text(key)!r})"]
            if markers := self._list_required_markers(key):
                lines.append(f"if df[{key.column!r}].isna().any() and not df[{key.column!r}].isin({markers!r}).any():")
                lines.append(f"    raise ValueError({_describe_ambiguous_nulls(key)!r})")
            lines += self._python_labels(key)
        return [*lines, "factor = np.array([factors.get(each, 1.0) for each in zip(*labels)])"]

    def _python_labels(self, key: Key) -> list[str]:
        cells, label = f"df[{key.column!r}]", "cells"
        if key.by_text:
            label = format_python_fold("cells.astype(str)") if key.kind == "text" else "cells.astype(str)"
        else:
            if mark := self.marks.get(key.column):
                cells += f".replace({f'[{_dropped(mark)}]'!r}, '', regex=True)"
                cells += ".replace(',', '.', regex=True)" * (mark == "comma")
            cells += ".astype(float)"
            label = f"np.searchsorted({list(key.edges)}, cells)" if key.kind == "bands" else label
        return [f"cells = {cells}", f"labels.append(np.where(cells.isna(), None, {label}))"]

    def sql(self, mark: str) -> str:
        return self._case(self.segments.keys, self._factors(), mark, "\n      ")

    def _case(self, keys: tuple[Key, ...], factors: dict[tuple[Any, ...], float], mark: str, line: str) -> str:
        if not (keys and factors):
            return f"{factors.get((), 1):.9E}"
        key, by_label = keys[0], defaultdict[Any, dict[tuple[Any, ...], float]](dict)
        for labels, factor in factors.items():
            by_label[labels[0]][labels[1:]] = factor
        then = {label: self._case(keys[1:], each, mark, line + "  ") for label, each in by_label.items()}
        value, missing = self._sql_value(key, mark), then.pop(None, "1E0")
        if key.kind == "bands":
            bands = enumerate([*key.edges, 1e300])
            cases = ["CASE", *(f"WHEN {value} <= {edge:.16E} THEN {then.get(at, '1E0')}" for at, edge in bands)]
        else:
            spell = (lambda each: literal(each, mark)) if key.by_text else "{:.16E}".format
            cases = [f"CASE {value}", *(f"WHEN {spell(label)} THEN {each}" for label, each in then.items())]
        listed = line.join([*cases, "ELSE 1E0 END"]) if then else "1E0"
        if missing == "1E0":
            return listed
        absent = f"{_name(key, mark)} IS NULL" if key.by_text else f"{value} IS NULL OR ISNAN({value})"
        return f"CASE WHEN {absent} THEN {missing}{line}ELSE {listed} END"

    def _sql_value(self, key: Key, mark: str) -> str:
        name = _name(key, mark)
        text = f"CAST({name} AS STRING)"
        if key.by_text:
            return self._matchers[key.column].format_level(text, mark) if key.kind == "text" else text
        if (decimal := self.marks.get(key.column)) == "comma":
            bare = f"TRANSLATE({text}, {literal(',' + _dropped(decimal), mark)}, '.')"
            name = f"CASE WHEN {_is_text(name, mark)} THEN {bare} ELSE {text} END"
        elif decimal:
            name = f"TRANSLATE({text}, {literal(_dropped(decimal), mark)}, '')"
        return f"TRY_CAST({name} AS DOUBLE)"

    def sql_guard(self, mark: str) -> str:
        """A WHERE clause that passes every row, or raises an error."""
        stop, cases = "RAISE_ERROR" if mark == SPARK else "ERROR", []
        for key in self.segments.keys:
            name = _name(key, mark)
            if key.fragile:
                cases.append(f"WHEN NOT ({_is_text(name, mark)}) THEN {stop}({literal(_as_text(key), mark)})")
            elif not key.by_text:
                words = ", ".join(literal(each, mark) for each in NUMBER_GAPS)
                message = literal(f"Load {quoted(key.column)} as plain numbers.", mark)
                cases.append(
                    f"WHEN {self._sql_value(key, mark)} IS NULL\n    AND LOWER(TRIM(CAST({name} AS STRING))) "
                    f"NOT IN ({words})\n    THEN {stop}({message})"
                )
            for condition, error in self._list_level_errors(key, mark):
                cases.append(f"WHEN {condition}\n    THEN {stop}({literal(error, mark)})")
        return "\n  ".join(["\nWHERE CASE", *cases, "ELSE TRUE END"]) if cases else ""

    def _list_level_errors(self, key: Key, mark: str) -> list[tuple[str, str]]:
        """Return the SQL conditions under which a cell's level is unknown, each with its error message."""
        errors = []
        name = _name(key, mark)
        if markers := self._list_required_markers(key):
            marker_list = ", ".join(literal(marker, mark) for marker in markers)
            is_marker = f"CAST(u.{identifier(key.column, mark)} AS STRING) IN ({marker_list})"
            condition = f"{name} IS NULL AND (SELECT COUNT(*) FROM scores AS u WHERE {is_marker}) = 0"
            errors.append((condition, _describe_ambiguous_nulls(key)))
        if key.kind == "text":
            condition = self._matchers[key.column].format_undecidable_condition(f"CAST({name} AS STRING)", mark)
            message = f"{quoted(key.column)} has a spelling that SQL cannot match. Normalize it to Unicode NFKC first."
            errors.append((condition, message))
        return errors


def _name(key: Key, mark: str) -> str:
    return f"t.{identifier(key.column, mark)}"


def _as_text(key: Key) -> str:
    return f"Load {quoted(key.column)} as text, so that a cell such as {quoted(key.fragile)} stays as it is written."


def _describe_ambiguous_nulls(key: Key) -> str:
    remedy = "replace them with ''" if key.kind == "text" else "remove this check"
    return (
        f"{quoted(key.column)} has nulls and no {quoted(key.null_like_levels[0])}, so that level may have been loaded "
        f"as missing. Load it as text (in pandas, keep_default_na=False). If the nulls are missing values, {remedy}."
    )


def _is_text(name: str, mark: str) -> str:
    kind = f"TYPEOF({name})"
    return f"{kind} = 'string'" if mark == SPARK else f"{kind} = 'VARCHAR' OR {kind} LIKE 'ENUM%'"


def _dropped(decimal: str) -> str:
    return _DRESSING + ("." if decimal == "comma" else ",")
