"""Helpers for the tests that drive the command line."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("CROSSWARP_BINARY", ROOT / "build/bin/crosswarp")).resolve()


def thorough(*values):
    """A parameter set that runs only with --thorough."""
    return pytest.param(*values, marks=pytest.mark.thorough)


def crosswarp(*arguments, **options):
    result = subprocess.run([BINARY, *arguments], capture_output=True, timeout=300, **options)
    result.stderr = result.stderr.decode(errors="replace")
    assert result.returncode in (0, 1, 2), result.stderr
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    return result


def port(source, out, *arguments):
    """The JSON report, with the exit status added as "exit"."""
    result = crosswarp("port", source, "-o", out, "--json", *arguments)
    assert result.returncode != 2, result.stderr
    return json.loads(result.stdout) | {"exit": result.returncode}


def ids(report):
    return [finding["id"] for finding in report["findings"]]


def write_tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def snapshot(root):
    """The content of each file and the target of each link, without crosswarp's own records."""
    return {
        str(path.relative_to(root)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in sorted(root.rglob("*"))
        if (path.is_symlink() or path.is_file()) and "crosswarp/." not in str(path)
    }
