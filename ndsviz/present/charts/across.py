"""One draw across ratios, with the current ratio marked: the mean prediction, and what drifts."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ndsviz.data.privacy import rank_features
from ndsviz.present.charts import style
from ndsviz.present.charts.style import Figure
from ndsviz.studies.drift import Course
from ndsviz.words import amount, number, percent

_SLOPES = 6
_SLOPE = "#8E6BD8"
_NAMED = "%{hovertext}: %{y:.3f}<extra></extra>"  # Plotly would cut a name short


def means(course: Course, title: str, height: int = 340) -> Figure:
    series = [(style.name(key), style.colour(key), course.of(key, "mean")) for key in course.points]
    up = _shares([course.rate / 3, *(np.nanmin(each) for *_, each in series)])
    truth = style.line(course.ratios[[0, -1]], [course.rate] * 2, style.TRUTH, dash="dash")
    now = ", ".join(f"{name} {percent(each[course.at])}" for name, _, each in series)
    alt = f"Mean prediction by ratio. Now: {now}. The true rate is {percent(course.rate)}."
    return _chart(course, "Mean prediction", series, [("true rate", style.TRUTH)], [truth], title, up, alt, height)


def drift(course: Course, title: str, height: int = 340) -> Figure:
    lines = {key: each for key in course.points if (each := course.lines(key)) is not None}
    if not lines:
        return _predictions(course, title, height)
    series = [(f"{style.name(key)}: intercept", style.colour(key), each[:, 0]) for key, each in lines.items()]
    slopes = list(lines.values())[-1][:, 1:]
    start = slopes[np.isfinite(slopes[:, 0]).argmax()]
    chosen = rank_features(course.names, np.abs(start))[:_SLOPES]
    names = [style.text(course.names[at], 40) for at in chosen]
    thin: Figure = {"line": {"color": _SLOPE, "width": 1.3}, "hovertemplate": _NAMED}
    traces = [
        style.line(course.ratios, slopes[:, at], _SLOPE, name, **thin | {"hovertext": name})
        for at, name in zip(chosen, names, strict=True)
    ]
    now: Figure = {"hovertext": names, "hovertemplate": _NAMED}
    traces.append(
        style.dots([course.ratios[course.at]] * len(chosen), slopes[course.at, chosen], _SLOPE, "slopes", **now)
    )
    everything = np.concatenate([slopes[:, chosen].ravel(), *(each for *_, each in series)])
    up = style.fixed_axis(range=style.padded(everything, 2), hoverformat=".3f")
    key = [("slopes" if len(chosen) == len(start) else f"{len(chosen)} largest slopes", _SLOPE)]
    values = ", ".join(f"{name} {number(each[course.at])}" for name, _, each in series)
    return _chart(
        course, "Coefficients", series, key, traces, title, up, f"Coefficients by ratio. Now: {values}.", height
    )


def _predictions(course: Course, title: str, height: int) -> Figure:
    """For a model with no coefficients."""
    classes = ("positives", style.POSITIVES), ("negatives", style.NEGATIVES)
    series = [(f"among {name}", shade, course.of("none", f"among_{name}")) for name, shade in classes]
    now = ", ".join(f"{name} {percent(each[course.at])}" for name, _, each in series)
    up, alt = _shares(np.nanmin(each) for *_, each in series), f"Uncorrected predictions by ratio. Now: {now}."
    return _chart(course, "Uncorrected predictions", series, [], [], title, up, alt, height)


def _shares(lowest: Iterable[float]) -> Figure:
    least = max(min(lowest), 1e-6)
    up: Figure = style.share_axis("", least) | {"automargin": False}
    return up | {"range": [min(up["range"][0], math.log10(least) - 0.04), 0.04]}


def _chart(
    course: Course,
    heading: str,
    series: Sequence[tuple[str, str, np.ndarray]],
    key: Sequence[tuple[str, str]],
    traces: list[Figure],
    title: str,
    up: Figure,
    alt: str,
    height: int,
) -> Figure:
    ratio, ends = course.ratios[course.at], up["range"]
    low, high = (10.0**each for each in ends) if up.get("type") == "log" else ends
    across = style.ratio_axis(course.ratios, title) | {"automargin": False, "ticks": "outside"}
    ticks = [each for each in (1, 10, 100, 1_000) if each <= course.ratios[-1]]
    across |= {"tickvals": ticks, "ticktext": [f"{each:,}" for each in ticks]}
    now = style.line(
        [ratio, ratio], [low, high], style.TRUTH, line={"color": style.faint(style.TRUTH, 0.25), "width": 7}
    )
    drawn = [now, *traces, *(style.line(course.ratios, values, shade, name) for name, shade, values in series)]
    shades = [shade for _, shade, _ in series]
    drawn.append(
        style.dots(
            [ratio] * len(series),
            [each[course.at] for *_, each in series],
            shades[0],
            marker={"color": shades, "size": 13},
        )
    )
    key = [*((name, shade) for name, shade, _ in series), *key]
    return style.titled(
        drawn, f"{heading} across ratios", key, f"{alt} The ratio is {amount(ratio)}.", height, xaxis=across, yaxis=up
    )
