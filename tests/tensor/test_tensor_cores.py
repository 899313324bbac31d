"""The matrix instructions and nvcuda::wmma give a plain product, with NVIDIA's layouts."""

import subprocess
from pathlib import Path

import pytest
from support import ROOT, write_tree

HERE = Path(__file__).parent
COMPAT = f"-I{ROOT / 'runtime/compat'}"


@pytest.mark.thorough
@pytest.mark.parametrize("wave", ["64", "32"])
@pytest.mark.parametrize("program", ["instructions.hip", "fragments.cu"])
def test_passes(program, wave, emulated):
    done = emulated(HERE / program, "--wave", wave, *([COMPAT] if program.endswith("hip") else []))
    assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stdout + done.stderr


def test_products_stay_in_registers_after_a_programs_own_macros(hipcxx, tmp_path):
    macros = "".join(f"#define {name} 16\n" for name in ["M", "N", "K", "T", "lane"])
    text = f"""#include <crosswarp/nvcc.h>
#include <crosswarp/bf16.h>
{macros}#include <crosswarp/ptx_mma.h>
#include <crosswarp/wmma.h>
using namespace crosswarp::nvcuda::wmma;
using namespace crosswarp::ptx;
__global__ void fragments(const __half* in, float* out) {{
  fragment<matrix_a, M, N, K, __half, row_major> a;
  fragment<matrix_b, M, N, K, __half, row_major> b;
  fragment<accumulator, M, N, K, float> sums;
  load_matrix_sync(a, in, 16), load_matrix_sync(b, in + 256, 16), fill_fragment(sums, 0);
  mma_sync(sums, a, b, sums);
  store_matrix_sync(out, sums, 16, mem_row_major);
}}
__global__ void instructions(unsigned* out) {{
  extern __shared__ uint4 rows[];
  const auto a = ldmatrix<4>(rows + threadIdx.x);
  const auto d = mma<16, 8, 16, mma_f16, mma_f16, mma_f16, mma_f16>(a.words, {{1, 2}}, {{3, 4}});
  out[threadIdx.x] = d[0] ^ d[1];
}}
"""
    unit = write_tree(tmp_path, {"unit.hip": text}) / "unit.hip"
    strict = ["-std=c++14", "-O2", "-Wall", "-Wextra", "-Wshadow", "-Werror", COMPAT]
    target = ["--offload-arch=gfx942", "--cuda-device-only", "-S", "-o", "-"]
    done = subprocess.run([*hipcxx, *strict, *target, unit], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(".private_segment_fixed_size: 0\n") == 2
    # Twelve and eight in the products' loops, and two for each of the four addresses.
    assert done.stdout.count("ds_bpermute") <= 28
