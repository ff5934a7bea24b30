"""The public names."""

from ._batch import Batch, solve_batch
from ._blocks import eigenspace, first_order, overlap, project, round
from ._compare import compare
from ._datasets import Dataset, Instance, Trial, common_lines, read
from ._models import bound, simulate
from ._native import VERSION as __version__
from ._results import Bounds, Certificate, Comparison, Solution, SynchWarning
from ._solve import certify, loss, solve

__all__ = [
    "Batch",
    "Bounds",
    "Certificate",
    "Comparison",
    "Dataset",
    "Instance",
    "Solution",
    "SynchWarning",
    "Trial",
    "__version__",
    "bound",
    "certify",
    "common_lines",
    "compare",
    "eigenspace",
    "first_order",
    "loss",
    "overlap",
    "project",
    "read",
    "round",
    "simulate",
    "solve",
    "solve_batch",
]
