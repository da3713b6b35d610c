"""One palette and the shared pieces of every chart.

Figures are dictionaries, because building them from Plotly's validating classes costs more than the fit
that they show. The tests validate them instead. Text takes its colour from the page, and the palette's
mid-tones work on light and dark, so no chart needs to know the theme.
"""

import html
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ndsviz.engine.strategies import STRATEGIES

Figure = dict[str, Any]

TRUTH = "#868E9B"
GRID = "rgba(134,142,155,0.18)"
POSITIVES, NEGATIVES = "#C8508F", "#2A9FA8"
# After Okabe and Ito's palette for colour blindness.
_COLOURS = {
    "none": "#E8710A",
    "prior": "#2B7FDB",
    "reweight": "#009E73",
    "platt": "#CC79A7",
    "isotonic": "#56B4E9",
    "em": "#B59F00",
    "log-reweight": "#A0703C",
    "fixed-intercept": "#8E6BD8",
    "rough-beta": "#D6455D",
    "full": TRUTH,
}
_REPAIRS = {"segment": "A shift for each segment", "pooled": "The pooled β", "by-row": "Each row's own β"}
_KEY_WIDTH = 46  # characters
_SPARE = ("#B5539C", "#4F8F8B", "#5C6BC0")
SAMPLER_COLOURS = {"uniform": "#7A9A01", "undersample": "#00A3B4", "hard": "#7B4FD0", "groups": "#B0603C"}
LEGEND: Figure = {"showlegend": True, "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}}


def colour(key: str) -> str:
    added = [each for each in (*STRATEGIES, *_REPAIRS) if each not in _COLOURS]
    return _COLOURS.get(key) or _SPARE[added.index(key) % len(_SPARE)]


def name(key: str) -> str:
    return _REPAIRS.get(key) or STRATEGIES[key].title


def faint(shade: str, opacity: float = 0.2) -> str:
    return f"rgba({int(shade[1:3], 16)},{int(shade[3:5], 16)},{int(shade[5:7], 16)},{opacity})"


def text(name: str, most: int = 28) -> str:
    """A user's text, which Plotly would otherwise read as HTML."""
    return html.escape(name if len(name) <= most else name[: most - 1] + "…", quote=False)


def values(numbers: ArrayLike) -> list[float | None]:
    return [float(f"{each:.6g}") if math.isfinite(each) else None for each in np.ravel(np.asarray(numbers, float))]


def line(x: ArrayLike, y: ArrayLike, shade: str, name: str = "", dash: str = "solid", **more: Any) -> Figure:
    trace: Figure = {
        "type": "scatter",
        "mode": "lines",
        "x": values(x),
        "y": values(y),
        "name": name,
        "showlegend": False,
    }
    trace |= {"line": {"color": shade, "width": 2.5 if dash == "solid" else 1.5, "dash": dash}}
    return trace | ({} if name else {"hoverinfo": "skip"}) | more


def dots(x: ArrayLike, y: ArrayLike, shade: str, name: str = "", size: float = 7, **more: Any) -> Figure:
    return line(x, y, shade, name, mode="markers", marker={"color": shade, "size": size}) | more


def band(x: ArrayLike, low: np.ndarray, high: np.ndarray, shade: str) -> Figure:
    known = np.isfinite(low)
    across = np.asarray(x)[known]
    outline = line(np.r_[across, across[::-1]], np.r_[high[known], low[known][::-1]], shade)
    return outline | {"fill": "toself", "fillcolor": faint(shade, 0.16), "line": {"width": 0}}


def whiskers(centre: np.ndarray, low: np.ndarray, high: np.ndarray, shade: str) -> Figure:
    reach = {"array": values(high - centre), "arrayminus": values(centre - low)}
    return reach | {"symmetric": False, "color": faint(shade, 0.6), "thickness": 1.5, "width": 0}


def flag(x: float, low: float, high: float, words: str, shade: str, position: str, dash: str = "solid") -> Figure:
    """An upright line with words at its top."""
    text: Figure = {"mode": "lines+text", "text": ["", words], "textposition": position, "textfont": {"color": shade}}
    return line([x, x], [low, high], shade, dash=dash, cliponaxis=False, **text)


def label(x: float, y: float, words: str, shade: str | None = None, **more: Any) -> Figure:
    """On a log axis, Plotly wants the logarithm of the position."""
    note = {"x": float(x), "y": float(y), "text": words, "showarrow": False, "xanchor": "left"}
    return note | ({"font": {"color": shade}} if shade else {}) | more


def rule(*, x: float | None = None, y: float | None = None, dash: str = "dash", width: float = 1.5) -> Figure:
    """A line right across the chart."""
    ends = (
        {"x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper"}
        if y is None
        else {"y0": y, "y1": y, "x0": 0, "x1": 1, "xref": "paper"}
    )
    return {"type": "line", "line": {"color": TRUTH, "dash": dash, "width": width}} | ends


def end_labels(ends: Iterable[tuple[float, str, str]], span: Sequence[float], lines: float = 14) -> list[Figure]:
    """Names in the right margin, at the height where each line ends, moved apart where they would overlap."""
    placed = sorted(end for end in ends if math.isfinite(end[0]))
    gap = (span[1] - span[0]) / max(lines, len(placed))
    heights = np.clip([height for height, _, _ in placed], span[0] + gap / 2, span[1])
    steps = gap * np.arange(len(placed))
    heights = np.minimum(np.maximum.accumulate(heights - steps), span[1] - gap * (len(placed) - 0.5)) + steps
    return [
        label(1, height, words, shade, xref="paper", xshift=4)
        for height, (_, words, shade) in zip(heights, placed, strict=True)
    ]


def room_for(labels: Sequence[Figure]) -> int:
    return 20 + round(7.2 * max((len(each["text"]) for each in labels if each.get("xref") == "paper"), default=0))


def padded(numbers: ArrayLike, step: float = 0.0) -> list[float]:
    """A range around the numbers. Rounding it out to `step` keeps an axis still through small changes."""
    known = np.asarray(numbers, float)
    known = known[np.isfinite(known)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    if step:
        low, high = step * math.floor(low / step), step * math.ceil(high / step)
    room = 0.05 * (high - low) or step or 0.01
    return [low - room, high + room]


def axis(title: str = "", **more: Any) -> Figure:
    return {
        "title": {"text": title, "standoff": 8},
        "gridcolor": GRID,
        "zeroline": False,
        "exponentformat": "none",
        "automargin": True,
    } | more


def fixed_axis(title: str = "", **more: Any) -> Figure:
    """For a chart that follows a slider. Measuring the margins anew would double the time to draw it."""
    return axis(title, automargin=False, **more)


def ratio_axis(ratios: ArrayLike, title: str = "Ratio", apart: float = 1.9) -> Figure:
    """Ticks closer than a factor of `apart` to the one before are left out."""
    ticks: list[float] = []
    for ratio in np.unique(np.asarray(ratios, float)):
        if not ticks or ratio / ticks[-1] >= apart:
            ticks.append(float(ratio))
    span = [math.log10(ticks[0]) - 0.12, math.log10(np.max(np.asarray(ratios))) + 0.12]
    words = [f"{each:,g}" for each in ticks]
    return axis(title, type="log", tickvals=ticks, ticktext=words, range=span, showgrid=False, tickangle=0)


def factor_axis(title: str, span: Sequence[float]) -> Figure:
    """A log axis around 1×. `span` is in logarithms."""
    width = span[1] - span[0]
    ticks = (
        [0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5] if width < 0.65 else [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]
    )
    ticks = ticks if width < 2.5 else [10.0**power for power in range(-3, 5)]
    words = [f"{each:g}×" for each in ticks]
    return axis(title, type="log", range=list(span), tickvals=ticks, ticktext=words, hoverformat=".3f")


def share_axis(title: str, least: float) -> Figure:
    """A log axis of percentages, from a round number below `least` up to 100%."""
    multiples = (1, 2, 5) if least >= 0.01 else (1,)
    ticks = [each * 10.0**power for power in range(-6, 0) for each in multiples] + [1.0]
    ticks = ticks[max(int(np.searchsorted(ticks, least * 1.001)) - 1, 0) :]
    words, span = [f"{each * 100:g}%" for each in ticks], [math.log10(ticks[0]) - 0.04, 0.04]
    return axis(title, type="log", range=span, tickvals=ticks, ticktext=words, hoverformat=".3~%")


def figure(traces: list[Figure], alt: str, height: int = 340, **layout: Any) -> Figure:
    """`alt` says what the chart shows, for those who cannot see it."""
    margin = {"l": 10, "r": room_for(layout.get("annotations", [])), "t": 24, "b": 10} | layout.pop("margin", {})
    base = {"height": height, "margin": margin, "showlegend": False, "meta": {"alt": alt}, "font": {"size": 13}}
    return {"data": traces, "layout": base | {"template": {"layout": {"hovermode": "closest"}}} | layout}


def titled(
    traces: list[Figure], title: str, key: Sequence[tuple[str, str]], alt: str, height: int, **layout: Any
) -> Figure:
    """With fixed margins, and its title and key as one label, which draws much faster than a legend."""
    rows, width = [f"<b>{title}</b>"], _KEY_WIDTH
    for words, shade in key:
        if width + len(words) + 3 > _KEY_WIDTH:
            rows, width = [*rows, ""], 0
        rows[-1], width = f'{rows[-1]}<span style="color:{shade}">━ {words}</span>  ', width + len(words) + 3
    margin = {"l": 48, "r": 12, "t": max(64, 10 + 18 * len(rows)), "b": 46} | layout.pop("margin", {})
    place = {"xref": "paper", "yref": "paper", "yanchor": "top", "align": "left", "yshift": margin["t"] - 2}
    note = label(0, 1, "<br>".join(rows), None, xshift=-margin["l"], **place)
    return figure(traces, alt, height, annotations=[note], margin=margin, meta={"alt": alt, "title": title}, **layout)


def one_above_another(charts: Sequence[Figure]) -> Figure:
    """Charts that share their horizontal axis, as one figure with the first one's title and key."""
    if len(charts) == 1:
        return charts[0]
    traces, axes, count, first = [], {}, len(charts), charts[0]["layout"]
    for at, chart in enumerate(charts):
        ref, top = "y" if at == 0 else f"y{at + 1}", 1 - at * 1.06 / count
        traces += [trace | {"yaxis": ref} for trace in chart["data"]]
        own = {"domain": [max(top - 1.06 / count + 0.06, 0), top], "title": {"text": chart["layout"]["meta"]["title"]}}
        axes[f"yaxis{ref[1:]}"] = chart["layout"]["yaxis"] | own | {"automargin": True}
    key = first["annotations"][0]
    top_margin = 8 + 18 * key["text"].count("<br>")
    notes = [key | {"text": key["text"].partition("<br>")[2], "yshift": top_margin - 2}]
    alt = " ".join(chart["layout"]["meta"]["alt"] for chart in charts)
    across = first["xaxis"] | {"anchor": ref}
    return figure(
        traces,
        alt,
        first["height"] * count,
        xaxis=across,
        annotations=notes,
        margin=first["margin"] | {"t": top_margin},
        **axes,
    )
