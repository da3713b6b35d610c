"""Small tables with unusual features, class balances and row roles, generated from a seed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

FEATURE_KINDS = ("one number", "one flag", "flags", "ties", "category", "mixed", "separated", "noise", "copies")
BALANCES = ("few positives", "majority", "rare", "few negatives")
WEIGHT_KINDS = (None, "zeros", "sum to one", None, "heavy tail", "huge", None)
SPLIT_KINDS = (None, "groups", "time", "tied time", "uneven groups")


@dataclass(frozen=True)
class OddTable:
    features: pd.DataFrame
    y: np.ndarray
    scores: np.ndarray
    role_values: dict  # Arrays by keyword: `sample_weight`, `groups` or `time`.
    kept: float

    @property
    def numeric_features(self):
        return pd.get_dummies(self.features, dtype=float).fillna(0)

    @property
    def frame(self):
        return self.features.assign(**self.role_values, y=self.y)

    def get_role_flags(self):
        flag_names = {"sample_weight": "--weight", "groups": "--group", "time": "--time"}
        flags = [f"{flag_names[role]}={role}" for role in self.role_values]
        return ["--target=y", "--positive=1", f"--kept={self.kept}", *flags]


def make_odd_table(seed):
    """Return a table. The lengths of the option tuples are coprime, so consecutive seeds combine all options."""
    rng = np.random.default_rng(seed)
    feature_kind = FEATURE_KINDS[seed % len(FEATURE_KINDS)]
    row_count = int(rng.choice([60, 120, 400, 1_000]))
    features, signal = make_features(rng, feature_kind, row_count)

    positive_count = {
        "few positives": rng.integers(10, 31),
        "majority": round(0.7 * row_count),
        "rare": max(row_count // 10, 10),
        "few negatives": row_count - rng.integers(10, 31),
    }[BALANCES[seed % len(BALANCES)]]
    noise_scale = 1e-6 if feature_kind == "separated" else 1
    ranks = (signal + noise_scale * rng.logistic(size=row_count)).argsort().argsort()
    y = (ranks >= row_count - positive_count).astype(int)
    scores = expit(signal - 1).round(int(rng.choice([1, 6])))
    if feature_kind == "copies":
        indices = np.r_[np.arange(row_count), np.flatnonzero(y).repeat(2)]
        features = features.iloc[indices].reset_index(drop=True)
        y = y[indices]
        scores = scores[indices]

    role_values = make_split(rng, SPLIT_KINDS[seed % len(SPLIT_KINDS)], len(y))
    weight_kind = WEIGHT_KINDS[seed % len(WEIGHT_KINDS)]
    if weight_kind is not None:
        role_values["sample_weight"] = make_weights(rng, weight_kind, len(y))
    return OddTable(features, y, scores, role_values, float(rng.choice([1, 1, 0.5, 0.01])))


def make_features(rng, kind, row_count):
    """Return the feature columns, and the log-odds that they add."""
    number = rng.normal(size=row_count)
    flags = (rng.random((3, row_count)) < [[0.3], [0.5], [0.05]]).astype(int)
    category = rng.choice(["a", "b", "c", "d"], row_count, p=[0.5, 0.3, 0.18, 0.02])
    if kind == "one flag":
        return pd.DataFrame({"exposed": flags[0]}), 1.5 * flags[0]
    if kind == "flags":
        return pd.DataFrame(flags.T).add_prefix("flag_"), [1.5, 0.5, 2] @ flags
    if kind == "ties":
        return pd.DataFrame({"grade": number.round(), "twice": 2 * number.round()}), number.round()
    if kind == "category":
        return pd.DataFrame({"kind": category}), 1.5 * (category == "b")
    if kind == "mixed":
        with_missing = np.where(rng.random(row_count) < 0.2, np.nan, number)
        columns = {"amount": 1e4 * with_missing, "flag": flags[0], "kind": category, "constant": 1}
        return pd.DataFrame(columns), number + flags[0]
    return pd.DataFrame({"x": number}), np.zeros(row_count) if kind == "noise" else 1.5 * number


def make_weights(rng, kind, row_count):
    if kind == "zeros":
        return rng.choice([0.0, 0.0, 1.0, 2.0], row_count)
    if kind == "heavy tail":
        return rng.lognormal(0, 3, row_count)
    weight = rng.uniform(0.5, 1.5, row_count)
    return weight * 1e9 if kind == "huge" else weight / weight.sum()


def make_split(rng, kind, row_count):
    if kind == "groups":
        return {"groups": rng.integers(0, row_count // 4, row_count)}
    if kind == "uneven groups":
        return {"groups": np.minimum(rng.zipf(1.4, row_count), 15)}
    if kind == "time":
        return {"time": rng.permutation(row_count)}
    if kind == "tied time":
        return {"time": rng.integers(0, 4, row_count)}
    return {}
