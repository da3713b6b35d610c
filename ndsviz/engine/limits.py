"""Refuse at once what would take gigabytes."""

from ndsviz.errors import Problem

MAX_CELLS = 50_000_000


def require_cells(rows: float, columns: float, lower: str = "the rows or the noise features") -> None:
    if rows * columns > MAX_CELLS:
        raise Problem(
            f"{rows:,.0f} rows by {columns:,.0f} features is over the limit of {MAX_CELLS:,} values. Lower {lower}."
        )
