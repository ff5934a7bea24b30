"""Whole poses from arrays, datasets and files."""

import dataclasses
import pickle

import numpy as np
import pytest
from numpy.linalg import inv
from scipy.linalg import expm
from scipy.optimize import least_squares

import groupsynch as gs

RATIOS = {
    "i_invj": lambda a, b: a @ inv(b),
    "j_invi": lambda a, b: b @ inv(a),
    "invi_j": lambda a, b: inv(a) @ b,
    "invj_i": lambda a, b: inv(b) @ a,
}


def exp(d, twists):
    """Poses from rows of d(d − 1)/2 angles and d coordinates."""
    matrices = np.zeros((len(twists), d + 1, d + 1))
    rows, columns = np.triu_indices(d, 1)
    matrices[:, rows, columns], matrices[:, columns, rows] = twists[:, :-d], -twists[:, :-d]
    matrices[:, :d, d] = twists[:, -d:]
    return expm(matrices)


def scene(d, noise, convention="invi_j", n=8, seed=0):
    rng, freedom = np.random.default_rng(seed), d * (d + 1) // 2
    truth = exp(d, np.random.default_rng(9).normal(size=(n, freedom)))
    i, j = np.triu_indices(n, 1)
    errors = exp(d, noise * rng.normal(size=(len(i), freedom)))
    return i, j, RATIOS[convention](truth[i], truth[j]) @ errors, truth


@pytest.mark.parametrize("d", [2, 3])
@pytest.mark.parametrize("convention", RATIOS)
def test_noiseless_poses_come_back_in_every_convention(d, convention):
    i, j, x, truth = scene(d, 0, convention)
    given = {"group": f"se{d}", "convention": convention}
    result = gs.solve(i, j, x, truth=truth, **given)
    assert result.certified
    assert (
        max(result.loss, gs.loss(result, truth), gs.loss(result.elements, truth, **given)) < 1e-15
    )
    assert np.array_equal(result.elements[0], np.eye(d + 1))
    anchored = gs.solve(i, j, x, anchors={3: truth[3]}, **given)
    assert np.allclose(anchored.elements, truth, atol=1e-8)


@pytest.mark.parametrize("d", [2, 3])
def test_the_optimum_is_scipys_and_only_it_is_certified(d):
    i, j, x, truth = scene(d, 0.1)
    kappa, tau = np.random.default_rng(1).uniform(0.2, 5, (2, len(i)))
    roots = np.sqrt(np.stack([kappa] * d + [tau], axis=-1))[:, None, :]

    def misses(twists):
        poses = truth @ exp(d, twists.reshape(len(truth), -1))
        return (roots * (poses[j] - poses[i] @ x)).ravel()

    zeros = np.zeros(len(truth) * d * (d + 1) // 2)
    optimum = 2 * least_squares(misses, zeros, ftol=1e-14).cost
    given = {"group": f"se{d}", "convention": "invi_j", "weights": kappa, "position_weights": tau}
    result = gs.solve(i, j, x, method="mle", residuals=True, **given)
    assert result.cost == pytest.approx(optimum, rel=1e-7)
    fitted = inv(result.elements[i]) @ result.elements[j]
    assert np.allclose(result.residuals, np.linalg.norm(x - fitted, axis=(1, 2)))
    assert gs.certify(i, j, x, result, **given).certified
    verdict = gs.certify(i, j, x, truth, **given)
    assert not verdict.certified
    assert verdict.cost == pytest.approx(np.sum(misses(zeros) ** 2))
    assert verdict.lower_bound <= optimum


def test_standard_errors_match_the_scatter_over_many_draws():
    scatter, predicted = [], []
    for seed in range(150):
        i, j, x, truth = scene(3, 0.01, seed=seed)
        given = {"convention": "invi_j", "weights": np.full(len(i), 0.5), "method": "mle"}
        result = gs.solve(i, j, x, group="se3", anchors={0: truth[0]}, errors=True, **given)
        squares = (result.elements - truth) ** 2
        scatter.append([squares[:, :3, :3].sum() / 2, squares[:, :3, 3].sum()])
        predicted.append([np.sum(result.std_errors**2), np.sum(result.position_errors**2)])
    assert np.mean(predicted, axis=0) == pytest.approx(np.mean(scatter, axis=0), rel=0.15)


def test_a_wrong_position_is_rejected_unless_certain():
    i, j, x, _ = scene(3, 0.002)
    x[4, 0, 3] += 3
    given = {"group": "se3", "convention": "invi_j"}
    assert gs.solve(i, j, x, **given).rejected.tolist() == [4]
    data = gs.Dataset.from_edges(i, j, x, **given)
    assert gs.solve(data, group="so3").rejected.tolist() == [4]
    assert gs.solve(data, certain=np.ones(len(i), bool)).rejected_edges == 0


def test_a_dataset_keeps_its_positions_under_either_group(samples, command, tmp_path):
    path = samples / "ramp.g2o"
    rotations, poses = gs.read(path), gs.read(path, group="se3")
    assert np.array_equal(rotations.translations, poses.x[:, :3, 3])
    assert np.array_equal(rotations.position_weights, poses.position_weights)
    copied = gs.Dataset.from_edges(
        *(poses.i, poses.j, poses.x),
        group="se3",
        convention="invi_j",
        weights=poses.weights,
        position_weights=poses.position_weights,
    )
    for group in "se3", "so3":
        cost = command("solve", path, "--group", group, "--output", tmp_path / "a.csv")["cost"]
        for data in path, rotations, poses, pickle.loads(pickle.dumps(rotations)):
            result = gs.solve(data, group=group, output=tmp_path / "b.csv")
            assert result.cost == pytest.approx(cost, rel=1e-9)
            headers = {(tmp_path / name).read_text().split("\n")[0] for name in ("a.csv", "b.csv")}
            assert len(headers) == 1
        assert gs.solve(copied, group=group).cost == pytest.approx(cost, rel=1e-9)


def test_a_files_position_weights_go_only_when_asked(samples):
    path = samples / "ramp.g2o"
    data = gs.read(path, group="se3")
    bare = dataclasses.replace(data, weights=None, position_weights=None)
    for source in path, data:
        cost = gs.solve(source, group="se3", weights=data.weights).cost
        assert cost == pytest.approx(gs.solve(data).cost)
        assert gs.solve(source, group="se3", weights="unit").cost == pytest.approx(
            gs.solve(bare).cost
        )


def test_scipys_rigid_transforms_are_se3():
    transform = pytest.importorskip("scipy.spatial.transform")
    if not hasattr(transform, "RigidTransform"):
        pytest.skip("needs SciPy 1.16")
    i, j, x, truth = scene(3, 0, "i_invj")
    x[:, 3] = [0, 0, 0, 1]
    result = gs.solve(i, j, transform.RigidTransform.from_matrix(x))
    assert (result.group, gs.loss(result, truth) < 1e-15) == ("se3", True)


def test_bad_poses_and_weights_are_refused_by_name():
    i, j, x, truth = scene(3, 0)
    stretched = x.copy()
    stretched[5, :3, :3] *= 2
    for arguments, keywords, message in [
        ((i, j, stretched), {}, "edge 5 .* no rigid motion"),
        ((i, j, x[:, :3, :3]), {}, r"se3 needs \(m, 4, 4\)"),
        ((i, j, x), {"anchors": {2: stretched[5]}}, '"2" of the anchors is no element of se3'),
        ((i, j, x), {"anchors": {2: truth[2].T}}, '"2" of the anchors is no element of se3'),
        ((i, j, x), {"position_weights": [1, 2]}, "found 2 position weights"),
        ((i, j, x), {"position_weights": -np.ones(len(i))}, "weight -1"),
        ((gs.simulate("so3", 5, 1, 0.1),), {}, "no translations"),
    ]:
        with pytest.raises(ValueError, match=message):
            gs.solve(*arguments, group="se3", **keywords)
    with pytest.raises(TypeError, match="position_weights need poses"):
        gs.solve(i, j, x[:, :3, :3], group="so3", position_weights=np.ones(len(i)))


def test_what_needs_a_compact_group_refuses_poses():
    i, j, x, truth = scene(3, 0)
    data = gs.Dataset.from_edges(i, j, x, group="se3")
    for call in [
        lambda: gs.simulate("se3", 9, 1, 0.1),
        lambda: gs.compare("se3", 9, 1, 0.1),
        lambda: gs.bound(group="se3", n=9, p=1, sigma=0.1),
        lambda: gs.bound(data, truth=truth),
        lambda: gs.eigenspace(data),
        lambda: gs.first_order(data, truth),
        lambda: gs.round(truth, "se3"),
        lambda: gs.project(truth, "se3"),
        lambda: gs.overlap(truth, truth, group="se3"),
        lambda: gs.solve(np.eye(8), group="se3"),
        data.operator,
        data.to_dense,
    ]:
        with pytest.raises(ValueError, match="the group is se3; it must be compact"):
            call()
