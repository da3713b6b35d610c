"""The report that the "Download report" button in the page header builds."""

from ndsviz.app import scores_results, state, uploads
from ndsviz.errors import Problem
from ndsviz.present import report
from ndsviz.studies.decisions import Scored

_REFUSAL = "Nothing was downloaded, because Decisions is set to “Your scores”"
_ALTERNATIVE = "Or choose “The experiment” on Decisions."


def build_report() -> bytes:
    """Return the HTML report. Its decision figures use the same scores as the Decisions page."""
    choices = state.choices()
    user_scores = _get_user_scores() if choices.view.source == "scores" else None
    return report.build(choices, user_scores).encode()


def _get_user_scores() -> Scored:
    upload = uploads.current(uploads.SCORES)
    if upload is None:
        raise Problem(f"{_REFUSAL} and no file is loaded. Load one on Your scores. {_ALTERNATIVE}")
    try:
        audit, repair_key = scores_results.get_audit_and_repair(upload)
    except Problem as problem:
        raise Problem(f"{_REFUSAL} and that page is incomplete. {problem} {_ALTERNATIVE}") from problem
    return audit.scored(repair_key)
