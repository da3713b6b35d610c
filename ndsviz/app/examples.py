"""Made-up files to try the upload pages on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ndsviz.engine.correction import rescale
from ndsviz.engine.newton import sigmoid

_ROWS = 30_000


@dataclass(frozen=True)
class Example:
    name: str
    about: str
    make: Callable[[], pd.DataFrame]
    answers: dict[str, Any] = field(default_factory=dict)


def _customers() -> pd.DataFrame:
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "country": random.choice(["Brazil", "France", "Germany", "India", "Japan", "Kenya"], _ROWS),
            "plan": random.choice(["basic", "plus", "family"], _ROWS, p=[0.6, 0.3, 0.1]),
            "months": random.integers(1, 25, _ROWS),
            "calls": random.poisson(1.2, _ROWS),
        }
    )
    table["risk"] = sigmoid((-3.4 + 0.7 * table.calls - 0.07 * table.months + 0.6 * (table.plan == "basic")).to_numpy())
    table["churn"] = (random.random(_ROWS) < table.risk).astype(int)
    return table


def _scores() -> pd.DataFrame:
    """A model trained on a tenth of the negatives, except in one country, where a quarter were kept."""
    table = _customers()
    score = rescale(table.pop("risk"), np.where(table.country == "Germany", 4, 10))
    return table.drop(columns="calls").assign(score=score.round(4))


TABLE = Example(
    "example-customers.csv", "Made-up customers, of whom a few leave.", lambda: _customers().drop(columns="risk")
)
SCORES = Example(
    "example-scores.csv",
    "Made-up scores of a model said to be trained on a tenth of the negatives.",
    _scores,
    {"kept_0": "0.1"},
)
