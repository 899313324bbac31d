"""Programs that use cuRAND, Thrust, CUB's device-wide algorithms and the host-side libraries.

All but cuRAND's need AMD's headers: CROSSWARP_LIBRARY_HEADERS names the folder that holds them.
"""

import os
import subprocess
from pathlib import Path

import pytest
from support import BINARY, port, thorough

PROGRAMS = Path(__file__).parent / "programs"
CUDA_HEADERS = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "include"


@pytest.fixture(scope="module")
def amd_headers():
    if not (folder := os.environ.get("CROSSWARP_LIBRARY_HEADERS")):
        pytest.skip("CROSSWARP_LIBRARY_HEADERS does not name AMD's library headers")
    return folder


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    out = tmp_path_factory.mktemp("ported")
    assert port(PROGRAMS, out)["exit"] == 0
    return out


def succeed(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run(source, *options):
    done = subprocess.run(
        [BINARY, "run", source, *options], capture_output=True, text=True, timeout=600
    )
    if "without the emulator" in done.stderr:
        pytest.skip(done.stderr.strip())
    return done


def assert_passes(name, *options):
    done = run(PROGRAMS / name, *options)
    assert (done.returncode, done.stdout[-5:]) == (0, "PASS\n"), done.stdout + done.stderr


def compile_for(arch, hipcxx, ported, name, *flags):
    target = [f"--offload-arch={arch}", "--cuda-device-only", "-O1"]
    succeed(*hipcxx, *target, f"-I{ported}", *flags, "-c", ported / name, "-o", os.devnull)


@pytest.mark.thorough
@pytest.mark.parametrize("wave", ["64", thorough("32")])
def test_device_api_gives_curands_numbers(wave, hipcxx):
    assert_passes("random_numbers.cu", "--wave", wave, "-O1")


@pytest.mark.thorough
def test_device_api_compiles_without_hiprand(hipcxx, ported):
    compile_for("gfx942", hipcxx, ported, "random_numbers.cu")


def test_expected_numbers_are_nvidias(tmp_path):
    if not (CUDA_HEADERS / "curand_kernel.h").exists():
        pytest.skip("no cuRAND headers")
    reference = tmp_path / "reference"
    succeed("g++", "-w", f"-I{CUDA_HEADERS}", PROGRAMS / "random_reference.cpp", "-o", reference)
    hashes = [line.split()[0] for line in succeed(reference).splitlines()]
    assert len(hashes) == 7
    assert all(each in (PROGRAMS / "random_numbers.cu").read_text() for each in hashes)


def test_host_api_has_the_right_distributions(hipcxx):
    assert_passes("random_host.cu", "-lcurand")


def test_quasirandom_generator_stops_the_emulator(hipcxx, tmp_path):
    source = tmp_path / "sobol.cpp"
    source.write_text(
        "#include <curand.h>\n"
        "int main() { curandGenerator_t g; curandCreateGenerator(&g, CURAND_RNG_QUASI_SOBOL32); }\n"
    )
    done = run(source)
    assert done.returncode != 0 and "run-unsupported" in done.stderr, done.stderr


@pytest.mark.parametrize("wave", ["64", thorough("32")])
@pytest.mark.parametrize("name", ["random_host.cu", "random_twister.cu", "algorithms.cu"])
def test_passes_over_amds_headers(name, wave, hipcxx, amd_headers):
    assert_passes(name, "--wave", wave, "--library-headers", amd_headers)


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("name", ["random_twister.cu", "algorithms.cu"])
def test_compiles_over_amds_headers(name, arch, hipcxx, ported, amd_headers):
    compile_for(arch, hipcxx, ported, name, "-I", amd_headers)


def test_host_stand_ins_pass_on_what_amd_expects(hipcxx, amd_headers):
    assert_passes("host_calls.cpp", "--library-headers", amd_headers)
