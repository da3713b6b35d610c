"""Sentences, charts and small tables as HTML: one file that opens with no network, or a piece of a page."""

import base64
import gzip
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from platform import python_version
from typing import Any

from ndsviz.present import screen
from ndsviz.present.charts.style import Figure
from ndsviz.present.screen import Frame
from ndsviz.present.tables import Table
from ndsviz.version import __version__

TAGLINE = "How dropping negatives inflates probabilities, and the fix."
ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8">'
    '<path d="M1 8V4h2.5v4z" fill="#2B7FDB"/><path d="M4.5 8V0H7v8z" fill="#E8710A"/></svg>'
)
_LIBRARIES = ("scikit-learn", "imbalanced-learn", "numpy", "scipy", "plotly")


@dataclass(frozen=True)
class Section:
    title: str
    lead: str = ""
    charts: dict[str, Figure] = field(default_factory=dict)  # by name
    table: Table = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    code: dict[str, str] = field(default_factory=dict)  # by caption
    screen: dict[str, Any] | None = None  # with a slider
    folded: bool = False  # an alternative, which opens on a click
    chapter: str = ""  # that it starts, on a new page in print

    @classmethod
    def of(cls, frame: Frame, buttons: bool = True) -> "Section":
        """A first screen that stands still. With `buttons`, their labels become sentences."""

        def words(name: str) -> str:
            remark = frame.get(name, {})
            step = f"{remark['action']['label']}." if buttons and "action" in remark else ""
            return " ".join(filter(None, [remark.get("text"), remark.get("more"), step]))

        return cls(
            frame["answer"],
            " ".join(filter(None, [words("remark"), frame.get("assumption")])),
            {name: each for name, each in frame.items() if isinstance(each, dict) and "layout" in each},
            notes=[frame["note"]] if "note" in frame else [],
            warnings=[words("warning")] if "warning" in frame else [],
        )


def render(kind: str, sections: list[Section], credit: str = "") -> str:
    """The first section's title is the headline."""
    return template("document.html").render(kind=kind, sections=sections, credit=credit, plotly=_packed_plotly())


def piece(name: str, *content: Any) -> str:
    """One of the macros of pieces.html, filled in."""
    return str(getattr(template("pieces.html").module, name)(*content))


def packed(content: bytes) -> str:
    """For `ndsvizUnpack`. A page that was opened from disk can load only scripts, and they come with no gzip."""
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


@cache
def _packed_plotly() -> str:
    from plotly.offline import get_plotlyjs

    return packed(get_plotlyjs().encode())


@cache
def template(name: str) -> Any:
    return _environment().get_template(name)


@cache
def _environment() -> Any:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("ndsviz.present", "web"), autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_function"] = lambda value, **_: as_json(value).decode()
    environment.globals |= {"screen": screen, "tagline": TAGLINE, "icon": ICON, "versions": _format_versions()}
    return environment


def _format_versions() -> str:
    """Return the versions for the footer. ndsviz has no distribution metadata when it runs from a checkout."""
    library_versions = [f"{library} {version(library)}" for library in _LIBRARIES]
    return ", ".join([f"ndsviz {__version__}", *library_versions, f"Python {python_version()}"])


def as_json(value: Any) -> bytes:
    import orjson

    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
