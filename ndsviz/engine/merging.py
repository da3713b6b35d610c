"""Millions of scores as a few thousand entries, to fit a curve to."""

from typing import Any

import numpy as np

from ndsviz.engine import blocks
from ndsviz.engine.rows import Outcomes

_STEPS = 2**13  # across the range of the scores


def merged(
    logits: np.ndarray, outcomes: Outcomes, codes: np.ndarray | None = None, levels: int = 1
) -> tuple[np.ndarray, Outcomes, np.ndarray | None]:
    """Of many rows, those of one code whose scores all but agree become one entry for each class. Every row counts."""
    if len(logits) <= max(blocks.MANY, 4 * _STEPS * levels) or not np.ptp(ends := [logits.min(), logits.max()]):
        return logits, outcomes, codes
    # Even steps across a very wide range would be too coarse near 0.
    scale: Any = np.arcsinh if ends[1] - ends[0] > 100 else np.asarray
    (low, high), score, cells = scale(ends), np.empty(_STEPS), _STEPS * levels
    sizes = (outcomes.weight, outcomes.count) if outcomes.weighted else (outcomes.count,)
    sums = np.zeros((len(sizes), 2 * cells))  # the negatives' cells, and then the positives'
    for block in blocks.slices(len(logits)):
        step = ((scale(logits[block]) - low) * ((_STEPS - 1) / (high - low)) + 0.5).astype(np.intp)
        score[step] = logits[block]
        cell, share = step if codes is None else step * levels + codes[block], outcomes.y[block]
        some = np.flatnonzero(share > 0)
        for found, size in zip(sums, sizes, strict=True):
            np.add.at(found, cell, size[block] * (1 - share))
            np.add.at(found, cell[some] + cells, size[block][some] * share[some])
    y, cell = np.divmod(filled := np.flatnonzero(sums[-1]), cells)
    entries = Outcomes(y.astype(float), sums[0][filled], sums[-1][filled])
    return score[cell // levels], entries, None if codes is None else cell % levels
