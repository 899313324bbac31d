"""Counts the ported Makefiles whose commands ROCm's compiler accepts, without compiling.

It runs `make -n` in each program's folder, and has clang's driver read each hipcc command. Run it
under `crosswarp env`, or where ROCm is installed. To really build, use env_builds.py.
"""

import argparse
import os
import re
import shlex
import subprocess
from pathlib import Path

NVIDIA = re.compile(r"\bnvcc\b|-gencode|-Xcompiler|-lcu(da|blas|fft|rand|s[op])|/local/cuda")


def compiler_arguments(line: str) -> list[str]:
    """What follows hipcc in a line of the shell, up to the end of that command."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    arguments: list[str] = []
    for word in lexer:
        if arguments and word[0] in ";&|<>":
            break
        if arguments or word.endswith("hipcc"):
            arguments.append(word)
    return arguments[1:]


def fault_of(folder: Path, verdicts: dict[tuple[str, ...], str]) -> str:
    done = subprocess.run(["make", "-n"], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        return done.stderr.strip().splitlines()[-1]
    lines = [line for line in done.stdout.replace("\\\n", " ").splitlines() if "hipcc" in line]
    for line in done.stdout.splitlines():
        if " -o " in line and NVIDIA.search(line):
            return f"still for NVIDIA: {line}"
    clang = Path(os.environ.get("ROCM_PATH", "/opt/rocm")) / "llvm/bin/clang++"
    for line in lines:
        # Paths and macros are left out, so that most programs ask the same question.
        flags = tuple(w for w in compiler_arguments(line) if re.match(r"-[^DILlocxi]|-li\w+$", w))
        if flags not in verdicts:
            language = "c" if "-std=gnu17" in flags else "hip"
            command = [str(clang), "-###", *flags, "-c", "-x", language, os.devnull]
            said = subprocess.run(command, capture_output=True, text=True).stderr
            verdicts[flags] = next((each for each in said.splitlines() if "error:" in each), "")
        if verdicts[flags]:
            return verdicts[flags]
    return "" if lines else "it does not run hipcc"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ported", type=Path, help="the output of `crosswarp port`")
    parser.add_argument("programs", nargs="+", help="folders in it, or patterns for them")
    options = parser.parse_args()
    folders = [
        file.parent
        for pattern in options.programs
        for file in sorted(options.ported.glob(f"{pattern}/Makefile"))
    ]
    verdicts: dict[tuple[str, ...], str] = {}
    faults = {folder: fault_of(folder, verdicts) for folder in folders}
    for folder, fault in faults.items():
        if fault:
            print(f"{folder.relative_to(options.ported)}: {fault[:200]}")
    print(f"{list(faults.values()).count('')} of {len(folders)} are accepted")


if __name__ == "__main__":
    main()
