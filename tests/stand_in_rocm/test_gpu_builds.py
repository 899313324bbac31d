"""hipcc under `crosswarp env` for real targets, on a machine that need not have ROCm."""

import re
import shutil
from pathlib import Path

import pytest
from support import crosswarp, write_tree

# Stands for the runtime of a machine with ROCm. It prints how the program's device code starts.
RUNTIME = r"""
#include <stdio.h>
void* __hipRegisterFatBinary(char** wrapper) { printf("%.24s ", wrapper[1]); return wrapper; }
void __hipUnregisterFatBinary(void) {}
void __hipRegisterFunction(void) {}
void __hipRegisterVar(void) {}
void __hipPushCallConfiguration(void) {}
void __hipPopCallConfiguration(void) {}
void hipLaunchKernel(void) {}
void hipDeviceSynchronize(void) {}
int hipMallocManaged(void) { return 100; }
"""


def build_runtime(side, folder):
    write_tree(side.folder, {"runtime.c": RUNTIME, "runtime.map": "hip_4.2 { global: *; };"})
    folder.mkdir(parents=True)
    library = folder / "libamdhip64.so.6"
    side.run(
        f"cc -shared -fPIC runtime.c -o '{library}' "
        "-Wl,-soname,libamdhip64.so.6,--version-script=runtime.map"
    )
    (folder / "libamdhip64.so").symlink_to(library.name)


def targets_in(path):
    return set(re.findall(r"hipv4-amdgcn-amd-amdhsa--(gfx\w+)", path.read_text("latin-1")))


def test_a_program_uses_rocm_where_it_is_and_says_when_it_is_not(gpu, tmp_path):
    if (gpu.root / "lib/libamdhip64.so").is_symlink():
        pytest.skip("ROCm is installed")
    gpu.hipcc("-DFACTOR=2 kernel.hip main.c -o app")
    without = gpu.attempt("./app", alone=True)
    assert without.returncode == 2 and "needs ROCm's libamdhip64.so.6" in without.stderr
    assert "hipLaunchKernel@hip_4.2" in gpu.run("nm -D app")

    build_runtime(gpu, tmp_path / "lib")
    output = gpu.run("./app", alone=True, env={"LD_LIBRARY_PATH": str(tmp_path / "lib")})
    assert output == "__CLANG_OFFLOAD_BUNDLE__ -1"


@pytest.mark.thorough
def test_the_command_line_overrides_the_targets(side):
    both = side("--arch", "gfx90a,gfx1100")
    assert both.run("rocm_agent_enumerator").split() == ["gfx90a", "gfx1100"]
    for flag, expected in [("native", {"gfx90a", "gfx1100"}), ("gfx942", {"gfx942"})]:
        both.hipcc(f"--offload-arch={flag} -DFACTOR=1 -c kernel.hip")
        assert targets_in(both.folder / "kernel.o") == expected


@pytest.mark.thorough
def test_relocatable_code_links_through_an_archive_or_a_device_link(gpu, tmp_path):
    gpu.hipcc("-fgpu-rdc -fPIC -c kernel.hip")
    gpu.hipcc("-fgpu-rdc -fPIC -DFACTOR=3 -c scale.hip")
    gpu.run("ar rc libparts.a kernel.o scale.o")
    gpu.hipcc("--device-link libparts.a -o device.o")
    build_runtime(gpu, tmp_path / "lib")
    for link in ["hipcc main.c -L. -lparts", "cc main.c libparts.a device.o -lamdhip64"]:
        gpu.run(link)
        assert targets_in(gpu.folder / "a.out") == {"gfx942"}
        output = gpu.run("./a.out", env={"LD_LIBRARY_PATH": str(tmp_path / "lib")})
        assert output == "__CLANG_OFFLOAD_BUNDLE__ -1"

    assert "undefined hidden symbol: scaled" in gpu.attempt("hipcc main.c kernel.o").stderr
    other = gpu.attempt("hipcc --offload-arch=gfx90a main.c libparts.a")
    assert "libparts.a(kernel.o) has code for gfx942, but not for gfx90a" in other.stderr


def test_objects_left_from_the_other_kind_of_target_are_refused(cpu, gpu):
    for compiler, linker, kind in [(cpu, gpu, "the emulator"), (gpu, cpu, "a GPU")]:
        compiler.hipcc("-DFACTOR=1 -c kernel.hip")
        result = linker.attempt("hipcc main.c kernel.o")
        assert result.returncode == 2 and f"kernel.o was compiled for {kind}" in result.stderr


def test_a_librarys_stub_has_its_soname_and_the_functions_of_its_headers(side, tmp_path):
    header = "#define DECLARE(x) x\nDECLARE(int) hipsparseCreate\r\n  (void**);\n"
    headers = write_tree(tmp_path / "amd", {"hipsparse/hipsparse.h": header})
    gpu = side("--library-headers", headers)
    source = "#include <hipsparse/hipsparse.h>\nint main(void) { return hipsparseCreate(0); }"
    write_tree(gpu.folder, {"sparse.c": source})
    gpu.hipcc("sparse.c -lhipsparse")
    assert "[libhipsparse.so.1]" in gpu.run("readelf -d a.out")


def test_an_installed_rocm_is_used_first_and_again_in_a_nested_env(side, gpu, hipcxx, tmp_path):
    rocm = tmp_path / "rocm 6"
    build_runtime(gpu, rocm / "lib")
    write_tree(rocm, {"bin/amdclang++": f'#!/bin/sh\nexec "{hipcxx[0]}" "$@"\n'})
    (rocm / "bin/amdclang++").chmod(0o755)
    (rocm / "include").mkdir()
    (rocm / "include/hip").symlink_to(gpu.root / "include/hip")
    (rocm / "amdgcn").symlink_to(gpu.root / "amdgcn")
    shutil.copy(gpu.root / "bin/.hipVersion", rocm / "bin")

    installed = side(env={"ROCM_PATH": str(rocm), "CROSSWARP_HIPCXX": ""})
    installed.hipcc("-DFACTOR=2 kernel.hip main.c")
    assert installed.run("./a.out", alone=True) == "__CLANG_OFFLOAD_BUNDLE__ -1"
    assert side(env=installed.variables).root == installed.root != gpu.root


def test_hipconfig_and_hipcc_describe_the_stand_in(gpu):
    assert Path(gpu.run("hipconfig --rocmpath")) == gpu.root
    assert (Path(gpu.run("hipconfig --hipclangpath")) / "clang++").is_file()
    assert gpu.run("hipconfig --platform") == "amd"
    assert re.match(r"HIP version: \d+\.\d+\.\d+\n.*clang version", gpu.run("hipcc --version"))
    assert gpu.attempt("hipconfig --colour").returncode == 2


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--arch", "sm_80"], "sm_80"),
        (["--arch", "cpu,gfx942"], "both the emulator and a GPU"),
        (["--arch", "cpu", "--wave", "16"], "waves of 16 lanes"),
        (["--memcheck"], "only the emulator"),
        (["--library-headers", "no-such-folder"], "no-such-folder"),
    ],
)
def test_wrong_targets_are_refused(options, complaint):
    result = crosswarp("env", *options, "--", "true")
    assert result.returncode == 2 and complaint in result.stderr
