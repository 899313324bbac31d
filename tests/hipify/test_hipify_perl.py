"""`crosswarp hipify-perl`: its flags, streams, statistics and exit statuses."""

import errno
import subprocess

import pytest
from support import BINARY, snapshot, write_tree

pytestmark = pytest.mark.sanitize

HEADER = '#include "hip/hip_runtime.h"\n'


@pytest.fixture
def perl(tmp_path):
    def call(*arguments, files=None, program=(BINARY, "hipify-perl"), status=0):
        write_tree(tmp_path, files or {})
        done = subprocess.run(
            [*program, *arguments], cwd=tmp_path, input=b"cudaFree", capture_output=True, timeout=60
        )
        assert done.returncode == status, done.stderr
        return done.stdout.decode("latin-1"), done.stderr.decode("latin-1")

    return call


@pytest.fixture
def translate(perl):
    return lambda text, *options: perl("a.cu", *options, files={"a.cu": text})


@pytest.mark.parametrize(
    ("cuda", "hip"),
    [
        ('cudaFree(p); // cudaMalloc "cudaSuccess"', 'hipFree(p); // hipMalloc "hipSuccess"'),
        ("my_cudaFree cudaFree2", "my_cudaFree cudaFree2"),
        ("#include <cuda.h>", "#include <hip/hip_runtime.h>"),
        ('#include "cuda_fp16.h"', '#include "hip/hip_fp16.h"'),
        ("#include <cub/block/block_scan.cuh>", "#include <hipcub/hipcub.hpp>"),
        ("#include <cooperative_groups.h>", "#include <hip/hip_cooperative_groups.h>"),
        ("#include <my/cuda.h>\n(cuda.h) mma.h", "#include <my/cuda.h>\n(cuda.h) mma.h"),
        ("// See cuda_runtime.h.", "// See hip/hip_runtime.h."),
        ("using namespace cub; cub::Sum cub;", "using namespace hipcub; hipcub::Sum cub;"),
        ("thrust::cuda::par.on(s)", "thrust::hip::par.on(s)"),
        ("#if __CUDACC__ || __CUDA_ARCH__", "#if __HIPCC__ || __CUDA_ARCH__"),
        ("cudaMemcpyToSymbol(c, p, 4);", "hipMemcpyToSymbol(HIP_SYMBOL(c), p, 4);"),
        ("hipMemcpyToSymbol(HIP_SYMBOL(c), p);", "hipMemcpyToSymbol(HIP_SYMBOL(c), p);"),
        ("cudaMemcpyFromSymbol(f(a, b),\n c);", "hipMemcpyFromSymbol(f(a, b),\n HIP_SYMBOL(c));"),
        ("int cudaMemcpyToSymbol(void* s);", "int hipMemcpyToSymbol(void* s);"),
        (
            "cudaFuncSetAttribute(k<1, 2>, a, 1);",
            "hipFuncSetAttribute(reinterpret_cast<const void*>(k<1, 2>), a, 1);",
        ),
        (
            "cuOccupancyMaxPotentialBlockSize(&g, &b, f, NULL, 0, 1);",
            "hipModuleOccupancyMaxPotentialBlockSize(&g, &b, f, 0, 1);",
        ),
        ("cublasGemmEx(h);", "#define HIPBLAS_V2 1\nhipblasGemmEx(h);"),
        ("cublasCreate(&h); cublasSgemm(h);", "hipblasCreate(&h); hipblasSgemm(h);"),
        ("k<<<g, b>>>(x);", "k<<<g, b>>>(x);"),
        ("__global__ void k();", HEADER + "__global__ void k();"),
        ("#include <cuda_runtime.h>\n__shared__", "#include <hip/hip_runtime.h>\n__shared__"),
        (
            "// #include <cuda.h>\n__shared__",
            HEADER + "// #include <hip/hip_runtime.h>\n__shared__",
        ),
    ],
)
def test_translation(translate, cuda, hip):
    assert translate(cuda)[0] == hip


def test_a_header_beside_the_file_is_the_projects_own(perl):
    files = {"a.cu": '#include "cuda.h"\n', "cuda.h": ""}
    assert perl("a.cu", files=files)[0] == files["a.cu"]


def test_the_hip_launch_syntax_wins_and_keeps_launches_apart(translate):
    out, _ = translate("a<int, 2><<<g, b>>>(x); c<<<g, b, 4, s>>>();", "-hip-k", "-cuda-k")
    assert out == HEADER + (
        "hipLaunchKernelGGL(HIP_KERNEL_NAME(a<int, 2>), g, b, 0, 0, x); "
        "hipLaunchKernelGGL(c, g, b, 4, s);"
    )


def test_a_launch_that_stays_under_the_hip_syntax_gets_a_warning(translate):
    out, err = translate("\nk<<<SIZES>>>(x);\n", "-hip-k")
    assert out == "\nk<<<SIZES>>>(x);\n"
    assert err == "  warning: a.cu:#2 : k<<<SIZES>>>(x);\n"


def test_roc_prefers_the_roc_libraries(translate):
    out, err = translate(
        "#include <cublas_v2.h>\ncublasSgemm CUBLAS_OP_N cudnnCreate cudaFree", "-roc"
    )
    assert out == (
        "#include <rocblas/rocblas.h>\nrocblas_sgemm rocblas_operation_none miopenCreate hipFree"
    )
    assert "warning" not in err
    out, err = translate("cublasSgetrfBatched", "-roc")
    assert (out, err) == (
        "hipblasSgetrfBatched",
        "  a.cu:1: warning: unsupported ROC identifier: cublasSgetrfBatched\n",
    )


def test_experimental_names_stay_and_warn_unless_asked_for(translate):
    out, err = translate("cuLibraryLoadData")
    assert out == "cuLibraryLoadData"
    assert err.startswith(
        "  a.cu:1: warning: experimental ROCm HIP identifier: cuLibraryLoadData 7."
    )
    assert translate("cuLibraryLoadData", "-experimental")[0] == "hipLibraryLoadData"


WARNED = """\
cudaThreadSynchronize(); cudaConfigureCall();
cuGreenCtxDestroy(c); cuGreenCtxDestroyer(); cudnnRNNBackwardData();
x = __vadd4(a, b);
cudaMine = cudaDevice;
int cudaDeviceId, texture;
"""


def test_warnings(translate):
    _, err = translate(WARNED, "-print-stats")
    assert [line for line in err.splitlines() if "warning: " in line] == [
        "  a.cu:1: warning: removed CUDA identifier: cudaConfigureCall since CUDA 10.1",
        "  a.cu:1: warning: deprecated CUDA identifier: cudaThreadSynchronize since CUDA 10.0",
        "  a.cu:2: warning: removed CUDA identifier: cudnnRNNBackwardData since CUDNN 9.0.0",
        "  a.cu:2: warning: deprecated CUDA identifier: cudnnRNNBackwardData since CUDNN 8.0.1",
        "  a.cu:2: warning: unsupported ROCm HIP identifier: cuGreenCtxDestroy",
        "  a.cu:2: warning: unsupported HIP identifier: cudnnRNNBackwardData",
        '  a.cu:3: warning: unsupported device function "__vadd4": x = __vadd4(a, b);',
        "  warning: a.cu:#4 : cudaMine = cudaDevice;",
    ]
    assert "  WARNINGS: 8\n" in err
    assert "#4" not in translate(WARNED, "-whitelist=other,cudaMine")[1]
    _, err = translate(WARNED, "-quiet-warnings", "-print-stats")
    assert err.startswith("\n[HIPIFY]") and "  WARNINGS: 0\n" in err


def test_notes_say_where_port_would_do_better(translate):
    text = """\
__device__ int f(int v) {
  v += __shfl_down(v, 16) + __shfl_down(v, 8);
#if __CUDA_ARCH__ >= 700
  asm("mov.u32 %0, %%laneid;" : "=r"(v));
#endif
  return v;
}
cudaError_t e;
"""
    out, err = translate(text, "-print-stats")
    assert out == text.replace("cudaError_t", "hipError_t")
    notes = [
        line.split(": note: `crosswarp port` would ") for line in err.split("\n\n")[0].split("\n")
    ]
    assert [place for place, _ in notes] == ["  a.cu:2", "  a.cu:3", "  a.cu:4"]
    assert "32 lanes" in notes[0][1] and "PTX" in notes[2][1]
    assert "  WARNINGS: 0\n" in err
    assert translate("__global__ void k(int* p) { *p = 1; }\nvoid f() { cudaFree(0); }")[1] == ""


def test_statistics(perl):
    files = {
        "a.cu": "cudaError_t cudaError cudaError;\n__global__ sinf(x) sinf(y) std::exp(z)",
        "b.cu": "int b;\n",
    }
    body = (
        "statistics:\n  CONVERTED refs count: 4\n  TOTAL lines of code: {}\n  WARNINGS: 0\n"
        "[HIPIFY] info: CONVERTED refs by names:\n"
        "  cudaError => hipError_t: 2\n  cudaError_t => hipError_t: 1\n"
    )
    one = "\n[HIPIFY] info: file 'a.cu' " + body.format(1)
    assert perl("-examine", "a.cu", files=files) == ("", one)
    both = one + "\n[HIPIFY] info: file 'GLOBAL' " + body.format(2) + "\n"
    assert perl("-no-output", "a.cu", "b.cu", "-print-stats") == ("", both)


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--Bogus=1", "Unknown option: bogus"),
        ("-h", "Option h is ambiguous (help, hip-kernel-execution-syntax)"),
        ("-o", "Option o requires an argument"),
        ("-inplace=1", "Option inplace does not take an argument"),
        ("--VERS", "HIP version 6.3.0"),
    ],
)
def test_the_run_goes_on_after_any_option(translate, option, complaint):
    assert translate("cudaFree", option) == ("hipFree", complaint + "\n")


def test_help_goes_to_standard_error_and_input_is_never_read(perl):
    assert perl() == ("", "")
    out, err = perl("--help")
    assert out == "" and "-exclude-dirs=" in err
    assert perl("--", "-roc", files={"-roc": "cudaFree"}) == ("hipFree", "")


def test_a_file_that_cannot_be_opened_ends_the_run_with_errno(perl):
    out, err = perl("a.cu", "gone.cu", "a.cu", files={"a.cu": "cudaFree"}, status=errno.ENOENT)
    assert out == "hipFree" and err.startswith("error: could not open gone.cu\n")
    assert "a.cu/x" in perl("a.cu", "-o", "a.cu/x", status=errno.ENOTDIR)[1]


def test_o_collects_every_input_and_may_name_one(perl, tmp_path):
    files = {"a.cu": "cudaFree\n", "b.cu": "cudaMalloc\n"}
    assert perl("-o", "b.cu", "a.cu", "b.cu", files=files) == ("", "")
    assert (tmp_path / "b.cu").read_text() == "hipFree\nhipMalloc\n"
    assert perl("-o=/dev/stdout", "a.cu")[0] == "hipFree\n"


def test_in_place_always_starts_from_the_backup(perl, tmp_path):
    name = "a $(b); c.cu"
    write_tree(tmp_path, {name: "cudaFree\n"})
    (tmp_path / name).chmod(0o750)
    expected = {name: b"hipFree\n", name + ".prehip": b"cudaFree\n"}
    assert perl("-inplace", "-o=unused", name) == ("", "")
    assert snapshot(tmp_path) == expected
    assert (tmp_path / name).stat().st_mode & 0o777 == 0o750
    perl("-inplace", name, files={name: "edited"})
    assert snapshot(tmp_path) == expected


@pytest.mark.parametrize("option", ["-examine", "-no-output"])
def test_in_place_without_output_leaves_the_source(perl, tmp_path, option):
    perl("-inplace", option, "a.cu", files={"a.cu": "cudaFree"})
    assert snapshot(tmp_path) == {"a.cu": b"cudaFree"}


def test_exclusions(perl):
    files = {"a.cu": "a", "old/deep/b.cu": "b", "older/c.cu": "c"}
    assert perl("-exclude-files=x,a.cu", "-exclude-dirs", "old", *files, files=files) == (
        "c",
        "Skipping the excluded file: a.cu \n"
        "Skipping the file: old/deep/b.cu in the excluded directory: old \n",
    )


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig", "utf-16"])
def test_encodings_and_line_endings_stay(translate, encoding):
    out, _ = translate("// \xe9\r\n__global__ cudaError_t\r\n".encode(encoding))
    expected = '#include "hip/hip_runtime.h"\r\n// \xe9\r\n__global__ hipError_t\r\n'
    assert out.encode("latin-1") == expected.encode(encoding)


def test_links_take_the_place_of_the_script_and_its_wrappers(perl, tmp_path):
    def link(name):
        (tmp_path / name).symlink_to(BINARY)
        return [tmp_path / name]

    files = {f"src/{name}": "cudaFree" for name in ("a.cu", "b.CPP", "c.h", "d.txt", "e.Cu")}
    assert perl("src/a.cu", files=files, program=link("hipify-perl"))[0] == "hipFree"
    out, err = perl("src", program=link("hipexamine-perl.sh"))
    assert out == "" and err.endswith("  cudaFree => hipFree: 3\n\n")
    convert = link("hipconvertinplace-perl.sh")
    for kind, changed in [("custom", "a"), ("headers", "ac"), ("sources", "abc")]:
        perl("src", f"-filter={kind}", program=convert)
        texts = snapshot(tmp_path / "src")
        assert "".join(name[0] for name in texts if texts[name] == b"hipFree") == changed
    assert "there is no filter 'x'" in perl("src", "-filter=x", program=convert, status=2)[1]
