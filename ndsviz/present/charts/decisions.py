"""Total cost across thresholds, on the raw and the corrected scale."""

import math

import numpy as np

from ndsviz.present import decisions as words
from ndsviz.present.charts import style
from ndsviz.present.charts.style import Figure
from ndsviz.studies.decisions import Decisions
from ndsviz.words import percent


def costs(result: Decisions, height: int = 380) -> Figure:
    scored, stakes = result.scored, result.stakes
    log, title = stakes.threshold < 0.05, "Flag scores above"
    across = style.axis(title, range=[0, 1], tickformat=".0%")
    if log:
        across = style.share_axis(title, min(stakes.threshold, scored.rate) / 3)
    grid = np.geomspace(10 ** across["range"][0], 1, 200) if log else np.linspace(0, 1, 201)
    grid = np.union1d(grid, [stakes.threshold, *(1 - np.geomspace(1e-3, 0.1, 30))])
    place = math.log10(stakes.threshold) if log else stakes.threshold
    shown = [(scored.raw, result.raw, style.colour("none"), style.name("none"))]
    if scored.corrects:
        shown.append((scored.corrected, result.corrected, style.colour(scored.strategy), words.name(result)))
    simple = sorted([(result.nothing.cost, "flag nothing"), (result.everything.cost, "flag everything")])
    top = 1.25 * max(simple[0][0], min(simple[1][0], 2 * simple[0][0]), *(each[1].cost for each in shown)) or 1
    top = max(top, *(1.25 * cost * (cost < top) for cost, _ in simple))  # so that no line crosses the label up there
    traces, ends, shapes = [], [], [style.rule(x=stakes.threshold, dash="dot")]
    for ranking, policy, shade, name in shown:
        traces.append(style.line(grid, result.costs(ranking, grid), shade, name, showlegend=True))
        traces.append(style.dots([stakes.threshold], [policy.cost], shade, size=13))
        shapes.append(style.rule(y=policy.cost, dash="dot", width=1))
        shapes[-1]["line"]["color"] = shade
        ends.append((policy.cost, style.text(f"{words.money(stakes, policy.cost)}"), shade))
    for cost, name in simple:
        shapes += [style.rule(y=cost)] if cost < top else []
        ends.append((min(cost, top), name if cost < top else f"↑ {name}", style.TRUTH))
    notes = style.end_labels(ends, [0, top], height / 26)
    side = "left" if place < np.mean(across["range"]) else "right"
    note = f" threshold <br> {percent(stakes.threshold)} "
    notes.append(style.label(place, 1, note, yref="paper", yanchor="top", xanchor=side, align=side))
    kind = " (example)" if words.example(stakes) or not stakes.priced else ""
    up = style.axis(
        style.text(f"Total cost {stakes.currency}".strip() + kind, 40),
        range=[0, top],
        exponentformat="B",
        ticklabelstandoff=6,
    )
    alt = f"Total cost by threshold. {words.threshold_note(result)}"
    return style.figure(traces, alt, height, xaxis=across, yaxis=up, annotations=notes, shapes=shapes, **style.LEGEND)
