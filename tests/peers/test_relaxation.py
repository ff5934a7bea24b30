"""The SDP's value against CVXPY with Clarabel."""

import cvxpy as cp
import numpy as np
import pytest

import groupsynch as gs


def relaxed_cost(data, n):
    """The least relaxed cost, and the rank at which it is reached."""
    x = data.to_dense()
    d, complex_ = len(x) // n, np.iscomplexobj(x)
    m = cp.Variable(x.shape, hermitian=complex_, symmetric=not complex_)
    blocks = [m[k : k + d, k : k + d] == np.eye(d) for k in range(0, n * d, d)]
    fit = cp.real(cp.trace(x @ m)) if complex_ else cp.trace(x @ m)
    best = cp.Problem(cp.Maximize(fit), [m >> 0, *blocks]).solve(solver=cp.CLARABEL)
    rank = np.sum(np.linalg.eigvalsh(m.value) > 1e-3)
    return np.sum(np.abs(data.x) ** 2) + d * len(data.x) - best, rank


@pytest.mark.parametrize(
    ("group", "n", "d"), [("z2", 16, 1), ("u1", 12, 1), ("o2", 9, 2), ("so3", 7, 3), ("u2", 6, 2)]
)
def test_the_value_is_that_of_an_interior_point_solver_whether_tight_or_not(group, n, d):
    ranks = []
    for seed, sigma in enumerate([0.2, 1.0, 2.0, 3.0, 5.0, 5.0]):
        data = gs.simulate(group, n, 1.0, sigma, seed=seed)
        expected, rank = relaxed_cost(data, n)
        result = gs.solve(data, method="sdp")
        assert result.converged
        assert result.relaxation["value"] == pytest.approx(expected, rel=1e-6)
        assert result.relaxation["rank"] == rank
        ranks.append(rank)
    assert min(ranks) == d < max(ranks)
