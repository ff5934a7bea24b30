"""`solve_batch`."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, Group, flat, group_named, numbers, stopping, thread_count
from ._labels import Labels
from ._results import warn
from ._solve import Table, node_table

# A slice of the problems grows until it takes this long, or holds this many bytes.
SLICE_SECONDS = 0.2
SLICE_BYTES = 1 << 27
FIRST_SLICE = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Batch:
    """The result of `solve_batch`. Every array but `nodes` starts with the batch's own shape.

    Attributes:
        nodes: Each node's label, least first.
        elements: Of shape (..., n) or (..., n, d, d); NaN for a problem that is empty or invalid, and
            at a node without a measurement.
        cost: NaN for a problem that is empty or invalid.
        converged: Whether the method met its tolerance.
        certified: Whether the cost is proved the least possible.
        trusted: As for `solve`, and false also if the problem falls into unrelated components.
        components: How many there are; zero for a problem that is empty or invalid.
        std_errors: With `errors=True`, of shape (..., n); NaN where there are none.
    """

    nodes: Array
    elements: Array
    cost: Array
    converged: Array
    certified: Array
    trusted: Array
    components: Array
    std_errors: Array | None = None

    def __repr__(self) -> str:
        return (
            f"<Batch: {self.cost.size} problems of {len(self.nodes)} nodes, "
            f"{self.trusted.sum()} trusted, {self.certified.sum()} certified>"
        )


def solve_batch(
    i: ArrayLike | Sequence[Any],
    j: ArrayLike | Sequence[Any] | None = None,
    x: ArrayLike | None = None,
    *,
    group: str | None = None,
    method: str | None = None,
    convention: str | None = None,
    weights: ArrayLike | None = None,
    outliers: str | None = None,
    anchors: Table | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    errors: bool = False,
    progress: bool | Callable[[int, int], object] | None = None,
    threads: int | None = None,
) -> Batch:
    """Solves many small problems on the same nodes, each as `solve` would.

    Arrays of single or double precision are read in place, memory-mapped ones too. A measurement
    with a NaN in it, or under a mask, is missing. The keywords are those of `solve`.

    Args:
        i: The label of each edge's first node. Or, by itself, Hermitian matrices (..., nd, nd).
        j: The label of each edge's second node.
        x: The measurements, of shape (..., m) or (..., m, d, d).
        weights: Of shape (m,), or (..., m) for each problem.
        progress: Whether to count the problems on stderr, or a function of how many are done and
            how many there are. By default a long run counts them if stderr is a terminal.

    Raises:
        ValueError, TypeError: If the shapes or the keywords are refused.

    Warns:
        SynchWarning: If a problem is invalid, as one that is not Hermitian is.
    """
    if (j is None) != (x is None):
        raise TypeError("give i, j and x, or else one stack of matrices")
    what, given = ("the stack", i) if x is None else ("x", x)
    values = (
        given
        if isinstance(given, np.ndarray) and given.dtype.kind in "iufc"
        else numbers(what, given)
    )
    if group is None and values.dtype.kind != "c":
        raise ValueError(
            f"{what} does not say which group is meant; give group=, such as z2 or so3"
        )
    chosen, labels = group_named(group or "u1"), Labels()
    if values.dtype.kind == "c" and not chosen.is_complex:
        raise ValueError(f"{what} is complex, but {chosen.name} is real")
    if values.dtype.kind != "c" and chosen.is_complex and chosen.dim == 1:
        raise ValueError(
            f"{what} is real, but {chosen.name} needs complex numbers, such as np.exp(1j * angle)"
        )
    ends = None if x is None else [labels.to_native("i", i), labels.to_native("j", j)]
    shape, nodes = _batch_shape(what, values, chosen, ends)
    factors = _weights(weights, shape, ends)
    held = None if anchors is None else node_table("anchors", anchors, chosen)
    limits = stopping(tolerance, max_iterations)
    meaning = (chosen.name, convention or "i_invj")
    plan = _native.BatchPlan(meaning, (nodes, ends), (method, outliers), held, limits, bool(errors))
    batch = _empty(labels.from_native(plan.nodes()), shape, chosen, errors)

    total, done, size, invalid = math.prod(shape), 0, FIRST_SLICE, None
    most = max(1, SLICE_BYTES * total // max(1, values.nbytes))
    show = progress if callable(progress) else _counter(progress)
    while done < total:
        started, rows = time.perf_counter(), slice(done, min(total, done + min(size, most)))
        part = _reals(_rows(values, shape, rows), chosen.is_complex)
        own = factors if factors is None or factors.ndim == 1 else _rows(factors, shape, rows)
        fields = plan.solve(
            part, None if own is None else _reals(own, False), thread_count(threads)
        )
        if first := fields.pop("first_invalid"):
            invalid = invalid or (done + first[0], first[1])
        for name, found in fields.items():
            if found is not None:
                getattr(batch, name).reshape(total, -1)[rows] = found.reshape(rows.stop - done, -1)
        done, size = (
            rows.stop,
            size * 4 if time.perf_counter() - started < SLICE_SECONDS / 4 else size,
        )
        show(done, total)
    if invalid:
        place = tuple(map(int, np.unravel_index(invalid[0], shape)))
        warn([f"invalid problems were left unsolved, the first at {place}: {invalid[1]}"])
    return batch


def _batch_shape(
    what: str, values: Array, group: Group, ends: list[Any] | None
) -> tuple[tuple[int, ...], int]:
    """The leading dimensions, and for matrices the number of nodes."""
    d = group.dim
    if ends is None:
        size = values.shape[-1] if values.ndim >= 2 else 0
        own: tuple[int, ...] = (size, size)
        wanted = f"(..., nd, nd) with d = {d}"
        fits = size > 0 and size % d == 0
    else:
        size, edges = 0, len(ends[0])
        own = (edges,) if d == 1 else (edges, d, d)
        wanted = f"(..., {str(list(own))[1:-1]})"
        fits = edges > 0
    if not fits or values.shape[-len(own) :] != own:
        raise ValueError(f"{what} has shape {values.shape}; {group.name} needs {wanted}")
    return values.shape[: -len(own)], size // d


def _weights(
    weights: ArrayLike | None, shape: tuple[int, ...], ends: list[Any] | None
) -> Array | None:
    if weights is None:
        return None
    if ends is None:
        raise TypeError("a matrix holds its weights in the size of its blocks")
    array, edges = np.asanyarray(weights), len(ends[0])
    if array.dtype.kind not in "biuf" or array.shape[-1:] != (edges,):
        raise ValueError(
            f"weights are {array.dtype} of shape {array.shape}; they must be real, (..., {edges})"
        )
    if array.ndim == 1 or array.shape == (*shape, edges):
        return array
    try:
        return np.broadcast_to(np.ma.filled(array, 0), (*shape, edges))
    except ValueError:
        raise ValueError(f"weights have shape {array.shape}, not {(*shape, edges)}") from None


def _empty(nodes: Array, shape: tuple[int, ...], group: Group, errors: bool) -> Batch:
    block = () if group.dim == 1 else (group.dim, group.dim)
    elements = np.empty((*shape, len(nodes), *block), complex if group.is_complex else float)
    converged, certified, trusted = (np.empty(shape, bool) for _ in range(3))
    std_errors = np.empty((*shape, len(nodes))) if errors else None
    components = np.empty(shape, np.int32)
    return Batch(
        nodes, elements, np.empty(shape), converged, certified, trusted, components, std_errors
    )


def _rows(array: Array, shape: tuple[int, ...], rows: slice) -> Array:
    """Some of the problems. It copies no others, even where the leading dimensions do not merge."""
    if array.flags.c_contiguous or len(shape) <= 1:
        return array.reshape(-1, *array.shape[len(shape) :])[rows]
    picked: Array = array[np.unravel_index(np.arange(rows.start, rows.stop), shape)]
    return picked


def _reals(array: Array, is_complex: bool) -> Array:
    """The real numbers in it, by rows, in single precision if it is."""
    real = np.float32 if array.dtype in (np.float32, np.complex64) else np.float64
    dtype = np.result_type(real, np.complex64) if is_complex else np.dtype(real)
    return flat(np.ma.filled(array.astype(dtype, copy=False), np.nan), dtype).view(real)


def _counter(wanted: bool | None) -> Callable[[int, int], object]:
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    due = 0.0 if wanted else time.perf_counter() + 1 if wanted is None and is_terminal else math.inf

    def show(done: int, total: int) -> None:
        if time.perf_counter() >= due:
            end = "\n" if done == total else ""
            print(f"\rsolved {done:,} of {total:,}", end=end, file=sys.stderr, flush=True)

    return show
