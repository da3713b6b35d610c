"""The training rows themselves: those kept, those dropped, and the model's boundary between the classes."""

import numpy as np

from ndsviz.engine.pipeline import WHOLE
from ndsviz.present import findings
from ndsviz.present.charts import style
from ndsviz.present.charts.style import Figure
from ndsviz.settings import Settings
from ndsviz.studies.workbench import load, sample, train, trainer


def kept_and_dropped(settings: Settings, height: int = 420) -> Figure:
    """For `gaussian` with no noise, whose other features are blends of the two that are drawn."""
    x, raw = load(settings).train.x, train(settings)
    positives, negatives = trainer(settings).classes(WHOLE)
    drawn = sample(settings).draw.index
    kept, dropped = np.intersect1d(negatives, drawn), np.setdiff1d(negatives, drawn)
    groups = [
        (dropped, style.faint(style.TRUTH, 0.22), "negatives dropped", 5),
        (kept, style.faint(style.NEGATIVES, 0.8), "negatives kept", 6),
        (positives, style.POSITIVES, "positives", 7),
    ]
    traces = [
        style.dots(x[rows, 0], x[rows, 1], shade, f"{len(rows):,} {name}", size, hoverinfo="skip", showlegend=True)
        for rows, shade, name, size in groups
    ]
    for predictor, key, name in (train(settings, "full"), "full", "with every row"), (raw, settings.strategy, "now"):
        level, *slope = np.linalg.lstsq(np.c_[np.ones(len(x)), x[:, :2]], predictor.logits(x))[0]
        normal = np.array(slope)
        ends = -level * normal / (normal @ normal) + np.outer([-9, 9], [-normal[1], normal[0]]) / np.hypot(*normal)
        dash = "dash" if key == "full" else "solid"
        traces.append(
            style.line(
                ends[:, 0],
                ends[:, 1],
                style.colour(key),
                f"50% boundary {name}",
                dash,
                hoverinfo="skip",
                showlegend=True,
            )
        )
    across, up = (style.axis(f"Signal {at + 1}", range=style.padded(x[:, at]), showgrid=False) for at in range(2))
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom", "itemsizing": "constant"}
    alt = f"Scatter plot of the training rows with the decision boundary. {findings.counts(raw.counts)}."
    return style.figure(traces, alt, height, xaxis=across, yaxis=up, showlegend=True, legend=legend)
