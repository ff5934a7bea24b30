"""Times whole poses beside GTSAM, on clean pose graphs and with false loop closures.

    pip install . gtsam && python benches/poses.py clean FILE.g2o ...
    python benches/poses.py false FILE.g2o ... --draws 10 --counts 1 10 100 --group-size 1
    python benches/poses.py large --nodes 1000000

Reading is left out on both sides. GTSAM runs its initialiser and then Levenberg-Marquardt, or
with false closures a Cauchy kernel on the closures, from the odometry.
"""

import argparse
import resource
import tempfile
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import gtsam
import numpy as np
import peers
from scipy.spatial.transform import Rotation

import groupsynch as gs


def read(path):
    return gs.read(path, group=gs.read(path).group.replace("so", "se"))


def anchored(graph, d):
    pose = gtsam.Pose2() if d == 2 else gtsam.Pose3()
    prior = gtsam.PriorFactorPose2 if d == 2 else gtsam.PriorFactorPose3
    noise = gtsam.noiseModel.Isotropic.Sigma(3 * (d - 1), 1e-4)
    graph.add(prior(min(graph.keyVector()), pose, noise))
    return graph


def read_for_gtsam(path, d):
    """Its planar reader stops at a FIX line."""
    lines = (line for line in path.read_text().splitlines(True) if not line.startswith("FIX"))
    with tempfile.NamedTemporaryFile("w", suffix=".g2o") as copy:
        copy.writelines(lines)
        copy.flush()
        return gtsam.readG2o(copy.name, d == 3)


def optimised(graph, start):
    optimiser = gtsam.LevenbergMarquardtOptimizer(graph, start)
    return optimiser.optimize(), optimiser.iterations()


def diagonal(graph):
    """A planar graph as lago needs it, with no correlations in its noise."""
    copy = gtsam.NonlinearFactorGraph()
    for factor in map(graph.at, range(graph.size())):
        if isinstance(factor, gtsam.BetweenFactorPose2):
            noise = gtsam.noiseModel.Diagonal.Sigmas(factor.noiseModel().sigmas())
            factor = gtsam.BetweenFactorPose2(*factor.keys(), factor.measured(), noise)
        copy.add(factor)
    return copy


def initialised(graph, d):
    """GTSAM's whole run, as a call."""
    if d == 3:
        return lambda: optimised(graph, gtsam.InitializePose3.initialize(graph))
    copy = diagonal(graph)
    return lambda: optimised(graph, gtsam.lago.initialize(copy))


def iterations_from_ours(path, group, d):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "started.g2o"
        gs.solve(path, group=group, output=output)
        graph, start = read_for_gtsam(output, d)
    return optimised(anchored(graph, d), start)[1]


def clean(arguments):
    print("file | certified ms | default ms | GTSAM ms, ratio | its iterations; from our se, so")
    ratios = []
    for path in arguments.files:
        data = read(path)
        d = data.x.shape[1] - 1
        ours, result = peers.best_time(partial(gs.solve, data, method="mle"))
        assert result.certified, path
        default = peers.best_time(partial(gs.solve, data))[0]
        graph = anchored(read_for_gtsam(path, d)[0], d)
        try:
            peer, (_, own) = peers.best_time(initialised(graph, d))
        except (RuntimeError, IndexError, ValueError):
            peer, own = np.nan, "fails"
        started = [iterations_from_ours(path, f"{kind}{d}", d) for kind in ("se", "so")]
        ratios.append(peer / ours)
        print(
            f"{path.stem} | {1e3 * ours:.3g} | {1e3 * default:.3g} | {1e3 * peer:.4g},"
            f" {peer / ours:.1f} | {own}; {started[0]}, {started[1]}",
            flush=True,
        )
    print(f"geometric mean: {peers.geometric_mean([r for r in ratios if r > 0]):.1f}")


def random_rotation(rng, d):
    if d == 3:
        return Rotation.random(rng=rng).as_matrix()
    return Rotation.from_rotvec([0, 0, rng.uniform(0, 2 * np.pi)]).as_matrix()[:2, :2]


def with_false_closures(rng, data, poses, count, size):
    """Each of the `count` groups joins `size` poses in a row to as many elsewhere."""
    d, closures = data.x.shape[1] - 1, np.flatnonzero(abs(data.i - data.j) != 1)
    models, edges, x = rng.choice(closures, count).repeat(size), [], []
    for model in models[::size]:
        i = j = 0
        while abs(i - j) <= size:
            i, j = rng.integers(len(poses) - size, size=2)
        false = data.x[model].copy()
        false[:d, :d] = random_rotation(rng, d)
        shift = poses[i] @ false @ np.linalg.inv(poses[j])
        edges += [(i + k, j + k) for k in range(size)]
        x += [np.linalg.inv(poses[i + k]) @ shift @ poses[j + k] for k in range(size)]
    return replace(
        data,
        edges=np.concatenate([data.edges, edges]),
        x=np.concatenate([data.x, x]),
        weights=np.r_[data.weights, data.weights[models]],
        position_weights=np.r_[data.position_weights, data.position_weights[models]],
    )


def cauchy(data):
    """GTSAM's robust run on the same cost, as a call that returns the poses."""
    d = data.x.shape[1] - 1
    pose, between = (
        (lambda x: gtsam.Pose2(*x[:2, 2], np.arctan2(x[1, 0], x[0, 0])), gtsam.BetweenFactorPose2)
        if d == 2
        else (gtsam.Pose3, gtsam.BetweenFactorPose3)
    )
    graph, start, steps = gtsam.NonlinearFactorGraph(), gtsam.Values(), {}
    rows = zip(data.edges.tolist(), data.x, data.weights, data.position_weights, strict=True)
    for (i, j), x, kappa, tau in rows:
        precisions = [tau, tau, 2 * kappa] if d == 2 else [2 * kappa] * 3 + [tau] * 3
        noise = gtsam.noiseModel.Diagonal.Precisions(np.array(precisions))
        if abs(i - j) == 1:
            steps[max(i, j)] = x if i < j else np.linalg.inv(x)
        else:
            noise = gtsam.noiseModel.Robust(gtsam.noiseModel.mEstimator.Cauchy(1), noise)
        graph.add(between(i, j, pose(x), noise))
    reached = np.eye(d + 1)
    for node in range(len(data.nodes)):
        reached = reached @ steps.get(node, np.eye(d + 1))
        start.insert(node, pose(reached))
    anchored(graph, d)

    def run():
        values = optimised(graph, start)[0]
        at = values.atPose2 if d == 2 else values.atPose3
        return lambda: np.array([at(node).matrix() for node in range(len(data.nodes))])

    return run


def degrees_apart(poses, others):
    d = poses.shape[1] - 1
    loss = gs.loss(poses[:, :d, :d], others[:, :d, :d], group=f"so{d}", convention="invi_j")
    return np.degrees(np.sqrt(loss / 2))


def false(arguments):
    print("file | false | right | else exit 3 | odometry lost | exit 3 | ms | Cauchy ms, degrees")
    rng = np.random.default_rng(arguments.seed)
    for path in arguments.files:
        data = read(path)
        poses = gs.solve(data).elements
        for count in arguments.counts:
            rows = []
            for _ in range(arguments.draws):
                spoilt = with_false_closures(rng, data, poses, count, arguments.group_size)
                seconds, result = peers.best_time(partial(gs.solve, spoilt), 0, 1)
                is_right = degrees_apart(result.elements, poses) < 0.5
                lost = (abs(spoilt.i - spoilt.j)[result.rejected] == 1).any()
                doubts = not result.trusted
                rows.append([is_right, doubts and not is_right, lost, doubts, seconds])
            peer, found = peers.best_time(cauchy(spoilt), 0, 1)
            counts = " | ".join(f"{total:.0f}" for total in np.sum(rows, axis=0)[:4])
            print(
                f"{path.stem} | {count} | {counts} | {1e3 * np.median(rows, axis=0)[4]:.0f}"
                f" | {1e3 * peer:.0f}, {degrees_apart(found(), poses):.1f}",
                flush=True,
            )


def large(arguments):
    """A robot that mows rows of 100 poses, and closes a loop to the last row at every fifth."""
    n, rng = arguments.nodes, np.random.default_rng(arguments.seed)
    row, place = np.divmod(np.arange(n), 100)
    truth = np.tile(np.eye(4), (n, 1, 1))
    truth[:, :3, :3] = Rotation.random(n, rng=rng).as_matrix()
    truth[:, 0, 3], truth[:, 1, 3] = np.where(row % 2, 99 - place, place), row
    closing = np.arange(102, n, 5)
    i, j = np.r_[: n - 1, closing - 2 * place[closing] - 1], np.r_[1:n, closing]
    x = np.linalg.inv(truth[i]) @ truth[j]
    x[:, :3, :3] = (
        x[:, :3, :3] @ Rotation.from_rotvec(rng.normal(0, 0.005, (len(i), 3))).as_matrix()
    )
    x[:, :3, 3] += rng.normal(0, 0.02, (len(i), 3))
    weights = {"weights": np.full(len(i), 2e4), "position_weights": np.full(len(i), 2500.0)}
    start = time.perf_counter()
    result = gs.solve(i, j, x, group="se3", convention="invi_j", **weights)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{result}: {time.perf_counter() - start:.1f} s, {peak:.2f} GB with the input")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["clean", "false", "large"])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--counts", nargs="+", type=int, default=[1, 10, 100])
    parser.add_argument("--group-size", type=int, default=1)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--nodes", type=int, default=10**6)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", gs.SynchWarning)
    {"clean": clean, "false": false, "large": large}[arguments.case](arguments)


if __name__ == "__main__":
    main()
