"""cuBLAS, cuBLASLt and NVTX programs port, and give what plain loops give on the emulator."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import BINARY, ROOT, port, thorough

HERE = Path(__file__).parent
OWN_HEADERS = ROOT / "runtime/hip_cpu/blas/include"


@pytest.fixture(scope="module")
def run(hipcxx):
    def call(source, *arguments, **variables):
        command = [BINARY, "run", source, "-O1", *arguments]
        env = os.environ | variables
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, env=env)
        if "built without" in done.stderr:
            pytest.skip(done.stderr.splitlines()[0])
        if "without OpenBLAS" in done.stderr and not variables:
            pytest.skip("OpenBLAS is not installed")
        return done

    return call


@pytest.fixture(scope="module")
def amd_headers():
    folder = Path(os.environ.get("CROSSWARP_LIBRARY_HEADERS", "/opt/rocm/include"))
    if not (folder / "hipblaslt/hipblaslt.h").exists():
        pytest.skip("no hipBLASLt headers: name their folder in CROSSWARP_LIBRARY_HEADERS")
    return folder


@pytest.fixture(scope="module")
def built_headers():
    folder = BINARY.parent.parent / "lib/crosswarp/include"
    if not folder.exists():
        pytest.skip("this build has no emulator")
    return folder


def assert_passes(done):
    assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stdout + done.stderr


@pytest.mark.parametrize("wave", ["64", thorough("32")])
def test_cublas_matches_plain_loops(run, wave):
    done = run(HERE / "classic.cu", "-lcublas", "--wave", wave)
    assert_passes(done)
    assert "on AMD there is no GEMM for this combination of types" in done.stderr


@pytest.mark.thorough
def test_cublaslt_matches_plain_loops(run):
    assert_passes(run(HERE / "matmul.cpp", "-lcublasLt"))


@pytest.mark.parametrize("name", ["classic.cu", "matmul.cpp"])
def test_amds_own_headers_serve_too(run, amd_headers, name):
    assert_passes(run(HERE / name, "--library-headers", amd_headers))


def test_a_function_that_is_not_emulated_stops_with_its_name(run):
    done = run(HERE / "classic.cu", "-lcublas", "--", "solve")
    assert done.returncode == 1
    assert re.search(r"classic.cu:\d+: error\[run-unsupported\].*hipblasSgetrsBatched", done.stderr)


def test_missing_openblas_says_how_to_get_it(run, tmp_path):
    done = run(HERE / "matmul.cpp", "-lcublasLt", CROSSWARP_OPENBLAS=str(tmp_path / "none.so"))
    assert done.returncode == 1 and "libopenblas0" in done.stderr, done.stderr


def test_a_missing_header_folder_is_wrong_usage(run, tmp_path):
    assert run(HERE / "classic.cu", "--library-headers", tmp_path / "none").returncode == 2


def test_renaming_alone_fails(run, tmp_path):
    (tmp_path / "renamed.cpp").write_text(
        """
        #include <hipblaslt/hipblaslt.h>
        #include <cstdio>
        int main() {
          hipblasHandle_t handle;
          hipblasCreate(&handle);
          std::puts(hipblasStatusToString(hipblasSetMathMode(handle, HIPBLAS_TF32_TENSOR_OP_MATH)));
          hipblasLtMatmulDesc_t operation;
          hipblasLtMatrixLayout_t x;
          const hipblasLtOrder_t order = HIPBLASLT_ORDER_ROW;
          float v = 1;
          hipblasLtCreate(&handle);
          hipblasLtMatmulDescCreate(&operation, HIPBLAS_COMPUTE_32F, HIP_R_32F);
          hipblasLtMatrixLayoutCreate(&x, HIP_R_32F, 1, 1, 1);
          hipblasLtMatrixLayoutSetAttribute(x, HIPBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
          hipblasLtMatmul(handle, operation, &v, &v, x, &v, x, &v, &v, x, &v, x, 0, 0, 0, 0);
        }
        """
    )
    done = run(tmp_path / "renamed.cpp")
    assert (done.returncode, done.stdout) == (1, "HIPBLAS_STATUS_NOT_SUPPORTED\n"), done.stderr
    assert "row-major" in done.stderr


def test_own_enumerators_have_amds_numbers(hipcxx, amd_headers, tmp_path):
    text = "".join(path.read_text() for path in sorted(OWN_HEADERS.glob("*/*.h")))
    bodies = re.findall(r"enum \w* ?\{(.*?)\}", text, re.S)
    names = re.findall(r"HIPBLAS\w+", " ".join(bodies))
    assert len(names) > 90
    sizes = ["sizeof(hipblasLtMatmulAlgo_t)", "sizeof(hipblasLtMatmulHeuristicResult_t)"]
    source = tmp_path / "numbers.cpp"
    source.write_text(
        f"#include <hipblaslt/hipblaslt.h>\nlong all[] = {{{', '.join(names + sizes)}}};"
    )
    flags = ["-x", "c++", "-D__HIP_PLATFORM_AMD__", "-DCROSSWARP_BLAS_ONLY_WHAT_RUNS", "-S", "-o-"]
    own, amds = (
        re.findall(
            r"\.quad\s+(\d+)",
            subprocess.check_output([*hipcxx, *flags, "-I", folder, source], text=True),
        )
        for folder in (OWN_HEADERS, amd_headers)
    )
    assert own == amds and len(own) == len(names + sizes)


def test_every_replacement_is_declared_despite_common_macros(hipcxx, built_headers):
    lines = [f"#define {name} 1" for name in "DHKMNSTXYZ"]
    lines += [f"#include <crosswarp/{name}.h>" for name in ("hipblaslt", "nvtx")]
    for table in ("blas", "nvtx"):
        rows = (ROOT / f"data/compat/{table}.tsv").read_text()
        for name in re.findall(r"^\w+\t([\w:]+)", rows, re.M):
            lines += [
                f"#ifndef {name.replace(':', '_')}",
                f"namespace a {{ using ::{name}; }}",
                "#endif",
            ]
    # HIP's own headers do not survive these macros.
    source = "\n".join(["#include <crosswarp/runtime.h>", "#include <hip/hip_fp16.h>", *lines])
    flags = ["-x", "c++", "-std=c++14", "-fsyntax-only", "-I", ROOT / "runtime/compat"]
    subprocess.run(
        [*hipcxx, *flags, "-idirafter", built_headers, "-"], input=source.encode(), check=True
    )


def test_the_stand_ins_compile_as_c(hipcxx, built_headers, tmp_path):
    (tmp_path / "a.c").write_text(
        "#include <cublas_v2.h>\n#include <nvToolsExt.h>\n"
        'int f(cublasHandle_t h) { nvtxMark("f");'
        " return cublasSetMathMode(h, CUBLAS_PEDANTIC_MATH); }\n"
    )
    out = tmp_path / "out"
    assert port(tmp_path / "a.c", out)["exit"] == 0
    flags = [
        "-x",
        "c",
        "-std=c99",
        "-Wall",
        "-Werror",
        "-Qunused-arguments",
        "-fsyntax-only",
        "-I",
        out,
    ]
    subprocess.run([*hipcxx, *flags, "-idirafter", built_headers, out / "a.c"], check=True)


def test_nvtx_needs_no_profiler(run):
    done = run(HERE / "ranges.cpp", "-lnvToolsExt")
    assert (done.returncode, done.stdout) == (0, "untracked\n"), done.stderr


def test_nvtx_reaches_roctx(run):
    done = run(HERE / "ranges.cpp", HERE / "profiler.c")
    expected = "(plain [wide 6] ) (work (outer !hello [moved 7] ) ) tracked\n"
    assert (done.returncode, done.stdout) == (0, expected), done.stderr
