import re
import webbrowser
from pathlib import Path

from pytest import approx


def test_the_python_page_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    opened, names = [], {}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(webbrowser, "open", opened.append)
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert names["p"].mean() == approx(names["y_new"].mean(), rel=0.15)
    assert names["served"].score_corrected.mean() == approx(names["training"].y.mean(), rel=0.1)
    assert names["served"].score.mean() > 2 * names["training"].y.mean() and names["tuned"].strategy == "prior"
    assert opened == [names["dashboard"].url] and "stopped" in repr(names["dashboard"])
