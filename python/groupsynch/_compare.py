"""`compare`: the library's harness, with Python's callables and executors."""

import contextlib
import functools
import re
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from . import _native
from ._arrays import PATH_TYPES, Path, count, stopping, thread_count
from ._callables import (
    Key,
    OwnGraph,
    OwnMethod,
    OwnNoise,
    OwnScore,
    call_graph,
    call_method,
    call_score,
    name_of,
)
from ._models import Graph, Variant, variant
from ._results import Comparison, warn

Method: TypeAlias = str | OwnMethod
Score: TypeAlias = str | OwnScore
_Named: TypeAlias = list[tuple[str, Any]]

# Enough to keep a large cluster busy, and few enough for any scheduler.
_MAX_TASKS = 1000
_RETRIES = 2


class Setup(NamedTuple):
    """All that a study has but its grid. It pickles if the user's functions do."""

    variant: Variant
    own_graph: tuple[str, object] | None
    methods: _Named
    scores: _Named
    snr: list[float]
    starts_at_truth: bool
    stopping: tuple[float | None, int | None]


def compare(
    group: str | None = None,
    n: int | Iterable[int] = (),
    p: float | Iterable[float] = (),
    sigma: float | Iterable[float] = (),
    *,
    snr: float | Iterable[float] = (),
    methods: Method | Iterable[Method] | Mapping[str, Method] = _native.DEFAULT_METHODS,
    scores: Score | Iterable[Score] | Mapping[str, Score] = (),
    start: Literal["truth"] | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    trials: int = _native.DEFAULT_TRIALS,
    graph: Graph | OwnGraph = "erdos-renyi",
    noise: str | OwnNoise = "gaussian",
    outlier_rate: float = 0.0,
    seed: int = 0,
    shard: str | None = None,
    merge: Path | Iterable[Path] = (),
    output: Path | None = None,
    plot: Path | None = None,
    title: str | None = None,
    x_scale: str | None = None,
    y_scale: str | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Comparison:
    """Runs methods on the same random instances, at every combination of `n`, `p` and `sigma`.

    Every result but the times is the same on any executor and any number of threads. `group`,
    `graph`, `noise`, `outlier_rate` and `seed` are as for `simulate`.

    Args:
        snr: Values of sqrt(n * p) / sigma, in place of `sigma`.
        methods: Names of built-in methods, and callables; or a dict that names each. A callable
            takes a `Trial` and returns one element per node, or a `Solution`. If it raises, it has
            failed that trial, which is counted. Where there are other scores than the loss, it may
            return a soft estimate: blocks that do not lie in the group, and have no loss.
        scores: "loss", "overlap" and callables of (estimate, truth); or a dict that names each.
            Each row gains `mean_NAME` and `std_error_NAME`. The loss is always found.
        start: "truth" starts every method there, as the name "gpm@truth" does for one.
        tolerance, max_iterations: As for `solve`, for the built-in methods.
        trials: The instances per setting.
        shard: "I/N" runs only part I of N.
        merge: Tables written by `output`, whose trials are included and not run again. Without a
            `group`, they are only summarised.
        output: Where to write a row per trial and method.
        plot: Where to draw the scores against noise, as SVG.
        title, x_scale, y_scale: As for `solve`.
        threads: By default one per core, or one per task of an executor.
        executor: Any `concurrent.futures.Executor`, such as Dask's `Client.get_executor()`.

    Warns:
        SynchWarning: If trials failed, did not converge or had a disconnected graph.
    """
    threads, files = thread_count(threads), (output, plot, (title, x_scale, y_scale))
    merge = [merge] if isinstance(merge, PATH_TYPES) else list(merge)
    if group is None and not merge:
        raise TypeError("give group, n, p and sigma, or tables to merge")
    levels, ratios = _listed(sigma), _listed(snr)
    if levels and ratios:
        raise TypeError("give sigma or snr, not both")
    if start is not None and not (isinstance(start, str) and start == "truth"):
        raise ValueError(f'start is {start!r}; in a study it must be "truth" or None')
    inputs = [*merge, graph] if isinstance(graph, PATH_TYPES) else merge
    batches, named_scores = [_native.open_study(merge, inputs, files)], _named_scores(scores)
    if group is not None:
        own_graph = None
        if callable(graph):
            own_graph = name_of(graph), functools.partial(call_graph, graph)
            graph = "erdos-renyi"
        setup = Setup(
            variant=variant(group, graph, noise, outlier_rate, seed),
            own_graph=own_graph,
            methods=_wrapped(_named("method", methods), call_method),
            scores=_wrapped(named_scores, call_score, group),
            snr=ratios,
            starts_at_truth=start is not None,
            stopping=stopping(tolerance, max_iterations),
        )
        sizes = [count("n", size) for size in _listed(n)]
        grid = sizes, _listed(p), levels, count("trials", trials)
        keys = _native.plan_study(setup, grid, shard, batches[0])
        if executor is None:
            batches.append(_run(setup, threads, keys))
        else:
            batches += _run_on(executor, functools.partial(_run, setup, threads or 1), keys)
    summary, records, table = _native.summarise(batches, [name for name, _ in named_scores], files)
    result = Comparison(summary | {"trials": records, "_table": table})
    warn(result.warnings)
    return result


def _listed(values: Any) -> list[Any]:
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]


def _named(what: str, given: Any) -> _Named:
    """Each name or callable, after the name that it goes by."""
    if isinstance(given, str):
        given = [name.strip() for name in given.split(",")]
    if isinstance(given, Mapping):
        named = list(given.items())
    else:
        named = [
            (each if isinstance(each, str) else name_of(each), each) for each in _listed(given)
        ]
    for _, each in named:
        if not isinstance(each, str) and not callable(each):
            raise TypeError(f"a {what} is {each!r}; it must be a name or a callable")
    return named


def _wrapped(named: _Named, call: Callable[..., Any], *more: object) -> _Named:
    return [
        (name, each if isinstance(each, str) else functools.partial(call, each, *more))
        for name, each in named
    ]


def _named_scores(scores: Any) -> _Named:
    """A built-in score keeps its name, and a function's own is made fit for a column."""
    is_named = isinstance(scores, Mapping)

    def fitted(name: str, score: Any) -> str:
        if isinstance(score, str):
            return score.strip().lower()
        return name if is_named else "_".join(re.findall("[a-z0-9]+", name.lower()))

    return [(fitted(name, score), score) for name, score in _named("score", scores)]


def _run(setup: Setup, threads: int | None, keys: Sequence[Key]) -> str:
    return _native.run_trials(setup, keys, threads)


def _run_on(executor: Executor, run: Callable[[list[Key]], str], keys: list[Key]) -> list[str]:
    futures: list[Future[str]] = []

    def submit(task: list[Key]) -> Future[str]:
        futures.append(executor.submit(_run_task, run, task, uuid.uuid4().hex))
        return futures[-1]

    def result(task: list[Key], future: Future[str]) -> str:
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


def _run_task(run: Callable[[list[Key]], str], keys: list[Key], _unique: str) -> str:
    """The last argument keeps Dask from taking this for an earlier task that it is forgetting."""
    return run(keys)
