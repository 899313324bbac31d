"""Half, bfloat16, fp8, SIMD and cache hints give NVIDIA's results, on the device and the host."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BINARY, ROOT, port, thorough

HERE = Path(__file__).parent
PROGRAMS = HERE / "programs"
EXPECTED = (HERE / "checksums.txt").read_text().splitlines()
INCLUDE = f"-I{ROOT}/runtime/compat"
GFX942 = ["--offload-arch=gfx942", "--cuda-device-only"]
TORCH_SWITCHES = ["HALF_OPERATORS", "HALF2_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS"]


def output_of(*command, source=None):
    done = subprocess.run(command, input=source, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def emulate(name, wave, *arguments):
    command = [BINARY, "run", PROGRAMS / name, "-O1", "--wave", str(wave), "--", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    if done.returncode == 2:
        pytest.skip(f"no emulator: {done.stderr.strip()}")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def checksums(text):
    """The port renames the constants, and with them their labels."""
    return text.replace("CROSSWARP_", "CUDART_").splitlines()


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    out = tmp_path_factory.mktemp("numbers")
    report = port(PROGRAMS, out)
    assert {finding["id"] for finding in report["findings"]} == {"stand-in"}
    return out


# No operation here crosses lanes, so one wave size does.
@pytest.mark.parametrize("side", ["device", "host"])
def test_results_are_nvidias(side, hipcxx):
    assert checksums(emulate("checksums.cu", 64, side)) == EXPECTED


@pytest.mark.thorough
@pytest.mark.parametrize("wave", [64, thorough(32)])
def test_device_functions_match_their_definitions(wave, hipcxx):
    assert emulate("device.cu", wave) == "PASS\n"


@pytest.mark.thorough
def test_gcc_gives_nvidias_results_and_links_two_units(ported, hipcxx, tmp_path):
    if not shutil.which("g++"):
        pytest.skip("no g++")
    text = output_of(*hipcxx, *GFX942, "-E", "-xhip", "-", source="#include <hip/hip_version.h>\n")
    (tmp_path / "hip").symlink_to(re.search(r'"([^"]*/hip)/hip_version\.h"', text)[1])
    other = tmp_path / "other.cpp"
    other.write_text(
        """#include <crosswarp/fp8.h>
        #include <cstdlib>
        static_assert(alignof(__half2) == 4);
        static const bool converts = [] {
          half whole = 0, above_tie = 1 + 0x1p-11 + 0x1p-40;
          whole = 2051ul;
          return __half_as_ushort(above_tie) == 0x3c01 && int(whole) == 2052 &&
                 float(half(nv_bfloat16(3))) == 3;
        }() || (std::abort(), false);"""
    )
    flags = ["-O1", "-isystem", tmp_path, f"-I{ported}", "-xc++"]
    output_of("g++", *flags, ported / "checksums.cu", other, "-o", tmp_path / "checksums")
    found = checksums(output_of(tmp_path / "checksums"))
    assert len(found) > 450
    assert set(found) <= set(EXPECTED)


def test_hips_own_functions_would_differ(hipcxx, tmp_path):
    """The reason for the overloads; a HIP that mends all of these would make this fail."""
    (tmp_path / "plain.hip").write_text(
        """#include <hip/hip_runtime.h>
        #include <hip/hip_fp16.h>
        extern "C" __global__ void plain(int* out) { *out = __half2int_rn(__half(100.75f)); }"""
    )
    assert "store i32 100," in output_of(
        *hipcxx, *GFX942, "-O1", "-S", "-emit-llvm", "-o", "-", tmp_path / "plain.hip"
    )


@pytest.mark.thorough
@pytest.mark.parametrize("project_flags", [[], ["-DUSE_ROCM"]])
def test_pytorchs_switches_are_honoured(ported, hipcxx, project_flags):
    flags = [f"-D__CUDA_NO_{switch}__" for switch in TORCH_SWITCHES] + project_flags
    output_of(*hipcxx, *GFX942, *flags, f"-I{ported}", "-fsyntax-only", ported / "switched_off.cu")


def test_operations_become_amds_instructions(ported, hipcxx):
    text = output_of(
        *hipcxx, *GFX942, "-O3", f"-I{ported}", "-S", "-o-", ported / "instructions.cu"
    )
    code = dict(re.findall(r"^(\w+):(.*?)s_endpgm", text, flags=re.M | re.S))
    assert "v_pk_fma_f16" in code["pair_fma"]
    assert "v_pk_max_f16" in code["pair_max"]
    assert "v_fma" in code["contracted"]
    assert "v_fma" not in code["rounded_twice"]
    assert "v_dot4" in code["dot"]
    assert len(re.findall(r"global_\w+_dwordx4 .* nt", code["streaming"])) == 2
    assert re.search(r"global_load_dword .* sc1", code["coherent"])
    assert "_load_dword v" in code["aliased"]


def test_headers_declare_every_name_of_their_tables(hipcxx):
    rows = [
        line.split("\t")
        for table in ("small_floats", "simd")
        for line in (ROOT / f"data/compat/{table}.tsv").read_text().splitlines()
        if line and not line.startswith("#")
    ]
    source = "".join(f"#define {name} 1\n" for name in ("N", "M", "K", "PI", "ll", "ull"))
    for header in ("simd.h", "cache_hints.h", "fp16.h", "bf16.h", "fp8.h"):
        source += f'extern "C" {{\n#include <crosswarp/{header}>\n}}\n'
        for cuda, name in (row[:2] for row in rows if row[2] == header):
            source += f"#ifndef {name.replace('::', '_')}\n"
            source += f"namespace row_{cuda} {{ using ::{name}; }}\n#endif\n"
    flags = ["-std=c++14", "-Wall", "-Wextra", "-Wshadow", "-Werror", INCLUDE, "-fsyntax-only"]
    output_of(*hipcxx, *GFX942, *flags, "-xhip", "-", source=source)


def test_every_name_of_the_three_headers_is_ported():
    lines = (ROOT / "data/names.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    twinless = {row[0] for row in rows if row[3] in ("half", "bf16", "fp8") and not row[1]}
    table = (ROOT / "data/compat/small_floats.tsv").read_text()
    assert twinless and twinless <= set(re.findall(r"^\w+", table, flags=re.M))
