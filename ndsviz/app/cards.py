"""Blocks that more than one page shows."""

from ndsviz.app import show, state, widgets
from ndsviz.engine.judge import Judgement
from ndsviz.present import formulas
from ndsviz.present import segments as segment_words
from ndsviz.present.choices import OPTIONS
from ndsviz.present.sql import once_each


def segments(check: Judgement, form: widgets.Form | None = None) -> None:
    """The column is an answer about a file, or else a choice in the link, where it stands by its position."""
    show.heading("By segment")
    if not (check.segments and (cuts := check.segments.cuts)):
        show.caption("No column has two segments that are large enough to judge.")
        return
    if form:
        cut = form.pick("cut", OPTIONS["segment"].label, cuts)
    else:
        in_order = list(dict.fromkeys(each.cut for each in check.segments.all))
        labels = {in_order.index(each) + 1: each for each in cuts}
        chosen = state.view().segment if state.view().segment in labels else next(iter(labels))
        widgets.select("segment", chosen, labels)
        cut = labels[chosen]
    show.content(segment_words.section(check, cut), side_by_side=form is None)


def fix(correction: formulas.Fix) -> None:
    snippets = formulas.code(correction)
    show.code({"Python, for a pandas data frame called df": snippets.pop("Python")} | once_each(snippets))
