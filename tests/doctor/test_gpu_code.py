"""Code for the GPU, and PTX for the driver."""

import pytest
from binary.containers import fatbin, kernels, section
from support import write_tree

pytestmark = pytest.mark.sanitize

NEW_DRIVER = ("--driver", "580.65.06")


def package_with(clinic, name="fast", **modules):
    """Each keyword is a module, and its value the source of its GPU code."""
    files = [clinic.extension(f"{name}/{each}.so", source=code) for each, code in modules.items()]
    clinic.package(name, "1.0", *files)
    return files


@pytest.mark.parametrize(
    ("targets", "unsuited", "suited"),
    [
        (["sm_75", "sm_80"], "sm_90", "sm_89"),
        (["sm_86"], "sm_80", "sm_86"),
        (["sm_80"], "sm_87", "sm_86"),
        (["sm_90", "compute_90:8.7"], "sm_80", "sm_120"),
        (["sm_90a", "compute_90a:8.7"], "sm_100", "sm_90"),
        (["sm_100f"], "sm_120", "sm_103"),
        (["sm_80", "lto_90"], "sm_90", "sm_80"),
        (["gfx90a", "gfx1100"], "gfx942", "gfx90a:xnack+"),
        (["gfx90a:xnack-"], "gfx90a:xnack+", "gfx90a"),
        (["gfx942:sramecc+"], "gfx942:sramecc-", "gfx942:sramecc+:xnack-"),
        (["gfx11-generic"], "gfx1200", "gfx1151"),
    ],
)
def test_a_gpu_that_no_code_suits(clinic, targets, unsuited, suited):
    [module] = package_with(clinic, _C=kernels(*targets))
    names = [each if "gfx" in each else each.split(":")[0] for each in targets]
    verdict = clinic.doctor("--arch", unsuited, *NEW_DRIVER)
    fix = verdict.only("gpu-code-missing", module, "fast 1.0", unsuited, *names)
    assert unsuited.split(":")[0] in fix
    clinic.doctor("--arch", suited, *NEW_DRIVER).assert_healthy()


def test_the_file_is_judged_whole_and_cubins_with_no_kernel_do_not_count(clinic):
    linked = fatbin("sm_75", has_kernel=False)
    package_with(clinic, _C=section(".nv_fatbin", linked + fatbin("sm_80") + fatbin("sm_90")))
    package_with(clinic, "hostonly", _C=section(".nv_fatbin", linked))
    clinic.doctor("--arch", "sm_90").assert_healthy()
    clinic.doctor("--arch", "sm_75").only("gpu-code-missing", "it has sm_80 and sm_90.")


def test_one_finding_covers_a_package_and_the_libraries_that_it_brings(clinic):
    blas = clinic.wheel(
        "nvidia-cublas", "13.1", "cu13/lib/libcublas.so.13", source=kernels("sm_75")
    )
    core = clinic.library(clinic.site / "torch/lib/libtorch_cuda.so", source=kernels("sm_80"))
    module = clinic.extension("torch/_C.so", needs=[core], rpath="$ORIGIN/lib")
    # torch opens the wheels by their paths, so nothing of its own need name them.
    first = clinic.library(clinic.site / "torch/lib/libtorch_global_deps.so", needs=[blas])
    clinic.package("torch", "2.11.0", module, core, first)
    fix = clinic.doctor("--arch", "sm_61").only("gpu-code-missing", core, blas, module)
    assert "install" in fix and "cu126" in fix
    fix = clinic.doctor("--arch", "sm_75").only("gpu-code-missing", core)
    assert "TORCH_CUDA_ARCH_LIST=7.5" in fix


def test_another_module_of_the_package_makes_it_a_warning(clinic):
    old, new = package_with(clinic, _old=kernels("sm_80"), _new=kernels("sm_90"))
    clinic.doctor("--arch", "sm_90").only("gpu-code-missing", old, new, severity="warning")
    clinic.doctor("--arch", "sm_90", old).only("gpu-code-missing", old)
    clinic.doctor("--arch", "sm_75").only("gpu-code-missing", old, new)


def test_optional_code_is_a_note_unless_it_is_asked_about(clinic):
    module = clinic.extension("vllm/vllm_flash_attn/_vllm_fa3_C.so", source=kernels("sm_90a"))
    sparse = clinic.library(clinic.site / "fast/libcusparseLt.so.0", source=kernels("sm_90"))
    clinic.extension("fast/_C.so", needs=[sparse], rpath="$ORIGIN", source=kernels("sm_80"))
    verdict = clinic.doctor("--arch", "sm_80")
    verdict.assert_healthy()
    assert len(verdict.notes("gpu-code-missing")) == 2
    for file in (module, sparse):
        clinic.doctor("--arch", "sm_80", file).only("gpu-code-missing", file)


def test_the_override_that_the_fix_sets_mends_it(clinic):
    package_with(clinic, _C=kernels("gfx90a", "gfx1030"))
    clinic.follow(clinic.doctor("--arch", "gfx1031").only("gpu-code-missing"))
    clinic.doctor("--arch", "gfx1031").assert_healthy()
    verdict = clinic.doctor("--arch", "gfx90a", HSA_OVERRIDE_GFX_VERSION="11.0.0")
    assert "unset" in verdict.only("gpu-code-missing", "gfx1100", "HSA_OVERRIDE_GFX_VERSION")


def test_rocblas_with_neither_code_nor_data_is_one_finding(clinic):
    blas = clinic.library("rocm/librocblas.so.4", source=kernels("gfx90a"))
    write_tree(blas.parent, {"rocblas/library/TensileLibrary_lazy_gfx90a.dat": ""})
    clinic.doctor("--arch", "gfx942", blas).only("gpu-code-missing", blas)


def test_the_machines_own_gpu_is_used(clinic):
    clinic.give_amd_gpu()
    package_with(clinic, _C=kernels("gfx90a"))
    clinic.doctor().only("gpu-code-missing", "gfx942")
    package_with(clinic, _C=kernels("amdgcnspirv"))
    clinic.doctor().assert_healthy()


def test_ptx_that_is_newer_than_the_driver(clinic):
    [module] = package_with(clinic, _C=kernels("sm_80", "compute_80:8.7"))
    verdict = clinic.doctor("--arch", "sm_90", "--driver", "565.57.01")
    assert "570" in verdict.only("ptx-too-new", module, "fast 1.0", "sm_90", "8.7", "565.57.01")
    clinic.doctor("--arch", "sm_90", "--driver", "570.26").assert_healthy()
    clinic.doctor("--arch", "sm_86", "--driver", "565.57.01").assert_healthy()
    package_with(clinic, _C=kernels("compute_80:8.7", "compute_70:7.8"))
    clinic.doctor("--arch", "sm_90", "--driver", "535.104.05").assert_healthy()


def test_a_file_of_new_ptx_alone_fails_on_any_gpu(clinic):
    package_with(clinic, _C=kernels("compute_80:8.7"))
    clinic.doctor("--driver", "535.104.05").only("ptx-too-new")
    package_with(clinic, _C=kernels("sm_80", "compute_80:8.7"))
    clinic.doctor("--driver", "535.104.05").assert_healthy()


def test_a_driver_too_old_for_the_runtime_explains_its_ptx(clinic):
    runtime = clinic.library("cuda/libcudart.so.13")
    code = kernels("compute_80:9.0")
    program = clinic.program("cuda/app", needs=[runtime], rpath="$ORIGIN", source=code)
    clinic.doctor("--arch", "sm_90", "--driver", "550.54.15", program).only("driver-too-old")


@pytest.mark.parametrize(
    ("code", "arguments", "word"),
    [
        (kernels("sm_80"), (), "architecture is unknown"),
        (kernels("compute_80:8.7"), ("--arch", "sm_90"), "only as PTX"),
        (kernels("compute_80:20.0"), ("--arch", "sm_90", *NEW_DRIVER), "PTX 20.0"),
        (
            section(".nv_fatbin", fatbin("sm_80") + fatbin("sm_90")[:-8]),
            ("--arch", "sm_90"),
            "damaged",
        ),
        (section(".hipFatBinSegment", b"HIPK"), ("--arch", "gfx942"), ".kpack"),
    ],
    ids=["no GPU", "no driver", "unknown PTX", "damage", "kpack"],
)
def test_a_fact_out_of_reach_is_a_note(clinic, code, arguments, word):
    package_with(clinic, _C=code)
    verdict = clinic.doctor(*arguments)
    verdict.assert_healthy()
    assert any(word in each["message"] for each in verdict.notes("not-checked")), verdict.findings
