"""The segments of one column, as a sentence, a table and a section of a report."""

from ndsviz.engine.judge import Judgement
from ndsviz.engine.segments import Segment
from ndsviz.present import faults, tables
from ndsviz.present.charts import segments as charts
from ndsviz.present.document import Section
from ndsviz.words import number, percent, quoted

_CUTS = 3  # columns that a report draws
_ROWS = 10


def finding(check: Judgement, cut: str) -> str:
    found = check.segments
    assert found
    shown = found.of(cut)
    off = [each for each in shown if each.off]
    if not off:
        return f"No segment of {quoted(cut)} is clearly off, allowing for the {found.looked_at:,} looked at."
    worst = max(off, key=lambda each: (each.differs, each.evidence))
    return (
        f"{len(off)} of the {len(shown)} segments of {quoted(cut)} {'is' if len(off) == 1 else 'are'} off. "
        f"{faults.fault(check, 'segment', worst)}"
    )


def table(shown: list[Segment]) -> tables.Table:
    worst_first = sorted(shown, key=lambda each: (each.off, each.evidence), reverse=True)
    return [
        {
            shown[0].cut: each.level,
            "Rows scored": f"{each.rows:,.0f}",
            "Mean prediction": percent(each.mean_prediction),
            "True rate": percent(each.true_rate),
            "Prediction ÷ truth (95%)": f"{number(each.ratio_to_truth)} ({number(each.low)} to {number(each.high)})"
            if each.true_rate
            else f"over {number(each.low)}",
            "Check": "off" if each.off else "",
        }
        for each in (shown if len(shown) <= _ROWS else worst_first[:_ROWS])
    ]


def section(check: Judgement, cut: str) -> Section:
    assert check.segments
    shown = check.segments.of(cut)
    notes = [f"The table has the {_ROWS} most suspect of the {len(shown):,} segments."] * (len(shown) > _ROWS)
    return Section(f"By {cut}", finding(check, cut), {"segments": charts.ratios(shown)}, table(shown), notes)


def sections(check: Judgement) -> list[Section]:
    return [section(check, cut) for cut in (check.segments.cuts[:_CUTS] if check.segments else ())]
