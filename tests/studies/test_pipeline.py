import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from ndsviz import Settings
from ndsviz.data import sources
from ndsviz.data.table import Roles, Table
from ndsviz.engine.pipeline import Part
from ndsviz.engine.rows import Batch
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.errors import Problem
from ndsviz.files.reading import read
from ndsviz.options import options_of
from ndsviz.present import findings
from ndsviz.studies import advice, cache, experiment
from ndsviz.studies.workbench import load, sample, train, trainer


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rows": 200, "ratio": 1000}, "No negatives are left"),
        ({"data": "clicks", "rows": 200, "prevalence": 0.001}, "Too few positives"),
        ({"data": "risk", "rows": 1000, "noise": 50}, "Perfect separation"),
        ({"rows": 1_000_000, "sampler": "nearmiss"}, "limited to 500,000.*Lower the rows"),
        ({"rows": 1_000_000, "noise": 100}, "limit of 50,000,000"),
        ({"sampler": "smote", "ratio": 1000}, "Lower the ratio"),
        ({"sampler": "local", "model": "tree"}, "only with the built-in logistic"),
        ({"model": "tree", "strategy": "fixed-intercept"}, "needs a model with an intercept"),
        ({"ratio": "nan"}, "ratio must be a number from 1 to 1,000, or balanced"),
        ({"rows": "1.5e-3"}, "rows must be a whole number"),
        ({"data": "/etc/passwd"}, "data must be one of"),
    ],
)
def test_impossible_settings_name_their_cause(given, message):
    with pytest.raises(Problem, match=message):
        experiment.run(Settings.of(**given))


def test_balanced_keeps_all_when_positives_are_the_majority():
    counts = [
        sample(Settings.of(data="clicks", prevalence=0.5, ratio="balanced", seed=seed)).counts for seed in range(8)
    ]
    assert any(each.positives > each.negatives for each in counts)
    assert all(each.kept_negatives == min(each.positives, each.negatives) for each in counts)


def test_a_higher_ratio_keeps_a_subset():
    few, many = (set(sample(Settings.of(rows=5000, ratio=ratio)).batch.x[:, 0]) for ratio in (20, 5))
    assert few < many


def test_oversampling_obeys_the_identity_and_nearmiss_does_not():
    settings = Settings.of(data="risk", rows=50_000, ratio=20, sampler="oversample")
    assert sample(settings).counts.beta == approx(1 / 20)
    assert experiment.measure(settings, "prior").level.ratio == approx(
        experiment.measure(settings, "full").level.ratio, rel=0.05
    )
    assert "NearMiss keeps" in findings.warnings(Settings.of(rows=10_000, sampler="nearmiss"))[-1]


def test_smote_adds_points_that_are_not_copies():
    drawn = sample(Settings.of(rows=5000, sampler="smote"))
    assert drawn.counts.kept_positives == drawn.counts.negatives
    assert len(np.unique(drawn.batch.x, axis=0)) == drawn.counts.size


def test_calibration_and_validation_rows_are_never_fitted_on():
    settings, part = Settings.of(data="health"), Part(0, 2, 5, holdout=True)
    role, group = trainer(settings).roles(part), load(settings).train.group
    assert set(role[np.concatenate(trainer(settings).classes(part))]) == {0}
    sides = [set(group[role == each]) for each in range(3)]
    assert all(sides) and sum(map(len, sides)) == len(set(group))


@pytest.mark.parametrize("model", ["logistic", "tree"])
def test_test_labels_change_no_model_calibrator_or_ranking(monkeypatch, model):
    settings = Settings.of(rows=5000, model=model)
    data = load(settings)

    def everything():
        cache.shared.clear()
        keys = [key for key in STRATEGIES if key != "fixed-intercept"]
        tuned, advised = advice.tune(settings), advice.run(settings)
        chosen = tuned.courses, tuned.plan, advised.points, advised.plan
        return (
            [train(settings, key).logits(data.test.x).tolist() for key in keys],
            chosen,
            experiment.measure(settings, "prior").auc,
        )

    before = everything()
    flipped = replace(data, test=Batch(data.test.x, replace(data.test.outcomes, y=1 - data.test.outcomes.y)))
    monkeypatch.setitem(sources.SOURCES, "gaussian", replace(sources.SOURCES["gaussian"], build=lambda *_: flipped))
    after = everything()
    cache.shared.clear()
    assert after[:2] == before[:2]
    assert after[2] == approx(1 - before[2])


def test_post_hoc_strategies_and_earlier_values_refit_nothing(fits):
    cache.shared.clear()
    settings = Settings.of(rows=5000)
    for key in ("prior", "none", "rough-beta", "em"):
        experiment.run(settings.but(strategy=key))
    assert len(fits) == 1
    for key in ("platt", "isotonic"):  # these share one more, which leaves their calibration rows out
        experiment.run(settings.but(strategy=key))
    for weight in (2, 1, 2):
        experiment.run(settings.but(positive_weight=weight))
    assert len(fits) == 3


OTHERS = {
    "data": "risk",
    "rows": 3000,
    "prevalence": 0.2,
    "noise": 3,
    "seed": 1,
    "ratio": 3,
    "sampler": "smote",
    "model": "tree",
}
OTHERS |= {"penalty": "l1", "C": 0.01, "penalize_intercept": True, "depth": 2, "min_leaf": 50, "trees": 6, "rounds": 6}
OTHERS |= {"positive_weight": 3, "strategy": "platt"}


@pytest.mark.parametrize("name", options_of(Settings))
def test_no_setting_is_answered_from_a_stale_cache(name):
    model = {"depth": "tree", "min_leaf": "tree", "trees": "forest", "rounds": "boosting"}.get(name, "logistic")
    base = Settings.of(rows=5000, model=model, trees=5, rounds=5)
    before = experiment.run(base).corrected.level
    warm = experiment.run(base.but(**{name: OTHERS[name]})).corrected.level
    cache.shared.clear()
    assert before != warm == experiment.run(base.but(**{name: OTHERS[name]})).corrected.level


def test_visitors_at_once_get_the_numbers_that_they_would_get_alone():
    asked = [
        Settings.of(rows=5000, ratio=ratio, penalty=penalty) for ratio in (2, 5, 20) for penalty in ("l1", "l2")
    ] * 3
    cache.shared.clear()
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda each: experiment.run(each).corrected.level, asked))
    cache.shared.clear()
    assert together == [experiment.run(each).corrected.level for each in asked]


def test_the_cache_counts_the_bytes_of_trees_and_arrays():
    forest = train(Settings.of(rows=5000, model="forest")).model
    assert cache._size(forest, set()) > 64 * sum(tree.tree_.node_count for tree in forest.estimator.estimators_)
    assert cache._size(sample(Settings.of(ratio=1)), set()) > 80_000 * 5 * 8


def test_results_from_an_upload_go_when_it_does(customers):
    table = Table(read(customers.to_csv(index=False).encode()), Roles())
    token = table.token
    experiment.run(Settings.of(table))
    assert any(key[0] == token for key in cache.shared._shelves[0])
    del table
    gc.collect()
    experiment.run(Settings.of(rows=500))
    assert not any(key[0] == token for key in cache.shared._shelves[0])


def test_heavy_data_pushes_out_only_its_own_kind(monkeypatch):
    monkeypatch.setattr(cache, "CAPACITY", 100_000)
    store = cache.Store()
    store.get(None, "light", lambda: "kept", 1)
    for name in range(10):
        store.get(None, name, lambda: np.zeros(5_000), cache.HEAVY)
    assert store.get(None, "light", lambda: "again", 1) == "kept"
    assert store.get(None, 0, lambda: "again", cache.HEAVY) == "again"
