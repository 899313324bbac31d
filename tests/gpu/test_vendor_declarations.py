"""The GPU plug-in declares the vendors' functions by hand. Their headers are the judge."""

import os
import subprocess
from pathlib import Path

import pytest
from support import ROOT


def check_declarations(*flags):
    def compile_with(*more):
        source = Path(__file__).with_name("vendor_declarations.cpp")
        command = ["c++", "-std=c++20", "-fsyntax-only", "-I", ROOT / "backends", *flags, *more]
        return subprocess.run([*command, source], capture_output=True, text=True)

    right = compile_with()
    assert right.returncode == 0, right.stderr
    assert "static assertion failed" in compile_with("-DWRONG_DECLARATION").stderr


def test_the_cuda_driver_and_nvrtc_are_declared_as_nvidia_does():
    headers = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "include"
    if not all((headers / name).exists() for name in ["cuda.h", "nvrtc.h"]):
        pytest.skip("no CUDA toolkit: set CUDA_HOME")
    check_declarations("-isystem", headers)


def test_hip_hiprtc_and_hipblaslt_are_declared_as_amd_does(hipcxx):
    """Without AMD's hipBLASLt, the emulator's declarations of it stand in."""
    headers = Path(hipcxx[0]).parent.parent / "include"
    if not (headers / "hip/hiprtc.h").exists():
        pytest.skip(f"no HIP headers in {headers}")
    check_declarations(
        *["-DVENDOR_IS_AMD", "-D__HIP_PLATFORM_AMD__", "-DCROSSWARP_BLAS_ONLY_WHAT_RUNS"],
        *["-isystem", headers, "-idirafter", ROOT / "runtime/hip_cpu/blas/include"],
    )
