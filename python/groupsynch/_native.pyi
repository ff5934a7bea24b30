from collections.abc import Sequence
from typing import Any, TypeAlias, final

from ._arrays import Array, Path
from ._compare import Setup
from ._datasets import Meaning
from ._models import Variant

__all__ = [
    "DEFAULT_METHODS",
    "DEFAULT_TRIALS",
    "VERSION",
    "BatchPlan",
    "Input",
    "Matrix",
    "Operator",
    "bound_matrices",
    "bound_model",
    "certify",
    "common_lines",
    "describe_group",
    "loss",
    "matching_blocks",
    "number",
    "open_study",
    "overlap",
    "plan_study",
    "read",
    "read_graph",
    "round",
    "run_command",
    "run_trials",
    "simulate",
    "simulate_lines",
    "solve",
    "summarise",
]

_Labels: TypeAlias = Array | list[str]
_Table: TypeAlias = tuple[list[str], Array, bool] | Array | Path
_Setting: TypeAlias = tuple[int | None, float | None, float]
_Trial: TypeAlias = tuple[int, float, float, int, int]
_Look: TypeAlias = tuple[str | None, str | None, str | None]
_StudyFiles: TypeAlias = tuple[Path | None, Path | None, _Look]

DEFAULT_METHODS: tuple[str, ...]
DEFAULT_TRIALS: int
VERSION: str

@final
class Matrix:
    def __new__(cls, size: int, values: Array, places: Sequence[Array] | None) -> Matrix: ...

@final
class Input:
    @staticmethod
    def edges(meaning: Meaning, i: _Labels, j: _Labels, x: Array) -> Input: ...
    @staticmethod
    def matrix(meaning: Meaning, matrix: Matrix) -> Input: ...
    @staticmethod
    def numbered(
        meaning: Meaning,
        nodes: _Labels,
        edges: Array,
        x: Array,
        stated: str | None,
        is_common_lines: bool,
        origin: dict[str, Any] | None,
    ) -> Input: ...

@final
class Operator:
    def __new__(cls, input: Input, single: bool, threads: int | None) -> Operator: ...
    @property
    def dim(self) -> int: ...
    def multiply(self, vectors: Array, columns: int) -> Array: ...
    def dense(self) -> Array: ...
    def entries(self) -> list[Array]: ...
    def eigenspace(
        self, count: int, normalised: bool, stopping: tuple[float, int | None], threads: int | None
    ) -> tuple[Array, Array, str | None]: ...
    def bound(self, truth: _Table) -> tuple[dict[str, Any], str, bool]: ...
    def first_order(self, truth: _Table) -> Array: ...

def number(input: Input) -> dict[str, Any]: ...
def common_lines(images: int, edges: Array, angles: Array) -> dict[str, Any]: ...
def matching_blocks(what: str, images: Array, points: int, dim: int) -> Array: ...
def round(group: str, blocks: Array, eigenvectors_of: str | None) -> Array: ...
def overlap(group: str, blocks: Array, truth: Array) -> float: ...
def describe_group(name: str) -> tuple[str, int, bool]: ...
def read(
    path: Path,
    group: str | None,
    convention: str | None,
    format: str | None,
    columns: Sequence[str] | None,
    weights: str,
    threads: int | None,
) -> dict[str, Any]: ...

@final
class BatchPlan:
    def __new__(
        cls,
        meaning: tuple[str, str],
        graph: tuple[int, Sequence[Any] | None],
        methods: tuple[str | None, str | None],
        anchors: _Table | None,
        stopping: tuple[float | None, int | None],
        errors: bool,
    ) -> BatchPlan: ...
    def nodes(self) -> Any: ...
    def solve(
        self, values: Array, weights: Array | None, threads: int | None
    ) -> dict[str, Any]: ...

def solve(
    input: Input,
    method: str | None,
    outliers: str | None,
    tables: Sequence[_Table | None],
    stopping: tuple[float | None, int | None],
    errors: bool,
    inspect: bool,
    files: tuple[Path | None, Path | None, Path | None],
    look: _Look,
    threads: int | None,
) -> dict[str, Any]: ...
def certify(input: Input, elements: _Table, threads: int | None) -> dict[str, Any]: ...
def loss(
    group: str,
    convention: str,
    elements: Array,
    truth: Array,
    links: Array | None,
    common_lines: bool,
) -> float: ...
def read_graph(name: Path) -> tuple[int, Array] | None: ...
def simulate(variant: Variant, setting: _Setting, threads: int | None) -> dict[str, Any]: ...
def simulate_lines(variant: Variant, setting: _Setting, threads: int | None) -> dict[str, Any]: ...
def bound_model(
    variant: Variant, setting: _Setting, threads: int | None
) -> tuple[dict[str, Any], str, bool]: ...
def bound_matrices(
    y: Matrix | Path, y_star: Matrix | Path, dim: int, threads: int | None
) -> tuple[dict[str, Any], str, bool]: ...
def open_study(merge: Sequence[Path], inputs: Sequence[Path], files: _StudyFiles) -> str: ...
def plan_study(
    setup: Setup,
    grid: tuple[list[int], list[float], list[float], int],
    shard: str | None,
    earlier: str,
) -> list[_Trial]: ...
def run_trials(setup: Setup, trials: Sequence[_Trial], threads: int | None) -> str: ...
def summarise(
    batches: Sequence[str], scores: Sequence[str], files: _StudyFiles
) -> tuple[dict[str, Any], list[dict[str, Any]], str]: ...
def run_command(arguments: Sequence[str]) -> int: ...
