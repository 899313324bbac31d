"""The lowering and the engine, through programs whose kernels check one rule each."""

import re
import subprocess
from pathlib import Path

import pytest
from engine.random_kernels import program
from support import BINARY, thorough

FIXTURES = Path(__file__).with_name("engine")
FAULTS = FIXTURES / "faults.hip"
LOWER = BINARY.with_name("crosswarp-lower")

CASES = [
    pytest.param(source, name, id=name)
    for source in (FIXTURES / "scheduling.hip", FIXTURES / "operations.hip")
    for name in re.findall(r"^CASE\((\w+)\)", source.read_text(), re.MULTILINE)
]


def passes(result):
    return result.returncode == 0 and result.stdout.endswith("PASS\n")


@pytest.mark.parametrize(("source", "case"), CASES)
@pytest.mark.parametrize("options", ["--wave 64", thorough("--wave 32"), "--reverse"])
def test_case(run, options, source, case):
    result = run(source, *options.split(), "--", case)
    assert passes(result), result.stdout + result.stderr


@pytest.mark.parametrize("fixture", ["scheduling.hip", "operations.hip"])
@pytest.mark.parametrize("option", ["-O0", "--memcheck"])
@pytest.mark.thorough
def test_all_cases_pass_with(run, fixture, option):
    result = run(FIXTURES / fixture, option)
    assert passes(result), result.stdout + result.stderr


@pytest.mark.parametrize("options", ["", "--reverse", thorough("--memcheck"), thorough("-O0")])
def test_matrix_instructions(run, options):
    result = run(FIXTURES / "matrices.hip", *options.split())
    assert passes(result), result.stdout + result.stderr


@pytest.mark.parametrize("threads", [1, 7])
def test_waiting_blocks_need_no_particular_number_of_cores(run, threads):
    result = run(FIXTURES / "scheduling.hip", env={"CROSSWARP_THREADS": threads})
    assert passes(result), result.stdout + result.stderr


@pytest.mark.thorough
def test_random_control_flow_gives_each_thread_the_hosts_result(run, tmp_path):
    source = tmp_path / "random.hip"
    source.write_text(program(seed=1, kernels=12))
    result = run(source, "-I", FIXTURES)
    assert passes(result), result.stdout + result.stderr


def test_a_unit_without_kernels_has_the_wave_size_too(run, tmp_path):
    source = tmp_path / "host_only.hip"
    source.write_text('#include "cases.h"\nCASE(size) { CHECK(wave_size() == 32); }\n')
    result = run(source, "-I", FIXTURES, "--wave", "32")
    assert passes(result), result.stdout + result.stderr


def test_device_printf_formats_as_the_c_library_does(run):
    result = run(FIXTURES / "operations.hip", "--", "printf_formats")
    assert result.stdout.splitlines()[0] == "-3| 4.50|hi|ff  |-1099511627776|z|   3|-1|3|ab|100%"


def line_of(case):
    lines = FAULTS.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {case}"))


@pytest.mark.parametrize(
    ("case", "kind", "words"),
    [
        ("spin_lock", "hang", ["0xfffffffffffffffe", "other lanes wait", "lock_in_wave"]),
        ("counting_wait", "hang", ["wait_for_ever"]),
        ("restarting_wait", "hang", ["walk_and_retry"]),
        ("divergent_barrier", "divergent-barrier", ["0xffffffffffffffe0", "thread (5, 0, 0)"]),
        ("grid_sync", "trap", ["not cooperative"]),
        ("assertion", "assertion", ["!= limit' failed", "block (1, 0, 0), thread (6, 0, 0)"]),
        ("trap", "trap", ["thread (0, 2, 0)"]),
        ("assembly", "unsupported", ["v_mov_b32"]),
        ("intrinsic", "unsupported", ["llvm.amdgcn.mfma"]),
        ("partial_matrix", "unsupported", ["all 64 lanes", "0xffffffff reach"]),
        ("matrix_broadcast", "unsupported", ["cbsz"]),
        ("recursive_vote", "unsupported", ["recursion"]),
        (
            "global_overrun",
            "out-of-bounds",
            ["write of 4 bytes at offset 396", "thread (49, 0, 0)"],
        ),
        ("shared_overrun", "out-of-bounds", ["read of 4 bytes at offset 128", "thread (31, 0, 0)"]),
        ("dynamic_overrun", "out-of-bounds", ["shared memory", "thread (31, 0, 0)"]),
    ],
)
def test_fault_names_its_line(run, case, kind, words):
    options = ["--memcheck"] if kind == "out-of-bounds" else []
    result = run(FAULTS, *options, "--", case)
    assert result.returncode != 0
    for expected in (f"faults.hip:{line_of(case)}: error[{kind}]", *words):
        assert expected in result.stderr


def test_waves_at_different_barriers_are_a_fault_only_under_memcheck(run):
    assert passes(run(FAULTS, "--", "barrier_of_one_wave"))
    result = run(FAULTS, "--memcheck", "--", "barrier_of_one_wave")
    assert "error[divergent-barrier]: wave 1 skips" in result.stderr


def test_unsupported_code_is_harmless_until_reached(run):
    assert "not reached yet" in run(FAULTS, "--", "assembly").stdout


def test_a_segmentation_fault_names_the_kernel(run):
    result = run(FAULTS, "--", "null_pointer")
    assert result.returncode != 0
    assert "error[illegal-address]" in result.stderr
    assert "fill(int*)" in result.stderr


def test_reversed_order_changes_the_winner_of_a_race(run):
    assert "last writer 99" in run(FAULTS, "--", "race").stdout
    assert "last writer 0" in run(FAULTS, "--reverse", "--", "race").stdout


@pytest.fixture
def compile_unit(hipcxx, tmp_path):
    """Makes bitcode of a few lines that need no HIP header."""

    def call(name, text, side="--cuda-device-only"):
        source, bitcode = tmp_path / f"{name}.hip", tmp_path / f"{name}.bc"
        source.write_text(text)
        flags = ["--offload-arch=gfx942", "-nogpuinc", "-fgpu-rdc", "-emit-llvm", "-c", side]
        subprocess.run([*hipcxx, *flags, source, "-o", bitcode], check=True)
        return bitcode

    return call


@pytest.fixture
def lower(run, tmp_path):
    def call(*arguments):
        command = [LOWER, *arguments, "-o", tmp_path / "out.o", "--id", "test"]
        return subprocess.run(command, capture_output=True, text=True)

    return call


def test_input_that_is_not_amdgcn_bitcode_is_refused(lower, compile_unit, tmp_path):
    host = compile_unit("host", "int x;", "--cuda-host-only")
    truncated = tmp_path / "truncated.bc"
    truncated.write_bytes(host.read_bytes()[:200])
    for path in (host, truncated, FAULTS, tmp_path / "missing.bc"):
        result = lower(path)
        assert result.returncode == 2
        assert path.name in result.stderr


def test_units_are_linked(lower, compile_unit):
    variable = "__attribute__((device)) int x"
    definition = compile_unit("definition", f"{variable} = 1;")
    use = compile_unit("use", f"extern {variable}; __attribute__((global)) void k() {{ ++x; }}")
    assert lower(use, definition).returncode == 0
    assert "undefined device variable x" in lower(use).stderr
    assert lower(definition, definition).returncode == 1


def test_static_shared_memory_is_held_to_the_limit(lower, compile_unit):
    kernel = "__attribute__((global)) void k(int i) { __attribute__((shared)) int s[300]; ++s[i]; }"
    unit = compile_unit("shared", kernel)
    assert lower(unit, "--shared-limit", "1200").returncode == 0
    result = lower(unit, "--shared-limit", "1199")
    assert result.returncode == 1
    assert "k(int) uses 1200 bytes" in result.stderr
