"""Libraries that the loader does not find or cannot read. The real loader confirms each verdict."""

import shutil

import pytest
from support import write_tree

NOT_FOUND = "cannot open shared object file"


def test_wheels_off_the_path_are_one_finding_whose_fix_covers_their_own_needs(clinic):
    link = clinic.wheel("nvidia-nvjitlink-cu12", "12.4.127", "nvjitlink/lib/libnvJitLink.so.12")
    sparse = clinic.wheel(
        "nvidia-cusparse-cu12", "12.3.1", "cusparse/lib/libcusparse.so.12", ["sparse"], needs=[link]
    )
    runtime = clinic.wheel(
        "nvidia-cuda-runtime-cu12", "12.4.127", "cuda_runtime/lib/libcudart.so.12"
    )
    module = clinic.extension("fast/_C.so", ["sparse"], [sparse, runtime])
    clinic.package("Fast_Ops", "1.0", module)

    assert NOT_FOUND in clinic.real_failure(module)
    words = (module, sparse, runtime, "Fast_Ops", "nvidia-cusparse-cu12", "crosswarp.preload()")
    clinic.follow(clinic.doctor().only("library-not-on-path", *words))
    assert not clinic.real_failure(module)
    clinic.doctor().assert_healthy()


def test_a_runpath_that_reaches_the_wheels_is_healthy(clinic):
    runtime = clinic.wheel(
        "nvidia-cuda-runtime-cu12", "12.4.127", "cuda_runtime/lib/libcudart.so.12"
    )
    module = clinic.extension(
        "fast/_C.so", needs=[runtime], runpath="$ORIGIN/../nvidia/cuda_runtime/lib"
    )
    assert not clinic.real_failure(module)
    clinic.doctor().assert_healthy()


@pytest.mark.parametrize("tag", ["rpath", "runpath"])
def test_only_an_rpath_is_inherited(clinic, tag):
    inner = clinic.library("lib/libinner.so.1")
    outer = clinic.library("lib/libouter.so.1", needs=[inner])
    program = clinic.program("app", needs=[outer], **{tag: "$ORIGIN/lib"})
    if tag == "rpath":
        assert not clinic.real_failure(program)
        clinic.doctor(program).assert_healthy()
    else:
        assert NOT_FOUND in clinic.real_failure(program)
        clinic.doctor(program).only("library-not-on-path", outer, inner, program)


@pytest.mark.parametrize("place", ["CUDA_HOME", "ROCM_PATH", "CONDA_PREFIX", "/usr/local"])
def test_toolkits_are_known_places(clinic, place):
    prefix = (
        clinic.machine / "usr/local/cuda-12.4" if place[0] == "/" else clinic.root / "it's a kit"
    )
    library = clinic.library(prefix / "lib64/libcufft.so.11")
    program = clinic.program("app", needs=[library])
    variables = {} if place[0] == "/" else {place: prefix}
    clinic.follow(clinic.doctor(program, **variables).only("library-not-on-path", library))
    assert not clinic.real_failure(program)


def test_a_stub_is_not_offered_as_the_library(clinic):
    stub = clinic.library("cuda/lib64/stubs/libcufft.so.11")
    (clinic.root / "cuda/lib64/libcufft.so.11").symlink_to(stub)
    program = clinic.program("app", needs=[stub])
    clinic.doctor(program, CUDA_HOME=clinic.root / "cuda").only("library-missing", "libcufft.so.11")


def test_a_library_whose_soname_link_is_missing(clinic):
    library = clinic.library("lib/libnccl.so.2.21.5", soname="libnccl.so.2")
    program = clinic.program("app", needs=[library], runpath="$ORIGIN/lib")
    assert NOT_FOUND in clinic.real_failure(program)
    clinic.follow(clinic.doctor(program).only("library-not-on-path", library))
    assert not clinic.real_failure(program)


def test_a_package_that_calls_cdll_may_find_its_libraries(clinic):
    runtime = clinic.wheel(
        "nvidia-cuda-runtime-cu12", "12.4.127", "cuda_runtime/lib/libcudart.so.12"
    )
    clinic.extension("fast/_C.so", needs=[runtime])
    write_tree(clinic.site, {"fast/__init__.py": "import ctypes\nctypes.CDLL(found)\n"})
    clinic.doctor().only("library-not-on-path", runtime, severity="warning")


def test_another_major_names_the_environments_copy(clinic):
    present = clinic.wheel("nvidia-cublas-cu12", "12.4.5.8", "cublas/lib/libcublasLt.so.12")
    clinic.library("cuda/lib64/libcublasLt.so.13")
    module = clinic.extension("fast/_C.so", needs=[clinic.absent("libcublasLt.so.11")])
    assert NOT_FOUND in clinic.real_failure(module)
    fix = clinic.doctor(CUDA_HOME=clinic.root / "cuda").only(
        "library-wrong-major", "libcublasLt.so.11", present, "nvidia-cublas-cu12", "CUDA 12"
    )
    assert fix == f"{clinic.env}/bin/python -m pip install nvidia-cublas-cu11"


def test_majors_side_by_side_are_healthy(clinic):
    modules = []
    for major in (11, 12):
        library = clinic.wheel(
            f"nvidia-cublas-cu{major}", f"{major}.4", f"cublas/lib/libcublas.so.{major}"
        )
        modules.append(
            clinic.extension(f"p{major}/_C.so", needs=[library], runpath=str(library.parent))
        )
    assert not clinic.real_failure(*modules)
    clinic.doctor().assert_healthy()


def test_a_missing_library_hides_its_symbols_and_names_its_wheel(clinic):
    needs = [clinic.absent("libcudnn.so.8", ["cudnnCreate"]), clinic.absent("libcublas.so.11")]
    module = clinic.extension("fast/_C.so", ["cudnnCreate"], needs)
    assert NOT_FOUND in clinic.real_failure(module)
    fix = clinic.doctor().only("library-missing", module, "libcudnn.so.8", "libcublas.so.11")
    assert fix.endswith("pip install 'nvidia-cudnn-cu11==8.*' nvidia-cublas-cu11")


def test_two_packages_that_miss_one_library_are_one_finding(clinic):
    needs = [clinic.absent("libnccl.so.2")]
    modules = [clinic.extension(f"{name}/_C.so", needs=needs) for name in ("one", "two")]
    clinic.doctor().only("library-missing", *modules)


def test_a_copy_for_another_cpu_is_mentioned_and_not_offered(clinic):
    library = clinic.library("lib/libcufft.so.11")
    program = clinic.program("app", needs=[library], runpath="$ORIGIN/lib")
    content = library.read_bytes()
    library.write_bytes(content[:18] + (243).to_bytes(2, "little") + content[20:])  # RISC-V
    assert NOT_FOUND in clinic.real_failure(program)
    clinic.doctor(program).only("library-missing", library)


def test_a_preload_that_is_missing_is_a_warning(clinic):
    program = clinic.program("app")
    assert not clinic.real_failure(program, LD_PRELOAD="libgone.so")
    verdict = clinic.doctor(program, LD_PRELOAD="libgone.so")
    verdict.only("library-missing", "LD_PRELOAD", "libgone.so", severity="warning")


def test_only_modules_that_use_a_gpu_are_examined(clinic):
    clinic.extension("web/_curl.so", needs=[clinic.absent("libcurl.so.99")])
    # As bitsandbytes does, it ships a library for each CUDA and opens one of them.
    clinic.library(
        clinic.site / "bits/libbits_cuda118.so", needs=[clinic.absent("libcudart.so.11.0")]
    )
    clinic.doctor().assert_healthy()


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[:40],
        lambda whole: whole[: len(whole) // 3],
        lambda whole: b"version https://git-lfs.example/spec/v1\n" * 4,
    ],
    ids=["empty", "header", "segments", "text"],
)
def test_a_damaged_library_is_named_with_its_package(clinic, damage):
    library = clinic.wheel("nvidia-cublas-cu12", "12.4.5.8", "cublas/lib/libcublas.so.12", ["gemm"])
    modules = [
        clinic.extension(f"{name}/_C.so", ["gemm"], [library], runpath=str(library.parent))
        for name in ("one", "two")
    ]
    library.write_bytes(damage(library.read_bytes()))
    assert clinic.real_failure(modules[0])
    fix = clinic.doctor().only(
        "library-corrupt", library, "nvidia-cublas-cu12", modules[0], "RUNPATH"
    )
    assert "pip install --force-reinstall --no-deps nvidia-cublas-cu12==12.4.5.8" in fix


def test_a_changed_hash_and_an_unused_linker_script_are_healthy(clinic):
    library = clinic.wheel("nvidia-cublas-cu12", "12.4.5.8", "cublas/lib/libcublas.so.12")
    module = clinic.extension("fast/_C.so", needs=[library], runpath=str(library.parent))
    library.write_bytes(library.read_bytes() + b"patched")
    library.with_name("libcublas.so").write_text("INPUT(libcublas.so.12)\n")
    assert not clinic.real_failure(module)
    clinic.doctor().assert_healthy()


def test_a_damaged_module_of_a_gpu_package(clinic):
    library = clinic.library(clinic.site / "fast/libcudart.so.12")
    module = clinic.extension("fast/_C.abi3.so", needs=[library], runpath="$ORIGIN")
    other = shutil.copy(module, clinic.site / "plain.abi3.so")
    clinic.package("fast", "1.0", library, module)
    for file in (module, other):
        file.write_bytes(file.read_bytes()[:900])
    verdict = clinic.doctor()
    verdict.only("library-corrupt", module)
    assert any(str(other) in note["message"] for note in verdict.notes("not-checked"))
