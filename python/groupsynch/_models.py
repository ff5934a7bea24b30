"""`simulate` and `bound`."""

from typing import NamedTuple, TypeAlias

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
from ._datasets import Dataset, Instance, shaped
from ._results import Bounds, warn

Graph: TypeAlias = Path | Dataset | ArrayLike


class Variant(NamedTuple):
    """What a model has beyond n, p and sigma. It holds a file's graph, so it can go anywhere."""

    group: str
    graph: str | tuple[int, Array]
    noise: str
    outlier_rate: float
    seed: int


def variant(group: str, graph: Graph, noise: str, outlier_rate: float, seed: int) -> Variant:
    name = group_named(group).name
    return Variant(name, _resolved(graph), noise, float(outlier_rate), count("seed", seed))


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
    graph: Graph = "erdos-renyi",
    noise: str = "gaussian",
    outlier_rate: float = 0.0,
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
            two-communities; or one graph, as a path, a `Dataset` or (m, 2) node numbers.
        noise: gaussian (added to each matrix) or group (then rounded to the group).
        outlier_rate: The probability that a measurement is replaced by a uniform element.
        seed: One seed gives the same graph and truth at every noise level.
        threads: How many to use, which never changes the result.
    """
    model = variant(group, graph, noise, outlier_rate, seed)
    fields = shaped(_native.simulate(model, _setting(n, p, sigma), thread_count(threads)))
    fields["truth"] = group_named(group).shaped(fields["truth"])
    return Instance(**fields)


def bound(
    y: ArrayLike | Sparse | Path | None = None,
    y_star: ArrayLike | Sparse | Path | None = None,
    *,
    dim: int = 1,
    group: str | None = None,
    n: int | None = None,
    p: float | None = None,
    sigma: float | None = None,
    graph: Graph = "erdos-renyi",
    noise: str = "gaussian",
    outlier_rate: float = 0.0,
    seed: int = 0,
    threads: int | None = None,
) -> Bounds:
    """Checks the eigenvector perturbation bounds on two matrices, or on an instance of a model.

    Args:
        y: The perturbed Hermitian matrix: dense, sparse or the path of a Matrix Market file.
        y_star: The matrix that it perturbs.
        dim: The number of top eigenvectors. A model takes it from its group.
        group: In place of the matrices: this and the other keywords are those of `simulate`.
    """
    threads = thread_count(threads)
    if y is not None and y_star is not None and (group, n, p, sigma) == (None,) * 4:
        pair = _matrix_or_path("y", y), _matrix_or_path("y_star", y_star)
        report, table, trusted = _native.bound_matrices(*pair, count("dim", dim), threads)
    elif y is None and y_star is None and group is not None:
        model = variant(group, graph, noise, outlier_rate, seed)
        report, table, trusted = _native.bound_model(model, _setting(n, p, sigma), threads)
    else:
        raise TypeError("give y and y_star, or else group, n, p and sigma")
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
