"""scripts/gpu and its benchmark, as far as they run without a GPU."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT


def gpu_script(*arguments):
    command = [ROOT / "scripts/gpu", "--no-build", "--python", sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_without_a_gpu_every_check_is_skipped():
    if any(Path("/dev", name).exists() for name in ("nvidiactl", "nvmap", "dxg", "kfd")):
        pytest.skip("there is a GPU")
    printed = gpu_script()
    assert "There is no GPU" in printed
    assert printed.count("skipped") == 5 and "passed" not in printed


@pytest.mark.thorough
def test_a_dry_run_checks_results_and_judges_no_target():
    printed = gpu_script("--dry")
    assert printed.count("of PyTorch's speed") == 15
    assert printed.count("skipped, as this run is dry") == 2
    assert "passed   the benchmark, dry" in printed
