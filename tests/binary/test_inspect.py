"""`crosswarp inspect`, on files from the real compilers."""

import json
import os
import re
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from binary.containers import fatbin, section
from support import crosswarp

pytestmark = pytest.mark.sanitize

HIP_KERNEL = """
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
__attribute__((global)) void NAME(float* p) { *p = 2; }
"""
AMD_TARGETS = {"gfx90a:xnack+", "gfx942:sramecc+:xnack-"}


def tool(name):
    if not (path := shutil.which(name)):
        pytest.skip(f"no {name}")
    return path


def call(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def link(path, *flags, source="int f(void) { return 0; }"):
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = ["-shared", f"-Wl,-soname,{path.name}"] if ".so" in path.name else []
    call("gcc", *kind, "-fPIC", "-Wl,--no-as-needed", "-o", path, *flags, "-xc", "-", input=source)
    return path


def inspect(*arguments, **variables):
    environment = {name: str(value) for name, value in variables.items()}
    result = crosswarp("inspect", "--json", *arguments, env=environment)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["schema"] == 1
    return report


def targets(file):
    code = inspect(file)["gpu_code"]
    assert code["unread"] == []
    return {each["name"]: each["count"] for each in code["targets"]}


def rules(report):
    return {each["name"]: each["rule"] for each in report["libraries"] if not each["repeat"]}


def test_each_library_comes_with_the_rule_that_found_it(tmp_path):
    root = tmp_path / "with space"
    leaf = link(root / "lib/libleaf.so")
    extra = link(root / "extra/libextra.so")
    middle = link(root / "lib/libmiddle.so", leaf, extra)
    rpath = "-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib"
    program = link(root / "app", middle, rpath, source="int main(void) { return 0; }")

    report = inspect(program)
    assert not report["loads"] and rules(report)["libextra.so"] is None

    report = inspect(program, LD_LIBRARY_PATH=extra.parent)
    assert report["loads"] and report["kind"] == "program"
    assert rules(report).items() >= {
        ("libleaf.so", "RPATH"),
        ("libextra.so", "LD_LIBRARY_PATH"),
        ("libc.so.6", "ld.so.cache"),
    }
    text = crosswarp("inspect", program).stdout.decode()
    assert f"\n  libmiddle.so => {middle}  [RPATH $ORIGIN/lib]\n" in text
    assert f"\n    libleaf.so => {leaf}  [RPATH $ORIGIN/lib of {program}]\n" in text
    assert "\n    libextra.so => not found\n" in text


def test_a_library_inherits_from_the_program_that_opens_it(tmp_path):
    plugin = link(tmp_path / "plugin.so", link(tmp_path / "lib/libleaf.so"))
    rpath = "-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib"
    program = link(tmp_path / "app", rpath, source="int main(void) { return 0; }")
    assert not inspect(plugin)["loads"]
    assert inspect(plugin, "--program", program)["loads"]
    assert crosswarp("inspect", plugin, "--program", plugin).returncode == 2


def test_a_real_program_gets_the_libraries_that_ldd_lists():
    program = tool("cmake")
    expected = set(re.findall(r"(/\S+) \(0x", call(tool("ldd"), program, env={})))
    report = inspect(program)
    assert {each["path"] for each in report["libraries"]} == expected
    assert report["loads"] and report["unresolved"] == []


def test_a_copied_variable_that_its_library_lost_is_unresolved(tmp_path):
    library = link(tmp_path / "libdata.so", source="int shared_value;")
    source = "extern int shared_value; int main(void) { return shared_value; }"
    command = ["gcc", "-fno-pie", "-no-pie", "-xc", "-", "-xnone", library, "-Wl,-rpath,$ORIGIN"]
    call(*command, "-o", tmp_path / "app", input=source)
    assert inspect(tmp_path / "app")["loads"]
    link(library)
    assert b"shared_value" in subprocess.run([tmp_path / "app"], capture_output=True).stderr
    [unresolved] = inspect(tmp_path / "app")["unresolved"]
    assert (unresolved["symbol"], unresolved["lazy"]) == ("shared_value", False)


def test_nothing_is_run_and_names_stay_text(tmp_path):
    mark = tmp_path / "ran"
    source = f'int creat(); __attribute__((constructor)) void f(void) {{ creat("{mark}", 0600); }}'
    odd = link(tmp_path / os.fsdecode(b"lib\xe9\x1b\x9b.so"))
    library = link(tmp_path / "libtrap.so", odd, source=source)
    assert "lib\xe9\x1b\x9b.so" in rules(inspect(library))
    assert "lib\xe9\\x1b\\x9b.so" in crosswarp("inspect", library).stdout.decode()
    assert not mark.exists()


def test_what_is_no_binary_gets_a_clear_error(tmp_path):
    whole = link(tmp_path / "libwhole.so").read_bytes()
    contents = {
        "is empty": b"",
        "is cut short": whole[: len(whole) // 2],
        "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\n",
        "Windows binary": b"MZ" + bytes(100),
        "not an ELF file": b"hello\n",
    }
    files = {"is a folder": tmp_path, "No such file": tmp_path / "gone"}
    for index, (words, content) in enumerate(contents.items()):
        files[words] = tmp_path / f"file{index}"
        files[words].write_bytes(content)
    os.mkfifo(files.setdefault("not a regular file", tmp_path / "pipe"))
    for words, file in files.items():
        result = crosswarp("inspect", file)
        assert result.returncode == 2 and str(file) in result.stderr, words
        assert words in result.stderr and "help:" in result.stderr, result.stderr


def test_a_huge_file_is_not_read_whole(tmp_path):
    library = link(tmp_path / "libhuge.so", source=section(".nv_fatbin", fatbin("sm_90")))
    os.truncate(library, 64 << 30)
    assert targets(library) == {"sm_90": 1}
    library.unlink()


def test_damaged_gpu_code_is_reported(tmp_path):
    (tmp_path / "cut.fatbin").write_bytes(fatbin("sm_80") + fatbin("sm_90")[:-1])
    result = crosswarp("inspect", tmp_path / "cut.fatbin")
    assert result.returncode == 1 and b"sm_80" in result.stdout and b"damaged" in result.stdout


def test_a_file_for_another_cpu_is_listed_and_does_not_load(tmp_path):
    library = link(tmp_path / "libarm.so", source=section(".nv_fatbin", fatbin("sm_87")))
    content = library.read_bytes()
    library.write_bytes(content[:18] + struct.pack("<H", 22) + content[20:])
    report = inspect(library)
    assert "it is for s390x" in report["notes"][0]
    assert (report["machine"], report["loads"], targets(library)) == ("s390x", False, {"sm_87": 1})


def test_bundles_list_what_clang_offload_bundler_lists(tmp_path):
    clang, bundler = tool("clang++-19"), tool("clang-offload-bundler-19")
    (tmp_path / "kernel.hip").write_text(HIP_KERNEL)
    command = [clang, "-nogpuinc", "-nogpulib", "-fPIC", "-c", tmp_path / "kernel.hip"]
    command += [f"--offload-arch={each}" for each in AMD_TARGETS]
    for name, flags in {"plain": [], "packed": ["--offload-compress"]}.items():
        output = tmp_path / f"{name}.o"
        call(*command, *flags, f"-DNAME={name}", "-o", output)
        bundle = output.with_suffix(".hipfb")
        call("objcopy", "-Obinary", "--only-section=.hip_fatbin", output, bundle)
        ids = call(bundler, "--list", "--type=o", f"--input={bundle}").split()
        assert set(targets(bundle)) == {each.split("--")[1] for each in ids} - {""} == AMD_TARGETS
    library = link(tmp_path / "libboth.so", tmp_path / "packed.o", tmp_path / "plain.o")
    assert targets(library) == dict.fromkeys(AMD_TARGETS, 2)

    # This clang writes neither version 1 nor zlib, but it reads both.
    plain = (tmp_path / "plain.hipfb").read_bytes()
    old = tmp_path / "old.hipfb"
    old.write_bytes(b"CCOB" + struct.pack("<HHIQ", 1, 0, len(plain), 0) + zlib.compress(plain))
    assert sorted(call(bundler, "--list", "--type=o", f"--input={old}").split()) == sorted(ids)
    assert set(targets(old)) == AMD_TARGETS

    lone = tmp_path / "lone.hsaco"
    wanted = "--targets=hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+"
    call(bundler, "--unbundle", "--type=o", wanted, f"--input={old}", f"--output={lone}")
    assert targets(lone) == {"gfx90a:xnack+": 1}


def test_fatbins_of_nvcc_are_read_in_each_compression_mode(tmp_path):
    nvcc = tool("nvcc")
    if "--compress-mode" not in call(nvcc, "--help"):
        pytest.skip("nvcc is older than 12.8")
    sources = {"kernel": "__global__ void k(float* p) { *p = 2; }", "none": "__device__ int v = 1;"}
    for name, text in sources.items():
        (tmp_path / f"{name}.cu").write_text(text)
        call(nvcc, "-ptx", "-arch=compute_90a", f"{name}.cu", cwd=tmp_path)
        call(nvcc, "-cubin", "-arch=sm_90a", f"{name}.ptx", cwd=tmp_path)
    assert targets(tmp_path / "kernel.cubin") == {"sm_90a": 1}
    images = [
        f"--image3=kind={kind},sm=90a,file={name}.{suffix}"
        for name in sources
        for kind, suffix in (("elf", "cubin"), ("ptx", "ptx"))
    ]
    fatbinary = Path(nvcc).resolve().with_name("fatbinary")
    for mode in ("none", "speed", "balance", "size"):
        parts = []
        for pair in (images[:2], images[2:]):
            options = ["--create=part", f"--compress-mode={mode}", "--compress-all", *pair]
            call(fatbinary, *options, cwd=tmp_path)
            parts.append((tmp_path / "part").read_bytes())
        (tmp_path / mode).write_bytes(b"".join(parts))
        assert targets(tmp_path / mode) == {"sm_90a": 1, "compute_90a": 1}, mode
