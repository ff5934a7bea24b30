"""The building blocks, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy.sparse.linalg import LinearOperator, eigsh

import groupsynch as gs


def by_definition(data):
    n, x = len(data.nodes), data.x.reshape(len(data.x), *(data.x.shape[1:] or (1, 1)))
    d, weights = x.shape[1], np.ones(len(x)) if data.weights is None else data.weights
    matrix = np.zeros((n, d, n, d), x.dtype)
    for (i, j), block, weight in zip(data.edges, x, weights, strict=True):
        if i != j:
            matrix[i, :, j, :] += weight * block
            matrix[j, :, i, :] += weight * block.conj().T
    return matrix.reshape(n * d, n * d)


def weighted(group, **model):
    drawn = gs.simulate(group, sigma=0.4, seed=2, **model)
    weights = np.random.default_rng(0).integers(0, 9, len(drawn.x))
    return gs.Dataset.from_edges(drawn.i, drawn.j, drawn.x, group=group, weights=weights)


@pytest.mark.parametrize("group", ["u1", "z2", "so2", "so3", "su2", "s3"])
@pytest.mark.parametrize("model", [{"n": 80, "p": 0.3}, {"n": 81, "graph": "grid"}])
def test_the_matrix_and_its_eigenpairs_are_numpys(group, model):
    data = weighted(group, **model)
    matrix, operator = by_definition(data), data.operator()
    assert isinstance(operator, LinearOperator)
    np.testing.assert_allclose(data.to_dense(), matrix, atol=1e-13)
    np.testing.assert_allclose(data.to_sparse().toarray(), matrix, atol=1e-13)
    rng = np.random.default_rng(1)
    real, whole = rng.normal(size=(len(matrix), 5)), rng.integers(0, 9, len(matrix))
    for vectors in real, real[:, ::2], real[:, 0], whole, real * 1j + 1, np.asfortranarray(real):
        np.testing.assert_allclose(operator @ vectors, matrix @ vectors, atol=1e-11)
        np.testing.assert_allclose(operator.H @ vectors, matrix @ vectors, atol=1e-11)
    np.testing.assert_allclose(data.operator("single") @ real, matrix @ real, atol=1e-3)

    exact, basis = (each[..., ::-1] for each in np.linalg.eigh(matrix))
    for k in 1, 3, 6:
        values, vectors = gs.eigenspace(data, k)
        np.testing.assert_allclose(values, exact[:k], rtol=1e-10)
        phases = np.einsum("ij,ij->j", basis[:, :k].conj(), vectors)
        assert np.linalg.norm(vectors - basis[:, :k] * phases, axis=0).max() < 1e-8
    np.testing.assert_array_equal(gs.eigenspace(operator, 6)[0], values)
    np.testing.assert_allclose(eigsh(operator, 1, which="LA")[0], exact[:1])


def test_the_normalised_matrix_of_phases_is_scaled_by_their_moduli():
    data = gs.simulate("u1", 200, 0.05, 0.3, graph="power-law")
    matrix = by_definition(data)
    scaling = abs(matrix).sum(1) ** -0.5
    exact, basis = np.linalg.eigh(scaling[:, None] * matrix * scaling)
    values, vectors = gs.eigenspace(data, 2, normalised=True)
    np.testing.assert_allclose(values, exact[:-3:-1], rtol=1e-10)
    np.testing.assert_allclose(abs(vectors), abs(basis[:, :-3:-1]), atol=1e-8)


@pytest.mark.parametrize("group", ["u1", "o3", "so3", "z8", "s4", "su2"])
def test_rounding_anyones_eigenvectors_gives_the_papers_estimator(group):
    data = gs.simulate(group, 100, 0.4, 1.2, seed=4)
    ours = gs.solve(data, method="spectral-plain").elements
    d = 1 if ours.ndim == 1 else ours.shape[1]
    for vectors in gs.eigenspace(data)[1], np.linalg.eigh(data.to_dense())[1][:, -d:]:
        loss = gs.loss(gs.round(vectors, group=group), data.truth, group=group)
        # The built-in form first drops what lies outside the quaternions.
        tolerance = 0.2 if group == "su2" else 1e-4
        assert loss == pytest.approx(gs.loss(ours, data.truth, group=group), rel=tolerance)


@pytest.mark.parametrize("convention", ["i_invj", "j_invi", "invi_j", "invj_i"])
def test_the_blocks_follow_a_datasets_convention(convention):
    truth = gs.simulate("so3", 12, 1.0, 0.0).truth
    i, j = np.triu_indices(12, 1)
    a, b = (truth[i], truth[j]) if convention in ("i_invj", "invi_j") else (truth[j], truth[i])
    x = a.swapaxes(1, 2) @ b if convention.startswith("inv") else a @ b.swapaxes(1, 2)
    data = gs.Dataset.from_edges(i, j, x, group="so3", convention=convention)
    elements = gs.round(gs.eigenspace(data)[1], "so3", convention=convention)
    assert gs.loss(elements, truth, group="so3", convention=convention) < 1e-18
    assert gs.overlap(gs.solve(data), truth) == pytest.approx(1)
    assert gs.bound(data, truth=truth).epsilon < 1e-12


def test_projection_keeps_the_shape_and_finds_the_nearest_element():
    blocks = np.random.default_rng(0).normal(size=(2, 5, 3, 3))
    left, _, right = np.linalg.svd(blocks)
    np.testing.assert_allclose(gs.project(blocks, "o3"), left @ right, atol=1e-12)
    np.testing.assert_allclose(gs.project(blocks[0, 0], "o3"), (left @ right)[0, 0], atol=1e-12)
    tall = gs.project(blocks.reshape(30, 3), "o3")
    np.testing.assert_allclose(tall, (left @ right).reshape(30, 3), atol=1e-12)
    np.testing.assert_allclose(gs.project([3 + 4j, -2j]), [0.6 + 0.8j, -1j])


def test_the_first_order_approximation_and_the_lemma_of_an_instance():
    data = gs.simulate("u1", 150, 0.6, 0.3, seed=1)
    matrix = by_definition(data)
    noiseless = (matrix != 0) * np.outer(data.truth, data.truth.conj())
    expected = matrix @ (abs(np.linalg.eigh(noiseless)[1][:, -1]) * data.truth)
    found = gs.first_order(data)
    np.testing.assert_allclose(found[:, 0], expected / np.linalg.norm(expected), atol=1e-10)
    report = gs.bound(data)
    assert report.epsilon == pytest.approx(np.linalg.norm(matrix - noiseless, 2))
    assert report.lemma["value"] == pytest.approx(sum(report.lemma_terms.values()))
    assert report.lemma == pytest.approx(
        gs.bound(group="u1", n=150, p=0.6, sigma=0.3, seed=1).lemma
    )


def test_a_dataset_from_edges_keeps_its_labels_and_its_own_copy():
    x = np.exp(1j * np.array([0.1, 0.2, 0.3]))
    data = gs.Dataset.from_edges([("a", 1), "b", ("a", 1)], ["b", "c", "c"], x)
    x[:] = 0
    assert data.group == "u1" and list(data.i) == [("a", 1), "b", ("a", 1)]
    assert gs.solve(data).cost < 1e-20


def test_a_start_a_tolerance_and_a_limit_reach_every_method():
    data = gs.simulate("so3", 150, 0.2, 0.5, seed=3)
    for method in "spectral", "spectral-plain", "gpm", "mle", "sdp", "auto":
        full = gs.solve(data, method=method)
        loose = gs.solve(data, method=method, tolerance=1e-2)
        assert loose.iterations < full.iterations, method
        again = gs.solve(data, method=method, start=full)
        assert again.iterations < full.iterations and again.trusted, method
        assert again.cost == pytest.approx(full.cost)
    with pytest.warns(gs.SynchWarning, match="iteration limit"):
        unmoved = gs.solve(data, method="gpm", start=data.truth, max_iterations=0)
    assert gs.loss(unmoved, data.truth) < 1e-25


def test_misuse_names_its_cause():
    data = gs.simulate("so3", 20, 0.5, 0.1)
    plain = gs.Dataset.from_edges(data.i, data.j, data.x, group="so3")
    for call, cause in [
        (lambda: gs.eigenspace(data, 61), "number of eigenvectors is 61"),
        (lambda: gs.eigenspace(data.to_dense()), "must be a Dataset"),
        (lambda: gs.round(gs.eigenspace(data, 4)[1], "so3"), r"needs \(3n, 3\)"),
        (lambda: gs.round(np.full((6, 3), np.nan), "so3"), "NaN"),
        (lambda: gs.round(np.ones((6, 3))), "give group="),
        (lambda: gs.bound(plain), "give truth="),
        (lambda: gs.first_order(plain, {0: np.eye(3)}), 'node "1" is missing from the truth'),
        (lambda: gs.solve(data, start={0: np.eye(3)}), 'node "1" is missing from the start'),
        (lambda: gs.solve(data, tolerance=2), "the tolerance is 2"),
        (lambda: data.operator("half"), "double"),
        (lambda: gs.Dataset.from_edges([0], [1], [np.nan], group="z2"), "NaN"),
    ]:
        with pytest.raises((ValueError, TypeError), match=cause):
            call()
    with pytest.warns(gs.SynchWarning, match="iteration limit"):
        gs.eigenspace(data, max_iterations=2)
