"""Programs that compile or load their kernels while they run."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import crosswarp, port, thorough

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="module")
def run(hipcxx):
    probe = crosswarp("run", "no-such-file.cu")
    if "built without" in probe.stderr:
        pytest.skip(probe.stderr.splitlines()[0])
    return lambda *arguments, cwd=PROGRAMS: crosswarp("run", *arguments, cwd=cwd)


def assert_passes(result):
    assert (result.returncode, result.stdout) == (0, b"PASS\n"), result.stderr


@pytest.mark.parametrize("wave", ["64", thorough("32")])
def test_nvrtc_program_compiles_its_ported_kernel_file(run, wave):
    assert_passes(run("compiling.cpp", "--wave", wave, "-lnvrtc"))


@pytest.mark.thorough
@pytest.mark.parametrize("wave, name", [("32", "kernels64.ptx"), ("64", "kernels.fatbin")])
def test_missing_module_is_built_from_its_namesake(run, wave, name):
    result = run("loading.cpp", "--wave", wave, "--devices", "2", "--", name)
    assert_passes(result)
    assert f"{name}: warning[run-stand-in-file]: built from kernels.cu" in result.stderr
    assert not (PROGRAMS / name).exists()


def test_module_may_be_named_or_built_beforehand(run, tmp_path):
    loading = ["loading.cpp", "--devices", "2"]
    assert_passes(run(*loading, "--module", "any.bin=kernels.cu", "--", "any.bin"))
    built = tmp_path / "built.cubin"
    assert crosswarp("module", "kernels.cu", "-o", built, cwd=PROGRAMS).returncode == 0
    assert_passes(run(*loading, "--", built))
    assert run(*loading, "--wave", "32", "--", built).stdout.startswith(b"FAIL")


def test_module_for_a_real_gpu_stops_with_advice(run, tmp_path):
    (tmp_path / "real.co").write_bytes(b"__CLANG_OFFLOAD_BUNDLE__" + bytes(64))
    result = run("loading.cpp", "--devices", "2", "--", tmp_path / "real.co")
    assert result.returncode == 1 and "crosswarp module" in result.stderr


@pytest.mark.thorough
def test_toolkit_on_nvrtcs_include_path_is_not_ported(run, tmp_path):
    (tmp_path / "toolkit/crt").mkdir(parents=True)
    (tmp_path / "toolkit/cuda_runtime_api.h").write_text("__global__ __cluster_dims__(2) void k();")
    (tmp_path / "main.cpp").write_text(
        r"""#include <nvrtc.h>
        #include <cstdio>
        int main() {
          nvrtcProgram program;
          const char* option = "-Itoolkit";
          nvrtcCreateProgram(&program, "#if 0\n#include <cuda_runtime_api.h>\n#endif",
                             "k.cu", 0, nullptr, nullptr);
          if (nvrtcCompileProgram(program, 1, &option) == NVRTC_SUCCESS) std::puts("PASS");
        }"""
    )
    assert_passes(run("main.cpp", cwd=tmp_path))


def test_module_option_needs_a_source(run):
    assert run("loading.cpp", "--module", "a.cubin").returncode == 2
    assert run("loading.cpp", "--module", "a.cubin=absent.cu").returncode == 2


@pytest.mark.thorough
def test_compat_headers_need_only_the_built_in_header(run):
    assert_passes(run("headers.cpp"))


def test_ported_program_compiles_with_the_real_hiprtc(hipcxx, tmp_path):
    """CROSSWARP_HIPRTC_DIR is a folder with libhiprtc.so and libamdhip64.so. It needs no GPU."""
    folder = Path(os.environ.get("CROSSWARP_HIPRTC_DIR", "/opt/rocm/lib"))
    if not (folder / "libhiprtc.so").exists() or not shutil.which("g++"):
        pytest.skip("no libhiprtc: set CROSSWARP_HIPRTC_DIR")
    out = tmp_path / "out"
    port(PROGRAMS, out)
    headers = Path(hipcxx[0]).resolve().parent.parent / "include"
    build = ["g++", "-std=c++17", "-I.", "-isystem", headers, "compiling.cpp", "-o", "compiling"]
    libraries = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lhiprtc", "-lamdhip64"]
    subprocess.run([*build, "-w", "-D__HIP_PLATFORM_AMD__", *libraries], cwd=out, check=True)
    environment = os.environ | {"TARGET_OPTION": "--gpu-architecture=gfx942"}
    result = subprocess.run(
        ["./compiling", "compile"], cwd=out, env=environment, capture_output=True
    )
    assert_passes(result)
