"""Measurements with all that is known about them, and reading them from files."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import (
    Array,
    Elements,
    Group,
    Path,
    flat,
    flat_certain,
    flat_pairs,
    flat_weights,
    group_named,
    group_of_edges,
    numbers,
    thread_count,
    weights_or_information,
)
from ._labels import Labels
from ._partial import Gravity, Readings, lines_of, readings


class Meaning(NamedTuple):
    """What is known of measurements beside their matrices, in flat arrays."""

    group: str
    convention: str | None = None
    weights: Array | None = None
    certain: Array | None = None
    translations: Array | None = None
    position_weights: Array | None = None
    information: Array | None = None
    gravity: Readings | None = None
    rigs: list[Array] | None = None


def meaning_of(
    group: Group,
    convention: str | None,
    weights: ArrayLike | None,
    certain: ArrayLike | None,
    position_weights: ArrayLike | None,
    gravity: Gravity | None,
    translations: Array | None = None,
) -> Meaning:
    if position_weights is not None:
        if not group.is_pose and translations is None:
            raise TypeError(f"position_weights need poses, in se2 or se3; these are {group.name}")
        position_weights = flat_weights(position_weights, "position_weights")
    scalars, information = (None, None) if weights is None else weights_or_information(weights)
    return Meaning(
        group.name,
        convention,
        scalars,
        None if certain is None else flat_certain(certain),
        None if translations is None else flat(numbers("translations", translations), np.float64),
        position_weights,
        information,
        readings(gravity),
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """Measurements on a graph. `solve` and `certify` take one in place of `i, j, x`.

    Attributes:
        group: The group's name.
        nodes: Each node's label, least first.
        edges: Each edge's ends as places in `nodes`, of shape (m, 2).
        x: The measurements, of shape (m,) or (m, d, d). Poses are homogeneous matrices.
        weights: Each edge's weight, or None if all are one. In so3 it may be each edge's
            information matrix, of shape (m, 3, 3).
        translations: For a pose graph in so2 or so3, each edge's translation, of shape (m, d).
        position_weights: The weight of each edge's translation, or None if all are one.
        certain: Whether each edge is never rejected as an outlier, or None if that is not said.
        is_common_lines: Whether `x` holds the matrices of rank one that `common_lines` makes.
        gravity: The direction down at each of `nodes`, of shape (n, 3), or (n, 4) with sigma_deg.
            A row of NaN is no reading.
        frames: For rigs, each node's frame, of shape (n,). The nodes of a frame turn as one.
        sensor_from_rig: For rigs, each node's rotation from its frame, of shape (n, 3, 3).
        convention: What an edge measures, or None for a table that does not say.
        origin: For a file: its `path`, `format` and `columns`, and the reader's `notes` and
            `warnings`, which `solve` repeats.
    """

    group: str
    nodes: Array
    edges: Array
    x: Array
    weights: Array | None = None
    translations: Array | None = None
    position_weights: Array | None = None
    certain: Array | None = None
    is_common_lines: bool = False
    gravity: Array | None = None
    frames: Array | None = None
    sensor_from_rig: Array | None = None
    convention: str | None = "i_invj"
    origin: dict[str, Any] | None = None

    @cached_property
    def i(self) -> Array:
        """The label of each edge's first node."""
        return self._labels_at(0)

    @cached_property
    def j(self) -> Array:
        """The label of each edge's second node."""
        return self._labels_at(1)

    def _labels_at(self, end: int) -> Array:
        labels: Array = self.nodes[self.edges[:, end]]
        labels.flags.writeable = False
        return labels

    @staticmethod
    def from_edges(
        i: ArrayLike | Sequence[Any],
        j: ArrayLike | Sequence[Any],
        x: Elements,
        *,
        group: str | None = None,
        convention: str | None = None,
        weights: ArrayLike | None = None,
        position_weights: ArrayLike | None = None,
        certain: ArrayLike | None = None,
        gravity: Gravity | None = None,
    ) -> "Dataset":
        """A dataset of its own copy of these measurements. The arguments are those of `solve`."""
        labels = Labels()
        values = numbers("x", x)
        chosen = group_of_edges(group, x, values)
        meaning = copy.deepcopy(
            meaning_of(chosen, convention, weights, certain, position_weights, gravity)
        )
        fields = _native.number(edge_input(meaning, i, j, values.copy(), labels))
        return Dataset(**shaped(fields, labels))

    def operator(
        self, precision: Literal["double", "single"] = "double", *, threads: int | None = None
    ) -> Any:
        """The matrix of `to_dense` as a SciPy `LinearOperator`, without a copy of the measurements.

        Args:
            precision: "single" is several times quicker, and good to about 1e-7 of the norm.
            threads: How many each product uses. By default, one per core.
        """
        from ._operator import Operator

        if precision not in ("double", "single"):
            raise ValueError(f'precision is {precision!r}; it must be "double" or "single"')
        native = native_operator(self, threads, single=precision == "single")
        return Operator(native, self._size, group_named(self.group).is_complex)

    def to_sparse(self) -> Any:
        """The matrix of `to_dense` as a SciPy CSR array."""
        from ._operator import to_sparse

        return to_sparse(native_operator(self, None), self._size)

    def to_dense(self) -> Array:
        """The nd × nd Hermitian matrix X, whose block (i, j) is the sum of `weight * x` there.

        Under the conventions j_invi and invj_i that is block (j, i), as it is for the estimators.
        """
        stated = self if self.convention else replace(self, convention="i_invj")
        return native_operator(stated, None).dense().reshape(self._size, self._size)

    @property
    def _size(self) -> int:
        return len(self.nodes) * group_named(self.group).dim

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {self.group}, {len(self.nodes)} nodes, "
            f"{len(self.edges)} edges, convention {self.convention}>"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Instance(Dataset):
    """Measurements drawn by `simulate`, on the nodes 0 to n - 1.

    Attributes:
        truth: The true element of each node.
        outliers: The indices of the edges that were replaced by outliers.
    """

    truth: Array
    outliers: Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trial(Dataset):
    """What a method sees in `compare`: measurements on the nodes 0 to n - 1, and their setting.

    `number` counts the setting's trials, and `simulate` draws the instance again from `seed`.
    `start` is the truth under `start="truth"`, and otherwise None.
    """

    n: int
    p: float
    sigma: float
    number: int
    seed: int
    start: Array | None = None


def shaped(fields: dict[str, Any], labels: Labels | None = None) -> dict[str, Any]:
    """The native module's flat fields of a dataset, in their shapes."""
    group = group_named(fields["group"])
    shapes = {
        "translations": (-1, group.dim),
        "information": (-1, 3, 3),
        "gravity": (len(fields["nodes"]), -1),
        "sensor_from_rig": (-1, 3, 3),
    }
    fields = fields | {
        name: fields[name].reshape(shape)
        for name, shape in shapes.items()
        if fields[name] is not None
    }
    if (information := fields.pop("information")) is not None:
        fields["weights"] = information
    return fields | {
        "nodes": (labels or Labels()).from_native(fields["nodes"]),
        "edges": fields["edges"].reshape(-1, 2),
        "x": group.shaped(fields["x"]),
    }


def has_information(data: Dataset) -> bool:
    return data.weights is not None and np.ndim(data.weights) == 3


def regrouped(data: Dataset, group: Group) -> Dataset:
    """A pose graph as whole poses, or as rotations with their translations beside them."""
    d = group.dim - group.is_pose
    position = ["x", "y", "z"][:d]
    columns = data.origin["columns"] if data.origin else []
    if (data.group, group.name) == (f"so{d}", f"se{d}"):
        if data.translations is None:
            raise ValueError(f"the dataset has no translations, which {group.name} needs")
        x, translations = np.zeros((len(data.x), d + 1, d + 1)), None
        x[:, :d, :d], x[:, :d, d], x[:, d, d] = data.x, data.translations, 1
        columns = [*columns, *position]
    elif (data.group, group.name) == (f"se{d}", f"so{d}"):
        x, translations = data.x[:, :d, :d], data.x[:, :d, d]
        corner = [f"m{row + 1}{column + 1}" for row in range(d) for column in range(d)]
        columns = columns[:-d] if columns[-d:] == position else corner
    elif group.name != data.group and data.translations is not None:
        return replace(data, translations=None, position_weights=None)
    else:
        return data
    origin = data.origin and data.origin | {"columns": columns}
    return replace(data, group=group.name, x=x, translations=translations, origin=origin)


def edge_input(meaning: Meaning, i: Any, j: Any, x: Array, labels: Labels) -> _native.Input:
    blocks = group_named(meaning.group).flattened("x", x)
    i, j = labels.to_native("i", i), labels.to_native("j", j)
    if not len(i) == len(j) == len(x):
        raise ValueError(
            f"i, j and x have {len(i)}, {len(j)} and {len(x)} rows; each needs one per edge"
        )
    return _native.Input.edges(meaning, i, j, blocks)


def dataset_input(meaning: Meaning, data: Dataset, labels: Labels) -> _native.Input:
    nodes = labels.to_native("nodes", data.nodes)
    blocks = group_named(meaning.group).flattened("x", data.x)
    edges = flat_pairs("edges", data.edges)
    return _native.Input.numbered(
        meaning, nodes, edges, blocks, data.convention, bool(data.is_common_lines), data.origin
    )


def native_operator(data: Dataset, threads: int | None, single: bool = False) -> _native.Operator:
    if not isinstance(data, Dataset):
        raise TypeError(
            f"data is a {type(data).__name__}; it must be a Dataset, from read, simulate or "
            "Dataset.from_edges"
        )
    if has_information(data):
        raise ValueError(
            "the matrix X takes one weight per edge, and this dataset has information matrices; "
            "dataclasses.replace can give it others"
        )
    weights = None if data.weights is None else flat_weights(data.weights)
    given = dataset_input(Meaning(data.group, weights=weights), data, Labels())
    return _native.Operator(given, single, thread_count(threads))


def weight_choice(choice: str) -> str:
    if choice.lower() not in ("file", "unit", "full"):
        raise ValueError(f'weights is {choice!r}; it must be "file", "unit" or "full"')
    return choice.lower()


def common_lines(clmatrix: ArrayLike, n_theta: int = 360) -> Dataset:
    """The common lines of cryo-EM images, from a matrix such as ASPIRE's `clmatrix`.

    `solve` then gives rotations with R_i c_ij = R_j c_ji, where c = (cos a, sin a, 0) for a line at
    the angle a. Their mirror image fits equally well.

    Args:
        clmatrix: Of shape (n, n). Entry (i, j) is the ray of image i that it shares with image j,
            which need not be a whole number. A pair has no line if either of its entries is -1.
            The diagonal is ignored.
        n_theta: The number of rays in a full turn.
    """
    return Dataset(**shaped(_native.common_lines(*lines_of(clmatrix, n_theta))))


def read(
    path: Path,
    *,
    group: str | None = None,
    convention: str | None = None,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    weights: Literal["file", "unit", "full"] = "file",
    threads: int | None = None,
) -> Dataset:
    """Reads a table, a pose graph, EGs.txt, a COLMAP database or a Matrix Market file.

    Args:
        path: The file.
        group: The group, in place of the one that the file suggests.
        convention: What an edge measures: i_invj, j_invi, invi_j or invj_i.
        format: table, g2o, toro, open3d, 1dsfm, colmap or mtx. By default the contents tell.
        columns: The names of a table's columns, if it has no header, such as "i,j,sign".
        weights: "unit" ignores the file's weights, and "full" takes a 3D pose graph's information
            matrices for the rotations.
        threads: How many to use. By default, one per core.

    Raises:
        ValueError: If the contents are refused. The message gives the line.
        OSError: If the file cannot be opened.
    """
    names = columns.split(",") if isinstance(columns, str) else columns
    choice, threads = weight_choice(weights), thread_count(threads)
    return Dataset(**shaped(_native.read(path, group, convention, format, names, choice, threads)))
