"""`ndsviz serve`: Streamlit on the dashboard, whose own config file keeps it to this computer."""

from ndsviz.app.serving import serve


def execute(flags: list[str]) -> int:
    return serve(flags)
