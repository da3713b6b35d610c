"""The one rule by which a sample and its correction are chosen, for every page, command and call.

The simplest correction that holds is used. A sampler has a rising curve of loss under each, and a limit on it: what is
safe at a ratio is safe below it. The test rows choose nothing.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ndsviz.engine.judge import Fault
from ndsviz.engine.pipeline import Plan
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import CALIBRATION_PARTS, STRATEGIES
from ndsviz.errors import Problem, attempt
from ndsviz.options import option
from ndsviz.pacing import watcher
from ndsviz.studies import experiment, losses, verdict, work
from ndsviz.studies.losses import Curve, Point, Reference
from ndsviz.studies.setup import Setup
from ndsviz.studies.verdict import Verdict
from ndsviz.studies.workbench import applicable, class_sizes, load, ratio_of, sensible
from ndsviz.words import control, listing

RANDOM = ("undersample", "uniform")
_POSSIBLE = (*RANDOM, "hard", "groups")
_MEASURED = (*experiment.RATIOS[1:], *(each * 1_000 for each in experiment.RATIOS[1:]))
_READ = (*experiment.STOPS, *(round(each * 1_000) for each in experiment.STOPS[1:]))  # the ratios that can be a limit
_SKILL = 0.25  # the share of it that a safe sample may lose
FEW_POSITIVES, FEW_GROUPS = 20, 30  # in a sample that drops some
_SAVING = 0.8  # of all rows, which a recipe must stay under to be worth having


@dataclass(frozen=True)
class Acceptance:
    tolerance: float = option(
        1,
        "Loss you accept (%)",
        "How much higher than on all rows the log loss may be, in percent.",
        stops=(0.1, 0.25, 0.5, 1, 2, 3, 5, 10),
    )


@dataclass(frozen=True)
class Drawable:
    samplers: tuple[str, ...] = option(
        (*RANDOM, "hard"),
        "Samples that you can draw",
        "The advice is limited to these. Hard negatives need a pilot model, and so are only a second answer.",
        choices=lambda: {key: SAMPLERS[key].label for key in _POSSIBLE},
    )

    @property
    def drawable(self) -> tuple[str, ...]:
        """A list that was emptied sets no limit."""
        return self.samplers or Drawable.samplers


def _after(ratio: float) -> float:
    return next((each for each in _READ if each > ratio), math.inf)


class Course(NamedTuple):
    """A correction's curve, and its limit if that is beyond those of the simpler ones and needs fewer rows."""

    curve: Curve
    limit: Point | None


@dataclass(frozen=True)
class Rule:
    """What counts as safe for one model on one table."""

    setup: Setup
    tolerance: float
    reference: Reference

    @classmethod
    def of(cls, setup: Setup, tolerance: float) -> "Rule":
        return cls(setup, tolerance, losses.reference(setup))

    @property
    def allowed(self) -> float:
        """The accepted loss, or a quarter of the skill that the model surely has."""
        skill = self.reference.skill
        return min(self.tolerance, _SKILL * max(skill.value - skill.standard_error, 0))

    def skill_lost(self, point: Point) -> float:
        return point.excess / self.reference.skill.value if self.reference.skill.value > 0 else math.inf

    def faults(self, point: Point) -> list[Fault]:
        """A fault that all rows have too is the model's, and counts against no sample."""
        return point.departures.beyond(self.reference.plain)

    def passes(self, point: Point) -> bool:
        return self.allowed > 0 and point.high <= self.allowed and not self.faults(point)

    def corrections(self, setup: Setup) -> list[str]:
        """The sound ones, simplest first.

        EM scores every row, and only estimates the β that is known here. A uniform sample has nothing to reweight.
        """
        even = setup.sampler == "uniform" and load(setup).train.beta == 1
        needless = {"none", "em", "reweight"} if even else {"none", "em"}
        keys = [key for key in applicable(setup) if STRATEGIES[key].kind == "sound" and key not in needless]
        return sorted(keys, key=lambda key: STRATEGIES[key].effort)

    def courses(self, sampler: str, under: float = math.inf) -> Iterator[Course]:
        """Each correction is tried only beyond the limit of the simpler ones, and must need `under` their rows."""
        setup, reached = self.setup.but(sampler=sampler), 1.0
        for key in self.corrections(setup):
            calibrates = STRATEGIES[key].holdout
            if calibrates and under <= len(load(setup).train.y) / CALIBRATION_PARTS:
                return
            if not calibrates and self.reference.plain_excess > 1:
                continue  # even on all rows the plain fit has twice the loss of a calibrated one, as a full tree has
            if curve := self._walk(setup.using(key), reached):
                limit = self._limit(curve)
                if limit and sampler in _POSSIBLE:
                    rows = work.of(setup, limit.plan).stored
                    limit, under = limit if rows < under or reached == 1 else None, min(rows, under)
                reached = float(limit.plan.ratio) if limit else reached
                yield Course(curve, limit)

    def highest(self, plan: Plan) -> float:
        """Beyond it so little is left that one draw says nothing of the next, and a query may draw nothing at all."""
        rows = load(self.setup).train
        if plan.sampler == "uniform" and not STRATEGIES[plan.strategy].holdout:  # a calibrator has other rows
            return class_sizes(self.setup)[0] / FEW_POSITIVES
        if plan.sampler == "groups" and rows.group is not None and rows.time is None:
            return np.count_nonzero(np.bincount(rows.group)) / FEW_GROUPS
        return math.inf

    def _ratios(self, setup: Setup, above: float) -> list[float]:
        top = min(setup.highest_ratio, self.highest(setup.plan))
        first = [_after(above)] * (above > 1)
        return sensible(setup, {each for each in (*first, *_MEASURED) if above < each <= top})

    def _walk(self, setup: Setup, above: float) -> Curve | None:
        """Up the ratios until the loss is too high.

        Large samples cost the most, so with many rows it starts near 1:1, and goes down only as far as it must.
        """
        ratios, found, large = self._ratios(setup, above), [], losses.large(setup)

        def measure(ratio: float) -> Point | None:
            point = attempt(losses.point, setup.but(ratio=ratio), self.allowed)
            if isinstance(point, Problem):
                return None
            found.append(point)
            return point

        if above > 1 and ratios:  # most corrections go no further than the simpler one, which one ratio shows
            first = measure(ratios[0])
            ratios = ratios[1:] if first and self.passes(first) else []
        start = max(sum(each <= ratio_of(setup, "balanced") for each in ratios) - 1, 0) if large else 0
        misses = 0
        for ratio in ratios[start:]:
            point = measure(ratio)
            misses = 0 if point and self.passes(point) else misses + 1
            if point is None or point.excess > self.allowed or misses >= (1 if large else 2):
                break
        for ratio in reversed(ratios[:start]):
            if found and (limit := self._limit(Curve.through(found))) and float(limit.plan.ratio) > ratio:
                break
            measure(ratio)
        if found and (limit := self._limit(curve := Curve.through(found))):
            # A fault may start anywhere between two points. If only that holds the limit back, one more finds out.
            between = _after(float(limit.plan.ratio))
            if between < curve.ratios[-1] and between not in curve.ratios and curve.at(between).high <= self.allowed:
                measure(between)
        return Curve.through(found) if found else None

    def _limit(self, curve: Curve) -> Point | None:
        faulty = losses.rising([bool(self.faults(each)) for each in curve.points])
        sound = [ratio for ratio, share in zip(curve.ratios, faulty, strict=True) if share < 0.5]
        read = (curve.at(each) for each in _READ if sound and sound[0] <= each <= sound[-1])
        safe = list(takewhile(lambda each: self.allowed > 0 and each.high <= self.allowed, read))
        return safe[-1] if safe else None

    def all_rows(self) -> Plan:
        """What to do if no sample is safe: the simplest correction that is within the accepted loss."""
        reference = self.reference
        if reference.plain_excess <= self.tolerance and not (reference.plain.faults and reference.plain_excess):
            return reference.plan.using("full")
        simpler = attempt(losses.point, self.setup.but(**reference.plan.using("platt")._asdict()))
        return simpler.plan if isinstance(simpler, Point) and simpler.excess <= self.tolerance else reference.plan

    def checked(self, plan: Plan) -> Verdict | None:
        """What the test rows, and so the other pages, say of the advised fit."""
        found = attempt(verdict.of, self.setup.but(**plan._asdict()))
        return None if isinstance(found, Problem) else found


@dataclass(frozen=True)
class Tuning:
    """Which recipe needs the fewest rows?"""

    rule: Rule
    courses: list[Course]
    answer: Point | None  # None if no sample is safe
    plan: Plan
    speedup: float  # of training by that plan, against the plain fit to all rows
    checked: Verdict | None
    stored: Point | None = None  # the second answer


def tune(setup: Setup, tolerance: float = 0.01, samplers: Sequence[str] = RANDOM, second: bool = True) -> Tuning:
    """With their pilot, hard negatives need more rows than there are, and so can only be the second answer."""
    with watcher().open_ended():
        _require_drawable(setup, samplers)
        rule = Rule.of(setup, tolerance)
        courses, answer = _cheapest(rule, samplers)
        plan = answer.plan if answer else rule.all_rows()
        speedup = 1.0 if plan.strategy == "full" else rule.reference.seconds / work.seconds(setup, plan)
        stored = _stored(rule, plan) if second and "hard" in samplers else None
        return Tuning(rule, courses, answer, plan, speedup, rule.checked(plan), stored)


def _require_drawable(setup: Setup, samplers: Sequence[str]) -> None:
    if not samplers or set(samplers) - set(_POSSIBLE):
        raise Problem(f"The samplers to tune are one or more of {listing(_POSSIBLE)}, not {list(samplers)}.")
    if "groups" in samplers and load(setup).description.groups is None:
        where = control(page="“Samples that you can draw” on Tuning", command="--samplers", python="samplers=")
        raise Problem(f"These rows have no groups, so whole groups cannot be drawn. Name them, or change {where}.")


def _cheapest(rule: Rule, samplers: Sequence[str]) -> tuple[list[Course], Point | None]:
    (positives, negatives), courses, answer = class_sizes(rule.setup), [], None
    least = _SAVING * (positives + negatives)
    for sampler in (key for key in ("undersample", "groups", "uniform") if key in samplers):
        if sampler == "uniform" and answer and not _uniform_may_pay(rule, least):
            continue
        for course in rule.courses(sampler, least):
            courses.append(course)
            if course.limit and (rows := work.of(rule.setup, course.limit.plan).total) < least:
                answer, least = course.limit, rows
    return courses, answer


def _uniform_may_pay(rule: Rule, least: float) -> bool:
    """Whether positives are much of the best sample so far, and a uniform one that is smaller may be safe."""
    positives, negatives = class_sizes(rule.setup)
    if positives < least / 3:
        return False
    if least > (positives + negatives) / CALIBRATION_PARTS:
        return True  # a calibrator may help it
    smaller = rule.setup.but(sampler="uniform", strategy="prior", ratio=_after((positives + negatives) / least))
    point = attempt(losses.point, smaller, rule.allowed)
    return isinstance(point, Point) and point.low <= rule.allowed


def _stored(rule: Rule, first: Plan) -> Point | None:
    """Hard negatives, if their sample is the smaller. They pay for one that is stored, or trained on many times."""
    least = work.of(rule.setup, first).stored
    limits = [each.limit for each in rule.courses("hard", least) if each.limit]
    smaller = [each for each in limits if work.of(rule.setup, each.plan).stored < _SAVING * least]
    return min(smaller, key=lambda each: work.of(rule.setup, each.plan).stored, default=None)


@dataclass(frozen=True)
class Advice:
    """Which correction should be used at these settings, or is this too far?"""

    rule: Rule
    points: dict[str, Point]  # each correction at this ratio
    choice: Point | None  # if this ratio is safe
    limit: Point | None  # if not: how far this sampler can go, or else Tuning's answer
    plan: Plan  # what to do
    problem: str  # why there are no points
    checked: Verdict | None

    @property
    def key(self) -> str:
        """The strategy to use at these settings. "full" means: not this far, unless all rows need a calibrator too."""
        return (self.choice.plan if self.choice else self.rule.all_rows()).strategy


def run(setup: Setup, tolerance: float = 0.01, samplers: Sequence[str] = RANDOM) -> Advice:
    """If this is too far, it turns to `samplers` where the setup's own has no limit, or was left out of them."""
    with watcher().open_ended():
        rule, ratio = Rule.of(setup, tolerance), ratio_of(setup)
        unsampled = ratio < 1.02 and not SAMPLERS[setup.sampler].local
        plain = unsampled and setup.positive_weight == 1 and load(setup).train.beta == 1
        keys = rule.corrections(setup)
        if plain and not setup.learner.has_own_weights:  # there is nothing to undo
            keys = ["none", *(key for key in keys if STRATEGIES[key].holdout)]
        curves, limit = {}, None
        for curve, found in () if unsampled else rule.courses(setup.sampler):
            curves[curve.plan.strategy], limit = curve, found or limit
            if limit and ratio <= float(limit.plan.ratio):
                break
        tried = {key: attempt(_read, setup.using(key), curves.get(key), ratio) for key in keys}
        points = {key: each for key, each in tried.items() if not isinstance(each, Problem)}
        problem = "" if points else str(next(iter(tried.values()), ""))
        if unsampled:
            choice = _unsampled(rule, points)
        else:
            choice = points.get(limit.plan.strategy) if limit and ratio <= float(limit.plan.ratio) else None
        if choice:
            limit = None
        elif not limit or (setup.sampler in RANDOM and setup.sampler not in samplers):
            _require_drawable(setup, samplers)
            limit = _cheapest(rule, samplers)[1]
        plan = advised.plan if (advised := choice or limit) else rule.all_rows()
        return Advice(rule, points, choice, limit, plan, problem, rule.checked(plan))


def _read(setup: Setup, curve: Curve | None, ratio: float) -> Point:
    """From the curve where that reaches. Elsewhere it is measured, and held to what the curve has shown."""
    if curve and curve.ratios[0] <= ratio <= curve.ratios[-1]:
        return replace(curve.at(ratio), plan=setup.plan)
    point = losses.point(setup)
    if curve is None:
        return point
    end, bound = (curve.points[0], min) if ratio < curve.ratios[0] else (curve.points[-1], max)
    excess = bound(point.excess, end.excess)
    return replace(point, excess=excess, margin=bound(point.high, end.high) - excess)


def _unsampled(rule: Rule, points: dict[str, Point]) -> Point | None:
    """With every row kept nothing is too far, and the choice is that of Tuning unless a weight must be undone."""
    key = rule.all_rows().strategy
    if key != "full":
        return points.get(key)
    return next((each for each in points.values() if each.excess <= rule.tolerance and not rule.faults(each)), None)
