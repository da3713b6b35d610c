"""Any combination of settings gives a result or a plain message."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

import pytest
from app_driver import frame, visit
from hypothesis import given, settings
from hypothesis import strategies as st

from ndsviz import Settings
from ndsviz.app.navigation import PAGES
from ndsviz.cli import main
from ndsviz.options import options_of, spell
from ndsviz.present.view import View
from ndsviz.studies.decisions import Stakes

# Sizes stay small so that the test is quick; the benchmarks cover the large ones.
SMALL = {"rows": [200, 500, 2500], "trees": [5], "rounds": [5], "repeats": [1, 2], "folds": [2, 3]}
SMALL["data"] = ["gaussian", "clicks", "risk", "interaction"]


def values(option):
    if isinstance(option.default, bool):
        return st.booleans()
    if option.longest:
        return st.sampled_from(["$", "<b>*_", "EUR"])
    ends = list(option.choices()) if option.choices else [*option.within, *([option.word] if option.word else [])]
    if isinstance(option.default, tuple):
        return st.lists(st.sampled_from(ends), max_size=3).map(tuple)
    return st.sampled_from([*ends, *option.stops[2::4]])


def links(*holders):
    options = {name: option for holder in holders for name, option in options_of(holder).items()}
    small = {name: st.sampled_from(SMALL[name]) for name in options if name in SMALL}
    others = {name: values(option) for name, option in options.items() if name not in SMALL}
    return st.fixed_dictionaries(small, optional=others).map(lambda link: {k: spell(v) for k, v in link.items()})


@pytest.mark.parametrize("page", PAGES)
@settings(max_examples=15)
@given(links(Settings, View, Stakes))
def test_pages(page, link):
    app = visit(page, **link)
    assert app.subheader or app.warning or app.info or frame(app)["complete"]


@settings(max_examples=100)
@given(links(Settings), st.booleans())
def test_run(link, recommend):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = main(["run", "--json", *["--recommend"] * recommend, *(f"--{k}={v}" for k, v in link.items())])
    if code:
        assert code == 2 and err.getvalue().startswith("ndsviz: ") and not out.getvalue()
    else:
        assert 0 <= json.loads(out.getvalue(), parse_constant=pytest.fail)["strategies"]["none"]["mean_prediction"] <= 1
