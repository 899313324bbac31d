import subprocess

import pytest
from support import BINARY


@pytest.fixture(scope="session")
def under_env(run):
    """Runs a command under `crosswarp env`, and returns the finished process with text output."""

    def call(*command, arch="cpu", options=(), check=True, **keywords):
        done = subprocess.run(
            [BINARY, "env", "--arch", arch, *options, "--", *map(str, command)],
            capture_output=True,
            text=True,
            timeout=600,
            **keywords,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    return call
