"""Commands write UTF-8 whatever the locale's encoding is."""

import os
import subprocess
import sys

import pytest

LABEL = "zrezygnował"


def run_in_legacy_locale(*arguments):
    """Run `ndsviz` with Windows-1252 streams, and fail if it opens a text file without an encoding."""
    options = ["-X", "warn_default_encoding", "-W", "always::EncodingWarning"]
    result = subprocess.run(
        [sys.executable, *options, "-m", "ndsviz", *map(str, arguments)],
        env=os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"},
        capture_output=True,
        encoding="utf-8",
    )
    encoding_warnings = [line for line in result.stderr.splitlines() if "EncodingWarning" in line]
    assert [line for line in encoding_warnings if "site-packages" not in line] == []
    return result


@pytest.fixture
def table_path(customers, tmp_path):
    customers.replace({"churn": {"yes": LABEL}}).to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_help_is_utf8():
    assert "β" in run_in_legacy_locale("correct", "--help").stdout


def test_errors_are_utf8(table_path):
    assert f"“{LABEL}”" in run_in_legacy_locale("run", "--data", table_path, "--positive", "other").stderr
    assert LABEL in run_in_legacy_locale(LABEL).stderr


def test_generated_code_and_report_are_utf8(table_path):
    report_path = table_path.with_name("report.html")
    result = run_in_legacy_locale("tune", "--data", table_path, "--samplers", "undersample", "-o", report_path)
    assert f"positive='{LABEL}'" in result.stdout
    report = report_path.read_text(encoding="utf-8")
    assert LABEL in report
    assert '<meta charset="utf-8">' in report
