"""Runs crosswarp.hipify_python beside PyTorch's own module, and compares results and times.

Each side converts a fresh copy of each folder in a fresh process, called as CUDAExtension calls it,
with every .cu and .cpp file as a source. PyTorch's module is loaded without importing torch.
"""

import argparse
import difflib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CHILD = """
import os, sys, time
side, torch, folder, report, *sources = sys.argv[1:]
start = time.perf_counter()
if side == "peer":
    sys.modules["peer"] = type(sys)("peer")
    sys.modules["peer"].__path__ = [torch + "/utils/hipify"]
    from peer import hipify_python
else:
    # crosswarp takes its names from whichever torch is installed.
    sys.modules["torch"] = type(sys)("torch")
    sys.modules["torch"].__path__ = [torch] if side == "ours" else []
    from crosswarp import hipify_python
loaded = time.perf_counter()
results = hipify_python.hipify(
    project_directory=folder, output_directory=folder, header_include_dirs=[folder],
    includes=[folder + "/*"], extra_files=sources, show_detailed=True, is_pytorch_extension=True,
    hipify_extra_files_only=True)
done = time.perf_counter()
import json
with open(report, "w") as out:
    outcomes = {path: [each.hipified_path, each.status] for path, each in results.items()}
    json.dump([outcomes, loaded - start, done - loaded], out)
"""

# What each known kind of difference comes to, once it is taken out of both sides.
KINDS: dict[str, Callable[[str], str]] = {
    "spacing in launches": lambda text: re.sub(r"[\s\\]", "", text),
    "launches without arguments": lambda text: text.replace(",)", ")"),
    "cub:: before any name": lambda text: text.replace("hipcub::", "cub::"),
}


@dataclass
class Run:
    outcomes: dict[str, list[str | None]]
    import_seconds: float
    call_seconds: float
    files: dict[str, str]


def run(side: str, torch: Path, source: Path, scratch: Path) -> Run:
    copy, report = scratch / "extension", scratch / "report.json"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(source, copy)
    units = sorted(path for path in copy.rglob("*") if path.suffix in (".cu", ".cpp"))
    command = [sys.executable, "-c", CHILD, side, str(torch), str(copy), str(report)]
    # Both sides get cached bytecode, as installed packages have.
    env = os.environ | {"PYTHONPYCACHEPREFIX": f"{scratch}/cache", "PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run([*command, *units], env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{side} failed on {source}:\n{done.stderr}")
    outcomes, import_seconds, call_seconds = json.loads(report.read_text())
    files = {
        str(path.relative_to(copy)): path.read_text("latin-1")
        for path in copy.rglob("*")
        if path.is_file()
    }
    return Run(outcomes, import_seconds, call_seconds, files)


def differences(peer: str, ours: str) -> list[tuple[str, str]]:
    """Each changed run of lines, with its kind."""
    found = []
    before, after = peer.splitlines(True), ours.splitlines(True)
    for tag, i, j, k, m in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
        if tag == "equal":
            continue
        theirs, mine = "".join(before[i:j]), "".join(after[k:m])
        shown = f"  - {theirs.strip()}\n  + {mine.strip()}"
        kind = "other"
        for name, without in KINDS.items():
            theirs, mine = without(theirs), without(mine)
            if theirs == mine:
                kind = name
                break
        found.append((kind, shown))
    return found


def compare(peer: Run, ours: Run, *, verbose: bool) -> bool:
    paths = sorted(peer.outcomes.keys() | ours.outcomes.keys())
    unequal = [path for path in paths if peer.outcomes.get(path) != ours.outcomes.get(path)]
    print(f"  {len(paths) - len(unequal)} of {len(paths)} results have the same status and name")
    for path in unequal:
        print(f"    {path}: {peer.outcomes.get(path)} against {ours.outcomes.get(path)}")
    lone = sorted(peer.files.keys() ^ ours.files.keys())
    print(f"  files on one side only: {', '.join(lone) or 'none'}")
    kinds: Counter[str] = Counter()
    for name in sorted(peer.files.keys() & ours.files.keys()):
        if peer.files[name] == ours.files[name]:
            continue
        for kind, shown in differences(peer.files[name], ours.files[name]):
            kinds[kind] += 1
            if kind == "other" and verbose:
                print(f"  {name}\n{shown}")
    print(f"  places that differ: {dict(kinds) or 'none'}")
    return not unequal and not lone


def print_times(label: str, peer: list[float], ours: list[float]) -> None:
    def shown(times: list[float]) -> str:
        median, least, most = (1000 * f(times) for f in (statistics.median, min, max))
        return f"{median:.1f} ms ({least:.1f} to {most:.1f})"

    ratio = statistics.median(peer) / statistics.median(ours)
    print(f"  {label}: PyTorch {shown(peer)}, crosswarp {shown(ours)}: {ratio:.1f} times faster")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+", help="an extension's folder of sources")
    parser.add_argument("--peer", type=Path, required=True, help="the folder of a torch package")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--own-names", action="store_true", help="as if no torch were installed")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the other differences")
    options = parser.parse_args()
    sides = ("peer", "alone" if options.own_names else "ours")
    is_same = True
    for source in options.sources:
        with tempfile.TemporaryDirectory() as scratch:
            # The first pair fills Python's and the system's caches, and is not timed.
            first, *pairs = [
                [run(side, options.peer.resolve(), source, Path(scratch)) for side in sides]
                for _ in range(options.runs + 1)
            ]
        print(source)
        is_same &= compare(*first, verbose=options.verbose)
        if pairs:
            runs = list(zip(*pairs, strict=True))
            print_times("hipify()", *([each.call_seconds for each in side] for side in runs))
            totals = ([each.import_seconds + each.call_seconds for each in side] for side in runs)
            print_times("with the import", *totals)
    return 0 if is_same else 1


if __name__ == "__main__":
    sys.exit(main())
