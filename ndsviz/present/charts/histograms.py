"""Where the predictions lie, before and after, against the true rate."""

from collections.abc import Sequence

import numpy as np

from ndsviz.engine.histogram import BINS, Histogram, Scale
from ndsviz.present.charts import style
from ndsviz.present.charts.style import Figure
from ndsviz.studies.experiment import Distribution, Experiment
from ndsviz.words import percent

Panel = tuple[str, str, Distribution]  # a title, a colour, and what to draw

_TALL = 0.76  # of a panel, which its highest bar takes; the rest is for its words
_LETTER = 0.021  # of the narrowest chart's width
_TICKS = [1e-7, 1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1]
_SCALES = {
    "odds": ("odds scale", [*_TICKS, 0.5, 0.9, 0.99]),
    "log": ("log scale", [*_TICKS, 1]),
    "linear": ("", [0, 0.25, 0.5, 0.75, 1]),
}


def before_and_after(result: Experiment, split: bool = False, height: int = 440) -> Figure:
    shown = {"none": result.raw, result.strategy: result.corrected}
    return stacked([(style.name(key), style.colour(key), each) for key, each in shown.items()], split, height)


def stacked(panels: Sequence[Panel], split: bool = False, height: int = 440) -> Figure:
    """One pair of axes holds every panel, and all that moves is a trace, which a browser redraws fastest."""
    first = panels[0][2]
    scale, rate, traces = first.histogram.scale, first.level.rate, []
    for at, (title, shade, each) in enumerate(panels):
        base, mean = len(panels) - 1 - at, float(scale.place(each.level.mean))
        traces += [
            _outline(scale, shares, base, colour, name)
            for name, colour, shares in _series(each.histogram, shade, split)
        ]
        words = f"\u00a0<b>{title}</b>: mean {percent(each.level.mean)}\u00a0"
        # Beside the line, on the side with more room, but never past the edge of a phone's chart.
        width = min(_LETTER * (len(words) - len("<b></b>")), 1)
        start, side = (max(mean, width), "left") if mean > 0.5 else (min(mean, 1 - width), "right")
        traces.append(style.line([mean, mean], [base, base + (0.96 if start == mean else _TALL + 0.04)], shade))
        traces.append(style.flag(start, base + 0.96, base + 0.96, words, shade, f"bottom {side}"))
    truth = float(scale.place(rate))
    # The line breaks where a panel's words are.
    heights = [each for base in range(len(panels)) for each in (base, base + _TALL + 0.05, np.nan)]
    traces.append(style.line([truth] * len(heights), heights, style.TRUTH, dash="dash"))
    position = "top right" if truth < 0.15 else "top center"
    traces.append(
        style.flag(truth, len(panels) - 0.025, len(panels), f"true rate {percent(rate)}", style.TRUTH, position)
    )
    name, ticks = _SCALES[scale.kind]
    ticks = [each for each in ticks if scale.kind == "linear" or scale.place(each * 1.01) > 0]
    across = style.fixed_axis(
        f"Predicted probability{f' ({name})' if name else ''}", range=[-0.005, 1.005], showgrid=False
    )
    across |= {
        "tickvals": style.values(scale.place(np.array(ticks))),
        "ticktext": [f"{each * 100:g}%" for each in ticks],
        "ticks": "outside",
        "ticklabeloverflow": "allow",
    }
    if scale.kind != "linear":  # the first bar also holds all that is lower
        across["ticktext"][0] = "≤" + across["ticktext"][0]
    key = [("negatives", style.NEGATIVES), ("positives", style.POSITIVES)] if split else []
    means = ", ".join(f"{title} {percent(each.level.mean)}" for title, _, each in panels)
    return style.titled(
        traces,
        "How the predictions are spread",
        key,
        f"Histograms of predicted probability. Means: {means}. True rate: {percent(rate)}.",
        height,
        xaxis=across,
        yaxis={"range": [0, len(panels) * 1.06], "visible": False},
        margin={"l": 32, "t": 46 if split else 28},
    )


def _series(histogram: Histogram, shade: str, split: bool) -> list[tuple[str, str, np.ndarray]]:
    if not split:
        return [("of rows", shade, histogram.shares)]
    classes = ("negatives", style.NEGATIVES, histogram.negatives), ("positives", style.POSITIVES, histogram.positives)
    return [(f"of {name}", colour, shares / shares.sum()) for name, colour, shares in classes]


def _outline(scale: Scale, shares: np.ndarray, base: float, shade: str, name: str) -> Figure:
    """One stepped path, which a browser draws far faster than fifty bars."""
    x, y = np.r_[0, np.arange(BINS + 1) / BINS], base + np.r_[0, shares / shares.max() * _TALL, 0]
    outline = style.line(
        x, y.round(4), shade, name, customdata=style.values(np.r_[shares[0], shares, shares[-1]].round(5))
    )
    return outline | {
        "line": {"color": shade, "width": 1.5, "shape": "hv"},
        "fill": "toself",
        "fillcolor": style.faint(shade, 0.35),
        "hoveron": "points",
        "hovertemplate": "%{customdata:.2%}",
    }
