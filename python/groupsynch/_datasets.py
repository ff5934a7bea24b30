"""Measurements with all that is known about them, and reading them from files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from . import _native
from ._arrays import Array, Path, group_named, thread_count
from ._labels import Labels


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """Measurements on a graph. `solve` and `certify` take one in place of `i, j, x`.

    Attributes:
        group: The group's name.
        nodes: Each node's label, least first.
        edges: Each edge's ends as places in `nodes`, of shape (m, 2).
        x: The measurements, of shape (m,) or (m, d, d).
        weights: Each edge's weight, or None if all are one.
        certain: Whether each edge is never rejected as an outlier, or None if that is not said.
        convention: What an edge measures, or None for a table that does not say.
        origin: For a file: its `path`, `format` and `columns`, and the reader's `notes` and
            `warnings`, which `solve` repeats.
    """

    group: str
    nodes: Array
    edges: Array
    x: Array
    weights: Array | None = None
    certain: Array | None = None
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

    def to_dense(self) -> Array:
        """The nd × nd Hermitian matrix X, whose block (i, j) is the sum of `weight * x` there."""
        n, d = len(self.nodes), group_named(self.group).dim
        blocks = self.x.reshape(-1, d, d)
        if self.weights is not None:
            blocks = blocks * self.weights[:, None, None]
        half = np.zeros((n, n, d, d), blocks.dtype)
        np.add.at(half, tuple(self.edges.T), blocks)
        half[range(n), range(n)] = 0
        matrix: Array = half.transpose(0, 2, 1, 3).reshape(n * d, n * d)
        return np.asarray(matrix + matrix.conj().T)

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
    """

    n: int
    p: float
    sigma: float
    number: int
    seed: int


def shaped(fields: dict[str, Any]) -> dict[str, Any]:
    """The native module's flat fields of a dataset, in their shapes."""
    return fields | {
        "nodes": Labels().from_native(fields["nodes"]),
        "edges": fields["edges"].reshape(-1, 2),
        "x": group_named(fields["group"]).shaped(fields["x"]),
    }


def drops_weights(choice: str) -> bool:
    if choice.lower() not in ("file", "unit"):
        raise ValueError(f'weights is {choice!r}; it must be "file" or "unit"')
    return choice.lower() == "unit"


def read(
    path: Path,
    *,
    group: str | None = None,
    convention: str | None = None,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    weights: Literal["file", "unit"] = "file",
    threads: int | None = None,
) -> Dataset:
    """Reads a table, a g2o or TORO pose graph, EGs.txt, a COLMAP database or a Matrix Market file.

    Args:
        path: The file.
        group: The group, in place of the one that the file suggests.
        convention: What an edge measures: i_invj, j_invi, invi_j or invj_i.
        format: table, g2o, toro, 1dsfm, colmap or mtx. By default the contents tell.
        columns: The names of a table's columns, if it has no header, such as "i,j,sign".
        weights: "unit" ignores the file's weights.
        threads: How many to use. By default, one per core.

    Raises:
        ValueError: If the contents are refused. The message gives the line.
        OSError: If the file cannot be opened.
    """
    names = columns.split(",") if isinstance(columns, str) else columns
    unit_weights, threads = drops_weights(weights), thread_count(threads)
    return Dataset(
        **shaped(_native.read(path, group, convention, format, names, unit_weights, threads))
    )
