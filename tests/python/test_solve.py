"""Results against NumPy, SciPy and the command line."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from scipy.spatial.transform import Rotation

import groupsynch as gs

GROUPS = ["u1", "o3", "so2", "so3", "u2", "su2", "z2", "z8", "s5", "so3xz2"]
RATIOS = {
    "i_invj": lambda a, b: a * b.inv(),
    "j_invi": lambda a, b: b * a.inv(),
    "invi_j": lambda a, b: a.inv() * b,
    "invj_i": lambda a, b: b.inv() * a,
}


def stacked(elements):
    return elements.reshape(-1, 1 if elements.ndim == 1 else elements.shape[-1])


@pytest.mark.parametrize("group", ["u1", "o3", "u2"])
def test_plain_spectral_is_eigh_then_polar_factors(group):
    data = gs.simulate(group, 120, 0.4, 0.8, seed=1)
    n, d = 120, stacked(data.truth).shape[1]
    blocks = np.zeros((n, d, n, d), data.x.dtype)
    blocks[data.i, :, data.j, :] = data.x.reshape(-1, d, d)
    matrix = blocks.reshape(n * d, n * d) + blocks.reshape(n * d, n * d).conj().T
    assert_array_equal(data.to_dense(), matrix)
    u, _, vh = np.linalg.svd(np.linalg.eigh(matrix)[1][:, -d:].reshape(n, d, d))
    expected = u @ vh
    found = gs.solve(data.i, data.j, data.x, group=group, method="spectral-plain").elements
    # The estimator promises an angle of 1e-6 between the subspaces, which leaves the gauge free.
    assert subspace_angles(stacked(found), stacked(expected)).max() < 1e-6


@pytest.mark.parametrize("group", GROUPS)
def test_every_group_is_recovered_without_noise(group):
    data = gs.simulate(group, 30, 0.5, 0.0, seed=2)
    result = gs.solve(data.i, data.j, data.x, group=group)
    z, truth = stacked(result.elements), stacked(data.truth)
    assert_allclose(z @ z.conj().T, truth @ truth.conj().T, atol=1e-7)
    assert result.certified
    assert gs.loss(result.elements, data.truth, group=group) < 1e-14


@pytest.mark.parametrize("convention", RATIOS)
def test_rotations_are_recovered_in_every_convention(convention):
    truth, (i, j) = Rotation.random(8, random_state=3), np.triu_indices(8, 1)
    x = RATIOS[convention](truth[i], truth[j])
    result = gs.solve(
        i, j, x, convention=convention, anchors={2: truth[2], 3: truth[3].as_matrix()}
    )
    assert_allclose(result.elements, truth.as_matrix(), atol=1e-9)
    free = gs.solve(i, j, x, convention=convention).elements
    assert gs.loss(free, truth, group="so3", convention=convention) < 1e-18
    assert gs.certify(i, j, x, truth, convention=convention).cost < 1e-20


def test_quaternions_in_files_are_in_scipys_order(tmp_path):
    truth, (i, j) = Rotation.random(6, random_state=4), np.triu_indices(6, 1)
    x, columns = truth[i].inv() * truth[j], ["qx", "qy", "qz", "qw"]
    table = pd.DataFrame({"i": i, "j": j} | dict(zip(columns, x.as_quat().T, strict=True)))
    table.to_csv(tmp_path / "edges.csv", index=False)
    information = " ".join(map(str, np.eye(6)[np.triu_indices(6)]))
    rows = table.itertuples(index=False)
    lines = [f"EDGE_SE3:QUAT {a} {b} 0 0 0 {' '.join(map(str, q))}" for a, b, *q in rows]
    (tmp_path / "edges.g2o").write_text("".join(f"{line} {information}\n" for line in lines))
    for name in ["edges.csv", "edges.g2o"]:
        data = gs.read(tmp_path / name, convention="invi_j")
        assert_allclose(data.x, x.as_matrix(), atol=1e-14)
        gs.solve(data, output=tmp_path / "out.csv")
        written = Rotation.from_quat(pd.read_csv(tmp_path / "out.csv")[columns].to_numpy(copy=True))
        assert_allclose(written.as_matrix(), (truth[0].inv() * truth).as_matrix(), atol=1e-9)


@pytest.mark.parametrize("name", ["ramp.g2o", "antennas.csv"])
def test_report_and_files_are_the_command_lines(name, samples, command, tmp_path):
    files = {"output": tmp_path / f"out{name}", "residuals": tmp_path / "residuals.csv"}
    files["plot"] = tmp_path / "plot.svg"
    options = [f"--{option}={path}" for option, path in files.items()]
    expected = command("solve", samples / name, "--errors", *options)
    contents = [path.read_bytes() for path in files.values()]
    for path in files.values():
        path.unlink()
    data = pickle.loads(pickle.dumps(gs.read(samples / name)))
    result = gs.solve(data, errors=True, **files)
    assert expected.pop("seconds").keys() == result.seconds.keys()
    del expected["nodes"]
    assert {key: getattr(result, key) for key in expected} == expected
    assert expected.keys() <= gs.Solution.__annotations__.keys()
    assert [path.read_bytes() for path in files.values()] == contents


def test_overruling_a_files_convention_is_warned_of(samples):
    with pytest.warns(gs.SynchWarning, match="convention is invi_j; it is read as invj_i"):
        gs.solve(gs.read(samples / "ramp.g2o"), convention="invj_i")


def test_an_input_is_never_written_over(samples, tmp_path):
    path, contents = tmp_path / "graph.g2o", (samples / "ramp.g2o").read_bytes()
    path.write_bytes(contents)
    with pytest.raises(ValueError, match="is an input"):
        gs.solve(gs.read(path), output=path)
    assert path.read_bytes() == contents


def test_cost_and_residuals_follow_their_definitions():
    data = gs.simulate("u1", 40, 0.5, 0.3, seed=5)
    weights = np.random.default_rng(5).uniform(0.5, 2, len(data.x))
    result = gs.solve(data, weights=weights, method="mle", residuals=True)
    z = result.elements
    residuals = np.abs(data.x - z[data.i] * z[data.j].conj())
    assert_allclose(result.residuals, residuals, atol=1e-12)
    assert result.cost == pytest.approx(weights @ residuals**2, rel=1e-12)


def test_only_the_optimum_is_certified():
    data = gs.simulate("so3", 40, 0.5, 0.2, seed=6)
    best = gs.solve(data)
    assert gs.certify(data, best)
    verdict = gs.certify(data, data.truth)
    assert not verdict
    assert verdict.lower_bound <= best.cost < verdict.cost
    with pytest.raises(ValueError, match='node "1" is missing from the elements'):
        gs.certify(data, {0: np.eye(3)})


def test_unit_weights_spare_a_file_the_check_of_its_own(tmp_path):
    path = tmp_path / "indefinite.g2o"
    path.write_text("EDGE_SE2 0 1 0 0 0.5 1 0 0 1 0 -1\n")
    assert gs.certify(path, gs.solve(path, weights="unit"), weights="unit")


def test_components_are_warned_of_and_aligned_alone():
    truth = np.exp(1j * np.array([0.3, 1.0, 2.0, -1.0, 0.5]))
    i, j = np.array([0, 3]), np.array([1, 4])
    with pytest.warns(gs.SynchWarning, match="2 components") as caught:
        result = gs.solve(i, j, truth[i] / truth[j], truth=truth)
    assert caught[0].filename == __file__
    assert result.nodes.tolist() == [0, 1, 3, 4]
    assert result.loss < 1e-20
    assert gs.loss(result.elements, truth[result.nodes], component=result.component) < 1e-20
    assert gs.loss(result, truth[result.nodes]) < 1e-20
    assert gs.loss(result.elements, truth[result.nodes]) > 0.1


def test_rejected_edges_are_the_worst_and_hold_the_planted_outliers():
    data = gs.simulate("so3", 40, 0.6, 0.01, noise="group", outlier_rate=0.1, seed=7)
    result = gs.solve(data, residuals=True)
    assert set(data.outliers) <= set(result.rejected)
    assert set(result.rejected) == set(np.argsort(-result.residuals)[: result.rejected_edges])


def test_bounds_are_numpys_norms_and_the_command_lines(command):
    y, y_star = (gs.simulate("u1", 60, 0.8, sigma, seed=8).to_dense() for sigma in (0.1, 0.0))
    bounds = gs.bound(y, y_star)
    assert bounds.epsilon == pytest.approx(np.linalg.norm(y - y_star, 2), rel=1e-6)
    assert bounds.sharp["holds"]
    expected = command("bound", "--group=u1", "--n=60", "--p=0.8", "--sigma=0.1", "--seed=8")
    drawn = gs.bound(group="u1", n=60, p=0.8, sigma=0.1, seed=8)
    assert {key: getattr(drawn, key) for key in expected} == expected


def test_results_pickle_and_print():
    data = gs.simulate("so3", 20, 0.9, 0.1)
    results = {
        "Instance: so3, 20 nodes": data,
        "so3 by mle, 20 nodes": gs.solve(data, errors=True),
        "not certified": gs.certify(data, data.truth),
        "Davis": gs.bound(group="u1", n=20, p=1, sigma=0.1),
        "spectral-plain": gs.compare("u1", 20, 1, 0.1, trials=2),
    }
    for words, result in results.items():
        copy = pickle.loads(pickle.dumps(result))
        np.testing.assert_equal(vars(copy), vars(result))
        assert words in repr(copy)


def test_an_unsupported_node_is_given_by_its_label_and_has_no_standard_error():
    rng = np.random.default_rng(0)
    i, j = np.triu_indices(16, 1)
    angles = np.where(i == 0, rng.uniform(-np.pi, np.pi, len(i)), rng.normal(0, 0.02, len(i)))
    names = np.array(list("abcdefghijklmnop"))
    with pytest.warns(gs.SynchWarning, match="node a is unsupported"):
        result = gs.solve(names[i], names[j], np.exp(1j * angles), errors=True)
    assert (result.unsupported, result.trusted) == (["a"], False)
    assert_array_equal(np.isnan(result.std_errors), names == "a")
    assert_allclose(result.elements[1:], 1, atol=0.03)


@pytest.mark.filterwarnings("ignore::groupsynch.SynchWarning")
def test_a_certain_edge_is_never_rejected():
    i, j = np.triu_indices(8, 1)
    is_wrong = np.arange(len(i)) == 5
    x = np.where(is_wrong, 1j, 1)
    assert gs.solve(i, j, x).rejected.tolist() == [5]
    assert 5 not in gs.solve(i, j, x, certain=is_wrong).rejected


@pytest.mark.filterwarnings("ignore:the data are too noisy")
@pytest.mark.parametrize("scale", [1e-40, 1e-20, 1e20, 1e40])
def test_the_scale_of_the_measurements_does_not_change_what_is_too_noisy(scale):
    for seed in range(5):
        for sigma, is_trusted in (1, True), (300, False):
            data = gs.simulate("u1", 80, 1, sigma, seed=seed)
            result = gs.solve(data.i, data.j, scale * data.x, method="spectral")
            assert result.trusted == is_trusted
