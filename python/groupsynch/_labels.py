"""Labels of any type, which the native module knows as integers or as text."""

from typing import Any

import numpy as np

from ._arrays import Array, flat, unmasked

_MISSING = frozenset(["None", "nan", "NaT", "<NA>"])


class Labels:
    """Converts the labels of one problem, and gives them back as they were."""

    def __init__(self) -> None:
        self._originals: dict[str, object] = {}
        self._has_text = False

    def to_native(self, what: str, labels: Any) -> Array | list[str]:
        """An array of integers if every label is a whole number that fits, or else their texts."""
        if isinstance(labels, (list, tuple)) and set(map(type, labels)) != {int}:
            # NumPy would turn mixed labels to text, and tuples to rows.
            return self._to_text(what, labels)
        array = unmasked(what, labels)
        if array.ndim != 1:
            raise ValueError(f"{what} has shape {array.shape}; it must hold one label per row")
        if _are_integers(array):
            return flat(array, np.int32 if array.dtype.type is np.int32 else np.int64)
        if isinstance(labels, (list, tuple)):
            return self._to_text(what, labels)
        return self._to_text(what, list(array) if array.dtype.kind in "mM" else array.tolist())

    def _to_text(self, what: str, labels: list[Any] | tuple[Any, ...]) -> list[str]:
        texts = {label: text(label) for label in dict.fromkeys(labels)}
        for label, name in texts.items():
            if name in _MISSING and not isinstance(label, str):
                raise ValueError(f"{what} holds {name}, which is no label")
            self._originals.setdefault(name, label)
            self._has_text |= isinstance(label, str)
        return list(map(texts.__getitem__, labels))

    def from_native(self, nodes: Array | list[str]) -> Array:
        """Integers as `int64`; any other labels as the objects that were given."""
        if not isinstance(nodes, list):
            if not self._has_text:
                return nodes
            nodes = nodes.tolist()
        labels = (self._originals.get(str(node), node) for node in nodes)
        return np.fromiter(labels, dtype=object, count=len(nodes))


def text(label: object) -> str:
    """What identifies a label: 1, 1.0 and "1" are one node."""
    if isinstance(label, tuple):
        return f"({', '.join(repr(p) if isinstance(p, str) else text(p) for p in label)})"
    if isinstance(label, (float, np.floating)) and float(label).is_integer():
        return str(int(label))
    return str(label)


def _are_integers(labels: Array) -> bool:
    kind = labels.dtype.kind
    if kind == "f":
        return bool(np.all((labels == np.floor(labels)) & (np.abs(labels) < np.float64(2**53))))
    return kind == "i" or (kind == "u" and int(labels.max(initial=0)) < 2**63)
