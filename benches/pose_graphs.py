"""Times the certified optimum on pose graphs, beside GTSAM.

    cargo build --release && pip install . gtsam && python benches/pose_graphs.py FILE.g2o ...

All weights are one, and reading is left out on both sides, except in the last column. fastSync
gets the quicker of its two orderings. Shonan averaging starts from fastSync's result, free of
charge; where it has not ended after --patience seconds, that is given as a lower bound.
"""

import argparse
import multiprocessing
import subprocess
import time
from functools import partial
from pathlib import Path

import gtsam
import numpy as np
import peers

import groupsynch as gs

LEAST_NODES = 1000


def measurements(data):
    """The edges between nodes 0, 1, ... as GTSAM's rotations."""
    i, j = np.unique([data.i, data.j], return_inverse=True)[1].reshape(2, -1).tolist()
    if data.x.shape[1] == 3:
        return list(zip(i, j, map(gtsam.Rot3, data.x), strict=True))
    return list(zip(i, j, (gtsam.Rot2.fromCosSin(*x[:, 0]) for x in data.x), strict=True))


def fast_sync(edges, planar):
    graph, noise = (
        gtsam.NonlinearFactorGraph(),
        gtsam.noiseModel.Isotropic.Sigma(1 if planar else 3, 1),
    )
    for edge in edges:
        graph.add((gtsam.BetweenFactorRot2 if planar else gtsam.BetweenFactorRot3)(*edge, noise))
    solve, kinds = gtsam.fastSyncRot2 if planar else gtsam.fastSyncRot3, gtsam.Ordering.OrderingType
    runs = [peers.best_time(partial(solve, graph, kind)) for kind in (kinds.METIS, kinds.COLAMD)]
    return min(runs, key=lambda run: run[0])


def shonan(path, pipe):
    data = gs.read(path)
    edges, d = measurements(data), data.x.shape[1]
    rotations = fast_sync(edges, d == 2)[1]
    settings = gtsam.LevenbergMarquardtParams.CeresDefaults()
    if d == 2:
        noise = gtsam.noiseModel.Unit.Create(3)
        factors = [
            gtsam.BetweenFactorPose2(i, j, gtsam.Pose2(0, 0, r.theta()), noise) for i, j, r in edges
        ]
        solver = partial(
            gtsam.ShonanAveraging2, factors, gtsam.ShonanAveragingParameters2(settings)
        )
    else:
        noise = gtsam.noiseModel.Unit.Create(3)
        factors = [gtsam.BinaryMeasurementRot3(*edge, noise) for edge in edges]
        solver = partial(
            gtsam.ShonanAveraging3, factors, gtsam.ShonanAveragingParameters3(settings)
        )
    pipe.send("started")
    start = time.perf_counter()
    solver().run(rotations, d, 10)
    pipe.send(time.perf_counter() - start)


def time_shonan(path, patience):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=shonan, args=(path, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()
        return ("", ours.recv()) if ours.poll(patience) else (">", patience)
    except EOFError:
        return "failed ", np.nan
    finally:
        process.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--patience", type=float, default=3)
    arguments, ratios = parser.parse_args(), []
    print("file | certified ms | fastSync ms, ratio | Shonan ms, ratio | whole command ms")
    for path in arguments.files:
        data = gs.read(path)
        solve = partial(gs.solve, data, weights="unit", method="mle")
        ours, result = peers.best_time(solve)
        if len(result.nodes) < LEAST_NODES:
            continue
        assert result.certified, path
        peer = fast_sync(measurements(data), data.x.shape[1] == 2)[0]
        sign, certified = time_shonan(path, arguments.patience)
        command = partial(subprocess.run, [peers.COMMAND, "solve", path], capture_output=True)
        ratios.append(peer / ours)
        print(
            f"{path.stem} | {1e3 * ours:.3g} | {1e3 * peer:.3g}, {peer / ours:.1f}"
            f" | {sign}{1e3 * certified:.0f}, {sign}{certified / ours:.0f}"
            f" | {1e3 * peers.best_time(command)[0]:.3g}",
            flush=True,
        )
    print(f"geometric mean against fastSync: {peers.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
