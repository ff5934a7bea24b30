"""Compares rotation averaging with COLMAP's, on its synthetic scenes with rigs and gravity.

    pip install . pycolmap && python benches/cameras.py --images 100 400 --draws 5

Both read the same database. Errors are mean angles in degrees after the best common rotation, and
times are the least of several runs; both are averaged over the draws. "solve" leaves out reading,
which for COLMAP includes the matches that its later stages need.
"""

import argparse
import tempfile
import time
import warnings
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pycolmap
from scipy.spatial.transform import Rotation

import groupsynch as gs

RUNS = 3


@dataclass(frozen=True)
class Scene:
    images: int = 100
    cameras_per_rig: int = 1
    pairs_per_image: int = 20
    pair_noise: float = 1.0
    """In degrees about each axis, as is `gravity_noise`."""
    gravity_noise: float | None = None
    wrong_pairs: float = 0.0
    wrong_gravity: float = 0.0


SCENES = {
    "plain": Scene(),
    "rig of four": Scene(cameras_per_rig=4),
    "rig, 10% wrong pairs": Scene(cameras_per_rig=4, wrong_pairs=0.1),
    "gravity to 0.01°": Scene(gravity_noise=0.01),
    "gravity to 0.1°": Scene(gravity_noise=0.1),
    "gravity to 1°": Scene(gravity_noise=1.0),
    "gravity, 10% wrong pairs": Scene(gravity_noise=0.1, wrong_pairs=0.1),
    "gravity, 5% of it wrong": Scene(gravity_noise=0.1, wrong_gravity=0.05),
    "rig and gravity": Scene(cameras_per_rig=4, gravity_noise=0.1),
}


def disturbance(rng, degrees, wrong):
    if rng.random() < wrong:
        return Rotation.random(rng=rng)
    return Rotation.from_rotvec(rng.normal(0, degrees, 3), degrees=True)


def synthesize(path, scene, seed):
    """Writes a database, and returns the true rotations by image name."""
    pycolmap.set_random_seed(seed)
    rng = np.random.default_rng(seed)
    options = pycolmap.SyntheticDatasetOptions(
        num_rigs=1,
        num_cameras_per_rig=scene.cameras_per_rig,
        num_frames_per_rig=scene.images // scene.cameras_per_rig,
        num_points3D=50,
        camera_has_prior_focal_length=True,
        two_view_geometry_has_relative_pose=True,
        prior_gravity=scene.gravity_noise is not None,
    )
    with pycolmap.Database.open(path) as database, pycolmap.DatabaseTransaction(database):
        truth = pycolmap.synthesize_dataset(options, database)
        for pair, geometry in zip(*database.read_two_view_geometries(), strict=True):
            i, j = pycolmap.pair_id_to_image_pair(pair)
            # COLMAP's own sparse matching takes minutes to draw for a few hundred images.
            if j > i + 1 and rng.random() > scene.pairs_per_image / (scene.images - 1):
                database.delete_two_view_geometry(i, j)
                continue
            turn = disturbance(rng, scene.pair_noise, scene.wrong_pairs)
            pose = geometry.cam2_from_cam1
            rotation = pycolmap.Rotation3d(turn.as_quat()) * pose.rotation
            geometry.cam2_from_cam1 = pycolmap.Rigid3d(rotation, pose.translation)
            database.update_two_view_geometry(i, j, geometry)
        for prior in database.read_all_pose_priors():
            turn = disturbance(rng, scene.gravity_noise, scene.wrong_gravity)
            prior.gravity = turn.as_matrix() @ prior.gravity
            database.update_pose_prior(prior)
    return rotations_in(truth)


def rotations_in(reconstruction):
    images = (image for image in reconstruction.images.values() if image.has_pose)
    return {image.name: image.cam_from_world().rotation.matrix() for image in images}


def mean_error(found, truth):
    """Over the images that were found, since COLMAP may drop some."""
    offsets = Rotation.from_matrix([truth[name].T @ found[name] for name in found])
    return np.degrees((offsets * offsets.mean().inv()).magnitude().mean())


def run_ours(path):
    """The rotations, the seconds to solve, and the seconds with reading."""
    start = time.perf_counter()
    data = gs.read(path)
    read = time.perf_counter()
    result = gs.solve(data)
    end = time.perf_counter()
    return dict(zip(result.nodes, result.elements, strict=True)), end - read, end - start


def run_colmap(path):
    """The same from COLMAP, with the rig held fixed and any gravity in use."""
    start = time.perf_counter()
    with pycolmap.Database.open(path) as database:
        cache = pycolmap.DatabaseCache.create(database, pycolmap.DatabaseCacheOptions())
    reconstruction, graph, priors = (
        pycolmap.Reconstruction(),
        pycolmap.PoseGraph(),
        cache.pose_priors,
    )
    reconstruction.load(cache)
    graph.load(cache.correspondence_graph)
    options = pycolmap.RotationEstimatorOptions(
        use_gravity=bool(priors), refine_sensor_from_rig=False, random_seed=0
    )
    read = time.perf_counter()
    assert pycolmap.run_rotation_averaging(options, graph, reconstruction, priors)
    end = time.perf_counter()
    return rotations_in(reconstruction), end - read, end - start


def measure(run, truth):
    found, *times = zip(*(run() for _ in range(RUNS)), strict=True)
    return [mean_error(found[0], truth), *(1e3 * min(seconds) for seconds in times)]


def compare(scene, seed):
    """A row for us and one for COLMAP: the error, and the two times in milliseconds."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "database.db"
        truth = synthesize(path, scene, seed)
        return [measure(partial(run, path), truth) for run in (run_ours, run_colmap)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", nargs="+", type=int, default=[100, 400])
    parser.add_argument("--pairs-per-image", type=int, default=20)
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    pycolmap.logging.minloglevel = pycolmap.logging.ERROR
    warnings.simplefilter("ignore", gs.SynchWarning)
    print("scene | images | error, COLMAP's | solve ms, COLMAP's, ratio | ratio with reading")
    for images in arguments.images:
        for name, kind in SCENES.items():
            scene = replace(kind, images=images, pairs_per_image=arguments.pairs_per_image)
            ours, theirs = np.mean(
                [compare(scene, seed) for seed in range(arguments.draws)], axis=0
            )
            print(
                f"{name} | {images} | {ours[0]:.4f}, {theirs[0]:.4f} | {ours[1]:.1f},"
                f" {theirs[1]:.1f}, {theirs[1] / ours[1]:.1f} | {theirs[2] / ours[2]:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
