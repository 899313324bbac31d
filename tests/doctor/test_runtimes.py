"""cuDNN's parts, duplicate runtimes, and rocBLAS's kernel files."""

import os

import pytest
from support import write_tree

PARTS = [
    "graph",
    "ops",
    "cnn",
    "adv",
    "heuristic",
    "engines_precompiled",
    "engines_runtime_compiled",
]

# Like cuDNN's front, it opens a part by name from inside the library.
FRONT = """#include <dlfcn.h>
int part_version(const char *name) {
  void *part = dlopen(name, RTLD_NOW);
  return part ? ((int (*)(void))dlsym(part, "version"))() : -1;
}"""


def install_cudnn(clinic, folder, version, parts=PARTS, *, in_names=False):
    """The front first. Each part returns the minor version; `in_names` spells it in file names."""
    source = f"int version(void) {{ return {version.split('.')[1]}; }}"
    files = []
    for stem in ["libcudnn", *(f"libcudnn_{part}" for part in parts)]:
        soname = f"{stem}.so.9"
        name = f"{stem}.so.{version}" if in_names else soname
        needs = files[1:2] if stem == "libcudnn_ops" and "graph" in parts else []
        text = FRONT if stem == "libcudnn" else source
        clinic.library(folder / name, needs=needs, soname=soname, source=text, runpath="$ORIGIN")
        if in_names:
            (clinic.root / folder / soname).symlink_to(name)
        files.append(clinic.root / folder / soname)
    return files


def cudnn_user(clinic, parts=PARTS):
    files = install_cudnn(clinic, clinic.site / "nvidia/cudnn/lib", "9.1.0", parts)
    clinic.package("nvidia-cudnn-cu12", "9.1.0.70", *files)
    return clinic.extension("fast/_C.so", needs=files[:1], rpath="$ORIGIN/../nvidia/cudnn/lib")


def real_part_is(clinic, module, part, minor):
    call = f"ctypes.CDLL({str(module)!r}).part_version(b'libcudnn_{part}.so.9')"
    return not clinic.python_failure(f"import ctypes; assert {call} == {minor}")


@pytest.mark.parametrize(("part", "severity"), [("graph", "error"), ("adv", "warning")])
def test_a_part_that_is_missing(clinic, part, severity):
    module = cudnn_user(clinic, [each for each in PARTS if each != part])
    assert real_part_is(clinic, module, part, -1)
    clinic.doctor().only(
        "cudnn-part-missing", f"libcudnn_{part}.so.9", "nvidia-cudnn-cu12", severity=severity
    )


def test_a_part_that_its_record_lists_is_the_packages_fault(clinic):
    cudnn_user(clinic)
    clinic.doctor().assert_healthy()
    (clinic.site / "nvidia/cudnn/lib/libcudnn_graph.so.9").unlink()
    clinic.doctor().only("package-files-missing", "libcudnn_graph.so.9")


def test_parts_of_another_release(clinic):
    module = cudnn_user(clinic)
    other = install_cudnn(clinic, clinic.root / "system", "9.8.0", in_names=True)
    clinic.variables["LD_LIBRARY_PATH"] = str(other[0].parent)
    assert real_part_is(clinic, module, "graph", 8)
    clinic.follow(
        clinic.doctor().only("cudnn-parts-mixed", "9.1.0", "9.8.0", other[1], "LD_LIBRARY_PATH")
    )
    assert real_part_is(clinic, module, "graph", 1)
    clinic.doctor().assert_healthy()


def test_parts_of_the_same_or_an_unknown_release(clinic):
    cudnn_user(clinic)
    same = install_cudnn(clinic, clinic.root / "same", "9.1.0", in_names=True)
    clinic.doctor(LD_LIBRARY_PATH=same[0].parent).assert_healthy()
    unknown = install_cudnn(clinic, clinic.root / "unknown", "9.8.0")
    clinic.doctor(LD_LIBRARY_PATH=unknown[0].parent).only(
        "cudnn-parts-mixed", "unknown", severity="warning"
    )


def test_a_part_that_cudnn_can_do_without_must_still_be_its_own(clinic):
    files = install_cudnn(clinic, clinic.site / "nvidia/cudnn/lib", "9.20.0")
    clinic.package("nvidia-cudnn-cu13", "9.20.0.48", *files)
    clinic.extension("fast/_C.so", needs=files[:1], rpath="$ORIGIN/../nvidia/cudnn/lib")
    clinic.doctor().assert_healthy()
    part = clinic.library("system/libcudnn_engines_tensor_ir.so.9.23.0")
    part.with_name("libcudnn_engines_tensor_ir.so.9").symlink_to(part)
    clinic.doctor(LD_LIBRARY_PATH=part.parent).only("cudnn-parts-mixed", "tensor_ir", "9.23.0")


def test_two_cuda_runtimes(clinic):
    old, new = (clinic.library(f"libcudart.so.{suffix}") for suffix in ("11.0", "12"))
    middle = clinic.library("libmiddle.so", needs=[old], runpath="$ORIGIN")
    program = clinic.program("app", needs=[new, middle], runpath="$ORIGIN")
    clinic.doctor(program).only("runtime-duplicated", old, new, middle, severity="warning")

    renamed = clinic.library("libcudart-1a2b3c4d.so.12")
    clinic.doctor(clinic.program("fine", needs=[new, renamed], runpath="$ORIGIN")).assert_healthy()


def test_two_hip_runtimes_unless_they_are_one_file(clinic):
    bundled, system = clinic.library("libamdhip64.so"), clinic.library("libamdhip64.so.6")
    program = clinic.program("app", needs=[bundled, system], runpath="$ORIGIN")
    clinic.doctor(program).only("runtime-duplicated", bundled, system, severity="warning")
    bundled.unlink()
    os.link(system, bundled)
    clinic.doctor(program).assert_healthy()


def test_cudnn_frontend_with_two_runtimes_in_reach(clinic):
    runtime = clinic.wheel("nvidia-cuda-runtime", "13.0.96", "cu13/lib/libcudart.so.13")
    clinic.extension("fast/_C.so", needs=[runtime], runpath=str(runtime.parent))
    clinic.variables["LD_LIBRARY_PATH"] = str(clinic.library("cuda/libcudart.so.12").parent)
    clinic.doctor().assert_healthy()
    clinic.package("nvidia-cudnn-frontend", "1.18.0")
    renamed = clinic.library(clinic.site / "codec/libcudart-c64a25f3.so.12")
    clinic.extension("codec/_C.so", needs=[renamed], runpath="$ORIGIN")
    clinic.doctor(LD_LIBRARY_PATH=runtime.parent).assert_healthy()
    fix = clinic.doctor().only("runtime-duplicated", runtime, "libcudart.so.12", severity="warning")
    assert fix == "export CUDNN_FRONTEND_CUDART_LIB_NAME=libcudart.so.13"
    clinic.follow(fix)
    clinic.doctor().assert_healthy()


def test_rocblas_without_kernels_for_the_gpu(clinic):
    needs = [clinic.library("rocm/librocblas.so.4"), clinic.library("rocm/libhipblaslt.so.0")]
    program = clinic.program("app", needs=needs, runpath="$ORIGIN/rocm")
    names = [
        "TensileLibrary_lazy_gfx1030.dat",
        "Kernels.so-000-gfx90a-xnack-.hsaco",
        "fallback.dat",
    ]
    write_tree(clinic.root / "rocm/rocblas/library", dict.fromkeys(names, ""))
    write_tree(clinic.root, {"rocm/hipblaslt/library/gfx942.co": "", "more/lazy_gfx1100.dat": ""})

    verdict = clinic.doctor("--arch", "gfx90a:xnack-", program)
    verdict.assert_healthy()
    assert "libhipblaslt" in verdict.notes("kernel-data-missing")[0]["message"]
    assert "HSA_OVERRIDE" not in clinic.doctor("--arch", "gfx908", program).only(
        "kernel-data-missing"
    )
    clinic.doctor(
        "--arch", "gfx1100", program, ROCBLAS_TENSILE_LIBPATH=clinic.root / "more"
    ).assert_healthy()
    fix = clinic.doctor("--arch", "gfx1031", program).only(
        "kernel-data-missing", "gfx1031", "gfx1030 and gfx90a"
    )
    assert fix == "export HSA_OVERRIDE_GFX_VERSION=10.3.0"
    clinic.follow(fix)
    clinic.doctor("--arch", "gfx1031", program).assert_healthy()
