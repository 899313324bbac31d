"""What a PyTorch extension gains from `port`, and the call that makes PyTorch use it."""

import subprocess

import pytest
from crosswarp import hipify_python as hp
from support import ROOT, crosswarp, snapshot, write_tree

SUM = "__device__ int sum(int v) { return v + __shfl_down_sync(0xffffffff, v, 16); }\n"
OWN_WAVES = "#ifdef USE_ROCM\n#define WARP_SIZE 64\n#endif\n"
ONLY_K = {"extra_files": ["k.cu"], "hipify_extra_files_only": True}

LANES_HEADER = r"""
#pragma once
__device__ inline int warp_sum(int v) {
  for (int d = warpSize / 2; d > 0; d /= 2) v += __shfl_xor_sync(0xffffffff, v, d);
  return v;
}
__device__ inline int lane() {
  int id = -1;
#if __CUDA_ARCH__ >= 700
  asm("mov.u32 %0, %%laneid;" : "=r"(id));
#endif
  return id;
}
"""
LANES_PROGRAM = r"""
#include <cstdio>
#include "lanes.cuh"
__global__ void sums(int* out) { out[threadIdx.x] = 100 * warp_sum(threadIdx.x) + lane(); }
int main() {
  int* out;
  cudaMallocManaged(&out, 64 * sizeof(int));
  sums<<<1, 64>>>(out);
  cudaDeviceSynchronize();
  printf("%d %d\n", out[1], out[34]);
}
"""


@pytest.mark.parametrize(
    "text",
    [
        SUM,
        '__device__ void f(int x) { asm("brev.b32 %0, %0;" : "+r"(x)); }\n',
        "#include <cub/cub.cuh>\nusing R = cub::WarpReduce<int>;\n",
        "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;\n"
        "__device__ void f() { cg::tiled_partition<32>(cg::this_thread_block()); }\n",
        "#ifdef USE_ROCM\n#include <hip/hip_bf16.h>\n#endif\n" + SUM,
    ],
)
def test_warp_code_and_ptx_bring_the_layer(convert, tmp_path, text):
    assert convert({"k.cu": text})["k.cu"] == ("k.hip", "[ok]")
    output = (tmp_path / "k.hip").read_text()
    assert ("crosswarp::" in output or "CROSSWARP_PTX" in output) and "<crosswarp/" not in output
    for line in output.splitlines():
        assert '"crosswarp/' not in line or (tmp_path / line.split('"')[1]).is_file()
    before = snapshot(tmp_path)
    assert convert({})["k.cu"] == ("k.hip", "[skipped, already hipified]")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "text",
    [
        "// __shfl_sync(m, v, 0), asm\n#if __CUDA_ARCH__ >= 700\n#endif\n",
        'void f() { asm volatile("" ::: "memory"); }\n',
        "#include <cub/cub.cuh>\nusing R = cub::BlockReduce<int, 64>; // WarpReduce\n",
        f"#ifdef USE_ROCM\nint sum(int);\n#else\n{SUM}#endif\n",
    ],
)
def test_other_code_gets_only_what_pytorch_does(convert, tmp_path, capsys, text):
    convert({"k.cu": "cudaError_t e;\n" + text})
    assert list(snapshot(tmp_path)) == ["k.cu", "k.hip"]
    assert "crosswarp" not in (tmp_path / "k.hip").read_text() + capsys.readouterr().err


@pytest.mark.parametrize(
    "sign", [OWN_WAVES, "int n = C10_WARP_SIZE;\n", "int n = at::cuda::warp_size();\n"]
)
def test_an_extension_that_counts_amds_lanes_is_ported_only_on_request(
    convert, tmp_path, capsys, sign
):
    files = {"k.cu": '#include "own.h"\ncudaError_t e;\n' + SUM, "own.h": sign}
    convert(files)
    assert SUM in (tmp_path / "k.hip").read_text()
    assert "note[extension-knows-waves]" in capsys.readouterr().err
    convert(files, warp_layer=False)
    assert "note" not in capsys.readouterr().err
    convert(files, warp_layer=True)
    assert "crosswarp::__shfl_down_sync" in (tmp_path / "k.hip").read_text()
    findings = hp.HIPIFY_FINAL_RESULT[str(tmp_path / "own.h")].findings
    assert "warning[extension-mixes-waves]" in findings[0]


def test_what_cannot_be_ported_is_reported_at_its_line(convert, capsys):
    convert({"k.cu": '\n__device__ void f() { asm("wgmma.fence.sync.aligned;"); }\n'})
    assert "k.cu:2:" in capsys.readouterr().err


def test_every_header_agrees_on_the_warp_size_or_is_reported(convert, tmp_path, capsys):
    files = {"k.cu": '#include "a.inl"\n#include "theirs/b.h"\n', "a.inl": SUM, "theirs/b.h": SUM}
    assert convert(files, ignores=["*/theirs/*"], **ONLY_K)["a.inl"] == ("a_hip.inl", "[ok]")
    assert "crosswarp::__shfl_down_sync" in (tmp_path / "a_hip.inl").read_text()
    assert "b.h: warning[header-not-hipified]" in capsys.readouterr().err


def test_the_command_explains_the_layers_findings():
    assert b"64" in crosswarp("explain", "extension-knows-waves").stdout


@pytest.fixture
def rocm_cpp_extension(monkeypatch, tmp_path):
    """The real torch.utils.cpp_extension, made to take the path of a ROCm build."""
    module = pytest.importorskip("torch.utils.cpp_extension")
    monkeypatch.setattr(module, "IS_HIP_EXTENSION", True)
    monkeypatch.setattr(module, "ROCM_HOME", str(tmp_path / "rocm"))
    monkeypatch.chdir(
        write_tree(tmp_path, {"src/k.cu": LANES_PROGRAM, "src/lanes.cuh": LANES_HEADER})
    )
    return module


def test_cuda_extension_gains_the_layer(rocm_cpp_extension, run):
    with hp.patch_torch():
        assert rocm_cpp_extension.CUDAExtension("e", ["src/k.cu"]).sources == ["src/k.hip"]
    done = run("src/k.hip", "--wave", "64")
    sums = [100 * sum(range(32)) + 1, 100 * sum(range(32, 64)) + 2]
    assert list(map(int, done.stdout.split())) == sums, done.stderr

    rocm_cpp_extension.CUDAExtension("e", ["src/k.cu"])
    with open("src/k.hip") as by_pytorch:
        assert "crosswarp" not in by_pytorch.read()


def test_load_gains_the_layer_and_cleans_up(rocm_cpp_extension, hipcxx, tmp_path, monkeypatch):
    module = rocm_cpp_extension

    def compile_with_pytorchs_flags(sources, **_):
        flags = [*module.COMMON_HIP_FLAGS, *module.COMMON_HIPCC_FLAGS, "-std=c++17"]
        subprocess.run([*hipcxx, *flags, "--offload-arch=gfx942", "-c", *sources], check=True)

    monkeypatch.setattr(module, "_write_ninja_file_and_build_library", compile_with_pytorchs_flags)
    monkeypatch.setattr(module, "_import_module_from_library", lambda *_: None)
    (tmp_path / "jit").mkdir()
    with hp.patch_torch():
        module.load("e", ["src/k.cu"], build_directory="jit", keep_intermediates=False)
    assert list(snapshot(tmp_path)) == ["k.o", "src/k.cu", "src/lanes.cuh"]


def test_hipify_perls_output_compiles_with_hip_alone(hipcxx, tmp_path):
    source = ROOT / "tests/cases/text_constant_symbols.cu"
    crosswarp("hipify-perl", "-hip-kernel-execution-syntax", source, "-o", tmp_path / "a.hip")
    subprocess.run([*hipcxx, "--offload-arch=gfx942", "-c", "a.hip"], cwd=tmp_path, check=True)
    assert b"amdgcn-amd-amdhsa--gfx942" in (tmp_path / "a.o").read_bytes()
