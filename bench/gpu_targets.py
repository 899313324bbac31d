"""Compares the GPU code that `crosswarp inspect` lists with what cuobjdump extracts."""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path


def listed(crosswarp: Path, file: Path) -> Counter[str]:
    output = subprocess.run([crosswarp, "inspect", "--json", file], capture_output=True, check=True)
    counts: Counter[str] = Counter()
    for target in json.loads(output.stdout)["gpu_code"]["targets"]:
        if target["kind"] == "cubin":
            # cuobjdump does not tell a cubin for a family from a plain one.
            counts[target["name"].removesuffix("f")] += target["count"]
        elif target["kind"] == "PTX":
            counts[f"{target['name']} {target['ptx_isa']}"] += target["count"]
    return counts


def extracted(cuobjdump: Path, file: Path) -> Counter[str]:
    """Counts the pieces that hold a kernel."""
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for option in ("-xelf", "-xptx"):
            subprocess.run([cuobjdump, option, "all", file], cwd=folder, capture_output=True)
        for piece in Path(folder).iterdir():
            code = piece.read_bytes()
            name = piece.suffixes[-2][1:]
            if piece.suffix == ".cubin" and b".text." in code:
                counts[name] += 1
            elif b".entry" in code and (isa := re.search(rb"\.version (\S+)", code)):
                counts[f"{name.replace('sm', 'compute')} {isa[1].decode()}"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crosswarp", type=Path, default=Path("build/bin/crosswarp"))
    parser.add_argument("--cuobjdump", type=Path, required=True)
    parser.add_argument("--time-only", action="store_true", help="extract nothing")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    cuobjdump = arguments.cuobjdump.resolve()
    differing = 0
    for file in map(Path.resolve, arguments.files):
        listed(arguments.crosswarp, file)  # Warms the page cache.
        start = time.perf_counter()
        ours = listed(arguments.crosswarp, file)
        middle = time.perf_counter()
        subprocess.run([cuobjdump, "-lelf", "-lptx", file], capture_output=True)
        ratio = (time.perf_counter() - middle) / (middle - start)
        print(f"{file.name}: {ours.total()} pieces in {middle - start:.3f} s, {ratio:.1f}x as fast")
        if not arguments.time_only and ours != (theirs := extracted(cuobjdump, file)):
            differing += 1
            print(f"  only listed: {dict(ours - theirs)}\n  only extracted: {dict(theirs - ours)}")
    raise SystemExit(differing > 0)


if __name__ == "__main__":
    main()
