"""Put the site into a folder, whole or not at all, and beside whatever else is there."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ndsviz.app.supplying import PARAMETERS, table_and_model
from ndsviz.data.description import Description
from ndsviz.errors import Problem
from ndsviz.files.replacing import replacing
from ndsviz.numpydoc import sharing
from ndsviz.pacing import ProgressBar, watched_by, watcher
from ndsviz.present import report
from ndsviz.present import site as static
from ndsviz.present.choices import OPTIONS, Choices, among
from ndsviz.settings import Settings
from ndsviz.studies import failures
from ndsviz.studies.decisions import Stakes
from ndsviz.words import listing, quoted


def publish(choices: Choices, folder: Path) -> Path:
    """All is fitted before anything is written, and the old site's files go only once no page needs them."""
    try:
        _require_ours(folder)
        with failures.collected() as failed, threadpool_limits(1, "blas"):  # most fits are too small for threads
            built = static.build(choices)
        _require_ours(folder)
        (folder / static.ASSETS).mkdir(parents=True, exist_ok=True)
        with ExitStack() as pages:  # they take their places together, once all is written
            for name, content in built.files.items():
                with ExitStack() as asset:
                    stream = (pages if name in static.PAGE_FILES else asset).enter_context(replacing(folder / name))
                    stream.write(content)
                    stream.flush()
        for path in (folder / static.ASSETS).glob("*.js"):
            stale = f"{static.ASSETS}/{path.name}" not in built.files and path.is_file()
            if stale and path.name == static.asset_name(path.read_bytes()):
                path.unlink()
    except OSError as error:
        raise Problem(f"{error.filename or folder} cannot be written: {error.strerror or error}.") from None
    for note in [*built.notes, *failures.described(failed)]:
        watcher().guessed(note)
    return folder / static.PAGE_FILES[0]


def _require_ours(folder: Path) -> None:
    nearest = next(
        each for each in (folder / static.ASSETS, folder, *folder.absolute().parents) if os.path.lexists(each)
    )
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise Problem(f"{folder} cannot be written: {nearest} is not a folder that you may write in.")
    pages = [path for name in static.PAGE_FILES if os.path.lexists(path := folder / name)]
    if foreign := [
        quoted(each.name) for each in pages if not (each.is_file() and static.MARK.encode() in each.read_bytes())
    ]:
        raise Problem(
            f"{folder} holds {listing(foreign)}, which ndsviz did not write and will not replace. "
            "Choose another folder."
        )


@sharing(table=PARAMETERS)
def site(
    frame: Any,
    target: str,
    folder: str | os.PathLike[str],
    *,
    model: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    kept: float = 1.0,
    positive: Any = None,
    true_rate: float | None = None,
    drop: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
) -> Path:
    """Write the dashboard's pages, on a data frame and a model, as static files that need no server.

    They hold aggregates and no row. Levels of people, and of text with 20 levels or more, are numbered unless `keep`
    names the column. A slow model gets fewer stops.

    Parameters
    ----------
    {table}
    folder : str or path
        It is made if need be. An earlier site in it is replaced, and no other file is touched.
    settings : mapping, optional
        What the pages open on, under the names of a link, such as `{"ratio": 20, "miss_cost": 500}`.

    Returns
    -------
    pathlib.Path
        The site's first page.
    """
    allowed = [*among(OPTIONS, Settings), *report.VIEWED, *among(OPTIONS, Stakes)]
    if not isinstance(folder, str | os.PathLike) or not isinstance(settings, Mapping | None):
        raise Problem("folder must be a path, and settings a mapping such as {'ratio': 20}.")
    if unknown := [quoted(name) for name in settings or {} if name not in allowed or name == "data"]:
        raise Problem(f"A site has no setting {listing(unknown)}.")
    values = {name: OPTIONS[name].parse(name, given) for name, given in (settings or {}).items()}
    rows = Description(groups, time, sample_weight, kept, positive)
    table, classifier = table_and_model(frame, target, model, rows, true_rate, drop, keep)
    chosen = Settings.of(table, classifier, **among(values, Settings))
    for name in values:
        if why := chosen.unused(name):
            raise Problem(f"The setting {quoted(name)} would have no effect. {why}")
    try:
        with watched_by(ProgressBar()):
            return publish(Choices.of(chosen, **values), Path(folder))
    finally:
        chosen.store.clear()
