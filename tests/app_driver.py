"""The dashboard under `AppTest`."""

import html
import json
import re

import plotly.graph_objects as go
from streamlit.testing.v1 import AppTest

from ndsviz.app.home import HOME


def visit(page="overview", **link):
    app = AppTest.from_file(str(HOME / "app.py"), default_timeout=120)
    app.query_params.update({name: str(value) for name, value in link.items()})
    return move(app, page)


def move(app, page):
    return sound(app.switch_page(f"pages/{page}.py").run())


def _components(app, name):
    found = (each.proto for each in app.get("bidi_component"))
    return [json.loads(each.json) for each in found if each.component_name == name]


def frame(app):
    """What the page's live screen shows."""
    parts = (part for each in _components(app, "ndsviz_delivery") for part in each["frames"].values())
    still = (spec["frames"][""] for spec in _components(app, "ndsviz_screen") if spec["layout"] and "frames" in spec)
    return {name: content for part in [*parts, *still] for name, content in part.items()}


def slider(app, name):
    return next(each for spec in _components(app, "ndsviz_screen") for each in spec["sliders"] if each["name"] == name)


def answer(app):
    return frame(app).get("answer") or app.subheader[0].value


def words(app):
    kinds = ("subheader", "markdown", "caption", "warning", "info", "error", "success", "metric", "latex")
    texts = (each.get("text", each.get("note", "")) if isinstance(each, dict) else each for each in frame(app).values())
    shown = [each.value for kind in kinds for each in getattr(app.main, kind)]
    shown += [
        html.unescape(re.sub("<[^>]*>", " ", each.proto.body))
        for each in app.main.get("html")
        if "<table>" in each.proto.body
    ]
    return "\n".join([*(each for each in texts if isinstance(each, str)), *shown])


def charts(app):
    frames = [
        frame(app),
        *(spec["frames"][""] for spec in _components(app, "ndsviz_screen") if not spec["layout"] and "frames" in spec),
    ]
    return [each for one in frames for each in one.values() if isinstance(each, dict) and "layout" in each]


def sound(app):
    """No traceback, no NaN in any text, and only figures that Plotly's own validation accepts."""
    assert not app.exception, (app.exception[0].message, app.exception[0].stack_trace)
    figures = charts(app)
    notes = [note["text"] for each in figures for note in each["layout"].get("annotations", [])]
    shown = " ".join([words(app), *notes, *(go.Figure(each).layout.meta["alt"] for each in figures)])
    assert not re.search(r"\b(nan|inf)\b|\bNone\b(?! of)", shown), shown
    json.dumps(figures, allow_nan=False)
    return app


def send(app, table, name="secret.csv"):
    data = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
    return sound(app.file_uploader[0].set_value((name, data, "text/csv")).run())


def labelled(app, label):
    return next(each for each in [*app.selectbox, *app.multiselect, *app.text_input] if each.label == label)


def enter(app, label, value):
    """Choose in a list, or type in a box."""
    box = labelled(app, label)
    return sound(box.set_value(str(value) if box.type == "text_input" else value).run())
