"""The name of a corrected column, which guards against a second correction."""

from ndsviz.errors import Problem
from ndsviz.words import control, quoted

CORRECTED_SUFFIX = "_corrected"


def require_uncorrected(column_name: object) -> None:
    """Raise `Problem` if `column_name` is a name that ndsviz gives to corrected scores."""
    if isinstance(column_name, str) and column_name.lower().endswith(CORRECTED_SUFFIX):
        audit_instruction = control(
            page="set the share kept and the positive weight to 1",
            command="run ndsviz audit without sampling or weighting flags",
            python="call ndsviz.audit without kept and positive_weight",
        )
        raise Problem(
            f"By its name, {quoted(column_name)} is already corrected, and this would correct it twice. Use the raw "
            f"scores, or rename the column if it holds them. To check it as it is, {audit_instruction}."
        )
