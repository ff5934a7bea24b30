"""Times `solve_batch` beside NumPy, on one thread each, in µs a problem.

    pip install . && python benches/batches.py

NumPy gets the quicker of its batched `eigh` and twelve batched power steps, then rounding. Each
problem is the paper's model on a complete graph, at σ²/n = --noise.
"""

import argparse
import os
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import peers

import groupsynch as gs

CASES = [("u1", 15), ("u1", 30), ("u1", 64), ("so3", 10), ("so3", 30)]


def draw(rng, group, n, count, sigma):
    d = 1 if group == "u1" else 3

    def normal(*shape):
        real = rng.normal(size=shape)
        return (real + 1j * rng.normal(size=shape)) / 2**0.5 if group == "u1" else real

    z = peers.project(group, normal(count * n, d, d)).reshape(count, n * d, d)
    above = np.kron(np.triu(np.ones((n, n)), 1), np.ones((d, d)))
    half = (z @ z.conj().mT + sigma * normal(count, n * d, n * d)) * above
    return np.ascontiguousarray(half + half.conj().mT), d


def rounded(group, vectors):
    d = vectors.shape[-1]
    blocks = vectors.reshape(len(vectors), -1, d, d)
    return peers.project(group, (blocks @ blocks[:, :1].conj().mT).reshape(-1, d, d))


def by_eigh(group, x, d):
    return rounded(group, np.linalg.eigh(x)[1][..., -d:])


def by_power_steps(group, x, d):
    vectors = x[..., :d]
    for _ in range(12):
        vectors = x @ vectors
    return rounded(group, vectors if d == 1 else np.linalg.qr(vectors)[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=float, default=0.02)
    parser.add_argument("--entries", type=float, default=2e7)
    parser.add_argument("--seed", type=int)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    print("problem | eigh | power steps | spectral-plain, ratio | certified, ratio to eigh", end="")
    print(" | two threads | default")
    for group, n in CASES:
        count = int(arguments.entries / (n * (1 if group == "u1" else 3)) ** 2)
        x, d = draw(
            rng, group, n, count, (arguments.noise * n / (1 if group == "u1" else 3)) ** 0.5
        )

        def micros(work, problems=x):
            return 1e6 * peers.best_time(partial(work, problems), 1)[0] / len(problems)

        def ours(method, threads=1, group=group):
            return partial(gs.solve_batch, group=group, method=method, threads=threads)

        few = x[: count // 10]
        eigh = micros(partial(by_eigh, group, d=d), few)
        power = micros(partial(by_power_steps, group, d=d))
        certified = micros(ours("mle"))
        # In turns, since the machine's speed drifts.
        turns = [[micros(ours("spectral-plain", threads)) for threads in (1, 2)] for _ in range(3)]
        plain, on_two = np.min(turns, axis=0)
        print(
            f"{group} n={n} | {eigh:.3g} | {power:.3g} | {plain:.3g}, {min(eigh, power) / plain:.1f}"
            f" | {certified:.3g}, {eigh / certified:.1f}"
            f" | {plain / on_two:.2f} | {micros(ours(None), few):.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
