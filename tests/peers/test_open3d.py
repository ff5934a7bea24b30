"""The command against pose graphs that Open3D writes and reads.

Open3D is large, so these are skipped unless it has been installed: `pip install open3d`.
"""

import subprocess
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

open3d = pytest.importorskip("open3d", exc_type=ImportError)
registration = open3d.pipelines.registration

PROGRAM = Path(__file__).resolve().parents[2] / "target/release/groupsynch"
FAILED = {(0, 4), (2, 7), (3, 9)}
UNMATCHED = (1, 8)


def motion(rng, angle, distance):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(rng.normal(0, angle, 3)).as_matrix()
    matrix[:3, 3] = rng.normal(0, distance, 3)
    return matrix


def register_scans(truth, rng):
    """Every pair of views of one scene, with Open3D's own information matrices."""
    scene = open3d.utility.Vector3dVector(rng.uniform(-2, 2, (500, 3)))
    scans = [open3d.geometry.PointCloud(scene).transform(np.linalg.inv(pose)) for pose in truth]
    graph = registration.PoseGraph()
    for _ in truth:
        graph.nodes.append(registration.PoseGraphNode(truth[0]))
    for pair in combinations(range(len(truth)), 2):
        source, target = pair
        measured = np.linalg.inv(truth[target]) @ truth[source] @ motion(rng, 1e-3, 1e-3)
        if pair in FAILED:
            measured = measured @ motion(rng, 0.5, 0.5)
        if pair == UNMATCHED:
            measured = motion(rng, 1, 1000)
        information = registration.get_information_matrix_from_point_clouds(
            scans[source], scans[target], 0.3, measured
        )
        uncertain = target != source + 1
        graph.edges.append(registration.PoseGraphEdge(*pair, measured, information, uncertain))
    return graph


@pytest.mark.parametrize("group", ["so3", "se3"])
def test_ten_scans_come_back_without_their_failed_registrations(tmp_path, group):
    rng = np.random.default_rng(1)
    truth = [motion(rng, 1, 2) for _ in range(10)]
    source, output = tmp_path / "scans.json", tmp_path / "solved.json"
    open3d.io.write_pose_graph(str(source), register_scans(truth, rng))
    subprocess.run([PROGRAM, "solve", source, "--group", group, "--output", output], check=True)
    solved = open3d.io.read_pose_graph(str(output))
    for node, pose in zip(solved.nodes, truth, strict=True):
        assert node.pose == pytest.approx(pose, abs=0.02)
    kept = {(edge.source_node_id, edge.target_node_id) for edge in solved.edges}
    assert set(combinations(range(10), 2)) - kept - {UNMATCHED} == FAILED
