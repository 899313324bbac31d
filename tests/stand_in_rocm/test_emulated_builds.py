"""hipcc under `crosswarp env --arch cpu`. The sample prints its wave size times FACTOR."""

import shutil

import pytest
from support import write_tree

UNITS = "-fPIC -fgpu-rdc -c kernel.hip", "-fPIC -fgpu-rdc -DFACTOR=3 -c scale.hip"


def test_one_call_makes_a_program_that_runs_alone(side):
    for wave in (32, 64):
        emulated = side("--arch", "cpu", "--wave", str(wave))
        emulated.hipcc("-DFACTOR=2 kernel.hip main.c -MMD -o app")
        assert emulated.run("./app", alone=True) == str(2 * wave)


@pytest.mark.thorough
def test_all_of_hips_header_serves_a_cpp_file_whatever_gpu_the_build_names(cpu):
    source = """#include <hip/hip_runtime.h>
__global__ void greet() { printf("%d", warpSize); }
int main() { greet<<<1, 1>>>(); return hipDeviceSynchronize(); }
"""
    write_tree(cpu.folder, {"greet.cpp": source})
    cpu.run("hipcc --offload-arch=gfx1100 greet.cpp")
    assert cpu.run("./a.out", alone=True) == "64"


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_host_compiler_links_an_archive(cpu, linker):
    if not shutil.which(f"ld.{linker}"):
        pytest.skip(f"no ld.{linker}")
    cpu.hipcc("-DFACTOR=2 -fPIC -c kernel.hip")
    cpu.run("ar rc libkernel.a kernel.o")
    cpu.run(f"cc -fuse-ld={linker} main.c -L. -lkernel -lamdhip64 -o app")
    assert cpu.run("./app", alone=True) == "128"


@pytest.mark.thorough
def test_relocatable_code_links_in_every_arrangement(cpu):
    for unit in UNITS:
        cpu.hipcc(unit)
    cpu.run("ar rc libscale.a scale.o")
    cpu.run("ar rcT libthin.a kernel.o scale.o")
    cpu.run("ld -r kernel.o scale.o -o both.o")
    cpu.hipcc("--device-link kernel.o libscale.a -o device.o")
    cpu.hipcc("-shared -Wl,--whole-archive,libthin.a,--no-whole-archive -o libparts.so")
    write_tree(cpu.folder, {"inputs.rsp": "both.o\r\n-o 'app'"})
    for link in [
        "hipcc main.c kernel.o scale.o -L . -l scale libscale.a -o app",
        "hipcc main.c @inputs.rsp",
        "hipcc -fgpu-rdc main.c device.o libthin.a -o app",
        "cc main.c kernel.o device.o -lamdhip64 -o app",
        "cc main.c ./libparts.so -o app",
    ]:
        cpu.run(link)
        assert cpu.run("./app", alone=True) == "192", link
    forgotten = cpu.attempt("cc main.c kernel.o scale.o -lamdhip64")
    assert "__hip_fatbin" in forgotten.stderr


@pytest.mark.thorough
def test_two_objects_of_one_source_keep_their_own_device_variables(cpu):
    main = """#include <stdio.h>
int first(int), second(int);
int main(void) { first(0); printf("%d", first(0)); printf(" %d", second(0)); }
"""
    write_tree(cpu.folder, {"two.c": main})
    for name in ("first", "second"):
        cpu.hipcc(f"-DFACTOR=1 -DNAME={name} -c kernel.hip -o {name}.o")
    cpu.hipcc("two.c first.o second.o")
    assert cpu.run("./a.out") == "65 64"


def test_a_program_built_to_check_memory_does_so_alone(side):
    checked = side("--arch", "cpu", "--memcheck")
    checked.hipcc("-DFACTOR=1 kernel.hip main.c")
    assert checked.run("./a.out", alone=True) == "64"
    fault = checked.attempt("./a.out 1", alone=True)
    assert fault.returncode != 0 and "kernel.hip:12" in fault.stderr


def test_a_program_loads_a_module_at_its_own_wave_size(side):
    files = {
        "module.hip": """extern "C" __attribute__((global)) void size(int* out) {
  *out = __builtin_amdgcn_wavefrontsize();
}""",
        "load.cpp": """#include "light.h"
int main() {
  hipModule_t module; hipFunction_t size; int* out; void* arguments[] = {&out};
  if (hipMallocManaged(&out, 4) || hipModuleLoad(&module, "size.co") ||
      hipModuleGetFunction(&size, module, "size") ||
      hipModuleLaunchKernel(size, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0) || hipDeviceSynchronize())
    return 1;
  printf("%d", *out);
}""",
    }
    narrow = side("--arch", "cpu", "--wave", "32")
    write_tree(narrow.folder, files)
    narrow.hipcc("--genco module.hip -o size.co")
    narrow.hipcc("-x c++ load.cpp")
    assert narrow.run("./a.out", alone=True) == "32"


def test_blas_runs_and_a_library_that_the_emulator_lacks_says_so(side, tmp_path):
    headers = write_tree(tmp_path / "amd", {"hipfft/hipfft.h": "int hipfftCreate(void**);\n"})
    emulated = side("--arch", "cpu", "--library-headers", headers)
    source = """#include <hipblas/hipblas.h>
#include <hipfft/hipfft.h>
#include <stdio.h>
int main(void) {
  hipblasHandle_t handle;
  printf("%d", hipblasCreate(&handle));
  return hipfftCreate(0);
}"""
    write_tree(emulated.folder, {"fft.c": source})
    emulated.hipcc("fft.c -lhipblas -lhipfft -lhipfft")
    result = emulated.attempt("./a.out", alone=True)
    assert (result.returncode, result.stdout) == (2, "0")
    assert "hipfft, which the emulator does not have" in result.stderr


def test_the_dependency_file_names_the_object_and_only_what_the_source_reads(cpu):
    (cpu.folder / "out").mkdir()
    cpu.hipcc("-DFACTOR=1 -MMD -c kernel.hip -o out/k.o")
    assert (cpu.folder / "out/k.d").read_text().split() == ["out/k.o:", "kernel.hip", "light.h"]


def test_an_error_in_either_pass_names_the_line_and_leaves_no_object(cpu):
    for test in ("#ifdef", "#ifndef"):
        write_tree(cpu.folder, {"bad.hip": f"{test} __HIP_DEVICE_COMPILE__\n#error no\n#endif\n"})
        result = cpu.attempt("hipcc -nogpuinc -c bad.hip")
        assert result.returncode == 1 and "bad.hip:2:2: error: no" in result.stderr
        assert not (cpu.folder / "bad.o").exists()


def test_a_probe_may_read_standard_input_and_write_to_a_pipe(cpu):
    source = (cpu.folder / "scale.hip").read_text()
    written = cpu.hipcc("-DFACTOR=1 -I. -x hip -c - -o -", input=source, errors="replace")
    assert written.startswith("\x7fELF") and not (cpu.folder / "-").exists()


@pytest.mark.thorough
def test_ccache_tells_targets_apart_and_gives_back_working_objects(side, tmp_path):
    if not shutil.which("ccache"):
        pytest.skip("no ccache")
    cache = {"CCACHE_DIR": str(tmp_path / "ccache")}
    for wave in (64, 32, 64):
        emulated = side("--arch", "cpu", "--wave", str(wave), env=cache)
        emulated.run("ccache amdclang++ -nogpuinc -DFACTOR=1 -x hip -c kernel.hip -o kernel.o")
        emulated.hipcc("main.c kernel.o")
        assert emulated.run("./a.out", alone=True) == str(wave)
    counts = dict(line.split() for line in emulated.run("ccache --print-stats").splitlines())
    assert int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]) == 1
