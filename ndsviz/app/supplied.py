"""The table and the model that `ndsviz.explore` started this server with, if it did."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ndsviz.data.table import Table
    from ndsviz.engine.classifier import Classifier

table: "Table | None" = None
classifier: "Classifier | None" = None
