"""Camera rotations with outliers: groupsynch's defaults against COLMAP's rotation averaging.

python benches/outliers.py target/release/groupsynch
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pycolmap
from scipy.spatial.transform import Rotation

TRIALS = 5
NOISE_DEGREES = 2.0


def random_pairs(cameras, probability, rng):
    return np.nonzero(np.triu(rng.random((cameras, cameras)) < probability, 1))


def sequence_pairs(cameras, overlap, _rng):
    """A video: each frame sees the next few."""
    return np.nonzero(np.tril(np.triu(np.ones((cameras, cameras)), 1), overlap))


SCENES = [
    ("random, p = 0.2", 200, random_pairs, 0.2, [0.1, 0.3, 0.5]),
    ("random, p = 0.05", 1000, random_pairs, 0.05, [0.3]),
    ("sequence, overlap 10", 500, sequence_pairs, 10, [0.1, 0.3]),
]


def draw(cameras, pairs, outlier_rate, rng):
    """Each edge measures R_j R_i⁻¹, as COLMAP's do."""
    (i, j), truth = pairs, Rotation.random(cameras, rng)
    noise = Rotation.from_rotvec(rng.normal(0, NOISE_DEGREES, (len(i), 3)), degrees=True)
    quaternions = (noise * truth[j] * truth[i].inv()).as_quat()
    wrong = rng.random(len(i)) < outlier_rate
    quaternions[wrong] = Rotation.random(wrong.sum(), rng).as_quat()
    return truth, quaternions


def mean_degrees(found, truth):
    shift = (truth.inv() * found).mean()
    return np.degrees((found * (truth * shift).inv()).magnitude()).mean()


def run_colmap(cameras, pairs, quaternions):
    """The time of the solver alone."""
    scene, graph = pycolmap.Reconstruction(), pycolmap.PoseGraph()
    camera = pycolmap.Camera.create_from_model_name(1, "SIMPLE_PINHOLE", 500.0, 640, 480)
    scene.add_camera_with_trivial_rig(camera)
    for image in range(1, cameras + 1):
        scene.add_image_with_trivial_frame(
            pycolmap.Image(name=str(image), camera_id=1, image_id=image)
        )
    for i, j, quaternion in zip(*pairs, quaternions, strict=True):
        edge = pycolmap.PoseGraphEdge(pycolmap.Rigid3d(pycolmap.Rotation3d(quaternion), [1, 0, 0]))
        edge.num_matches = 100
        graph.add_edge(i + 1, j + 1, edge)
    begun = time.perf_counter()
    pycolmap.run_rotation_averaging(pycolmap.RotationEstimatorOptions(), graph, scene, [])
    seconds = time.perf_counter() - begun
    # COLMAP leaves out cameras that it cannot place; its error is taken over the rest.
    placed = [k for k in range(cameras) if scene.image(k + 1).has_pose]
    found = [scene.image(k + 1).cam_from_world().rotation.quat for k in placed]
    return seconds, placed, Rotation.from_quat(found)


def run_groupsynch(program, pairs, quaternions):
    """The time from parsed edges to the result, certificate included."""
    with tempfile.TemporaryDirectory() as folder:
        edges, output = Path(folder, "edges.csv"), Path(folder, "nodes.csv")
        table = np.column_stack([*pairs, quaternions])
        np.savetxt(edges, table, "%.17g", ",", header="i,j,qx,qy,qz,qw", comments="")
        command = [program, "solve", edges, "--convention", "j_invi", "--output", output, "--json"]
        seconds = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)[
            "seconds"
        ]
        rows = np.genfromtxt(output, delimiter=",", names=True)
    found = Rotation.from_quat(np.column_stack([rows[name] for name in ["qx", "qy", "qz", "qw"]]))
    return seconds["build"] + seconds["solve"], rows["node"].astype(int), found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the groupsynch binary")
    program, rng = parser.parse_args().program, np.random.default_rng(0)
    pycolmap.logging.minloglevel = 2
    print("| graph | cameras | outliers | error | COLMAP's | time | COLMAP's | speed-up |")
    print("|---" * 8 + "|")
    for name, cameras, draw_pairs, density, rates in SCENES:
        for rate in rates:
            results = []
            for _ in range(TRIALS):
                pairs = draw_pairs(cameras, density, rng)
                truth, quaternions = draw(cameras, pairs, rate, rng)
                runs = [
                    run_groupsynch(program, pairs, quaternions),
                    run_colmap(cameras, pairs, quaternions),
                ]
                results.append([(1e3 * s, mean_degrees(found, truth[k])) for s, k, found in runs])
            (ms, error), (peer_ms, peer_error) = np.mean(results, axis=0)
            print(
                f"| {name} | {cameras} | {rate:.0%} | {error:.3f}° | {peer_error:.3f}° "
                f"| {ms:.1f} ms | {peer_ms:.0f} ms | {peer_ms / ms:.1f}× |"
            )


if __name__ == "__main__":
    main()
