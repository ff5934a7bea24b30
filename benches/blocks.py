"""Times `eigenspace` and `operator` beside SciPy's `eigsh` and products, on the paper's model.

    pip install . scipy && python benches/blocks.py [--seed K]

`eigsh` gets its matrix built, in its quickest storage, and our tolerance of 1e-9.
"""

import argparse
from functools import partial

import numpy as np
import peers
from scipy.sparse import linalg

import groupsynch as gs

# The group, n, p and the number of eigenvectors.
CASES = [
    ("u1", 4000, 1.0, 1),
    ("u1", 200_000, 40 / 200_000, 1),
    ("o3", 1500, 1.0, 3),
    ("o3", 50_000, 40 / 50_000, 3),
    ("u1", 2000, 1.0, 3),
    ("o3", 5000, 40 / 5000, 5),
]


def least_ms(work):
    return 1e3 * peers.best_time(work, 1.0)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    print("group n p k | eigsh ms | ours: built, from the dataset | product: SciPy, double, single")
    for group, n, p, k in CASES:
        data = gs.simulate(group, n, p, (0.01 * n * p) ** 0.5, seed=seed)
        d = peers.as_blocks(data.x).shape[1]
        storages = peers.storages(n, len(data.x), d)
        matrices = [peers.build(storage, n, data.i, data.j, data.x) for storage in storages]
        eigsh = min(least_ms(partial(linalg.eigsh, x, k, which="LA", tol=1e-9)) for x in matrices)
        built, whole = (least_ms(partial(gs.eigenspace, x, k)) for x in (data.operator(), data))
        vectors = peers.start(matrices[0], d)
        operators = [data.operator(), data.operator("single")]
        double, single = (least_ms(partial(x.dot, vectors)) for x in operators)
        scipy = min(least_ms(partial(x.dot, vectors)) for x in matrices)
        values = np.sort(linalg.eigsh(matrices[0], k, which="LA")[0])[::-1]
        error = abs(gs.eigenspace(data, k)[0] / values - 1).max()
        print(
            f"{group} {n} {p:g} {k} | {eigsh:.0f} | {built:.0f} ({eigsh / built:.1f}×),"
            f" {whole:.0f} ({eigsh / whole:.1f}×) | {scipy:.3g}, {double:.3g}, {single:.3g}"
            f" | values within {error:.0e}",
            flush=True,
        )


if __name__ == "__main__":
    main()
