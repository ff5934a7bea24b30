"""`simulate` and `bound`."""

import functools
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from . import _native
from ._arrays import (
    PATH_TYPES,
    Array,
    Path,
    Sparse,
    count,
    flat_pairs,
    group_named,
    matrix,
    thread_count,
)
from ._blocks import truth_of
from ._callables import OwnGraph, OwnNoise, call_graph, call_noise, name_of
from ._datasets import Dataset, Instance, native_operator, shaped
from ._results import Bounds, warn
from ._solve import Table

Graph: TypeAlias = Path | Dataset | ArrayLike


class Variant(NamedTuple):
    """What a model has beyond n, p and sigma. It holds a file's graph, so it can go anywhere."""

    group: str
    graph: str | tuple[int, Array]
    noise: str
    own_noise: tuple[str, object] | None
    outlier_rate: float
    seed: int


def variant(
    group: str, graph: Graph, noise: str | OwnNoise, outlier_rate: float, seed: int
) -> Variant:
    name = group_named(group).name
    own = None
    if callable(noise):
        own = name_of(noise), functools.partial(call_noise, noise, name)
        noise = "gaussian"
    return Variant(name, _resolved(graph), noise, own, float(outlier_rate), count("seed", seed))


def _resolved(graph: Graph) -> str | tuple[int, Array]:
    if isinstance(graph, PATH_TYPES):
        return _native.read_graph(graph) or str(graph)
    if isinstance(graph, Dataset):
        return len(graph.nodes), flat_pairs("edges", graph.edges)
    ends = flat_pairs("graph", graph)
    return int(ends.max(initial=0)) + 1, ends


def simulate(
    group: str,
    n: int | None = None,
    p: float | None = None,
    sigma: float | None = None,
    *,
    graph: Graph | OwnGraph = "erdos-renyi",
    noise: str | OwnNoise = "gaussian",
    outlier_rate: float = 0.0,
    common_lines: bool = False,
    seed: int = 0,
    threads: int | None = None,
) -> Instance:
    """Draws a truth and noisy measurements of it: those of the command line, for the same seed.

    Args:
        group: The group's name.
        n: The number of nodes, unless the graph is given.
        p: The share of pairs that are measured, on a random graph.
        sigma: The noise level. Required.
        graph: erdos-renyi, complete, cycle, grid, geometric, small-world, power-law or
            two-communities; or one graph, as a path, a `Dataset` or (m, 2) node numbers; or a
            callable of (rng, n, p) that returns such numbers, where p is 1 unless it is given.
        noise: gaussian (added to each matrix) or group (then rounded to the group); or a
            callable of (rng, ratios, sigma) that returns the measurements, or those and weights.
        outlier_rate: The probability that a measurement is replaced by a uniform element.
        common_lines: Whether to measure the common lines of images, in so3, in place of ratios.
            `sigma` is then in radians on each angle, and an outlier is a uniform line.
        seed: One seed gives the same graph and truth at every noise level.
        threads: How many to use, which never changes the result.
    """
    setting = _setting(n, p, sigma)
    if common_lines and callable(noise):
        raise TypeError("common lines take gaussian noise on their angles, not a callable")
    if callable(graph):
        if n is None:
            raise TypeError("n, the number of nodes, must be given")
        ends = call_graph(graph, n, 1.0 if p is None else p, count("seed", seed))
        model = variant(group, "complete", noise, outlier_rate, seed)._replace(graph=(n, ends))
    else:
        model = variant(group, graph, noise, outlier_rate, seed)
    draw = _native.simulate_lines if common_lines else _native.simulate
    fields = shaped(draw(model, setting, thread_count(threads)))
    fields["truth"] = group_named(group).shaped(fields["truth"])
    return Instance(**fields)


def bound(
    y: ArrayLike | Sparse | Path | Dataset | None = None,
    y_star: ArrayLike | Sparse | Path | None = None,
    *,
    truth: Table | None = None,
    dim: int = 1,
    group: str | None = None,
    n: int | None = None,
    p: float | None = None,
    sigma: float | None = None,
    graph: Graph | OwnGraph = "erdos-renyi",
    noise: str | OwnNoise = "gaussian",
    outlier_rate: float = 0.0,
    seed: int = 0,
    threads: int | None = None,
) -> Bounds:
    """Checks the eigenvector perturbation bounds on two matrices, a dataset or a model.

    Args:
        y: The perturbed Hermitian matrix: dense, sparse or the path of a Matrix Market file. Or,
            by itself, an `Instance` or any `Dataset` with its `truth`.
        y_star: The matrix that it perturbs.
        truth: For a dataset, as for `solve`, with every node.
        dim: The number of top eigenvectors. A model takes it from its group.
        group: In place of the matrices: this and the other keywords are those of `simulate`.
    """
    threads = thread_count(threads)
    has_model = (group, n, p, sigma) != (None,) * 4
    if y is None and group is not None and (callable(graph) or callable(noise)):
        options: dict[str, Any] = {"outlier_rate": outlier_rate, "seed": seed, "threads": threads}
        y, has_model = simulate(group, n, p, sigma, graph=graph, noise=noise, **options), False
    if isinstance(y, Dataset) and y_star is None and not has_model:
        report, table, trusted = native_operator(y, threads).bound(truth_of(y, truth))
    elif truth is not None or isinstance(y, Dataset):
        raise TypeError("give a dataset by itself, or with its truth")
    elif y is not None and y_star is not None and not has_model:
        pair = _matrix_or_path("y", y), _matrix_or_path("y_star", y_star)
        report, table, trusted = _native.bound_matrices(*pair, count("dim", dim), threads)
    elif y is None and y_star is None and group is not None and not callable(graph):
        model = variant(group, graph, noise, outlier_rate, seed)
        report, table, trusted = _native.bound_model(model, _setting(n, p, sigma), threads)
    else:
        raise TypeError("give y and y_star, a dataset, or else group, n, p and sigma")
    bounds = Bounds(report | {"trusted": trusted, "_table": table})
    if not bounds.converged:
        warn(["an eigenvalue or eigenvector did not converge, so the figures are approximate"])
    return bounds


def _matrix_or_path(what: str, given: ArrayLike | Sparse | Path) -> _native.Matrix | Path:
    return given if isinstance(given, PATH_TYPES) else matrix(what, given)[0]


def _setting(
    n: int | None, p: float | None, sigma: float | None
) -> tuple[int | None, float | None, float]:
    if sigma is None:
        raise TypeError("sigma, the noise level, must be given")
    return None if n is None else count("n", n), p, sigma
