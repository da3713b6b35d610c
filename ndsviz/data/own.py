"""Data of the user's own: what a table and arrays from Python have in common, and the arrays."""

import uuid
from collections.abc import Callable, Mapping
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from ndsviz.data import matching, screening
from ndsviz.data.dataset import Dataset, Scaled
from ndsviz.data.description import Description, Splitter
from ndsviz.data.grouping import cuts
from ndsviz.data.repeated_rows import RepeatedRows, inspect_repeated_rows
from ndsviz.engine.cuts import Cut
from ndsviz.engine.duplicates import hash_columns, hash_rows
from ndsviz.engine.rows import Matrix, Rows, stored, take, weighted_back
from ndsviz.engine.splitting import assign_folds, latest
from ndsviz.errors import Problem
from ndsviz.files.frame import Frame
from ndsviz.words import plural, quoted

TEST_TENTHS = 3


class OwnData:
    """`index` says which rows have the labels `y`. `native` holds the features as the user's own model takes them."""

    frame: Frame | None
    features: tuple[str, ...]
    repeated_rows: RepeatedRows
    units: Mapping[str, str] = {}  # of the columns, where they are known
    named_columns: frozenset[str] = frozenset()  # selected by name, so that shared files may list their levels

    def __init__(
        self,
        y: np.ndarray,
        index: np.ndarray,
        description: Description,
        splitter: Splitter | None,
        weight: np.ndarray | None,
        native: Matrix | None = None,
    ) -> None:
        self.zero_weight_count = 0 if weight is None else int((weight == 0).sum())
        if weight is not None and self.zero_weight_count:
            is_used = weight > 0
            y = y[is_used]
            index = index[is_used]
            weight = weight[is_used]
        self.y, self.index, self.description, self.splitter = y, index, description, splitter
        self.native, self.weight = native, weight
        self.token = uuid.uuid4().hex  # under which results are cached, and which no other visitor has
        self._latest: tuple[tuple[int, bool], Dataset] | None = None

    @property
    def values(self) -> int:
        return len(self.y) * len(self.features)

    @cached_property
    def rate(self) -> float:
        """The share of positives before any sampling."""
        return float(np.average(self.y, weights=weighted_back(self.y, self.weight, self.beta)))

    @property
    def beta(self) -> float:
        return float(self.description.kept)

    def _inspect_repeated_rows(self, is_rate_stated: bool) -> RepeatedRows:
        split_fields = self.splitter.fields(self.index) if self.splitter else {}
        return inspect_repeated_rows(self._hash_rows, self.y, self.weight, split_fields, is_rate_stated)

    @cached_property
    def warnings(self) -> list[str]:
        """Warnings about repeated rows, and about features that may leak the target."""
        warnings = self.repeated_rows.list_warnings()
        if self.frame is not None:
            columns = {name: self.frame.columns[name] for name in self.features}
            warnings += screening.giveaways(columns, self.index, self.y)
        return warnings

    def find_matching_column(self) -> str | None:
        """Return the name of the groups, or of any column, whose values are matched case-control sets."""
        named_groups = self._number_named_groups()
        if self.splitter and named_groups is not None and matching.are_matched_sets(named_groups, self.y):
            return self.splitter.name
        if self.frame is None:
            return None
        return matching.find_matching_column(self.frame, self.frame.columns, self.index, self.y)

    def _number_named_groups(self) -> np.ndarray | None:
        """Return each row's group number if the user named groups. Blocks of time do not count."""
        if self.splitter is None or self.splitter.by_time:
            return None
        return self.splitter.fields(self.index)["group"]

    def _hash_rows(self, indices: np.ndarray) -> np.ndarray:
        source_indices = self.index[indices]
        if self.frame is None:
            return hash_rows(self.native, source_indices)
        columns = self.frame.columns
        return hash_columns((columns[name].values[source_indices] for name in self.features), len(indices))

    def dataset(self, seed: int, native: bool = False) -> Dataset:
        """It is kept here, as it may be larger than the shared cache."""
        latest, key = self._latest, (seed, native and self.native is not None)
        if latest is None or latest[0] != key:
            self._latest = latest = key, self._build(*key)
        return latest[1]

    def whole(self) -> Scaled:
        """Every labelled row, with none set aside. The features must be numbers."""
        x = take(self.native, self.index) if self.zero_weight_count else self.native
        return Scaled.of(self._all_rows(x), self.features)

    def _all_rows(self, x: Matrix, origin: np.ndarray | None = None) -> Rows:
        group = self._number_named_groups() if self.splitter else self.repeated_rows.copy_groups
        return Rows(x, self.y, group=group, beta=self.beta, weight=self.weight, origin=origin)

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (type(self), self.__dict__ | {"_latest": None})

    def _matrices(self, train: np.ndarray, test: np.ndarray, native: bool) -> tuple[Matrix, Matrix, dict[str, Any]]:
        """The features of these rows, and what `Dataset` should say of them."""
        return take(self.native, train), take(self.native, test), {"names": self.features, "origin": None}

    def _build(self, seed: int, native: bool) -> Dataset:
        fields: dict[str, Any] = (
            self.splitter.fields(self.index) if self.splitter else {"group": self.repeated_rows.split_groups}
        )
        tested = self._tested(seed, fields)
        x_train, x_test, details = self._matrices(self.index[~tested], self.index[tested], native)

        def rows(x: Matrix, chosen: np.ndarray, **more: Any) -> Rows:
            every = {"weight": self.weight, "group": fields.get("group"), "time": fields.get("time")}
            own = {name: each[chosen] for name, each in every.items() if each is not None}
            return Rows(x, self.y[chosen], beta=self.beta, **own | more)

        train = rows(x_train, ~tested, origin=details.pop("origin"), group_names=fields.get("group_names"))
        test = rows(x_test, tested, **({"group": None} if "time" in fields else {})).whole()
        segments: Callable[[], tuple[Cut, ...]] = tuple
        if self.frame:
            build_cuts = partial(cuts, self.frame, self.features, self.index[tested], self.units, self.named_columns)
            segments = cache(build_cuts)
        return Dataset(
            train,
            test,
            columns=self.features,
            cuts=segments,
            description=self.description,
            rows=len(self.y),
            positives=int(self.y.sum()),
            **details,
        )

    def _tested(self, seed: int, fields: dict[str, Any]) -> np.ndarray:
        if "time" in fields:
            return latest(fields["time"], TEST_TENTHS / 10)
        if self.splitter and (count := len(fields["group_names"])) < 10:
            raise Problem(f"{quoted(self.splitter.name)} has {plural(count, 'group')}, and a split by group needs 10.")
        return np.isin(assign_folds(self.y, fields.get("group"), 10, seed), np.linspace(1, 8, TEST_TENTHS).round())


class Arrays(OwnData):
    """Features from Python, which go to the user's model untouched. A data frame's columns are also its segments."""

    def __init__(
        self,
        x: Matrix,
        y: np.ndarray,
        frame: Frame | None = None,
        description: Description | None = None,
        splitter: Splitter | None = None,
        weight: np.ndarray | None = None,
    ) -> None:
        x = x.tocsr() if sparse.issparse(x) else x
        super().__init__(y, np.arange(len(y)), description or Description(), splitter, weight, x)
        width = x.shape[1] if len(getattr(x, "shape", ())) == 2 else 1
        self.frame, self.features = frame, tuple(frame.columns) if frame else tuple(f"x{at}" for at in range(width))
        self.repeated_rows = self._inspect_repeated_rows(is_rate_stated=self.beta != 1)

    @property
    def values(self) -> int:
        return round(len(self.y) * stored(self.native))


_arrived: dict[str, OwnData] = {}


def _arrive(kind: type[OwnData], state: dict[str, Any]) -> OwnData:
    """A worker process keeps the last data it was sent. Its cached fits would otherwise go after every task."""
    if (data := _arrived.get(state["token"])) is None:
        data = kind.__new__(kind)
        data.__dict__.update(state)
        _arrived.clear()
        _arrived[data.token] = data
    return data
