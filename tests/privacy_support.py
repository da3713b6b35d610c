"""Tables with recognisable level names, and a search of every byte of a shared file."""

import base64
import gzip
import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

_GZIP_BASE64 = re.compile(r"H4sI[A-Za-z0-9+/]{16,}={0,2}")
_LEVEL_MARKER = re.compile(r"zq\d{3}qz", re.IGNORECASE)


def format_level(number, template="Agent {}"):
    return template.format(f"Zq{number:03}qz")


def make_scores(seed, column="handled_by", level_count=60, row_count=20_000, shifted=(), template="Agent {}"):
    """Return calibrated scores `p`, except that the levels numbered in `shifted` have 6 times the odds."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(-2.5, 1, row_count)
    numbers = rng.integers(level_count, size=row_count)
    labels = rng.random(row_count) < expit(logits + np.log(6) * np.isin(numbers, shifted))
    levels = [format_level(number, template) for number in numbers]
    return pd.DataFrame({column: levels, "p": expit(logits), "y": labels.astype(int)})


def decode_text(text):
    """Return `text` unescaped, with its gzip and base64 payloads decoded."""
    payloads = [gzip.decompress(base64.b64decode(payload)).decode() for payload in _GZIP_BASE64.findall(text)]
    return "\n".join([html.unescape(_GZIP_BASE64.sub("", text)), *map(decode_text, payloads)])


def read_output(path: Path):
    """Return the decoded text of a file, or of all files in a directory."""
    paths = sorted(path.rglob("*")) if path.is_dir() else [path]
    return "\n".join(decode_text(file.read_text("utf-8")) for file in paths if file.is_file())


def find_level_numbers(text):
    """Return the numbers of the real level names in `text`."""
    return {int(marker[2:-2]) for marker in _LEVEL_MARKER.findall(decode_text(text))}
