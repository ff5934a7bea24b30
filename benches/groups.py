"""Permutation synchronization: groupsynch against SciPy's eigsh and linear_sum_assignment.

python benches/groups.py target/release/groupsynch
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.linalg import eigsh

NODES, EDGE_PROBABILITY, SIZE = 200, 0.5, 20
REPEATS = 3


def draw(noise_level, rng):
    truth = np.array([np.eye(SIZE)[rng.permutation(SIZE)] for _ in range(NODES)])
    i, j = np.nonzero(np.triu(rng.random((NODES, NODES)) < EDGE_PROBABILITY, 1))
    blocks = truth[i] @ truth[j].transpose(0, 2, 1)
    return truth, i, j, (blocks + noise_level * rng.standard_normal(blocks.shape)).round(4)


def nearest_permutation(block):
    return np.eye(SIZE)[linear_sum_assignment(block, maximize=True)[1]]


def wrong_nodes(found, truth):
    shift = nearest_permutation((truth.transpose(0, 2, 1) @ found).sum(axis=0))
    return int((found != truth @ shift).any(axis=(1, 2)).sum())


def run_scipy(i, j, blocks):
    """The quicker of a dense and a sparse matrix, whose assembly is not timed."""
    dense = np.zeros((NODES, SIZE, NODES, SIZE))
    dense[i, :, j, :] = blocks
    dense = dense.reshape(NODES * SIZE, -1)
    dense = dense + dense.T

    def solve(matrix):
        begun = time.perf_counter()
        vectors = eigsh(matrix, k=SIZE, which="LA", tol=1e-6)[1].reshape(NODES, SIZE, SIZE)
        found = np.array([nearest_permutation(block @ vectors[0].T) for block in vectors])
        return time.perf_counter() - begun, found

    matrices = [dense, scipy.sparse.bsr_array(dense, blocksize=(SIZE, SIZE))]
    return min((solve(matrix) for matrix in matrices * REPEATS), key=lambda run: run[0])


def run_groupsynch(program, folder, i, j, blocks, method):
    """The time from parsed edges to the result."""
    edges, output = folder / "edges.csv", folder / "nodes.csv"
    names = [f"m{row}_{column}" for row in range(1, SIZE + 1) for column in range(1, SIZE + 1)]
    table = np.column_stack([i, j, blocks.reshape(len(i), -1)])
    np.savetxt(edges, table, "%g", ",", header=",".join(["i", "j", *names]), comments="")
    command = [program, "solve", edges, "--group", f"s{SIZE}", "--convention", "i_invj"]
    command += ["--method", method, "--output", output, "--json"]
    runs = [json.loads(subprocess.check_output(command))["seconds"] for _ in range(REPEATS)]
    rows = np.loadtxt(output, delimiter=",", skiprows=1)
    found = rows[rows[:, 0].argsort(), 2:].reshape(NODES, SIZE, SIZE)
    return min(run["build"] + run["solve"] for run in runs), found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the groupsynch binary")
    program, rng = parser.parse_args().program, np.random.default_rng(0)
    print(f"{'σ':>4} {'method':>15} {'ms':>7} {'speed-up':>9} {'wrong nodes':>12}")
    for noise_level in [0.1, 1.0]:
        truth, *edges = draw(noise_level, rng)
        runs = {"scipy": run_scipy(*edges)}
        with tempfile.TemporaryDirectory() as folder:
            for method in ["spectral-plain", "spectral"]:
                runs[method] = run_groupsynch(program, Path(folder), *edges, method)
        for name, (seconds, found) in runs.items():
            speed_up, wrong = runs["scipy"][0] / seconds, wrong_nodes(found, truth)
            print(f"{noise_level:>4} {name:>15} {1e3 * seconds:>7.1f} {speed_up:>9.1f} {wrong:>12}")


if __name__ == "__main__":
    main()
