"""Rotations under information matrices, gravity and rigs."""

import dataclasses
import pickle

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

import groupsynch as gs

N = 24
DOWN = np.array([0.0, 0.0, -1.0])
TRUTH = Rotation.random(N, random_state=0)
FIRST, SECOND = np.triu_indices(N, 1)
RATIOS = TRUTH[FIRST] * TRUTH[SECOND].inv()


def noisy(sigma, seed=1):
    return RATIOS * Rotation.from_rotvec(
        np.random.default_rng(seed).normal(0, sigma, (len(FIRST), 3))
    )


def uneven():
    """Ratios that are precise about some axes only, and their information matrices."""
    axes = Rotation.random(len(FIRST), random_state=2).as_matrix()
    sigmas = np.array([0.001, 0.004, 0.02])
    errors = np.einsum(
        "eab,eb->ea", axes, np.random.default_rng(2).normal(0, sigmas, (len(FIRST), 3))
    )
    return RATIOS * Rotation.from_rotvec(errors), axes / sigmas**2 @ axes.transpose(0, 2, 1)


def tilts(elements):
    """Each node's angle from the true vertical, in degrees."""
    return np.degrees(np.linalg.norm(elements @ DOWN - TRUTH.apply(DOWN), axis=1))


def test_information_gives_the_weighted_least_squares_rotations_and_their_errors():
    x, information = uneven()
    roots = np.linalg.cholesky(information)

    def rotations(steps):
        return Rotation.from_rotvec(np.vstack([np.zeros(3), steps.reshape(-1, 3)])) * TRUTH

    def misfits(steps):
        z = rotations(steps)
        deltas = (x.inv() * z[FIRST] * z[SECOND].inv()).as_rotvec()
        return np.einsum("eab,ea->eb", roots, deltas).ravel()

    best = least_squares(misfits, np.zeros(3 * N - 3))
    variances = np.diag(np.linalg.inv(best.jac.T @ best.jac)).reshape(-1, 3).sum(axis=1)
    result = gs.solve(FIRST, SECOND, x, weights=information, anchors={0: TRUTH[0]}, errors=True)
    apart = (Rotation.from_matrix(result.elements) * rotations(best.x).inv()).magnitude()
    assert apart.max() < 1e-5
    assert (result.trusted, result.information, result.rejected_edges) == (True, True, 0)
    np.testing.assert_allclose(result.std_errors[1:], np.sqrt(variances), rtol=0.1)


def test_uneven_information_helps_among_outliers_on_a_graph_that_fills_in():
    rng, n = np.random.default_rng(0), 2000
    data = gs.simulate("so3", n, 8 / n, 0, graph="small-world")
    count = len(data.x)
    spread = Rotation.random(count, rng=rng).as_matrix() * rng.uniform(0.003, 0.03, (count, 1, 3))
    turns = np.einsum("eab,eb->ea", spread, rng.normal(size=(count, 3)))
    turns[rng.random(count) < 0.1] *= 100
    given = (data.i, data.j, data.x @ Rotation.from_rotvec(turns).as_matrix())
    scalar = gs.solve(*given, group="so3")
    full = gs.solve(*given, group="so3", weights=np.linalg.inv(spread @ spread.swapaxes(1, 2)))
    assert full.trusted
    assert gs.loss(full, data.truth) < 0.7 * gs.loss(scalar, data.truth)


def test_multiples_of_the_identity_are_scalar_weights():
    x, weights = noisy(0.02), np.linspace(1, 3, len(FIRST))
    scalar = gs.solve(FIRST, SECOND, x, weights=weights)
    full = gs.solve(FIRST, SECOND, x, weights=weights[:, None, None] * np.eye(3))
    np.testing.assert_allclose(full.elements, scalar.elements, atol=1e-6)
    assert full.certified
    assert full.cost == pytest.approx(scalar.cost)


def test_an_edge_with_no_information_is_left_out_of_the_residuals():
    x, information = uneven()
    x = x.as_matrix()
    x[:40:2], information[:40:2] = np.eye(3), 0
    result = gs.solve(FIRST, SECOND, x, group="so3", weights=information, residuals=True)
    assert result.rms_residual < 0.05
    assert (result.trusted, result.rejected_edges) == (True, 0)
    assert result.notes == ["edges left out for having weight zero: 20"]


def test_a_dataset_keeps_its_information_and_gravity():
    x, information = uneven()
    gravity = {3: [*TRUTH[3].apply(DOWN), 0.5]}
    data = gs.Dataset.from_edges(FIRST, SECOND, x, weights=information, gravity=gravity)
    data = pickle.loads(pickle.dumps(data))
    np.testing.assert_array_equal(data.weights, information)
    np.testing.assert_allclose(data.gravity[3], gravity[3])
    assert np.isnan(np.delete(data.gravity, 3, axis=0)).all()
    direct = gs.solve(FIRST, SECOND, x, weights=information, gravity=gravity)
    np.testing.assert_allclose(gs.solve(data).elements, direct.elements, atol=1e-9)
    plain = gs.solve(data, weights="unit", gravity="none")
    assert (plain.information, plain.gravity_readings) == (False, 0)


def test_a_pose_graph_gives_its_matrices_only_when_asked(samples):
    graph = samples / "ramp.g2o"
    assert gs.read(graph, weights="full").weights.shape == (63, 3, 3)
    assert gs.solve(graph, weights="full").information
    assert not gs.solve(graph).information
    with pytest.raises(ValueError, match="no information matrices"):
        gs.solve(gs.read(graph), weights="full")


@pytest.mark.parametrize("convention", ["i_invj", "j_invi", "invi_j", "invj_i"])
def test_gravity_levels_the_result_in_every_convention(convention):
    ends = (FIRST, SECOND) if convention in ("i_invj", "invi_j") else (SECOND, FIRST)
    readings = 9.81 * TRUTH.apply(DOWN) + np.random.default_rng(3).normal(0, 0.01, (N, 3))
    readings[::4] = np.nan
    result = gs.solve(*ends, noisy(0.02), convention=convention, gravity=readings)
    is_inverse = convention.startswith("inv")
    assert tilts(result.elements.transpose(0, 2, 1) if is_inverse else result.elements).max() < 1
    assert (result.trusted, result.gravity_readings, result.rejected_readings) == (True, 18, [])


def test_gravity_is_the_same_from_a_dict_an_array_and_a_table(tmp_path):
    x, readings = noisy(0.02), np.column_stack([TRUTH.apply(DOWN), np.linspace(0.1, 1, N)])
    rows, header = np.column_stack([np.arange(N), readings]), "node,gx,gy,gz,sigma_deg"
    np.savetxt(tmp_path / "down.csv", rows, "%.17g", ",", header=header, comments="")
    expected = gs.solve(FIRST, SECOND, x, gravity=readings).elements
    for gravity in dict(list(enumerate(readings))[::-1]), tmp_path / "down.csv":
        found = gs.solve(FIRST, SECOND, x, gravity=gravity).elements
        np.testing.assert_allclose(found, expected, atol=1e-8)


def test_a_wrong_reading_is_named_and_does_no_harm():
    readings = TRUTH.apply(DOWN) + np.random.default_rng(3).normal(0, 0.002, (N, 3))
    readings[5] = np.roll(readings[5], 1)
    with pytest.warns(gs.SynchWarning, match=r"1 of 24 \(5\)"):
        result = gs.solve(FIRST, SECOND, noisy(0.02), gravity=readings)
    assert (result.trusted, result.rejected_readings) == (True, [5])
    assert tilts(result.elements).max() < 1


@pytest.mark.parametrize("outliers", ["auto", "keep"])
@pytest.mark.parametrize("sigma", [[], [0.5]])
def test_readings_in_the_wrong_frame_are_not_trusted(outliers, sigma):
    readings = [[*down, *sigma] for down in TRUTH.inv().apply(DOWN)]
    with pytest.warns(gs.SynchWarning):
        assert not gs.solve(FIRST, SECOND, noisy(0.02), gravity=readings, outliers=outliers).trusted


def test_the_cameras_of_a_rig_turn_as_one_even_without_an_edge():
    sensors = Rotation.random(3, random_state=4)[np.arange(N) % 3]
    truth = sensors * TRUTH[np.arange(N) // 3]
    i, j = FIRST[SECOND < N - 1], SECOND[SECOND < N - 1]
    noise = Rotation.from_rotvec(np.random.default_rng(4).normal(0, 0.01, (len(i), 3)))
    data = gs.Dataset(
        group="so3",
        nodes=np.arange(N),
        edges=np.column_stack([i, j]),
        x=(truth[i] * truth[j].inv() * noise).as_matrix(),
        frames=np.arange(N) // 3 * 10,
        sensor_from_rig=sensors.as_matrix(),
    )
    result = gs.solve(data, truth=truth, errors=True)
    assert (result.trusted, result.components, result.rig_frames) == (True, 1, 8)
    assert result.loss < 1e-4
    frames = (sensors.inv() * Rotation.from_matrix(result.elements)).as_matrix()
    np.testing.assert_allclose(frames[0::3], frames[2::3], atol=1e-12)
    assert 0 < result.std_errors[-1] < 0.01
    with pytest.raises(ValueError, match="has rigs"):
        gs.certify(data, result)
    with pytest.raises(TypeError, match="both"):
        gs.solve(dataclasses.replace(data, frames=None))


def test_anchors_that_conflict_are_found_under_information():
    x, information = uneven()
    anchors = {0: TRUTH[0], 1: TRUTH[1]}
    assert gs.solve(FIRST, SECOND, x, weights=information, anchors=anchors).trusted
    anchors[1] = Rotation.from_rotvec([0.2, 0, 0]) * TRUTH[1]
    with pytest.warns(gs.SynchWarning):
        assert not gs.solve(FIRST, SECOND, x, weights=information, anchors=anchors).trusted


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"weights": np.ones((len(FIRST), 2, 2))}, r"\(m, 3, 3\)"),
        ({"weights": np.tile(np.eye(3), (5, 1, 1))}, "information"),
        ({"weights": np.tile(-np.eye(3), (len(FIRST), 1, 1))}, "information"),
        ({"weights": np.tile(np.eye(3), (len(FIRST), 1, 1)), "group": "o3"}, "so3, not o3"),
        ({"gravity": np.ones((5, 3))}, "5 rows for 24 nodes"),
        ({"gravity": np.ones((N, 2))}, r"shape \(24, 2\)"),
        ({"gravity": {2: [0, 0, 0]}}, 'node "2"'),
        ({"gravity": {2: [0, np.nan, 1]}}, 'node "2"'),
        ({"gravity": {2: [0, 0, 1, -1]}}, "sigma_deg"),
        ({"gravity": {"elsewhere": [0, 0, 1]}}, "elsewhere"),
    ],
)
def test_bad_information_and_gravity_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        gs.solve(FIRST, SECOND, RATIOS, **keywords)
