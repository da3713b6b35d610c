"""Coefficients, or predictions, across ratios: each repeat, their mean, and one standard deviation around it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ndsviz.data.privacy import rank_features
from ndsviz.engine.cuts import PSEUDONYM_PREFIX
from ndsviz.present.charts import style
from ndsviz.present.charts.style import Figure
from ndsviz.studies.drift import Drift, deviation_of, mean_of
from ndsviz.words import listing, number

MAX_FEATURES = 120  # in the view of every coefficient
_MAX_BANDS = 8  # more would hide one another


def intercept(drift: Drift, height: int = 330) -> Figure:
    assert drift.reference is not None
    guides = [(np.full(len(drift.ratios), drift.reference[0]), _reference_name(drift))]
    if drift.shifts is not None:
        guides.append((drift.theory(), "formula"))
    series = [(key, lines[..., 0]) for key, lines in drift.lines.items()]
    return _panel(drift, "Intercept", series, guides, 1, height)


def signals(drift: Drift, height: int = 330) -> Figure:
    assert drift.reference is not None
    alike: dict[float, list[int]] = {}
    for at in drift.signals:
        alike.setdefault(round(float(drift.reference[at]), 6), []).append(at)
    guides = [(np.full(len(drift.ratios), value), _reference_name(drift)) for value in alike]
    # A name stands where its own line ends, which may be nearer another's guide.
    means = mean_of(next(iter(drift.lines.values())))
    ends = means[~np.isnan(means[:, 0])][-1]
    names = [(ends[at], _short(drift.names[at - 1])) for at, *_ in alike.values()] if len(alike) > 1 else []
    series = [(key, lines[..., at]) for key, lines in _distinct(drift).items() for at in drift.signals]
    title = (
        "Slopes" if drift.known or len(drift.signals) == len(drift.names) - drift.noise else "Slopes that matter most"
    )
    return _panel(drift, title if len(drift.signals) > 1 else "Slope of the signal", series, guides, 0.5, height, names)


def _short(name: str) -> str:
    """With both ends, as the levels of a category differ only in the last."""
    if PSEUDONYM_PREFIX in name:
        return style.text(f"{name[:3]}…{name[name.rindex(PSEUDONYM_PREFIX) :]}")
    return style.text(name if len(name) <= 13 else f"{name[:5]}…{name[-7:]}")


def noise(drift: Drift, height: int = 330) -> Figure:
    series = [(key, drift.scatter(key)) for key in _distinct(drift)]
    guides = [(np.zeros(len(drift.ratios)), "truth" if drift.noise else _reference_name(drift))]
    return _panel(
        drift,
        "Noise in the fit" if drift.noise else f"Squared distance from the {_reference_name(drift)}",
        series,
        guides,
        0,
        height,
    )


def predictions(drift: Drift, name: str = "mean", title: str = "Mean prediction", height: int = 330) -> Figure:
    series = [(key, drift.figure(key, name)) for key in drift.figures]
    guides = [(np.full(len(drift.ratios), drift.rate), "true rate")] * (name == "mean")
    return _panel(drift, title, series, guides, None, height)


def panels(drift: Drift, height: int = 330) -> list[Figure]:
    """The three main charts: of coefficients if there are any, and else of predictions."""
    if drift.lines:
        return [intercept(drift, height), signals(drift, height), noise(drift, height)]
    titles = {"mean": "Mean prediction", "among_positives": "Among positives", "among_negatives": "Among negatives"}
    return [predictions(drift, name, title, height) for name, title in titles.items()]


def key(drift: Drift) -> str:
    """How to read the panels."""
    words = "Thin lines are repeats, thick ones their mean, and the band is one standard deviation."
    if not drift.lines:
        return words
    words += f" Dashed: the {_reference_name(drift)}."
    if drift.shifts is not None:
        words += " Dotted: its intercept − ln β + ln w."
    if drift.noise:
        words += " Noise in the fit is the sum of the squared coefficients of features that carry no signal."
    if twins := [style.name(each) for each in drift.lines if each not in _distinct(drift)]:
        words += f" The slopes of {listing(twins)} lie exactly on those drawn."
    return words


def _distinct(drift: Drift) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    for key, lines in drift.lines.items():
        if not any(np.array_equal(lines[..., 1:], other[..., 1:], equal_nan=True) for other in found.values()):
            found[key] = lines
    return found


def _reference_name(drift: Drift) -> str:
    return "truth" if drift.known else "full fit"


def _panel(
    drift: Drift,
    title: str,
    series: Sequence[tuple[str, np.ndarray]],
    guides: Iterable[tuple[np.ndarray, str]],
    step: float | None,
    height: int,
    labels: Sequence[tuple[float, str]] = (),
) -> Figure:
    """`step` rounds the axis outward; None makes it a log axis of percentages. `labels` replace the guides' names."""
    ratios, guides = drift.ratios, list(guides)
    everything = np.concatenate([values.ravel() for _, values in series] + [values for values, _ in guides])
    if step is None:
        low, high = float(np.nanmin(everything)), float(np.nanmax(everything))
        up = style.share_axis("", low)
        if high < 4 * low:  # a log axis up to 100% would flatten these
            up = style.axis(range=style.padded(everything), tickformat=".3~%")
    else:
        highest = float(np.nanmax(everything))
        step = step or (10 ** math.floor(math.log10(highest)) if highest > 1e-9 else 1)
        up = style.axis(range=style.padded(everything, step), hoverformat=".3f", exponentformat="power")

    traces, described = [], {}
    for key, values in series:
        shade, mean, deviation = style.colour(key), mean_of(values), deviation_of(values)
        if len(series) <= _MAX_BANDS:
            low = np.maximum(mean - deviation, 1e-9 if step is None else -np.inf)
            traces.append(style.band(ratios, low, mean + deviation, shade))
        traces.append(_repeats(ratios, values, shade))
        traces.append(
            style.line(ratios, mean, shade, style.name(key), mode="lines+markers" if len(ratios) == 1 else "lines")
        )
        described[key] = f"{style.name(key)} from {number(mean[0])} to {number(mean[-1])}"
    for values, name in guides:
        traces.append(style.line(ratios, values, style.TRUTH, dash="dot" if name == "formula" else "dash"))
    log = up.get("type") == "log"
    labels = labels or [(values[-1], name) for values, name in guides]
    ends = [(math.log10(end) if log else end, name, style.TRUTH) for end, name in labels]
    notes = style.end_labels(ends, up["range"], height / 26)
    # As a trace, which a browser draws faster than annotations.
    heights, names = [10 ** each["y"] if log else each["y"] for each in notes], [f" {each['text']}" for each in notes]
    beside: Figure = {"mode": "text", "text": names, "textposition": "middle right", "cliponaxis": False}
    traces.append(style.line([ratios[-1]] * len(notes), heights, style.TRUTH, **beside))
    margin = {"r": max(style.room_for(notes) - 14, 12)}
    alt = f"{title} by ratio. {'; '.join(described.values())}"
    across = style.ratio_axis(ratios, "Ratio", apart=3) | {"automargin": False}
    key_of = [(style.name(key), style.colour(key)) for key in described]
    return style.titled(
        traces, title, key_of, alt, height, xaxis=across, yaxis=up | {"automargin": False}, margin=margin
    )


def _repeats(ratios: np.ndarray, values: np.ndarray, shade: str) -> Figure:
    """Each repeat as a thin path of one trace. A marker for each fit would cost a browser ten times as much."""
    gap = np.full((1, values.shape[1]), np.nan)
    x = np.r_[np.broadcast_to(ratios[:, None], values.shape), gap].T
    thin: Figure = {"line": {"color": style.faint(shade, 0.3), "width": 0.8}}
    return style.line(x, np.r_[values, gap].T, shade, **thin)


def every_coefficient(drift: Drift, key: str) -> Figure:
    """A heat map of each coefficient's mean distance from the reference, with those that move most on top."""
    assert drift.reference is not None
    means = mean_of(drift.lines[key])[:, 1:].T
    gaps = means - drift.reference[1:, None]
    order = rank_features(drift.names, np.nan_to_num(np.abs(gaps)).max(axis=1))[:MAX_FEATURES]
    reach = max(math.ceil(float(np.nanmax(np.abs(gaps))) * 4) / 4, 0.25)
    names = [style.text(drift.names[at]) for at in order]
    hover = [
        [
            f"{name}: {number(mean, 3)}<br>{_reference_name(drift)}: {number(drift.reference[1 + at], 3)}"
            for mean in means[at]
        ]
        for name, at in zip(names, order, strict=True)
    ]
    heat = {
        "type": "heatmap",
        "z": [style.values(gaps[at]) for at in order],
        "hovertext": hover,
        "hoverinfo": "text",
        "zmin": -reach,
        "zmax": reach,
        "xgap": 2,
        "ygap": 2,
        "colorscale": [[0, style.NEGATIVES], [0.5, style.faint(style.TRUTH, 0.08)], [1, style.POSITIVES]],
        "colorbar": {
            "thickness": 12,
            "lenmode": "pixels",
            "len": min(60 + 18 * len(order), 240),
            "y": 1,
            "yanchor": "top",
        },
    }
    ticks = [f"{ratio:,g}" for ratio in drift.ratios]
    across = style.axis("Ratio", tickvals=list(range(len(ticks))), ticktext=ticks, side="top", showgrid=False)
    up = style.axis(tickvals=list(range(len(order))), ticktext=names, autorange="reversed", showgrid=False)
    alt = f"Heat map of {len(order)} coefficients by ratio. The largest distance from the reference is under {reach:g}."
    return style.figure([heat], alt, 130 + 19 * len(order), xaxis=across, yaxis=up)
