"""The shells' completions offer what the commands themselves define."""

import os
import shutil
import subprocess

import pytest
from support import BINARY, crosswarp

pytestmark = pytest.mark.sanitize


def offers(*words):
    lines = crosswarp("__complete", *words).stdout.decode().splitlines()
    return [line.split("\t")[0] for line in lines]


@pytest.mark.parametrize(
    "words, expected",
    [
        (["po"], ["port"]),
        (["ser"], []),  # A hidden command.
        (["port", "--in-p"], ["--in-place"]),
        (["port", "src", "--check", "--arch", "gfx94"], ["gfx940", "gfx941", "gfx942"]),
        (["port", "--arch", "=", "gfx90a"], ["gfx90a"]),
        (["port", "-o", ""], []),
        (["port", "-o", "run", "--wa"], []),
        (["toolchain", "ins"], ["install"]),
        (["toolchain", "install", "--pre"], ["--prefix"]),
        (["explain", "warp-spin"], ["warp-spin-wait"]),
        (["run", "a.cu", "--", "--wa"], []),
    ],
)
def test_offers(words, expected):
    assert offers(*words) == expected


def test_an_unknown_shell_is_wrong_usage():
    assert crosswarp("completions", "csh").returncode == 2


@pytest.mark.parametrize(
    "shell, script",
    [
        (
            "bash",
            "source <(crosswarp completions bash); COMP_WORDS=(crosswarp port --in-p); "
            'COMP_CWORD=2; _crosswarp; echo "${COMPREPLY[@]}"',
        ),
        (
            "zsh",
            "compdef() {}; _describe() { print -r -- ${(P)2} }; "
            "source <(crosswarp completions zsh); words=(crosswarp port --in-p); CURRENT=3; "
            "_crosswarp",
        ),
        ("fish", "crosswarp completions fish | source; complete -C 'crosswarp port --in-p'"),
    ],
    ids=lambda value: value[:4],
)
def test_each_shells_script_completes_an_option(shell, script):
    if not shutil.which(shell):
        pytest.skip(f"no {shell}")
    path = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    done = subprocess.run([shell, "-c", script], capture_output=True, env=os.environ | path)
    assert done.stdout.startswith(b"--in-place"), done.stderr
