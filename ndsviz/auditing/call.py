"""The audit of scores, from Python."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ndsviz.auditing.labelling import Labelling
from ndsviz.auditing.result import AuditResult
from ndsviz.auditing.study import Audit
from ndsviz.data.description import numbers, vector
from ndsviz.engine.correction import check_kept, positive_column
from ndsviz.errors import Problem
from ndsviz.files.dataframes import column_of, frame_of, require_loaded
from ndsviz.files.frame import Column, Frame
from ndsviz.options import options_of
from ndsviz.scores.recipe import Recipe
from ndsviz.scores.terms import WEIGHTING
from ndsviz.studies.decisions import Stakes
from ndsviz.words import quoted


def audit(
    y: Any,
    scores: Any,
    *,
    kept: Any = 1.0,
    positive_weight: float = 1.0,
    by: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    true_rate: float | None = None,
    pooled: bool = False,
    positive: Any = None,
    miss_cost: float | None = None,
    alarm_cost: float | None = None,
    volume: int | None = None,
    value: float | None = None,
    currency: str | None = None,
) -> AuditResult:
    """Check scores against their labels, after undoing the sampling and the weight that the model was trained with.

    Parameters
    ----------
    y : array-like
        Two labels. All rows are matched by position.
    scores : array-like
        The raw probabilities of the positive class, or both columns of `predict_proba`.
    kept : float or array-like, default=1.0
        β of the training rows, or one for each row.
    positive_weight : float, default=1.0
        The training weight of a positive when a negative weighed 1.
    by : Series or data frame, optional
        The segments to look through. Their types are trusted: text is not read as numbers or dates. The report
        lists every level of a Series; of a data frame, it numbers people and columns of 20 levels or more.
    groups : array-like or str, optional
        The account, patient or event of each row, or the name of that column of `by`. By default, an id among the
        columns of `by` is taken if its rows move together.
    sample_weight : array-like or str, optional
        How many rows of the population each row stands for, if these rows were sampled too. It adds no evidence.
    counts : array-like or str, optional
        How many rows that were really seen each line stands for.
    true_rate : float, optional
        If these rows were drawn by their outcome, the share of positives before that. It weights them back.
    pooled : bool, default=False
        With a β for each row, undo their mean instead, as is right if the model could not see what set them.
    positive : label, optional
        By default the 1, "yes" or True, or else the rarer.
    miss_cost : float, optional
        What an event that is not flagged costs. With this or any of the next four, the report has the decision
        figures, and takes example values for the rest.
    alarm_cost : float, optional
        What a case that is flagged in vain costs.
    volume : int, optional
        How many cases the model will score.
    value : float, optional
        What one event is worth.
    currency : str, optional
        A sign or a code, such as "$" or "EUR".

    Returns
    -------
    AuditResult
        `faults` lists the failed checks, `cause` is the likeliest cause, and `beta_that_fits` the β that makes the
        mean right. `strategy` is the repair to use, and `code` applies it.
    """
    given = {"miss_cost": miss_cost, "alarm_cost": alarm_cost, "volume": volume, "value": value, "currency": currency}
    costs = {name: each for name, each in given.items() if each is not None}
    require_loaded("by", by)
    require_loaded("scores", scores)
    stakes = Stakes(**{name: options_of(Stakes)[name].parse(name, each) for name, each in costs.items()})
    rows = len(vector("y", y))
    if not rows:
        raise Problem("y is empty.")
    if by is not None and not (hasattr(by, "columns") or isinstance(by, dict) or np.ndim(by) == 1):
        raise Problem(f"by must be a Series or a data frame, such as df[['country']], not {by!r:.40}.")
    columns = {} if by is None else dict(frame_of(by).columns)
    for name, column in columns.items():
        vector(f"by's column {quoted(name)}", column.values, rows)
    offered = dict(columns)

    def added(given: Any, usual: str, column: Column) -> str:
        name = own if isinstance(own := getattr(given, "name", None), str) and own else usual
        while name in columns and not _same(columns[name], column):
            name += "_"
        columns[name] = column
        return name

    values = vector("scores", positive_column(scores) if np.ndim(scores) == 2 else scores, rows)
    score, label = added(scores, "score", column_of(values)), added(y, "y", column_of(vector("y", y)))
    if len(np.unique(columns[score].values[:10_000])) <= 2 < 20 < len(np.unique(columns[label].values[:10_000])):
        raise Problem("y has many values and scores has two. The labels come first: audit(y, scores).")
    if not isinstance(positive_weight, Real):
        raise Problem(f"positive_weight must be one number, not {positive_weight!r:.40}.")
    beta, weight = check_kept(numbers("kept", kept)), WEIGHTING["positive-weight"].value([float(positive_weight)])
    if pooled and not beta.ndim:
        raise Problem("pooled=True needs a β for each row in kept.")
    recipe = Recipe(score, positive_weight=weight, beta=1.0 if beta.ndim else float(beta))
    if beta.ndim:
        beta_column = added(kept, "beta", Column("number", vector("kept", beta, rows)))
        recipe = Recipe(score, 1.0, weight, beta_column, pooled=pooled)
        offered = {beta_column: columns[beta_column]} if by is None else offered

    def role(keyword: str, given: Any) -> str | None:
        """The name of its column. One of `by` that holds the same values is that column, and so no segment."""
        if given is None or isinstance(given, str):
            return given
        values = vector(keyword, given, rows)
        column = column_of(values) if keyword == "groups" else Column("number", numbers(keyword, values))
        same = (name for name, each in offered.items() if _same(each, column))
        return next(same, None) or added(given, keyword, column)

    if not isinstance(true_rate, Real | None):
        raise Problem(f"true_rate must be one number, not {true_rate!r:.40}.")
    roles = role("groups", groups), role("sample_weight", sample_weight), role("counts", counts)
    # A single column is looked through as it is; several are screened, as a file's are.
    alone = tuple(name for name in offered if len(offered) == 1 and name not in roles[1:])
    labelling = Labelling(label, positive, 1.0, False, alone, true_rate, *roles)
    if alone and hasattr(by, "columns"):
        labelling = replace(labelling, implicit_by=alone[0])
    return AuditResult(Audit.of(Frame(columns), recipe, labelling), stakes if costs else None)


def _same(first: Column, second: Column) -> bool:
    return first.levels == second.levels and np.array_equal(first.values, second.values, equal_nan=True)
