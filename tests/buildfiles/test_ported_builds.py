"""Ported projects build with their own build files, through ROCm alone."""

import os
import shutil
import subprocess

import pytest
from support import BINARY, ROOT, port, thorough, write_tree

CASES = ROOT / "tests/cases/projects"
MIXED = ROOT / "tests/buildfiles/mixed"

# Runs a command with every way to nvcc leading to the toolkit in $0.
WITH_TOOLKIT = """PATH="$0/bin:$PATH" NVCC="$0/bin/nvcc" CUDACXX="$0/bin/nvcc" CUDA_HOME="$0" \
CUDA_PATH="$0" CUDAToolkit_ROOT="$0" CUDA_BIN_PATH="$0" exec "$@" """


def build(source, system, arch, tmp_path):
    """Ports and builds `source`. Returns the program, and the commands that built it."""
    if not shutil.which(system):
        pytest.skip(f"no {system}")
    out = tmp_path / "ported tree"
    report = port(source, out)
    assert report["findings"] == []
    trap = write_tree(tmp_path / "trap", {"bin/nvcc": '#!/bin/sh\ntouch "$0.called"\nexit 1\n'})
    (trap / "bin/nvcc").chmod(0o755)

    steps = [["make"]]
    if system == "cmake":
        steps = [["cmake", "-S", ".", "-B", "b"], ["cmake", "--build", "b", "--verbose"]]
    # The environment's own host compilers would supply what a ported build file forgot.
    hosts = ["env", f"CC={shutil.which('cc')}", f"CXX={shutil.which('c++')}", "LIBRARY_PATH="]
    for step in steps:
        command = [BINARY, "env", "--arch", arch, "--", "sh", "-c", WITH_TOOLKIT, trap]
        command += hosts + step
        result = subprocess.run(command, cwd=out, capture_output=True, text=True, timeout=600)
        assert not (trap / "bin/nvcc.called").exists()
        assert result.returncode == 0, result.stdout + result.stderr
    assert "nvcc" not in result.stdout.replace(str(tmp_path), "")
    return out / ("b/app" if system == "cmake" else "app"), result.stdout


@pytest.mark.parametrize("system", ["make", "cmake"])
@pytest.mark.parametrize("project", ["case", thorough("mixed")])
def test_ported_project_passes_in_the_emulator(project, system, tmp_path, run):
    app, _ = build(CASES / system if project == "case" else MIXED, system, "cpu", tmp_path)
    assert subprocess.run([app], capture_output=True, text=True).stdout == "PASS\n"


@pytest.mark.parametrize("system", ["make", "cmake"])
def test_ported_project_links_for_gfx942(system, tmp_path, hipcxx):
    app, commands = build(CASES / system, system, "gfx942", tmp_path)
    assert b"amdgcn-amd-amdhsa--gfx942" in app.read_bytes()
    assert ("-fgpu-approx-transcendentals" in commands) == (system == "make")


def dry_run(folder, *arguments):
    """The commands of `make -n`, on a machine that has only a ROCm in /rocm."""
    result = subprocess.run(
        ["make", "-n", "--no-print-directory", "-C", folder, *arguments],
        env={"PATH": os.environ["PATH"], "ROCM_PATH": "/rocm", "NVCC": "nvcc"},
        capture_output=True,
        text=True,
        check=True,
    )
    return [line.split() for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("for_port", "for_make", "targets"),
    [
        ([], [], ["gfx942"]),
        (["--arch", "gfx90a,gfx1100"], [], ["gfx90a", "gfx1100"]),
        ([], ["GPU_TARGETS=gfx908;gfx1030"], ["gfx908", "gfx1030"]),
        ([], ["ARCH=gfx90a"], ["gfx90a"]),
    ],
)
def test_the_gpus_are_chosen_at_port_or_at_build(for_port, for_make, targets, tmp_path):
    port(CASES / "make", tmp_path, *for_port)
    commands = dry_run(tmp_path, *for_make)
    assert len(commands) == 3
    for words in commands:
        assert words[0] == "hipcc"
        assert [w.partition("=")[2] for w in words if w.startswith("--offload-arch")] == targets


@pytest.mark.parametrize(("value", "is_off"), [("false", True), ("true", False)])
def test_a_flag_whose_value_is_a_variable_follows_it(value, is_off, tmp_path):
    files = {"Makefile": "a.o: a.cu\n\tnvcc --fmad=$(FMAD) -c a.cu\n", "a.cu": ""}
    port(write_tree(tmp_path / "src", files), tmp_path / "out")
    [words] = dry_run(tmp_path / "out", f"FMAD={value}")
    assert ("-ffp-contract=off" in words) == is_off


def test_only_the_host_files_that_need_hipcc_get_it(tmp_path):
    files = {
        "Makefile": "all: plain.o sorted.o\n%.o: %.cpp\n\tg++ -c $<\n",
        "plain.cpp": "",
        "sorted.cpp": "#include <thrust/sort.h>\n",
    }
    port(write_tree(tmp_path / "src", files), tmp_path / "out")
    assert [words[0] for words in dry_run(tmp_path / "out")] == ["g++", "hipcc"]


@pytest.mark.thorough
def test_check_takes_the_macros_that_the_build_files_always_define(tmp_path, hipcxx):
    unit = "#if SIZE != 4 || defined(OPTIONAL)\n#error\n#endif\n"
    files = {
        "make/a.cu": unit,
        "make/Makefile": "F = -DSIZE=4\nifdef X\nF += -DOPTIONAL\nendif\na:\n\tnvcc $(F) a.cu\n",
        "cmake/a.cu": unit,
        "cmake/CMakeLists.txt": "add_library(a a.cu)\n"
        "target_compile_definitions(a PRIVATE SIZE=4 $<$<CONFIG:Debug>:OPTIONAL>)\n"
        "target_compile_definitions(other PRIVATE OPTIONAL)\n",
        "neither/a.cu": unit,
    }
    report = port(write_tree(tmp_path / "src", files), tmp_path / "out", "--check")
    assert {check["file"]: check["status"] for check in report["checks"]} == {
        "make/a.cu": "compiles",
        "cmake/a.cu": "compiles",
        "neither/a.cu": "fails",
    }
