"""`compare`: the library's harness, with Python's callables and executors."""

import contextlib
import functools
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._arrays import PATH_TYPES, Array, Elements, Path, count, group_named, numbers, thread_count
from ._datasets import Trial, shaped
from ._models import Graph, Variant, variant
from ._results import Comparison, Solution, warn

Method: TypeAlias = str | Callable[[Trial], Elements | Solution]
_Named: TypeAlias = list[tuple[str, Method]]
_Key: TypeAlias = tuple[int, float, float, int, int]

# Enough to keep a large cluster busy, and few enough for any scheduler.
_MAX_TASKS = 1000
_RETRIES = 2


def compare(
    group: str | None = None,
    n: int | Iterable[int] = (),
    p: float | Iterable[float] = (),
    sigma: float | Iterable[float] = (),
    *,
    methods: Method | Iterable[Method] | Mapping[str, Method] = _native.DEFAULT_METHODS,
    trials: int = _native.DEFAULT_TRIALS,
    graph: Graph = "erdos-renyi",
    noise: str = "gaussian",
    outlier_rate: float = 0.0,
    seed: int = 0,
    shard: str | None = None,
    merge: Path | Iterable[Path] = (),
    output: Path | None = None,
    plot: Path | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Comparison:
    """Runs methods on the same random instances, at every combination of `n`, `p` and `sigma`.

    Every result but the times is the same on any executor and any number of threads. `group`,
    `graph`, `noise`, `outlier_rate` and `seed` are as for `simulate`.

    Args:
        methods: Names of built-in methods, and callables; or a dict that names each. A callable
            takes a `Trial` and returns one element per node, or a `Solution`. If it raises, it has
            failed that trial, which is counted.
        trials: The instances per setting.
        shard: "I/N" runs only part I of N.
        merge: Tables written by `output`, whose trials are included and not run again. Without a
            `group`, they are only summarised.
        output: Where to write a row per trial and method.
        plot: Where to draw loss against noise, as SVG.
        threads: By default one per core, or one per task of an executor.
        executor: Any `concurrent.futures.Executor`, such as Dask's `Client.get_executor()`.

    Warns:
        SynchWarning: If trials failed, did not converge or had a disconnected graph.
    """
    threads, files = thread_count(threads), (output, plot)
    merge = [merge] if isinstance(merge, PATH_TYPES) else list(merge)
    if group is None and not merge:
        raise TypeError("give group, n, p and sigma, or tables to merge")
    inputs = [*merge, graph] if isinstance(graph, PATH_TYPES) else merge
    batches = [_native.open_study(merge, inputs, files)]
    if group is not None:
        model, named = variant(group, graph, noise, outlier_rate, seed), _named(methods)
        sizes = [count("n", size) for size in _listed(n)]
        grid = sizes, _listed(p), _listed(sigma), count("trials", trials)
        keys = _native.plan_study(model, named, grid, shard, batches[0])
        if executor is None:
            batches.append(_run(model, named, threads, keys))
        else:
            batches += _run_on(executor, functools.partial(_run, model, named, threads or 1), keys)
    summary, records, table = _native.summarise(batches, files)
    result = Comparison(summary | {"trials": records, "_table": table})
    warn(result.warnings)
    return result


def _listed(values: Any) -> list[Any]:
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]


def _named(methods: Any) -> _Named:
    if isinstance(methods, str):
        methods = [name.strip() for name in methods.split(",")]
    if isinstance(methods, Mapping):
        named = list(methods.items())
    else:
        named = [(_name(method), method) for method in _listed(methods)]
    for _, method in named:
        if not isinstance(method, str) and not callable(method):
            raise TypeError(f"a method is {method!r}; it must be a name or a callable")
    return named


def _name(method: Any) -> str:
    if isinstance(method, str):
        return method
    function = method.func if isinstance(method, functools.partial) else method
    return str(getattr(function, "__name__", type(function).__name__))


def _run(model: Variant, named: _Named, threads: int | None, keys: Sequence[_Key]) -> str:
    methods = [
        (name, method if isinstance(method, str) else functools.partial(_call, method))
        for name, method in named
    ]
    return _native.run_trials(model, methods, keys, threads)


def _call(method: Callable[[Trial], Any], fields: dict[str, Any], key: _Key) -> Array:
    n, p, sigma, number, seed = key
    trial = Trial(**shaped(fields), n=n, p=p, sigma=sigma, number=number, seed=seed)
    result, group = method(trial), group_named(trial.group)
    if isinstance(result, Solution):
        # Edge arrays leave out the nodes that have no edge, for which any element will do.
        identities = np.tile(np.eye(group.dim, dtype=result.elements.dtype).ravel(), n)
        solution, result = result, group.shaped(identities)
        result[solution.nodes] = solution.elements
    return group.flattened("the result", numbers("the result", result))


def _run_on(executor: Executor, run: Callable[[list[_Key]], str], keys: list[_Key]) -> list[str]:
    futures: list[Future[str]] = []

    def submit(task: list[_Key]) -> Future[str]:
        futures.append(executor.submit(_run_task, run, task, uuid.uuid4().hex))
        return futures[-1]

    def result(task: list[_Key], future: Future[str]) -> str:
        # Dask's executor fails a task whose worker is lost just as its result is fetched.
        for _ in range(_RETRIES):
            with contextlib.suppress(Exception):
                return future.result()
            future = submit(task)
        return future.result()

    size = 1 + len(keys) // _MAX_TASKS
    tasks = [keys[start : start + size] for start in range(0, len(keys), size)]
    try:
        return list(map(result, tasks, [submit(task) for task in tasks]))
    finally:
        for future in futures:
            future.cancel()


def _run_task(run: Callable[[list[_Key]], str], keys: list[_Key], _unique: str) -> str:
    """The last argument keeps Dask from taking this for an earlier task that it is forgetting."""
    return run(keys)
