"""Studies: with callables, in shards, and on executors."""

import itertools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import groupsynch as gs

STUDY = {"group": "u1", "n": [30, 40], "p": 0.6, "sigma": [0.2, 0.5], "trials": 5, "seed": 3}


def losses(study):
    keys = ["n", "sigma", "trial", "method", "loss"]
    return [tuple(trial[key] for key in keys) for trial in study.trials]


def by_eigh(trial):
    top = np.linalg.eigh(trial.to_dense())[1][:, -1]
    return top / np.abs(top)


def test_rows_are_the_command_lines_and_go_into_pandas(command):
    line = "compare --group u1 --n 30,40 --p 0.6 --sigma 0.2,0.5 --trials 5 --seed 3"
    expected = pd.DataFrame(command(*line.split())["rows"]).drop(columns="seconds")
    study = gs.compare(**STUDY)
    for rows in [study, study.rows]:
        assert pd.DataFrame(rows).drop(columns="seconds").equals(expected)


def test_callables_see_the_instances_of_the_built_in_methods():
    methods = {"own": "spectral-plain", "eigh": by_eigh}
    methods["nested"] = lambda trial: gs.solve(trial, method="spectral-plain")
    trials = pd.DataFrame(gs.compare(**STUDY, methods=methods, threads=1).trials)
    table = trials.pivot(index="seed", columns="method", values="loss")
    assert len(table) == 20
    for name in ["eigh", "nested"]:
        np.testing.assert_allclose(table[name], table["own"], rtol=1e-5)


def test_a_callable_need_not_solve_for_nodes_without_edges():
    methods = ["MLE", lambda trial: gs.solve(trial.i, trial.j, trial.x, method="mle")]
    with pytest.warns(gs.SynchWarning):
        built_in, own = gs.compare("u1", 30, 0.04, 0.1, trials=2, methods=methods)
    assert built_in["method"] == "mle"
    assert own["mean_loss"] == pytest.approx(built_in["mean_loss"])


def test_simulate_replays_a_trial():
    seen = []
    gs.compare("u1", 20, 0.9, 0.3, trials=1, methods=lambda t: seen.append(t) or by_eigh(t))
    (trial,) = seen
    again = gs.simulate("u1", trial.n, trial.p, trial.sigma, seed=trial.seed)
    np.testing.assert_array_equal(again.x, trial.x)


def test_a_failing_callable_is_counted_and_stops_nothing():
    methods = {"raises": lambda _: 1 / 0, "short": lambda t: by_eigh(t)[1:], "gpm": "gpm"}
    with pytest.warns(gs.SynchWarning):
        study = gs.compare("u1", 20, 0.9, 0.3, trials=3, methods=methods)
    assert [row["failed"] for row in study] == [3, 3, 0]
    assert "ZeroDivisionError" in study.trials[0]["error"]


def test_an_interrupt_in_a_callable_ends_the_study():
    def interrupted(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gs.compare(**STUDY, methods=interrupted)


def test_a_bad_setting_is_refused_before_any_work():
    seen = []
    with pytest.raises(ValueError, match="1.5"):
        gs.compare("u1", 20, [0.5, 1.5], 0.1, methods=seen.append)
    assert not seen


def test_merged_shards_are_the_whole(tmp_path):
    paths = [tmp_path / f"{part}.csv" for part in range(3)]
    for part, path in enumerate(paths):
        gs.compare(**STUDY, shard=f"{part}/3", output=path)
    whole = sorted(losses(gs.compare(**STUDY)))
    assert sorted(losses(gs.compare(merge=paths))) == whole
    assert sorted(losses(gs.compare(**STUDY, merge=paths[0]))) == whole


def test_the_standard_executors_give_the_local_losses(samples):
    study = {"group": "so3", "sigma": 0.1, "graph": samples / "ramp.g2o", "trials": 6}
    expected, context = losses(gs.compare(**study)), multiprocessing.get_context("spawn")
    for executor in [ThreadPoolExecutor(2), ProcessPoolExecutor(2, context)]:
        with executor:
            assert losses(gs.compare(**study, executor=executor)) == expected


class Unreliable(ThreadPoolExecutor):
    def __init__(self, failures):
        super().__init__(1)
        self.failures = iter(failures)

    def submit(self, *task):
        return super().submit(int, "lost") if next(self.failures) else super().submit(*task)


def test_a_task_that_the_executor_fails_is_run_again_but_not_for_ever():
    with Unreliable(itertools.chain([False, True, True], itertools.repeat(False))) as executor:
        assert losses(gs.compare(**STUDY, executor=executor)) == losses(gs.compare(**STUDY))
    with Unreliable(itertools.repeat(True)) as executor, pytest.raises(ValueError, match="lost"):
        gs.compare(**STUDY, executor=executor)


def test_dask_gives_the_local_losses_even_if_a_worker_is_lost(tmp_path):
    gate = tmp_path / "open"

    def gated(trial):
        # Holds the study halfway until the worker is gone.
        while trial.n == 40 and not gate.exists():
            (tmp_path / "halfway").touch()
            time.sleep(0.01)
        return np.ones(trial.n, complex)

    study = STUDY | {"methods": ["spectral", "mle", gated]}
    gate.touch()
    expected = losses(gs.compare(**study))
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor(1) as background,
    ):
        assert losses(gs.compare(**study, executor=client.get_executor())) == expected
        gate.unlink()
        running = background.submit(gs.compare, **study, executor=client.get_executor())
        try:
            while not (tmp_path / "halfway").exists() and not running.done():
                time.sleep(0.01)
            busy = max(client.processing().items(), key=lambda worker: len(worker[1]))[0]
            client.sync(cluster.scheduler.remove_worker, busy, stimulus_id="shut down")
            assert len(client.nthreads()) == 1
            assert not running.done()
        finally:
            gate.touch()
        assert losses(running.result(timeout=120)) == expected
