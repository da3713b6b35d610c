"""Where a command's output goes."""

import io
import os
import signal
import subprocess
import sys

import pytest

from ndsviz.cli import main

BEFORE, AFTER = "a,p\n1,0.5\n", "a,p,p_corrected\n1,0.5,0.2\n"
posix = pytest.mark.skipif(os.name != "posix", reason="permissions, links and signals")


@pytest.fixture
def correct(tmp_path, command):
    (tmp_path / "in.csv").write_text(BEFORE)
    return lambda output, **how: command("correct", tmp_path / "in.csv", "--score=p", "--kept=.25", "-o", output, **how)


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_permissions_stay_and_a_link_is_followed(tmp_path, correct, mode):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch()
    real.chmod(mode)
    link.symlink_to("real.csv")
    correct(link)
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, AFTER, mode)


def test_an_error_names_the_output(tmp_path, correct, monkeypatch):
    def full(partial, _):
        raise OSError(28, "No space left on device", str(partial))

    monkeypatch.setattr(os, "replace", full)
    assert "out.csv cannot be written: No space left" in correct(tmp_path / "out.csv", fails=True)
    assert os.listdir(tmp_path) == ["in.csv"]


@posix
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_signal_leaves_nothing_behind(tmp_path, name):
    script = f"""
import pathlib, signal, sys
from ndsviz.cli.shared import whole_or_nothing
signal.signal(signal.{name}, signal.SIG_DFL)
with whole_or_nothing(pathlib.Path(sys.argv[1]), None):
    signal.raise_signal(signal.{name})
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "out.csv"])
    assert (done.returncode, os.listdir(tmp_path)) == (128 + getattr(signal, name), [])


def test_standard_input_and_output(monkeypatch, capsys, command, customers):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(BEFORE.encode())))
    assert main(["correct", "-", "--score=p", "--kept=.25", "-o", "-"]) == 0
    out, err = capsys.readouterr()
    assert out == AFTER and "Corrected 1" in err
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(customers.to_csv(index=False).encode())))
    assert command("run", "--data", "-", "--target=churn", "--json")["rows"] == 2000
