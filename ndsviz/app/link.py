"""A visitor's choices as one value: the parameters of their link.

Streamlit's own URL binding writes a slider's display label, refuses values between its stops, and knows one
default for each widget. Links here take plain values, and each data set has its own defaults.
"""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from ndsviz.app import supplied
from ndsviz.data.sources import SOURCES, UPLOAD
from ndsviz.data.table import Table
from ndsviz.errors import Problem, attempt
from ndsviz.options import options_of, spell
from ndsviz.present.choices import OPTIONS, Choices
from ndsviz.present.view import View
from ndsviz.settings import OWN, Settings
from ndsviz.studies.decisions import Stakes
from ndsviz.words import quoted

if TYPE_CHECKING:
    from ndsviz.engine.classifier import Classifier

_OF_A_DATA_SET = ("rows", "prevalence", "noise", "segment")


@dataclass(frozen=True)
class Link:
    """It never holds anything from an upload."""

    parameters: dict[str, str]

    @cached_property
    def _parsed(self) -> dict[str, Any]:
        return {name: attempt(_parse, name, text) for name, text in self.parameters.items()}

    @property
    def ignored(self) -> list[str]:
        """Why each parameter that cannot be used is left out."""
        return [str(each) for each in self._parsed.values() if isinstance(each, Problem)]

    def _values(self, *holders: type) -> dict[str, Any]:
        known = {name for holder in holders for name in options_of(holder)}
        return {name: value for name, value in self._parsed.items() if name in known and not isinstance(value, Problem)}

    def settings(self, table: Table | None = None) -> Settings:
        first = UPLOAD if supplied.table else Settings.data
        return Settings.of(table, supplied.classifier, **{"data": first, **self._values(Settings)})

    @property
    def view(self) -> View:
        return View(**self._values(View))

    def choices(self, table: Table | None = None) -> Choices:
        return Choices.of(self.settings(table), **self._values(View, Stakes))

    @property
    def shortest(self) -> dict[str, str]:
        """The data set and the given parameters, without those whose omission can never change a value.

        A parameter whose default depends on another option stays even if it equals its current default.
        """
        data = self.settings().data
        defaults = Choices.of(Settings.of(None, supplied.classifier, data=data))
        dependent_options = _list_options_with_dependent_defaults(supplied.classifier)
        given_values = self._values(Settings)
        ordered_values = {name: given_values[name] for name in options_of(Settings) if name in given_values}
        parameters = {"data": data}
        for name, value in (ordered_values | self._values(View, Stakes)).items():
            if name in dependent_options or value != defaults.value(name):
                parameters[name] = spell(value)
        return parameters

    def but(self, **changes: Any) -> "Link":
        """Another data set drops the choices that described the last one, and keeps all others."""
        parameters = self.shortest
        if changes.get("data", parameters["data"]) != parameters["data"]:
            parameters = {name: text for name, text in parameters.items() if name not in _OF_A_DATA_SET}
            if parameters.get("model") == OWN:  # The user's model can only be trained on the user's table.
                del parameters["model"]
        parameters |= {name: spell(_parse(name, value)) for name, value in changes.items()}
        return Link(Link(parameters).shortest)


@cache
def _list_options_with_dependent_defaults(classifier: "Classifier | None") -> frozenset[str]:
    """Return the options whose default varies with `data`, except those that a change of `data` resets."""
    defaults = [Choices.of(Settings.of(None, classifier, data=data)) for data in SOURCES]
    varying_options = {name for name in OPTIONS if len({choices.value(name) for choices in defaults}) > 1}
    return frozenset(varying_options.difference(_OF_A_DATA_SET))


def _parse(name: str, given: Any) -> Any:
    if name in OPTIONS:
        return OPTIONS[name].parse(name, given)
    names = {each.lower(): each for each in OPTIONS}
    close = get_close_matches(name.lower(), names, n=1, cutoff=0.75)
    hint = f" Did you mean {quoted(names[close[0]])}?" if close else ""
    raise Problem(f"There is no setting {quoted(name)}.{hint}")
