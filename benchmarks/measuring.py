"""Made-up files, and the time and peak memory of a process."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv as arrow_csv
from scipy.special import expit

COMMAND = (sys.executable, "-m", "ndsviz")


def write_table(
    path: Path,
    rows: int,
    numbers: int = 20,
    levels: Sequence[int] = (3, 4, 5, 8, 12, 20, 30, 50, 200),
    rate: float = 0.03,
) -> Path:
    """Numbers, one of them with gaps; categories with these many levels; and the outcome `y`. No two rows are alike."""
    random = np.random.default_rng(0)
    x = random.standard_normal((numbers, rows)).round(3)
    columns = {f"n{at}": pa.array(each, mask=(random.random(rows) < 0.05) & (at == 1)) for at, each in enumerate(x)}
    for at, count in enumerate(levels):
        columns[f"c{at}"] = pa.array([f"v{each}" for each in range(count)]).take(random.integers(count, size=rows))
    columns["y"] = pa.array((random.random(rows) < expit(np.log(rate) - 0.5 + x[0])).astype(int))
    arrow_csv.write_csv(pa.table(columns), path, arrow_csv.WriteOptions(quoting_style="none"))
    return path


def write_scores(path: Path, rows: int) -> Path:
    random = np.random.default_rng(0)
    score = random.beta(2, 4, rows).round(6)
    label = (random.random(rows) < 0.2 * score / (0.2 * score + 1 - score)).astype(int)
    arrow_csv.write_csv(pa.table({"id": np.arange(rows), "score": score, "label": label}), path)
    return path


def peak_megabytes(pid: int) -> float:
    """Linux keeps the peak; elsewhere this is the memory in use now."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    with suppress(psutil.Error):
        return psutil.Process(pid).memory_info().rss / 2**20
    return 0


def process(*command: object, allowed: Sequence[int] = (0,)) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    started, peak = time.perf_counter(), 0.0
    child = subprocess.Popen([str(each) for each in command], stdout=subprocess.DEVNULL)
    while child.poll() is None:
        peak = max(peak, peak_megabytes(child.pid))
        time.sleep(0.01)
    if child.returncode not in allowed:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - started, peak


def cell(seconds: float, megabytes: float) -> str:
    return f"{seconds:.1f} s, {megabytes:,.0f} MB"
