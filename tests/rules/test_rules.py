"""Each file in cases/ is a small tree, followed by what porting it must give.

`=== NAME` starts a file of the tree, and `=== expected` the ported lines and the findings.
A case whose first line ends in "(compiles)" is compiled for gfx942 too; its static_asserts are
checks of meaning. With CROSSWARP_UPDATE=1 the expectations are rewritten: read them afterwards.
"""

import difflib
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import port, snapshot, write_tree

CASES = sorted((Path(__file__).parent / "cases").glob("*.case"))
COMPILED = [case for case in CASES if case.read_text().splitlines()[0].endswith("(compiles)")]


def load(case):
    text, _, expected = case.read_text().partition("=== expected\n")
    parts = re.split(r"^=== (.+)\n", text, flags=re.M)
    return text, dict(zip(parts[1::2], parts[2::2], strict=True)), expected


def describe(files, out, report):
    lines = []
    for name, before in files.items():
        after = (out / name).read_text().splitlines()
        matcher = difflib.SequenceMatcher(None, before.splitlines(), after, autojunk=False)
        for tag, _, _, start, end in matcher.get_opcodes():
            if tag != "equal":
                lines += [f"{name}:{i + 1}| {after[i]}" for i in range(start, end)]
    lines += [
        f"{f['file']}:{f['line']}:{f['column']}: {f['severity']}[{f['id']}]: {f['message']}"
        for f in report["findings"]
    ]
    return "".join(line + "\n" for line in lines)


@pytest.mark.sanitize
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_ports_as_expected_and_only_once(case, tmp_path):
    text, files, expected = load(case)
    source = write_tree(tmp_path / "src", files)
    actual = describe(files, tmp_path / "out", port(source, tmp_path / "out"))
    if os.environ.get("CROSSWARP_UPDATE"):
        case.write_text(f"{text}=== expected\n{actual}")
        expected = actual
    assert actual == expected

    port(tmp_path / "out", tmp_path / "again")
    assert snapshot(tmp_path / "again") == snapshot(tmp_path / "out")


@pytest.mark.parametrize("case", COMPILED, ids=lambda case: case.stem)
@pytest.mark.thorough
def test_port_compiles(case, tmp_path, hipcxx):
    _, files, _ = load(case)
    out = tmp_path / "out"
    port(write_tree(tmp_path / "src", files), out)
    units = [name for name in files if name.endswith(".cu")]
    assert units
    for unit in units:
        command = [*hipcxx, "--offload-arch=gfx942", "-I", out, "-c", out / unit, "-o", os.devnull]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
