"""From what NumPy users pass to the flat arrays that the native module takes."""

import functools
import operator
import os
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native


class Rotations(Protocol):
    """SciPy's `Rotation` or `RigidTransform`."""

    def as_matrix(self) -> Any: ...


class Sparse(Protocol):
    """Any of SciPy's sparse arrays and matrices."""

    def tocoo(self) -> Any: ...


Array: TypeAlias = NDArray[Any]
Path: TypeAlias = str | os.PathLike[str]
Elements: TypeAlias = ArrayLike | Rotations

PATH_TYPES = (str, os.PathLike)


class Group(NamedTuple):
    name: str
    dim: int
    is_complex: bool

    @property
    def is_pose(self) -> bool:
        return self.name in ("se2", "se3")

    @property
    def is_permutations(self) -> bool:
        return self.name == f"s{self.dim}"

    def shaped(self, entries: Array) -> Array:
        """Flat entries as one number or one matrix per row."""
        return entries if self.dim == 1 else entries.reshape(-1, self.dim, self.dim)

    def flattened(self, what: str, blocks: Array) -> Array:
        """The entries of one number or one matrix per row, once they are seen to fit the group."""
        if self.is_permutations and are_matches(blocks):
            return self._matching_blocks(what, blocks)
        if blocks.shape[1:] != (self.dim, self.dim) and not self.dim == blocks.ndim == 1:
            wanted = "(m,)" if self.dim == 1 else f"(m, {self.dim}, {self.dim})"
            is_quaternions = blocks.shape[1:] == (4,) and self.dim == 3
            hint = "; give quaternions as a SciPy Rotation" if is_quaternions else ""
            hint = f", or integers of shape (m, {self.dim})" if self.is_permutations else hint
            raise ValueError(f"{what} has shape {blocks.shape}; {self.name} needs {wanted}{hint}")
        if self.dim == 1 and self.is_complex and blocks.dtype.kind != "c":
            self._refuse_angles(what, blocks)
        return flat_numbers(blocks)

    def from_columns(self, array: Array) -> Array:
        """An nd × d matrix as its blocks; anything else as it is."""
        is_tall = array.shape[1:] == (self.dim,) and len(array) % self.dim == 0
        return array.reshape(-1, self.dim, self.dim) if is_tall else array

    def _matching_blocks(self, what: str, images: Array) -> Array:
        # The largest unsigned integer would wrap around to -1.
        if not np.can_cast(images.dtype, np.int64):
            images = np.minimum(images, np.iinfo(np.int64).max)
        return _native.matching_blocks(what, flat(images, np.int64), images.shape[1], self.dim)

    def _refuse_angles(self, what: str, values: Array) -> None:
        if self.name != "u1" or not np.isin(values, (-1, 1)).all():
            raise ValueError(
                f"{what} is real, but {self.name} needs complex numbers: np.exp(1j * angle) for an "
                "angle in radians, and np.exp(2j * np.pi * shift / L) for a shift modulo L"
            )


@functools.lru_cache
def group_named(name: str) -> Group:
    return Group(*_native.describe_group(name))


def group_of(name: str | None, what: str, given: object, values: Array) -> Group:
    """The group that is named, or else the one that `given`, converted to `values`, settles."""
    if name is not None:
        return group_named(name)
    if _is_rotations(given):
        return group_named("se3" if values.shape[-1] == 4 else "so3")
    if values.dtype.kind == "c" and values.ndim < 3:
        return group_named("u1")
    raise ValueError(f"{what} does not say which group is meant; give group=, such as z2 or so3")


def group_of_edges(name: str | None, given: object, values: Array) -> Group:
    """The same for the measurements `x`, where rows of integers are permutations or matches."""
    if name is None and are_matches(values) and values.shape[1] > 1:
        name = f"s{values.shape[1]}"
    return group_of(name, "x", given, values)


def are_matches(values: Array) -> bool:
    return values.ndim == 2 and values.dtype.kind in "iu"


def _is_rotations(values: object) -> bool:
    first = values[0] if isinstance(values, (list, tuple)) and values else values
    return hasattr(first, "as_matrix")


def unmasked(what: str, values: Any) -> Array:
    """`np.asarray`, which by itself would take the values under a mask."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{what} has masked entries; leave those rows out")
    return np.asarray(values)


def numbers(what: str, values: Any) -> Array:
    """Any numbers or rotations as an array of numbers."""
    if hasattr(values, "as_matrix"):
        values = values.as_matrix()
    elif isinstance(values, (list, tuple)):
        values = _matrices(values)
    array = unmasked(what, values)
    if array.dtype.kind == "O" and array.ndim > 0:
        # Such as a pandas column of matrices.
        array = np.asarray(_matrices(array.tolist()))
    if array.dtype.kind not in "iufc":
        raise TypeError(f"{what} must hold numbers, not {array.dtype} ({type(values).__name__})")
    return array


def real_numbers(what: str, values: Any) -> Array:
    array = numbers(what, values)
    if array.dtype.kind == "c":
        raise TypeError(f"{what} must hold real numbers, not {array.dtype}")
    return array


def _matrices(rows: Sequence[Any]) -> Sequence[Any]:
    if not any(hasattr(kind, "as_matrix") for kind in set(map(type, rows))):
        return rows
    return [row.as_matrix() if hasattr(row, "as_matrix") else row for row in rows]


def flat(array: Array, dtype: DTypeLike) -> Array:
    """The entries by rows. It copies only those that have another type or order."""
    entries = np.ascontiguousarray(array, dtype).ravel()
    return entries if entries.flags.aligned else entries.copy()


def flat_numbers(array: Array) -> Array:
    return flat(array, np.complex128 if array.dtype.kind == "c" else np.float64)


def flat_weights(weights: ArrayLike, what: str = "weights") -> Array:
    array = unmasked(what, weights)
    array = array if array.dtype.kind == "b" else numbers(what, array)
    if array.dtype.kind == "c" or array.ndim != 1:
        raise ValueError(
            f"{what} are {array.dtype} of shape {array.shape}; they must be a real number per edge"
        )
    return flat(array, np.float64)


def weights_or_information(weights: ArrayLike) -> tuple[Array | None, Array | None]:
    """A number per edge, or else a 3 × 3 matrix per edge."""
    array = unmasked("weights", weights)
    if array.ndim != 3:
        return flat_weights(array), None
    if array.shape[1:] != (3, 3):
        raise ValueError(f"weights have shape {array.shape}; they must be (m,) or (m, 3, 3)")
    return None, flat(real_numbers("weights", array), np.float64)


def flat_certain(certain: ArrayLike) -> Array:
    array = unmasked("certain", certain)
    if array.ndim != 1:
        raise ValueError(f"certain has shape {array.shape}; it must hold one boolean per edge")
    if array.dtype.kind != "b":
        for edge, value in enumerate(array.tolist()):
            if not isinstance(value, (int, float, np.number, np.bool_)) or value not in (0, 1):
                raise ValueError(f"certain is {value!r} at edge {edge}; it must be True or False")
    # A view of other bytes as booleans can hold values that Rust's `bool` cannot.
    return flat(array != 0, np.bool_)


def flat_pairs(what: str, pairs: ArrayLike) -> Array:
    """The ends of edges that are given as node numbers."""
    array = np.asarray(pairs)
    is_pairs = array.dtype.kind in "iu" and array.shape[1:] == (2,)
    if not is_pairs or (array.dtype != np.uint32 and (array.astype(np.uint32) != array).any()):
        raise ValueError(
            f"{what} is {array.dtype} of shape {array.shape}; it must be pairs of node numbers, "
            "from 0 to 2**32 - 1"
        )
    return flat(array, np.uint32)


def matrix(what: str, given: Any) -> tuple[_native.Matrix, Array]:
    """A dense or sparse square matrix, and its stored values."""
    sparse = given.tocoo() if hasattr(given, "tocoo") else None
    values = numbers(what, given if sparse is None else sparse.data)
    shape = values.shape if sparse is None else sparse.shape
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"{what} has shape {shape}; it must be square")
    places = None if sparse is None else [flat(sparse.row, np.uint32), flat(sparse.col, np.uint32)]
    return _native.Matrix(shape[0], flat_numbers(values), places), values


def count(what: str, value: SupportsIndex, least: int = 0) -> int:
    """A whole number that the native module can hold."""
    if not hasattr(value, "__index__"):
        raise TypeError(f"{what} is {value!r}; it must be an integer")
    whole = operator.index(value)
    if not least <= whole < 2**64:
        raise ValueError(f"{what} is {value}; it must be from {least} to 2**64 - 1")
    return whole


def thread_count(threads: int | None) -> int | None:
    return None if threads is None else count("threads", threads, least=1)


def stopping(
    tolerance: float | None, max_iterations: int | None
) -> tuple[float | None, int | None]:
    most = None if max_iterations is None else count("max_iterations", max_iterations)
    return None if tolerance is None else float(tolerance), most
