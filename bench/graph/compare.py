"""Compares graphs on the CPU with eager PyTorch. A ratio above 1 means that ours is faster.

Each family_NAME.py beside this file has `cases(dtype)`, which yields `harness.Case`s. So has
each extra_NAME.py, which runs only if --family names it.
"""

import argparse
import ctypes
import importlib
import statistics
import sys
from pathlib import Path

import harness
import torch

MODULES = {
    path.stem.split("_", 1)[1]: path.stem
    for pattern in ("family_*.py", "extra_*.py")
    for path in sorted(Path(__file__).parent.glob(pattern))
}
FAMILIES = [name for name, module in MODULES.items() if module.startswith("family_")]
DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}


def keep_freed_memory() -> None:
    """PyTorch allocates its results. This spares it a page fault for each page of each one."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


def compare(case: harness.Case, dtype: str, options: argparse.Namespace) -> float:
    execute = harness.prepare(case)
    if options.explain:
        print(case.graph.explain())
    execute()
    error = harness.largest_error(case)
    if error > harness.TOLERANCES[DTYPES[dtype]]:
        sys.exit(f"{case.name} in {dtype}: the results differ from PyTorch's by {error:.2g}")
    timing = harness.measure(execute, case.peer, options.rounds)
    low, _, high = statistics.quantiles(timing.ratios, method="inclusive")
    print(
        f"{case.name:<48}{dtype:>5}{statistics.median(timing.ours) * 1e3:>10.3f}"
        f"{statistics.median(timing.peer) * 1e3:>12.3f}{timing.ratio:>7.2f}"
        f"{f'{low:.2f}-{high:.2f}':>13}{error:>9.1e}",
        flush=True,
    )
    return timing.ratio


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--family", action="append", choices=MODULES, help=f"default: {FAMILIES}")
    parser.add_argument("--dtype", action="append", choices=DTYPES, help="default: both")
    parser.add_argument("--match", default="", help="only the cases whose name holds this")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--explain", action="store_true", help="print each graph's plan")
    parser.add_argument(
        "--default-malloc", action="store_true", help="let malloc return large blocks to the system"
    )
    options = parser.parse_args()
    if options.rounds < 2 or options.threads < 1:
        parser.error("it takes at least 2 rounds and 1 thread")
    return options


def main() -> None:
    options = parse_options()
    if not options.default_malloc:
        keep_freed_memory()
    # Both sides use the one OpenMP runtime of the process, so this sets the threads of both.
    torch.set_num_threads(options.threads)
    print(f"PyTorch {torch.__version__}, {options.threads} threads, {options.rounds} rounds")
    print(f"{'':<53}{'ours, ms':>10}{'PyTorch, ms':>12}{'ratio':>7}{'quartiles':>13}{'error':>9}")
    means = []
    for family in options.family or FAMILIES:
        ratios = []
        for dtype in options.dtype or DTYPES:
            torch.manual_seed(0)
            for case in importlib.import_module(MODULES[family]).cases(DTYPES[dtype]):
                if options.match in case.name:
                    ratios.append(compare(case, dtype, options))
        if ratios:
            means.append(statistics.geometric_mean(ratios))
            print(f"{family}: geometric mean {means[-1]:.2f}, least {min(ratios):.2f}\n")
    if not means:
        sys.exit(f"no case's name holds {options.match!r}")
    print(f"geometric mean of {len(means)} families: {statistics.geometric_mean(means):.2f}")


if __name__ == "__main__":
    main()
