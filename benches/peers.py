"""What the benchmarks share: the estimators as SciPy and PRIMME users would write them."""

import json
import subprocess
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse import linalg

ROOT = Path(__file__).resolve().parent.parent
COMMAND = ROOT / "target" / "release" / "groupsynch"

warnings.simplefilter("ignore")


def best_time(work, seconds=0.5, at_least=2):
    """The least time of repeated calls, and the last result."""
    # The last peer's BLAS threads spin for a while, and would take a core from this one.
    time.sleep(0.05)
    times, end = [], time.perf_counter() + seconds
    while len(times) < at_least or time.perf_counter() < end:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


@cache
def rust_program():
    command = ["cargo", "test", "--release", "--workspace", "--no-run", "--bench", "estimators"]
    command += ["--message-format", "json"]
    lines = subprocess.check_output(command, cwd=ROOT, stderr=subprocess.DEVNULL).splitlines()
    built = [message for message in map(json.loads, lines) if message.get("executable")]
    return next(own["executable"] for own in built if own["target"]["kind"] == ["bench"])


def rust_bench(*arguments, timeout=None):
    """The rows that benches/estimators.rs prints for these arguments."""
    output = subprocess.check_output([rust_program(), *map(str, arguments)], timeout=timeout)
    return [json.loads(line) for line in output.splitlines()]


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def as_blocks(x):
    return x if x.ndim == 3 else x[:, None, None]


def build(storage, n, i, j, x):
    """The Hermitian matrix X of edges without repeats: "dense", "csr" or "bsr"."""
    x = as_blocks(x)
    d, adjoints = x.shape[1], x.conj().swapaxes(1, 2)
    if storage == "dense":
        matrix = np.zeros((n, d, n, d), x.dtype)
        matrix[i, :, j, :], matrix[j, :, i, :] = x, adjoints
        return matrix.reshape(n * d, n * d)
    blocks, ends = np.concatenate([x, adjoints]), (np.r_[i, j], np.r_[j, i])
    if d == 1:
        return sparse.csr_array((blocks.ravel(), ends), shape=(n, n))
    order = sparse.csr_array((np.arange(len(blocks)), ends), shape=(n, n))
    matrix = sparse.bsr_array((blocks[order.data], order.indices, order.indptr), (n * d, n * d))
    return matrix.tocsr() if storage == "csr" else matrix


def storages(n, edges, d):
    dense = ["dense"] if 2 * edges > 0.2 * n * n else []
    return dense + ([] if 2 * edges > 0.9 * n * n else ["csr", "bsr"][: min(d, 2)])


def start(matrix, d):
    return np.random.default_rng(0).normal(size=(matrix.shape[0], d)).astype(matrix.dtype)


def eigsh(matrix, d, tolerance, _norm):
    size, first = max(2 * d + 2, 10), start(matrix, 1)[:, 0]
    return linalg.eigsh(matrix, d, which="LA", tol=tolerance, ncv=size, v0=first)[1]


def lobpcg(matrix, d, tolerance, norm):
    return linalg.lobpcg(matrix, start(matrix, d), tol=tolerance * norm, maxiter=200)[1]


def primme(matrix, d, tolerance, _norm):
    import primme

    return primme.eigsh(matrix, d, which="LA", tol=tolerance, maxBlockSize=d)[1]


def project(group, blocks):
    """Each block's nearest element of u1, z2, z<L>, o<d>, so<d>, u<d>, su2 or s<d>."""
    family, d = group.rstrip("0123456789"), blocks.shape[-1]
    if family == "z" and group != "z2":
        step = 2 * np.pi / int(group[1:])
        return np.exp(1j * step * np.round(np.angle(blocks) / step))
    if d == 1:
        return blocks / np.abs(blocks)
    if family == "s":
        return np.eye(d)[[linear_sum_assignment(block, maximize=True)[1] for block in blocks]]
    left, _, right = np.linalg.svd(blocks)
    if family == "so":
        left[:, :, -1] *= np.linalg.det(left @ right)[:, None]
    return left @ right


def gpm_step(group, matrix, degrees, z):
    image = (matrix @ z.reshape(-1, z.shape[-1])).reshape(z.shape)
    return project(group, image + 0.1 * degrees[:, None, None] * z)
