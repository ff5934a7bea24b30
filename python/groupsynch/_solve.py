"""`solve`, `certify` and `loss`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import (
    PATH_TYPES,
    Array,
    Elements,
    Group,
    Path,
    Sparse,
    flat,
    group_named,
    group_of,
    group_of_edges,
    matrix,
    numbers,
    stopping,
    thread_count,
)
from ._datasets import (
    Dataset,
    dataset_input,
    edge_input,
    has_information,
    meaning_of,
    read,
    regrouped,
    weight_choice,
)
from ._labels import Labels, text
from ._partial import Gravity, flat_rigs
from ._results import Certificate, Solution, warn

Data: TypeAlias = ArrayLike | Sequence[Any] | Sparse | Dataset | Path
Weights: TypeAlias = ArrayLike | Literal["file", "unit", "full"] | None
Table: TypeAlias = Elements | Mapping[Any, Elements] | Solution | Path


def solve(
    i: Data,
    j: ArrayLike | Sequence[Any] | None = None,
    x: Elements | None = None,
    *,
    group: str | None = None,
    method: str | None = None,
    convention: str | None = None,
    weights: Weights = None,
    position_weights: ArrayLike | None = None,
    outliers: str | None = None,
    certain: ArrayLike | None = None,
    gravity: Gravity | None = None,
    anchors: Table | None = None,
    truth: Table | None = None,
    start: Table | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    errors: bool = False,
    residuals: bool | Path = False,
    output: Path | None = None,
    plot: Path | None = None,
    title: str | None = None,
    x_scale: str | None = None,
    y_scale: str | None = None,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    threads: int | None = None,
) -> Solution:
    """Recovers one group element per node from measurements of their ratios.

    Args:
        i: The label of each edge's first node. Or, by itself, the whole problem: a `Dataset`, the
            path of a file, or the Hermitian matrix X, dense or sparse.
        j: The label of each edge's second node.
        x: The measurements: (m,) numbers, (m, d, d) matrices or a SciPy `Rotation`. Poses are
            homogeneous matrices, of shape (m, 3, 3) or (m, 4, 4), or a SciPy `RigidTransform`.
            Permutations may be (m, d) integers: each point's image, or -1 if it has no match.
        group: u1, o3, so3, u2, su2, z2, z8, s5, any other size, or a product such as so3xz2; or
            se2 or se3 for whole poses. By default complex numbers are u1, a `Rotation` is so3,
            a `RigidTransform` is se3, and rows of d integers are permutations of d points.
        method: spectral, spectral-plain, gpm, mle, sdp or auto. The default is auto: mle with its
            certificate, and `outliers="auto"`.
        convention: What an edge measures: i_invj (the default for arrays), j_invi, invi_j, invj_i.
        weights: One per edge, proportional to 1/variance; or "unit" to ignore a file's own. In so3
            they may be information matrices of shape (m, 3, 3), or "full" for a pose graph's.
        position_weights: The same for the edges' translations. By default a file's own, or ones.
        outliers: auto, keep or reject. With a named method, the default is keep.
        certain: One boolean per edge, true for those that are never rejected as outliers. It
            replaces a dataset's own.
        gravity: In so3, the direction down in each node's own frame, and perhaps its sigma_deg: a
            dict by label, an array in the order of the nodes with NaN rows for no reading, or the
            path of a table. It replaces a dataset's own, and "none" ignores that.
        anchors: Elements to hold fixed: a dict by label, a pandas Series indexed by label, or the
            path of a table. With a g2o file as `output`, its FIX vertices are held as well.
        truth: Elements to measure `loss` against: as for `anchors`, or one per node in order. The
            index of a Series must hold every node.
        start: An element for every node to start from, in any form that `truth` takes.
        tolerance: The relative error at which the method stops, in place of its own default.
        max_iterations: The most products for spectral, steps for gpm and sdp, or steps of each
            descent for mle.
        errors: Whether to find `std_errors`, `noise_level` and, for poses, `position_errors`.
        residuals: Whether to find `residuals`, `rms_residual`, `worst_edges` and `bridges`. Given
            a path, it also writes the residuals there.
        output: Where to write the elements, as a table; or the g2o or Open3D input with new poses.
        plot: Where to draw a pose graph's trajectory, the residuals and the errors, as SVG.
        title: The plot's title.
        x_scale, y_scale: linear or log. By default log where values are positive and far apart.
        format: As for `read`, with a path.
        columns: As for `read`, with a path.
        threads: How many to use, which never changes the result. By default, one per core.

    Raises:
        ValueError, TypeError: If the input is refused.

    Warns:
        SynchWarning: For each of the result's `warnings`.
    """
    threads = thread_count(threads)
    if j is None and isinstance(i, PATH_TYPES):
        given: dict[str, Any] = {"convention": convention, "format": format, "columns": columns}
        i = _read(i, weights, position_weights, group=group, threads=threads, **given)
    elif format is not None or columns is not None:
        raise TypeError("format and columns describe a file, so they need a path")
    labels = Labels()
    data, chosen = _input(
        i, j, x, group, convention, (weights, position_weights), certain, gravity, labels
    )
    tables = ("anchors", anchors), ("truth", truth), ("start", start)
    fields = _native.solve(
        data,
        method,
        outliers,
        [None if table is None else node_table(name, table, chosen) for name, table in tables],
        stopping(tolerance, max_iterations),
        bool(errors),
        bool(residuals),
        (output, residuals if residuals and isinstance(residuals, PATH_TYPES) else None, plot),
        (title, x_scale, y_scale),
        threads,
    )
    solution = Solution(fields)
    solution.nodes = labels.from_native(solution.nodes)
    solution.unsupported = list(solution.nodes[solution.unsupported])
    solution.rejected_readings = list(solution.nodes[solution.rejected_readings])
    solution.elements = chosen.shaped(solution.elements)
    warn(solution.warnings)
    return solution


def certify(
    *arguments: Data | Table,
    group: str | None = None,
    convention: str | None = None,
    weights: Weights = None,
    position_weights: ArrayLike | None = None,
    gravity: Literal["none"] | None = None,
    threads: int | None = None,
) -> Certificate:
    """Checks whether elements, from any tool, have the least possible cost on every edge.

    Call it as `certify(i, j, x, elements)` or `certify(data, elements)`, with the measurements and
    keywords of `solve`. `elements` is one per node with the least label first, a dict by label, a
    `Solution` or the path of a table. Information matrices, gravity and rigs are refused.
    """
    if len(arguments) not in (2, 4):
        raise TypeError("certify takes (data, elements) or (i, j, x, elements)")
    first, j, x = arguments[:3] if len(arguments) == 4 else (arguments[0], None, None)
    if isinstance(first, PATH_TYPES) and j is None:
        given = {"group": group, "convention": convention, "threads": threads}
        first = _read(first, weights, position_weights, **given)
    data, chosen = _input(
        first, j, x, group, convention, (weights, position_weights), None, gravity, Labels()
    )
    elements = node_table("elements", arguments[-1], chosen)
    return Certificate(_native.certify(data, elements, thread_count(threads)))


def loss(
    elements: Elements | Solution,
    truth: Elements,
    *,
    group: str | None = None,
    convention: str | None = None,
    component: ArrayLike | None = None,
    common_lines: bool = False,
) -> float:
    """The mean squared Frobenius distance to the truth, after the best alignment.

    Poses are compared as world-from-body matrices, whatever their convention.

    Args:
        elements: One element per node; or a `Solution`, which also supplies the keywords.
        truth: The true elements, in the same order. The index of a Series plays no part.
        group: As for `solve`.
        convention: Under invi_j and invj_i the free element is on the left, not the right.
        component: Each node's component, as in a `Solution`, to align each alone.
        common_lines: Whether the elements are of common lines. Their convention is then invi_j,
            and the loss is that of the nearer of their two mirror images.
    """
    if isinstance(elements, Solution):
        group, convention = group or elements.group, convention or elements.convention
        component = elements.component if component is None else component
        common_lines = common_lines or elements.common_lines
        elements = elements.elements
    if common_lines:
        group, convention = group or "so3", convention or "invi_j"
    found, true = numbers("elements", elements), numbers("truth", truth)
    chosen = group_of(group, "elements", elements, found)
    links = None
    if component is not None:
        _, firsts, places = np.unique(component, return_index=True, return_inverse=True)
        links = flat(firsts[places], np.uint32)
    found, true = chosen.flattened("elements", found), chosen.flattened("truth", true)
    return _native.loss(chosen.name, convention or "i_invj", found, true, links, common_lines)


def _read(path: Path, weights: Any, position_weights: ArrayLike | None, **given: Any) -> Dataset:
    """Reads a file. Weights that will be replaced need not be valid."""
    choice = "file" if weights is None else weights
    if isinstance(choice, str):
        named: Any = choice
        return read(path, weights=named, **given)
    data = read(path, weights="unit", **given)
    has_positions = data.translations is not None or group_named(data.group).is_pose
    return read(path, **given) if has_positions and position_weights is None else data


def _input(
    i: Any,
    j: Any,
    x: Any,
    group: str | None,
    convention: str | None,
    both_weights: tuple[Weights, ArrayLike | None],
    certain: ArrayLike | None,
    gravity: Gravity | None,
    labels: Labels,
) -> tuple[_native.Input, Group]:
    if (j is None) != (x is None) or (j is not None and isinstance(i, Dataset)):
        raise TypeError("give i, j and x, or else one dataset, path or matrix")
    weights, position_weights = both_weights
    choice = weight_choice(weights) if isinstance(weights, str) else "file"
    keeps_own = choice != "unit"
    weights = None if isinstance(weights, str) else weights
    if choice == "full" and not (isinstance(i, Dataset) and has_information(i)):
        raise ValueError(
            'weights is "full", but these edges have no information matrices; give it to read, or '
            "give an array of shape (m, 3, 3)"
        )

    if isinstance(i, Dataset):
        chosen = group_named(group or i.group)
        data = regrouped(i, chosen)
        if weights is None and keeps_own:
            weights = data.weights
        if position_weights is None and keeps_own:
            position_weights = data.position_weights
        flags = data.certain if certain is None else certain
        down = data.gravity if gravity is None else gravity
        meaning = meaning_of(
            chosen, convention, weights, flags, position_weights, down, data.translations
        )._replace(rigs=flat_rigs(data.frames, data.sensor_from_rig))
        return dataset_input(meaning, data, labels), chosen
    if x is None:
        if weights is not None or position_weights is not None:
            raise TypeError("a matrix holds its weights in the size of its blocks")
        if certain is not None:
            raise TypeError("certain has a value per edge, so it needs i, j and x, not a matrix")
        square, values = matrix("the matrix", i)
        chosen = group_of(group, "a real matrix", i, values)
        return _native.Input.matrix(
            meaning_of(chosen, convention, None, None, None, gravity), square
        ), chosen
    values = numbers("x", x)
    chosen = group_of_edges(group, x, values)
    meaning = meaning_of(chosen, convention, weights, certain, position_weights, gravity)
    return edge_input(meaning, i, j, values, labels), chosen


def node_table(what: str, table: Any, group: Group) -> tuple[list[str], Array, bool] | Array | Path:
    if isinstance(table, PATH_TYPES):
        return table
    elements: Any
    if isinstance(table, Solution):
        labels, elements = table.nodes.tolist(), table.elements
    elif hasattr(table, "items"):
        if len(table) == 0:
            raise ValueError(f"{what} is empty; give at least one node, or None")
        labels, elements = zip(*table.items(), strict=True)
    else:
        return group.flattened(what, numbers(what, table))
    must_cover = what != "anchors" and hasattr(table, "iloc")
    return list(map(text, labels)), group.flattened(what, numbers(what, elements)), must_cover
