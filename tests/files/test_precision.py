"""An `Encoder` of pickle format 1 needs its columns at the precision that it was fitted on."""

import pickle
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import ndsviz


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_format_1_encoder_gives_the_same_features():
    # An encoder fitted at commit 4e029ae, its columns, and the features that it gave there.
    encoder, columns, expected = pickle.loads(Path(__file__).with_name("encoder_format_1.pickle").read_bytes())
    assert encoder.transform(pd.DataFrame(columns)) == approx(expected, abs=1e-12)


def test_new_encoder_keeps_fractions_of_a_second_after_pickling():
    table = pd.DataFrame({"time": pd.date_range("2026-03-01", periods=20, freq="ms")})
    encoder = pickle.loads(pickle.dumps(ndsviz.Encoder(["time"]).fit(table)))
    assert len(set(encoder.transform(table)[:, 0])) == len(table)
