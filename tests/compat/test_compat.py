"""The compat headers compile wherever they are promised to, and compute what CUDA computes."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from support import thorough

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
INCLUDE = ROOT / "runtime/compat"
STRICT = ["-Wall", "-Wextra", "-Werror", f"-I{INCLUDE}"]
GFX942 = "--offload-arch=gfx942"
ALL_HEADERS = "".join(f"#include <crosswarp/{name}.h>\n" for name in ("nvcc", "rounding", "bessel"))


class Row(NamedTuple):
    cuda: str
    replacement: str
    header: str
    when: str = ""
    note: str = ""


ROWS = [
    Row(*line.split("\t"))
    for table in ("api", "intrinsics", "math")
    for line in (ROOT / f"data/compat/{table}.tsv").read_text().splitlines()
    if line and not line.startswith("#")
]


def run(*command, source=None):
    """Returns all that a command prints; it must succeed."""
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def hip_headers(hipcxx, tmp_path_factory):
    """Flags that give a host compiler HIP's headers, and nothing else from beside them."""
    if not shutil.which("g++"):
        pytest.skip("no g++")
    source = "#include <hip/hip_version.h>\n"
    text = run(*hipcxx, GFX942, "--cuda-host-only", "-E", "-x", "hip", "-", source=source)
    folder = tmp_path_factory.mktemp("include")
    (folder / "hip").symlink_to(re.search(r'"([^"]*/hip)/hip_version\.h"', text)[1])
    return ["-isystem", folder]


def test_rows_are_well_formed():
    for row in ROWS:
        assert re.fullmatch(r"(c|args=\d+(-\d+)?)?", row.when), row
        assert not row.header or (INCLUDE / "crosswarp" / row.header).is_file(), row
        assert row.header or "crosswarp" not in row.replacement.lower(), row
        assert not row.note or row.note.endswith("."), row
    assert len({(row.cuda, row.when) for row in ROWS}) == len(ROWS)


def declaration_check(name):
    if name.startswith("__builtin_"):
        return f"static_assert(__has_builtin({name}));"
    return f"#ifndef {name.replace('::', '_')}\nusing ::{name};\n#endif"


@pytest.mark.parametrize("header", sorted({row.header for row in ROWS}))
def test_each_header_declares_its_rows(hipcxx, header):
    include = f"crosswarp/{header}" if header else "hip/hip_runtime.h"
    checks = [
        f"namespace row_{number} {{\n{declaration_check(row.replacement)}\n}}"
        for number, row in enumerate(ROWS)
        if row.header == header
    ]
    source = "\n".join([f"#include <{include}>", *checks])
    flags = [GFX942, "--cuda-device-only", "-std=c++17", f"-I{INCLUDE}", "-fsyntax-only"]
    run(*hipcxx, *flags, "-x", "hip", "-", source=source)


def kernel_calling_every_rounded_operation():
    calls = []
    for row in ROWS:
        if row.header == "rounding.h":
            count = 3 if "fma" in row.cuda else 2 if re.search("add|sub|mul|div", row.cuda) else 1
            arguments = ", ".join(f"in[{index}]" for index in range(count))
            calls.append(f"*out++ = {row.replacement}({arguments});")
    body = "\n".join(calls)
    return f"__global__ void rounded(double* out, const float* in) {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("arch", "standard"),
    [("gfx942", "c++11"), thorough("gfx90a", "c++17"), thorough("gfx1100", "c++20")],
)
def test_uses_compile_to_an_object(hipcxx, tmp_path, arch, standard):
    source = (HERE / "uses.hip").read_text() + ALL_HEADERS
    if arch == "gfx942":
        source += kernel_calling_every_rounded_operation()
    (tmp_path / "uses.hip").write_text(source)
    flags = [f"--offload-arch={arch}", f"-std={standard}", "-O1", *STRICT]
    run(*hipcxx, *flags, "-c", tmp_path / "uses.hip", "-o", tmp_path / "uses.o")


def test_headers_survive_common_macros_and_c_linkage(hipcxx):
    names = ["N", "T", "M", "K", "U", "R", "PI", "EPS", "SIZE", "Real", "real", "Float", "n"]
    source = "#include <hip/hip_runtime.h>\n"
    source += "".join(f"#define {name} 1\n" for name in names)
    source += "#define min(a, b) 1\n#define max(a, b) 2\n"
    source += f'extern "C" {{\n{ALL_HEADERS}}}\nstatic_assert(min(0, 0) + max(0, 0) == 3, "");\n'
    flags = [GFX942, "--cuda-device-only", "-std=c++14", f"-I{INCLUDE}", "-fsyntax-only"]
    run(*hipcxx, *flags, "-x", "hip", "-", source=source)


@pytest.mark.parametrize("language", [["c", "-std=c99"], ["c++", "-std=c++11"]])
def test_headers_compile_with_a_host_compiler(hip_headers, language):
    source = ALL_HEADERS + "struct __align__(8) Pair { hipError_t first, second; };\n"
    run("g++", *STRICT, *hip_headers, "-fsyntax-only", "-x", *language, "-", source=source)


def test_runtime_is_harmless_without_hip():
    if not shutil.which("g++"):
        pytest.skip("no g++")
    source = "#include <crosswarp/runtime.h>\nvoid CROSSWARP_CALLBACK done();\n"
    run("g++", *STRICT, "-nostdinc", "-fsyntax-only", "-x", "c++", "-", source=source)


def test_what_nvcc_accepts_is_only_a_warning(hipcxx):
    flags = [GFX942, "--cuda-device-only", "-std=c++17", f"-I{INCLUDE}", "-fsyntax-only"]
    printed = run(*hipcxx, *flags, HERE / "lenient.hip")
    for warning in ("c++11-narrowing", "register", "reserved-user-defined-literal"):
        assert f"[-W{warning}]" in printed


def test_nearest_operations_are_not_fused_as_hips_are(hipcxx):
    source = """#include <crosswarp/rounding.h>
        extern "C" __global__ void ours(float* p) {
          p[0] = crosswarp::__fadd_rn(crosswarp::__fmul_rn(p[1], p[2]), p[3]);
        }
        extern "C" __global__ void plain(float* p) { p[0] = p[1] * p[2] + p[3]; }"""
    flags = [GFX942, "--cuda-device-only", "-O2", "-ffast-math", f"-I{INCLUDE}", "-S", "-o", "-"]
    ours, plain = run(*hipcxx, *flags, "-x", "hip", "-", source=source).split("\nplain:")
    assert "v_fma" in plain
    assert "v_fma" not in ours


@pytest.mark.parametrize("program", ["rounding_values", "scalar_values"])
def test_arithmetic_matches_independent_references(hipcxx, tmp_path, program):
    flags = [GFX942, "--cuda-host-only", "-no-hip-rt", "-std=c++17", "-O1", f"-I{INCLUDE}"]
    run(*hipcxx, *flags, HERE / f"{program}.hip", "-o", tmp_path / program)
    assert run(tmp_path / program) == "PASS\n"


def test_wrappers_pass_on_the_right_arguments(hip_headers, tmp_path):
    run("g++", f"-I{INCLUDE}", *hip_headers, HERE / "api_values.cpp", "-o", tmp_path / "api")
    assert run(tmp_path / "api") == "PASS\n"
