"""What each strategy and each sample costs in log loss, and which C wins. All come from the validation folds."""

import math

import numpy as np

from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import advice as words
from ndsviz.present.charts import style
from ndsviz.present.charts.style import Figure
from ndsviz.present.penalty import search_finding
from ndsviz.studies import losses, work
from ndsviz.studies.advice import Advice, Tuning
from ndsviz.studies.experiment import RATIOS
from ndsviz.studies.losses import Point
from ndsviz.studies.penalty_search import GRID, Search
from ndsviz.studies.workbench import class_sizes, ratio_of
from ndsviz.words import amount, number, percent

_LOSS = "Log loss above that on all rows"
_DASHES = {"prior": "solid", "reweight": "dot", "platt": "dash"}
_RATIO_SHADES = ("#2A9FA8", "#8E6BD8", "#C8508F", "#B59F00", "#A0703C")


def _figures(points: list[Point]) -> np.ndarray:
    return np.array([[each.excess, each.low, each.high] for each in points]).T


def _whiskers(points: list[Point], shade: str) -> Figure:
    excess, low, high = _figures(points)
    return style.whiskers(excess, low, high, shade)


def _loss_axis(low: float, high: float) -> Figure:
    return style.axis(_LOSS, range=style.padded([min(low, 0), high]), tickformat="+.2~%", hoverformat="+.2%")


def strategies(advice: Advice, height: int = 290) -> Figure:
    """A strategy far off the axis is an arrow at its edge, with its figure."""
    chosen = advice.choice or min(advice.points.values(), key=lambda each: each.high)
    tolerance, bound = advice.rule.allowed, words.bound_label(advice.rule)
    near = [each for each in advice.points.values() if each.excess <= max(5 * tolerance, 3 * chosen.high)]
    _, lows, highs = _figures([*near, chosen])
    across = _loss_axis(lows.min(), max(highs.max(), 1.5 * tolerance, 0.001))
    traces, notes, names = [], [], []
    for at, (key, point) in enumerate(advice.points.items()):
        shade, name, edge = style.colour(key), STRATEGIES[key].title, across["range"][1]
        if point.excess > edge:
            traces.append(
                style.dots(
                    [edge - 0.01 * (edge - across["range"][0])],
                    [at],
                    shade,
                    marker={"symbol": "triangle-right", "size": 13, "color": shade},
                    cliponaxis=False,
                )
            )
        else:
            interval = _whiskers([point], shade) | {"thickness": 3}
            traces.append(style.dots([point.excess], [at], shade, name, 13, error_x=interval, hoverinfo="x+name"))
        notes.append(style.label(1, at, words.change(point.excess), shade, xref="paper", xshift=10))
        names.append(f"<b>{name}</b>" if point is advice.choice else name)
    notes.append(style.label(tolerance, 1, bound, yref="paper", yanchor="bottom", xanchor="center"))
    up = style.axis(tickvals=list(range(len(names))), ticktext=names, range=[len(names) - 0.5, -0.5])
    alt = "; ".join(f"{STRATEGIES[key].title} {words.change(each.excess)}" for key, each in advice.points.items())
    shapes = [style.rule(x=tolerance), style.rule(x=0, dash="solid", width=1)]
    return style.figure(traces, f"{_LOSS}: {alt}.", height, xaxis=across, yaxis=up, annotations=notes, shapes=shapes)


def by_ratio(advice: Advice, height: int = 375) -> Figure:
    """The loss with each correction as the ratio grows, with the setup's own ratio and the advised one marked."""
    rule, now, advised = advice.rule, ratio_of(advice.rule.setup), advice.choice or advice.limit
    here = {key: each for key, each in advice.points.items() if key in ("prior", "reweight", advice.plan.strategy)}
    least = min(each.excess for each in here.values())
    top, traces = (
        max(4 * rule.allowed, 1.3 * least, *(1.2 * each.excess for each in here.values() if each.excess < 0.3)),
        [],
    )
    for key in here:
        curve = losses.curve(rule.setup.using(key), now)
        excess = np.array([each.excess for each in curve.points])
        beyond = f" ({words.change(excess[-1])}, off the chart)" * bool(excess.min() > top)
        name, details = STRATEGIES[key].title + beyond, {"mode": "lines+markers", "showlegend": True}
        traces.append(style.line(curve.ratios, excess, style.colour(key), name, "solid", **details))
    ratio, loss = (ratio_of(rule.setup, advised.plan.ratio), advised.excess) if advised else (1, 0.0)
    shade, kept = style.colour(advice.plan.strategy), "keep all" if ratio == 1 else f"1 in {amount(ratio)}"
    ring = {"symbol": "circle-open", "size": 20, "color": shade, "line": {"width": 3}}
    traces.append(style.dots([ratio], [loss], shade, f"<b>Advised: {kept}</b>", marker=ring, showlegend=True))
    notes = [
        style.label(0 if advised else 0.3, rule.allowed, words.bound_label(rule), xref="x domain", yanchor="bottom"),
        style.label(math.log10(now), 0, "this sample ", yref="paper", yanchor="bottom", xanchor="right"),
    ]
    across = style.ratio_axis(
        [1, *(each for each in RATIOS if each < now / 1.5), round(now)], "Keep 1 negative in …", 1.4
    )
    shapes = [style.rule(y=rule.allowed), style.rule(x=now, dash="dot")]
    alt = f"{_LOSS}, by ratio. {words.headline(advice)}"
    up = _loss_axis(-top / 12, top)
    return style.figure(traces, alt, height, xaxis=across, yaxis=up, shapes=shapes, annotations=notes, **style.LEGEND)


def tuning(result: Tuning, height: int = 430) -> Figure:
    """Each sampler under its simplest correction, and under others that go further; with no answer, under all."""
    setup = result.rule.setup
    curves: dict[tuple[str, str], list[Point]] = {}
    for course in result.courses:
        sampler, key = course.curve.plan.sampler, course.curve.plan.strategy
        if course.limit or not result.answer or all(sampler != each for each, _ in curves):
            curves[sampler, key] = list(course.curve.points)
    tolerance, answer, rows, traces = result.rule.allowed, result.answer, sum(class_sizes(setup)), []

    def needed(point: Point) -> int:
        return work.of(setup, point.plan).total

    excess, lows, highs = (
        _figures([each for curve in curves.values() for each in curve]) if curves else np.zeros((3, 1))
    )
    # Every curve shows at least its lowest point, and the answer its whole interval.
    lowest = max((min(each.excess for each in curve) for curve in curves.values()), default=0)
    top = max(min(highs.max(), max(4 * tolerance, 1.5 * np.sort(highs)[: len(curves)].max(initial=0))), 1.2 * tolerance)
    top = max(top, min(1.2 * lowest, 10 * top), 0.001)
    up = _loss_axis(min(max(lows.min(), -top / 4), excess.min(), answer.low if answer else 0), top)
    for (key, correction), curve in curves.items():
        shade = style.SAMPLER_COLOURS[key]
        hover = [
            f"{SAMPLERS[key].meaning} {amount(float(each.plan.ratio))}<br>{STRATEGIES[each.plan.strategy].title}: "
            f"{words.loss(each)}"
            for each in curve
        ]
        interval = _whiskers(curve, shade) | {"color": style.faint(shade, 0.3)}
        for side in "array", "arrayminus":  # a whisker whose point is off the chart would belong to nothing
            interval[side] = [0 if each.excess > top else far for each, far in zip(curve, interval[side], strict=True)]
        details: Figure = {"mode": "lines+markers", "hovertext": hover, "hoverinfo": "text", "error_y": interval}
        name, dash = f"{SAMPLERS[key].label}, {STRATEGIES[correction].phrase}", _DASHES.get(correction, "dashdot")
        traces.append(
            style.line(list(map(needed, curve)), _figures(curve)[0], shade, name, dash, showlegend=True, **details)
        )
    traces.append(style.dots([rows], [0], style.TRUTH, "All rows", 10, hoverinfo="name", showlegend=True))
    if answer:
        point, shade = answer, style.SAMPLER_COLOURS[answer.plan.sampler]
        ring = {"symbol": "circle-open", "size": 20, "color": shade, "line": {"width": 3}}
        # Named in the legend, as a label beside the ring would cross the curves.
        name = f"<b>Advised: 1 in {amount(float(point.plan.ratio))}, {words.change(point.excess)}</b>"
        details = {"marker": ring, "error_y": _whiskers([point], shade), "showlegend": True, "hoverinfo": "skip"}
        traces.append(style.dots([needed(point)], [point.excess], shade, name, **details))
    notes = [style.label(0, tolerance, words.bound_label(result.rule), xref="x domain", yanchor="bottom")]
    costs = [rows, *(needed(each) for curve in curves.values() for each in curve)]
    ticks = [each * 10.0**power for power in range(-4, 1) for each in (1, 2, 5) if each * 10**power <= 1]
    across = style.axis(f"Rows needed, as a share of all {rows:,}", type="log", showgrid=False)
    across |= {"range": style.padded(np.log10([*costs, rows / 2]))[::-1]}
    across |= {"tickvals": [each * rows for each in ticks], "ticktext": [f"{each * 100:g}%" for each in ticks]}
    shapes = [style.rule(y=tolerance), style.rule(y=0, dash="solid", width=1)]
    alt = f"{_LOSS}, against the rows needed. {words.tuning_headline(result)}"
    return style.figure(traces, alt, height, xaxis=across, yaxis=up, shapes=shapes, annotations=notes, **style.LEGEND)


def search(result: Search, scoring: str, measure: str) -> Figure:
    """Each curve against its own best, as sampled folds put the curves at very different heights."""
    grid, traces, gaps = result.grid(scoring, measure), [], [np.array([0, 0.005])]
    for ratio, best in result.best(scoring, measure).items():
        at = result.ratios.index(ratio)
        shade, least = _RATIO_SHADES[at % len(_RATIO_SHADES)], np.nanmin(grid[at])
        gaps.append(grid[at] / least - 1 if measure == "log-loss" else grid[at] - least)
        name = f"Ratio {amount(ratio)}: best {number(least, 3) if measure == 'log-loss' else percent(1 - least)}"
        traces.append(style.line(GRID, gaps[-1], shade, name, mode="lines+markers", showlegend=True))
        if len(best) == 1:
            traces.append(
                style.dots([GRID[best[0]]], [0], shade, marker={"symbol": "star", "size": 17, "color": shade})
            )
    name = "Log loss above the best" if measure == "log-loss" else "Accuracy below the best"
    # A square-root axis keeps one bad C from flattening the rest.
    top = float(np.nanmax(np.concatenate(gaps)))
    ticks = [each for each in (0, 0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10) if not each or each > top / 120]
    for trace in traces:
        trace |= {"customdata": trace["y"], "y": style.values(np.sqrt(np.array(trace["y"], float)))}
        trace |= {"hovertemplate": "C = %{x}: %{customdata:.2%}"} if trace["name"] else {}
    up = style.axis(f"{name} (√ scale)", range=style.padded([0, top**0.5]), tickvals=style.values(np.sqrt(ticks)))
    up |= {"ticktext": [f"{each * 100:g}%" for each in ticks]}
    title = "C, scored on the sampled folds" if scoring == "sampled" else "C, scored at the natural rate"
    alt = f"{name}, by {title}." + (f" {search_finding(result, measure)}" if scoring == "natural" else "")
    return style.figure(traces, alt, xaxis=style.ratio_axis(GRID, title), yaxis=up, **style.LEGEND)
