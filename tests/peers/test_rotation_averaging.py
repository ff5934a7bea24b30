"""Rotation averaging on pycolmap's scenes: beside its own, and by the manual's recipe."""

import re
import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pycolmap
import pytest

import groupsynch as gs

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "benches"))

import cameras

pytestmark = pytest.mark.filterwarnings("ignore::groupsynch.SynchWarning")

FOCAL_LENGTH = 900.0


@pytest.mark.parametrize("name", cameras.SCENES)
def test_the_error_matches_or_beats_colmaps(name, tmp_path):
    errors = []
    for seed in range(2):
        path = tmp_path / f"{seed}.db"
        truth = cameras.synthesize(path, replace(cameras.SCENES[name], images=48), seed)
        ours, theirs = (run(path)[0] for run in (cameras.run_ours, cameras.run_colmap))
        assert ours.keys() == truth.keys()
        errors.append([cameras.mean_error(found, truth) for found in (ours, theirs)])
    ours, theirs = np.mean(errors, axis=0)
    # Both are nearly least squares on some scenes, where two draws may favour either.
    # COLMAP takes gravity as exact, which is a little better than estimating a noise near zero.
    assert ours <= (1.1 if name == "gravity to 0.01°" else 1.05) * theirs


def test_exact_rigs_and_gravity_give_the_truth_up_to_a_heading(tmp_path):
    scene = cameras.Scene(images=12, cameras_per_rig=3, pair_noise=0, gravity_noise=0)
    truth = cameras.synthesize(tmp_path / "database.db", scene, seed=0)
    with pycolmap.Database.open(tmp_path / "database.db") as database:
        for other in set(range(1, 13)) - {5}:
            database.delete_two_view_geometry(5, other)
    found = cameras.run_ours(tmp_path / "database.db")[0]
    assert found.keys() == truth.keys()
    assert cameras.mean_error(found, truth) < 1e-5
    for name, rotation in found.items():
        assert rotation[:, 1] == pytest.approx(truth[name][:, 1], abs=1e-7)


def default_database(path, **verification):
    """Verified matches between cameras whose focal length is COLMAP's guess. Returns the truth."""
    pycolmap.set_random_seed(0)
    rng = np.random.default_rng(0)
    options = pycolmap.SyntheticDatasetOptions(
        num_rigs=1, num_frames_per_rig=10, camera_params=[FOCAL_LENGTH, 512, 384, 0]
    )
    with pycolmap.Database.open(path) as database:
        scene = pycolmap.synthesize_dataset(options, database)
        # As drawn, all cameras look at one point from one distance, which hides the focal length.
        for frame in scene.frames.values():
            turn = pycolmap.Rotation3d(rng.normal(0, 0.08, 3))
            frame.rig_from_world = (
                pycolmap.Rigid3d(turn, rng.normal(0, 0.4, 3)) * frame.rig_from_world
            )
        for image in scene.images.values():
            pixels = [
                image.project_point(scene.point3D(seen.point3D_id).xyz)
                if seen.has_point3D()
                else seen.xy
                for seen in image.points2D
            ]
            database.update_keypoints(image.image_id, rng.normal(pixels, 0.2).astype(np.float32))
        for camera in database.read_all_cameras():
            camera.focal_length = 1.2 * camera.width
            database.update_camera(camera)
        database.clear_two_view_geometries()
    options = pycolmap.TwoViewGeometryOptions(**verification)
    pycolmap.geometric_verification(path, two_view_geometry_options=options)
    return cameras.rotations_in(scene)


def test_the_manuals_recipe_turns_a_default_database_into_a_reconstruction(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()
    truth = default_database("database.db")
    with pytest.raises(ValueError, match="view graph calibration"):
        gs.read("database.db")
    page = (ROOT / "docs/cameras.md").read_text(encoding="utf-8")
    (recipe,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    Path("recipe.py").write_text(recipe, encoding="utf-8")
    names = runpy.run_path("recipe.py")

    averaged = dict(zip(names["result"].nodes, names["result"].elements, strict=True))
    assert cameras.mean_error(averaged, truth) < 0.3
    assert cameras.mean_error(cameras.run_colmap("averaged.db")[0], averaged) < 1e-4
    model = pycolmap.Reconstruction("sparse/0")
    assert model.num_reg_images() == len(truth)
    assert model.num_points3D() >= 90
    assert model.camera(1).focal_length == pytest.approx(FOCAL_LENGTH, rel=0.02)
    assert cameras.mean_error(cameras.rotations_in(model), truth) < 0.2


def test_poses_from_a_guessed_focal_length_get_a_warning(tmp_path):
    default_database(tmp_path / "database.db", compute_relative_pose=True)
    warnings = gs.solve(tmp_path / "database.db").warnings
    assert any(warning.startswith("uncalibrated image pairs") for warning in warnings)


def test_pairs_that_colmap_marks_as_unusable_are_left_out(tmp_path):
    path, kinds = tmp_path / "database.db", pycolmap.TwoViewGeometryConfiguration
    cameras.synthesize(path, cameras.Scene(images=6), seed=0)
    with pycolmap.Database.open(path) as database:
        for other, kind in enumerate([kinds.DEGENERATE, kinds.WATERMARK, kinds.MULTIPLE], 2):
            geometry = database.read_two_view_geometry(1, other)
            geometry.config = kind
            database.update_two_view_geometry(1, other, geometry)
    assert len(gs.read(path).edges) == 15 - 3
