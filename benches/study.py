"""Times a whole study: `groupsynch compare` beside the same study in NumPy and SciPy.

    cargo build --release && python benches/study.py [--groups u1 o3] [--repeats 3]

Both draw their own instances of the paper's model and run the plain spectral estimator and the
generalised power method on each, on every core. The script is given each advantage that we found:
one process per core with one BLAS thread, started and warmed up before the clock; the quicker of
dense and sparse products; and a power method that starts from the spectral estimate it already
has. groupsynch is timed as a whole command, and its power method computes its own start.
"""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import argparse
import json
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

NODES, EDGE_PROBABILITY = 500, 0.2
NOISE_LEVELS = [0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0]
TOLERANCE = 1e-8  # groupsynch's default
BINARY = Path(__file__).parent.parent / "target" / "release" / "groupsynch"


def adjoint(blocks):
    return blocks.conj().swapaxes(-1, -2)


def project(blocks):
    if blocks.shape[-1] == 1:
        return blocks / np.abs(blocks)
    left, _, right = np.linalg.svd(blocks)
    return left @ right


def gaussian(rng, group, count):
    if group == "u1":
        return rng.standard_normal((count, 1, 2)).view(complex) * np.sqrt(0.5)
    d = int(group[1:])
    return rng.standard_normal((count, d, d))


@cache
def all_pairs():
    return np.triu_indices(NODES, 1)


def draw(rng, group, noise_level, storage):
    """The truth, the matrix X and the degrees."""
    seen = np.flatnonzero(rng.random(len(all_pairs()[0])) < EDGE_PROBABILITY)
    i, j = (ends[seen] for ends in all_pairs())
    truth = project(gaussian(rng, group, NODES))
    d = truth.shape[-1]
    multiply = np.multiply if d == 1 else np.matmul
    blocks = multiply(truth[i], adjoint(truth).copy()[j])
    blocks += noise_level * gaussian(rng, group, len(i))
    rows, columns = np.concatenate([j, i]), np.concatenate([i, j])
    degrees = np.bincount(rows, minlength=NODES)
    if storage == "dense":
        matrix = np.zeros((NODES, d, NODES, d), blocks.dtype)
        matrix[i, :, j], matrix[j, :, i] = blocks, adjoint(blocks)
        return truth, matrix.reshape(NODES * d, -1), degrees
    order = np.argsort(rows.astype(np.int16), kind="stable")
    both = np.concatenate([adjoint(blocks), blocks])[order]
    arrays = columns[order], np.concatenate([[0], degrees.cumsum()])
    if d == 1:
        return truth, sparse.csr_array((both.ravel(), *arrays), (NODES, NODES)), degrees
    return truth, sparse.bsr_array((both, *arrays), (NODES * d, NODES * d)), degrees


def spectral(matrix, d):
    vectors = eigsh(matrix, k=d, which="LA", ncv=4 * d + 4, tol=TOLERANCE)[1]
    return project(vectors.reshape(NODES, d, d))


def power_method(matrix, degrees, estimate):
    inertia = 0.1 * degrees[:, None, None]
    for _ in range(1000):
        votes = (matrix @ estimate.reshape(matrix.shape[0], -1)).reshape(estimate.shape)
        before, estimate = estimate, project(votes + inertia * estimate)
        if np.linalg.norm(estimate - before) <= TOLERANCE * np.linalg.norm(estimate):
            break
    return estimate


def loss(estimate, truth):
    shift = project((adjoint(truth) @ estimate).sum(axis=0))
    return np.linalg.norm(estimate - truth @ shift) ** 2 / NODES


def trial(group, storage, job):
    seed, noise_level = job
    truth, matrix, degrees = draw(np.random.default_rng(seed), group, noise_level, storage)
    start = spectral(matrix, truth.shape[-1])
    return loss(start, truth), loss(power_method(matrix, degrees, start), truth)


def script_study(pool, group, storage, trials):
    jobs = enumerate(np.repeat(NOISE_LEVELS, trials))
    losses = list(pool.map(partial(trial, group, storage), jobs, chunksize=4))
    return np.reshape(losses, (len(NOISE_LEVELS), trials, 2)).mean(axis=1)


def our_study(binary, group, trials):
    settings = {
        "group": group,
        "n": NODES,
        "p": EDGE_PROBABILITY,
        "sigma": ",".join(map(str, NOISE_LEVELS)),
        "methods": "spectral-plain,gpm",
        "trials": trials,
    }
    command = [
        binary,
        "compare",
        "--json",
        *(f"--{key}={value}" for key, value in settings.items()),
    ]
    rows = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["rows"]
    return np.reshape([row["mean_loss"] for row in rows], (len(NOISE_LEVELS), 2))


def timed(function, *arguments, repeats=1):
    """The least time over the repeats, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments)
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--groups", nargs="+", default=["u1", "o3"], help="u1, o2, o3, ...")
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--binary", default=BINARY)
    options = parser.parse_args()

    print("group  script (s)  storage  groupsynch (s)  speed-up  largest gap in mean loss")
    with ProcessPoolExecutor() as pool:
        for group in options.groups:
            script = partial(script_study, pool, group)
            storage = min(
                ("dense", "sparse"),
                key=lambda name: timed(script, name, 1, repeats=2)[0],
            )
            theirs, expected = timed(script, storage, options.trials, repeats=options.repeats)
            ours, found = timed(
                our_study,
                options.binary,
                group,
                options.trials,
                repeats=options.repeats,
            )
            gap = np.abs(found / expected - 1).max()
            print(
                f"{group:5}  {theirs:10.3f}  {storage:7}  {ours:14.3f}  {theirs / ours:7.1f}x  {gap:.1%}"
            )


if __name__ == "__main__":
    main()
