"""`crosswarp toolchain`: which compiler is chosen, and how one is assembled."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BINARY, thorough

needs_no_rocm = pytest.mark.skipif(
    any(Path("/opt").glob("rocm*")) or shutil.which("hipcc") or shutil.which("amdclang++"),
    reason="this machine has a ROCm, which would be found",
)
needs_clang = pytest.mark.skipif(
    not all(map(shutil.which, ["clang++-19", "lld-19", "clang-offload-bundler-19"])),
    reason="the installer would install clang 19",
)

DEVICE_LIBRARY_USER = r"""
#include <hip/hip_runtime.h>
#include <cassert>
__global__ void kernel(double* x, int* n) {
  assert(*n > 0);
  auto* copy = static_cast<double*>(malloc(*n));
  *copy = pow(sin(x[threadIdx.x]), x[1]) + sqrtf(*n);
  __threadfence();
  atomicAdd(x, *copy);
  printf("%f %d\n", *x, atomicCAS(n, 1, __shfl_down(*n, 1)));
  free(copy);
}
"""


@pytest.fixture
def environment(tmp_path):
    ignored = {"CROSSWARP_HIPCXX", "ROCM_PATH", "HIP_PATH"}
    kept = {name: value for name, value in os.environ.items() if name not in ignored}
    return kept | {"CROSSWARP_CACHE_DIR": str(tmp_path / "cache")}


def toolchain(environment, *arguments):
    command = [BINARY, "toolchain", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def fake_rocm(root, major, minor):
    (root / "include/hip").mkdir(parents=True)
    (root / "include/hip/hip_version.h").write_text(
        f"#define HIP_VERSION_MAJOR {major}\n#define HIP_VERSION_MINOR {minor}\n"
    )
    script(root / "bin/amdclang++", r'printf "%s\n" "$@"')
    return str(root)


@needs_no_rocm
def test_without_a_compiler_the_error_says_how_to_get_one(environment):
    result = toolchain(environment, "path")
    assert (result.returncode, result.stdout) == (2, "")
    assert "crosswarp toolchain install" in result.stderr


@needs_no_rocm
def test_an_old_rocm_is_passed_over_with_the_reason(environment, tmp_path):
    environment["ROCM_PATH"] = fake_rocm(tmp_path / "old", 5, 2)
    assert f"ROCm 5.2 in {tmp_path / 'old'} is too old" in toolchain(environment).stderr
    environment["PATH"] += f":{fake_rocm(tmp_path / 'new', 7, 0)}/bin"
    assert toolchain(environment).stdout.startswith("ROCm 7.0 in")


def test_the_path_for_a_rocm_compiles_any_file_as_hip(environment, tmp_path):
    root = environment["ROCM_PATH"] = fake_rocm(tmp_path / "it's a rocm", 6, 4)
    driver = toolchain(environment, "path").stdout.strip()
    passed = subprocess.check_output([driver, "a b.cu"], text=True).splitlines()
    assert passed == [f"--rocm-path={root}", "-isystem", f"{root}/include", "-x", "hip", "a b.cu"]
    assert "nothing to install" in toolchain(environment, "install").stderr


def test_a_named_compiler_that_is_missing_does_not_fall_back(environment, tmp_path):
    environment["ROCM_PATH"] = fake_rocm(tmp_path / "rocm", 6, 4)
    result = toolchain(environment | {"CROSSWARP_HIPCXX": "/no/hipcxx"}, "path")
    assert result.returncode == 2
    assert "CROSSWARP_HIPCXX names /no/hipcxx" in result.stderr


def test_install_leaves_a_folder_of_other_files_alone(environment, tmp_path):
    (tmp_path / "notes").write_text("mine")
    result = toolchain(environment, "install", "--prefix", tmp_path)
    assert result.returncode == 2
    assert os.listdir(tmp_path) == ["notes"]


def test_install_names_the_packages_it_cannot_install(environment, tmp_path):
    environment["PATH"] = str(tmp_path / "empty")
    result = toolchain(environment, "install", "--prefix", tmp_path / "hip")
    assert result.returncode == 2
    assert "apt-get install clang-19 lld-19 clang-tools-19" in result.stderr


@needs_clang
def test_a_wrong_wheel_is_refused_and_leaves_nothing(environment, tmp_path):
    wheel = tmp_path / "triton.whl"
    wheel.write_bytes(b"something else")
    result = toolchain(environment, "install", "--prefix", tmp_path / "hip", "--wheel", wheel)
    assert result.returncode == 2
    assert "SHA-256" in result.stderr
    assert os.listdir(tmp_path) == ["triton.whl"]


@pytest.mark.skipif(
    "CROSSWARP_TEST_WHEEL" not in os.environ, reason="set CROSSWARP_TEST_WHEEL to triton's wheel"
)
def test_two_installs_at_once_do_the_work_once(environment, tmp_path):
    prefix = tmp_path / "with spaces"
    wheel = os.environ["CROSSWARP_TEST_WHEEL"]
    command = [BINARY, "toolchain", "install", "--prefix", prefix, "--wheel", wheel]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    installs = [subprocess.Popen(command, env=environment, **pipes) for _ in range(2)]
    outputs = [install.communicate() for install in installs]
    assert [path for path, _ in outputs] == [f"{prefix}/bin/hipcxx\n"] * 2
    assert sum("unpacking" in progress for _, progress in outputs) == 1
    assert os.listdir(tmp_path) == ["with spaces"]


@pytest.mark.parametrize("arch", ["gfx942", thorough("gfx90a"), thorough("gfx1100")])
def test_the_device_libraries_link_into_a_code_object(hipcxx, tmp_path, arch):
    (tmp_path / "a.txt").write_text(DEVICE_LIBRARY_USER)
    flags = [f"--offload-arch={arch}", "--offload-device-only", "--no-gpu-bundle-output", "-O1"]
    subprocess.run([*hipcxx, *flags, "-c", "a.txt", "-o", "a.co"], cwd=tmp_path, check=True)
    header = (tmp_path / "a.co").read_bytes()
    shared_object, amdgpu = 3, 224
    assert (header[:4], header[16], header[18]) == (b"\x7fELF", shared_object, amdgpu)
