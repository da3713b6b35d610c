"""See what downsampling and class weights do to a model's probabilities, and undo it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ndsviz import errors as errors
from ndsviz.version import __version__ as __version__

if TYPE_CHECKING:
    from ndsviz.app.exploring import explore
    from ndsviz.app.publishing import site
    from ndsviz.auditing.call import audit
    from ndsviz.builtin import Encoder, LogisticModel
    from ndsviz.engine.correction import correct
    from ndsviz.estimator import DownsampledClassifier
    from ndsviz.files.loading import read_table
    from ndsviz.library import compare, drift, tune
    from ndsviz.settings import Settings

__all__ = [
    "DownsampledClassifier",
    "Encoder",
    "LogisticModel",
    "Settings",
    "audit",
    "compare",
    "correct",
    "drift",
    "explore",
    "read_table",
    "site",
    "tune",
]

_HOMES = {
    "correct": "engine.correction",
    "DownsampledClassifier": "estimator",
    "Encoder": "builtin",
    "LogisticModel": "builtin",
    "Settings": "settings",
    "explore": "app.exploring",
    "site": "app.publishing",
    "audit": "auditing.call",
    "read_table": "files.loading",
} | dict.fromkeys(["compare", "drift", "tune"], "library")


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `import ndsviz` does not cost seconds of scikit-learn.
    if name not in _HOMES:
        raise AttributeError(f"module 'ndsviz' has no attribute {name!r}")
    return getattr(import_module(f"ndsviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "errors"]
