"""Times `crosswarp doctor` on an environment beside `import torch` in it, with a warm cache."""

import argparse
import statistics
from pathlib import Path

from port_speed import timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path, help="a virtual environment that has torch")
    parser.add_argument("--crosswarp", default="build/bin/crosswarp")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    if not (options.environment / "bin/python").exists():
        parser.error(f"{options.environment} has no bin/python")
    gpu = ["--arch", "sm_90", "--driver", "580.65.06"]
    commands = {
        "crosswarp doctor": [options.crosswarp, "doctor", *gpu, str(options.environment)],
        "import torch": [str(options.environment / "bin/python"), "-c", "import torch"],
    }
    # The first round warms the cache and writes Python's bytecode.
    rounds = [[timed(each) for each in commands.values()] for _ in range(options.runs + 1)][1:]
    medians = []
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds = [run.seconds for run in runs]
        medians.append(statistics.median(seconds))
        print(
            f"{name:<17} {medians[-1]:6.3f} s ({min(seconds):.3f} to {max(seconds):.3f})"
            f" {max(run.peak_bytes for run in runs) / 1e6:5.0f} MB"
        )
    print(f"doctor takes {medians[0] / medians[1]:.1%} of the time of the import")


if __name__ == "__main__":
    main()
