"""Times the default pipeline on outliers, poses and partial measurements, through each interface.

    cargo build --release && pip install . scipy && python benches/tasks.py [--tasks ...]

Seeds and sizes are fresh unless --seed is given. Times are in ms. Rust's is the library's own clock
without reading, and the command's includes reading a table. The loss is against the truth.
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import peers
from scipy.spatial.transform import Rotation

import groupsynch as gs

WRONG = 0.1


@dataclass
class Case:
    group: str
    i: np.ndarray
    j: np.ndarray
    x: np.ndarray
    truth: np.ndarray
    # The same measurements as a table.
    columns: dict
    convention: str = "i_invj"
    keywords: dict = field(default_factory=dict)
    # Where Python takes something other than i, j and x.
    dataset: gs.Dataset | None = None


def matrix_columns(x):
    if x.ndim == 1:
        return {"re": x.real, "im": x.imag}
    return {f"m{r + 1}{c + 1}": x[:, r, c] for r, c in np.ndindex(x.shape[1:])}


def outliers(group, graph, rng, edges):
    n = int(np.sqrt(edges / (2 if graph == "grid" else 10))) ** 2
    p, rate = (None, WRONG / 10) if graph == "grid" else (20 / n, WRONG)
    seed = int(rng.integers(2**31))
    data = gs.simulate(group, n, p, 0.02, graph=graph, noise="group", outlier_rate=rate, seed=seed)
    return Case(group, data.i, data.j, data.x, data.truth, matrix_columns(data.x))


def poses(d, rng, edges):
    """A robot mows rows of 30 poses, and closes a loop at every third. Five closures are false."""

    def motions(angles, steps):
        out = np.tile(np.eye(d + 1), (len(angles), 1, 1))
        out[:, :d, :d] = Rotation.from_rotvec(angles * [d - 2, d - 2, 1]).as_matrix()[:, :d, :d]
        out[:, :d, d] = steps[:, :d]
        return out

    n = edges * 3 // 4
    row, place = np.divmod(np.arange(n), 30)
    truth = motions(rng.normal(size=(n, 3)), np.c_[np.where(row % 2, 29 - place, place), row, row])
    closing = np.arange(31, n, 3)
    i, j = np.r_[: n - 1, closing - 2 * place[closing] - 1], np.r_[1:n, closing]
    noise = motions(*rng.normal(0, 0.01, (2, len(i), 3)))
    noise[rng.integers(n, len(i), 5)] = motions(*rng.normal(0, 2, (2, 5, 3)))
    x = np.linalg.inv(truth[i]) @ truth[j] @ noise
    return Case(f"se{d}", i, j, x, truth, matrix_columns(x), "invi_j")


def information(graph, rng, edges):
    n = edges // (4 if graph == "small-world" else 10)
    data = gs.simulate("so3", n, 2 * edges / n**2, 0, graph=graph, seed=int(rng.integers(2**31)))
    count = len(data.x)
    spread = Rotation.random(count, rng=rng).as_matrix() * rng.uniform(0.003, 0.03, (count, 1, 3))
    turns = np.matvec(spread, rng.normal(size=(count, 3)))
    turns[rng.random(count) < WRONG] *= 100
    x, h = data.x @ Rotation.from_rotvec(turns).as_matrix(), np.linalg.inv(spread @ spread.mT)
    columns = {f"h{r + 1}{c + 1}": h[:, r, c] for r in range(3) for c in range(r, 3)}
    columns |= matrix_columns(x)
    return Case("so3", data.i, data.j, x, data.truth, columns, keywords={"weights": h})


def common_lines(rng, edges):
    n = int(np.sqrt(2 * edges))
    truth, (i, j) = Rotation.random(n, rng=rng).as_matrix(), np.triu_indices(n, 1)
    axis = np.cross(truth[i, :, 2], truth[j, :, 2])
    angles = np.array([np.arctan2(*np.vecmat(axis, truth[k]).T[1::-1]) for k in (i, j)])
    rays = np.round(np.degrees(angles)).astype(int) % 360
    wrong = rng.random(len(i)) < 0.5
    rays[:, wrong] = rng.integers(360, size=(2, wrong.sum()))
    clmatrix = np.full((n, n), -1)
    clmatrix[i, j], clmatrix[j, i] = rays
    data, columns = gs.common_lines(clmatrix, 360), {"line_i_deg": rays[0], "line_j_deg": rays[1]}
    return Case("so3", i, j, data.x, truth, columns, dataset=data)


def matches(rng, edges, points=20):
    """Each view sees 70% of the points."""
    n = int(np.sqrt(2 * edges / points))
    places = rng.permuted(np.tile(np.arange(points), (n, 1)), axis=1)
    seen, (i, j) = rng.random((n, points)) < 0.7, np.triu_indices(n, 1)
    x = np.take_along_axis(np.where(seen, np.argsort(places), -1)[i], places[j], 1)
    x[~np.take_along_axis(seen, places, 1)[j]] = -1
    for row in x:
        wrong = (row >= 0) & (rng.random(points) < 2 * WRONG)
        row[wrong] = rng.permutation(row[wrong])
    columns = {"perm": [" ".join(map(str, row)) for row in x]}
    return Case(f"s{points}", i, j, x, np.eye(points)[places], columns)


TASKS = {
    f"{group}-{graph}": partial(outliers, group, graph)
    for group in ("u1", "so3")
    for graph in ("erdos-renyi", "geometric", "grid")
} | {
    "se2": partial(poses, 2),
    "se3": partial(poses, 3),
    "information": partial(information, "erdos-renyi"),
    "information-thin": partial(information, "small-world"),
    "common-lines": common_lines,
    "matches": matches,
}


def time_case(name, case, table):
    columns = {"i": case.i, "j": case.j} | case.columns
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    table.write_text("\n".join([",".join(columns), *rows, ""]))
    command = [peers.COMMAND, "solve", table, "--group", case.group, "--json"]
    options = {"truth": dict(enumerate(case.truth)), **case.keywords}
    if case.dataset is None:
        command += ["--convention", case.convention]
        options |= {"group": case.group, "convention": case.convention}
    given = [case.i, case.j, case.x] if case.dataset is None else [case.dataset]
    clocks = []

    def run():
        seconds = json.loads(subprocess.run(command, check=False, capture_output=True).stdout)[
            "seconds"
        ]
        clocks.append(seconds["total"] - seconds["read"])

    best = partial(peers.best_time, seconds=0.2, at_least=1)
    whole, (python, result) = best(run)[0], best(partial(gs.solve, *given, **options))
    times = (f"{1e3 * seconds:.4g}" for seconds in (min(clocks), whole, python))
    print(name, len(case.i), *times, f"{result.loss:.1e}", result.trusted, sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=TASKS, choices=TASKS)
    parser.add_argument("--edges", nargs="+", type=int, default=[1000, 30_000], help="about")
    parser.add_argument("--seed", type=int)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    print("task | edges | Rust | command | Python | loss | trusted")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.tasks:
            for edges in arguments.edges:
                case = TASKS[name](rng, int(edges * rng.uniform(0.8, 1.25)))
                time_case(name, case, Path(folder) / "edges.csv")


if __name__ == "__main__":
    main()
