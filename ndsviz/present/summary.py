"""Every strategy that applies, once, as plain data: what `ndsviz run` prints."""

from dataclasses import asdict
from typing import Any

from ndsviz.data.table import Table
from ndsviz.engine.judge import Judgement
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.options import options_of
from ndsviz.present import advice as advice_words
from ndsviz.present import findings
from ndsviz.present.caveats import get_data_caveats
from ndsviz.present.real_names import get_real_feature_names
from ndsviz.present.tables import figures
from ndsviz.settings import Settings
from ndsviz.studies import comparison, experiment
from ndsviz.studies.advice import Advice
from ndsviz.studies.workbench import load, sample, train


def run(settings: Settings) -> dict[str, Any]:
    compared, data, first = comparison.run(settings, 1), load(settings), experiment.run(settings)
    counts, table = sample(settings).counts, settings.table
    result = {
        "finding": first.verdict,
        "settings": {name: getattr(settings, name) for name in options_of(Settings)},
        "rows": data.rows,
        "positives": data.positives,
        "features": list(data.columns),
        "beta": counts.beta,
        "true_rate": first.raw.level.rate,
        "training": asdict(counts),
        "coefficient_scale": data.scale,
        "strategies": {key: _strategy(settings, key, check) for key, check in compared.checks.items()},
        "unavailable": compared.problems,
        "warnings": findings.warnings(settings),
    }
    if not isinstance(table, Table):
        return result
    caveats = get_data_caveats(settings)
    return result | {
        "warnings": [*caveats.warnings, *findings.warnings(settings)],
        "target": table.target,
        "positive": table.labels.positive,
        "unlabelled_rows": len(table.frame) - len(table.labels.y),
        "notes": caveats.notes,
    }


def recommendation(advice: Advice) -> dict[str, Any]:
    limit = advice.limit and advice.limit.plan
    return {
        "key": advice.key,
        "headline": advice_words.headline(advice),
        "reason": advice_words.reason(advice),
        "safe": limit and {"ratio": limit.ratio, "strategy": limit.strategy},
    }


def _strategy(settings: Settings, key: str, check: Judgement) -> dict[str, Any]:
    entry, line = {"kind": STRATEGIES[key].kind} | figures(check), train(settings, key).line
    if line is None:
        return entry
    line = load(settings).shown(line)
    feature_names = get_real_feature_names(settings, load(settings).names)
    return entry | {
        "intercept": float(line[0]),
        "coefficients": dict(zip(feature_names, line[1:].tolist(), strict=True)),
    }
