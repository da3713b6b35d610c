"""Timings beside plain baselines, in one run: `python -m benchmarks`."""
