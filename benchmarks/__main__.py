"""Print the tables of docs/performance.md. Name parts to run only those."""

import argparse
from importlib import import_module

PARTS = ("sliders", "site", "studies", "library", "files", "sizes", "classroom")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
for part in parser.parse_args().parts or PARTS:
    if part not in PARTS:
        parser.error(f"there is no part {part!r}")
    print(f"\n## {part.capitalize()}\n")
    for at, row in enumerate(import_module(f"benchmarks.{part}").run()):
        print("| " + " | ".join(row) + " |", flush=True)
        if at == 0:
            print("|---" * len(row) + "|")
