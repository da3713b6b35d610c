"""What every output on a user's table must say about its columns: target leakage, exclusions and pseudonyms."""

from dataclasses import dataclass, field

from ndsviz.data.table import Table
from ndsviz.studies.setup import Setup


@dataclass(frozen=True)
class DataCaveats:
    warnings: list[str] = field(default_factory=list)  # copied rows, and columns that may leak the target
    notes: list[str] = field(default_factory=list)  # columns and rows that were excluded or changed


def get_data_caveats(setup: Setup) -> DataCaveats:
    """Return the caveats of the user's data. A data frame that goes to a model unchanged has only warnings."""
    table = setup.table
    if isinstance(table, Table):
        return DataCaveats(table.warnings, table.notes)
    return DataCaveats([] if table is None else table.warnings)
