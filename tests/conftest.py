"""Fixtures shared by all the Python tests."""

import os
import subprocess

import pytest
from support import BINARY


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run the tests marked thorough")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--thorough"):
        return
    for item in items:
        if item.get_closest_marker("thorough"):
            item.add_marker(pytest.mark.skip(reason="slow: run `scripts/test --thorough`"))


@pytest.fixture(scope="session")
def hipcxx():
    """The command that compiles HIP, as a list of arguments."""
    if compiler := os.environ.get("CROSSWARP_HIPCXX"):
        return [compiler]
    found = subprocess.run([BINARY, "toolchain", "path"], capture_output=True, text=True)
    if found.returncode != 0:
        pytest.skip("no HIP compiler: run `crosswarp toolchain install`")
    return [found.stdout.strip()]


@pytest.fixture(scope="session")
def run(hipcxx):
    """Calls `crosswarp run ARGUMENTS` and returns the finished process, with its output as text.

    `env` adds to the environment; other keywords go to `subprocess.run`.
    """
    probe = subprocess.run([BINARY, "run", "no-such-file.cu"], capture_output=True, text=True)
    if "built without" in probe.stderr:
        pytest.skip(probe.stderr.splitlines()[0])

    def call(*arguments, env=None, timeout=300, **keywords):
        if not {"input", "stdin"} & keywords.keys():
            keywords["stdin"] = subprocess.DEVNULL
        return subprocess.run(
            [BINARY, "run", *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            capture_output=True,
            text=True,
            timeout=timeout,
            **keywords,
        )

    return call
