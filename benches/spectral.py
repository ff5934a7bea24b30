"""Times the spectral estimator and GPM on the paper's model, beside SciPy and PRIMME.

    pip install . scipy primme && python benches/spectral.py [--seed K]

Each peer gets its quickest storage, and the loosest tolerance at which its loss agrees with ours
to four digits. Times are the least of repeated runs, eigenvectors and rounding included.
"""

import argparse
from functools import partial

import numpy as np
import peers

import groupsynch as gs

CASES = [
    ("u1", 200, 0.5),
    ("u1", 4000, 1.0),
    ("u1", 200_000, 40 / 200_000),
    ("o3", 200, 0.5),
    ("o3", 1500, 1.0),
    ("o3", 50_000, 40 / 50_000),
]
TOLERANCES = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8]


def fastest_peer(group, data, n, loss):
    """The least time with the matrix built, the least with its build, the name, and a matrix."""
    i, j, x = data.i, data.j, data.x
    d, found = peers.as_blocks(x).shape[1], []
    for storage in peers.storages(n, len(x), d):
        build, matrix = peers.best_time(partial(peers.build, storage, n, i, j, x), at_least=1)
        for solver in (peers.eigsh, peers.lobpcg, peers.primme):

            def estimate(tolerance, solver=solver, matrix=matrix):
                vectors = solver(matrix, d, tolerance, 2 * len(x) / n)
                return peers.project(group, vectors.reshape(n, d, d))

            def agrees(tolerance, estimate=estimate):
                elements = estimate(tolerance).reshape(data.truth.shape)
                return abs(gs.loss(elements, data.truth, group=group) / loss - 1) < 5e-5

            if tolerance := next(filter(agrees, TOLERANCES), None):
                seconds = peers.best_time(partial(estimate, tolerance), 0.3)[0]
                found.append((seconds, seconds + build, f"{solver.__name__}/{storage}", matrix))
    best = min(found, key=lambda row: row[0])
    return best[0], min(row[1] for row in found), best[2], best[3]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed, ratios = parser.parse_args().seed, []
    print("group n p | peer ms | plain ms, ratio | from Python with build: peer ms, ours ms, ratio")
    print("    | default/plain | GPM step: NumPy ms, ours ms, ratio")
    for group, n, p in CASES:
        sigma = (0.01 * n * p) ** 0.5
        data = gs.simulate(group, n, p, sigma, seed=seed)
        solve = partial(gs.solve, data.i, data.j, data.x, group=group, method="spectral-plain")
        whole, result = peers.best_time(solve, 1.0)
        ours = peers.rust_bench(
            group, "erdos-renyi", n, p, sigma, "spectral-plain,spectral,gpm-step", seed
        )
        loss = gs.loss(result.elements, data.truth, group=group)
        peer, peer_whole, name, matrix = fastest_peer(group, data, n, loss)
        degrees = np.bincount(np.r_[data.i, data.j])
        step = partial(peers.gpm_step, group, matrix, degrees, peers.as_blocks(result.elements))
        peer_step = peers.best_time(step)[0]
        plain, default, our_step = (row["solve"] for row in ours)
        ratios.append((peer / plain, peer_whole / whole, peer_step / our_step))
        print(
            f"{group} {n} {p:g} | {1e3 * peer:.3g} ({name}) | {1e3 * plain:.3g}, {peer / plain:.1f}"
            f" | {1e3 * peer_whole:.4g}, {1e3 * whole:.3g}, {peer_whole / whole:.1f}"
            f" | {default / plain:.2f}"
            f" | {1e3 * peer_step:.3g}, {1e3 * our_step:.3g}, {peer_step / our_step:.1f}",
            flush=True,
        )
    means = [peers.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print("geometric means: built {:.1f}, with the build {:.1f}, GPM step {:.1f}".format(*means))


if __name__ == "__main__":
    main()
