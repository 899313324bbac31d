"""Single calls of the stand-in nvcc, and of `crosswarp env` itself."""

import os
import subprocess

import pytest
from support import BINARY, crosswarp, write_tree


@pytest.mark.sanitize
def test_it_answers_through_a_link_named_nvcc(tmp_path):
    (tmp_path / "nvcc").symlink_to(BINARY)
    said = subprocess.check_output([tmp_path / "nvcc", "--version"], text=True)
    assert "release 12.0, V12.0.0" in said and "crosswarp" in said


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nvcc", "-c", "a.cu", "-ftz=perhaps"], "true or false"),
        (["nvcc", "-optix-ir", "a.cu"], "OptiX"),
        (["nvcc", "a.cu", "-o"], "-o needs a value"),
        (["nvcc", "-x", "rust", "a.cu"], "c, c++ or cu"),
        (["nvcc", "--options-file", "absent.rsp"], "absent.rsp"),
        (["env", "--arch", "sm_80", "--", "true"], "sm_80"),
    ],
)
def test_wrong_usage_is_explained(arguments, message):
    result = crosswarp(*arguments)
    assert result.returncode == 2 and message in result.stderr


def test_env_passes_on_the_status_and_names_what_is_missing(under_env):
    assert under_env("sh", "-c", "exit 7", check=False).returncode == 7
    assert "no-such-tool" in under_env("no-such-tool", check=False).stderr
    assert "no input file" in under_env("nvcc", "-O2", check=False).stderr
    assert "absent.cu" in under_env("nvcc", "-c", "absent.cu", check=False).stderr


def test_env_without_a_command_prints_variables_for_a_shell(under_env):
    script = 'eval "$("$0" env --arch cpu)"; test "$(command -v nvcc)" = "$CUDA_HOME/bin/nvcc"'
    subprocess.run(["sh", "-c", script + " && nvcc -V | grep -q crosswarp", BINARY], check=True)


def test_a_build_can_copy_headers_from_where_cuda_13_keeps_them(under_env, tmp_path):
    under_env("sh", "-c", 'cp -rL "$CUDA_HOME/include/cccl" .', cwd=tmp_path)
    assert (tmp_path / "cccl/nv/target").is_file() and (tmp_path / "cccl/cuda/atomic").is_file()


@pytest.mark.skipif(not os.access("/usr/local/cuda/bin/nvcc", os.X_OK), reason="needs real nvcc")
def test_nvidias_nvcc_never_builds_in_silence(under_env, tmp_path):
    (tmp_path / "a.cu").write_text("int main() {}\n")
    command = ("sh", "-c", "/usr/local/cuda/bin/nvcc -c a.cu")
    refused = under_env(*command, options=["--no-redirect"], cwd=tmp_path, check=False)
    assert refused.returncode != 0 and "crosswarp-env" in refused.stderr


def test_errors_name_the_users_file_and_only_compiled_code_counts(under_env, tmp_path):
    header = (
        "#ifdef WITH_CLUSTERS\r\n"
        "__global__ void __cluster_dims__(2, 1, 1) grouped() {}\r\n"
        "#endif\r\n"
        "inline void stop() { cuGreenCtxDestroy(0); }\r\n"
    )
    write_tree(tmp_path, {"real; é/k.cuh": header, "k.cu": "#include <k.cuh>\nint x = absent;\n"})
    (tmp_path / "link").symlink_to("real; é")
    failed = under_env("nvcc", "-Ilink", "-c", "k.cu", cwd=tmp_path, check=False)
    assert failed.returncode == 1
    assert "\nk.cu:2:9: error: use of undeclared identifier 'absent'" in failed.stderr
    assert "real; é/k.cuh:4:22: error[no-hip-twin]" in failed.stderr
    assert "cluster" not in failed.stderr


def test_an_error_finding_stops_code_that_would_compile(under_env, tmp_path):
    source = '#include <cuda.h>\nconst char* ptx = R"(\n.version 7.0\n.target sm_70\n'
    source += '.address_size 64\n.visible .entry k() { ret; })";\n'
    source += "void load(CUmodule* module) { cuModuleLoadData(module, ptx); }\n"
    write_tree(tmp_path, {"old/load.cpp": source})
    command = ("nvcc", "-prec-div=false", "-c", "old/load.cpp")
    stopped = under_env(*command, cwd=tmp_path, check=False)
    assert stopped.returncode == 1 and not (tmp_path / "load.o").exists()
    assert "error[runtime-ptx]" in stopped.stderr and "warning[option-inexact]" in stopped.stderr

    (tmp_path / "crosswarp.toml").write_text('[[suppress]]\nid = "runtime-ptx"\npath = "old/**"\n')
    under_env(*command, cwd=tmp_path)
    assert (tmp_path / "load.o").exists()


@pytest.mark.thorough
def test_a_module_from_ptx_loads_in_a_host_compiled_program(under_env, tmp_path):
    program = """#include <cuda.h>
        int main() {
          CUcontext context; CUmodule module; CUfunction kernel; CUdeviceptr lanes; int seen = 0;
          cuInit(0); cuCtxCreate(&context, 0, 0); cuMemAlloc(&lanes, 4);
          cuModuleLoad(&module, "k.ptx"); cuModuleGetFunction(&kernel, module, "k");
          void* arguments[] = {&lanes};
          cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0);
          cuMemcpyDtoH(&seen, lanes, 4);
          return seen;
        }"""
    kernel = 'extern "C" __global__ void k(int* p) { *p = warpSize; }'
    write_tree(tmp_path, {"k.cu": kernel, "main.cpp": program})
    under_env("nvcc", "-ptx", "k.cu", cwd=tmp_path)
    assert (tmp_path / "k.ptx").read_bytes().isascii()
    assert (
        under_env("nvcc", "main.cpp", "-lcuda", "-run", cwd=tmp_path, check=False).returncode == 32
    )


def test_a_unit_without_cuda_is_compiled_as_it_is(under_env, tmp_path):
    source = "struct float4 { int warpSize; }; int cudaMalloc(float4 v) { return v.warpSize; }\n"
    write_tree(tmp_path, {"own.cpp": source})
    assert source in under_env("g++", "-E", "own.cpp", cwd=tmp_path).stdout


def test_a_probe_may_come_from_standard_input(under_env):
    probe = "#if VALUE == 3\nconfirmed\n#endif\n"
    assert "confirmed" in under_env("nvcc", "-E", "-DVALUE=3", "-x", "c", "-", input=probe).stdout


def test_the_configuration_above_a_source_excludes_files(under_env, tmp_path):
    files = {"a/vendor/x.h": "cudaError_t kept;\n", "a/own/y.h": "cudaError_t ported;\n"}
    unit = '#if 0\n#include <cuda.h>\n#endif\n#include "vendor/x.h"\n#include "own/y.h"\n'
    write_tree(tmp_path, files | {"a/u.c": unit, "crosswarp.toml": 'exclude = ["vendor/"]\n'})
    text = under_env("gcc", "-E", "a/u.c", cwd=tmp_path).stdout
    assert "cudaError_t kept" in text and "hipError_t ported" in text
