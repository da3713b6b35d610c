"""The advised sample as SQL, for a table that is too large to load."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from ndsviz.data.description import Description
from ndsviz.engine.pipeline import Plan
from ndsviz.engine.strategies import CALIBRATION_PARTS, STRATEGIES
from ndsviz.files.cells import fold
from ndsviz.present import advice
from ndsviz.present.handover import file_of, has_params, recipe_of
from ndsviz.present.level_code import SqlLevelMatcher, list_non_ascii_spellings
from ndsviz.present.sql import DIALECTS, identifier, literal
from ndsviz.studies.setup import Setup
from ndsviz.words import listing, quoted


def sql(setup: Setup, plan: Plan) -> dict[str, str]:
    """By dialect, the plan's random sample of a table `training`. Both draw the same rows."""
    return {dialect: _Query(setup, plan, mark).text() for dialect, mark in DIALECTS.items()}


@dataclass(frozen=True)
class _Query:
    setup: Setup
    plan: Plan
    mark: str  # that the dialect puts around an unusual name

    @property
    def rows(self) -> Description:
        return self.setup.dataset().description

    @property
    def columns(self) -> dict[str, str]:
        """By role. Values that came from Python stand in a column of their own name, or else of their keyword's."""
        names = {role: getattr(given, "name", given) for role, given in self.rows.given.items()}
        return {role: name if isinstance(name, str) and name else role for role, name in names.items()}

    @property
    def positive(self) -> str:
        label = self.rows.positive
        if not isinstance(label, str):
            return "CAST(y AS INT) = 1" if label in (None, 1) else f"y = {label}"
        same = f"y = {literal(label, self.mark)}"  # which also holds where a yes was loaded as TRUE
        table = file_of(self.setup)
        if not table:
            return same
        level = fold(pa.array([label]))[0].as_py()
        matcher = SqlLevelMatcher((level,), list_non_ascii_spellings(table.frame.columns[table.target]))
        return f"({same} OR {matcher.format_level('CAST(y AS STRING)', self.mark)} = {literal(level, self.mark)})"

    def text(self) -> str:
        plan, tests = self.plan, ["y IS NOT NULL"]
        if plan.ratio != 1:
            drawn = self._one_in(float(plan.ratio), "", plan.sampler == "groups")
            if plan.sampler != "uniform":
                drawn = f"({self.positive} OR {drawn})"
            elif not STRATEGIES[plan.strategy].holdout:
                drawn = f"((NOT ({self.positive}) AND {drawn})\n    OR {self._counted_positives()})"
            tests.append(drawn)
        comments = [f"-- {line}" for note in self._notes() for line in note.splitlines()]
        return "\n".join([*comments, "SELECT * FROM training AS t", "WHERE " + "\n  AND ".join(tests)])

    def _counted_positives(self) -> str:
        """An exact share of them, as in the study. Left to chance, their number would set the predictions' level."""
        order = f"ORDER BY {self._format_hash('CAST(id AS STRING)')}"
        ranked = f"SELECT id, ROW_NUMBER() OVER ({order}) AS place, COUNT(*) OVER () AS total"
        return (
            f"t.id IN (SELECT id FROM (\n      {ranked}\n      FROM training WHERE {self.positive}\n"
            f"    ) AS r WHERE place <= ROUND(total / {float(self.plan.ratio)}))"
        )

    def _one_in(self, ratio: float, purpose: str, by_group: bool) -> str:
        """The hash's first eight digits are a number below 16⁸, so a higher ratio keeps a subset of the same rows."""
        key = "CAST(t.id AS STRING)"
        if by_group and "groups" in self.columns:  # a row with no group is one of its own, as in the study
            key = f"COALESCE(CAST(t.{identifier(self.columns['groups'], self.mark)} AS STRING), 'row ' || {key})"
        return f"{self._format_hash(key, purpose)} < '{round(16**8 / ratio):08x}'"

    def _format_hash(self, key: str, purpose: str = "") -> str:
        """Return SQL for the hash of `key`, salted with the seed and the table's row count.

        A sample has fewer rows than its source, so a draw from it is independent of the draw that produced it. With
        the seed alone, a second draw would select the same rows again.
        """
        row_count = "CAST((SELECT COUNT(*) FROM training) AS STRING)"
        return f"MD5('{purpose}{self.setup.seed}:' || {row_count} || ':' || {key})"

    def _notes(self) -> Iterator[str]:
        """What the table needs, and how to train on the sample as the study did."""
        plan, rows, columns = self.plan, self.rows, self.columns
        needs = ["the label in “y”", "a unique “id”", *(f"{role} in {quoted(name)}" for role, name in columns.items())]
        yield f"This is how to {advice.drawing(plan)}."
        yield f"The table needs {listing(needs)}."
        if plan.ratio != 1:
            yield "The hash includes the table's row count, so a table that was sampled before gets a new draw."
        if rows.kept != 1:
            yield f"It must be like the rows that were tuned on: already sampled, at β = {rows.kept:.6g}."
        kept = f"{rows.kept:.12g}"
        if plan.ratio != 1 and STRATEGIES[plan.strategy].holdout:
            aside, columns = self._set_aside(), columns | {"calibration": "calibration"}
            if "time" in columns:
                yield "The time must be a number, a date, or a text such as 2024-03-31."
            yield "Store the result as “sample”. The calibrator needs no β, but rows that were not sampled, so load:"
            yield f"  SELECT *, FALSE AS calibration FROM sample AS t WHERE NOT COALESCE({aside}, FALSE)"
            yield f"  UNION ALL SELECT *, TRUE FROM training AS t WHERE y IS NOT NULL AND {aside}"
        elif plan.ratio != 1 and plan.sampler != "uniform":
            after, before = (
                f"(SELECT COUNT(*) FROM {each} WHERE NOT ({self.positive}))" for each in ("sample", "training")
            )
            yield "Store the result as “sample”. Its β is only near 1 ÷ the ratio, so count it:"
            yield f"  SELECT {'' if rows.kept == 1 else f'{rows.kept:.12E} * '}{after}\n    / {before}"
            kept = "β"
        recipe = recipe_of(plan._replace(ratio=1), rows)
        arguments = [f"{name}={value!r}" for name, value in recipe.items() if name not in ("sampler", "kept")]
        roles = "".join(f", {role}=df[{name!r}]" for role, name in columns.items())
        roles += ", **params" * has_params(self.setup)
        features = "features from the Python code's encoder" if self.setup.dataset().encoded else "features"
        yield f"Then, with those rows in df and their {features} in X, train:"
        yield f"ndsviz.DownsampledClassifier(estimator, {', '.join(arguments)}, kept={kept}).fit(X, df['y']{roles})"

    def _set_aside(self) -> str:
        """A quarter of the rows, chosen as the study chose its calibration rows."""
        if "time" not in self.columns:
            return self._one_in(CALIBRATION_PARTS, "calibration ", True)
        # The cast keeps text from being sorted as text: dates in any order but the year's first are an error.
        table = self.setup.table
        kind = "TIMESTAMP" if table and table.splitter and table.splitter.column.kind == "date" else "DOUBLE"
        own, any_row = (f"CAST({each}.{identifier(self.columns['time'], self.mark)} AS {kind})" for each in "tu")
        ranked = f"SELECT {any_row} AS moment, CUME_DIST() OVER (ORDER BY {any_row} NULLS FIRST) AS share"
        cut = f"SELECT MIN(moment) FROM ({ranked} FROM training AS u) AS r WHERE share >= {1 - 1 / CALIBRATION_PARTS}"
        return f"({own} > ({cut})\n    OR {own} = (SELECT MAX({any_row}) FROM training AS u))"
