"""`crosswarp run`: building, caching, passing things on, --memcheck and --compare."""

import os
import shlex
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import BINARY, snapshot

PROGRAMS = Path(__file__).parent / "run_programs"
PROJECT = PROGRAMS / "project"
SUSPECT = PROGRAMS / "suspect.hip"
PROJECT_BUILD = ["app/main.cu", "common/scale.cu", "common/read_back.cpp", "common/twice.c"]
PROJECT_BUILD += ["-Iinclude", "-DEXTRA=1"]


@pytest.mark.thorough
def test_project_of_several_languages_runs_and_stays_untouched(run):
    before = snapshot(PROJECT)
    result = run(*PROJECT_BUILD, cwd=PROJECT)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == ["30", str(PROJECT / "app/main.cu"), "[app/main]"]
    assert snapshot(PROJECT) == before


def test_arguments_input_and_status_are_passed_on(run):
    result = run(*PROJECT_BUILD, "--", "--wave", "a b", "--", cwd=PROJECT, input="typed")
    assert result.stdout.endswith("[app/main][--wave][a b][--]")
    assert (result.returncode, result.stderr) == (3, "typed")


def test_signal_becomes_128_plus_its_number(run):
    result = run(*PROJECT_BUILD, "--", "abort", cwd=PROJECT)
    assert result.returncode == 128 + signal.SIGABRT
    assert "ended by signal" in result.stderr


def test_compile_error_points_at_the_users_header(run, tmp_path):
    (tmp_path / "main.cpp").write_text('#include "part.h"\nint main() {}\n')
    (tmp_path / "part.h").write_text("\nint value = missing;\n")
    result = run("main.cpp", cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith("part.h:2:13: error[")


def test_link_error_names_the_symbol_and_its_use(run, tmp_path):
    (tmp_path / "main.c").write_text("int absent(void);\nint main(void) { return absent(); }\n")
    result = run("main.c", cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith("main.c:2:1: error[run-link]: undefined symbol: absent")


def test_port_error_stops_the_run(run, tmp_path):
    (tmp_path / "main.cpp").write_text(
        "#include <cupti.h>\nvoid f() { cudaGraphSetConditional(0, 0); }\nint main() {}\n"
    )
    result = run("main.cpp", cwd=tmp_path)
    assert result.returncode == 1
    assert "error[" in result.stderr and "error[compile" not in result.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["absent.cu"], "no file absent.cu"),
        ([PROJECT / "include/offset.h"], "is not a .cu"),
        ([SUSPECT, "--wave", "16"], "16 lanes"),
        ([SUSPECT, "-O9"], "-O9"),
        ([SUSPECT, "--compare", "--reverse"], "excludes"),
    ],
)
def test_wrong_usage_exits_with_2(run, arguments, message):
    result = run(*arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_openmp_is_enabled_by_its_use(run, hipcxx, tmp_path):
    probe = subprocess.run(
        [*hipcxx, "-x", "c", "-E", "-"], input=b"#include <omp.h>", capture_output=True
    )
    if probe.returncode != 0:
        pytest.skip("the compiler has no omp.h: install libomp-19-dev")
    (tmp_path / "main.c").write_text(
        "#include <omp.h>\nint main(void) {\n  int n = 0;\n"
        "#pragma omp parallel num_threads(3) reduction(+ : n)\n  n += 1;\n  return n;\n}\n"
    )
    assert run(tmp_path / "main.c").returncode == 3


class CountedBuild:
    """A small program, an empty cache, and a compiler that counts the units that it compiles."""

    def __init__(self, run, hipcxx, folder):
        self.run, self.folder, self.log = run, folder, folder / "log"
        self.compiler = folder / "hipcxx"
        self.compiler.write_text(
            f'#!/bin/sh\ncase "$*" in *" -c "*) echo >> {shlex.quote(str(self.log))};; esac\n'
            f'exec {shlex.join(hipcxx)} "$@"\n'
        )
        self.compiler.chmod(0o755)
        for name in ("first", "second"):
            (folder / name).mkdir()
        (folder / "second/value.h").write_text("#define VALUE 3\n")
        (folder / "main.c").write_text("#include <value.h>\nint main(void) { return VALUE; }\n")
        (folder / "other.c").write_text("int other;\n")

    def __call__(self, *arguments):
        """The program's exit status, and how many units were compiled for it."""
        self.log.write_text("")
        result = self.run(
            *["main.c", "other.c", "-Ifirst", "-Isecond", "--compiler", self.compiler, *arguments],
            cwd=self.folder,
            env={"CROSSWARP_CACHE_DIR": self.folder / "cache"},
        )
        assert result.stderr == ""
        return result.returncode, len(self.log.read_text())


@pytest.fixture
def build(run, hipcxx, tmp_path):
    return CountedBuild(run, hipcxx, tmp_path)


def test_cache_recompiles_only_what_changed(build, tmp_path):
    assert build() == (3, 2)
    assert build() == (3, 0)
    (tmp_path / "second/value.h").write_text("#define VALUE 4\n")
    assert build() == (4, 1)
    (tmp_path / "first/value.h").write_text("#define VALUE 5\n")
    assert build() == (5, 1)
    assert build("-O1") == (5, 2)
    os.utime(build.compiler, (0, 0))
    assert build() == (5, 2)


def test_damaged_or_removed_cache_is_rebuilt(build, tmp_path):
    build()
    for record in (tmp_path / "cache").rglob("*.inputs"):
        record.write_text("damaged")
    assert build() == (3, 2)
    shutil.rmtree(tmp_path / "cache")
    assert build() == (3, 2)


@pytest.mark.thorough
def test_precompiled_headers_are_shared_mended_and_never_hide_the_users(run, hipcxx, tmp_path):
    def status(value, *options):
        source = tmp_path / "main.hip"
        source.write_text(
            f"#ifndef MORE\n#define MORE 0\n#endif\nint main() {{ return {value} + MORE; }}\n"
        )
        cache = {"CROSSWARP_CACHE_DIR": tmp_path / "cache"}
        return run(source, "--compiler", hipcxx[0], *options, env=cache).returncode

    def headers():
        return {path: path.stat().st_ino for path in tmp_path.rglob("*.pch")}

    assert status(3) == 3
    made = headers()
    assert len(made) == 2
    assert status(4, "-I", tmp_path) == 4
    assert headers() == made

    # clang includes <complex> before the unit's first line.
    (tmp_path / "complex").write_text("#include_next <complex>\n#define MORE 10\n")
    assert status(4, "-I", tmp_path) == 14

    for path in made:
        path.write_text("damaged")
    assert status(5) == 5
    assert not headers()


def test_concurrent_runs_share_an_empty_cache(build):
    with ThreadPoolExecutor(4) as pool:
        assert [status for status, _ in pool.map(lambda _: build(), range(4))] == [3] * 4


@pytest.mark.thorough
def test_installed_emulator_works_after_a_move(run, tmp_path):
    install = ["cmake", "--install", BINARY.parent.parent, "--prefix", tmp_path / "first"]
    subprocess.run(install, check=True, capture_output=True)
    os.rename(tmp_path / "first", tmp_path / "moved here")
    command = [tmp_path / "moved here/bin/crosswarp", "run", SUSPECT, "--", "sound"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "done 64\n"


def test_compare_allows_rounding_and_pointers(run):
    result = run(SUSPECT, "--compare", "--", "sound")
    assert (result.returncode, result.stdout) == (0, "done 64\n")
    assert "agree on 4 kernel launches" in result.stderr


def test_compare_without_tolerance_sees_the_rounding(run):
    result = run(SUSPECT, "--compare", "--tolerance", "0", "--", "sound")
    assert result.returncode == 1
    assert "launch 3 (sum_floats(float*))" in result.stderr


@pytest.mark.parametrize(
    "fault, report",
    [
        (
            "lanes",
            "error[run-wave-size]: launch 2 (lane_of(int*)) leaves device allocation 2 (256 bytes) "
            "different at offset 128: 0x00000000 (int 0) at wave32, but 0x00000020 (int 32) at "
            "wave64",
        ),
        ("symbol", "error[run-wave-size]: launch 2 (note_width()) leaves variable 'last_lane'"),
        ("race", "error[run-lane-order]: launch 2 (last_writer(int*)) leaves device allocation 2"),
    ],
)
def test_compare_names_the_first_difference(run, fault, report):
    result = run(SUSPECT, "--compare", "--", fault)
    assert result.returncode == 1
    assert report in result.stderr


def test_compare_gives_every_run_the_same_input(run):
    result = run(SUSPECT, "--compare", "--", "input", input="17\n")
    assert (result.returncode, result.stdout) == (0, "done 17\n")


def test_compare_does_not_wait_for_input_that_nobody_reads(run):
    reader, writer = os.pipe()
    with os.fdopen(reader) as never_ends, os.fdopen(writer, "w"):
        assert run(SUSPECT, "--compare", "--", "sound", stdin=never_ends).returncode == 0


@pytest.mark.parametrize("fault", ["overrun", "freed"])
def test_memcheck_names_the_kernel_and_line(run, fault):
    lines = SUSPECT.read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if "// overruns here" in text)
    result = run(SUSPECT, "--memcheck", "--", fault)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{SUSPECT}:{line}:")
    assert "fill(int*)" in result.stderr


def test_memcheck_passes_a_sound_program(run):
    assert run(SUSPECT, "--memcheck", "--", "sound").returncode == 0


def test_slight_overrun_is_harmless_without_memcheck(run):
    assert run(SUSPECT, "--", "overrun").returncode == 0
