"""How scores are to be corrected, and the mistakes in that which show even without labels."""

from collections.abc import Sequence

from ndsviz.scores.recipe import REPAIRS, Recipe, choose_scale
from ndsviz.scores.rewriting import Tally
from ndsviz.words import control, how_far, percent, plural, quoted

_ESTIMATES = {
    "labels": "from the labels, so the corrected mean matches them by construction",
    "rate": "so that the mean matches the true rate that you gave",
    "em": "by EM from the rate in training, and is only as good as the model",
}


def described(recipe: Recipe) -> str:
    beta = f"β = {recipe.beta:.6g}"
    if recipe.beta_column:
        column = quoted(recipe.beta_column)
        beta = f"the pooled {beta} of {column}" if recipe.pooled else f"β for each row from {column}"
    formula = f"{beta}, positive weight w = {recipe.positive_weight:.6g}"
    if not recipe.repair:
        return formula
    repair = repair_name(recipe.repair, recipe.segments.columns if recipe.segments else ())
    return f"{formula}, then {repair}" if recipe.by_row else repair


def repair_name(key: str, columns: Sequence[str] = ()) -> str:
    """As it stands inside a sentence."""
    if key == "segment" and columns:
        return f"{REPAIRS[key]} of {' × '.join(map(quoted, columns))}"
    return (REPAIRS | {"prior": "the formula alone", "pooled": "the pooled β", "by-row": "each row's own β"})[key]


def remarks(recipe: Recipe, rate: float | None) -> list[str]:
    """`rate` is the true rate, if the user's terms state one."""
    found = [f"β is estimated {_ESTIMATES[recipe.estimated]}."] if recipe.estimated else []
    return found + ([f"Your figures put the true rate at {percent(rate)}."] if rate and not recipe.estimated else [])


def by_row_caveat() -> str:
    pool = control(page="answer No above", command="add --pooled", python="pass pooled=True")
    return f"A β for each row is right only if the model's features show what set it. If they do not, {pool}."


def without_labels(recipe: Recipe, tally: Tally, rate: float | None) -> list[str]:
    gaps = tally.rows - tally.scores
    found = [f"{plural(gaps, 'row')} had an empty or error cell for a score, and got none."] if gaps else []
    return found + ([mistake] if (mistake := _mistake(recipe, tally, rate)) else [])


def unlike_labelled(recipe: Recipe, tally: Tally, mean: float) -> list[str]:
    """Signs that a file is not like the one that a repair was fitted on, whose raw scores have this mean."""
    found = []
    if recipe.segments and recipe.segments.shifts and not tally.shifted:
        columns = " × ".join(map(quoted, recipe.segments.columns))
        found.append(f"No row here is in a segment that the repair shifts. Check that {columns} is spelled alike.")
    if not mean / 2 <= tally.means[0] <= 2 * mean:
        found.append(
            f"These scores average {percent(tally.means[0])}, and the labelled ones {percent(mean)}. Check that both "
            "are the same model's raw scores."
        )
    return found


def _mistake(recipe: Recipe, tally: Tally, rate: float | None) -> str | None:
    (raw, corrected), name = tally.means, quoted(recipe.score)
    if not tally.fractions:
        return f"{name} holds only 0 and 1, which no shift moves. It looks like labels, not probabilities."
    if recipe.scale == "percent" and tally.highest <= 0.01:
        return f"No score is above 1, so they look like probabilities, not percentages: {choose_scale('probability')}."
    if recipe.beta > 1 and not recipe.estimated and corrected > 0.5:
        return "These figures make positives the commoner class, and raise the scores. Check that they are not swapped."
    if tally.lowest >= 0.5 and tally.scores >= 100:
        return "No score is below 50%. They may be the probabilities of the predicted class, not of the positive one."
    if rate is not None and not 1 / 1.5 < corrected / rate < 1.5:
        if 1 / 1.5 < raw / rate < 1.5:
            return (
                f"The scores average {percent(raw)}, near the true rate of {percent(rate)}: they look "
                "corrected already."
            )
        return (
            f"Corrected, the scores average {percent(corrected)} against a true rate of {percent(rate)}: "
            f"{how_far(corrected / rate)}. Check the stated sampling, and that these rows were not sampled too."
        )
    if rate is None and corrected > 0.5:
        return (
            f"Even corrected, the scores average {percent(corrected)}. For a rare outcome that suggests the other "
            f"class's column; if so, {choose_scale('other-class')}."
        )
    return None
