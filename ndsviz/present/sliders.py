"""The sliders, the same on every page, in the report and on the site."""

from typing import Any

from ndsviz.data.sources import SOURCES
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.errors import Problem, attempt
from ndsviz.present.choices import OPTIONS, Choices
from ndsviz.present.screen import Slider
from ndsviz.settings import Settings
from ndsviz.studies.workbench import applicable, load

_MISSES = (1, 2, 3, 5, 10, 20, 30, 50, 100)  # in false alarms


def of(choices: Choices, name: str) -> Slider:
    settings, option, value = choices.settings, OPTIONS[name], choices.value(name)
    idle = settings.idle(name)
    if name == "miss_cost":
        stakes = choices.stakes
        costs = (option.parse(name, f"{min(each * stakes.alarm_cost, 1e9):.10g}") for each in _MISSES)
        return Slider.of(name, option, value, words=lambda cost: f"{cost:,} {stakes.currency}".strip(), also=costs)
    if name == "strategy":
        usable = attempt(applicable, settings)
        folded = settings.table is not None and not choices.view.shortcuts
        shown = {
            key: each
            for key, each in STRATEGIES.items()
            if key == value or ((isinstance(usable, Problem) or key in usable) and not (folded and each.shortcut))
        }
        notes = {key: each.explanation for key, each in shown.items()}
        return Slider(
            name, option.label, {key: each.title for key, each in shown.items()}, value, option.help, notes=notes
        )
    if name == "prevalence":
        recipe = SOURCES[settings.data].recipe.get(name, value)
        rate = float(f"{_rate(settings):.3g}")
        return Slider.of(name, option, rate if idle else value, idle, lambda share: f"{share * 100:.10g}%", [recipe])
    if name == "ratio":
        sampler = SAMPLERS[settings.sampler]

        def words(ratio: Any) -> str:
            if ratio in ("balanced", 1):
                return (
                    "keep all" if ratio == 1 else "as many as 1:1" if settings.sampler == "uniform" else "equal classes"
                )
            return f"positives ×{ratio:,}" if sampler.grows else f"1 in {ratio:,}"

        rate = _rate(settings, sampled=True)
        return Slider.of(name, option, value, words=words, word_at=sampler.balanced(1, (1 - rate) / rate))  # type: ignore[arg-type]
    return Slider.of(name, option, value, idle)


def _rate(settings: Settings, sampled: bool = False) -> float:
    """Without generating any data, so that the sliders are there at once."""
    if settings.table:
        return float(settings.table.y.mean()) if sampled else settings.table.rate
    source = SOURCES[settings.data]
    if source.generated:
        return settings.prevalence + 0.005 * source.random_labels
    data = attempt(load, settings)
    return settings.prevalence if isinstance(data, Problem) else data.rate
