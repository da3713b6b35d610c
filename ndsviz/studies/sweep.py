"""Many fits as one job: reported as it goes, and run through joblib."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from ndsviz.pacing import watcher
from ndsviz.studies import failures
from ndsviz.studies.setup import Setup

T = TypeVar("T")

_on_cluster: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()  # Dask frees a table's copies when its future goes


def sweep(task: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> list[T]:
    """The results of `task(*job)`, where each job starts with a setup.

    It runs here, unless `joblib.parallel_config` names a backend.
    """
    try:
        parallel = Parallel(return_as="generator")
    except ValueError:  # some cluster backends can only return everything at once
        parallel = Parallel()
    backend = get_active_backend()[0]
    spread = hasattr(backend, "client") and backend.effective_n_jobs(parallel.n_jobs) > 1  # or else they run here
    client = backend.client if spread else None
    calls = [delayed(_run)(task, *_parted(setup, client), *rest) for setup, *rest in jobs]
    results: list[T] = []
    for result, failed in watcher().fits(parallel(calls), len(jobs)):
        failures.report(failed)
        results.append(result)
    return results


def _parted(setup: Setup, client: Any) -> tuple[Setup, Any]:
    """On a Dask cluster, the setup without its table, and the future of that table, which is sent once."""
    if client is None or setup.table is None:
        return setup, None
    future = _on_cluster.get(setup.table)
    if future is None or future.client is not client:
        future = _on_cluster[setup.table] = client.scatter(setup.table, broadcast=True, hash=False)
    return setup.but(table=None), future


def _run(task: Callable[..., T], setup: Setup, table: Any, *args: Any) -> tuple[T, failures.Failures]:
    with failures.collected() as failed:
        return task(setup if table is None else setup.but(table=table), *args), failed
