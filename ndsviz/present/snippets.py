"""An experiment as a script to take home."""

from typing import Any

from ndsviz.data.table import Table
from ndsviz.options import non_defaults
from ndsviz.settings import Settings


def script(settings: Settings) -> str:
    """A program that prints this experiment's numbers. For an uploaded table it takes the file as its argument."""
    changed = [f"{name}={getattr(settings, name)!r}" for name in settings.changes()]
    lines = ["from ndsviz import Settings", "from ndsviz.studies import experiment", ""]
    if isinstance(table := settings.table, Table):
        lines = [
            "import sys\nfrom pathlib import Path\n",
            lines[0],
            "from ndsviz.data.table import Roles, Table",
            "from ndsviz.files.hints import Hints",
            "from ndsviz.files.reading import read_path",
            *lines[1:],
            f"frame = read_path(Path(sys.argv[1]), Hints({_arguments(table.frame.hints)}))",
            f"table = Table(frame, Roles({_arguments(table.roles)}))",
        ]
        changed[0] = "table"
    return "\n".join(
        [
            *lines,
            f"settings = Settings.of({', '.join(changed)})",
            "print(experiment.run(settings).verdict)",
            "print(experiment.measure(settings, settings.strategy))",
        ]
    )


def _arguments(holder: Any) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in non_defaults(holder).items())
