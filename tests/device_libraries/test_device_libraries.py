"""libcu++ and CUB: their programs pass at both wave sizes, and their tables match the headers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BINARY, ROOT, port, thorough, write_tree

HERE = Path(__file__).parent
PROGRAMS = HERE / "programs"
COMPAT = ROOT / "runtime/compat"
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Werror", "-fsyntax-only", f"-I{COMPAT}"]
DEVICE = ["--offload-arch=gfx942", "--cuda-device-only"]


def succeed(*command, source=None):
    done = subprocess.run(command, input=source, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def emulate(*arguments):
    done = subprocess.run([BINARY, "run", *arguments], capture_output=True, text=True, timeout=300)
    if "built without" in done.stderr:
        pytest.skip(done.stderr.splitlines()[0])
    return done


def rows(table):
    lines = (ROOT / "data" / table).read_text().splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def declared_names():
    """Each header but hipCUB's, with the qualified names for which a table asks for it."""
    names = {}
    for namespace, header, members, *_ in rows("library_members.tsv"):
        names.setdefault(header, []).extend(f"{namespace}::{name}" for name in members.split())
    for name, _, header, *_ in rows("compat/libcudacxx.tsv"):
        if not name.startswith("NV_"):
            names.setdefault(header, []).append(name)
    return names


def uses_of(names):
    namespaces = {"cuda::std", "cuda::std::chrono", "cuda::std::chrono_literals"}
    return "".join(
        f"namespace n{number} {{ using {'namespace' * (name in namespaces)} crosswarp::{name}; }}\n"
        for number, name in enumerate(names)
    )


@pytest.mark.parametrize("wave", ["64", thorough("32")])
@pytest.mark.parametrize("program", ["collectives", thorough("libcu")])
def test_passes(program, wave, hipcxx):
    done = emulate(PROGRAMS / f"{program}.cu", "--wave", wave)
    assert (done.returncode, done.stdout, done.stderr) == (0, "PASS\n", "")


def test_waits_within_a_wave_are_reported(tmp_path):
    lines = enumerate((HERE / "waits.cu").read_text().splitlines(), 1)
    marked = [
        (number, found[1])
        for number, text in lines
        if (found := re.search(r"// (warp-\S+)$", text))
    ]
    findings = port(HERE / "waits.cu", tmp_path)["findings"]
    assert [(f["line"], f["id"]) for f in findings if f["severity"] != "note"] == marked


@pytest.mark.parametrize("standard", ["c++17", "c++20"])
def test_a_host_compiler_finds_each_name_of_libcu(standard):
    if not shutil.which("g++"):
        pytest.skip("no g++")
    names = {h: n for h, n in declared_names().items() if h.startswith("libcu_")}
    source = "".join(f"#include <crosswarp/{header}>\n" for header in names)
    source += uses_of(name for each in names.values() for name in each)
    succeed("g++", f"-std={standard}", *STRICT, "-x", "c++", "-", source=source)


@pytest.mark.thorough
def test_cub_compiles_as_cpp14_after_common_macros(hipcxx):
    macros = "N T K M SIZE WARP_SIZE BLOCK_SIZE Float Real width mask lane delta offset warp tid"
    source = "#include <crosswarp/nvcc.h>\n"
    source += "".join(f"#define {name} 1\n" for name in macros.split())
    source += "#include <crosswarp/cub.h>\n#include <crosswarp/libcu_pipeline.h>\n"
    source += uses_of(declared_names()["cub.h"])
    succeed(*hipcxx, *DEVICE, "-std=c++14", *STRICT, "-x", "hip", "-", source=source)


def test_only_device_wide_algorithms_ask_for_hipcub(tmp_path):
    def headers(program):
        return port(PROGRAMS / f"{program}.cu", tmp_path / program)["compat_headers"]

    assert not any("cub_device.h" in header for header in headers("collectives"))
    assert any("cub_device.h" in header for header in headers("device_wide"))


def test_device_wide_algorithms_compile_beside_the_collectives(hipcxx, tmp_path):
    folder = Path(os.environ.get("CROSSWARP_LIBRARY_HEADERS", "/opt/rocm/include"))
    if not (folder / "hipcub").is_dir():
        pytest.skip("no hipCUB: set CROSSWARP_LIBRARY_HEADERS")
    port(PROGRAMS / "device_wide.cu", tmp_path)
    unit = tmp_path / "device_wide.cu"
    unit.write_text(unit.read_text() + uses_of(declared_names()["cub_device.h"]))
    succeed(
        *hipcxx,
        "--offload-arch=gfx942",
        f"-I{tmp_path}",
        "-isystem",
        folder,
        "-c",
        unit,
        "-o",
        os.devnull,
    )


def test_any_prefix_of_a_file_is_survived(tmp_path):
    cases = [
        ROOT / f"tests/rules/cases/{name}.case" for name in ("library_namespaces", "signal_order")
    ]
    texts = [path.read_text().partition("=== expected")[0] for path in (HERE / "waits.cu", *cases)]
    files = {
        f"prefix{number}_{length}.cu": text[:length]
        for number, text in enumerate(texts)
        for length in range(0, len(text), 7)
    }
    assert port(write_tree(tmp_path / "src", files), tmp_path / "out")["summary"]["errors"] > 0


@pytest.mark.thorough
def test_without_the_rewrite_a_handover_hangs_at_wave64(hipcxx, tmp_path):
    unit = tmp_path / "handover.hip"
    unit.write_text(
        """#include <crosswarp/libcu_barrier.h>
__global__ void k() {
  __shared__ crosswarp::cuda::barrier<crosswarp::cuda::thread_scope_block> ready[2];
  if (threadIdx.x < 2) init(&ready[threadIdx.x], 64);
  __syncthreads();
  if (threadIdx.x < 32) ready[0].arrive_and_wait(); else { __threadfence(); ready[0].arrive(); }
  if (threadIdx.x < 32) { __threadfence(); ready[1].arrive(); } else ready[1].arrive_and_wait();
}
int main() {
  k<<<1, 64>>>();
  return hipDeviceSynchronize();
}
"""
    )
    assert "error[hang]" in emulate(unit, "-I", COMPAT).stderr
