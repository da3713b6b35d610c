"""Predictions against what happened: across ratios, bin by bin, and strategy by strategy."""

from collections.abc import Mapping

import numpy as np

from ndsviz.engine.binning import Reliability
from ndsviz.present.charts import style
from ndsviz.present.charts.style import Figure
from ndsviz.studies.comparison import Comparison
from ndsviz.words import number, percent


def reliability(
    curves: Mapping[str, Reliability],
    titles: tuple[str, str] = ("Predicted probability", "Observed rate"),
    height: int = 340,
) -> Figure:
    """On log axes. A bin below them, such as one with no positives, is a triangle on the lower edge."""
    seen = np.concatenate([np.r_[each.predicted, each.observed] for each in curves.values()])
    least = max(seen[seen > 0].min(initial=0.1), 1e-4)
    across, up = (style.share_axis(title, least) for title in titles)
    floor = up["tickvals"][0]
    traces = [style.line([floor, 1], [floor, 1], style.TRUTH, "Perfect", "dash", showlegend=True, hoverinfo="skip")]
    for key, bins in curves.items():
        shade = style.colour(key)
        predicted, observed, low, high = np.maximum([bins.predicted, bins.observed, bins.low, bins.high], floor)
        hover = [
            f"{rows:,.0f} rows<br>{titles[0]} {percent(x)}<br>{titles[1]} {percent(y)}"
            for x, y, rows in zip(bins.predicted, bins.observed, bins.rows, strict=True)
        ]
        marker = {"size": 8, "symbol": ["circle" if each >= floor else "triangle-down" for each in bins.observed]}
        details: Figure = {"mode": "lines+markers", "marker": marker, "hovertext": hover, "hoverinfo": "text+name"}
        details["error_y"] = style.whiskers(observed, low, high, shade)
        traces.append(style.line(predicted, observed, shade, style.name(key), showlegend=True, **details))
    tops = "; ".join(
        f"{style.name(key)} {percent(each.predicted[-1])} against {percent(each.observed[-1])}"
        for key, each in curves.items()
    )
    alt = f"{titles[0]} against {titles[1].lower()}, by bin. In the top bin: {tops}."
    return style.figure(traces, alt, height, xaxis=across, yaxis=up, **style.LEGEND)


def reliability_key(bins: Reliability) -> str:
    least, most = bins.rows.min(), bins.rows.max()
    size = f"{least:,.0f}" if least == most else f"{least:,.0f} to {most:,.0f}"
    against = "their true probabilities" if np.array_equal(bins.low, bins.high) else "95% intervals"
    empty = " A triangle is a bin with no positives." * bool((bins.observed == 0).any())
    return f"{len(bins.rows)} bins of {size} rows, with {against}.{empty}"


def levels(comparison: Comparison, chosen: str | None = None, height: int = 340) -> Figure:
    """Each strategy's mean prediction ÷ true rate with its interval, and faintly that of other draws."""
    traces, names, extremes = [], [], [0.5, 2.0]
    for at, (key, check) in enumerate(comparison.checks.items()):
        level, shade, others = check.metrics.level, style.colour(key), comparison.ratios[key][1:]
        ratio, low, high = np.clip([level.ratio, level.low, level.high], 1e-3, 1e4)
        traces.append(style.dots(others, [at] * len(others), style.faint(shade, 0.3), size=6))
        interval = style.whiskers(np.array([ratio]), np.array([low]), np.array([high]), shade) | {"thickness": 3}
        traces.append(style.dots([ratio], [at], shade, style.name(key), 12, error_x=interval, hoverinfo="x+name"))
        names.append(f"<b>{style.name(key)}</b>" if key == chosen else style.name(key))
        extremes += [low, high]
    span = style.padded(np.log10(extremes))
    across = style.factor_axis("Mean prediction ÷ true rate", span)
    up = style.axis(tickvals=list(range(len(names))), ticktext=names, range=[len(names) - 0.5, -0.5])
    note = style.label(0, 1, "true rate", yref="paper", yanchor="bottom", xanchor="center")
    figures = ", ".join(f"{style.name(key)} {number(comparison.ratios[key][0])}" for key in comparison.checks)
    alt = f"Mean prediction divided by the true rate: {figures}."
    return style.figure(traces, alt, height, xaxis=across, yaxis=up, shapes=[style.rule(x=1)], annotations=[note])
