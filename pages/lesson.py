"""A guided lesson: one idea, one chart and one control a step."""

import streamlit as st

from ndsviz.app import navigation, shell, show, state, widgets
from ndsviz.app.live import Live
from ndsviz.options import options_of
from ndsviz.present.choices import Choices
from ndsviz.present.pages.lesson import LETTERS, PAGE, STEPS
from ndsviz.settings import Settings


def guess_at(number: int) -> int | None:
    return next((LETTERS.index(each[-1]) for each in state.view().guesses if each[:-1] == str(number)), None)


def turn_to(number: int) -> None:
    """A step that was answered opens on the picture that its answer speaks of."""
    state.choose(step=number, stop=0 if guess_at(number) is None else STEPS[number - 1].reveal)


def predict(guess: int) -> int:
    others = [each for each in state.view().guesses if each[:-1] != str(view.step)]
    state.visit().choose(guesses=[*others, f"{view.step}{LETTERS[guess]}"], stop=step.reveal)
    return guess


with shell.page():
    view = state.view()
    step = STEPS[view.step - 1]
    slider = step.slider(view.stop)

    with st.container(horizontal=True, vertical_alignment="center"):
        show.answer(f"{view.step} of {len(STEPS)}. {step.title}")
        st.button("Back", "back", on_click=turn_to, args=[view.step - 1], disabled=step is STEPS[0])
        st.button("Next", "next", on_click=turn_to, args=[view.step + 1], disabled=step is STEPS[-1], type="primary")

    words, picture = st.columns([2, 3], gap="medium")
    with words:
        show.text(step.text)
        with st.container(border=True):
            guess = guess if (guess := guess_at(view.step)) in range(len(step.guesses)) else None
            st.radio(
                f"**Predict:** {show.plain(step.question)}",
                range(len(step.guesses)),
                guess,
                step.guesses.__getitem__,
                key=widgets.control("guess", guess, guess, predict, view.step).key,
                horizontal=sum(map(len, step.guesses)) < 40,
            )
        if guess is not None:
            tell = st.success if guess == step.right else st.info
            tell(f"**{show.plain(step.feedback(guess))}** {show.plain(step.answer)}")
        with st.container(horizontal=True, vertical_alignment="center"):
            link = state.visit().link.shortest
            own = {name: value for name, value in link.items() if name not in options_of(Settings)}
            navigation.link(step.page, "Open in the dashboard", step.settings(slider.value).changes() | own)
            widgets.switch("presenter", view.presenter)
    with picture:
        Live(PAGE, Choices.of(Settings.of(), step=view.step, stop=slider.value), [slider]).show()
