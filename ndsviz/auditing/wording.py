"""An audit in words: the worst fault, its cause, what the rows could not show, and the repair."""

import math
from statistics import median

from ndsviz.auditing.cause_wording import causes
from ndsviz.auditing.study import LEAST_EVENTS, Audit
from ndsviz.data.privacy import describe_numbered_columns
from ndsviz.present import faults, mistakes, tables
from ndsviz.present.charts import style
from ndsviz.scores.recipe import REPAIRS
from ndsviz.words import control, listing, number, percent, plural, quoted


def headline(audit: Audit) -> str:
    check = audit.check
    level = check.metrics.level
    if audit.cause == "other-class":
        return f"Higher scores go with fewer positives (AUC {number(check.metrics.auc)})."
    if check.faults:
        return faults.described(check)[0]
    figures = (
        f"{'corrected, ' if audit.shifted else ''}the scores average {percent(level.mean)} where the truth is "
        f"{percent(level.rate)}"
    )
    return (
        f"No fault found: {figures}." if level.verdict == "on-target" else f"Too few positives to sign off: {figures}."
    )


def about(audit: Audit) -> str:
    cases, level = audit.cases, audit.check.metrics.level
    parts = rows(audit)
    if audit.shifted:
        parts.append(
            f"Corrected with {mistakes.described(cases.recipe)}; uncorrected, the mean is "
            f"{percent(audit.raw_level.mean)}."
        )
    parts.append(
        f"Prediction ÷ truth is {number(level.ratio)} (99% interval {number(level.low)} to {number(level.high)})."
    )
    if not audit.check.faults:
        parts.append(_hidden(audit))
    return " ".join([*parts, *_coverage(audit), *mistakes.remarks(cases.recipe, None)])


def rows(audit: Audit) -> list[str]:
    cases, told, outcomes = audit.cases, audit.cases.labelling, audit.cases.outcomes
    counted = f", counted by {quoted(told.count)}" if told.count else ""
    parts = [f"{plural(outcomes.count.sum(), 'row')} with {plural(outcomes.count @ outcomes.y, 'positive')}{counted}."]
    if cases.left_out:
        parts.append(f"Left out, with no score or no label: {plural(cases.left_out, 'row')}.")
    if found := audit.columns.group:
        undo = control(page="under “Look through”", command="with --by", python="alone in by=")
        parts.append(
            f"Rows with the same {quoted(found)} move together, so it is taken as their group. If it holds segments "
            f"instead, name it {undo}."
        )
    elif told.group:
        parts.append(f"They are grouped by {quoted(told.group)}.")
    if told.weight:
        parts.append(f"They are weighted by {quoted(told.weight)}.")
    if told.sampled:
        parts.append(f"They are weighted back to a true rate of {percent(outcomes.rate)}.")
    return parts


def could_hide(audit: Audit) -> dict[str, float | None]:
    """The largest factor between prediction and truth that is within an interval: overall, and in the segments."""
    level, found = audit.check.metrics.level, audit.check.segments
    each = [max(one.high, 1 / one.low) if one.true_rate else math.inf for one in (found.all if found else ())]
    factors = {"typical_segment": median(each), "smallest_segment": max(each)} if each else {}
    bounded = {name: factor if math.isfinite(factor) else None for name, factor in factors.items()}
    return {"overall": max(level.high, 1 / level.low)} | bounded


def _hidden(audit: Audit) -> str:
    def size(factor: float | None) -> str:
        if factor is None or factor > 1_000:
            return "any size"
        return f"up to {max(factor - 1, 0.01):.0%}" if factor < 1.5 else f"up to {factor:,.1f}×"

    places = {"overall": "overall", "typical_segment": "in a typical segment", "smallest_segment": "in the smallest"}
    sizes = listing(f"{size(factor)} {places[name]}" for name, factor in could_hide(audit).items())
    return f"These rows could hide an error of {sizes}."


def not_checked(audit: Audit) -> dict[str, str]:
    """The columns that were not looked through, each with the reason."""
    judged = audit.check.segments.judged if audit.check.segments else ()
    small = [cut.name for cut in audit.columns.cuts if not cut.refines and cut.name not in judged]
    found = audit.columns.passed_over | dict.fromkeys(small, "no two segments are large enough")
    return {name: reason for name, reason in found.items() if name != audit.columns.group}


def _coverage(audit: Audit) -> list[str]:
    judged = [audit.columns.cut(name) for name in (audit.check.segments.judged if audit.check.segments else ())]
    columns = list(dict.fromkeys(name for cut in judged for name in cut.columns))
    pairs = sum(len(cut.parts) == 2 for cut in judged)
    paired = f", alone and in {plural(pairs, 'pair')}" if pairs else ""
    parts = [f"Segments checked: {listing(map(quoted, columns))}{paired}." if columns else "No segments were checked."]
    by_reason: dict[str, list[str]] = {}
    for name, reason in not_checked(audit).items():
        by_reason.setdefault(reason, []).append(quoted(name))
    if by_reason:
        parts.append(f"Not checked: {'; '.join(f'{listing(names)} ({why})' for why, names in by_reason.items())}.")
    if unpaired := [quoted(name) for name in audit.columns.unpaired if name in columns]:
        parts.append(f"Not checked in pairs: {listing(unpaired)}.")
    pseudonymized = dict.fromkeys(name for cut in judged for name in cut.pseudonymized_columns)
    if pseudonymized:
        option = control(page="under “Look through”", command="with --by", python="as a Series in by=")
        parts.append(describe_numbered_columns(pseudonymized, option))
    return parts


def describe_withheld_code(columns: tuple[str, ...]) -> str:
    """Say why the report omits the segment repair's code, and where the user gets it."""
    instruction = control(
        page="Your scores shows it when that repair is chosen",
        command="To print it, run the same ndsviz audit command with --code",
        python='To print it, call print(result.code["Python"])',
    )
    return (
        f"The segment repair's code is omitted, as it lists levels of {listing(map(quoted, columns))}. {instruction}."
    )


def warnings(audit: Audit) -> list[str]:
    """The cause, and then the faults after the worst that it does not account for."""
    if audit.cause == "other-class":
        return causes(audit)
    found, prompt = audit.check.segments, audit.prompt
    off = [each for each in found.all if each.off and each.differs] if found and prompt else []
    told = {name for name, _ in prompt.cells} | {prompt.column} if prompt else set()
    others = dict.fromkeys(each.column for each in off if each.column not in told)
    also = [f"Segments of {listing(map(quoted, others))} are off too."] if others else []
    return [*causes(audit), *faults.described(audit.check)[1:], *also]


def repair_name(audit: Audit, key: str) -> str:
    return mistakes.repair_name(key, audit.cut.columns if audit.cut else ())


def repair_finding(audit: Audit) -> str:
    if not audit.check.faults:
        return "No repair is needed."
    key = audit.recommended
    if key != "prior":
        return f"Repair it with {repair_name(audit, key)}. {repair_effect(audit, key)}"
    if audit.objection:
        return audit.objection
    if audit.rarer < LEAST_EVENTS:
        return f"No repair can be learned: that takes {LEAST_EVENTS} labelled rows of each class."
    return "No repair does clearly better than the formula alone."


def how_to_apply(key: str) -> str:
    return {"prior": "", "pooled": "add --pooled", "by-row": "leave out --pooled"}.get(key, f"add --strategy {key}")


def repair_effect(audit: Audit, key: str) -> str:
    if key not in audit.tried:
        return "There are too few rows to try this repair on some that it did not see."
    before, after = audit.tried["prior"], audit.tried[key]
    change = f"log loss goes from {number(before.log_loss, 3)} to {number(after.log_loss, 3)}"
    if prompt := audit.prompt:
        change = (
            f"prediction ÷ truth goes from {number(before.in_prompt)} to {number(after.in_prompt)} "
            f"{faults.where(prompt)}, {change}"
        )
    left = f"it still fails {faults.checks(after.faults)}" if after.faults else "no fault is left"
    sentence = f"{'on rows that the repair did not see, ' * (key in REPAIRS)}{change}, and {left}."
    return sentence[0].upper() + sentence[1:]


def left_over(audit: Audit, key: str) -> list[str]:
    """What is still wrong after a repair."""
    left = faults.described(audit.tried[key].check) if key in audit.tried else []
    again = left and key == "segment" and audit.tried[key].mends and "segment" in audit.tried[key].faults
    return [*left, *["A repair goes by one column or pair. To mend the next, repair the result in turn."] * bool(again)]


def repair_table(audit: Audit) -> tables.Table:
    titles = (style.name(key if key != "prior" or audit.shifted else "none") for key in audit.tried)
    table = tables.by_strategy({title: each.check for title, each in zip(titles, audit.tried.values(), strict=True)})
    if prompt := audit.prompt:
        for row, each in zip(table, audit.tried.values(), strict=True):
            row[f"Prediction ÷ truth {faults.where(prompt)}"] = number(each.in_prompt)
            row["Check"] = "off in a segment" if each.faults and not each.check.faults else row["Check"]
    return table
