"""What the other columns are good for: segments, pairs of segments, or the id by which rows move together."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from ndsviz.auditing import ids
from ndsviz.auditing.cases import Cases
from ndsviz.data import grouping, screening
from ndsviz.data.privacy import LevelPrivacy
from ndsviz.engine import tallies
from ndsviz.engine.blocks import totals
from ndsviz.engine.cuts import Cut
from ndsviz.engine.segments import LEAST_EVENTS, LEAST_ROWS
from ndsviz.files.frame import Column, Frame

_MOST_PAIRED = 12  # columns, which make 66 pairs
_MOST_CELLS = 100_000  # of a pair
_LEAK_AUC = 0.85  # a segment at ten times its scores, with a quarter of the rows, reaches 0.78
_ID_REASON = "an id"
_MANY_TEXTS = 50  # from which levels with only positives may be accounts, and not states of the outcome


@dataclass(frozen=True)
class Columns:
    cuts: tuple[Cut, ...]
    passed_over: dict[str, str]  # by name, the reason
    unpaired: tuple[str, ...]
    group: str | None  # an id that nobody named, and by which rows move together

    def cut(self, name: str) -> Cut:
        return next(each for each in self.cuts if each.name == name)


def survey(frame: Frame, cases: Cases) -> tuple[Cases, Columns]:
    """The cases come back grouped, if a column shows that they should be."""
    told = cases.labelling
    used = {frame.find(cases.recipe.score), told.column, told.group, told.weight, told.count}
    others = {name: column for name, column in frame.columns.items() if name not in used and name not in told.by}
    passed_over, leaks = {}, set()
    privacy = LevelPrivacy(frame, set(told.by) - {told.implicit_by})
    cuts = []
    for name in told.by:
        if name == told.implicit_by and screening.detect_id(name, frame.use(name)):
            passed_over[name] = _ID_REASON
        else:
            cuts += grouping.every_cut(name, frame.use(name), cases.index, privacy)
    for name, column in others.items():
        if reason := "not asked for" if told.by else _unusable(name, column, cases):
            passed_over[name] = reason
        elif _gives_away((own := grouping.every_cut(name, column, cases.index, privacy))[0], cases):
            passed_over[name] = "it gives the outcome away, as one that is recorded with it would"
            if len(column.levels or ()) < _MANY_TEXTS:
                leaks.add(name)
        else:
            cuts += own
    group = None
    if not told.group:
        cases, group = ids.grouped(cases, {name: column for name, column in others.items() if name not in leaks})
        cuts = [each for each in cuts if each.columns != (group,) or each.parts[0].kind == "bands"]
    pairs, unpaired = _pairs([each for each in cuts if not each.refines])
    return cases, Columns((*cuts, *pairs), passed_over, unpaired, group)


def _unusable(name: str, column: Column, cases: Cases) -> str | None:
    if column.doubt:
        return str(column.doubt).removesuffix(".")
    if screening.detect_id(name, column):
        return _ID_REASON
    rows = np.random.default_rng(0).integers(len(cases.logits), size=2_000)  # not every nth, as files repeat in cycles
    some, score = column.values[cases.index][rows], cases.logits[rows]
    steps = np.diff(some[np.argsort(score)])
    follows = steps.any() and ((steps >= 0).all() or (steps <= 0).all())
    return "it restates the score" if follows and len(np.unique(score)) > 20 else None


def _gives_away(cut: Cut, cases: Cases) -> bool:
    """One recorded after the outcome marks rows that are nearly all positive, or predicts far better than the score.

    Dates are held to the first sign only, as late labels would show the second.
    """
    outcomes, size = cases.outcomes, cut.size
    rows, events = totals(cut.parts[0].codes, size, outcomes.count), tallies.events(outcomes, cut)
    population = totals(cut.parts[0].codes, size, outcomes.weight) if outcomes.weighted else rows
    large = (rows >= LEAST_ROWS) & (np.maximum(population * outcomes.rate, events) >= LEAST_EVENTS)

    def pooled(sums: np.ndarray) -> np.ndarray:
        return np.r_[sums[large], sums[~large].sum()]

    rows, events, others = pooled(rows), pooled(events), pooled(population - events)
    sure = (rows >= LEAST_ROWS) & (others <= 0.11 * events)
    marks = sure.any() and (events[sure].sum() >= 0.05 * events.sum() or (rows[~sure] >= LEAST_ROWS).sum() == 1)
    order = np.argsort(events / np.maximum(events + others, 1e-300))
    if not marks and (cut.dated or _auc(events[order], others[order]) < _LEAK_AUC):
        return False
    # If the score knew all that the column tells, its misses and its false alarms would fall alike on the segments.
    p = cases.levelled()
    errors = outcomes.weight * np.abs(outcomes.y - p)
    misses, alarms = (pooled(totals(cut.parts[0].codes, size, errors * each)) for each in (outcomes.y, 1 - outcomes.y))
    if marks:
        # One small level is no reason to look away from others that differ among themselves.
        minor = sure.sum() == 1 and events[sure].sum() < 0.2 * events.sum()
        return bool(misses[sure].sum() > 0.2 * events[sure].sum()) and not (minor and _differ(misses, alarms, ~sure))
    return _auc(misses[order], alarms[order]) >= _LEAK_AUC


def _differ(misses: np.ndarray, alarms: np.ndarray, which: np.ndarray) -> bool:
    """Whether the misses of these segments are out of proportion to their false alarms, by Pearson's test."""
    misses, alarms = (each[which & (alarms > 0)] for each in (misses, alarms))
    if len(misses) < 2 or not misses.any():
        return False
    due = alarms * misses.sum() / alarms.sum()
    return bool(((misses - due) ** 2 / due).sum() > chdtri(len(due) - 1, 0.001))


def _auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """Of segments in rising order."""
    pairs = max(positives.sum() * negatives.sum(), 1e-300)
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / pairs)


def _pairs(cuts: list[Cut]) -> tuple[list[Cut], tuple[str, ...]]:
    """And the columns that are in none. Categories come first, and of those the ones with the fewest segments."""
    ranked = sorted((each for each in cuts if each.size > 2), key=lambda cut: (cut.parts[0].kind == "bands", cut.size))
    chosen = {each.name for each in ranked[:_MOST_PAIRED]}
    pairs = [
        Cut(first.parts + second.parts, (first.name, second.name))
        for first, second in combinations([each for each in cuts if each.name in chosen], 2)
        if first.size * second.size <= _MOST_CELLS
    ]
    paired = {name for each in pairs for name in each.columns}
    return pairs, tuple(each.name for each in ranked if each.name not in paired and len(ranked) > 1)
