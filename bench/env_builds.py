"""Counts the programs of a corpus that build under `crosswarp env`, with their own build files.

Makefiles build in place, so give it a copy. Programs that the log has already are not built again.
"""

import argparse
import json
import resource
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass
class Outcome:
    program: str
    built: bool
    cpu_seconds: float
    output: str


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def attempt(program: str, command: list[str]) -> Outcome:
    before = child_seconds()
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    seconds = round(child_seconds() - before, 1)
    return Outcome(program, done.returncode == 0, seconds, done.stdout.decode(errors="replace"))


def first_error(output: str) -> str:
    lines = output.splitlines() or [""]
    return next((line for line in lines if "error" in line or "undefined" in line), lines[-1])


def read_log(log: Path) -> dict[str, Outcome]:
    lines = log.read_text().splitlines() if log.exists() else []
    return {outcome.program: outcome for outcome in (Outcome(**json.loads(x)) for x in lines)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("programs", nargs="+", help="folders in the corpus, or patterns for them")
    parser.add_argument("--log", type=Path, required=True, help="a JSON line for each build")
    parser.add_argument(
        "--cmake",
        type=Path,
        metavar="BUILD",
        help="configure the corpus as one CMake project in BUILD, instead of running make",
    )
    parser.add_argument("--arch", default="gfx942")
    parser.add_argument("--retry", action="store_true", help="build again those that failed")
    parser.add_argument("--crosswarp", default="build/bin/crosswarp")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    env = [options.crosswarp, "env", "--arch", options.arch, "--"]
    build_file = "CMakeLists.txt" if options.cmake else "Makefile"
    programs = [
        str(file.parent.relative_to(options.corpus))
        for pattern in options.programs
        for file in sorted(options.corpus.glob(f"{pattern}/{build_file}"))
    ]
    if options.cmake and not (options.cmake / "build.ninja").exists():
        subprocess.run([*env, "cmake", "-GNinja", options.corpus, "-B", options.cmake], check=True)

    outcomes = read_log(options.log)
    for program in programs:
        if program in outcomes and (outcomes[program].built or not options.retry):
            continue
        if options.cmake:
            command = ["ninja", "-j1", "-C", str(options.cmake), f"{program}/all"]
        else:
            command = ["make", "-C", str(options.corpus / program)]
        outcomes[program] = attempt(program, env + command)
        with options.log.open("a") as log:
            print(json.dumps(asdict(outcomes[program])), file=log)

    failed = [outcomes[program] for program in programs if not outcomes[program].built]
    for outcome in failed:
        print(f"{outcome.program}: {first_error(outcome.output)[:200]}")
    print(f"{len(programs) - len(failed)} of {len(programs)} build")


if __name__ == "__main__":
    main()
