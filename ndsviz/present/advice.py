"""The advice in words: one answer, what it saves and what it costs. None claims more than its interval allows."""

import math
from itertools import dropwhile, takewhile

from ndsviz.engine.pipeline import Plan
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import faults
from ndsviz.studies import work
from ndsviz.studies.advice import FEW_GROUPS, FEW_POSITIVES, Advice, Rule, Tuning
from ndsviz.studies.losses import FOLDS, Point
from ndsviz.studies.setup import Setup
from ndsviz.studies.workbench import class_sizes, ratio_of
from ndsviz.words import amount, capitalised, lowered, number

_MANY = 1_000  # positives, beyond which a wide interval comes from the model
_QUICK = 0.3  # seconds for a fit to all rows, below which there is little to save


def change(share: float) -> str:
    return f"{number(100 * share, 2 if abs(share) < 0.02 else 1 if abs(share) < 1 else 0, signed=True)}%"


def loss(point: Point) -> str:
    if point.margin < 0.00005:
        return change(point.excess)
    return f"{change(point.excess)} (80% interval {change(point.low)} to {change(point.high)})"


def sample(plan: Plan) -> str:
    """Such as "keep 1 negative in 20, favouring the hard ones"."""
    sampler = SAMPLERS[plan.sampler]
    if plan.ratio == "balanced":
        return f"use {sampler.label.lower()}"
    words = f"{lowered(sampler.meaning)} {amount(float(plan.ratio))}"
    return words + {"hard": ", favouring the hard ones", "uniform": " at random"}.get(plan.sampler, "")


def method(rule: Rule) -> str:
    key, folds = rule.reference.plan.strategy, rule.reference.folds
    calibrated = f" with {STRATEGIES[key].phrase}" if key != "full" else ""
    return (
        f"Log loss against the same model on all rows{calibrated}, on {f'{folds} of ' * (folds < FOLDS)}{FOLDS} "
        "validation folds of the training rows, smoothed to rise with the ratio. Each interval is for one such sample."
    )


def model(setup: Setup) -> str:
    return setup.model_name if setup.own_model else setup.model_name.lower()


def subject(setup: Setup) -> str:
    name = model(setup)
    return f"the {name}" if name.endswith((" tree", " forest")) else name


def _with(plan: Plan) -> str:
    return f"with {STRATEGIES[plan.strategy].phrase}"


def drawing(plan: Plan) -> str:
    if plan.strategy == "full":
        return "keep every row"
    return f"{'keep every row' if plan.ratio == 1 else sample(plan)}, {_with(plan)}"


def _sentence(words: str) -> str:
    return f"{capitalised(words)}."


def _share(share: float) -> str:
    """Two significant digits at most."""
    return f"{float(f'{100 * share:.{1 if share < 0.01 else 2}g}'):g}%"


def _bound(rule: Rule) -> str:
    if rule.allowed == rule.tolerance:
        return f"your {rule.tolerance * 100:g}%"
    return f"the {_share(rule.allowed)} that is a quarter of this model's skill"


def bound_label(rule: Rule) -> str:
    return "the loss you accept" if rule.allowed == rule.tolerance else "a quarter of the model's skill"


def _skill(rule: Rule, point: Point) -> list[str]:
    if not rule.allowed or point.excess < 0.00005:
        return []
    share = rule.skill_lost(point)
    size = "under 1%" if share < 0.01 else "all" if share >= 1 else f"{share:.0%}"
    return [f"It loses {size} of the model's skill, its lead over always predicting the true rate."]


def _no_skill(rule: Rule) -> str:
    return f"Even on all rows, {subject(rule.setup)} is not clearly better than always predicting the true rate."


def describe_test_set_fault(result: Advice | Tuning) -> list[str]:
    """What the other pages will mark, although it chooses nothing."""
    found = result.checked
    if not (found and found.check.faults):
        return []
    worst = [*found.left, *found.own, *found.check.faults][0]
    words = faults.fault(found.check, worst, found.left_segment if found.left else found.own_segment)
    if not found.left:
        why = "That is the model's own fault" + ("." if result.plan.ratio == 1 else ": all rows lean the same way.")
    elif result.plan.ratio == 1:
        why = "The fit with no calibrator does not have it."
    elif worst in ("level", "slope"):
        why = "The validation folds show no such fault, so it may be the luck of one sample."
    else:
        why = "The fit to all rows does not have it, and the advice does not check for it."
    return [f"On the test rows, {lowered(words)}", why]


def headline(advice: Advice) -> str:
    setup, plan = advice.rule.setup, advice.plan
    if not advice.choice:
        # Another sampler may go as far or further, and at a ratio of 1 nothing is far.
        other = setup.ratio == 1 or (advice.limit and plan.sampler != setup.sampler)
        return f"{'Not this way' if other else 'Not this far'}. For {subject(setup)}, {drawing(plan)}."
    if plan.strategy == "none":
        return f"No correction is needed for {subject(setup)}."
    return f"Use {STRATEGIES[plan.strategy].phrase} for {subject(setup)}."


def reason(advice: Advice) -> str:
    return " ".join([describe_validation_loss(advice), *describe_test_set_fault(advice)])


def describe_validation_loss(advice: Advice) -> str:
    rule, bound = advice.rule, _bound(advice.rule)
    if point := advice.choice:
        within = f", within {bound}" if point.high <= rule.allowed else ""
        parts = [f"Log loss changes by {loss(point)}{within}.", *_skill(rule, point), *_passed_over(advice, point)]
        parts += _loses_less(advice, point)
    elif not advice.points:
        parts = [f"No correction gave a fit in every fold. {advice.problem}"]
    elif not rule.allowed:
        parts = [_no_skill(rule), "So no sample can be shown to be safe."]
    else:
        point = min(advice.points.values(), key=lambda each: each.high)
        parts = [f"Here log loss changes by {loss(point)} at best, {_with(point.plan)}, {_shortfall(rule, point)}."]
        if advice.limit:
            parts += [f"As advised, it changes by {loss(advice.limit)}.", *_skill(rule, advice.limit)]
        else:
            parts.append("No sample is shown to be safe.")
    return " ".join(parts)


def _passed_over(advice: Advice, choice: Point) -> list[str]:
    """Why a simpler correction whose loss is small enough is not the one."""
    simpler = takewhile(lambda each: each is not choice, advice.points.values())
    return [
        f"With {STRATEGIES[each.plan.strategy].phrase} the loss is small too, {_shortfall(advice.rule, each)}."
        for each in simpler
        if each.high <= advice.rule.allowed
    ][:1]


def _loses_less(advice: Advice, choice: Point) -> list[str]:
    """Why a more elaborate correction whose loss is clearly lower is not the one."""
    later = dropwhile(lambda each: each is not choice, advice.points.values())
    best = min(later, key=lambda each: each.high, default=choice)
    phrase = STRATEGIES[best.plan.strategy].phrase
    return [f"It is the simplest that is safe, though the loss is lower with {phrase}."] * (best.high < choice.low)


def _shortfall(rule: Rule, point: Point) -> str:
    """Why it is not the advice."""
    if point.high > rule.allowed:
        return f"which {'is' if point.low > rule.allowed else 'may be'} past {_bound(rule)}"
    if found := rule.faults(point):
        return f"but it fails {faults.checks(found)} on the validation folds, and all rows do better"
    if ratio_of(rule.setup, point.plan.ratio) > rule.highest(point.plan):
        return f"but under {_few(point.plan)} are left, which is too few to rely on"
    if STRATEGIES[point.plan.strategy].holdout and not SAMPLERS[point.plan.sampler].grows:
        return "but a calibrator takes a quarter of all rows, and is not shown to need fewer than the advice"
    return "but a lower ratio already fails, or is the last worth trying"


def _few(plan: Plan) -> str:
    return f"{FEW_GROUPS} groups" if plan.sampler == "groups" else f"{FEW_POSITIVES} positives"


def tuning_headline(tuning: Tuning) -> str:
    advised = _sentence(drawing(tuning.plan))
    if not (answer := tuning.answer):
        return f"{advised} {_why_none(tuning)}"
    price = f"for {_share(answer.excess)} more log loss" if answer.excess >= 0.0005 else "for next to no more log loss"
    if tuning.rule.reference.seconds < _QUICK:
        return f"{advised[:-1]}, {price}. There is little to save, as fits take milliseconds."
    if tuning.speedup < 1.15:
        return f"{advised[:-1]}, {price}. The sample is smaller, but this model trains no faster on it."
    return f"{advised} Training is {tuning.speedup:,.{int(tuning.speedup < 3)}f}× faster, {price}."


def _cheaper(tuning: Tuning) -> list[Point]:
    """The points that would save any rows."""
    setup = tuning.rule.setup
    points = (point for each in tuning.courses for point in each.curve.points)
    return [each for each in points if work.of(setup, each.plan).total < sum(class_sizes(setup))]


def _why_none(tuning: Tuning) -> str:
    rule, cheaper = tuning.rule, _cheaper(tuning)
    if not rule.allowed:
        return _no_skill(rule)
    if not cheaper:
        return "None of the samples that you can draw would make one fit faster."
    if all(each.low > rule.allowed for each in cheaper):
        return f"Every sample tried loses more than {_bound(rule)}."
    if any(each.high <= rule.allowed for each in cheaper):
        return "The samples that lose little save little, or have other faults."
    few = class_sizes(rule.setup)[0] < _MANY
    return f"{'There are too few positives' if few else 'The fits vary too much'} to tell whether any sample is safe."


def tuning_reason(tuning: Tuning) -> str:
    return " ".join(filter(None, [describe_tuning_loss(tuning), *describe_test_set_fault(tuning)]))


def describe_tuning_loss(tuning: Tuning) -> str:
    rule, parts = tuning.rule, []
    if answer := tuning.answer:
        parts = [
            f"For {subject(rule.setup)}, log loss changes by {loss(answer)}, within {_bound(rule)}.",
            *_skill(rule, answer),
            _needs(rule.setup, answer.plan),
            *_what_stops(tuning, answer),
        ]
    elif rule.allowed and (cheaper := _cheaper(tuning)):
        point = min(cheaper, key=lambda each: each.high)
        why = "but it saves too little" if any(each.limit for each in tuning.courses) else _shortfall(rule, point)
        parts = [
            f"For {subject(rule.setup)}, the surest sample is to {drawing(point.plan)}. "
            f"Log loss then changes by {loss(point)}, {why}."
        ]
    return " ".join(parts)


def _what_stops(tuning: Tuning, answer: Point) -> list[str]:
    """If the loss alone would allow a smaller sample."""
    rule, curve = tuning.rule, next(each.curve for each in tuning.courses if each.limit == answer)
    following = next((each for each in curve.points if float(each.plan.ratio) > float(answer.plan.ratio)), None)
    if following is None and answer.high < rule.allowed / 2 and math.isfinite(rule.highest(answer.plan)):
        return [f"A smaller sample would soon hold under {_few(answer.plan)}."]
    if following is None or following.high > rule.allowed:
        return []
    return [f"A smaller sample loses little too, {_shortfall(rule, following)}."]


def _needs(setup: Setup, plan: Plan) -> str:
    rows = work.of(setup, plan)
    parts = f": {rows.sample:,} to fit, and {rows.calibration:,} unsampled ones to calibrate" * bool(rows.calibration)
    return f"It needs {rows.stored:,} of the {sum(class_sizes(setup)):,} training rows{parts}."


STORED = "If the sample is stored, or trained on many times"


def stored(tuning: Tuning) -> str:
    if (point := tuning.stored) is None:
        return "Hard negatives give no clearly smaller sample that is safe."
    setup = tuning.rule.setup
    return (
        f"{_sentence(drawing(point.plan))} Log loss changes by {loss(point)}. {_needs(setup, point.plan)} But a pilot "
        f"model must first be fitted and score every row, which takes {work.of(setup, point.plan).pilot:,} more, "
        "so it does not pay for one fit."
    )
