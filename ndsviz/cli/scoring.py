"""The flags that say what a file's scores are, and how their model was trained."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ndsviz.auditing.labelling import Labelling
from ndsviz.cli.shared import refuse
from ndsviz.engine.corrected_columns import require_uncorrected
from ndsviz.errors import Problem
from ndsviz.files.frame import Frame
from ndsviz.scores.recipe import SCALES, Recipe
from ndsviz.scores.terms import SAMPLING, TRUE_RATE, WEIGHTING, Term
from ndsviz.words import quoted


def declare(parser: ArgumentParser, *, needs_labels: bool) -> None:
    parser.add_argument("file", type=Path, help="Or - for standard input.")
    parser.add_argument("--score", required=True, metavar="COL", help="The column of scores.")
    parser.add_argument("--scale", choices=SCALES, default="probability", help="What the scores are.")
    how = parser.add_argument_group("how the training rows were sampled")
    sampling = how.add_mutually_exclusive_group()
    weighting = parser.add_argument_group("how they were weighted").add_mutually_exclusive_group()
    for group, terms in (sampling, SAMPLING), (weighting, WEIGHTING):
        for key, term in terms.items():
            names = tuple(field.label.upper().replace(" ", "_") for field in term.fields)
            group.add_argument(f"--{key}", dest=key, type=float, nargs=len(names), metavar=names, help=term.label)
    sampling.add_argument(
        "--kept-column", metavar="COL", help="Each row's β. Could the model see what set it? If not, add --pooled."
    )
    sampling.add_argument("--one-in-column", metavar="COL", help="The same, as each row's N of 1 in N.")
    sampling.add_argument("--estimate", action="store_true", help="Unknown: estimate β from the options below.")
    how.add_argument(
        "--pooled", action="store_true", help="Undo the mean of the rows' β, for a model that could not see it."
    )
    checks = parser.add_argument_group("labels and estimates (these read the whole file into memory)")
    checks.add_argument(
        "--label", required=needs_labels, metavar="COL", help="The outcome, to check the scores against."
    )
    checks.add_argument("--positive", metavar="LABEL", help="Its positive label. Default: 1, yes, true, or the rarer.")
    checks.add_argument("--label-kept", metavar="BETA|same", help="If these rows were sampled too.")
    checks.add_argument(
        "--by", action="append", default=[], metavar="COL", help="Segments to check. Default: every column."
    )
    checks.add_argument("--group", metavar="COL", help="Rows that share it are not independent. Default: such an id.")
    checks.add_argument("--weight", metavar="COL", help="How many rows of the population each row stands for.")
    checks.add_argument("--count", metavar="COL", help="How many rows that were really seen each line stands for.")
    checks.add_argument(
        "--true-rate", type=float, metavar="RATE", help="The rate before any sampling. Labels are weighted back to it."
    )
    checks.add_argument("--trained-rate", type=float, metavar="RATE", help="For --estimate by EM. Default: 0.5.")


def stated(arguments: Namespace) -> tuple[Recipe, float | None, bool]:
    """The recipe, the true rate if the flags state one, and whether they say anything of the training."""
    (beta, rate), (weight, _) = _value(arguments, SAMPLING), _value(arguments, WEIGHTING)
    column = arguments.kept_column or arguments.one_in_column
    if arguments.pooled and not column:
        raise Problem("--pooled needs --kept-column or --one-in-column.")
    if not arguments.estimate or arguments.label or arguments.true_rate is not None:
        refuse(arguments, ["trained_rate"], "It is only for --estimate with neither --label nor --true-rate.")
    if not arguments.label:
        names = "positive", "label_kept", "by", "group", "weight", "count", "fit_on", "text", "dates"
        refuse(arguments, names, "It needs labels. Name their column with --label.")
    if arguments.true_rate is not None:
        refuse(arguments, ["label_kept"], "--true-rate already says how these rows were sampled.")
        rate = TRUE_RATE.check(arguments.true_rate)
    one_in = bool(arguments.one_in_column)
    recipe = Recipe(arguments.score, beta or 1, weight or 1, column, one_in, arguments.scale, arguments.pooled)
    return recipe, rate, bool(beta or weight or column or arguments.estimate)


def _value(arguments: Namespace, terms: dict[str, Term]) -> tuple[float | None, float | None]:
    """The value that the one flag given amounts to, and the true rate if it states one."""
    for key, term in terms.items():
        if values := getattr(arguments, key):
            return term.value(values), term.rate(*values)
    return None, None


def labelling(arguments: Namespace) -> Labelling | None:
    if not arguments.label:
        return None
    same = arguments.label_kept == "same"
    try:
        beta = 1 if same else float(arguments.label_kept or 1)
    except ValueError:
        raise Problem(f"--label-kept must be a share or same, not {quoted(arguments.label_kept)}.") from None
    rows = {name: getattr(arguments, name) for name in ("true_rate", "group", "weight", "count")}
    return Labelling(arguments.label, arguments.positive, beta, same, tuple(arguments.by), **rows)


def completed(arguments: Namespace, frame: Frame, recipe: Recipe) -> Recipe:
    """With the β that only the file can give."""
    from ndsviz.auditing import estimating  # not at the top: the plain formula needs no SciPy

    if arguments.estimate:
        if not arguments.label and arguments.true_rate is None:
            require_uncorrected(frame.find(recipe.score))
        trained = 0.5 if arguments.trained_rate is None else arguments.trained_rate
        return estimating.estimate(frame, recipe, labelling(arguments), arguments.true_rate, trained)
    return estimating.settled(frame, recipe)
