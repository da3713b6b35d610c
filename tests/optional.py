"""The large packages of requirements-integration.txt."""

import os
from importlib import import_module

import pytest


def optional(name):
    """In CI, one that is missing fails its tests instead of skipping them."""
    if os.environ.get("CI"):
        return import_module(name)
    return pytest.importorskip(name, reason=f"{name} is not installed: see requirements-integration.txt")
