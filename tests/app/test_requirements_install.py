"""The dashboard runs from a checkout with only `requirements.txt` installed, as on Streamlit Community Cloud."""

import re
import subprocess
import venv
from importlib.metadata import distributions
from pathlib import Path

import pytest
from browser_driver import download, settle
from playwright.sync_api import expect

from benchmarks.browser import CHART, ROOT, served


def normalize_name(name):
    return re.sub(r"[-_.]+", "-", name).lower()


@pytest.fixture
def python_path(tmp_path):
    """The interpreter of a virtual environment that links to the pinned distributions, and has no others."""
    builder = venv.EnvBuilder(symlinks=True)
    builder.create(tmp_path / "venv")
    executable = builder.ensure_directories(tmp_path / "venv").env_exe
    code = "import sysconfig; print(sysconfig.get_path('purelib'))"
    site_packages = Path(subprocess.check_output([executable, "-c", code], text=True).strip())

    requirements = (ROOT / "requirements.txt").read_text(encoding="utf-8")
    pinned_names = {normalize_name(name) for name in re.findall(r"^([\w.-]+)==", requirements, re.MULTILINE)}
    for distribution in distributions():
        if normalize_name(distribution.name) not in pinned_names:
            continue
        for entry in {path.parts[0] for path in distribution.files} - {"..", "__pycache__"}:
            if not (site_packages / entry).exists():
                (site_packages / entry).symlink_to(distribution.locate_file(entry))
    return executable


def test_tables_and_report_need_no_installed_ndsviz(python_path, visitor, tmp_path):
    metadata_check = [python_path, "-c", "import importlib.metadata; importlib.metadata.version('ndsviz')"]
    assert b"PackageNotFoundError" in subprocess.run(metadata_check, cwd=tmp_path, capture_output=True).stderr

    with served([python_path, "-m", "streamlit", "run", str(ROOT / "app.py")], tmp_path) as server:
        page = visitor(server.url + "/decisions?data=health&repeats=2")
        page.wait_for_selector(CHART)
        settle(page)
        expect(page.locator(".ndsviz-table")).to_be_visible()
        report = download(page, page.get_by_role("button", name="Download report"))
        assert "made with ndsviz " in report.path().read_text(encoding="utf-8")
        page.close()
