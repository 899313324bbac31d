"""The warp layer's headers compile wherever they are promised to, and cost nothing at run time."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import BINARY, ROOT, port, write_tree

COMPAT = ROOT / "runtime/compat"
STRICT = ["-Wall", "-Wextra", "-Werror", f"-I{COMPAT}"]
HEADERS = ["warp", "warp_size", "cooperative_groups_reduce", "cooperative_groups_memcpy"]
INCLUDES = "".join(f"#include <crosswarp/{name}.h>\n" for name in HEADERS)
COMMON_MACROS = "N T K M WARP_SIZE warpSize FULL_MASK width mask lane delta offset warp tid"


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.thorough
@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_compile_after_a_programs_own_macros(standard, hipcxx, tmp_path):
    unit = tmp_path / "unit.hip"
    unit.write_text(
        "#include <crosswarp/nvcc.h>\n#include <hip/hip_cooperative_groups.h>\n"
        + "".join(f"#define {name} 32\n" for name in COMMON_MACROS.split())
        + "#define __shfl_up(v, d) oops\n#define __ballot(p) oops\n#define __syncwarp() oops\n"
        + INCLUDES
        + """namespace cg = crosswarp::cooperative_groups;
__global__ void k(int* p) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  p[0] = cg::exclusive_scan(tile, p[1]) + crosswarp::__reduce_add_sync(1, p[2]) +
         cg::labeled_partition(cg::coalesced_threads(), p).size() +
         cooperative_groups::this_thread_block().size();
}
"""
    )
    device = ["--offload-arch=gfx90a", "--cuda-device-only", "-c", "-o", tmp_path / "unit.o"]
    output_of(*hipcxx, *STRICT, f"-std={standard}", *device, unit)


def test_a_programs_own_shuffle_overload_does_not_hide_ours(hipcxx, tmp_path):
    text = """__device__ float2 __shfl_down(float2 v, int d) {
  return make_float2(__shfl_down(v.x, d), __shfl_down(v.y, d));
}
__global__ void k(float2* p) { *p = __shfl_down(*p, 1); }
"""
    port(write_tree(tmp_path / "src", {"k.cu": text}), tmp_path / "out")
    device = ["--offload-arch=gfx942", "--cuda-device-only", "-Xclang", "-disable-llvm-passes"]
    flags = [*device, "-nogpulib", "-S", "-emit-llvm", "-o", "-", f"-I{tmp_path / 'out'}"]
    code = output_of(*hipcxx, *flags, tmp_path / "out/k.cu")
    assert "9crosswarp11__shfl_down" in code
    assert "@_Z11__shfl_downfji" not in code


@pytest.fixture(scope="module")
def hip_headers(hipcxx, tmp_path_factory):
    """Flags that give a host compiler HIP's headers, and nothing else from beside them."""
    folder = tmp_path_factory.mktemp("include")
    (folder / "probe.hip").write_text("#include <hip/hip_version.h>\n")
    flags = ["--offload-arch=gfx942", "--cuda-host-only", "-nogpuinc", "-E"]
    text = output_of(*hipcxx, *flags, folder / "probe.hip")
    (folder / "hip").symlink_to(re.search(r'"([^"]*/hip)/hip_version\.h"', text)[1])
    return ["-D__HIP_PLATFORM_AMD__", "-isystem", folder]


@pytest.mark.parametrize(("compiler", "name"), [("gcc", "host.c"), ("g++", "host.cpp")])
def test_host_code_is_told_32(compiler, name, hip_headers, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    text = """#include <cuda_runtime.h>
typedef struct { int warpSize; } Other;
int main(void) {
  static struct cudaDeviceProp device;
  Other other = {8};
  device.warpSize = 64;
  return device.warpSize == 32 && (&device)->warpSize == 32 && other.warpSize == 8 ? 0 : 1;
}
"""
    out = tmp_path / "out"
    port(write_tree(tmp_path / "src", {name: text}), out)
    output_of(compiler, *STRICT, *hip_headers, out / name, "-o", out / "host")
    output_of(out / "host")


def test_harmless_without_hip(tmp_path):
    if not shutil.which("g++"):
        pytest.skip("no g++")
    unit = tmp_path / "unit.cpp"
    unit.write_text(
        INCLUDES.replace("#include <crosswarp/warp_size.h>\n", "")
        + "namespace cg = crosswarp::cooperative_groups;\n"
        + "template <class T> T first(T x) { return crosswarp::__shfl_sync(1, x, 0); }\n"
    )
    output_of("g++", *STRICT, "-std=c++11", "-fsyntax-only", unit)


def test_reductions_are_within_a_tenth_of_hips_own(hipcxx):
    script = Path(ROOT, "bench/warp_instructions.py")
    options = ["--binary", BINARY, "--compiler", hipcxx[0], "--json"]
    for name, count in json.loads(output_of(sys.executable, script, *options))["kernels"].items():
        assert 15 < count["ported"] <= 1.1 * count["native"], name
