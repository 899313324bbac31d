"""On an NVIDIA GPU, the unported test programs give the values that we expect of their ports.

This confirms the expectations themselves. It needs nvcc and a GPU of the Hopper generation, and
no build of crosswarp.
"""

import shutil
import subprocess
from pathlib import Path

import pytest
from instruction_trials import disagreements, input_of, program, trials_of
from instructions import CASES as INSTRUCTIONS

TESTS = Path(__file__).parent.parent
CASES = [str(path.relative_to(TESTS)) for path in sorted(TESTS.glob("cases/*.cu"))]
# Each program's sources under tests/, and its further options.
PROGRAMS = [
    *CASES,
    "warps/programs/atomics.cu",
    "warps/programs/features.cu",
    "warps/programs/groups.cu",
    "warps/programs/intrinsics.cu",
    "ptx/statements.cu",
    "numbers/programs/device.cu",
    "tensor/fragments.cu",
    "tensor/instructions.hip -x cu -Inative/on_nvidia",
    "device_libraries/programs/collectives.cu",
    "device_libraries/programs/libcu.cu",
    "textures/program/main.cu textures/program/host.cpp native/on_nvidia/no_references.cpp -lcuda",
    "blas/classic.cu -lcublas",
    "blas/matmul.cpp -lcublasLt",
    "libraries/programs/algorithms.cu",
    "libraries/programs/random_host.cu -lcurand",
    "libraries/programs/random_numbers.cu",
    "libraries/programs/random_twister.cu",
]

pytestmark = pytest.mark.skipif(
    not (shutil.which("nvcc") and Path("/dev/nvidiactl").exists()),
    reason="needs nvcc and an NVIDIA GPU",
)


@pytest.fixture
def natively(tmp_path):
    def build_and_run(sources, *arguments, **options):
        flags = [
            "-std=c++17",
            "-arch=native",
            "-w",
            "--extended-lambda",
            "--expt-relaxed-constexpr",
        ]
        command = ["nvcc", *flags, *sources, "-o", tmp_path / "program"]
        built = subprocess.run(command, capture_output=True, text=True, cwd=TESTS)
        assert built.returncode == 0, built.stderr
        command = [tmp_path / "program", *arguments]
        done = subprocess.run(command, capture_output=True, timeout=30, **options)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode()

    return build_and_run


@pytest.mark.parametrize("command", PROGRAMS, ids=lambda words: words.split()[0])
def test_passes_its_own_checks(command, natively):
    assert natively(command.split()).splitlines()[-1] == "PASS"


@pytest.mark.parametrize("side", ["device", "host"])
def test_checksums_of_small_floats_are_nvidias(side, natively):
    expected = (TESTS / "numbers/checksums.txt").read_text().splitlines()
    assert natively(["numbers/programs/checksums.cu"], side).splitlines() == expected


def test_ptx_instructions_give_the_modelled_values(natively, tmp_path):
    after_hopper = (
        "e2m1",
        "e2m3",
        "e3m2",
        "ue8m0",
        ".f32x2",
        "rn.f32.bf16",
        "rn.satfinite.tf32",
        "max.f32 D, A, B, C",
    )
    cases = [case for case in INSTRUCTIONS if not any(kind in case.text for kind in after_hopper)]
    trials = trials_of(cases)
    (tmp_path / "values.cu").write_text(program(cases))
    assert disagreements(trials, natively([tmp_path / "values.cu"], input=input_of(trials))) == ""
