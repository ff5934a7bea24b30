"""Labels of any type, which the native module knows as integers or as text."""

import datetime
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
    """What identifies a label: 1, 1.0 and "1" are one node, as are equal times in any unit."""
    if isinstance(label, str):
        return str(label)
    if isinstance(label, tuple):
        return f"({', '.join(map(_part_text, label))})"
    if isinstance(label, frozenset):
        return f"frozenset({{{', '.join(sorted(map(_part_text, label)))}}})"
    if isinstance(label, (datetime.date, np.datetime64)):
        return _date_text(label)
    if isinstance(label, (datetime.timedelta, np.timedelta64)):
        return _duration_text(label)
    if isinstance(label, (float, np.floating)) and float(label).is_integer():
        return str(int(label))
    return str(label)


def _part_text(part: object) -> str:
    # The `repr` of NumPy's strings names their type.
    return repr(str(part)) if isinstance(part, str) else text(part)


def _date_text(date: Any) -> str:
    """As pandas writes it to a table, and in UTC if it has a time zone."""
    if getattr(date, "tzinfo", None) is not None:
        return str(date.astimezone(datetime.timezone.utc))
    # NumPy's own conversion would drop the nanoseconds of a pandas `Timestamp`.
    instant = date.to_datetime64() if hasattr(date, "to_datetime64") else np.datetime64(date)
    return "NaT" if np.isnat(instant) else str(_in_longest_unit(instant)).replace("T", " ")


def _duration_text(duration: Any) -> str:
    is_pandas = hasattr(duration, "to_timedelta64")
    return str(
        _in_longest_unit(duration.to_timedelta64() if is_pandas else np.timedelta64(duration))
    )


def _in_longest_unit(time: Any) -> Any:
    """A NumPy date or duration in the longest usual unit that holds it exactly, if one does."""
    types = (f"{time.dtype.kind}8[{unit}]" for unit in ("D", "s", "us", "ns"))
    # A duration in months or years has no fixed length.
    forms = (time.astype(kind) for kind in types if np.can_cast(time.dtype, kind, "same_kind"))
    return next((form for form in forms if form == time), time)


def _are_integers(labels: Array) -> bool:
    kind = labels.dtype.kind
    if kind == "f":
        return bool(np.all((labels == np.floor(labels)) & (np.abs(labels) < np.float64(2**53))))
    return kind == "i" or (kind == "u" and int(labels.max(initial=0)) < 2**63)
