"""Mean prediction ÷ true rate in each segment of one column."""

import math

import numpy as np

from ndsviz.engine.segments import Segment
from ndsviz.present.charts import style
from ndsviz.present.charts.style import Figure
from ndsviz.words import number, percent

OFF = "#D6455D"
_ROWS = 20  # more segments than this stand side by side
_NAMED = 6  # of those, the worst are named


def ratios(shown: list[Segment], height: int | None = None) -> Figure:
    centre = np.clip([each.ratio_to_truth for each in shown], 0.01, 100)
    span = style.padded(np.log10([0.6, 1 / 0.6, *(centre / 1.2), *(centre * 1.2)]))
    low, high = np.clip([[each.low, each.high] for each in shown], 10 ** span[0] / 2, 2 * 10 ** span[1]).T
    many, places, traces = len(shown) > _ROWS, np.arange(len(shown)), []
    for off, name, shade in (False, "Not clearly off", style.TRUTH), (True, "Off", OFF):
        if len(at := np.flatnonzero([each.off == off for each in shown])):
            hover = [
                f"{style.text(each.level)}: {number(each.ratio_to_truth)}×<br>{percent(each.mean_prediction)} against "
                f"{percent(each.true_rate)}, {each.rows:,.0f} rows"
                for each in (shown[place] for place in at)
            ]
            interval = {"error_y" if many else "error_x": style.whiskers(centre[at], low[at], high[at], shade)}
            x, y = (places[at], centre[at]) if many else (centre[at], places[at])
            size = (6 if many else 10) + 2 * off
            traces.append(
                style.dots(x, y, shade, name, size, hovertext=hover, hoverinfo="text", showlegend=True, **interval)
            )
    scale, names = (
        style.factor_axis("Mean prediction ÷ true rate, with 95% intervals", span),
        [style.text(each.level) for each in shown],
    )
    shapes = [style.rule(y=1) if many else style.rule(x=1), style.rule(y=0.8) if many else style.rule(x=0.8)]
    shapes[1] |= {
        "type": "rect",
        "y1" if many else "x1": 1.25,
        "line": {"width": 0},
        "fillcolor": style.GRID,
        "layer": "below",
    }
    off_ones = sorted((at for at, each in enumerate(shown) if each.off), key=lambda at: -shown[at].evidence)[:_NAMED]
    alt = (
        f"Prediction divided by truth in {len(shown)} segments. Off: "
        f"{', '.join(shown[at].level for at in off_ones) or 'none'}."
    )
    if not many:
        up = style.axis(tickvals=places.tolist(), ticktext=names, range=[len(shown) - 0.5, -0.5])
        return style.figure(
            traces, alt, height or 120 + 22 * len(shown), xaxis=scale, yaxis=up, shapes=shapes, **style.LEGEND
        )
    ticks = places[:: len(shown) // 6].tolist() if shown[0].ordered else []
    title = style.text(shown[0].cut) + ("" if ticks else f": {len(shown)} segments, sorted. Point at one for its name.")
    across = style.axis(
        title, tickvals=ticks, ticktext=[names[at] for at in ticks], showgrid=False, range=style.padded(places)
    )
    notes = []
    gap, ceiling = 0.075 * (span[1] - span[0]), span[1]
    for rank, place in enumerate(sorted(off_ones, key=lambda place: -centre[place])):
        # Level with its point, unless the name above is in the way or those below need the room.
        floor = span[0] + gap * (len(off_ones) - rank - 0.5)
        ceiling = max(min(math.log10(centre[place]), ceiling - gap), floor)
        left = place < len(shown) / 2
        arrow: Figure = {"showarrow": True, "arrowcolor": OFF, "arrowwidth": 1, "ax": 40 if left else -40, "ayref": "y"}
        arrow["ay"] = ceiling
        notes.append(
            style.label(
                place, math.log10(centre[place]), names[place], OFF, xanchor="left" if left else "right", **arrow
            )
        )
    scale["title"]["text"] = "Mean prediction ÷ true rate"
    return style.figure(
        traces, alt, height or 380, xaxis=across, yaxis=scale, shapes=shapes, annotations=notes, **style.LEGEND
    )
