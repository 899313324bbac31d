"""Whole CUDA projects, built unchanged under `crosswarp env`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, snapshot

PROJECTS = ROOT / "tests/cases/projects"
HERE = Path(__file__).parent


def output_of(program):
    """It runs with none of the build's variables."""
    return subprocess.run([program], capture_output=True, text=True, env={}, timeout=60).stdout


def check_program(program, arch):
    if arch == "cpu":
        assert output_of(program) == "PASS\n"
    else:
        assert b"amdgcn-amd-amdhsa--gfx942" in program.read_bytes()
        assert b"libamdhip64" in program.read_bytes()


@pytest.mark.parametrize("arch", ["cpu", "gfx942"])
def test_makefile_project_builds_in_parallel(under_env, tmp_path, arch):
    project = shutil.copytree(PROJECTS / "make", tmp_path / "my project")
    built = under_env("make", "-j2", arch=arch, cwd=project)
    assert built.stderr == ""
    check_program(project / "app", arch)
    assert snapshot(PROJECTS / "make").items() <= snapshot(project).items()


@pytest.mark.parametrize(("arch", "generator"), [("cpu", "Ninja"), ("gfx942", "Unix Makefiles")])
def test_cmake_project_builds_and_remembers_its_toolkit(under_env, tmp_path, arch, generator):
    under_env("cmake", "-G", generator, "-S", PROJECTS / "cmake", "-B", tmp_path, arch=arch)
    subprocess.run(["cmake", "--build", tmp_path], check=True, capture_output=True)
    check_program(tmp_path / "app", arch)


@pytest.mark.thorough
def test_old_find_cuda_builds_and_knows_the_headers(under_env, tmp_path):
    sources = PROJECTS / "make"
    under_env("cmake", "-S", HERE / "find_cuda", "-B", tmp_path, f"-DSOURCES={sources}")
    under_env("cmake", "--build", tmp_path)
    assert b"countAbove" in (tmp_path / "libcount.a").read_bytes()
    [depends] = tmp_path.rglob("*.cu.o.depend")
    assert f'"{sources}/count.cuh"' in depends.read_text()


@pytest.mark.thorough
def test_host_and_cuda_units_agree_under_hard_coded_paths(under_env, tmp_path):
    project = shutil.copytree(HERE / "mixed", tmp_path / "mixed")
    under_env("make", "-j2", cwd=project)
    sums = [3 * sum(range(start, start + 32)) for start in (0, 32)]
    assert (
        output_of(project / "app") == f"64 {sums[0]} {sums[1]} 1 0 1 src/launch.cu src/main.cpp\n"
    )

    def rebuilt_after_touching(header):
        plan = under_env("make", "-n", "-W", header, cwd=project).stdout
        return {word for word in plan.split() if word.startswith("src/")}

    assert under_env("make", "-q", cwd=project, check=False).returncode == 0
    assert rebuilt_after_touching("include/lanes.cuh") == {"src/launch.cu"}
    assert rebuilt_after_touching("include/opaque.h") == {"src/main.cpp", "src/plain.cpp"}
    assert rebuilt_after_touching(project / "include/device_only.cuh") == {"src/scale.cu"}


@pytest.mark.skipif(not shutil.which("ccache"), reason="ccache is not installed")
@pytest.mark.thorough
def test_ccache_hits_only_for_the_same_headers_and_target(under_env, tmp_path):
    (tmp_path / "k.cu").write_text('#include "k.cuh"\n')
    settings = {"CCACHE_DIR": str(tmp_path / "cache"), "CCACHE_SLOPPINESS": "include_file_ctime"}

    def compile_kernel(name, arch):
        (tmp_path / "k.cuh").write_text(f"__global__ void {name}(int* p) {{ *p = warpSize; }}\n")
        os.utime(tmp_path / "k.cuh", (1e9, 1e9))
        command = ("ccache", "nvcc", "-c", "k.cu", "-o", "k.o")
        under_env(*command, arch=arch, cwd=tmp_path, env=os.environ | settings)
        return (tmp_path / "k.o").read_bytes()

    first = compile_kernel("first", "gfx942")
    assert compile_kernel("first", "gfx942") == first
    statistics = subprocess.check_output(["ccache", "--print-stats"], env=os.environ | settings)
    counts = dict(line.split() for line in statistics.decode().splitlines())
    assert int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]) == 1
    assert b"gfx942" not in compile_kernel("first", "gfx90a")
    assert b"other" in compile_kernel("other", "gfx942")
