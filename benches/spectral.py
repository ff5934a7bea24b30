"""Times the spectral estimator and GPM on the paper's model, beside SciPy and PRIMME.

    pip install . scipy primme && python benches/spectral.py [--seed K]

Each peer gets its quickest storage, and the loosest tolerance at which its loss agrees with ours
to four digits. Times are the least of repeated runs, eigenvectors and rounding included. The best
peer and we are then timed in turns, since the speed of a shared machine drifts.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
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
TURNS = 4


@dataclass
class Peer:
    name: str
    matrix: object
    build: Callable
    solve: Callable
    building: float
    solving: float

    def whole(self):
        return self.building + self.solving

    def time_again(self):
        self.building = min(self.building, peers.best_time(self.build, at_least=1)[0])
        self.solving = min(self.solving, peers.best_time(self.solve, at_least=1)[0])


def fastest_peers(group, data, n, loss):
    """The quickest peer with its matrix built, and the quickest with the build counted."""
    i, j, x = data.i, data.j, data.x
    d, found = peers.as_blocks(x).shape[1], []
    for storage in peers.storages(n, len(x), d):
        build = partial(peers.build, storage, n, i, j, x)
        building, matrix = peers.best_time(build, at_least=1)
        for solver in (peers.eigsh, peers.lobpcg, peers.primme):

            def estimate(tolerance, solver=solver, matrix=matrix):
                vectors = solver(matrix, d, tolerance, 2 * len(x) / n)
                return peers.project(group, vectors.reshape(n, d, d))

            def agrees(tolerance, estimate=estimate):
                elements = estimate(tolerance).reshape(data.truth.shape)
                return abs(gs.loss(elements, data.truth, group=group) / loss - 1) < 5e-5

            if tolerance := next(filter(agrees, TOLERANCES), None):
                solve, name = partial(estimate, tolerance), f"{solver.__name__}/{storage}"
                solving = peers.best_time(solve, 0.3)[0]
                found.append(Peer(name, matrix, build, solve, building, solving))
    return min(found, key=lambda peer: peer.solving), min(found, key=Peer.whole)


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
        result = solve()
        bench = partial(peers.rust_bench, group, "erdos-renyi", n, p, sigma)
        plain, default, our_step = (
            row["solve"] for row in bench("spectral-plain,spectral,gpm-step", seed)
        )
        against_plain, whole = default / plain, float("inf")
        loss = gs.loss(result.elements, data.truth, group=group)
        built, from_arrays = fastest_peers(group, data, n, loss)
        for _ in range(TURNS):
            plain = min(plain, bench("spectral-plain", seed, 0.5)[0]["solve"])
            built.time_again()
            whole = min(whole, peers.best_time(solve)[0])
            if from_arrays is not built:
                from_arrays.time_again()
        peer, peer_whole = built.solving, from_arrays.whole()
        degrees = np.bincount(np.r_[data.i, data.j])
        step = partial(
            peers.gpm_step, group, built.matrix, degrees, peers.as_blocks(result.elements)
        )
        peer_step = peers.best_time(step)[0]
        ratios.append((peer / plain, peer_whole / whole, peer_step / our_step))
        print(
            f"{group} {n} {p:g} | {1e3 * peer:.3g} ({built.name})"
            f" | {1e3 * plain:.3g}, {peer / plain:.1f}"
            f" | {1e3 * peer_whole:.4g}, {1e3 * whole:.3g}, {peer_whole / whole:.1f}"
            f" | {against_plain:.2f}"
            f" | {1e3 * peer_step:.3g}, {1e3 * our_step:.3g}, {peer_step / our_step:.1f}",
            flush=True,
        )
    means = [peers.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print("geometric means: built {:.1f}, with the build {:.1f}, GPM step {:.1f}".format(*means))


if __name__ == "__main__":
    main()
