"""The building blocks of spectral estimators."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, Elements, count, group_named, group_of, numbers, stopping, thread_count
from ._datasets import Dataset, Instance, native_operator
from ._results import Solution, warn
from ._solve import Table, node_table


def eigenspace(
    data: Dataset | Any,
    k: int | None = None,
    *,
    normalised: bool = False,
    tolerance: float = 1e-9,
    max_iterations: int | None = None,
    threads: int | None = None,
) -> tuple[Array, Array]:
    """The k largest eigenvalues of X, largest first, and their eigenvectors, of shape (nd, k).

    Args:
        data: A `Dataset`; or its `operator()`, which keeps the matrix built between calls.
        k: By default the size d of the group's matrices.
        normalised: Whether to take D^-1/2 X D^-1/2, as the method spectral does, in place of X.
        tolerance: The angle to the true eigenspace at which to stop.
        max_iterations: The most products with X; 20,000 by default.
        threads: How many to use, which never changes the result.

    Warns:
        SynchWarning: If the tolerance was not met.
    """
    native = getattr(data, "native", None) or native_operator(data, threads)
    columns = native.dim if k is None else count("k", k, least=1)
    limits = float(tolerance), stopping(None, max_iterations)[1]
    values, vectors, fault = native.eigenspace(columns, normalised, limits, thread_count(threads))
    warn([f"the eigensolver {fault}"] if fault else [])
    return values, vectors.reshape(-1, columns)


def round(vectors: ArrayLike, group: str | None = None, *, convention: str = "i_invj") -> Array:
    """The elements behind d eigenvectors, of shape (n,) or (n, d, d).

    Eigenvectors are known only up to a unitary matrix on the right, which need not lie in the group.
    This finds it, and then projects each block.

    Args:
        vectors: Of shape (nd, d), or already cut into blocks.
        group: As for `solve`.
        convention: That of the measurements. Under invi_j and invj_i the blocks hold the inverses.
    """
    array = numbers("vectors", vectors)
    chosen = group_of(group, "vectors", vectors, array)
    blocks = chosen.from_columns(array)
    if blocks.ndim == 2:
        raise ValueError(
            f"vectors has shape {array.shape}; {chosen.name} needs ({chosen.dim}n, {chosen.dim})"
        )
    entries = chosen.flattened("vectors", blocks.astype(complex) if chosen.is_complex else blocks)
    return chosen.shaped(_native.round(chosen.name, entries, convention))


def project(blocks: ArrayLike, group: str | None = None) -> Array:
    """The element nearest to each block, in the shape given. For eigenvectors use `round`.

    Args:
        blocks: Numbers or d × d matrices, in an array of any shape; or a matrix of shape (nd, d).
        group: As for `solve`.
    """
    array = numbers("blocks", blocks)
    chosen = group_of(group, "blocks", blocks, array)
    d = chosen.dim
    is_stack = d == 1 or array.shape[-2:] == (d, d)
    stack = array.reshape(-1, d, d) if is_stack else chosen.from_columns(array)
    return _native.round(chosen.name, chosen.flattened("blocks", stack), None).reshape(array.shape)


def first_order(data: Dataset, truth: Table | None = None, *, threads: int | None = None) -> Array:
    """The first-order approximation of the top d eigenvectors: X V*, made orthonormal.

    V* is the top eigenspace without noise, in the frame of the truth. The shape is (nd, d).

    Args:
        data: An `Instance`, or any `Dataset` with its `truth`.
        truth: As for `solve`, with every node.
        threads: How many to use, which never changes the result.
    """
    native = native_operator(data, threads)
    return native.first_order(truth_of(data, truth)).reshape(-1, native.dim)


def overlap(estimate: Elements | Solution, truth: Elements, *, group: str | None = None) -> float:
    """How much of the truth Z any blocks V have caught, from about sqrt(d / n) to 1.

    It is the nuclear norm of the sum of Z_j^H V_j, over sqrt(nd) times the Frobenius norm of V. So
    the free element is on the right, as it is under the conventions i_invj and j_invi.

    Args:
        estimate: A `Solution`, elements, a soft estimate, or eigenvectors of shape (nd, d).
        truth: The true elements, in the same order.
        group: As for `solve`.
    """
    true = numbers("truth", truth)
    if isinstance(estimate, Solution):
        group, is_inverse = group or estimate.group, str(estimate.convention).startswith("inv")
        estimate = estimate.elements
        if is_inverse and true.ndim == 3:
            estimate, true = (np.swapaxes(each, 1, 2).conj() for each in (estimate, true))
    chosen = group_of(group, "truth", truth, true)
    blocks = chosen.flattened("estimate", chosen.from_columns(numbers("estimate", estimate)))
    return _native.overlap(chosen.name, blocks, chosen.flattened("truth", true))


def truth_of(data: Dataset, given: Table | None) -> Any:
    if given is None:
        if not isinstance(data, Instance):
            raise TypeError("this dataset does not know its truth; give truth=")
        given = data.truth
    return node_table("truth", given, group_named(data.group))
