"""A table with its roles settled: the outcome, the features, and how to split it."""

from ast import literal_eval
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ndsviz.data import guessing, screening
from ndsviz.data.dataset import Scaled
from ndsviz.data.description import Description, Splitter, weights
from ndsviz.data.encoding import Encoding, commonest
from ndsviz.data.labels import read_labels
from ndsviz.data.own import OwnData
from ndsviz.data.privacy import LevelPrivacy, describe_numbered_columns, order_features
from ndsviz.engine.correction import check_kept
from ndsviz.engine.rows import Matrix
from ndsviz.errors import Problem
from ndsviz.files.dataframes import parsed
from ndsviz.files.frame import Column, Frame
from ndsviz.words import control, listing, percent, quoted


@dataclass(frozen=True)
class Roles:
    target: str | None = None  # by default, a guess
    positive: str | None = None  # by default, a guess
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # used even though they look like ids, and listed with their levels
    time: str | None = None
    group: str | None = None
    kept: float | None = None  # β, if the table is already downsampled
    true_rate: float | None = None  # or the rate before that sampling
    weight: str | None = None  # a column of sample weights

    @property
    def sampled(self) -> bool:
        return self.kept not in (None, 1) or self.true_rate is not None


class Table(OwnData):
    frame: Frame

    def __init__(self, frame: Frame, roles: Roles) -> None:
        self.frame, self.roles = frame, roles
        target = roles.target or guessing.target_column(frame)
        if target is None:
            where = control(page="under “Target”", command="with --target", python="with target=")
            raise Problem(f"It is not clear which column is the outcome. Name it {where}.")
        if roles.time and roles.group:
            raise Problem("Split by time or by group, not both.")
        self.target = frame.find(target)
        self.labels = read_labels(frame, self.target, roles.positive, sampled=roles.sampled)

        split_by = frame.find(given) if (given := roles.time or roles.group) else None
        weigh_by = frame.find(roles.weight) if roles.weight else None
        if self.target in (split_by, weigh_by):
            raise Problem("The outcome cannot also be the column to split or weight by.")
        barred = {self.target, split_by, weigh_by, *map(frame.find, roles.drop)}
        wanted = set(map(frame.find, roles.keep))
        self.named_columns = frozenset(wanted)
        self.privacy = LevelPrivacy(frame, self.named_columns)
        candidates = [name for name in frame.columns if name not in barred]
        self.left_out = {
            name: reason
            for name in candidates
            if name not in wanted and (reason := screening.objection(name, frame.columns[name]))
        }
        self.features = tuple(name for name in candidates if name not in self.left_out)
        if not self.features:
            raise Problem("No features are left: apart from the outcome, every column is dropped, an id or constant.")
        for name in self.features:
            frame.use(name)
        labels, splitter, weight = self.labels, None, None
        if split_by:
            column = frame.use(split_by)
            splitter = Splitter(split_by, parsed(column) if roles.time else column, bool(roles.time))
        if weigh_by:
            if (column := frame.use(weigh_by)).kind != "number":
                raise Problem(f"{quoted(weigh_by)} must hold numbers, to be the rows' weights.")
            weight = weights(column.values[labels.index], labels.y, roles.kept or 1)
        beta = earlier_beta(labels.y, weight, roles.kept, roles.true_rate)
        groups, time = (None, split_by) if roles.time else (split_by, None)
        numeric = frame.use(self.target).kind == "number"
        self.classes = [literal_eval(each) if numeric else each for each in (labels.negative, labels.positive)]
        description = Description(groups, time, weigh_by, beta, self.classes[1], self.target)
        super().__init__(labels.y, labels.index, description, splitter, weight)
        self.repeated_rows = self._inspect_repeated_rows(is_rate_stated=roles.sampled)

    @property
    def _columns(self) -> dict[str, Column]:
        return {name: self.frame.columns[name] for name in self.features}

    @cached_property
    def pseudonymized_features(self) -> tuple[str, ...]:
        """The features whose levels are numbered in feature names and segments."""
        return tuple(filter(self.privacy.is_numbered, self.features))

    def describe_pseudonyms(self) -> str:
        """Return a note that says which columns have numbered levels, and how to list them."""
        option = control(page="under “List the levels of” on Your data", command="with --keep", python="in keep=")
        return describe_numbered_columns(self.pseudonymized_features, option)

    @property
    def notes(self) -> list[str]:
        notes = [f"{quoted(name)} is left out: {reason}." for name, reason in self.left_out.items()]
        if unlabelled := len(self.frame) - len(self.labels.y):
            notes.append(f"Rows with no label, left out: {unlabelled:,}.")
        if self.zero_weight_count:
            notes.append(f"Rows with a weight of 0, left out: {self.zero_weight_count:,}.")
        columns = self._columns
        if gappy := [quoted(name) for name, column in columns.items() if column.gaps]:
            notes.append(f"Gaps in {listing(gappy)} are filled in, and no row is dropped for them.")
        notes += [
            f"Cells of {quoted(name)} that are not {column.kind}s, counted as gaps: {column.unreadable:,}."
            for name, column in columns.items()
            if column.unreadable
        ]
        if self.pseudonymized_features:
            notes.append(self.describe_pseudonyms())
        if self.beta != 1:
            notes.append(
                f"Already downsampled with β = {self.beta:.4g}: weighted back, the true rate is {percent(self.rate)}."
            )
        return notes

    def _matrices(self, train: np.ndarray, test: np.ndarray, native: bool) -> tuple[Matrix, Matrix, dict[str, Any]]:
        if native:
            return super()._matrices(train, test, native)
        # The features keep the order of `Encoder`, so that generated code fits the same model.
        columns = {name: self.privacy.pseudonymize_column(name) for name in self.features}
        encoding = Encoding.learn(columns, train)
        flags = [name for name, each in columns.items() if each.few is not None and each.few.tolist() == [0, 1]]
        details = {
            "flags": np.where(np.isin(encoding.names, flags), encoding.spread, np.nan),
            "names": encoding.names,
            "origin": encoding.origin,
            "scale": "log-odds per standard deviation; for a 0/1 column from 0 to 1, and for a category against its "
            "commonest level",
            "encoded": True,
            "categories": tuple(name for name, column in columns.items() if column.kind == "text"),
        }
        return encoding.matrix(columns, train), encoding.matrix(columns, test), details

    def whole(self) -> Scaled:
        columns = {name: self.privacy.pseudonymize_column(name) for name in self.features}
        encoding = Encoding.learn(columns, self.index)
        x = encoding.matrix(columns, self.index)
        order = order_features(encoding.names)  # a list in the order of the real names would identify the levels
        if order != sorted(order):
            x = x[:, order]
        rows = self._all_rows(x, encoding.origin[order])
        names = tuple(encoding.names[index] for index in order)
        baselines = [(name, commonest(each, self.index)) for name, each in columns.items() if each.kind == "text"]
        dates = [name for name, each in columns.items() if each.kind == "date"]
        return Scaled(rows, encoding.spread[order], names, tuple(baselines), tuple(dates))


def earlier_beta(y: np.ndarray, weight: np.ndarray | None, kept: float | None, true_rate: float | None) -> float:
    """β of rows that were sampled before they came here."""
    if kept is not None and true_rate is not None:
        raise Problem("Give either the share of negatives kept or the true rate, not both.")
    if true_rate is not None:
        rate = float(np.average(y, weights=weight))
        if not 1e-9 <= true_rate <= rate:
            raise Problem(
                f"The true rate must be above 0 and at most the table's own {percent(rate)}, not {true_rate:g}. "
                "Give it as a share: 0.01 for 1%."
            )
        return min(true_rate / (1 - true_rate) * (1 - rate) / rate, 1.0)
    return 1.0 if kept is None else float(check_kept(kept))
