"""The correction as a formula with the current numbers in it, and as code to take home."""

import math

import numpy as np
import streamlit as st

from ndsviz.app import cards, show
from ndsviz.engine.calibration import Shift
from ndsviz.engine.newton import sigmoid, to_logits
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import formulas, handover, snippets
from ndsviz.settings import Settings
from ndsviz.studies.workbench import train
from ndsviz.words import listing, percent

_P, _S = r"\operatorname{logit} p", r"\operatorname{logit} s"


def formula(settings: Settings) -> None:
    predictor, strategy = train(settings), STRATEGIES[settings.strategy]
    correction, (positive, negative) = predictor.correction, predictor.job.weights
    show.text(strategy.explanation)
    if settings.strategy == "none":
        show.caption("Prior correction would apply this:")
    if _by_pilot(settings):
        piloted = rf"{_S} + \operatorname{{logit}} \text{{pilot}}(x)"
        st.latex(rf"p = f({piloted})" if strategy.holdout else rf"{_P} = {piloted} - \ln w")
        show.caption("Under local case-control each row has its own shift: the pilot model's log-odds.")
        return
    if predictor.job.even:
        how = "an offset of ln(β/π)" if predictor.job.even == "offset" else "a weight of β/π on each negative"
        show.caption(f"Rows were kept with unequal chances π, which {how} evens out in training.")
    elif settings.strategy == "none" and SAMPLERS[settings.sampler].piloted:
        show.caption("It would first even out the rows' unequal chances, in a fit of its own.")
    if settings.strategy in ("prior", "none"):
        beta, weight = predictor.counts.beta, predictor.weight
        shift = Shift.undoing(beta, weight).by
        st.latex(
            rf"\begin{{aligned}} {_P} &= {_S} + \ln\beta - \ln w \\ "
            rf"&= {_S} + \ln {beta:.4g} - \ln {weight:.4g} \\ &= {_S} {shift:+z.3f} \end{{aligned}}"
        )
        show.caption(
            f"s is the raw score and p the probability. A raw score of 50% means {percent(1 / (1 + math.exp(-shift)))}."
        )
    elif strategy.weights and correction == Shift():
        st.latex(rf"p = s, \quad \text{{each negative weighs }} {negative / positive:.4g}")
    elif isinstance(correction, Shift):
        slope, score = "" if correction.slope == 1 else rf"{correction.slope:.5g}\,", _S
        if math.isfinite(correction.bound):
            score = rf"\operatorname{{clip}}({_S}, -{correction.bound:.5g}, {correction.bound:.5g})"
        st.latex(rf"{_P} = {slope}{score} {correction.by:+z.4f}")
        ends = sigmoid(correction(to_logits(np.array([0, 0.5, 1]))))
        show.caption(f"Raw scores s of 0, 0.5 and 1 become {listing(map(percent, ends))}.")
    else:
        st.latex(rf"p = f(s), \quad f \text{{ rising through {len(correction.scores)} points}}")


def take_home(settings: Settings) -> None:
    correction = train(settings).correction
    if _by_pilot(settings):
        show.text("This correction depends on each row's features, so it is no formula of the score alone.")
    elif correction == Shift():
        show.text("With these settings nothing is done to the scores after training.")
    else:
        cards.fix(formulas.Fix((correction,)))
    if settings.classifier:
        st.code(handover.python(settings, settings.plan), "python", wrap_lines=True)
        return
    st.caption("A script that reproduces this experiment")
    st.code(snippets.script(settings), "python", wrap_lines=True)


def _by_pilot(settings: Settings) -> bool:
    return SAMPLERS[settings.sampler].local and settings.strategy != "full"
