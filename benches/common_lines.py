"""Times cryo-EM orientation from common lines, beside ASPIRE's voting if that is installed.

    pip install . scipy aspire && python benches/common_lines.py TRUTH.csv LINES.csv ... --images 3000

Both get the same matrix of lines, and finding those is left out. The errors are mean angles.
"""

import argparse
import importlib.util
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import peers
from scipy.spatial.transform import Rotation

import groupsynch as gs

MIRROR = np.diag([1.0, 1.0, -1.0])


def mean_degrees(found, truth):
    def error(image):
        ratios = Rotation.from_matrix(truth @ image.transpose(0, 2, 1))
        return np.degrees((ratios.mean().inv() * ratios).magnitude()).mean()

    return min(error(found), error(MIRROR @ found @ MIRROR))


def by_voting(clmatrix):
    from aspire.abinitio import CLSyncVoting
    from aspire.source import ArrayImageSource

    method = CLSyncVoting(ArrayImageSource(np.ones((len(clmatrix), 8, 8)), pixel_size=1))
    method.clmatrix = clmatrix

    def run():
        method.syncmatrix = None
        method.estimate_rotations()
        return method.rotations

    return peers.best_time(run)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--images", nargs="*", type=int, default=[], help="to simulate")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", gs.SynchWarning)
    print("lines | degrees, ms | ASPIRE's degrees, ms | ratio")
    for path in arguments.files[1:]:
        quaternions = np.loadtxt(arguments.files[0], delimiter=",", skiprows=1)[:, 1:]
        truth = Rotation.from_quat(quaternions).as_matrix()
        i, j, first, second = np.loadtxt(path, delimiter=",", skiprows=1).T.astype(int)
        clmatrix = np.full((len(truth), len(truth)), -1)
        clmatrix[i, j], clmatrix[j, i] = first, second
        ours, result = peers.best_time(lambda lines=clmatrix: gs.solve(gs.common_lines(lines)))
        row = f"{path.stem} | {mean_degrees(result.elements, truth):.2f}, {1e3 * ours:.0f}"
        row += "" if result.trusted else " (not trusted)"
        if importlib.util.find_spec("aspire"):
            peer, found = by_voting(clmatrix)
            row += f" | {mean_degrees(found, truth):.2f}, {1e3 * peer:.0f} | {peer / ours:.1f}"
        print(row, flush=True)
    for n in arguments.images:
        data = gs.simulate("so3", n, 1, 0.05, common_lines=True, outlier_rate=0.7)
        seconds, result = peers.best_time(partial(gs.solve, data), 0, 1)
        print(f"{n} images, 70% wrong | {mean_degrees(result.elements, data.truth):.2f}", end="")
        print(f", {1e3 * seconds:.0f}" + ("" if result.trusted else " (not trusted)"), flush=True)


if __name__ == "__main__":
    main()
