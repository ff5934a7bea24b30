"""The user's own functions, wrapped to take and give the native module's flat arrays.

Each wrapper is a plain function, so that its `functools.partial` pickles if the user's function does.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, Elements, flat_pairs, flat_weights, group_named, numbers
from ._datasets import Trial, shaped
from ._results import Solution

Key: TypeAlias = tuple[int, float, float, int, int]
OwnMethod: TypeAlias = Callable[[Trial], Elements | Solution]
OwnScore: TypeAlias = Callable[[Array, Array], float]
OwnNoise: TypeAlias = Callable[
    [np.random.Generator, Array, float], Elements | tuple[Elements, ArrayLike]
]
OwnGraph: TypeAlias = Callable[[np.random.Generator, int, float], ArrayLike]

# These keep the streams apart from each other, and from one that a method starts from the seed.
_GRAPH_STREAM, _NOISE_STREAM = 1, 2


def name_of(function: Any) -> str:
    inner = function.func if isinstance(function, functools.partial) else function
    return str(getattr(inner, "__name__", type(inner).__name__))


def call_method(method: OwnMethod, fields: dict[str, Any], key: Key, start: Array | None) -> Array:
    n, p, sigma, number, seed = key
    group = group_named(fields["group"])
    start = None if start is None else group.shaped(start)
    trial = Trial(**shaped(fields), n=n, p=p, sigma=sigma, number=number, seed=seed, start=start)
    result = method(trial)
    if isinstance(result, Solution):
        # Edge arrays leave out the nodes that have no edge, for which any element will do.
        identities = np.tile(np.eye(group.dim, dtype=result.elements.dtype).ravel(), n)
        solution, result = result, group.shaped(identities)
        result[solution.nodes] = solution.elements
    return group.flattened("the result", group.from_columns(numbers("the result", result)))


def call_score(score: OwnScore, group: str, estimate: Array, truth: Array) -> float:
    chosen = group_named(group)
    return float(score(chosen.shaped(estimate), chosen.shaped(truth)))


def call_noise(
    noise: OwnNoise, group: str, ratios: Array, sigma: float, seed: int
) -> tuple[Array, Array | None]:
    chosen = group_named(group)
    exact = chosen.shaped(ratios)
    result = noise(np.random.default_rng([seed, _NOISE_STREAM]), exact, sigma)
    given, weights = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
    measured = numbers("what the noise returns", given)
    if measured.shape != exact.shape:
        raise ValueError(
            f"the noise returns the shape {measured.shape}; it must keep {exact.shape}, that of "
            "the ratios"
        )
    entries = chosen.flattened("what the noise returns", measured)
    return entries, None if weights is None else flat_weights(weights)


def call_graph(graph: OwnGraph, n: int, p: float, seed: int) -> Array:
    pairs = graph(np.random.default_rng([seed, _GRAPH_STREAM]), n, p)
    return flat_pairs("what the graph returns", pairs)
