"""What a call from Python costs beyond the same solve in Rust.

The Rust time is the library's own clock around `solve`, on edges that are numbered already. The
Python time is that of the whole call on `i, j, x`, from arrays in to arrays out. The two alternate,
and each figure is a median.
"""

import statistics
import time

import groupsynch as gs

CASES = [
    ("u1", 10, 1.0, "spectral"),
    ("so3", 50, 0.5, "mle"),
    ("u1", 200, 0.5, "spectral"),
    ("u1", 500, 0.2, "spectral"),
    ("o3", 500, 0.2, "spectral"),
    ("u1", 2000, 0.5, "spectral"),
    ("u1", 50_000, 0.0008, "spectral"),
]
SECONDS_PER_CASE = 0.7


def measure(data, method):
    arrays, rust, python = (data.i, data.j, data.x), [], []
    end = time.perf_counter() + SECONDS_PER_CASE
    while len(rust) < 5 or time.perf_counter() < end:
        rust.append(gs.solve(data, method=method).seconds["total"])
        start = time.perf_counter()
        gs.solve(*arrays, group=data.group, method=method)
        python.append(time.perf_counter() - start)
    return 1e6 * statistics.median(rust), 1e6 * statistics.median(python)


def main():
    print("| group | edges | method | Rust, µs | Python, µs | extra, µs | extra |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for group, n, p, method in CASES:
        data = gs.simulate(group, n, p, 0.3)
        rust, python = measure(data, method)
        figures = f"{rust:.0f} | {python:.0f} | {python - rust:.0f} | {python / rust - 1:.0%}"
        print(f"| {group} | {len(data.x)} | {method} | {figures} |")


if __name__ == "__main__":
    main()
