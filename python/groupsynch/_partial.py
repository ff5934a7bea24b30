"""Common lines, gravity readings and rigs as the native module takes them."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import PATH_TYPES, Array, Path, count, flat, real_numbers
from ._labels import text

Gravity: TypeAlias = ArrayLike | Mapping[Any, ArrayLike] | Path
Readings: TypeAlias = tuple[list[str] | None, Array, int] | Path


def readings(gravity: Any) -> Readings | None:
    if gravity is None or (isinstance(gravity, str) and gravity.lower() == "none"):
        return None
    if isinstance(gravity, PATH_TYPES):
        return gravity
    labels = None
    if hasattr(gravity, "iloc") and gravity.ndim == 2:
        raise TypeError(
            "gravity is a DataFrame, whose rows could go by index or by place; give a dict by "
            "label, or .to_numpy() for the order of the nodes"
        )
    if hasattr(gravity, "items"):
        if len(gravity) == 0:
            return None
        keys, gravity = zip(*gravity.items(), strict=True)
        labels = list(map(text, keys))
        if len(shapes := set(map(np.shape, gravity))) > 1:
            raise ValueError(f"gravity has readings of shapes {sorted(shapes)}; they must be alike")
    rows = real_numbers("gravity", gravity)
    if rows.shape[1:] not in ((3,), (4,)):
        raise ValueError(
            f"gravity has shape {rows.shape}; each reading must be gx, gy, gz and perhaps sigma_deg"
        )
    return labels, flat(rows, np.float64), rows.shape[1]


def flat_rigs(frames: ArrayLike | None, sensor_from_rig: Any) -> list[Array] | None:
    if frames is None and sensor_from_rig is None:
        return None
    if frames is None or sensor_from_rig is None:
        raise TypeError("rigs need both frames and sensor_from_rig")
    names, sensors = np.asarray(frames), real_numbers("sensor_from_rig", sensor_from_rig)
    if names.ndim != 1 or sensors.shape != (len(names), 3, 3):
        raise ValueError(
            f"frames and sensor_from_rig have shapes {names.shape} and {sensors.shape}; they must "
            "be (n,) and (n, 3, 3)"
        )
    return [flat(np.unique(names, return_inverse=True)[1], np.uint32), flat(sensors, np.float64)]


def lines_of(clmatrix: ArrayLike, n_theta: int) -> tuple[int, Array, Array]:
    """The number of images, the pairs that have a line, and its angles in radians."""
    rays, lines = count("n_theta", n_theta, least=1), real_numbers("clmatrix", clmatrix)
    if lines.ndim != 2 or lines.shape[0] != lines.shape[1]:
        raise ValueError(f"clmatrix has shape {lines.shape}; it must be square")
    is_line = (lines >= 0) & (lines < rays)
    is_wrong = ~(is_line | (lines == -1) | np.eye(len(lines), dtype=bool))
    if is_wrong.any():
        row, column = np.argwhere(is_wrong)[0]
        raise ValueError(
            f"clmatrix[{row}, {column}] is {lines[row, column]}; it must be at least 0 and below "
            f"n_theta = {rays}, or -1 for no line"
        )
    i, j = np.nonzero(np.triu(is_line & is_line.T, 1))
    if len(i) == 0:
        raise ValueError("clmatrix has no line; one needs both clmatrix[i, j] and clmatrix[j, i]")
    angles = flat(np.column_stack([lines[i, j], lines[j, i]]), np.float64) * (2 * np.pi / rays)
    return len(lines), flat(np.column_stack([i, j]), np.uint32), angles
