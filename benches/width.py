"""Times every method on many kinds of problem, through Rust, the command and Python.

    cargo build --release && pip install . scipy && python benches/width.py [--groups ...]

Seeds and sizes are fresh unless --seed is given. The peer is the obvious SciPy script: eigsh on
the matrix normalised by degree (shifted and inverted on a thin graph), then rounding, then for
gpm the same loop to the same tolerance or iteration limit. It has no mle or sdp. Times are in ms;
the command's include reading a table. A method that takes Rust longer than --patience is timed
no further, and the script's loop is cut off there, which understates its time.
"""

import argparse
import itertools
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import peers
from scipy import sparse
from scipy.sparse import linalg

import groupsynch as gs

GROUPS = ["u1", "z2", "z8", "so2", "so3", "o5", "o10", "u2", "su2", "s5", "so3xz2"]
METHODS = ["spectral-plain", "spectral", "gpm", "mle", "sdp"]
# Each kind of graph with its mean degree.
GRAPHS = {"grid": 4, "erdos-renyi": 30, "power-law": 8}
TURNS = 3


def scipy_script(group, data, n, thin, method, patience):
    end = time.perf_counter() + patience
    x = peers.as_blocks(data.x)
    d, degrees = x.shape[1], np.maximum(np.bincount(np.r_[data.i, data.j], minlength=n), 1)
    matrix = peers.build("csr", n, data.i, data.j, x)
    scaling = sparse.diags_array(np.repeat(degrees**-0.5, d))
    scaled = matrix if method == "spectral-plain" else scaling @ matrix @ scaling
    if thin and method != "spectral-plain":
        top = np.linalg.norm(x, axis=(1, 2)).mean() / np.sqrt(d)
        vectors = linalg.eigsh(scaled.tocsc(), d, sigma=1.001 * top, tol=1e-6)[1]
    else:
        vectors = linalg.eigsh(scaled, d, which="LA", tol=1e-6)[1]
    blocks = vectors.reshape(n, d, d)
    z = peers.project(group, blocks @ blocks[0].conj().T)
    for _ in range(1000 if method == "gpm" else 0):
        z, before = peers.gpm_step(group, matrix, degrees, z), z
        if np.linalg.norm(z - before) < 1e-8 * np.sqrt(n * d) or time.perf_counter() > end:
            break
    return z


def time_problem(group, graph, n, sigma, seed, arguments, table):
    p = min(1.0, GRAPHS[graph] / n)
    data = gs.simulate(group, n, None if graph == "grid" else p, sigma, graph=graph, seed=seed)
    model = ["--group", group, "--graph", graph, "--n", n, "--sigma", sigma, "--seed", seed]
    model += [] if graph == "grid" else ["--p", p]
    subprocess.check_output([peers.COMMAND, "simulate", *map(str, model), "--output", table])
    once, patience = partial(peers.best_time, seconds=0.05, at_least=1), arguments.patience
    for method in arguments.methods:
        name = f"{group} {graph} n={n} sigma={sigma:.2g} {method}"
        try:
            [row] = peers.rust_bench(
                group, graph, n, p, sigma, method, seed, 0.05, timeout=patience
            )
        except subprocess.TimeoutExpired:
            print(f"{name} | over {patience:g} s", flush=True)
            continue
        command = [peers.COMMAND, "solve", table, "--group", group, "--method", method]
        times = [
            row["build"] + row["solve"],
            once(partial(subprocess.run, command, capture_output=True))[0],
        ]
        ours = partial(gs.solve, data, method=method)
        notes = [] if row["converged"] else ["not converged"]
        if method not in ("mle", "sdp") and "x" not in group:
            script = partial(scipy_script, group, data, n, graph == "grid", method, patience)
            # In turns, since the speed of a shared machine drifts.
            turns = [(once(ours)[0], once(script)[0])]
            while len(turns) < TURNS and sum(map(sum, turns)) < patience:
                turns.append((once(ours)[0], once(script)[0]))
            times += map(min, zip(*turns, strict=True))
            notes.insert(0, f"{times[3] / times[2]:.1f}x")
            yield times[3] / times[2], name
        else:
            times.append(once(ours)[0])
        print(name, *(f"{1e3 * seconds:.4g}" for seconds in times), *notes, sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", default=GROUPS)
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--graphs", nargs="+", default=GRAPHS, choices=GRAPHS)
    parser.add_argument("--rows", nargs="+", type=int, default=[400, 20_000], help="about n·d")
    parser.add_argument("--noise", nargs="+", type=float, default=[0.05, 0.8], help="of threshold")
    parser.add_argument("--patience", type=float, default=5.0, help="in seconds")
    parser.add_argument("--seed", type=int)
    arguments = parser.parse_args()
    rng, ratios = np.random.default_rng(arguments.seed), []
    print("problem | Rust | command | Python | SciPy | ratio")
    settings = itertools.product(
        arguments.groups, arguments.graphs, arguments.rows, arguments.noise
    )
    with tempfile.TemporaryDirectory() as folder:
        for group, graph, rows, share in settings:
            d = peers.as_blocks(gs.simulate(group, 2, 1, 0).x).shape[1]
            n = int(np.sqrt(rows / d * rng.uniform(0.8, 1.25))) ** 2
            # A planar grid loses its order at far less noise than its degree suggests.
            sigma = share * np.sqrt((0.5 if graph == "grid" else GRAPHS[graph]) / d)
            seed, table = int(rng.integers(2**31)), Path(folder) / "edges.csv"
            ratios += time_problem(group, graph, n, sigma, seed, arguments, table)
    if ratios:
        mean = peers.geometric_mean([ratio for ratio, _ in ratios])
        slower = sum(ratio < 1 for ratio, _ in ratios)
        print(f"geometric mean {mean:.1f}x; slower in {slower} of {len(ratios)}; worst:")
        for ratio, name in sorted(ratios)[:5]:
            print(f"  {ratio:.1f}x {name}")


if __name__ == "__main__":
    main()
