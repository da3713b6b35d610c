"""Users' names and texts in SQL, so that they stay names and texts."""

import re

from ndsviz.words import listing

SPARK = "`"
DIALECTS = {"Spark SQL": SPARK, "DuckDB": '"'}  # and the mark that each puts around an unusual name


def once_each(snippets: dict[str, str]) -> dict[str, str]:
    """For showing. The dialects differ only if a name or a text needs quoting."""
    return {listing(name for name in snippets if snippets[name] == each): each for each in snippets.values()}


def format_labelled_queries(queries: dict[str, str]) -> list[str]:
    """Return each distinct query below a SQL comment that names its dialects."""
    return [f"-- {dialect}\n{query}" for dialect, query in once_each(queries).items()]


def identifier(column: str, mark: str) -> str:
    return column if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", column) else mark + column.replace(mark, mark * 2) + mark


def literal(text: str, mark: str) -> str:
    """In the dialect with this mark. Spark would take ${…} for a variable of its own."""
    return "'" + (re.sub(r"([\\'{])", r"\\\1", text) if mark == SPARK else text.replace("'", "''")) + "'"
