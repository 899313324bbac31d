"""Times `crosswarp device` and `select`, and `import crosswarp.testing` beside PyTorch's module."""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

PYTORCH_MODULE = "torch.testing._internal.common_cuda"
PAGED = "arch=MI300X dtype=float16 head_size=128 block_size=64 gqa_ratio=8 max_seq_len=4096"


def output_of(command: list[str]) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(f"{shlex.join(command)} failed:\n{result.stderr}")
    return result.stdout


def command_seconds(command: list[str]) -> float:
    start = time.perf_counter()
    output_of(command)
    return time.perf_counter() - start


def import_seconds(module: str, before: str) -> float:
    """In a new Python that has already imported `before`."""
    clock = "time.perf_counter()"
    code = f"import time, {before}; start = {clock}; import {module}; print({clock} - start)"
    return float(output_of([sys.executable, "-c", code]))


def report(jobs: dict[str, Callable[[], float]], runs: int) -> None:
    """The jobs take turns, after one run to warm the caches. Ratios are to the first."""
    rounds = [[job() * 1000 for job in jobs.values()] for _ in range(runs + 1)][1:]
    columns = [sorted(times) for times in zip(*rounds, strict=True)]
    print(f"{'median ms':>10} {'range':>15} {'ratio':>8}")
    for name, times in zip(jobs, columns, strict=True):
        median, spread = statistics.median(times), f"{times[0]:.1f}-{times[-1]:.1f}"
        print(f"{median:10.1f} {spread:>15} {median / statistics.median(columns[0]):8.3f}  {name}")


def time_commands(crosswarp: str, peers: list[str], runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "node.json")
        saved.write_text(output_of([crosswarp, "device", "--json", "--machine", "8xMI300X"]))
        lines = [
            "device",
            "device --json",
            "device MI300X",
            "device H100 MI300X",
            "device node.json",
            "select supports-fp8 --machine node.json",
            f"select paged-attention {PAGED}",
            "select PLATFORM_SUPPORTS_FP8 --matrix",
        ]
        commands = {line: shlex.split(line) for line in ["true", *peers]}
        for line in lines:
            words = [str(saved) if word == saved.name else word for word in line.split()]
            commands[f"crosswarp {line}"] = [crosswarp, *words]
        report({name: partial(command_seconds, each) for name, each in commands.items()}, runs)


def time_imports(runs: int) -> None:
    for before, suffix in (("os", ""), ("torch", ", after torch")):
        modules = (PYTORCH_MODULE, "crosswarp.testing")
        report({f"import {m}{suffix}": partial(import_seconds, m, before) for m in modules}, runs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="PyTorch's module needs the package expecttest."
    )
    parser.add_argument("--crosswarp", default="build/bin/crosswarp")
    parser.add_argument("--runs", type=int, default=41)
    parser.add_argument("--import-runs", type=int, default=5, help="0 leaves the imports out")
    parser.add_argument("--peer", action="append", default=[], help="such as nvidia-smi")
    options = parser.parse_args()
    time_commands(options.crosswarp, options.peer, options.runs)
    if options.import_runs > 0:
        time_imports(options.import_runs)


if __name__ == "__main__":
    main()
