"""What the calls return. Each has the keys of its command's JSON as attributes."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from ._arrays import Array


class SynchWarning(UserWarning):
    """Something that may make a result wrong."""


def warn(messages: Iterable[str]) -> None:
    """Warns at the line that called the public function that calls this."""
    for message in messages:
        warnings.warn(message, SynchWarning, stacklevel=3)


class _Report:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.__dict__ = fields


class Solution(_Report):
    """The result of `solve`. It shares no memory with the input."""

    nodes: Array
    """Each node's label, least first."""
    elements: Array
    """The element of each of `nodes`, of shape (n,) or (n, d, d), in the input's convention. In a
    component with no anchor, the first supported node's is the identity, or with gravity has no
    heading. Poses are homogeneous."""
    component: Array
    """The component of each of `nodes`, counting from 0."""
    rejected: Array
    """The indices of the edges that were rejected as outliers."""
    unsupported: list[Any]
    """The labels of the nodes that their edges do not pin down."""
    rejected_readings: list[Any]
    """The labels of the nodes whose gravity readings were rejected."""
    std_errors: Array | None
    """With `errors=True`, each node's standard error; for rotations, an angle. NaN if unsupported."""
    position_errors: Array | None
    """The same for each position in the world, in se2 and se3. `std_errors` is then the angle's."""
    residuals: Array | None
    """With `residuals=True`, each edge's distance from its fit, in the Frobenius norm. For
    partial measurements it leaves out what no element could fit."""

    group: str
    method: str
    format: str | None
    convention: str | None
    frame: str | None
    partial: bool
    """Whether each edge shows only a part of its ratio, as common lines and matches with gaps do."""
    common_lines: bool
    information: bool
    """Whether the edges were weighted by information matrices."""
    rig_frames: int | None
    gravity_readings: int
    gravity_noise_deg: float | None
    """The noise of a gravity reading about each axis, if it was estimated."""
    edges: int
    self_loops: int
    components: int
    anchors: int
    cost: float
    converged: bool
    trusted: bool
    """Whether the method converged and no check cast doubt on the result."""
    stage: str
    iterations: int
    certified: bool | None
    """Whether the cost is proved the least possible; None if that was not checked."""
    check: str | None
    lower_bound: float | None
    relaxation: dict[str, float] | None
    rejected_edges: int
    reweighted: bool
    """Whether the edges got new weights, since the noise has heavy tails."""
    loss: float | None
    noise_level: float | None
    notes: list[str]
    warnings: list[str]
    seconds: dict[str, float]

    # Found with the residuals.
    bridges: int | None = None
    rms_residual: float | None = None
    worst_edges: list[dict[str, Any]] | None = None

    def __repr__(self) -> str:
        facts = [
            f"{self.group} by {self.method}",
            f"{len(self.nodes)} nodes",
            f"{self.edges} edges",
            self.components > 1 and f"{self.components} components",
            self.rejected_edges and f"{self.rejected_edges} rejected",
            f"cost {self.cost:.6g}",
            self.loss is not None and f"loss {self.loss:.6g}",
            self.certified is not None and ("certified" if self.certified else "not certified"),
            not self.trusted and "not trusted",
        ]
        return f"<Solution: {', '.join(str(fact) for fact in facts if fact)}>"


class Certificate(_Report):
    """The result of `certify`. It is true if `certified` is."""

    certified: bool
    """Whether no other elements cost less, to within `slack`."""
    cost: float
    lower_bound: float
    """No elements cost less than this."""
    slack: float
    check: str
    """How that was found: "edge-by-edge", "cholesky" or "iterative"."""

    def __bool__(self) -> bool:
        return self.certified

    def __repr__(self) -> str:
        verdict = "certified" if self.certified else "not certified"
        return f"<Certificate: {verdict}, cost {self.cost:.9g}, at least {self.lower_bound:.9g}>"


class _Table(_Report):
    _table: str

    def __repr__(self) -> str:
        return self._table.rstrip()


class Bounds(_Table):
    """The result of `bound`. Each bound is a dict with `applies`, `value` and `holds`."""

    size: int
    dim: int
    epsilon: float
    """The spectral norm of Y - Y*."""
    gap: float
    eigenvalues: dict[str, float]
    distance: float | None
    """From the top eigenvectors of Y to their first-order approximation."""
    distance_to_reference: float | None
    lemma: dict[str, Any]
    lemma_terms: dict[str, float] | None
    """Where the lemma applies, its terms `epsilon_squared` and `m_epsilon`."""
    sharp: dict[str, Any]
    davis_kahan: dict[str, Any]
    residual: dict[str, Any]
    converged: bool
    trusted: bool
    """Whether the numbers converged and every bound that applies was found true."""


class Comparison(_Table):
    """The result of `compare`. It iterates over `rows`, so `pandas.DataFrame` takes it as it is."""

    rows: list[dict[str, Any]]
    """One per setting and method."""
    differences: list[dict[str, Any]]
    """One per setting and pair of methods: the mean difference of their losses, trial by trial."""
    trials: list[dict[str, Any]]
    """One per trial and method."""
    warnings: list[str]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.rows[index]
