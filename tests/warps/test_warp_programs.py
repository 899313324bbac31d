"""Ported programs compile for both wave sizes, and pass their own checks on the emulator."""

import functools
import re
import subprocess
from pathlib import Path

import pytest
from support import BINARY, ROOT, port, thorough

PROGRAMS = Path(__file__).parent / "programs"
CASES = sorted(ROOT.glob("tests/cases/*.cu"))
SOURCES = CASES + sorted(PROGRAMS.glob("*.cu"))
SLOW = {"groups", "intrinsics"}
FEATURES = re.findall(r'checks\.\w+\(\s*"(\w+)"', (PROGRAMS / "features.cu").read_text())


def run(source, wave, *arguments):
    command = [BINARY, "run", source, "--wave", str(wave), "--", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module")
def emulator(hipcxx, tmp_path_factory):
    source = tmp_path_factory.mktemp("probe") / "empty.hip"
    source.write_text("int main() {}\n")
    done = run(source, 64)
    if done.returncode == 2:
        pytest.skip(f"no emulator: {done.stderr.strip()}")


@pytest.fixture(scope="module")
def compile_device_code(hipcxx, tmp_path_factory):
    """Most cases start with the same headers, which take most of the time unless precompiled."""
    folder = tmp_path_factory.mktemp("precompiled")
    usual_start = "#include <cstdio>\n#include <hip/hip_runtime.h>\n"

    def compile_for(arch, source, *flags):
        command = [*hipcxx, f"--offload-arch={arch}", "--cuda-device-only", *flags, source]
        done = subprocess.run(command, capture_output=True, text=True, cwd=source.parent)
        assert done.returncode == 0, done.stderr

    @functools.cache
    def precompiled(arch, start):
        header = folder / f"{arch}-{len(start)}.h"
        header.write_text(start)
        emit = ["-S", "--no-gpu-bundle-output", "-Xclang", "-emit-pch"]
        compile_for(arch, header, *emit, "-o", header.with_suffix(".pch"))
        return ["-Xclang", "-include-pch", "-Xclang", header.with_suffix(".pch")]

    def compile_source(arch, source):
        code = re.sub(r"\A(//.*\n)*", "", source.read_text())
        start = usual_start if code.startswith(usual_start) else ""
        compile_for(arch, source, *precompiled(arch, start), "-I.", "-c")

    return compile_source


@pytest.mark.parametrize("source", CASES, ids=lambda path: path.stem)
def test_compiles_for_both_wave_sizes(source, compile_device_code, tmp_path):
    assert port(source, tmp_path)["exit"] == 0
    # The host side is compiled when the program is run.
    for arch in ("gfx942", "gfx1100"):
        compile_device_code(arch, tmp_path / source.name)


@pytest.mark.parametrize(
    ("source", "wave"),
    [thorough(source, 64) if source.stem in SLOW else (source, 64) for source in SOURCES]
    + [(source, 32) if source in CASES else thorough(source, 32) for source in SOURCES],
    ids=lambda value: getattr(value, "stem", None),
)
def test_passes(source, wave, emulator):
    done = run(source, wave)
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["PASS"]), (
        done.stdout + done.stderr
    )


def renamed(text):
    """What a translator gives, with the mask then widened so that HIP accepts it."""
    text = text.replace("cuda_runtime.h", "hip/hip_runtime.h")
    text = text.replace("cooperative_groups.h", "hip/hip_cooperative_groups.h")
    text = text.replace("cudaDeviceProp", "hipDeviceProp_t")
    text = text.replace("cudaDevAttr", "hipDeviceAttribute")
    return re.sub(r"\bcuda(?=[A-Z])", "hip", text).replace("MASK 0xffffffff", "MASK 0xffffffffull")


@pytest.fixture(scope="module")
def renamed_only(emulator, tmp_path_factory):
    folder = tmp_path_factory.mktemp("renamed")
    (folder / "harness.h").write_text(renamed((PROGRAMS / "harness.h").read_text()))
    # Without NDEBUG, HIP's check of the mask would stop every feature in the same way.
    head = "#define NDEBUG\n#define HIP_ENABLE_WARP_SYNC_BUILTINS\n#include <hip/hip_runtime.h>\n"
    (folder / "features.hip").write_text(head + renamed((PROGRAMS / "features.cu").read_text()))
    return folder / "features.hip"


@pytest.mark.parametrize("feature", FEATURES)
def test_renaming_alone_fails_at_wave64(feature, renamed_only):
    done = run(renamed_only, 64, feature)
    assert f"FAIL {feature}\n" in done.stdout, done.stdout + done.stderr


def test_renaming_alone_passes_at_wave32(renamed_only):
    done = run(renamed_only, 32)
    passed = set(re.findall(r"^ok (\w+)", done.stdout, flags=re.M))
    # With HIP 6.2's shuffles, the optimiser breaks this one on any wave.
    assert set(FEATURES) - passed <= {"broadcast_of_unset_variable"}, done.stdout + done.stderr
