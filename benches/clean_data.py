"""Times the default, which looks for outliers, against `--method mle` on the same files.

cargo build --release && python benches/clean_data.py target/release/groupsynch FILE ...
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

RUNS = 15


def run(program, path, *options):
    """The seconds from parsed edges to the checked result, and those of the whole run."""
    command = [program, "solve", path, "--json", *options]
    seconds = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["seconds"]
    return seconds["build"] + seconds["solve"], seconds["total"]


def main(program, *paths):
    print("| file | default | mle | ratio | with reading |\n|---|---|---|---|---|")
    ratios = []
    for path in paths:
        runs = [(*run(program, path), *run(program, path, "--method", "mle")) for _ in range(RUNS)]
        default, default_total, plain, plain_total = map(min, zip(*runs, strict=True))
        ratios.append((default / plain, default_total / plain_total))
        times = f"{default * 1e3:.1f} ms | {plain * 1e3:.1f} ms"
        print(f"| {Path(path).stem} | {times} | {ratios[-1][0]:.2f} | {ratios[-1][1]:.2f} |")
    solving, whole = map(geometric_mean, zip(*ratios, strict=True))
    print(f"| geometric mean | | | {solving:.2f} | {whole:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
