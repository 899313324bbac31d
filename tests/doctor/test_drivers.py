"""The driver and the devices, on machines made of files."""

import pytest
from support import write_tree

H100 = ("--arch", "sm_90")


def cuda_program(clinic, major=12):
    runtime = clinic.library(f"lib/libcudart.so.{major}")
    return clinic.program("app", needs=[runtime], runpath="$ORIGIN/lib")


def install_driver(clinic, folder, version):
    library = clinic.library(f"{folder}/libcuda.so.{version}", ["cuInit"], soname="libcuda.so.1")
    library.with_name("libcuda.so.1").symlink_to(library.name)
    return library.parent


def test_a_link_into_stubs(clinic):
    stub = clinic.library("cuda/stubs/libcuda.so", soname="libcuda.so.1")
    (clinic.root / "links").mkdir()
    (clinic.root / "links/libcuda.so.1").symlink_to(stub)
    # The stub lacks this function, which is the same fault.
    driver = clinic.absent("libcuda.so.1", ["cuInit"])
    program = clinic.program("app", ["cuInit"], [driver])
    clinic.doctor(*H100, program, CUDA_HOME=clinic.root / "cuda").assert_healthy()
    clinic.variables["LD_LIBRARY_PATH"] = str(clinic.root / "links")
    clinic.doctor(program).only("driver-stub", stub, severity="warning")
    clinic.follow(clinic.doctor(*H100, program).only("driver-stub", stub, "LD_LIBRARY_PATH"))
    clinic.doctor(*H100, program).assert_healthy()


def test_a_copied_stub_is_known_by_its_lack_of_needs_except_under_wsl(clinic):
    program = cuda_program(clinic)
    stub = clinic.library("copied/libcuda.so.1", flags=["-nostdlib"])
    clinic.doctor(*H100, program, LD_LIBRARY_PATH=stub.parent).only("driver-stub", stub)
    shim = clinic.library("usr/lib/wsl/lib/libcuda.so.1", flags=["-nostdlib"])
    clinic.doctor(*H100, program, LD_LIBRARY_PATH=shim.parent).assert_healthy()


def test_a_gpu_with_no_kernel_module(clinic):
    program = clinic.program("app", ["cuInit"], [clinic.absent("libcuda.so.1", ["cuInit"])])
    clinic.doctor(program).assert_healthy()
    clinic.give_nvidia_gpu(driver=None)
    clinic.doctor(program).only("driver-missing", "0000:01:00.0")
    clinic.doctor(*H100, program).assert_healthy()
    clinic.doctor(clinic.program("cpu-only")).assert_healthy()
    write_tree(clinic.machine, {"dev/dxg": ""})
    clinic.doctor(program).assert_healthy()


def test_a_kernel_module_with_no_library(clinic):
    program = cuda_program(clinic)
    if not clinic.real_failure("libcuda.so.1"):
        pytest.skip("this machine has a driver in a default folder")
    clinic.give_nvidia_gpu()
    assert "--gpus all" in clinic.doctor(program).only("driver-missing", "libcuda.so.1")
    folder = install_driver(clinic, "cuda/lib64", "550.54.15")
    clinic.follow(clinic.doctor(program, CUDA_HOME=folder.parent).only("driver-missing", folder))
    assert not clinic.real_failure("libcuda.so.1")
    clinic.doctor(program).assert_healthy()


@pytest.mark.parametrize(
    ("folder", "version", "model", "is_fault"),
    [
        ("lib64", "550.54.15", "NVIDIA H100", False),
        ("compat", "535.104.05", "NVIDIA H100", True),
        ("lib64", "550.127.05", "NVIDIA H100", True),
        ("compat", "570.86.10", "NVIDIA H100", False),
        ("compat", "570.86.10", "NVIDIA GeForce RTX 4090", True),
    ],
)
def test_libcuda_against_the_kernel_module(clinic, folder, version, model, is_fault):
    clinic.give_nvidia_gpu("550.54.15", model)
    path = install_driver(clinic, folder, version)
    verdict = clinic.doctor(cuda_program(clinic), LD_LIBRARY_PATH=path)
    if is_fault:
        assert verdict.only("driver-mismatch", version, "550.54.15") == "unset LD_LIBRARY_PATH"
    else:
        verdict.assert_healthy()


@pytest.mark.parametrize(
    ("major", "driver", "floor"),
    [
        (13, "575.57.08", "580.65.06"),
        (13, "580.9.1", "580.65.06"),
        (13, "580.105.08", None),
        (12, "525.60.13", None),
        (12, "470.256.02", "525.60.13"),
        (12, "525", None),
    ],
)
def test_the_drivers_floor(clinic, major, driver, floor):
    verdict = clinic.doctor("--driver", driver, cuda_program(clinic, major))
    if floor:
        assert floor in verdict.only("driver-too-old", driver, f"libcudart.so.{major}")
    else:
        verdict.assert_healthy()


def test_a_compat_library_lifts_the_driver_and_an_unknown_one_is_not_checked(clinic):
    program = cuda_program(clinic, 13)
    compat = install_driver(clinic, "cuda/compat", "580.65.06")
    clinic.doctor("--driver", "535.104.05", program, LD_LIBRARY_PATH=compat).assert_healthy()
    assert any(
        "--driver" in note["fix"] for note in clinic.doctor(*H100, program).notes("not-checked")
    )


def test_device_files_that_a_container_lacks(clinic):
    program = clinic.program("app", needs=[clinic.library("libamdhip64.so.6")], runpath="$ORIGIN")
    clinic.give_amd_gpu()
    clinic.doctor(program).assert_healthy()
    hidden = clinic.doctor(program, HIP_VISIBLE_DEVICES="-1")
    hidden.assert_healthy()
    assert hidden.notes("device-inaccessible")[0]["fix"] == "unset HIP_VISIBLE_DEVICES"
    (clinic.machine / "dev/kfd").unlink()
    assert "--device /dev/kfd" in clinic.doctor(program).only("device-inaccessible", "/dev/kfd")
    clinic.doctor("--arch", "gfx942", program).assert_healthy()


def test_a_build_for_the_other_vendor_is_the_only_finding(clinic):
    program = clinic.program("app", needs=[clinic.absent("libcudart.so.12")])
    clinic.give_amd_gpu()
    assert "crosswarp port" in clinic.doctor(program).only("wrong-gpu-build", program, "gfx942")
    hip = clinic.program("hip", needs=[clinic.absent("libamdhip64.so.6")])
    clinic.doctor(*H100, hip).only("wrong-gpu-build", hip, "sm_90")
    clinic.doctor("--machine", "H100", hip).only("wrong-gpu-build", hip, "sm_90")
    clinic.doctor("--arch", "sm_90,MI300X", cuda_program(clinic)).assert_healthy()


def test_a_package_with_modules_for_both_vendors(clinic):
    runtime = clinic.library(clinic.site / "both/libamdhip64.so.6")
    hip = clinic.extension("both/_hip.so", needs=[runtime], runpath="$ORIGIN")
    cuda = clinic.extension("both/_cuda.so", needs=[clinic.absent("libcudart.so.12")])
    clinic.package("both", "1.0", runtime, hip, cuda)
    clinic.doctor("--arch", "gfx942").assert_healthy()
