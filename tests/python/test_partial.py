"""Common lines and matches with gaps."""

import dataclasses
import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import groupsynch as gs

MIRROR = np.diag([1.0, 1.0, -1.0])


def clmatrix_of(rotations, n_theta=360):
    """The ray that each image shares with each other one, not rounded."""
    n = len(rotations)
    rays = -np.ones((n, n))
    for i, j in zip(*np.triu_indices(n, 1), strict=True):
        line = np.cross(rotations[i][:, 2], rotations[j][:, 2])
        for image, other in (i, j), (j, i):
            x, y, _ = rotations[image].T @ line
            rays[image, other] = np.arctan2(y, x) % (2 * np.pi) * n_theta / (2 * np.pi)
    return rays


def degrees_off(found, truth):
    """The mean angle to the truth, for the better mirror image under its best alignment."""

    def aligned(found):
        offsets = Rotation.from_matrix(truth @ found.transpose(0, 2, 1))
        return np.degrees((offsets.mean().inv() * offsets).magnitude().mean())

    return min(aligned(found), aligned(MIRROR @ found @ MIRROR))


@pytest.fixture
def images():
    return Rotation.random(30, random_state=0).as_matrix()


@pytest.mark.parametrize("method", [None, "mle", "gpm"])
def test_exact_lines_give_the_rotations_up_to_the_mirror(images, method):
    result = gs.solve(gs.common_lines(clmatrix_of(images, 72), n_theta=72), method=method)
    assert degrees_off(result.elements, images) < 0.01
    assert (result.trusted, result.partial, result.common_lines) == (True, True, True)
    assert any("mirror" in note for note in result.notes)


def test_either_mirror_image_of_the_truth_has_no_loss(images):
    data = gs.common_lines(clmatrix_of(images))
    for truth in images, MIRROR @ images @ MIRROR:
        result = gs.solve(data, truth=truth, residuals=True)
        assert result.loss < 1e-8
        assert gs.loss(result, truth) < 1e-8
        assert gs.loss(result.elements, truth, common_lines=True) < 1e-8
        assert result.residuals.max() < 1e-3


def test_missing_and_rounded_lines_are_taken_as_aspire_gives_them(images):
    rays = np.round(clmatrix_of(images)) % 360
    rays[0, 1] = rays[1, 0] = rays[2, 3] = -1
    for dtype in np.int16, np.float32:
        data = gs.common_lines(rays.astype(dtype))
        assert len(data.edges) == 30 * 29 // 2 - 2
        assert degrees_off(gs.solve(data).elements, images) < 0.3


def test_a_table_and_a_matrix_of_lines_agree_and_survive_pickling(images, tmp_path):
    rays, (i, j) = clmatrix_of(images), np.triu_indices(30, 1)
    rows = np.column_stack([i, j, rays[i, j], rays[j, i]])
    header = "i,j,line_i_deg,line_j_deg"
    np.savetxt(tmp_path / "lines.csv", rows, "%.17g", ",", header=header, comments="")
    for number, data in enumerate([gs.read(tmp_path / "lines.csv"), gs.common_lines(rays)]):
        output = tmp_path / f"{number}.csv"
        result = gs.solve(pickle.loads(pickle.dumps(data)), output=output)
        assert result.common_lines
        assert degrees_off(result.elements, images) < 0.01
        assert output.read_text().startswith("node,component,qx,qy,qz,qw")


@pytest.mark.filterwarnings("ignore:spectral is biased")
@pytest.mark.parametrize("method", [None, "mle", "spectral"])
def test_an_image_with_one_line_is_named_and_has_no_error(images, method):
    rays = np.round(clmatrix_of(images)) % 360
    rays[7, 1:] = -1
    with pytest.warns(gs.SynchWarning, match="node 7 is unsupported"):
        result = gs.solve(gs.common_lines(rays), method=method, errors=True)
    assert (result.unsupported, result.trusted) == ([7], False)
    assert np.isnan(result.std_errors).nonzero()[0].tolist() == [7]


def test_an_image_with_no_line_is_named(images):
    rays = clmatrix_of(images)
    rays[7] = -1
    with pytest.warns(gs.SynchWarning):
        result = gs.solve(gs.common_lines(rays))
    assert (result.unsupported, result.trusted) == ([7], False)


@pytest.mark.parametrize("method", [None, "mle", "spectral"])
def test_random_lines_are_not_trusted(method):
    rays = np.random.default_rng(0).integers(360, size=(60, 60))
    with pytest.warns(gs.SynchWarning):
        assert not gs.solve(gs.common_lines(rays), method=method).trusted


def test_simulated_lines_have_the_stated_noise_and_are_the_commands(command, tmp_path):
    instance = gs.simulate("so3", 60, 1, 0.02, common_lines=True, outlier_rate=0.3, seed=3)
    i, j = instance.edges.T
    # R_i c_ij . R_j c_ji, whose two errors lie in the planes of the images.
    cosines = np.einsum("eab,eca,ecb->e", instance.x, instance.truth[i], instance.truth[j])
    assert np.delete(2 - 2 * cosines, instance.outliers).mean() == pytest.approx(8e-4, rel=0.1)
    assert len(instance.outliers) / len(i) == pytest.approx(0.3, abs=0.04)
    assert abs(cosines[instance.outliers].mean()) < 0.1
    assert degrees_off(gs.solve(instance).elements, instance.truth) < 1

    model = "--group so3 --common-lines --n 60 --p 1 --sigma 0.02 --outlier-rate 0.3 --seed 3"
    command("simulate", *model.split(), "--output", tmp_path / "lines.csv")
    np.testing.assert_allclose(gs.read(tmp_path / "lines.csv").x, instance.x, atol=1e-12)


def test_what_does_not_suit_common_lines_is_refused(images):
    rays = clmatrix_of(images)
    data = gs.common_lines(rays)
    for call, message in [
        (lambda: gs.common_lines(rays[:5]), r"shape \(5, 30\)"),
        (lambda: gs.common_lines([[0, 400], [3, 0]]), r"clmatrix\[0, 1\] is 400"),
        (lambda: gs.common_lines([[0, 1], [np.nan, 0]]), r"clmatrix\[1, 0\] is nan"),
        (lambda: gs.common_lines(-np.ones((3, 3))), "no line"),
        (lambda: gs.solve(data, group="o3"), "so3 for common lines"),
        (lambda: gs.solve(data, convention="i_invj"), "i_invj"),
        (lambda: gs.solve(data, gravity={0: [0, 0, 1]}), "not common lines"),
        (lambda: gs.simulate("o3", 9, 1, 0.1, common_lines=True), "so3 for common lines"),
        (lambda: gs.simulate("so3", 9, 1, 0.1, common_lines=True, noise="group"), "gaussian"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def views(count, points, seen, wrong=0.0, seed=0):
    """Each view's points, and for each pair where each point of j is in i."""
    rng = np.random.default_rng(seed)
    tracks = np.array([rng.permutation(points)[:seen] for _ in range(count)])
    i, j = np.triu_indices(count, 1)
    x = np.full((len(i), seen), -1)
    for images, first, second in zip(x, tracks[i], tracks[j], strict=True):
        there, here = np.nonzero(first[:, None] == second)
        images[here] = there
        spoilt = here[rng.random(len(here)) < wrong]
        free = np.setdiff1d(np.arange(seen), np.delete(images, spoilt))
        images[spoilt] = rng.permutation(free)[: len(spoilt)]
    return tracks, i, j, x


def precision_and_recall(result, tracks):
    found = result.elements.argmax(axis=2)[:, : tracks.shape[1]].ravel()
    same, right = (np.triu(each[:, None] == each, 1) for each in (found, tracks.ravel()))
    return (same & right).sum() / same.sum(), (same & right).sum() / right.sum()


@pytest.mark.parametrize("seed", range(5))
def test_exact_matches_with_gaps_are_never_broken(seed):
    tracks, i, j, x = views(20, 17, 12, seed=seed)
    result = gs.solve(i, j, x, group="s17", residuals=True)
    assert precision_and_recall(result, tracks) == (1, 1)
    assert (result.trusted, result.partial, result.rejected_edges) == (True, True, 0)
    assert result.residuals.max() < 1e-6


def test_a_fifth_of_wrong_matches_are_put_right():
    tracks, i, j, x = views(20, 60, 36, wrong=0.2)
    result = gs.solve(i, j, x, group="s60")
    assert min(precision_and_recall(result, tracks)) >= 0.95
    assert result.trusted


def test_the_loss_of_matches_leaves_out_the_points_that_no_view_has():
    tracks, i, j, x = views(20, 17, 12)
    rest = [np.setdiff1d(np.arange(17), seen)[::-1] for seen in tracks]
    truth = np.eye(17)[np.hstack([tracks, rest])]
    assert gs.solve(i, j, x, group="s17", truth=truth).loss == 0
    truth[0, [0, 1]] = truth[0, [1, 0]]
    assert gs.solve(i, j, x, group="s17", truth=truth).loss == pytest.approx(4 / 20)


def test_a_group_too_small_for_the_points_is_not_trusted():
    _, i, j, x = views(20, 17, 12)
    with pytest.warns(gs.SynchWarning) as caught:
        assert not gs.solve(i, j, x).trusted
    assert any("than s12 has places for" in str(warning.message) for warning in caught)


@pytest.mark.parametrize("method", [None, "mle", "spectral"])
@pytest.mark.parametrize(("count", "points", "seen"), [(20, 60, 36), (5, 30, 20), (60, 10, 7)])
def test_random_matches_are_not_trusted(method, count, points, seen):
    _, i, j, x = views(count, points, seen, wrong=1)
    with pytest.warns(gs.SynchWarning):
        assert not gs.solve(i, j, x, group=f"s{points}", method=method).trusted


def test_matches_read_the_wrong_way_round_name_the_right_convention():
    _, i, j, x = views(20, 17, 12)
    with pytest.warns(gs.SynchWarning) as caught:
        assert not gs.solve(i, j, x, group="s17", convention="j_invi").trusted
    assert any("convention i_invj" in str(warning.message) for warning in caught)


def test_integers_mean_what_a_column_perm_does(tmp_path):
    (tmp_path / "matches.csv").write_text("# convention: i_invj\ni,j,perm\na,b,2 -1 0\n")
    data = gs.Dataset.from_edges(["a"], ["b"], [[2, -1, 0]])
    assert data.group == "s3"
    assert data.x.tolist() == [[[0, 0, 1], [0, 0, 0], [1, 0, 0]]]
    assert gs.read(tmp_path / "matches.csv", group="s3").x.tolist() == data.x.tolist()
    held = gs.solve(dataclasses.replace(data), anchors={"b": [1, 2, 0]})
    assert held.elements[1].argmax(axis=0).tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    "row", [[0, 0, 1], [0, 1, 3], [0, 1, -2], np.array([0, 1, 2**64 - 1], np.uint64)]
)
def test_a_row_that_is_no_matching_is_refused_by_number(row):
    with pytest.raises(ValueError, match="x, row 1"):
        gs.solve([0, 1], [1, 2], np.array([np.arange(3, dtype=np.asarray(row).dtype), row]))
