"""An audit as a result: for Python, the command and the report."""

from dataclasses import replace
from typing import Any

from ndsviz.auditing import wording as words
from ndsviz.auditing.cause_wording import causes
from ndsviz.auditing.study import Audit
from ndsviz.engine.segments import Segment
from ndsviz.files.frame import Frame
from ndsviz.present import decisions, formulas, segments, tables
from ndsviz.present.charts import calibration
from ndsviz.present.document import Section
from ndsviz.present.results import Result
from ndsviz.present.sql import once_each
from ndsviz.studies.decisions import Decisions, Stakes
from ndsviz.words import quoted

_SEGMENT_FIELDS = ("column", "level", "rows", "mean_prediction", "true_rate", "ratio_to_truth", "low", "high", "off")


class AuditResult(Result):
    """`faults` lists the failed checks, the worst first, and `cause` is the likeliest.

    `strategy` is the repair to use, or "prior" for none, and `code` applies it.
    """

    kind = "Audit of scores"

    def __init__(
        self,
        audit: Audit,
        stakes: Stakes | None = None,
        applied: str | None = None,
        *,
        file: tuple[str, Frame] | None = None,
        report: bool = True,
    ) -> None:
        """`applied` is the repair that the user chose, and `file` the name and the columns of what was read.

        Without `report` it has only the finding and its figures, which take much less work.
        """
        check, found, level = audit.check, audit.check.segments, audit.check.metrics.level
        self.faults, self.cause, self.strategy = check.faults, audit.cause, audit.recommended
        self.beta_that_fits = audit.beta_that_fits
        self.worst_segment = _record(found.worst) if found and found.worst else None
        warnings = [*words.warnings(audit), *([words.repair_finding(audit)] if check.faults else [])]
        sections = [Section(words.headline(audit), words.about(audit), warnings=warnings)]
        applied, self.decision = applied or self.strategy, None
        if report:
            keys = dict.fromkeys([self.strategy, *[applied] * (applied != "prior")])
            code = {key: formulas.code(formulas.Fix.of(audit.recipe(key), file[1] if file else None)) for key in keys}
            self.code = code[self.strategy]
            sections = _sections(audit, replace(sections[0], notes=[_source(audit, file[0] if file else None)]), code)
        if stakes:
            result = Decisions(stakes, audit.scored(applied))
            costs, policies = Section.of(decisions.frame(result)), decisions.policies(result)
            note = f"These are the figures with {words.repair_name(audit, applied)}."
            sections.append(replace(costs, table=policies.table, notes=[note, *policies.notes]))
            self.decision = " ".join([costs.title, *costs.warnings, costs.lead, note])
        figures = level.mean, level.rate, level.ratio, level.low, level.high, level.off
        whole = Segment("(all)", "(all)", audit.cases.outcomes.count.sum(), *figures)
        each_segment = [each for cut in found.cuts for each in found.of(cut)] if found else []
        super().__init__(
            sections,
            [_record(each) for each in [whole, *each_segment]],
            **tables.figures(check),
            true_rate=level.rate,
            worst_segment=self.worst_segment,
            cause=self.cause,
            beta_that_fits=self.beta_that_fits,
            causes=causes(audit),
            strategy=self.strategy,
            group=audit.cases.labelling.group or audit.columns.group,
            could_hide=words.could_hide(audit),
            not_checked=words.not_checked(audit),
            decision=self.decision,
        )


def _source(audit: Audit, name: str | None) -> str:
    told = audit.cases.labelling
    return (
        f"The scores are {quoted(audit.cases.recipe.score)} and the labels {quoted(told.column)}"
        f"{f', in {quoted(name)}' if name else ''}. The positive label is {quoted(told.positive)}."
    )


def _sections(audit: Audit, finding: Section, code: dict[str, dict[str, str]]) -> list[Section]:
    """The chart of the worst fault moves up to the finding."""
    check, by_segment = audit.check, segments.sections(audit.check)
    lead = calibration.reliability_key(list(audit.curves.values())[-1])
    reliability = Section(
        "Reliability",
        f"{lead} On the dashed line, what is predicted happens.",
        {"reliability": calibration.reliability(audit.curves)},
        tables.by_measure({"These scores": check}),
    )
    notes = []
    if "segment" in code and audit.cut and audit.cut.pseudonymized_columns:
        code = {key: by_language for key, by_language in code.items() if key != "segment"}
        notes.append(words.describe_withheld_code(audit.cut.pseudonymized_columns))
    repair = Section(
        "The repair",
        words.repair_finding(audit),
        table=words.repair_table(audit) if len(audit.tried if check.faults else ()) > 1 else [],
        notes=notes,
        code={
            f"{language}, for {words.repair_name(audit, key)}": each
            for key, by_language in code.items()
            for language, each in once_each(by_language).items()
        },
    )
    leads = check.faults[:1] == ["segment"] or audit.cause == "segment"
    first, *rest = [*by_segment, reliability] if leads else [reliability, *by_segment]
    return [replace(finding, charts=first.charts), replace(first, charts={}), *rest, repair]


def _record(segment: Segment) -> dict[str, Any]:
    record = {name: getattr(segment, name) for name in _SEGMENT_FIELDS} | {"rows": round(segment.rows)}
    if segment.real_level is not None:
        record["level"] = segment.real_level
    return record
