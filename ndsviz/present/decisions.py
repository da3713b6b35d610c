"""What the bias costs, in words and in a table. Sums are rounded to what the rows can tell."""

import math

from ndsviz.engine.strategies import STRATEGIES
from ndsviz.options import options_of
from ndsviz.present import faults
from ndsviz.present.charts import decisions as decision_charts
from ndsviz.present.charts import style
from ndsviz.present.document import Section
from ndsviz.present.screen import Frame, remark, warning
from ndsviz.present.tables import Table
from ndsviz.studies.decisions import COSTS, EXAMPLES, Decisions, Policy, Stakes
from ndsviz.words import UNDEFINED, amount, how_far, listing, percent, quoted

POLICIES = "Each way to decide"


def about(value: float, margin: float = 0) -> str:
    """At most three significant digits, and none past the first two of the margin.

    >>> about(383_512), about(383_512, 140_000), about(631_500_000), about(-12.34)
    ('384,000', '380,000', '632 million', '−12.3')
    """
    if not value:
        return "0"
    place = max(math.floor(math.log10(abs(value))) - 2, math.floor(math.log10(margin)) - 1 if margin else -99)
    size = abs(round(value, -min(place, math.floor(math.log10(abs(value))))))
    unit, name = next(((unit, name) for unit, name in _UNITS if size >= unit), (1, ""))
    return f"{'−' if value < 0 else ''}{amount(size / unit)}{name}"


_UNITS = (1e12, " trillion"), (1e9, " billion"), (1e6, " million")


def money(stakes: Stakes, value: float, margin: float = 0) -> str:
    figure, sign = about(abs(value), margin), "−" if value < 0 else ""
    return f"{sign}{stakes.currency}{figure}" if len(stakes.currency) < 2 else f"{sign}{figure} {stakes.currency}"


def name(result: Decisions) -> str:
    return style.name(result.scored.strategy)


def headline(result: Decisions) -> str:
    stakes, (extra, margin) = result.stakes, result.extra_cost
    forecast = f"forecast {about(result.raw.events)} events where {about(result.events)} happen"
    if not stakes.priced:
        corrected = f" Corrected: {about(result.corrected.events)}." * result.scored.corrects
        return f"Uncorrected scores {forecast}.{corrected}"
    if not result.scored.corrects:
        return f"Uncorrected scores {forecast}, and deciding on them costs {money(stakes, result.raw.cost)}."
    if abs(extra) <= margin and result.scored.verdict.check.grave(result.scored.verdict.left):
        return f"Uncorrected scores {forecast}. The correction has a fault, and saves nothing clear."
    if abs(extra) <= margin:
        return f"Deciding on uncorrected scores shows no clear extra cost. They {forecast}."
    side = "more" if extra > 0 else "less"
    return f"Deciding on uncorrected scores costs {money(stakes, abs(extra), margin)} {side}. They {forecast}."


def details(result: Decisions) -> str:
    stakes, (extra, margin) = result.stakes, result.extra_cost
    if not stakes.priced:
        return f"That is for {stakes.volume:,} cases. No costs were given, so any money amounts are placeholders."
    if not result.scored.corrects:
        return f"That is for {stakes.volume:,} cases. Choose a correction to see what it would save."
    low, high = (money(stakes, extra + side * margin, margin) for side in (-1, 1))
    known = "" if low == high else f" The extra cost's 95% interval is {low} to {high}."
    return (
        f"For {stakes.volume:,} cases, against “{name(result)}”, which forecasts {about(result.corrected.events)} "
        f"events.{known}"
    )


def caveat(result: Decisions) -> list[str]:
    """In proportion to the fault."""
    found = result.scored.verdict
    if not (result.scored.corrects and found.check.faults):
        return []
    if found.check.grave():
        worst = next(each for each in (*found.left, *found.own) if found.check.grave([each]))
        if worst in found.left:
            lead, check = "The correction leaves a fault", found.check
        else:
            lead, check = "The model has a fault of its own", found.showing(worst)
        return [f"{lead}, so do not plan on these figures yet. {faults.fault(check, worst)}"]
    level = found.check.metrics.level
    scope = " even on all rows" if "segment" in found.own else ""
    segment_clause = f"the model is further off for some kinds of cases{scope}"
    if not level.off:
        return [f"These totals are about right, though {segment_clause}."]
    level_clause = f"The corrected forecast is {how_far(level.ratio)}"
    return [f"{level_clause}, and {segment_clause}." if "segment" in found.check.faults else f"{level_clause}."]


def warnings(result: Decisions) -> list[str]:
    found, stakes = caveat(result), result.stakes
    simplest, words = min((result.nothing, "nothing"), (result.everything, "everything"), key=lambda each: each[0].cost)
    if stakes.priced and simplest.cost < result.corrected.cost and about(simplest.cost) != about(result.corrected.cost):
        found.append(
            f"Flagging {words} costs {money(stakes, simplest.cost)}, less than the "
            f"{money(stakes, result.corrected.cost)} "
            "of deciding by these scores."
        )
    return found


def threshold_note(result: Decisions) -> str:
    moved, corrected, stakes = result.moved, result.corrected, result.stakes
    note = f"At these costs, a flag pays when the real chance is above {percent(stakes.threshold)}."
    if not result.scored.corrects:
        return note
    costs = f"at a cost of {money(stakes, moved.cost)} against {money(stakes, corrected.cost)}"
    same = "the very same cases" if result.scored.factor else f"about as many cases, {costs}"
    return (
        f"{note} Flagging uncorrected scores above {percent(moved.threshold)} picks {same}. Moving a "
        "threshold can serve "
        "decisions, but forecasts and prices need right probabilities."
    )


def example(stakes: Stakes) -> str | None:
    """Whose costs these are, whatever the number of cases."""
    alike = (
        name for name, each in EXAMPLES.items() if all(each.figures[cost] == stakes.figures[cost] for cost in COSTS)
    )
    return next(alike, None)


def source(stakes: Stakes) -> str:
    if not stakes.priced:
        return "These costs are placeholders."
    if kind := example(stakes):
        return f"The costs are example figures for {kind.lower()}, not real ones."
    options, own = options_of(Stakes), stakes.figures.items()
    alike = ([name for name, value in own if value == each.figures[name]] for each in EXAMPLES.values())
    same = listing(quoted(options[name].label) for name in max(alike, key=len))
    return f"These are your figures{f', with {same} as in the example' if same else ''}."


def figures(stakes: Stakes) -> str:
    each = "; ".join(f"{options_of(Stakes)[name].label.lower()} {value:,}" for name, value in stakes.figures.items())
    return f"{source(stakes)[:-1]}: {each}."


def table(result: Decisions) -> Table:
    stakes = result.stakes

    def row(title: str, policy: Policy, forecasts: bool = True) -> dict[str, str]:
        return {
            "Decide by": title,
            "Flag above": percent(policy.threshold) if forecasts else UNDEFINED,
            "Flagged": about(policy.flagged),
            "Flags right": percent(policy.precision),
            "Events caught": percent(policy.recall),
            "Cost": money(stakes, policy.cost),
            "Events forecast": about(policy.events) if forecasts else UNDEFINED,
            "Their value": money(stakes, policy.events * stakes.value) if forecasts else UNDEFINED,
        }

    uncorrected = STRATEGIES["none"].label
    rows = [row(uncorrected, result.raw)]
    if result.scored.corrects:
        rows += [row(f"{uncorrected}, threshold moved", result.moved), row(name(result), result.corrected)]
    rows += [row("Flagging nothing", result.nothing, False), row("Flagging everything", result.everything, False)]
    actual = {"Events forecast": about(result.events), "Their value": money(stakes, result.events * stakes.value)}
    return [*rows, dict.fromkeys(rows[0], "") | {"Decide by": "What really happens"} | actual]


def frame(result: Decisions) -> Frame:
    return {
        "answer": headline(result),
        "costs": decision_charts.costs(result, 330),
        "assumption": source(result.stakes),
        "remark": remark(details(result)),
        **warning(warnings(result), result.scored.verdict.check.grave()),
    }


def policies(result: Decisions) -> Section:
    notes = [threshold_note(result), figures(result.stakes)]
    # The table is a screen below the headline, so it repeats a caveat that invalidates its figures.
    table_warnings = caveat(result) if result.scored.verdict.check.grave() else []
    return Section(POLICIES, table=table(result), notes=notes, warnings=table_warnings)
