"""`python -m ndsviz` is the `ndsviz` command."""

from ndsviz.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
