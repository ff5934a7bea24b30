"""The command against files that pycolmap, GTSAM and SciPy write and read.

Needs those, pytest and a release build: `cargo build --release && pytest tests/peers`.
"""

import csv
import json
import subprocess
from pathlib import Path

import gtsam
import numpy as np
import pycolmap
import pytest
import scipy.io
import scipy.sparse
from scipy.spatial.transform import Rotation

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "target/release/groupsynch"


def run(*arguments):
    command = [PROGRAM, "solve", "--json", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def solve(*arguments):
    ending = run(*arguments)
    assert ending.returncode == 0, ending.stderr
    return json.loads(ending.stdout)


def read_table(path, columns):
    with path.open() as file:
        return {row["node"]: [float(row[name]) for name in columns] for row in csv.DictReader(file)}


def read_rotations(path):
    rows = read_table(path, ["qx", "qy", "qz", "qw"])
    return {node: Rotation.from_quat(quaternion) for node, quaternion in rows.items()}


def test_a_colmap_database_gives_camera_from_world_rotations(tmp_path):
    path, output = tmp_path / "database.db", tmp_path / "cameras.csv"
    options = pycolmap.SyntheticDatasetOptions(two_view_geometry_has_relative_pose=True)
    with pycolmap.Database.open(path) as database:
        scene = pycolmap.synthesize_dataset(options, database)
        for first, second in [(1, 2), (7, 3), (4, 9)]:
            geometry = database.read_two_view_geometry(first, second)
            geometry.cam2_from_cam1 = None
            database.update_two_view_geometry(first, second, geometry)
    report = solve(path, "--output", output)
    assert (report["nodes"], report["edges"]) == (10, 42)
    truth = {
        image.name: Rotation.from_matrix(image.cam_from_world().rotation.matrix())
        for image in scene.images.values()
    }
    for name, rotation in read_rotations(output).items():
        assert rotation.approx_equal(truth[name] * truth[min(truth)].inv(), atol=1e-7)


def test_a_colmap_database_without_poses_is_refused(tmp_path):
    with pycolmap.Database.open(tmp_path / "database.db") as database:
        pycolmap.synthesize_dataset(pycolmap.SyntheticDatasetOptions(), database)
    ending = run(tmp_path / "database.db")
    assert ending.returncode == 1
    assert "view graph calibration" in ending.stderr


def test_gtsam_reads_a_rewritten_3d_graph(tmp_path):
    source, output = ROOT / "examples/data/ramp.g2o", tmp_path / "started.g2o"
    cost = solve(source, "--weights", "unit", "--output", output)["cost"]
    (old_graph, old), (graph, poses) = (gtsam.readG2o(str(p), True) for p in (source, output))
    assert graph.equals(old_graph, 1e-12)
    assert list(poses.keys()) == list(old.keys())
    assert poses.atPose3(0).equals(old.atPose3(0), 1e-9)
    misfit = 0.0
    for factor in map(graph.at, range(graph.size())):
        first, second = map(poses.atPose3, factor.keys())
        fitted = first.between(second).rotation().matrix()
        misfit += np.sum((fitted - factor.measured().rotation().matrix()) ** 2)
    assert misfit == pytest.approx(cost, rel=1e-8)


def test_gtsam_reads_the_vertices_added_to_a_planar_graph(tmp_path):
    source, output = tmp_path / "in.g2o", tmp_path / "out.g2o"
    source.write_text("EDGE_SE2 0 1 1 0 2 1 0 0 1 0 1\nEDGE_SE2 2 1 1 0 -2 1 0 0 1 0 1\n")
    solve(source, "--output", output)
    poses = gtsam.readG2o(str(output), False)[1]
    angles = [poses.atPose2(node).theta() for node in range(3)]
    assert angles == pytest.approx([0, 2, 4 - 2 * np.pi])
    assert gtsam.readG2o(str(output), False)[0].error(poses) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("group", ["so2", "se2"])
def test_gtsam_skips_a_rejected_edge(tmp_path, group):
    source, output = tmp_path / "in.g2o", tmp_path / "out.g2o"
    rng = np.random.default_rng(1)
    truth = [gtsam.Pose2(*rng.uniform(-3, 3, 3)) for _ in range(12)]
    lines = ["EDGE_SE2 2 9 30 -20 1.5 1 0 0 1 0 1\n"]
    for i, j in zip(*np.triu_indices(12, 1), strict=True):
        step = truth[i].between(truth[j]).retract(rng.normal(0, 0.01, 3))
        lines.append(f"EDGE_SE2 {i} {j} {step.x()} {step.y()} {step.theta()} 1 0 0 1 0 1\n")
    source.write_text("".join(lines))
    solve(source, "--group", group, "--output", output)
    graph, poses = gtsam.readG2o(str(output), False)
    assert graph.size() == 66
    assert graph.error(poses) < 0.05


def test_toro_rotations_are_those_that_gtsam_reads(tmp_path):
    source, output = tmp_path / "in.graph", tmp_path / "out.csv"
    information = " ".join(map(str, np.eye(6)[np.triu_indices(6)]))
    source.write_text(f"EDGE3 0 1 1 2 3 0.3 -0.7 2.1 {information}\n")
    solve(source, "--output", output)
    expected = gtsam.load3D(str(source))[0].at(0).measured().rotation().matrix()
    assert read_rotations(output)["1"].as_matrix() == pytest.approx(expected)


@pytest.mark.parametrize("covariance", ["{0} 0 0 {0} 0 {1}", "{0} 0 {0} {1} 0 0"])
def test_odometry_is_weighted_as_gtsam_weights_it(tmp_path, covariance):
    source, output = tmp_path / "in.txt", tmp_path / "out.csv"
    rows = [(0.2, covariance.format(5, 0.01)), (0.3, covariance.format(7, 0.04))]
    source.write_text("".join(f"ODOMETRY 0 1 1 0 {angle} {rest}\n" for angle, rest in rows))
    solve(source, "--output", output)
    graph = gtsam.load2D(str(source))[0]
    factors = map(graph.at, range(graph.size()))
    mean = sum(np.exp(1j * f.measured().theta()) / f.noiseModel().sigmas()[2] ** 2 for f in factors)
    assert read_table(output, ["angle_rad"])["1"] == pytest.approx([np.angle(mean)])


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.coo_array])
@pytest.mark.parametrize("symmetry", ["general", "hermitian"])
def test_scipys_matrix_of_phases_gives_them_back(tmp_path, store, symmetry):
    phases = np.exp(1j * np.random.default_rng(1).uniform(-np.pi, np.pi, 12))
    source, output = tmp_path / "x.mtx", tmp_path / "out.csv"
    scipy.io.mmwrite(source, store(np.outer(phases, phases.conj())), symmetry=symmetry)
    solve(source, "--output", output)
    found = [complex(*parts) for parts in read_table(output, ["re", "im"]).values()]
    assert found == pytest.approx(phases / phases[0])
