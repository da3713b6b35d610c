"""A study's result for a notebook or a command: a sentence, its numbers, a chart, and a page of all three."""

import html
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import answers, document, handover, odds, slopes, tables, warehouse
from ndsviz.present.caveats import get_data_caveats
from ndsviz.present.charts import style
from ndsviz.present.document import Section
from ndsviz.present.real_names import get_real_feature_names
from ndsviz.present.screen import with_action
from ndsviz.studies import coefficients, work
from ndsviz.studies.advice import Advice, Rule, Tuning
from ndsviz.studies.comparison import Comparison
from ndsviz.studies.drift import Drift
from ndsviz.studies.losses import Point
from ndsviz.studies.setup import Setup

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go


class Result:
    """The first of `sections` holds the finding and the main chart. A result keeps no rows of the data."""

    kind = ""

    def __init__(self, sections: list[Section], records: list[dict[str, Any]], **answer: Any) -> None:
        self._sections, self._records, self._answer = sections, records, answer
        self.finding, self.details = sections[0].title, sections[0].lead
        self.warnings: list[str] = []
        self.notes: list[str] = []

    def warned(self, warnings: list[str]) -> Self:
        """With these warnings of fits that failed, under its finding."""
        first, *rest = self._sections
        self.warnings = [*warnings, *self.warnings]
        self._sections = [replace(first, warnings=[*warnings, *first.warnings]), *rest]
        return self

    def _add_data_caveats(self, setup: Setup) -> None:
        """Put the leakage warnings and the notes on the user's columns under the finding."""
        caveats = get_data_caveats(setup)
        self.warned(caveats.warnings)
        self.notes = caveats.notes
        if caveats.notes:
            first, *rest = self._sections
            self._sections = [replace(first, notes=[" ".join(caveats.notes), *first.notes]), *rest]

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._records)

    def plot(self) -> "go.Figure":
        import plotly.graph_objects as go

        return go.Figure(
            style.one_above_another(next([*each.charts.values()] for each in self._sections if each.charts))
        )

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        words = {"finding": self.finding, "details": self.details, "warnings": self.warnings, "notes": self.notes}
        return {**words, **self._answer, "table": self._records}

    def to_html(self) -> str:
        return document.render(self.kind, self._sections)

    def write_html(self, path: str | Path) -> None:
        """One file that opens with no network."""
        Path(path).write_text(self.to_html(), encoding="utf-8")

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.finding, *self._sections[0].warnings, self.details, *self.notes]))

    def _repr_html_(self) -> str:
        # In a frame of its own, it needs no extension of the notebook's and takes none of its styles.
        fit = "this.style.height = this.contentDocument.documentElement.scrollHeight + 20 + 'px'"
        page = html.escape(self.to_html())
        return (
            f'<iframe title="{self.kind}" srcdoc="{page}" onload="{fit}" style="width: 100%; height: 700px; '
            'border: 0"></iframe>'
        )


class ComparisonResult(Result):
    """`strategy` is the one to use at this ratio, and `code` trains as advised.

    If the ratio goes `too_far`, `strategy` is that for all rows: "full", or a calibrator if even they need one.
    """

    kind = "Which correction?"

    def __init__(self, advice: Advice, compared: Comparison) -> None:
        self.strategy, self.code = advice.key, handover.python(advice.rule.setup, advice.plan)
        self.too_far = advice.choice is None
        records = [
            {"strategy": key, "kind": STRATEGIES[key].kind}
            | tables.figures(check)
            | {"excess_log_loss": point.excess if (point := advice.points.get(key)) else None}
            | {"excess_margin": point.margin if point else None}
            for key, check in compared.checks.items()
        ]
        sections = [Section.of(answers.compare(advice)), *answers.checks(advice.rule.setup, compared, advice.key)]
        super().__init__(sections, records, strategy=self.strategy, too_far=self.too_far, code=self.code)
        self._add_data_caveats(advice.rule.setup)


class TuningResult(Result):
    """`code` trains as was measured, `speedup` times as fast as on all rows, and `sql` draws the advised sample.

    A `ratio` of 1 keeps every row. `stored` is the second answer, with hard negatives, or None.
    """

    kind = "How far can I downsample?"

    def __init__(self, tuning: Tuning) -> None:
        plan, rule, setup = tuning.plan, tuning.rule, tuning.rule.setup
        self.ratio, self.sampler, self.strategy = plan.ratio, plan.sampler, plan.strategy
        self.code, self.sql, self.speedup = handover.python(setup, plan), warehouse.sql(setup, plan), tuning.speedup
        self.skill_lost = rule.skill_lost(tuning.answer) if tuning.answer else 0.0
        sections = [Section.of(answers.tuning(tuning)), answers.code(setup, plan)]
        self.stored: dict[str, Any] | None = None
        if point := tuning.stored:
            second = answers.stored(tuning)
            self.stored = _record(rule, point) | {"finding": second.lead, "code": second.code["Python"]}
            sections.append(replace(second, folded=True))
        points = [point for each in tuning.courses for point in each.curve.points]
        points += [tuning.answer] if tuning.answer and all(each.plan != plan for each in points) else []
        named = "ratio", "sampler", "strategy", "speedup", "skill_lost", "code", "sql", "stored"
        super().__init__(
            sections, [_record(rule, each) for each in points], **{name: getattr(self, name) for name in named}
        )
        self._add_data_caveats(setup)


def _record(rule: Rule, point: Point) -> dict[str, Any]:
    rows, plan = work.of(rule.setup, point.plan), point.plan
    return {
        "sampler": plan.sampler,
        "ratio": plan.ratio,
        "strategy": plan.strategy,
        "rows": rows.stored,
        "pilot_rows": rows.pilot,
        "log_loss": rule.reference.loss * (1 + point.excess),
        "excess_log_loss": point.excess,
        "excess_margin": point.margin,
    }


class DriftResult(Result):
    """`cause` is why the slopes move, or None if there are none or it cannot be told.

    `coefficients` has the logistic fit to all rows at each ratio, in each column's own unit, with standard errors.
    """

    kind = "What drifts, and why?"

    def __init__(self, setup: Setup, drift: Drift) -> None:
        table = replace(drift, names=get_real_feature_names(setup, drift.names)).table()
        explained = slopes.Explained.of(setup, drift)
        frame, cure = answers.drift_words(explained) | answers.drift_panels(drift), slopes.cure(explained)
        sections = [Section.of(with_action(frame, cure) if cure else frame), *answers.every_coefficient(setup, drift)]
        self.cause, self.coefficients = explained.cause, []
        problems: list[str] = []
        if drift.lines:
            found = coefficients.run(setup, drift.ratios.tolist())
            real_fits = {
                ratio: replace(fit, names=get_real_feature_names(setup, fit.names)) for ratio, fit in found.fits.items()
            }
            self.coefficients = replace(found, fits=real_fits).records()
            problems = odds.left_out(found)
            sections.append(odds.section(found))
        records = table.astype(object).where(table.notna(), None).to_dict("records")
        super().__init__(
            sections,
            records,
            cause=self.cause,
            slope_drift=explained.diagnosis and explained.diagnosis.movement.drift,
            slope_growth=explained.diagnosis and explained.diagnosis.movement.growth,
            coefficients=self.coefficients,
            coefficients_left_out=problems,
        )
        self._add_data_caveats(setup)
