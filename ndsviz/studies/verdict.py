"""Whose fault is it? What the correction left is told apart from what the model gets wrong on all rows too."""

import math
from dataclasses import dataclass

from ndsviz.engine.judge import LARGE, Fault, Judgement
from ndsviz.engine.segments import Segment
from ndsviz.errors import Problem, attempt
from ndsviz.studies import experiment
from ndsviz.studies.setup import Setup


@dataclass(frozen=True)
class Verdict:
    """Each list has the worst first. A segment fault can be in both, for different segments."""

    check: Judgement
    left: list[Fault]  # by the sampling, the class weight or the correction
    own: list[Fault]  # the model's
    full: Judgement | None = None  # of the fit to all rows
    left_segment: Segment | None = None
    own_segment: Segment | None = None  # as that fit has it, if it is off there

    def showing(self, name: Fault) -> Judgement:
        """Whose figures tell a fault of the model's own: the fit to all rows, if that fails the same check."""
        full = self.full
        if full is None:
            return self.check
        failed = self.own_segment in full.segments.all if name == "segment" and full.segments else name in full.faults
        return full if failed else self.check

    @classmethod
    def alone(cls, check: Judgement) -> "Verdict":
        """With no fit to all rows to hold it against."""
        return cls(check, check.faults, [], left_segment=check.segments.worst if check.segments else None)


def of(setup: Setup) -> Verdict:
    """Of the setup's own strategy, on the test rows."""
    check = experiment.judged(setup)
    full = attempt(experiment.judged, setup, "full") if check.faults else None
    if full is None or isinstance(full, Problem):
        return Verdict.alone(check)
    now, before = check.metrics, full.metrics
    left_segment, own_segment = _segments(check, full)
    added: dict[Fault, bool] = {
        "level": _worse(now.level.ratio, before.level.ratio),
        "slope": _worse(now.calibration_slope or 1, before.calibration_slope or 1)
        and not (
            "slope" in full.faults and ((now.calibration_slope or 1) < 1) == ((before.calibration_slope or 1) < 1)
        ),
        "no-skill": "no-skill" not in full.faults and check.excess.value > full.excess.value + LARGE,
        "ranking": True,
        "segment": left_segment is not None,
    }
    left = [each for each in check.faults if added[each]]
    own = [each for each in check.faults if (own_segment if each == "segment" else not added[each])]
    return Verdict(check, left, own, full, left_segment, own_segment)


def _worse(ratio: float, on_all_rows: float) -> bool:
    """Whether most of a ratio's distance from 1 is new, or enough of it to be a fault by itself."""
    now, before = (math.log(max(each, 1e-3)) for each in (ratio, on_all_rows))
    further = abs(now) > abs(before) or now * before < 0
    return further and abs(now - before) > min(abs(before), math.log(1.25))


def _segments(check: Judgement, full: Judgement) -> tuple[Segment | None, Segment | None]:
    """The worst that was left, and the worst that is the model's."""
    if not (check.segments and full.segments):
        return None, None
    twins = {(each.cut, each.level): each for each in full.segments.all}
    far, left = not check.near, []
    own: list[Segment] = []
    for each in sorted(check.segments.all, key=lambda each: (each.differs, each.evidence), reverse=True):
        twin = twins.get((each.cut, each.level))
        if each.off and twin and twin.off:
            own.insert(0, full.segments.worst or twin)  # the same at every ratio
        elif each.off and twin and not _worse(each.ratio_to_truth, twin.ratio_to_truth):
            own.append(each)
        elif each.off and (each.differs or not (far and "level" in check.faults)):  # or it only shares a wrong mean
            left.append(each)
    return next(iter(left), None), next(iter(own), None)
