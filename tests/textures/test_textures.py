"""Software textures compile for AMD, and give the values of CUDA's formulas on the emulator."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BINARY, ROOT, ids, port, thorough, write_tree

PROGRAM = Path(__file__).parent / "program"
INCLUDE = f"-I{ROOT}/runtime/compat"
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
ROWS = [
    line.split("\t")
    for line in (ROOT / "data/compat/textures.tsv").read_text().splitlines()
    if "\tcrosswarp::" in line
]
FETCH = "__global__ void k(cudaTextureObject_t t, float* x) { *x = tex2D<float>(t, *x, 0); }\n"


def succeed(*command, source=None):
    done = subprocess.run(command, input=source, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run(wave, *arguments):
    units = [PROGRAM / name for name in ("main.cu", "references.cu", "host.cpp")]
    command = [BINARY, "run", *units, "--wave", str(wave), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    if done.returncode == 2:
        pytest.skip(f"no emulator: {done.stderr.strip()}")
    return done


@pytest.mark.parametrize("wave", [64, thorough(32)])
def test_values_follow_the_programming_guide(wave, hipcxx):
    done = run(wave)
    assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stderr


def test_a_surface_access_out_of_range_traps(hipcxx):
    done = run(64, "--", "outside")
    assert done.returncode != 0
    assert re.search(r"error\[trap\].*\n.*in read_surface", done.stderr), done.stderr


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    out = tmp_path_factory.mktemp("ported")
    assert set(ids(port(PROGRAM, out))) == {"software-textures", "texture-gradient"}
    return out


@pytest.mark.thorough
def test_every_fetch_compiles_for_gfx942(ported, hipcxx):
    flags = ["--offload-arch=gfx942", "--cuda-device-only", "-std=c++17", "-O1", f"-I{ported}"]
    succeed(*hipcxx, *flags, "-c", ported / "main.cu", "-o", ported / "main.o")


def test_host_code_compiles_with_gcc(ported, hipcxx, tmp_path):
    if not shutil.which("g++"):
        pytest.skip("no g++")
    flags = ["--offload-arch=gfx942", "--cuda-host-only", "-E", "-x", "hip", "-"]
    text = succeed(*hipcxx, *flags, source="#include <hip/hip_version.h>\n")
    (tmp_path / "hip").symlink_to(re.search(r'"([^"]*/hip)/hip_version\.h"', text)[1])
    gcc = ["g++", "-isystem", tmp_path, "-fsyntax-only"]
    succeed(*gcc, "-std=c++17", "-D__HIP_PLATFORM_AMD__", f"-I{ported}", ported / "host.cpp")
    source = "".join(f"#include <crosswarp/{name}>\n" for name in sorted({r[2] for r in ROWS}))
    succeed(*gcc, "-std=c++11", *STRICT, INCLUDE, "-x", "c++", "-", source=source)


def test_headers_declare_their_rows_despite_common_macros(hipcxx):
    source = "#include <hip/hip_runtime.h>\n"
    source += "".join(f"#define {name} 1\n" for name in ("N", "T", "SIZE", "min(a,b)", "max(a,b)"))
    for number, (_, replacement, header) in enumerate(ROWS):
        source += f"#include <crosswarp/{header}>\n"
        source += f"namespace row_{number} {{ using ::{replacement}; }}\n"
    flags = ["--offload-arch=gfx942", "--cuda-device-only", "-std=c++14", *STRICT, INCLUDE]
    succeed(*hipcxx, *flags, "-fsyntax-only", "-x", "hip", "-", source=source)


def test_hardware_can_be_chosen_where_targets_have_it(tmp_path, hipcxx):
    source, out = write_tree(tmp_path / "src", {"a.cu": FETCH}), tmp_path / "out"
    hardware = "-DCROSSWARP_HARDWARE_TEXTURES"
    assert ids(port(source, out, hardware, "--arch", "gfx90a,gfx942")) == ["no-textures"]
    assert ids(port(source, out, hardware, "--arch", "gfx90a,gfx1100")) == []
    assert not list(out.glob("crosswarp/texture_*"))
    flags = ["--offload-arch=gfx1100", "--cuda-device-only", "-O1", f"-I{out}", "-S", "-o", "-"]
    assert "image_sample" in succeed(*hipcxx, *flags, out / "a.cu")


def test_a_program_without_textures_carries_none_of_this(tmp_path):
    text = (
        "float texture, surface;\nvoid f() { cudaMemcpy2D(0, 0, 0, 0, 0, 0, cudaMemcpyDefault); }"
    )
    assert ids(port(write_tree(tmp_path / "src", {"a.cu": text}), tmp_path / "out")) == []
    assert not list((tmp_path / "out").glob("crosswarp/texture_*"))
