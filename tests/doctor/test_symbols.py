"""Symbols and versions that do not resolve. The real loader confirms each verdict."""

import platform

import pytest

COMPLETE = "__nvJitLinkComplete_12_4"
OLD_ERROR = "_ZN3c105ErrorC2ENS_14SourceLocationESs"
NEW_ERROR = (
    "_ZN3c105ErrorC2ENS_14SourceLocationENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
)


def jit_link(clinic, path, symbols):
    return clinic.library(path, symbols, versions={"libnvJitLink.so.12": symbols})


@pytest.fixture
def sparse(clinic):
    """A module whose cuSPARSE finds a new nvJitLink through its RUNPATH, as in the wheels."""
    good = jit_link(
        clinic, clinic.site / "nvidia/nvjitlink/lib/libnvJitLink.so.12", ["old", COMPLETE]
    )
    clinic.package("nvidia-nvjitlink-cu12", "12.4.127", good)
    library = clinic.wheel(
        "nvidia-cusparse-cu12",
        "12.3.1",
        "cusparse/lib/libcusparse.so.12",
        calls=["old", COMPLETE],
        needs=[good],
        runpath="$ORIGIN/../../nvjitlink/lib",
    )
    return clinic.extension("fast/_C.so", needs=[library], runpath="$ORIGIN/../nvidia/cusparse/lib")


@pytest.mark.parametrize("variable", ["LD_LIBRARY_PATH", "LD_PRELOAD"])
def test_an_old_copy_that_a_variable_puts_first(clinic, sparse, variable):
    old = jit_link(
        clinic,
        "cuda 12.1/libnvJitLink.so.12" if variable != "LD_PRELOAD" else "old/libnvJitLink.so.12",
        ["old"],
    )
    clinic.variables[variable] = f"/kept:{old.parent}" if variable != "LD_PRELOAD" else str(old)
    assert f"undefined symbol: {COMPLETE}" in clinic.real_failure(sparse)
    words = (COMPLETE, old, variable, "nvidia-cusparse-cu12", "nvidia-nvjitlink-cu12")
    clinic.follow(clinic.doctor().only("library-shadowed", *words))
    assert clinic.variables.get(variable) == ("/kept" if variable != "LD_PRELOAD" else None)
    assert not clinic.real_failure(sparse)
    clinic.doctor().assert_healthy()


def test_an_entry_that_something_else_needs_is_kept(clinic, sparse):
    old = jit_link(clinic, "cuda/libnvJitLink.so.12", ["old"])
    needs = [
        clinic.site / "nvidia/cusparse/lib/libcusparse.so.12",
        clinic.library("cuda/libnppc.so.12"),
    ]
    module = clinic.extension("fast/_C.so", needs=needs, runpath="$ORIGIN/../nvidia/cusparse/lib")
    clinic.variables["LD_LIBRARY_PATH"] = str(old.parent)
    clinic.follow(clinic.doctor().only("library-shadowed", old))
    assert not clinic.real_failure(module)


def test_a_winner_that_has_everything_is_a_note(clinic, sparse):
    other = jit_link(clinic, "cuda/libnvJitLink.so.12", ["old", COMPLETE])
    assert not clinic.real_failure(sparse, LD_LIBRARY_PATH=other.parent)
    verdict = clinic.doctor(LD_LIBRARY_PATH=other.parent)
    verdict.assert_healthy()
    assert str(other) in verdict.notes("library-shadowed")[0]["message"]


def test_an_old_copy_that_loses_is_healthy(clinic, sparse):
    jit_link(clinic, "cuda/lib64/libnvJitLink.so.12", ["old"])
    assert not clinic.real_failure(sparse)
    clinic.doctor(CUDA_HOME=clinic.root / "cuda").assert_healthy()


def test_an_rpath_that_beats_the_good_copy(clinic):
    good = clinic.library("new/libnccl.so.2", ["ncclInit", "ncclCommRegister"])
    old = clinic.library("old/libnccl.so.2", ["ncclInit"])
    module = clinic.library(
        "libuser.so", calls=["ncclInit", "ncclCommRegister"], needs=[good], rpath=str(old.parent)
    )
    clinic.variables["LD_LIBRARY_PATH"] = str(good.parent)
    assert "undefined symbol: ncclCommRegister" in clinic.real_failure(module)
    clinic.follow(
        clinic.doctor(module).only("library-shadowed", "ncclCommRegister", "RPATH", old, good)
    )
    assert not clinic.real_failure(module)


def test_a_copy_that_is_already_loaded(clinic):
    old = clinic.library("old/libnccl.so.2", ["ncclInit"])
    good = clinic.library("new/libnccl.so.2", ["ncclInit", "ncclCommRegister"])
    user = clinic.library(
        "new/libuser.so", calls=["ncclCommRegister"], needs=[good], runpath="$ORIGIN"
    )
    top = clinic.library("libtop.so", needs=[old, user], runpath="$ORIGIN/old:$ORIGIN/new")
    assert "undefined symbol" in clinic.real_failure(top)
    clinic.doctor(top).only("library-shadowed", "already loaded", old, good, user)


def test_a_copy_with_only_some_of_the_symbols_is_no_cure(clinic):
    full = clinic.absent("libnccl.so.2", ["ncclA", "ncclB", "ncclC"])
    clinic.library("old/libnccl.so.2", ["ncclA"])
    clinic.library("newer/libnccl.so.2", ["ncclA", "ncclB"])
    module = clinic.library(
        "libuser.so",
        calls=["ncclA", "ncclB", "ncclC"],
        needs=[full],
        runpath="$ORIGIN/old:$ORIGIN/newer",
    )
    clinic.doctor(module).only("symbol-missing", "ncclB", "ncclC", "old/libnccl.so.2")


VERSIONS = {"KIT_3.4.9": ["nine"], "KIT_3.4.29": ["older"], "KIT_3.4.32": ["newer"]}


def versioned_user(clinic):
    built_with = clinic.absent("libkit.so.6", ["nine", "older", "newer"], versions=VERSIONS)
    return clinic.library(
        "libuser.so", calls=["older", "newer"], needs=[built_with], runpath="$ORIGIN/lib"
    )


def test_a_missing_version_gives_the_newest_defined(clinic):
    user = versioned_user(clinic)
    old = clinic.library(
        "lib/libkit.so.6", ["nine", "older"], versions=dict(list(VERSIONS.items())[:2])
    )
    assert "version `KIT_3.4.32' not found" in clinic.real_failure(user)
    clinic.doctor(user).only("symbol-version-missing", user, old, "KIT_3.4.32", "is KIT_3.4.29")

    clinic.library("conda/lib/libkit.so.6", ["nine", "older", "newer"], versions=VERSIONS)
    verdict = clinic.doctor(user, CONDA_PREFIX=clinic.root / "conda")
    clinic.follow(verdict.only("library-shadowed", "KIT_3.4.32"))
    assert not clinic.real_failure(user)


def test_a_provider_with_no_versions_is_healthy(clinic):
    user = versioned_user(clinic)
    clinic.library("lib/libkit.so.6", ["older", "newer"], calls=["getpid"])
    assert not clinic.real_failure(user)
    clinic.doctor(user).assert_healthy()


def test_a_newer_glibc_is_never_to_be_installed(clinic):
    future = clinic.absent("libm.so.6", ["later"], versions={"GLIBC_2.99": ["later"]})
    program = clinic.program("app", ["later"], [future])
    assert "GLIBC_2.99" in clinic.real_failure(program)
    assert "never replace glibc" in clinic.doctor(program).only(
        "symbol-version-missing", "GLIBC_2.99"
    )


def test_a_link_to_another_major_is_to_be_removed(clinic):
    wanted = clinic.absent("libcublas.so.11", ["gemm"], versions={"libcublas.so.11": ["gemm"]})
    present = clinic.library(
        "lib/libcublas.so.12", ["gemm"], versions={"libcublas.so.12": ["gemm"]}
    )
    present.with_name("libcublas.so.11").symlink_to(present)
    program = clinic.program("app", ["gemm"], [wanted], runpath="$ORIGIN/lib")
    assert "not found" in clinic.real_failure(program)
    assert clinic.doctor(program).only("symbol-version-missing").startswith("remove the link")


@pytest.mark.parametrize(
    ("wanted", "present", "flag"),
    [
        (OLD_ERROR, NEW_ERROR, "ABI=1"),
        (NEW_ERROR, OLD_ERROR, "ABI=0"),
        ("_ZN3c104nameEv", "_ZN3c104nameB5cxx11Ev", "ABI=1"),
        ("_Z4walkRSt4listIiSaIiEE", "_Z4walkRNSt7__cxx114listIiSaIiEEE", "ABI=1"),
    ],
)
def test_the_other_string_abi(clinic, wanted, present, flag):
    core = clinic.library(clinic.site / "core/libc10.so", [present])
    module = clinic.extension("flash/_C.so", [wanted], [core], runpath="$ORIGIN/../core")
    assert f"undefined symbol: {wanted}" in clinic.real_failure(module)
    assert flag in clinic.doctor().only("cxx-abi-mismatch", module, core, wanted)


def test_both_abis_in_one_process_are_healthy(clinic):
    core = clinic.library(clinic.site / "core/libc10.so", [OLD_ERROR, NEW_ERROR])
    module = clinic.extension(
        "flash/_C.so", [OLD_ERROR, NEW_ERROR], [core], runpath="$ORIGIN/../core"
    )
    assert not clinic.real_failure(module)
    clinic.doctor().assert_healthy()


def test_a_changed_signature_is_demangled_and_its_provider_named(clinic):
    # The same function's other constructor demangles alike, and is no twin.
    core = clinic.library(clinic.site / "torch/lib/libc10.so", [OLD_ERROR.replace("C2", "C1")])
    other = clinic.library(clinic.site / "torch/lib/libtorch.so", ["_ZN5torch4initEv"])
    clinic.package("torch", "2.5.1", core, other)
    module = clinic.extension(
        "flash/_C.so", [OLD_ERROR], [other, core], runpath="$ORIGIN/../torch/lib"
    )
    clinic.package("flash-attn", "2.6.3", module, requires=["torch==2.4.0"])
    assert "undefined symbol" in clinic.real_failure(module)
    fix = clinic.doctor().only(
        "symbol-missing", "c10::Error::Error(", f"expected of {core}", "flash-attn"
    )
    assert fix.endswith("pip install flash-attn torch==2.5.1")


def test_a_function_that_binds_late_is_a_warning(clinic):
    program = clinic.program(
        "app", ["later"], [clinic.absent("libkit.so", ["later"])], runpath="$ORIGIN"
    )
    clinic.library("libkit.so")
    assert "undefined symbol: later" in clinic.real_failure(program)
    clinic.doctor(program).only("symbol-missing", "later", severity="warning")
    clinic.doctor(program, LD_BIND_NOW=1).only("symbol-missing", "later")


def test_weak_symbols_and_pythons_are_healthy(clinic):
    runtime = clinic.library(clinic.site / "libcudart.so.12")
    weak = "extern int maybe __attribute__((weak)); int *where = &maybe;"
    module = clinic.extension(
        "_C.so", ["PyErr_Clear", "_Py_Dealloc"], [runtime], runpath="$ORIGIN", source=weak
    )
    assert not clinic.real_failure(module)
    clinic.doctor().assert_healthy()
    (clinic.env / "bin/python").unlink()
    clinic.doctor(module).assert_healthy()


def test_an_executable_stack_is_judged_as_this_glibc_does(clinic):
    library = clinic.library("libctranslate.so", flags=["-Wl,-z,execstack"])
    program = clinic.program("app", needs=[library], runpath="$ORIGIN")
    assert not clinic.real_failure(program)
    clinic.doctor(program).assert_healthy()
    if tuple(map(int, platform.libc_ver()[1].split("."))) >= (2, 41):
        assert "executable stack" in clinic.real_failure(library)
        clinic.doctor(library).only("executable-stack", library)
    else:
        assert not clinic.real_failure(library)
        clinic.doctor(library).assert_healthy()


def bundling_module(clinic, name, symbols, calls, soname="libnccl.so.2"):
    library = clinic.library(clinic.site / name / soname, symbols)
    return clinic.extension(f"{name}/_C.so", calls, [library], runpath="$ORIGIN")


def test_two_modules_that_work_in_one_order(clinic):
    old = bundling_module(clinic, "elder", ["ncclInit"], ["ncclInit"])
    new = bundling_module(clinic, "younger", ["ncclInit", "ncclMemFree"], ["ncclMemFree"])
    assert "undefined symbol: ncclMemFree" in clinic.real_failure(old, new)
    words = (old, new, "ncclMemFree", "elder/libnccl.so.2", "younger/libnccl.so.2")
    fix = clinic.doctor().only("load-order-conflict", *words, severity="warning")
    assert fix == "import younger._C before elder._C"
    assert not clinic.real_failure(new, old)


@pytest.mark.parametrize(
    ("calls", "soname"), [("ncclInit", "libnccl.so.2"), ("ncclMemFree", "libnccl-1a2b3c4d.so.2")]
)
def test_copies_that_serve_both_or_are_renamed_are_healthy(clinic, calls, soname):
    old = bundling_module(clinic, "elder", ["ncclInit"], ["ncclInit"])
    new = bundling_module(clinic, "younger", ["ncclInit", "ncclMemFree"], [calls], soname)
    assert not clinic.real_failure(old, new) and not clinic.real_failure(new, old)
    clinic.doctor().assert_healthy()
