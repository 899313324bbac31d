"""Times one client's compilation against crosswarp's cudnn_frontend.h and against another one.

    bench/graph/compile_time.py PEER_INCLUDE_FOLDER [--rounds N] -- COMPILER ARGUMENT... SOURCE

The include folders and `-c -o OBJECT` are added to the command. The exit status is 1 unless
crosswarp's header takes at most a fifth of the peer's processor time.
"""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUR_FOLDERS = [ROOT / "runtime/cudnn", ROOT / "include"]
LEAST_RATIO = 5


@dataclass
class Cost:
    seconds: float
    memory_megabytes: float
    object_kilobytes: float


def compile_against(folders: Sequence[Path], command: Sequence[str]) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "client.o")
        includes = [f"-I{folder}" for folder in folders]
        arguments = [command[0], *includes, *command[1:], "-c", "-o", str(output)]
        child = os.posix_spawnp(command[0], arguments, os.environ | {"CCACHE_DISABLE": "1"})
        _, status, usage = os.wait4(child, 0)
        if status != 0:
            sys.exit(f"error: the client does not compile against {folders[0]}")
        seconds = usage.ru_utime + usage.ru_stime
        return Cost(seconds, usage.ru_maxrss / 1024, output.stat().st_size / 1024)


def report(name: str, costs: Sequence[Cost]) -> float:
    times = [cost.seconds for cost in costs]
    median = statistics.median(times)
    print(
        f"{name:10} {median:6.2f} s ({min(times):.2f} to {max(times):.2f}), "
        f"{costs[0].memory_megabytes:.0f} MB of memory, {costs[0].object_kilobytes:.0f} kB object"
    )
    return median


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("peer", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    if not (options.peer / "cudnn_frontend.h").is_file():
        parser.error(f"there is no cudnn_frontend.h in {options.peer}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    ours, peers = [], []
    for _ in range(options.rounds):
        ours.append(compile_against(OUR_FOLDERS, options.command))
        peers.append(compile_against([options.peer], options.command))
    ratio = report("peer", peers) / report("crosswarp", ours)
    print(f"{ratio:.1f} times as fast")
    return 0 if ratio >= LEAST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
