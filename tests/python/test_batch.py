"""`solve_batch`, against `solve` and against NumPy."""

import numpy as np
import pytest

import groupsynch as gs

pytestmark = pytest.mark.filterwarnings("ignore::groupsynch.SynchWarning")


def problems(group, n, sigmas, p=1.0):
    return [gs.simulate(group, n, p, sigma, seed=seed) for seed, sigma in enumerate(sigmas)]


def assert_same(batch, index, single):
    assert batch.elements[index] == pytest.approx(single.elements, abs=2e-5)
    assert batch.cost[index] == pytest.approx(single.cost, rel=1e-6, abs=1e-18)
    assert batch.converged[index] == single.converged
    assert batch.certified[index] == bool(single.certified)
    assert batch.trusted[index] == (single.trusted and single.components == 1)


@pytest.mark.parametrize("method", ["spectral-plain", "mle", "gpm", None])
@pytest.mark.parametrize("group", ["u1", "so3", "o3", "z2", "so2", "z5", "u2", "s4"])
def test_each_matrix_gets_the_answer_of_solve(group, method):
    drawn = problems(group, 11, [0, 1e-4, 0.1, 0.3, 0.5, 0.8, 3.0]) + problems(
        group, 11, [0.1] * 4, 0.4
    )
    stack = np.array([data.to_dense() for data in drawn])
    batch = gs.solve_batch(stack, group=group, method=method)
    for index, matrix in enumerate(stack):
        assert_same(batch, index, gs.solve(matrix, group=group, method=method))


@pytest.mark.parametrize("method", ["spectral-plain", "mle"])
@pytest.mark.parametrize("convention", ["i_invj", "j_invi", "invi_j", "invj_i"])
@pytest.mark.parametrize("group", ["u1", "so3"])
def test_edges_with_labels_weights_and_gaps_get_the_answer_of_solve(group, convention, method):
    rng, drawn = np.random.default_rng(0), problems(group, 8, [0.1] * 6)
    repeats = np.r_[: len(drawn[0].x), :5]
    i, j = (np.array(list("hgfedcba"))[ends[repeats]] for ends in (drawn[0].i, drawn[0].j))
    i, j = (j, i) if convention in ("j_invi", "invj_i") else (i, j)
    x, weights = np.array([data.x[repeats] for data in drawn]), rng.uniform(1, 3, (6, len(i)))
    x[1, 3], x[2, 7], weights[3, 4], weights[4, 9] = np.nan, np.nan, 0, np.nan
    given = {"group": group, "method": method, "convention": convention}
    shaped = x.reshape(2, 3, *x.shape[1:])
    batch = gs.solve_batch(i, j, shaped, weights=weights.reshape(2, 3, -1), **given)
    assert list(batch.nodes) == list("abcdefgh")
    for k in range(6):
        there = ~np.isnan(x[k].reshape(len(i), -1).sum(1) + weights[k])
        single = gs.solve(i[there], j[there], x[k, there], weights=weights[k, there], **given)
        assert_same(batch, divmod(k, 3), single)


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_the_papers_estimator_agrees_with_eigh(dtype):
    stack = np.array([data.to_dense() for data in problems("u1", 30, [1.5] * 21)]).astype(dtype)
    top = np.linalg.eigh(stack.astype(complex))[1][..., -1]
    phases = np.exp(1j * np.angle(top * top[:, :1].conj()))
    assert gs.solve_batch(stack, method="spectral-plain").elements == pytest.approx(
        phases, abs=1e-5
    )


@pytest.mark.parametrize("method", ["spectral-plain", "mle", None])
def test_a_bad_problem_is_flagged_and_changes_no_other(method):
    stack = np.array([data.to_dense() for data in problems("u1", 12, [0.2] * 13)])
    clean, spoilt = gs.solve_batch(stack, method=method), stack.copy()
    spoilt[1], spoilt[2] = np.nan, 0
    spoilt[4, :6, 6:] = spoilt[4, 6:, :6] = np.nan
    spoilt[5, 0, 1], spoilt[7, 2, 3] = 5, np.inf
    spoilt[9] = problems("u1", 12, [100])[0].to_dense()
    with pytest.warns(gs.SynchWarning, match=r"first at \(5,\)"):
        batch = gs.solve_batch(spoilt, method=method)
    bad = np.isin(range(13), [1, 2, 4, 5, 7, 9])
    assert (batch.trusted == ~bad).all()
    assert (batch.elements[~bad] == clean.elements[~bad]).all()
    assert np.isnan(batch.elements[[1, 2, 5, 7]]).all()
    assert list(batch.components[[0, 1, 4]]) == [1, 0, 2]


def test_anchors_and_errors_are_those_of_solve():
    stack = np.array([data.to_dense() for data in problems("u1", 9, [0.1] * 3)])
    batch = gs.solve_batch(stack, anchors={4: 1j}, errors=True)
    single = gs.solve(stack[2], anchors={4: 1j}, errors=True)
    assert_same(batch, 2, single)
    assert batch.std_errors[2] == pytest.approx(single.std_errors)
    with pytest.raises(ValueError, match="node"):
        gs.solve_batch(stack, anchors={40: 1j})


def test_any_layout_of_the_problems_gives_the_same(tmp_path):
    few = np.array([data.to_dense() for data in problems("u1", 5, [0.2] * 6)])
    stack, calls = np.tile(few, (500, 1, 1, 1)), []
    np.save(tmp_path / "x.npy", stack)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    whole = gs.solve_batch(mapped, method="mle", progress=lambda *counts: calls.append(counts))
    assert calls[-1] == (3000, 3000) and len(calls) > 1
    assert (whole.elements == gs.solve_batch(few, method="mle", threads=1).elements).all()
    turned = gs.solve_batch(stack.swapaxes(0, 1)[:, ::7], method="mle")
    assert (turned.cost == whole.cost.T[:, ::7]).all()
    assert gs.solve_batch(few[0]).cost.shape == () and gs.solve_batch(few[:0]).cost.shape == (0,)


def test_it_works_inside_dask():
    array = pytest.importorskip("dask.array")
    stack = np.array([data.to_dense() for data in problems("u1", 6, [0.2] * 10)])
    lazy = array.from_array(stack, chunks=(3, 6, 6))
    found = lazy.map_blocks(lambda x: gs.solve_batch(x).elements, drop_axis=2, dtype=complex)
    assert (found.compute() == gs.solve_batch(stack).elements).all()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: gs.solve_batch(np.ones((2, 4, 4))), "which group"),
        (lambda: gs.solve_batch(np.ones((2, 4, 4)), group="u1"), "complex numbers"),
        (lambda: gs.solve_batch(np.ones((2, 4, 4)), group="so3"), "needs"),
        (lambda: gs.solve_batch([0, 1], [1, 2], np.ones((5, 3), complex)), "needs"),
        (lambda: gs.solve_batch([0], [1], np.ones((5, 1), complex), weights=[1, 2]), "weights"),
        (lambda: gs.solve_batch(np.ones((2, 4, 4), complex), tolerance=2), "tolerance"),
    ],
)
def test_bad_calls_are_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize("method", ["spectral-plain", "mle"])
@pytest.mark.parametrize("bridge", [1e-1, 1e-3, 1e-6, 1e-12])
@pytest.mark.parametrize("is_complete", [False, True])
def test_clusters_on_faint_edges_are_right_or_not_trusted(method, bridge, is_complete):
    sizes = np.kron(np.eye(2), np.ones((8, 8)))
    sizes[0, 8] = sizes[8, 0] = bridge
    sizes[sizes == 0] = bridge * is_complete
    z = np.exp(1j * np.random.default_rng(0).uniform(-3, 3, (50, 16, 1)))
    found = gs.solve_batch(sizes * z * z.conj().swapaxes(1, 2), method=method)
    misses = abs(np.angle(found.elements * (z[:, :1] / z)[..., 0])).max(axis=1)
    assert (misses[found.trusted] < 1e-2).all()
    assert found.trusted.all() or bridge < 1e-6


def test_a_node_without_measurements_gets_no_value():
    i, j = np.triu_indices(8, 1)
    rng = np.random.default_rng(0)
    x = np.exp(0.01j * rng.normal(size=(2, len(i))))
    x[1, (i == 5) | (j == 5)] = np.nan
    found = gs.solve_batch(i, j, x, errors=True)
    assert np.argwhere(np.isnan(found.elements)).tolist() == [[1, 5]]
    assert np.isnan(found.std_errors[1, 5])
    assert found.trusted.tolist() == [True, False]
    assert gs.solve_batch(i, j, x, anchors={5: 1j}).elements[1, 5] == pytest.approx(1j)


@pytest.mark.parametrize("method", ["mle", None])
def test_what_does_not_count_may_hold_anything(method):
    matrix = np.ones((1, 6, 6), complex)
    matrix[0, 0, 0], matrix[0, 1, 1] = np.inf, 1j
    assert gs.solve_batch(matrix, method=method).trusted.all()
    i, j = np.triu_indices(6, 1)
    x, weights = np.ones((1, 15), complex), np.ones(15)
    x[0, 3], weights[3] = np.inf, 0
    assert gs.solve_batch(i, j, x, weights=weights, method=method).trusted.all()
