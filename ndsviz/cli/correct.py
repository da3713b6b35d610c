"""`ndsviz correct`: a file of scores, with a corrected column added."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from ndsviz.cli import scoring, shared
from ndsviz.errors import Problem
from ndsviz.files.frame import Frame, data_row
from ndsviz.files.opening import kind_of
from ndsviz.files.reading import read_stream
from ndsviz.present import mistakes
from ndsviz.scores.recipe import REPAIRS, Recipe
from ndsviz.scores.rewriting import rewrite
from ndsviz.words import percent, plural, quoted

_WRITTEN_FROM = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".gz"], shared.TEXT),
    ".zip": ("zip",),
    ".parquet": ("parquet",),
    ".xlsx": ("excel", "old excel"),
}


def declare(parser: ArgumentParser) -> None:
    scoring.declare(parser, needs_labels=False)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="In the input's format; - for standard output."
    )
    repair = parser.add_argument_group("a repair, when the formula is not enough (needs --label)")
    about = "prior is the formula alone, and auto takes what cross-validation recommends. Default: prior."
    repair.add_argument("--strategy", choices=["prior", *REPAIRS, "auto"], default="prior", help=about)
    repair.add_argument("--fit-on", type=Path, metavar="FILE", help="Take the labelled rows from this file instead.")
    shared.add_hints(parser)


def execute(arguments: Namespace) -> None:
    recipe, rate, trained = scoring.stated(arguments)
    if not arguments.label and arguments.strategy != "prior":
        raise Problem("A repair needs labels: name their column with --label.")
    if not trained and arguments.strategy == "prior":
        raise Problem("Say how the model was trained: --kept, --positive-weight, or another option from --help.")
    if arguments.fit_on and arguments.output.exists() and arguments.output.samefile(arguments.fit_on):
        raise Problem(f"{arguments.output} is an input, which is never overwritten. Choose another name.")
    findings: list[str] = []
    warnings: list[str] = []
    fitted_mean = None
    suffix, piped = arguments.output.suffix.lower(), arguments.output == shared.STANDARD
    with (
        shared.opened(arguments.file) as source,
        shared.opened(arguments.fit_on) if arguments.fit_on else nullcontext(source) as labelled,
    ):
        kind = kind_of(source)
        if piped and kind not in shared.TEXT:
            raise Problem(f"Only text goes to standard output, and the input is {kind}. Give -o a file's name.")
        if kind not in _WRITTEN_FROM.get(suffix, [kind]):
            raise Problem(f"The output keeps the input's format ({kind}), so {arguments.output} needs another ending.")
        shared.require_hints_apply(arguments, source, labelled)
        if arguments.label or arguments.estimate or arguments.pooled:
            frame = read_stream(labelled, shared.hints(arguments))
            recipe, findings, warnings = _studied(arguments, frame, recipe)
            if arguments.fit_on:
                findings.insert(0, f"The labels are those of {arguments.fit_on}.")
                fitted_mean = float(np.nanmean(recipe.probabilities(recipe.values(frame, recipe.score), data_row)))
            del frame
            source.seek(0)
        with shared.whole_or_nothing(arguments.output, arguments.file) as target:
            written = rewrite(source, target, recipe, shared.hints(arguments), suffix == ".gz", suffix != ".zip")

    sheet, (before, after) = f" in sheet {quoted(written.sheet)}" if written.sheet else "", written.tally.means
    print(
        f"Corrected {plural(written.tally.scores, 'score')}{sheet} with {mistakes.described(recipe)}.",
        *mistakes.remarks(recipe, rate),
        *([mistakes.by_row_caveat()] if recipe.by_row and not arguments.label else []),
        *findings,
        f"Their mean went from {percent(before)} to {percent(after)}.",
        f"Wrote {quoted(written.column)} to {'standard output' if piped else arguments.output}.",
        sep="\n",
        file=sys.stderr if piped else sys.stdout,
    )
    if fitted_mean is not None:
        warnings += mistakes.unlike_labelled(recipe, written.tally, fitted_mean)
    for warning in warnings if arguments.label else mistakes.without_labels(recipe, written.tally, rate):
        print(f"Warning: {warning}", file=sys.stderr)


def _studied(arguments: Namespace, frame: Frame, recipe: Recipe) -> tuple[Recipe, list[str], list[str]]:
    """The recipe to apply, what the labels say of it, and what is still wrong."""
    recipe, labelling = scoring.completed(arguments, frame, recipe), scoring.labelling(arguments)
    if not labelling:
        return recipe, [], []

    from ndsviz.auditing import wording as words
    from ndsviz.auditing.study import Audit

    audit = Audit.of(frame, recipe, labelling)
    key = audit.recommended if arguments.strategy == "auto" else arguments.strategy
    if audit.objection and (arguments.strategy != "prior" or arguments.estimate) and key not in ("pooled", "by-row"):
        raise Problem(" ".join([words.headline(audit), *words.causes(audit), audit.objection, "Nothing was written."]))
    recipe = audit.recipe(key)
    if key != "prior":
        return (
            recipe,
            [f"Before the repair: {words.headline(audit)}", *words.rows(audit), words.repair_effect(audit, key)],
            words.left_over(audit, key),
        )
    if not audit.check.faults:
        return recipe, [words.headline(audit), words.about(audit), *words.causes(audit)], []
    repair = f"Only the formula is applied. Before you rely on it, {audit.first_step}."
    repair = repair if audit.first_step and audit.recommended == "prior" else words.repair_finding(audit)
    apply = words.how_to_apply(audit.recommended)
    hint = apply and f" To apply it, {apply}."
    return (
        recipe,
        words.rows(audit),
        [words.headline(audit), *words.warnings(audit), repair + hint],
    )
