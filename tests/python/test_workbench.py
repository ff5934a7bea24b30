"""Studies with the user's own noise, graph and scores."""

import numpy as np
import pytest
from distributed import Client

import groupsynch as gs

GRID = {"group": "o2", "n": 30, "p": 0.6, "sigma": [0.05, 0.1], "trials": 6}


def heavy(rng, ratios, sigma):
    return ratios + sigma * rng.standard_t(3, ratios.shape)


def uneven(rng, ratios, sigma):
    scales = 10 ** rng.uniform(-1, 0.5, len(ratios))
    return ratios + sigma * scales[:, None, None] * rng.normal(size=ratios.shape), scales**-2


def ring(rng, n, p):
    order = rng.permutation(n)
    return np.c_[order, np.roll(order, 1)]


def untimed(rows):
    return [{key: value for key, value in row.items() if key != "seconds"} for row in rows]


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    local = {"host": "127.0.0.1", "local_directory": tmp_path_factory.mktemp("dask")}
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None, **local) as client:
        yield client.get_executor()


@pytest.mark.parametrize("kind", [heavy, uneven])
def test_own_noise_keeps_pairing_shards_dask_and_plots(kind, executor, tmp_path):
    # A copy without a module travels to the workers whole, as a notebook's function does.
    noise = type(kind)(kind.__code__, {}, kind.__name__)
    study = GRID | {"noise": noise, "methods": ["gpm", "mle"], "scores": ["loss", "overlap"]}
    whole = gs.compare(**study)
    assert abs(whole.differences[0]["mean"]) < 1e-5 * whole.rows[0]["std_error"]
    assert whole.rows[0]["ratio"] is None and 0.99 < whole.rows[0]["mean_overlap"] < 1
    assert untimed(gs.compare(**study, executor=executor).trials) == untimed(whole.trials)

    parts = [tmp_path / f"{k}.csv" for k in range(2)]
    for k, path in enumerate(parts):
        gs.compare(**study, shard=f"{k}/2", output=path)
    merged = gs.compare(merge=parts, plot=tmp_path / "a.svg")
    assert untimed(merged.rows) == untimed(whole.rows)
    figure = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert f"O(2), Erdős–Rényi graph, {kind.__name__} noise" in figure and "mean overlap" in figure

    row = whole.trials[-1]
    again = gs.simulate("o2", 30, 0.6, row["sigma"], noise=noise, seed=row["seed"])
    assert gs.solve(again, method="mle", truth=again.truth).loss == pytest.approx(row["loss"])
    assert (again.weights is None) == (kind is heavy)


def test_an_own_graph_is_the_one_that_simulate_draws():
    seen = {}

    def record(trial):
        seen[trial.seed] = trial.edges
        return gs.solve(trial)

    study = gs.compare("u1", 40, sigma=0.05, graph=ring, methods=record, trials=3)
    # On a cycle the trace of the Laplacian's pseudo-inverse is (n² − 1)/12.
    assert study[0]["cramer_rao"] == pytest.approx(0.5 * 0.05**2 * (40**2 - 1) / 12 / 40)
    assert len({edges.tobytes() for edges in seen.values()}) == 3
    for seed, edges in seen.items():
        np.testing.assert_array_equal(
            gs.simulate("u1", 40, None, 0, graph=ring, seed=seed).edges, edges
        )


def test_scores_take_soft_estimates_and_the_loss_does_not():
    def vectors(trial):
        return gs.eigenspace(trial)[1]

    def Mean_Size(estimate, truth):
        return np.linalg.norm(estimate) / np.linalg.norm(truth)

    grid = {"group": "so3", "n": 36, "p": 1, "snr": [3, 30], "trials": 2}
    study = gs.compare(**grid, methods=["gpm", vectors], scores=["overlap", Mean_Size])
    hard, soft = study.rows[2:]
    assert (soft["snr"], soft["sigma"], soft["failed"], soft["mean_loss"]) == (30, 0.2, 0, None)
    assert [hard["mean_mean_size"], soft["mean_mean_size"]] == pytest.approx([1, 1 / 6])
    assert 0.99 < soft["mean_overlap"] < hard["mean_overlap"] < 1
    assert study.trials[0]["score_overlap"] > 0.5
    with pytest.warns(gs.SynchWarning, match="away from the group"):
        assert gs.compare(**grid, methods=vectors)[0]["failed"] == 2


def test_a_start_at_the_truth_reaches_built_in_methods_and_callables():
    def unmoved(trial):
        return trial.start

    with pytest.warns(gs.SynchWarning, match="did not converge"):
        study = gs.compare(**GRID, methods=["gpm", unmoved], start="truth", max_iterations=0)
    assert [row["method"] for row in study][:2] == ["gpm@truth", "unmoved@truth"]
    assert max(row["mean_loss"] for row in study) < 1e-25


def test_a_broken_model_ends_the_study_and_a_broken_score_fails_a_trial():
    for keywords, error, cause in [
        ({"noise": lambda rng, x, sigma: 1 / 0}, ZeroDivisionError, "division"),
        ({"noise": lambda rng, x, sigma: x[1:]}, ValueError, "must keep"),
        ({"noise": lambda rng, x, sigma: x * np.nan}, ValueError, "NaN"),
        ({"noise": lambda rng, x, sigma: (x, [1.0])}, ValueError, "1 weights"),
        ({"graph": lambda rng, n, p: [[0, n]]}, ValueError, "names node 30"),
        ({"scores": {"My score": max}}, ValueError, "lower case"),
        ({"scores": "accuracy"}, ValueError, "loss or overlap"),
        ({"snr": 1}, TypeError, "not both"),
        ({"sigma": (), "snr": 0}, ValueError, "snr is 0"),
        ({"start": "random"}, ValueError, "truth"),
        ({"y_scale": "root"}, ValueError, "linear or log"),
    ]:
        with pytest.raises(error, match=cause):
            gs.compare(**GRID | keywords)
    with pytest.warns(gs.SynchWarning, match="the score odd is NaN"):
        study = gs.compare(**GRID, methods="gpm", scores={"odd": lambda a, b: np.nan})
    assert study[0]["failed"] == 6
