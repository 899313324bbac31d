"""`requires_gpu` and `--as-gpu`, in a pytest of their own."""

import re
import subprocess
import sys

import pytest
from support import write_tree
from system_trees import clean_environment

SUITE = """
import pytest

needs = pytest.mark.requires_gpu

def test_plain(): pass
@needs
def test_any(): pass
@needs("fp8")
def test_fp8(): pass
@needs("fp8", count=2)
def test_two(): pass
@pytest.mark.parametrize("_", [pytest.param(0, marks=needs("mx"), id="mx")])
def test_param(_): pass

@needs("amd")
class TestBoth:
    @needs("textures")
    def test_textures(self): pass
"""


@pytest.fixture
def run_pytest(tmp_path, tree):
    """Runs in a project of these files, on the machine `tree`."""

    def call(files, *arguments):
        project = write_tree(tmp_path / "project", {"pytest.ini": ""} | files)
        command = [sys.executable, "-m", "pytest", "-v", "-rs", "--strict-markers", "-Werror"]
        environment = clean_environment(CROSSWARP_SYSROOT=tree.root)
        result = subprocess.run(
            [*command, *arguments],
            cwd=project,
            env=environment,
            capture_output=True,
            text=True,
        )
        result.passed = set(re.findall(r"::test_(\w+)\S* PASSED", result.stdout))
        return result

    return call


def test_without_a_gpu_marked_tests_are_skipped(run_pytest):
    result = run_pytest({"test_a.py": SUITE})
    assert (result.returncode, result.passed) == (0, {"plain"})
    assert re.search(r"test_a.py:\d+: needs a GPU; none is visible", result.stdout)


def test_the_gpu_present_decides(run_pytest, tree):
    tree.amd_gpu(1)
    result = run_pytest({"test_a.py": SUITE})
    assert result.passed == {"plain", "any", "fp8"}
    assert "needs mx; GPU 0 is AMD Instinct MI300X (gfx942)" in result.stdout


def test_a_named_gpu_stands_in_for_it(run_pytest):
    result = run_pytest({"test_a.py": SUITE}, "--as-gpu", "2xB200")
    assert result.passed == {"plain", "any", "fp8", "two", "param"}
    assert "as if on 2xB200" in result.stdout


def test_a_listing_has_only_what_would_run(run_pytest):
    flags = """
import unittest, pytest
from crosswarp.testing import PLATFORM_SUPPORTS_BF16, PLATFORM_SUPPORTS_FP8

@pytest.mark.skipif(not PLATFORM_SUPPORTS_BF16, reason="")
def test_bf16_flag(): pass
@pytest.mark.skipif(not PLATFORM_SUPPORTS_FP8, reason="")
def test_fp8_flag(): pass
class TestOld(unittest.TestCase):
    @unittest.skipUnless(PLATFORM_SUPPORTS_FP8, "")
    def test_fp8_unittest(self): pass
"""
    early = "from crosswarp.testing import TEST_CUDA\nassert TEST_CUDA\n"
    files = {"test_a.py": SUITE, "test_b.py": flags, "conftest.py": early}
    result = run_pytest(files, "--as-gpu=MI250X", "--collect-only")
    assert re.findall(r" test_(\w+)>", result.stdout) == ["plain", "any", "textures", "bf16_flag"]


def test_a_saved_machine_reaches_workers_and_other_folders(run_pytest, tree):
    tree.nvidia_gpu(1)
    test = """
import crosswarp, pytest
@pytest.mark.requires_gpu("sm_90+")
def test_it(monkeypatch):
    monkeypatch.chdir("/")
    assert crosswarp.device().origin == "saved"
"""
    files = {"test_a.py": test, "m.json": tree.text("--json")}
    assert "1 passed" in run_pytest(files, "--as-gpu=m.json", "-n1").stdout


def test_a_misspelling_fails_its_test_alone_and_an_unknown_gpu_the_run(run_pytest):
    tests = SUITE + '@needs("fp88")\ndef test_word(): pass\n@needs(cont=2)\ndef test_key(): pass\n'
    result = run_pytest({"test_a.py": tests})
    assert result.passed == {"plain"} and "2 errors" in result.stdout
    assert "did you mean fp8?" in result.stdout and "count=2" in result.stdout
    result = run_pytest({"test_a.py": SUITE}, "--as-gpu=MI30X")
    assert result.returncode == pytest.ExitCode.USAGE_ERROR and "MI300X" in result.stderr


def test_a_projects_own_marker_of_that_name_is_left_alone(run_pytest):
    tests = SUITE + '@needs(2)\ndef test_number(): pass\n@needs("intel")\ndef test_word(): pass\n'
    result = run_pytest(
        {"test_a.py": tests, "pytest.ini": "[pytest]\nmarkers = requires_gpu(n): ours"}
    )
    assert (result.returncode, result.passed) == (0, {"plain", "any", "number", "word"})


def test_a_suite_that_does_not_ask_loads_nothing_more(run_pytest):
    test = """
import os, sys
def test_it():
    loaded = {name for name in sys.modules if "crosswarp" in name}
    assert loaded == {"crosswarp", "crosswarp.pytest_plugin"}
    assert "CROSSWARP_MACHINE" not in os.environ
"""
    assert run_pytest({"test_a.py": test}).passed == {"it"}
