"""Times certified SO(3) on graphs between thin and well connected, beside a random graph.

    pip install . && python benches/shapes.py [--method M] [--shuffle] [--only NAME ...]

Times are from the edge arrays, the least of runs that alternate with the random graph's.
"""

import argparse
from functools import partial

import numpy as np
import peers
from scipy.spatial.transform import Rotation

import groupsynch as gs


def cluster(rng, nodes, degree, first=0):
    """A cycle with random chords."""
    ring = np.arange(nodes)
    start = rng.integers(nodes, size=nodes * (degree - 2) // 2)
    end = (start + rng.integers(1, nodes, size=len(start))) % nodes
    return first + np.r_[np.c_[ring, np.roll(ring, 1)], np.c_[start, end]]


def ring_of_clusters(rng, nodes, degree):
    firsts = nodes * np.arange(4)
    links = np.c_[firsts, np.roll(firsts, 1) + 1]
    return np.concatenate([*(cluster(rng, nodes, degree, first) for first in firsts), links])


def cluster_with_chain(rng):
    chain = np.arange(5000, 15_000)
    return np.r_[cluster(rng, 5000, 22), np.c_[chain - 1, chain]]


def grid(*sides):
    index = np.arange(np.prod(sides)).reshape(sides)
    along = [np.moveaxis(index, axis, 0) for axis in range(len(sides))]
    return np.concatenate([np.c_[rows[:-1].ravel(), rows[1:].ravel()] for rows in along])


def small_world(rng, nodes, reach, rewired):
    start = np.repeat(np.arange(nodes), reach)
    step = np.tile(np.arange(1, reach + 1), nodes)
    is_far = (step > 1) & (rng.random(len(step)) < rewired * reach / (reach - 1))
    step[is_far] = rng.integers(1, nodes, size=is_far.sum())
    return np.c_[start, (start + step) % nodes]


SHAPES = {
    "random": lambda rng: cluster(rng, 20_000, 14),
    "clusters": lambda rng: ring_of_clusters(rng, 2500, 14),
    "chain": cluster_with_chain,
    "grid-30x30x30": lambda _: grid(30, 30, 30),
    "grid-300x300": lambda _: grid(300, 300),
    "small-world": lambda rng: small_world(rng, 50_000, 2, 0.1),
    "dense-clusters": lambda rng: ring_of_clusters(rng, 1000, 150),
    "sequence": lambda rng: small_world(rng, 10_000, 20, 0.0),
}


def instance(name, options):
    """The ends of the edges, their measurements and the truth."""
    rng = np.random.default_rng(options.seed)
    edges = SHAPES[name](rng)
    i, j = (rng.permutation(edges.max() + 1)[edges] if options.shuffle else edges).T.copy()
    truth = Rotation.random(edges.max() + 1, rng).as_matrix()
    x = truth[i] @ truth[j].mT + options.sigma * rng.standard_normal((len(i), 3, 3))
    return i, j, x, truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="mle")
    parser.add_argument("--sigma", type=float, default=0.05)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--shuffle", action="store_true", help="number the nodes at random")
    options = parser.parse_args()
    print("graph | edges | ms | µs an edge | against the random graph | certified | trusted | loss")

    def solver(name):
        i, j, x, truth = instance(name, options)
        return partial(gs.solve, i, j, x, group="so3", method=options.method), len(i), truth

    random, random_edges, _ = solver("random")
    for name in options.only:
        solve, edges, truth = solver(name)
        times, references = [], []
        for _ in range(options.runs):
            seconds, result = peers.best_time(solve, 0, at_least=1)
            times.append(seconds / edges)
            references.append(peers.best_time(random, 0)[0] / random_edges)
        loss = gs.loss(result.elements, truth, group="so3")
        print(
            f"{name} | {edges} | {1e3 * min(times) * edges:.0f} | {1e6 * min(times):.2f}"
            f" | {min(times) / min(references):.1f} | {result.certified} | {result.trusted} | {loss:.2g}",
            flush=True,
        )


if __name__ == "__main__":
    main()
