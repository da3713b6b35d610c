"""The guided lesson. What it says about its own settings is checked in tests/app/test_lesson.py."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present.charts.style import Figure
from ndsviz.present.choices import Choices
from ndsviz.present.pages import lesson_pictures as pictures
from ndsviz.present.pages.page import Page
from ndsviz.present.screen import COMPLETE, SLIDERS, Frame, Slider, Slot
from ndsviz.settings import Settings
from ndsviz.words import amount


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    question: str
    guesses: tuple[str, ...]
    right: int
    answer: str
    base: Mapping[str, Any]
    control: str
    stops: Mapping[str, Mapping[str, Any]]  # the control's positions
    reveal: int  # the position that shows the answer
    show: Callable[[Settings], tuple[Figure, str]]  # the chart, and a sentence computed from it
    page: str = "overview"

    def settings(self, stop: int = 0) -> Settings:
        return Settings.of(**{**self.base, **list(self.stops.values())[stop]})

    def slider(self, stop: int = 0) -> Slider:
        return Slider("stop", self.control, dict(enumerate(self.stops)), min(stop, len(self.stops) - 1))

    def feedback(self, guess: int) -> str:
        """What stands before the answer."""
        return "Right." if guess == self.right else f"The answer: {self.guesses[self.right]}."


LETTERS = "abc"  # of the guesses, in a link

_CASES: dict[str, dict[str, Any]] = {
    "Plenty of data": {"data": "risk", "rows": 200_000, "ratio": 5},
    "Small sample": {"data": "risk"},
    "Wrong model": {"data": "interaction"},
    "One full tree": {"model": "tree", "rows": 20_000, "prevalence": 0.02, "ratio": 50},
}

STEPS = (
    Step(
        "What downsampling throws away",
        "Rare events give you a few positives in a sea of negatives. To train faster, people keep every positive "
        "and drop most of the negatives. The line is where the model says 50%.",
        "When negatives are dropped, how many new rows will the model call positive?",
        ("Fewer", "The same number", "More"),
        2,
        "With fewer negatives pushing back, the boundary moves into their territory. The world has not changed, "
        "but the model now believes that positives are common.",
        {"rows": 2_500, "prevalence": 0.05, "noise": 0, "strategy": "none"},
        "Keep 1 negative in",
        {amount(ratio): {"ratio": ratio} for ratio in (1, 2, 3, 5, 10, 20, 50)},
        5,
        pictures.rows,
    ),
    Step(
        "What it does to the predictions",
        "This is what the model predicts for new rows. A good model's mean prediction equals the true rate. "
        "Drag the slider to drop negatives.",
        "At 1 negative in 50, what has gone wrong?",
        ("The probabilities", "The ranking", "Both"),
        0,
        "The mean prediction climbs to several times the true rate, while the AUC barely moves. "
        "That is why the fault gets past a check that looks only at ranking.",
        {"strategy": "none"},
        "Keep 1 negative in",
        {amount(ratio): {"ratio": ratio} for ratio in (1, 2, 3, 5, 7, 10, 20, 30, 50)},
        8,
        pictures.inflation,
    ),
    Step(
        "One shift repairs them",
        "Keeping a share β of the negatives multiplies every row's odds by 1/β. To undo it, add ln β to the "
        "log-odds. But β has to be the right one.",
        "Negatives kept, divided by what, is β?",
        ("All rows", "All negatives", "It makes no difference"),
        1,
        "With that β, the mean lands on the true rate. Dividing by all rows is a common mistake: "
        "it corrects too much, and the predictions come out too low.",
        {"prevalence": 0.3},
        "Correction",
        {STRATEGIES[key].title: {"strategy": key} for key in ("none", "rough-beta", "prior")},
        2,
        pictures.shift,
    ),
    Step(
        "Class weights are the same bias",
        "A class weight w makes each positive count w times in training. The upper model keeps 1 negative in 2 "
        "and uses a weight. The lower one only drops negatives.",
        "Ratio 2 with a weight of 5 inflates the scores like which ratio alone?",
        ("2", "7", "10"),
        2,
        "Each multiplies the odds, so their shifts in log-odds add up: ln 2 + ln 5 = ln 10. "
        "A correction has to undo both.",
        {"ratio": 2},
        "Positive class weight",
        {amount(weight): {"positive_weight": weight} for weight in (1, 2, 3, 5, 10, 20)},
        3,
        pictures.weights,
    ),
    Step(
        "Why the slopes move",
        "The formula says that sampling moves only the intercept. Here the true model is known, and each thin line "
        "is a fresh data set. With plenty of rows and the right model, the slopes only get noisier.",
        "The model leaves out an interaction. What do its slopes do as negatives are dropped?",
        ("They stay", "They only get noisier", "They drift"),
        2,
        "The best wrong model depends on the mix of classes. Reweighting restores that mix, at the price of noise. "
        "Slopes also shrink if a penalty weighs more on fewer rows, and grow if a small sample overfits.",
        {"strategy": "none"},
        "Case",
        {
            "Right model": {"data": "clicks", "rows": 300_000},
            "Strong penalty": {"data": "risk", "rows": 100_000, "penalty": "l2", "C": 0.001},
            "Small sample": {"data": "risk"},
            "Wrong model": {"data": "interaction"},
            "Wrong model, reweighted": {"data": "interaction", "strategy": "reweight"},
        },
        3,
        pictures.drifting,
        "drift",
    ),
    Step(
        "Two tempting shortcuts",
        "Some solvers penalise the intercept like any coefficient. Some people skip fitting it, and set it to "
        "ln(true rate). Try both.",
        "What does an L1 penalty do to the intercept at high ratios?",
        ("Nothing", "Sticks it at zero", "Repairs it"),
        1,
        "Nearly constant noise features take over the intercept's job. Those same features make the "
        "fixed intercept look right. Take them away, and it predicts too high.",
        {"data": "clicks", "strategy": "none"},
        "Intercept",
        {
            "Free": {},
            "Penalised": {"penalize_intercept": True},
            "Fixed": {"strategy": "fixed-intercept"},
            "Fixed, no noise features": {"strategy": "fixed-intercept", "noise": 0},
        },
        1,
        pictures.shortcuts,
        "drift",
    ),
    Step(
        "Where the formula fails",
        "The shift is exact only if the model has the sample's own probabilities right. On the dashed line, "
        "what is predicted is what happens.",
        "With about fifty positives and twelve features, is the shift enough?",
        ("It is enough", "The scores stay too extreme", "The scores stay too timid"),
        1,
        "A small sample overfits, and no shift changes a slope. A wrong model fits different slopes to the sample. "
        "A full tree says only 0 or 1, which no shift can move.",
        {},
        "Case",
        _CASES,
        1,
        pictures.failures,
    ),
    Step(
        "What to do in practice",
        "Split first, and sample only the training rows. Count β. Correct, then check on rows at the natural rate. "
        "The chart shows what each ratio costs against training on every row, and the ring marks the advice.",
        "What is best for the small sample, which was cut to 1:1?",
        ("Prior correction", "Reweighting", "Dropping fewer negatives"),
        2,
        "With few rows there is little time to save and much to lose. With plenty of data, prior correction is "
        "enough. A wrong model needs reweighting, and a full tree needs a calibrator and milder sampling.",
        {},
        "Case",
        _CASES | {"Wrong model": {"data": "interaction", "ratio": 20}},
        1,
        pictures.advised,
        "compare",
    ),
    Step(
        "Looking past the average",
        "These are real flights, and the model predicts which are cancelled. Each dot is the mean prediction "
        "divided by the true rate, on days of one temperature (°F). In the grey band, it is close enough.",
        "After reweighting, the mean over all flights is right. Is it right in all weathers?",
        ("Yes", "No"),
        1,
        "A correction for the sampling knows nothing of the weather, so errors that cancel on average stay. Before "
        "you sign a model "
        "off, check it in each segment that someone will use it for.",
        {"data": "flights"},
        "Correction",
        {STRATEGIES[key].title: {"strategy": key} for key in ("none", "prior", "reweight")},
        2,
        pictures.segments,
    ),
    Step(
        "Choosing which negatives to keep",
        "Negatives need not be drawn at random. A quick first model can find the hard ones, which look like "
        "positives. You can keep those more often, and weight each row by one over its chance.",
        "With the same 1 negative in 50 kept, which sample gives the better model?",
        ("A random one", "The hard negatives", "Both alike"),
        1,
        "The boundary is decided by the rows near it. Hard negatives keep those, so the model comes closer to the "
        "one trained on every row, and varies far less by chance. The price is the first model, and a score "
        "for every row.",
        {"rows": 10_000, "prevalence": 0.05, "noise": 0, "ratio": 50, "strategy": "reweight"},
        "Sampler",
        {SAMPLERS[key].label: {"sampler": key} for key in ("undersample", "hard")},
        1,
        pictures.hard,
        "compare",
    ),
)


def _frame(choices: Choices) -> Iterator[Frame]:
    step = STEPS[choices.view.step - 1]
    figure, finding = step.show(step.settings(step.slider(choices.view.stop).value))
    yield {"lesson": figure, "finding": finding} | COMPLETE


PAGE = Page(
    "lesson",
    "Lesson",
    "The whole idea in ten steps.",
    (SLIDERS, Slot("lesson", "chart"), Slot("finding", "text")),
    ("stop",),
    ("stop",),
    ("step", "stop"),
    _frame,
)
