"""An id that nobody named, and by which rows move together."""

import numpy as np

from ndsviz.auditing.cases import Cases, group_numbers
from ndsviz.data import screening
from ndsviz.data.people import is_person_column
from ndsviz.engine import clusters
from ndsviz.engine.blocks import totals
from ndsviz.engine.segments import LEAST_ROWS, large_enough
from ndsviz.files.frame import Column

_MANY_NUMBERS = 200
_SHARED_FATE = 0.2  # a correlation within segments that is far beyond what scores that are twice too high there give


def grouped(cases: Cases, candidates: dict[str, Column]) -> tuple[Cases, str | None]:
    """By the id whose rows add the most variance, if any adds a tenth and does so beyond chance.

    Texts come first. A later column must add twice as much, as an account's age shows what the account does.
    """
    best: tuple[Cases, str | None] = cases, None
    most, p = 0.1, None
    for name in sorted(candidates, key=lambda name: candidates[name].kind != "text"):
        if not (found := _repeating(name, candidates[name], cases)):
            continue
        (group, small), p = found, cases.levelled() if p is None else p
        candidate = cases.grouped(group)
        rho, sizes = clusters.correlation(p, candidate.outcomes), np.bincount(group, cases.outcomes.count)
        added = rho * (sizes @ sizes / sizes.sum() - 1)
        likely = added > most and (small or rho > _SHARED_FATE)
        if likely and clusters.beyond_chance(p, candidate.outcomes, LEAST_ROWS):
            best, most = (candidate, name), 2 * added
    return best


def _repeating(name: str, column: Column, cases: Cases) -> tuple[np.ndarray, bool] | None:
    """Each row's group, if the column may be an id; and whether they are people, or too small to be segments."""
    values, outcomes = column.values[cases.index], cases.outcomes
    if column.kind == "date" or np.any(values[:2_000] % 1 > 0):
        return None
    if column.levels is not None and not column.gaps:
        if len(column.levels) < screening.LEAST_IDS:
            return None
        group = values
    elif column.few is not None or (np.diff(values) > 0).all():
        return None
    else:
        group = group_numbers(values)
    rows = totals(group, int(group.max()) + 1, outcomes.count)
    lines = len(values) if cases.folds is None else len(np.unique(np.arange(len(column.values))[cases.index]))
    if not screening.LEAST_IDS <= np.count_nonzero(rows) < 0.95 * lines or rows.max() > rows.sum() / 3:
        return None
    personal = is_person_column(name, column)
    # Amounts and ages repeat too, but they are few, or some are common, such as 0.
    spread = np.count_nonzero(rows) >= _MANY_NUMBERS and rows.max() < rows.sum() / 100
    if column.kind == "number" and not (personal or spread or screening.named_as_id(name)):
        return None
    some = outcomes.positives
    events = np.bincount(group[some].astype(np.intp), outcomes.count[some], len(rows))
    rate = events.sum() / rows.sum()
    small = personal or rows[large_enough(rows, rows * rate, events)].sum() < rows.sum() / 2
    explained = np.square(events - rows * rate) @ (1 / np.maximum(rows, 1)) / (events.sum() * (1 - rate))
    return (group.astype(np.intp), bool(small)) if small or explained > _SHARED_FATE / 2 else None
