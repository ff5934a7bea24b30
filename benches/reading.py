"""Times the readers, and the whole command beside GTSAM's fastSync alone.

    cargo build --release && python benches/reading.py [POSE_GRAPH_3D.g2o ...]

Needs NumPy and, for pose graphs, GTSAM. Files are read from the page cache.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

PROGRAM = Path(__file__).resolve().parents[1] / "target/release/groupsynch"
NODES, FILE_BYTES, REPEATS = 2000, 20_000_000, 5
# Enough to fill a file with the shortest rows.
EDGES = 2_000_000


def samples():
    """Each kind of file: its name, its first lines, one line's pattern, its values and options."""
    rng = np.random.default_rng()
    first = rng.integers(2, NODES + 1, EDGES)
    second = rng.integers(1, first)
    signs, degrees = (-1) ** (first - second), (137.5 * (first - second) + 180) % 360 - 180
    unit = [0, 0, 0, 1] + 0.01 * rng.normal(size=(EDGES, 4))
    matrix = np.eye(3).ravel() + 0.01 * rng.normal(size=(EDGES, 9))
    pose = np.column_stack([matrix[:, :3], unit])
    information = " ".join(f"{entry:f}" for entry in 100 * np.eye(6)[np.triu_indices(6)])
    entries = ",".join(f"m{row}{column}" for row in "123" for column in "123")
    table = "# convention: i_invj\ni,j,"
    banner = f"%%MatrixMarket matrix coordinate complex hermitian\n{NODES} {NODES} {{rows}}"
    for name, header, pattern, values, options in [
        ("table, re,im", table + "re,im", "%d,%d" + ",%.17g" * 2, unit[:, :1:-1], []),
        ("table, 3x3", table + entries, "%d,%d" + ",%.17g" * 9, matrix, ["--group", "so3"]),
        ("table, named", table + "qx,qy,qz,qw", "img%d.jpg,img%d.jpg" + ",%.9f" * 4, unit, []),
        ("table, signs", table + "sign", "%d,%d,%d", signs, []),
        ("table, users", table + "sign", "user%d,user%d,%d", signs, []),
        ("table, shifts", table + "shift", "%d,%d,%d", (first - second) % 8, ["--group", "z8"]),
        ("table, degrees", table + "angle_deg", "%d,%d,%.1f", degrees, []),
        ("g2o", "", "EDGE_SE3:QUAT %d %d" + " %f" * 7 + " " + information, pose, []),
        ("TORO", "", "EDGE2 %d %d" + " %f" * 3 + " 20 0 20 100 0 0", unit[:, :3], []),
        ("1DSfM", "", "%d %d" + " %.9f" * 9 + " 0.6 0.8 0", matrix, []),
        ("Matrix Market", banner, "%d %d" + " %.16e" * 2, unit[:, :1:-1], []),
    ]:
        yield name, header, pattern, np.column_stack([first, second, values]), options


def solve(*arguments):
    command = [PROGRAM, "solve", "--json", *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def time_readers(path):
    print(f"{'file':<16}{'MB':>6}{'MB/s':>8}{'one thread':>12}")
    for name, header, pattern, rows, options in samples():
        count = round(FILE_BYTES / np.mean([len(pattern % tuple(row)) + 1 for row in rows[:1000]]))
        lines = (pattern % tuple(row) + "\n" for row in rows[:count].tolist())
        path.write_text(header.format(rows=count) + "\n" + "".join(lines))
        size, rates = path.stat().st_size / 1e6, []
        for threads in ([], ["--threads", "1"]):
            arguments = [path, "--method", "spectral", *options, *threads]
            rates.append(size / min(solve(*arguments)["seconds"]["read"] for _ in range(REPEATS)))
        print(f"{name:<16}{size:>6.0f}{rates[0]:>8.0f}{rates[1]:>12.0f}")


def best_milliseconds(work, *arguments):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def time_command(pose_graph, output):
    import gtsam

    poses, rotations = gtsam.readG2o(pose_graph, True)[0], gtsam.NonlinearFactorGraph()
    noise = gtsam.noiseModel.Unit.Create(3)
    for factor in map(poses.at, range(poses.size())):
        rotations.add(gtsam.BetweenFactorRot3(*factor.keys(), factor.measured().rotation(), noise))
    orderings = [gtsam.Ordering.OrderingType.METIS, gtsam.Ordering.OrderingType.COLAMD]
    peer = min(best_milliseconds(gtsam.fastSyncRot3, rotations, order) for order in orderings)
    own = best_milliseconds(solve, pose_graph, "--output", output)
    print(f"{Path(pose_graph).name}: whole command {own:.1f} ms, fastSync alone {peer:.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / "scratch"
        for pose_graph in sys.argv[1:]:
            time_command(pose_graph, scratch)
        time_readers(scratch)
