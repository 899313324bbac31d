"""Runs `crosswarp hipify-perl` beside AMD's hipify-perl on copies of the given files.

It prints how many outputs and statistics are equal, each difference with its count, and the times.
"""

import argparse
import difflib
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

WORD = re.compile(r"[\w./]+|\S")
WARNING = re.compile(r"^  (\S+:\d+): warning: ([^:]*(?:identifier: \w+|\"))", re.MULTILINE)
LEFTOVER = re.compile(r"^  warning: (\S+:#\d+)", re.MULTILINE)
COUNTS = re.compile(r"file '(.*)' statistics:\n.* (\d+)\n.* (\d+)\n")


def run(command: list[str], files: list[Path], folder: Path) -> tuple[list[str], str, float]:
    """The translations, standard error, and the seconds."""
    folder.mkdir()
    names = [f"{number}-{file.name}" for number, file in enumerate(files)]
    for file, name in zip(files, names, strict=True):
        shutil.copyfile(file, folder / name)
    start = time.perf_counter()
    done = subprocess.run(
        [*command, "-inplace", "-print-stats", *names], cwd=folder, capture_output=True, check=True
    )
    seconds = time.perf_counter() - start
    texts = [(folder / name).read_text("latin-1") for name in names]
    return texts, done.stderr.decode("latin-1"), seconds


def changes(before: list[str], after: list[str]) -> list[tuple[list[str], list[str]]]:
    steps = difflib.SequenceMatcher(None, before, after, False).get_opcodes()
    return [(before[i:j], after[k:m]) for tag, i, j, k, m in steps if tag != "equal"]


def print_counts(title: str, counts: Counter[str]) -> None:
    print(f"{title}: {counts.total()}")
    for text, count in counts.most_common():
        print(f"{count:7}  {text[:150]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--peer", type=Path, required=True, help="AMD's hipify-perl")
    parser.add_argument("--option", action="append", default=[], help="as in --option=-roc")
    options = parser.parse_args()
    commands = (["perl", str(options.peer.resolve())], ["crosswarp", "hipify-perl"])
    with tempfile.TemporaryDirectory() as scratch:
        (peer, peer_log, peer_seconds), (ours, our_log, our_seconds) = (
            run(command + options.option, options.files, Path(scratch) / command[0])
            for command in commands
        )
    pairs = list(zip(peer, ours, strict=True))
    print(f"{sum(a == b for a, b in pairs)} of {len(pairs)} translations are equal")
    counts = [set(COUNTS.findall(log)) for log in (peer_log, our_log)]
    print(f"{len(counts[0] & counts[1])} of {len(counts[0])} counts of names and lines are equal")
    words = Counter(
        f"{' '.join(theirs) or 'nothing'}  ->  {' '.join(mine) or 'nothing'}"
        for a, b in pairs
        for lines in changes(a.splitlines(), b.splitlines())
        for theirs, mine in changes(*(WORD.findall("\n".join(side)) for side in lines))
    )
    print_counts("differences (AMD's -> crosswarp's)", words)
    warned = [
        set(WARNING.findall(log)) | {(place, "a word is left") for place in LEFTOVER.findall(log)}
        for log in (peer_log, our_log)
    ]
    print(f"warnings of both: {len(warned[0] & warned[1])}")
    print_counts("of AMD's alone", Counter(text for _, text in warned[0] - warned[1]))
    print_counts("of crosswarp's alone", Counter(text for _, text in warned[1] - warned[0]))
    ratio = peer_seconds / our_seconds
    print(f"AMD's {peer_seconds:.2f} s, crosswarp {our_seconds:.3f} s: {ratio:.0f} times faster")


if __name__ == "__main__":
    main()
