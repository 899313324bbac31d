"""statements.cu checks itself; the rest is what happens around the translated code."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import port, snapshot, thorough, write_tree

PROGRAM = Path(__file__).parent / "statements.cu"


@pytest.mark.parametrize("wave", [64, thorough(32)])
def test_statements_do_what_plain_code_does(wave, run):
    done = run(PROGRAM, "--wave", wave)
    assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stderr


def test_a_second_port_changes_nothing(tmp_path):
    assert port(PROGRAM, tmp_path / "once")["exit"] == 0
    port(tmp_path / "once", tmp_path / "twice")
    assert snapshot(tmp_path / "twice") == snapshot(tmp_path / "once")


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_line_endings_make_no_difference(ending, tmp_path):
    files = {"lf.cu": PROGRAM.read_bytes(), "other.cu": PROGRAM.read_bytes().replace(b"\n", ending)}
    port(write_tree(tmp_path / "src", files), tmp_path / "out")
    ported = snapshot(tmp_path / "out")
    assert ported["other.cu"].replace(ending, b"\n") == ported["lf.cu"]


def compile_for_gfx942(text, hipcxx, tmp_path, *flags):
    port(write_tree(tmp_path / "src", {"a.cu": text}), tmp_path / "out")
    command = [
        *hipcxx,
        "--offload-arch=gfx942",
        "--cuda-device-only",
        "-O3",
        "-S",
        "-o-",
        "-I.",
        *flags,
        "a.cu",
    ]
    return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path / "out")


def test_a_carry_chain_that_the_optimiser_sees_needs_no_shared_memory(hipcxx, tmp_path):
    text = """__global__ void add256(unsigned* a, const unsigned* b) {
      a += 8 * threadIdx.x;
      asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a[0]) : "r"(b[0]));
      for (int i = 1; i < 8; ++i) asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a[i]) : "r"(b[i]));
    }"""
    done = compile_for_gfx942(text, hipcxx, tmp_path)
    assert ".group_segment_fixed_size: 0\n" in done.stdout, done.stderr


def test_a_spelling_that_the_port_never_saw_does_not_compile(hipcxx, tmp_path):
    text = """#ifndef OP
    #define OP "add"
    #endif
    __global__ void k(int* p) { asm(OP ".s32 %0, %0, 1;" : "+r"(*p)); }"""
    done = compile_for_gfx942(text, hipcxx, tmp_path, '-DOP="sub"')
    assert "this spelling of the PTX was not ported" in done.stderr


@pytest.mark.skipif(not shutil.which("g++"), reason="no g++")
def test_a_host_compiler_reads_a_header_with_ptx(tmp_path):
    header = """inline unsigned lane() {
      unsigned x = 0;
      asm("mov.u32 %0, %%laneid;" : "=r"(x));
      return x;
    }"""
    port(write_tree(tmp_path / "src", {"lane.h": header}), tmp_path / "out")
    command = ["g++", "-fsyntax-only", "-I.", "-xc++", "lane.h"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path / "out")
    assert done.returncode == 0, done.stderr


@pytest.mark.thorough
def test_an_unseen_argument_that_an_operator_would_split_does_not_compile(hipcxx, tmp_path):
    text = """#define ADD_WORDS(x, count) asm("add.u32 %0, %0, 4*" #count ";" : "+r"(x))
    __global__ void k(int* p) { CALL; }"""
    whole = compile_for_gfx942(text, hipcxx, tmp_path, "-DCALL=ADD_WORDS(*p, (1 + 2))")
    assert whole.returncode == 0, whole.stderr
    split = compile_for_gfx942(text, hipcxx, tmp_path, "-DCALL=ADD_WORDS(*p, 1 + 2)")
    assert "put this argument in parentheses" in split.stderr


def test_ptx_whose_type_and_constraints_are_parameters_is_reported(tmp_path):
    text = """#define MAX(type, c) asm("max." #type " %0, %0, %1;" : "+" #c(a) : #c(b))
    INLINE void f(int& a, int b) { MAX(s32, r); }
    INLINE void f(float& a, float b) { MAX(f32, f); }"""
    report = port(write_tree(tmp_path / "src", {"a.cu": text}), tmp_path / "out")
    assert [finding["id"] for finding in report["findings"]] == ["inline-ptx"]
