"""Whatever the rows, the audit ends in a finding that holds together, or in a message."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import ndsviz
from ndsviz.errors import Problem


def anything(seed):
    random = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    rows = one_of(8, 60, 400, 3_000)
    logits = random.normal(one_of(-4, -2, 0, 2), one_of(0, 0.3, 1, 6), rows)
    by = pd.DataFrame(
        {
            "kind": random.choice(one_of(["a"], ["Yes", "No"], ["007", "7", None], list("abcdefgh")), rows),
            "number": np.where(random.random(rows) < one_of(0, 0.3), np.nan, random.integers(one_of(3, 90), size=rows)),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(one_of(1, 5, 400), size=rows), "D"),
            "account": np.arange(rows) // one_of(1, 3, 50),
        }
    )
    y = random.random(rows) < expit(logits + one_of(0, 2, -30, 30) * (by.kind == by.kind[0]))
    y &= by.day <= by.day.quantile(one_of(1, 1, 0.7))
    scores = one_of(
        expit(logits), expit(-logits), expit(40 * logits), expit(logits + 3), expit(logits).round(), y * 1.0
    )
    options = {
        "kept": one_of(1, 0.1, random.choice([0.05, 0.5], rows)),
        "groups": one_of(None, None, "account"),
        "counts": one_of(None, None, random.integers(one_of(3, 5_000), size=rows)),
        "sample_weight": one_of(None, None, random.exponential(size=rows), 1.0 * (by.kind != by.kind[0])),
        "true_rate": one_of(None, None, 0.001),
    }
    return y, pd.Series(scores, name="score"), by, options


@pytest.mark.parametrize("seed", range(120))
def test_any_rows(seed):
    y, scores, by, options = anything(seed)
    try:
        result = ndsviz.audit(y, scores, by=by, **options)
    except Problem as problem:
        assert any(words in str(problem) for words in ("one class", "too few", "labels come first"))
        return
    json.dumps(result.to_dict(), allow_nan=False)
    assert result.faults or (result.cause is None and result.strategy == "prior")
    assert "Do not repair" not in repr(result) or result.strategy == "prior"
    df = by.assign(score=scores, beta=options["kept"])
    exec(result.code["Python"], {"df": df})
    assert df.score_corrected.between(0, 1).all()
