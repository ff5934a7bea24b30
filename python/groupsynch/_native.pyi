from collections.abc import Sequence
from typing import Any, TypeAlias, final

from ._arrays import Array, Path
from ._models import Variant

__all__ = [
    "DEFAULT_METHODS",
    "DEFAULT_TRIALS",
    "VERSION",
    "Input",
    "Matrix",
    "bound_matrices",
    "bound_model",
    "certify",
    "describe_group",
    "loss",
    "open_study",
    "plan_study",
    "read",
    "read_graph",
    "run_command",
    "run_trials",
    "simulate",
    "solve",
    "summarise",
]

_Labels: TypeAlias = Array | list[str]
_Meaning: TypeAlias = tuple[str, str | None, Array | None, Array | None]
_Table: TypeAlias = tuple[list[str], Array, bool] | Array | Path
_Setting: TypeAlias = tuple[int | None, float | None, float]
_Trial: TypeAlias = tuple[int, float, float, int, int]
_Methods: TypeAlias = Sequence[tuple[str, object]]

DEFAULT_METHODS: tuple[str, ...]
DEFAULT_TRIALS: int
VERSION: str

@final
class Matrix:
    def __new__(cls, size: int, values: Array, places: Sequence[Array] | None) -> Matrix: ...

@final
class Input:
    @staticmethod
    def edges(meaning: _Meaning, i: _Labels, j: _Labels, x: Array) -> Input: ...
    @staticmethod
    def matrix(meaning: _Meaning, matrix: Matrix) -> Input: ...
    @staticmethod
    def numbered(
        meaning: _Meaning,
        nodes: _Labels,
        edges: Array,
        x: Array,
        stated: str | None,
        origin: dict[str, Any] | None,
    ) -> Input: ...

def describe_group(name: str) -> tuple[str, int, bool]: ...
def read(
    path: Path,
    group: str | None,
    convention: str | None,
    format: str | None,
    columns: Sequence[str] | None,
    unit_weights: bool,
    threads: int | None,
) -> dict[str, Any]: ...
def solve(
    input: Input,
    method: str | None,
    outliers: str | None,
    anchors: _Table | None,
    truth: _Table | None,
    errors: bool,
    inspect: bool,
    files: tuple[Path | None, Path | None, Path | None],
    threads: int | None,
) -> dict[str, Any]: ...
def certify(input: Input, elements: _Table, threads: int | None) -> dict[str, Any]: ...
def loss(
    group: str, convention: str, elements: Array, truth: Array, links: Array | None
) -> float: ...
def read_graph(name: Path) -> tuple[int, Array] | None: ...
def simulate(variant: Variant, setting: _Setting, threads: int | None) -> dict[str, Any]: ...
def bound_model(
    variant: Variant, setting: _Setting, threads: int | None
) -> tuple[dict[str, Any], str, bool]: ...
def bound_matrices(
    y: Matrix | Path, y_star: Matrix | Path, dim: int, threads: int | None
) -> tuple[dict[str, Any], str, bool]: ...
def open_study(
    merge: Sequence[Path], inputs: Sequence[Path], files: tuple[Path | None, Path | None]
) -> str: ...
def plan_study(
    variant: Variant,
    methods: _Methods,
    grid: tuple[list[int], list[float], list[float], int],
    shard: str | None,
    earlier: str,
) -> list[_Trial]: ...
def run_trials(
    variant: Variant, methods: _Methods, trials: Sequence[_Trial], threads: int | None
) -> str: ...
def summarise(
    batches: Sequence[str], files: tuple[Path | None, Path | None]
) -> tuple[dict[str, Any], list[dict[str, Any]], str]: ...
def run_command(arguments: Sequence[str]) -> int: ...
