"""A correction as Python and as SQL."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ndsviz.engine.calibration import Correction, Shift, Steps
from ndsviz.engine.corrected_columns import CORRECTED_SUFFIX
from ndsviz.engine.newton import SUREST
from ndsviz.files.frame import Column, Frame
from ndsviz.files.loading import settled_keywords
from ndsviz.present.segment_code import UNSEEN, SegmentCode
from ndsviz.present.sql import DIALECTS, identifier
from ndsviz.scores.recipe import Recipe
from ndsviz.words import listing, quoted


@dataclass(frozen=True)
class Fix:
    """Each row's own β is undone first, if there is one; then come the `curves`, and then the segments' shifts."""

    curves: tuple[Correction, ...]
    recipe: Recipe = Recipe("score")
    first: tuple[str, ...] = ()  # what to do before the code can run
    cast: bool = False  # the columns hold plain numbers, but a file may store them as text or as decimals
    loader: str = ""  # the line of Python that does all of `first`
    marks: dict[str, str] = field(default_factory=dict)  # as in `SegmentCode`
    text_columns: dict[str, Column] = field(default_factory=dict, compare=False)  # as in `SegmentCode`

    @classmethod
    def of(cls, recipe: Recipe, frame: Frame | None = None) -> "Fix":
        """With the frame that was read from a file, the code says how to get the same columns from it."""
        recipe.check_score_name(recipe.score if frame is None else frame.find(recipe.score))
        formula = () if recipe.by_row else (Shift.undoing(recipe.beta, recipe.positive_weight),)
        fix = cls(recipe.curves or formula, recipe)
        if frame is None:
            return fix
        keys = recipe.segments.keys if recipe.segments else ()
        used = [frame.find(name) for name in recipe.needed]
        first = [
            f"First load the file as it was read here ({', '.join(frame.notes)}), with "
            f"{listing(map(quoted, recipe.needed))} so named."
        ]
        texts = [key.column for key in keys if key.by_text]
        first += [f"Load {quoted(name)} as text, in which only an empty cell is missing." for name in texts]
        for name in recipe.columns:
            if dressed := frame.use(name).dressed:
                first.append(f"Turn cells of {quoted(name)} such as {quoted(dressed)} into numbers or nulls.")
        as_read = True
        for name in recipe.needed:
            if (column := frame.use(name)).percent is not None:
                hundreds = name == recipe.score and recipe.scale == "percent"
                if hundreds and (column.percent | np.isnan(column.values)).all():
                    fix, hundreds = replace(fix, recipe=replace(recipe, scale="probability")), False
                as_read &= not hundreds
                first.append(f"In {quoted(name)}, a cell shown as 50% must load as {50 if hundreds else 0.5}.")
        given = settled_keywords(frame, used, texts)
        loader = "".join(["df = ndsviz.read_table(path", *(f", {name}={each!r}" for name, each in given.items()), ")"])
        return replace(
            fix,
            first=tuple(first),
            cast=not any(frame.use(name).dressed for name in recipe.columns),
            loader=loader if as_read and used == recipe.needed else "",
            marks={key.column: each.convention for key in keys if (each := frame.use(key.column)).dressed},
            text_columns={name: frame.use(name) for name in texts},
        )

    @property
    def line(self) -> Shift | None:
        return next((each for each in self.curves if isinstance(each, Shift)), None)

    @property
    def steps(self) -> Steps | None:
        return next((each for each in self.curves if isinstance(each, Steps)), None)

    @property
    def only_rescales(self) -> bool:
        """One factor on the odds needs no logarithm, and leaves scores of 0 and 1 as they are."""
        return not self.recipe.repair and self.line is not None and self.line.slope == 1

    @property
    def segments(self) -> SegmentCode | None:
        return SegmentCode(self.recipe.segments, self.marks, self.text_columns) if self.recipe.segments else None

    def probability(self, column: Callable[[str], str], exp: str) -> str:
        forms = {"other-class": "(1 - {0})", "percent": "({0} / 100)", "logit": "(1 / (1 + {1}(-{0})))"}
        return forms.get(self.recipe.scale, "{0}").format(column(self.recipe.score), exp)

    def row_factor(self, column: Callable[[str], str], form: str) -> str | None:
        recipe = self.recipe
        if not (recipe.by_row and recipe.beta_column):
            return None
        return f"{1 / recipe.positive_weight:{form}} {'/' if recipe.one_in else '*'} {column(recipe.beta_column)}"

    def bound(self, line: Shift) -> float:
        """Log-odds beyond it count as this far. Those of probabilities need one, as 0 and 1 have none of their own."""
        return SUREST if math.isinf(line.bound) and self.recipe.scale != "logit" else line.bound


def _rescaled(k: str, hit: str) -> str:
    return f"{k} * {hit} / ({k} * {hit} + (1 - {hit}))"


def python(fix: Fix) -> str:
    """Statements that add the corrected column to a pandas data frame called `df`."""

    def column(name: str) -> str:
        return f"df[{name!r}].astype(float)" if fix.cast else f"df[{name!r}]"

    line, steps, factor = fix.line, fix.steps, fix.row_factor(column, ".12g")
    lines, result = [f"s = {fix.probability(column, 'np.exp')}"], "s"
    if line and not fix.only_rescales:
        if fix.recipe.scale == "logit":
            lines = [f"x = {column(fix.recipe.score)}"]
        else:
            lines.append("x = np.log(s.clip(1e-320)) - np.log((1 - s).clip(1e-320))")
        lines += [f"x = x + np.log({factor})"] if factor else []
        clip = f".clip({-bound:.12g}, {bound:.12g})" if math.isfinite(bound := fix.bound(line)) else ""
        lines.append(f"x = {line.slope:.12g} * x{clip} {'-' if line.by < 0 else '+'} {abs(line.by):.12g}")
        if fix.segments:
            lines += [*fix.segments.python(), "x = x + np.log(factor)"]
        result = "1 / (1 + np.exp(-x.clip(-700)))"
    elif k := factor or (line and f"{math.exp(line.by):.12g}"):
        lines, result = [*lines, f"k = {k}"], _rescaled("k", "s")
    if steps:
        lines += [f"s = {result}"] * (result != "s")
        lines += [f"scores = {steps.scores.tolist()}", f"probabilities = {steps.probabilities.tolist()}"]
        result = "np.where(s.isna(), np.nan, np.interp(s, scores, probabilities))"
    body = "\n".join([*lines, f"df[{fix.recipe.score + CORRECTED_SUFFIX!r}] = {result}"])
    first = [*fix.first, *([f"This does so: {fix.loader}"] if fix.loader else [])]
    imports = ["import numpy as np\n"] * bool(steps or fix.recipe.scale == "logit" or (line and not fix.only_rescales))
    return "\n".join([*(f"# {step}" for step in first), *imports, body])


def code(fix: Fix) -> dict[str, str]:
    """By language. The queries are on a table called `scores`."""
    return {"Python": python(fix)} | {dialect: _query(fix, mark) for dialect, mark in DIALECTS.items()}


def _query(fix: Fix, mark: str) -> str:
    def column(each: str) -> str:
        return f"TRY_CAST(t.{identifier(each, mark)} AS DOUBLE)" if fix.cast else f"t.{identifier(each, mark)}"

    # NaN is above every number in both engines, so it fails `<=` and comes out as NULL.
    # The table's alias makes keywords safe as names, and the exponents make numbers doubles in both engines.
    s, factor, line, segments = fix.probability(column, "EXP"), fix.row_factor(column, ".11E"), fix.line, fix.segments
    if line and not fix.only_rescales:
        score = column(fix.recipe.score)
        x = f"LN(GREATEST({s}, 1E-320)) - LN(GREATEST(1 - {s}, 1E-320))" if fix.recipe.scale != "logit" else score
        x += f" + LN({factor})" if factor else ""
        if math.isfinite(bound := fix.bound(line)):
            x = f"LEAST(GREATEST({x}, {-bound:.11E}), {bound:.11E})"
        x = f"{line.slope:.11E} * ({x}) + {line.by:.11E}" + (f"\n    + LN({segments.sql(mark)})" if segments else "")
        s = f"CASE WHEN {score} <= 1E308 THEN 1 / (1 + EXP(-GREATEST(-700,\n    {x})))\n  END"
    elif k := factor or (line and f"{math.exp(line.by):.11E}"):
        s = f"({_rescaled(k, s)})"
    formula = _sql_steps(fix.steps, s) if fix.steps else s
    query = f"SELECT t.*,\n  {formula} AS {identifier(fix.recipe.score + CORRECTED_SUFFIX, mark)}\nFROM scores AS t"
    notes = [f"-- {note}" for note in [*fix.first, *[UNSEEN] * bool(segments)]]
    return "\n".join([*notes, query + (segments.sql_guard(mark) if segments else "")])


def _sql_steps(steps: Steps, s: str) -> str:
    x, y = steps.scores, steps.probabilities
    cases = [f"WHEN {s} <= {x[0]:.16E} THEN {y[0]:.11E}"]
    for at in range(1, len(x)):
        slope = (y[at] - y[at - 1]) / (x[at] - x[at - 1])
        rise = f" + {slope:.11E} * ({s} - {x[at - 1]:.16E})" if slope else ""
        cases.append(f"WHEN {s} <= {x[at]:.16E} THEN {y[at - 1]:.11E}{rise}")
    return "\n    ".join(["CASE", *cases, f"WHEN {s} <= 1 THEN {y[-1]:.11E}"]) + "\n  END"
