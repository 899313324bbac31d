"""cudnn_frontend.h as a client's compiler sees it, with the flags that the package prints."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

CXX = os.environ.get("CXX", "c++")
STRICT = ["-std=c++17", "-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Werror"]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def flags():
    return shlex.split(succeed(sys.executable, "-m", "crosswarp.cudnn", "--cflags", "--libs"))


def test_the_example_builds_as_cpp17_without_warnings_and_runs_on_both_back_ends(tmp_path, flags):
    program = tmp_path / "example"
    succeed(CXX, *STRICT, ROOT / "examples/graph/linear_relu.cpp", "-o", program, *flags)
    assert "y = 5 0 11 0, from the " in succeed(program)
    forced = succeed(program, env=os.environ | {"CROSSWARP_BACKEND": "reference"})
    assert "y = 5 0 11 0, from the reference back end" in forced


def test_a_handle_needs_no_gpu_beside_nvidias_cudnn_h(tmp_path, flags):
    nvcc = shutil.which("nvcc")
    folder = Path(nvcc).resolve().parent.parent / "include" if nvcc else None
    if not folder or not (folder / "cudnn.h").exists():
        pytest.skip("NVIDIA's cudnn.h is not beside an nvcc")
    source = tmp_path / "client.cpp"
    source.write_text("""
#include <cudnn.h>
#include <cudnn_frontend.h>
cudnnTensorDescriptor_t only_in_nvidias_header;
int main() {
  cudnnHandle_t handle = nullptr;
  if (cudnnCreate(&handle) != CUDNN_STATUS_SUCCESS) return 1;
  using cudnn_frontend::graph::Tensor_attributes;
  std::cout << Tensor_attributes(half(2.0F)).get_data_type() << ' '
            << Tensor_attributes(nv_bfloat16(2.0F)).get_data_type();
  return cudnnDestroy(handle);
}
""")
    succeed(CXX, "-std=c++17", source, "-o", tmp_path / "client", *flags, f"-I{folder}")
    assert succeed(tmp_path / "client") == "HALF BFLOAT16"
    # Line markers and spaces differ where the toolkit's folder is one of the system's.
    nvidias_first = succeed(CXX, "-std=c++17", "-E", "-P", source, f"-I{folder}", *flags)
    assert "if(crosswarp_cudnnCreate(&handle)" in "".join(nvidias_first.split())


@pytest.mark.parametrize("arguments", [[], ["--cflags", "program.py"], ["--libs", "--cmake-dir"]])
def test_an_unclear_request_for_flags_is_refused(arguments):
    done = run(sys.executable, "-m", "crosswarp.cudnn", *arguments)
    assert done.returncode == 2 and "--cflags" in done.stderr and not done.stdout


def test_a_build_without_the_engine_says_how_to_get_it(tmp_path):
    ignored = shutil.ignore_patterns("_graph*", "__pycache__")
    shutil.copytree(ROOT / "python/crosswarp", tmp_path / "crosswarp", ignore=ignored)
    done = run(sys.executable, "-E", "-c", "import crosswarp.cudnn", cwd=tmp_path)
    assert "ImportError" in done.stderr and "without CROSSWARP_GRAPH=OFF" in done.stderr
