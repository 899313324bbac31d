"""`crosswarp port --check`. Only the tests that take `hipcxx` run a real compiler."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from support import BINARY

KERNEL = "__global__ void kernel(int* p) { *p = 1; }\n"

STAND_IN = r"""#!/bin/sh
case "$*" in *" -E "*) exit 0 ;; esac
here=$(dirname "$0")
echo "$*" >>"$here/calls"
while [ "$1" != -header-include-file ]; do shift; done
: >"$3"
. "$here/behaviour"
"""


class Project:
    def __init__(self, root):
        self.root = root
        self.compiler = root / "stand-in"
        self.compiler.write_text(STAND_IN)
        self.compiler.chmod(0o755)
        self.behave("exit 0")
        self.write("a.cu", KERNEL)
        self.runs = 0

    def behave(self, commands):
        (self.root / "behaviour").write_text(commands)

    def calls(self):
        return (self.root / "calls").read_text().splitlines()

    def write(self, name, text, encoding="utf-8"):
        path = self.root / "my src" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding=encoding)

    def run(self, *options, env=None):
        """Each run has an output folder of its own."""
        self.runs += 1
        command = [BINARY, "port", "my src", "-o", f"it's out {self.runs}", "--check", "--json"]
        return subprocess.run(
            [*command, "--compiler", self.compiler, *options],
            cwd=self.root,
            env=os.environ | {"CROSSWARP_CACHE_DIR": str(self.root / "cache")} | (env or {}),
            capture_output=True,
            text=True,
        )

    def check(self, *options):
        result = self.run(*options)
        assert result.returncode in (0, 1), result.stderr
        report = json.loads(result.stdout)
        if any(check["status"] == "fails" for check in report["checks"]):
            assert result.returncode == 1
        return report


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def real_project(project, hipcxx):
    project.compiler = hipcxx[0]
    return project


def outcomes(report):
    return [(check["status"], check["cached"]) for check in report["checks"]]


def places(report):
    kinds = ("compile-", "not-checked", "shared-memory-")
    ours = [f for f in report["findings"] if f["id"].startswith(kinds)]
    return [(f["id"], f["file"], f["line"]) for f in ours]


def test_the_cache_follows_source_flags_and_compiler_but_not_the_output_folder(project):
    assert outcomes(project.check()) == [("compiles", False)]
    assert outcomes(project.check()) == [("compiles", True)]
    assert outcomes(project.check("-D", "X")) == [("compiles", False)]
    project.write("a.cu", KERNEL + "int x;\n")
    assert outcomes(project.check()) == [("compiles", False)]
    project.compiler.write_text(STAND_IN + "# a later release\n")
    assert outcomes(project.check()) == [("compiles", False)]


def test_errors_are_cached_and_a_damaged_entry_is_a_miss(project):
    project.behave("echo './a.cu:1:1: error: no' >&2; exit 1")
    first, second = project.check(), project.check()
    assert outcomes(second) == [("fails", True)]
    assert second["findings"] == first["findings"]
    for entry in (project.root / "cache/checks").iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"fails", b"compiles"))
    assert outcomes(project.check()) == [("fails", False)]


@pytest.mark.parametrize(
    "behaviour",
    ["kill -9 $$", "exit 1", "echo 'clang: error: unable to execute command: Killed'; exit 1"],
)
def test_a_compiler_that_breaks_down_fails_the_unit_for_this_run_only(project, behaviour):
    project.behave(behaviour)
    report = project.check()
    assert outcomes(report) == [("fails", False)]
    assert [place[:2] for place in places(report)] == [("compile-crash", "a.cu")]
    project.behave("exit 0")
    assert outcomes(project.check()) == [("compiles", False)]


def test_a_compiler_that_hangs_is_ended_with_its_children(project):
    project.behave('sleep 200 & echo $! >"$here/child"; wait')
    [check] = project.check("--timeout", "3")["checks"]
    assert check["status"] == "fails" and "--timeout" in check["reason"]
    child = Path("/proc", (project.root / "child").read_text().strip(), "stat")
    assert not child.exists() or child.read_text().split()[2] in "ZX"


def test_the_cache_loses_what_is_old_and_then_what_is_least_used(project):
    checks = project.root / "cache/checks"
    checks.mkdir(parents=True)
    for name, days, size_kib in [("a", 0.5, 300), ("b", 2, 300), ("c", 3, 600), ("d", 31, 1)]:
        (checks / name).write_bytes(bytes(size_kib << 10))
        os.utime(checks / name, (time.time() - days * 86400,) * 2)
    for limit_mb, kept in [("100", "abc"), ("1", "ab"), ("0", "a")]:
        (checks / ".evicted").unlink(missing_ok=True)
        project.run(f"-DNEW={limit_mb}", env={"CROSSWARP_CACHE_LIMIT_MB": limit_mb})
        assert "".join(sorted(entry.name for entry in checks.glob("?"))) == kept


def test_a_unit_reports_at_most_ten_errors_and_each_once(project):
    project.behave('for i in $(seq 15); do echo "./a.cu:1:1: error: number $i"; done; exit 1')
    report = project.check("--arch", "gfx90a", "--arch", "gfx942")
    assert outcomes(report) == [("fails", False)] * 2
    assert len(places(report)) == 10


def test_a_host_unit_is_compiled_once_for_all_targets(project):
    project.write("host.c", "#include <cuda_runtime.h>\nvoid f(void) { cudaFree(0); }\n")
    assert len(project.check("--arch", "gfx90a", "--arch", "gfx942")["checks"]) == 4
    [call] = [call for call in project.calls() if "host.c" in call]
    assert "-x c -D__HIP_PLATFORM_AMD__" in call


def test_flags_come_from_compile_commands(project):
    project.write("inc/x.h", "")
    command = "nvcc -Iinc -I/usr/local/cuda/include -DSIZE=4 -arch=sm_80 -c a.cu"
    entry = {"directory": "my src", "file": "a.cu", "command": command}
    (project.root / "compile_commands.json").write_text(json.dumps([entry]))
    project.check("--compile-commands", ".")
    [call] = project.calls()
    assert "-I . -I ./inc -DSIZE=4" in call
    assert "/usr/local/cuda" not in call


def test_unusable_options_exit_with_2(project):
    (project.root / "bad.json").write_text("[{")
    for option, value in [("--compile-commands", "bad.json"), ("--library-headers", "nowhere")]:
        result = project.run(option, value)
        assert result.returncode == 2
        assert value in result.stderr
    project.behave("echo \"clang++: error: invalid target ID 'gfx942'\"; exit 1")
    assert project.run().returncode == 2
    project.compiler.unlink()
    assert project.run().returncode == 2


def test_real_errors_are_at_the_users_lines(real_project):
    real_project.write("inc/shared.h", "\ninline void f() { cudaFree(0); oops(); }\n")
    real_project.write("b.cu", '#include "shared.h"\n')
    real_project.write(
        "a.cu",
        '#include "shared.h"\n'
        "#include <algorithm>\n"
        "int on_host();\n"
        "__global__ void kernel(int* p) { *p = on_host(); }\n"
        "struct S {} s;\n"
        "S least = std::min(s, s);\n",
    )
    report = real_project.check()
    assert sorted(places(report)) == [
        ("compile-host-call", "a.cu", 4),
        ("compile-no-overload", "a.cu", 6),
        ("compile-undeclared", "inc/shared.h", 2),
    ]
    assert [f["column"] for f in report["findings"] if "oops" in f["message"]] == [32]


def test_the_check_reaches_code_generation_even_for_a_relocatable_build(real_project):
    real_project.write(
        "a.cu",
        "__global__ void kernel(int* p) {\n"
        "  __shared__ int s[40000]; s[*p] = 1; __syncthreads(); *p = s[p[1]];\n"
        '  asm volatile("no_such_instruction;");  // crosswarp: ignore[inline-ptx]\n'
        "}\n",
    )
    entry = {"directory": "my src", "file": "a.cu", "arguments": ["nvcc", "-dc", "a.cu"]}
    (real_project.root / "compile_commands.json").write_text(json.dumps([entry]))
    found = places(real_project.check("--compile-commands", "."))
    assert sorted(found) == [
        ("compile-asm", "a.cu", 3),
        ("shared-memory-limit", "a.cu", 1),
        ("shared-memory-limit", "a.cu", 2),
    ]


def test_the_compiler_accepts_the_translated_flags_for_both_kinds_of_unit(real_project):
    real_project.write("first.h", "#define FIRST\n")
    needs_flags = "#if !defined FIRST || !(_OPENMP || __HIP_DEVICE_COMPILE__)\n#error\n#endif\n"
    real_project.write("a.cu", needs_flags + KERNEL)
    real_project.write("b.c", needs_flags + "#include <cuda_runtime.h>\n")
    flags = "--use_fast_math -fmad=false --default-stream per-thread -std=c++20 -include first.h"
    command = f"nvcc {flags} -Xcompiler -fopenmp,-pthread,-march=native"
    entries = [
        {"directory": ".", "file": f"my src/{f}", "command": command} for f in ("a.cu", "b.c")
    ]
    (real_project.root / "compile_commands.json").write_text(json.dumps(entries))
    assert outcomes(real_project.check("--compile-commands", ".")) == [("compiles", False)] * 2


@pytest.mark.thorough
def test_a_device_function_from_another_unit_is_no_failure(real_project):
    real_project.write("a.cu", "__device__ int f();\n__global__ void k(int* p) { *p = f(); }\n")
    report = real_project.check()
    assert outcomes(report) == [("compiles", False)]
    assert [place[0] for place in places(report)] == ["compile-needs-rdc"]


@pytest.mark.thorough
def test_a_header_that_only_the_device_pass_reads_is_watched_even_in_utf16(real_project):
    guarded = '#ifdef __HIP_DEVICE_COMPILE__\n#include "device.h"\n#endif\n'
    real_project.write("a.cu", guarded + KERNEL, "utf-16")
    real_project.write("device.h", "int x;\n", "utf-16")
    assert outcomes(real_project.check()) == [("compiles", False)]
    assert outcomes(real_project.check()) == [("compiles", True)]
    real_project.write("device.h", "\nint x = y;\n", "utf-16")
    assert places(real_project.check()) == [("compile-undeclared", "device.h", 2)]


@pytest.mark.thorough
def test_a_missing_library_is_not_checked_until_its_header_appears(real_project):
    header = real_project.root / "libraries/rocprim/made_up.hpp"
    header.parent.mkdir(parents=True)
    real_project.write("a.cu", "#include <rocprim/made_up.hpp>\n" + KERNEL)
    report = real_project.check("--library-headers", "libraries")
    assert outcomes(report) == [("not-checked", False)]
    assert places(report) == [("not-checked", "a.cu", 1)]
    header.touch()
    assert outcomes(real_project.check("--library-headers", "libraries")) == [("compiles", False)]
