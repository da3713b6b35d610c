"""All that a link chooses: an experiment's settings, what is shown of it, and the costs."""

from dataclasses import dataclass, replace
from typing import Any

from ndsviz.data.sources import SOURCES
from ndsviz.options import options_of
from ndsviz.present.view import View
from ndsviz.settings import Settings
from ndsviz.studies.decisions import Stakes

OPTIONS = options_of(Settings) | options_of(View) | options_of(Stakes)


def among(values: dict[str, Any], holder: type) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in options_of(holder)}


@dataclass(frozen=True)
class Choices:
    settings: Settings
    view: View
    stakes: Stakes

    @classmethod
    def of(cls, settings: Settings, **values: Any) -> "Choices":
        """With these values, already checked, for the view and the costs. Other costs are the data set's example."""
        view = View(**among(values, View))
        example = SOURCES[settings.data].example if view.source == "experiment" else None
        return cls(settings, view, Stakes.of(example, **among(values, Stakes)))

    def value(self, name: str) -> Any:
        return next(getattr(each, name) for each in (self.settings, self.view, self.stakes) if hasattr(each, name))

    def but(self, **changes: Any) -> "Choices":
        stakes = replace(self.stakes, **among(changes, Stakes))
        return Choices(
            self.settings.but(**among(changes, Settings)),
            replace(self.view, **among(changes, View)),
            stakes if stakes == self.stakes else replace(stakes, priced=True),
        )
