"""Stand-in ROCms that are made once, and a folder with the sample project for each test."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support import crosswarp

PROJECT = Path(__file__).parent / "project"


class Side:
    """The variables of one `crosswarp env`, and a folder in which to run commands under them."""

    def __init__(self, variables, folder):
        self.variables, self.folder = variables, folder
        self.root = Path(variables["ROCM_PATH"])

    def attempt(self, line, *, alone=False, env=None, **options):
        """With `alone`, the command gets none of the variables."""
        variables = (dict(os.environ) if alone else self.variables) | (env or {})
        return subprocess.run(
            shlex.split(line),
            cwd=self.folder,
            env=variables,
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )

    def run(self, line, **options):
        result = self.attempt(line, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def hipcc(self, arguments, **options):
        """Also requires that the stand-in's own flags draw no warning."""
        return self.run(f"hipcc -nogpuinc -Werror {arguments}", **options)


@pytest.fixture(scope="session")
def variables_of(hipcxx):
    def ask(*options, env=None):
        result = crosswarp("env", *options, "--", "env", "-0", env=os.environ | (env or {}))
        if "built without" in result.stderr:
            pytest.skip(result.stderr.splitlines()[0])
        assert result.returncode == 0, result.stderr
        return dict(each.split("=", 1) for each in result.stdout.decode().split("\0") if each)

    return ask


@pytest.fixture
def side(variables_of, tmp_path):
    folder = shutil.copytree(PROJECT, tmp_path / "my project")
    return lambda *options, env=None: Side(variables_of(*options, env=env), folder)


@pytest.fixture
def cpu(side):
    return side("--arch", "cpu")


@pytest.fixture
def gpu(side):
    return side("--arch", "gfx942")
