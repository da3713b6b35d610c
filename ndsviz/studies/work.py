"""What a recipe needs. Advice is ranked by counted rows, so that it never depends on the clock."""

from typing import NamedTuple

from ndsviz.engine.pipeline import WHOLE, Plan
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import CALIBRATION_PARTS, STRATEGIES
from ndsviz.studies.setup import Setup
from ndsviz.studies.workbench import class_sizes, clocked


class Work(NamedTuple):
    """In training rows."""

    sample: int
    calibration: int  # set aside before sampling
    pilot: int  # in the pilot's fit, and then scored by it

    @property
    def stored(self) -> int:
        return self.sample + self.calibration

    @property
    def total(self) -> int:
        return self.stored + self.pilot


def of(setup: Setup, plan: Plan) -> Work:
    """For the samplers that drop rows at a given ratio."""
    positives, negatives = class_sizes(setup)
    rows, ratio = positives + negatives, float(plan.ratio)
    aside = 1 / CALIBRATION_PARTS if STRATEGIES[plan.strategy].holdout else 0
    kept = round(positives / ratio if plan.sampler == "uniform" else positives) + round(negatives / ratio)
    pilot = round(2 * positives * (1 - aside)) + rows if SAMPLERS[plan.sampler].piloted else 0
    return Work(round(kept * (1 - aside)), round(rows * aside), pilot)


def seconds(setup: Setup, plan: Plan) -> float:
    """That it took to draw the sample from all the training rows, to fit it, and to score any calibration rows."""
    return max(sum(clocked(setup.but(**plan._asdict()), WHOLE)[1].values()), 1e-6)
