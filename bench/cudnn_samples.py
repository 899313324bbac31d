"""Run each Catch2 case of a program that was built from ported samples, and count the outcomes.

    bench/cudnn_samples.py SAMPLES_FOLDER PROGRAM [--seconds N] [--log FILE]

A .cpp file below SAMPLES_FOLDER counts as compiled if PROGRAM holds a case from it. The cases get
this environment, so CROSSWARP_BACKEND chooses what runs them. The exit status is 1 if one fails.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from xml.etree import ElementTree

SIGXCPU = 24


@dataclass
class Case:
    name: str
    file: str
    outcome: str = ""
    cause: str = ""


def list_cases(program: Path, samples: Path) -> list[Case]:
    listing = subprocess.check_output([program, "--list-tests", "--reporter", "xml", "*"])
    cases = []
    for entry in ElementTree.fromstring(listing).iter("TestCase"):
        file = Path(entry.findtext("SourceInfo/File", "")).resolve()
        if file.is_relative_to(samples):
            cases.append(Case(entry.findtext("Name", ""), str(file.relative_to(samples))))
    return sorted(cases, key=lambda case: (case.file, case.name))


def first_complaint(report: ElementTree.Element) -> str:
    for element in report.iter():
        is_complaint = element.tag in ("Skip", "Failure", "Exception", "FatalErrorCondition")
        if is_complaint or (element.tag == "Expression" and element.get("success") == "false"):
            return f"line {element.get('line')}: " + " ".join("".join(element.itertext()).split())
    return ""


def run_case(program: Path, case: Case, seconds: int) -> None:
    def limit_time() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    name = re.sub(r"([,\[\]*\\])", r"\\\1", case.name)
    command = [str(program), name, "--reporter", "xml", "--benchmark-samples", "1"]
    done = subprocess.run(command, capture_output=True, preexec_fn=limit_time)
    if done.returncode == -SIGXCPU:
        case.outcome = "too slow"
        return
    try:
        report = ElementTree.fromstring(done.stdout)
    except ElementTree.ParseError:
        case.outcome = "fails"
        case.cause = f"exit status {done.returncode}: {done.stderr.decode(errors='replace')[-300:]}"
        return
    totals = report.find("OverallResultsCases")
    counts = {} if totals is None else totals.attrib
    outcomes = {"failures": "fails", "skips": "skips itself", "successes": "passes"}
    case.outcome = next((outcomes[key] for key in outcomes if counts.get(key, "0") != "0"), "fails")
    if case.outcome != "passes":
        case.cause = first_complaint(report)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("samples", type=Path)
    parser.add_argument("program", type=Path)
    parser.add_argument("--seconds", type=int, default=10, help="of CPU time, for each case")
    parser.add_argument("--only", default="", help="a pattern that a case's file or name must hold")
    parser.add_argument("--log", type=Path, help="write each case's outcome here, as JSON")
    options = parser.parse_args()
    samples, program = options.samples.resolve(), options.program.resolve()

    cases = list_cases(program, samples)
    files = {str(file.relative_to(samples)) for file in samples.rglob("*.cpp")}
    absent = sorted(files - {case.file for case in cases})
    print(f"{len(files) - len(absent)} of {len(files)} files are in the program")
    for file in absent:
        print(f"absent: {file}")
    cases = [case for case in cases if re.search(options.only, f"{case.file} {case.name}")]
    for case in cases:
        run_case(program, case, options.seconds)
        print(f"{case.outcome:13}{case.file}: {case.name} {case.cause}".rstrip(), flush=True)
    if options.log:
        options.log.write_text(json.dumps([asdict(case) for case in cases], indent=1) + "\n")
    counts = Counter(case.outcome for case in cases)
    print(f"{len(cases)} cases:", ", ".join(f"{what}: {count}" for what, count in counts.items()))
    return 1 if counts["fails"] else 0


if __name__ == "__main__":
    sys.exit(main())
