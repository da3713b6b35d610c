"""What a page shows of an experiment. Like the settings, it is kept in the URL."""

from dataclasses import dataclass
from typing import Any

from ndsviz.engine.strategies import STRATEGIES
from ndsviz.options import labels_of, option
from ndsviz.studies import advice, drift, experiment, penalty_search
from ndsviz.studies.setup import Setup

_STRATEGIES = labels_of(STRATEGIES)


# fmt: off
@dataclass(frozen=True)
class View(advice.Acceptance, drift.Sweep, advice.Drawable):
    presenter: bool = option(False, "Presenter mode", "Large type, and only the main sliders.")
    image: str = option(
        "png", "Save charts as", "The format of the camera button on each chart.",
        choices=lambda: {"png": "PNG", "svg": "SVG"})
    axes: str = option(
        "auto", "Axes", "The histograms' scale. On that of the odds, sampling slides a histogram along.",
        choices=lambda: {"auto": "Odds scale", "linear": "Linear", "log": "Log"})
    split: bool = option(False, "Split by class", "Draw positives and negatives apart.")
    shortcuts: bool = option(
        False, "Show heuristics and the mistake", "On your own data they are left out unless you ask for them.")
    curves: tuple[str, ...] = option(
        ("none", "prior", "full"), "Curves", "Drawn beside the chosen strategy and the recommended one.",
        choices=_STRATEGIES)
    threshold: float = option(50, "Threshold (%)", "A threshold to translate between the scales.", within=(0, 100))
    folds: int = option(5, "Folds", "Cross-validation folds.", whole=True, stops=(2, 3, 5, 10, 15, 20))
    search_ratios: tuple[float, ...] = option(
        penalty_search.RATIOS, "Ratios", "The ratios to search at.", stops=experiment.RATIOS)
    measure: str = option(
        "log-loss", "Score by", "With rare events, accuracy hardly tells one C from another.",
        choices=lambda: {"log-loss": "Log loss", "accuracy": "Accuracy"})
    source: str = option(
        "experiment", "Scores from", "Whose scores the decisions rest on.",
        choices=lambda: {"experiment": "The experiment", "scores": "Your scores"})
    step: int = option(1, "Step", "The lesson's step.", whole=True, within=(1, 10))
    stop: int = option(0, "Position", "Of the control in the lesson's step.", whole=True, within=(0, 20))
    guesses: tuple[str, ...] = option(
        (), "Guesses", "In the lesson: each a step and a letter.",
        choices=lambda: {f"{step}{letter}": letter for step in range(1, 11) for letter in "abc"})
    segment: int = option(
        0, "Column, the most suspect first", "The column whose segments are shown.", whole=True, within=(0, 10_000))
    # fmt: on

    def advise(self, setup: Setup) -> advice.Advice:
        """The one advice of Compare and of a fault's next step."""
        return advice.run(setup, self.tolerance / 100, self.drawable)

    @property
    def scale(self) -> Any:
        return "odds" if self.axes == "auto" else self.axes
