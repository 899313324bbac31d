"""Faults in what is installed, and what the frameworks do before they load."""

import json

import pytest
from support import write_tree

pytestmark = pytest.mark.sanitize

NCCL = "nccl/lib/libnccl.so.2"


def install_torch(clinic, version="2.5.1+cu124", requires=(), gpu=True):
    """Like the real one, but with no RPATH to the wheels, so that it must fall back on them."""
    lib = clinic.site / "torch/lib"
    needs = []
    if gpu:
        link = clinic.wheel("nvidia-nvjitlink-cu12", "12.4.127", "nvjitlink/lib/libnvJitLink.so.12")
        needs = [
            clinic.wheel(
                "nvidia-cusparse-cu12", "12.3.1", "cusparse/lib/libcusparse.so.12", needs=[link]
            ),
            clinic.wheel(
                "nvidia-cuda-runtime-cu12", "12.4.127", "cuda_runtime/lib/libcudart.so.12"
            ),
        ]
    files = [clinic.library(lib / "libtorch_global_deps.so", needs=needs)]
    files.append(clinic.library(lib / "libc10.so", ["_ZN3c104initEv"]))
    if gpu:
        files.append(clinic.library(lib / "libc10_cuda.so", needs=needs))
    files.append(clinic.extension("torch/_C.abi3.so", needs=files[1:], runpath="$ORIGIN/lib"))
    clinic.package("torch", version, *files, requires=requires)


def install_vision(clinic, version, requires=("torch",)):
    core = clinic.site / "torch/lib/libc10.so"
    module = clinic.library(
        clinic.site / "torchvision/_C.so", calls=["_ZN3c104initEv"], needs=[core]
    )
    clinic.package("torchvision", version, module, requires=requires)
    return module


def install_onnxruntime(clinic, name, needs=None):
    capi = clinic.site / "onnxruntime/capi"
    files = [
        clinic.extension(
            "onnxruntime/capi/onnxruntime_pybind11_state.so", source=f'char n[] = "{name}";'
        )
    ]
    files.append(clinic.library(capi / "libonnxruntime_providers_shared.so", ["Provider_GetHost"]))
    if needs:
        calls = ["Provider_GetHost"]
        files.append(
            clinic.library(capi / "libonnxruntime_providers_cuda.so", calls=calls, needs=needs)
        )
        needs = [*needs, clinic.absent("libnvinfer.so.10")]
        files.append(clinic.library(capi / "libonnxruntime_providers_tensorrt.so", needs=needs))
    clinic.package(name, "1.20.0", *files)
    return files


def test_torch_finds_the_wheels_and_lends_its_libraries(clinic):
    install_torch(clinic)
    module = install_vision(clinic, "0.20.1+cu124")
    for target in (clinic.env, clinic.site, module):
        clinic.doctor("--arch", "sm_90", "--driver", "550.54.15", target).assert_healthy()


def test_onnxruntime_does_not_find_them_and_tensorrt_is_optional(clinic):
    runtime = clinic.wheel(
        "nvidia-cuda-runtime-cu12", "12.4.127", "cuda_runtime/lib/libcudart.so.12"
    )
    install_onnxruntime(clinic, "onnxruntime-gpu", [runtime])
    clinic.follow(
        clinic.doctor().only("library-not-on-path", "providers_cuda.so", "onnxruntime-gpu")
    )
    verdict = clinic.doctor()
    verdict.assert_healthy()
    assert "libnvinfer.so.10" in verdict.notes("library-missing")[0]["message"]


@pytest.mark.parametrize(
    ("path", "requires"),
    [("jax_cuda12_plugin/_solver.so", []), ("fast/_C.so", ["cuda-pathfinder>=1"])],
)
def test_packages_that_open_the_wheels_by_path(clinic, path, requires):
    runtime = clinic.wheel(
        "nvidia-cuda-runtime-cu12", "12.4.127", "cuda_runtime/lib/libcudart.so.12"
    )
    clinic.package("user", "1.0", clinic.extension(path, needs=[runtime]), requires=requires)
    clinic.doctor().assert_healthy()
    runtime.write_bytes(b"")
    clinic.doctor().only("library-corrupt", runtime)


def test_torchaudio_opens_the_libraries_beside_its_modules(clinic):
    install_torch(clinic)
    needs = [clinic.site / "torch/lib/libc10.so"]
    library = clinic.library(clinic.site / "torchaudio/lib/libctc_decoder.so", needs=needs)
    clinic.extension("torchaudio/lib/_ctc.so", needs=[library])
    clinic.extension(
        "torchaudio/lib/_torchaudio_sox.so", needs=[*needs, clinic.absent("libsox.so")]
    )
    clinic.doctor().assert_healthy()


def test_a_companion_that_names_no_torch_gets_the_release_beside_it(clinic):
    install_torch(clinic, "2.8.0")
    needs = [clinic.site / "torch/lib/libc10.so"]
    library = clinic.library(
        clinic.site / "torchaudio/lib/libtorchaudio.so", calls=["_ZN3c105laterEv"], needs=needs
    )
    clinic.package("torchaudio", "2.11.0", library)
    assert clinic.doctor().only("symbol-missing").endswith("'torchaudio==2.8.*' torch==2.8.0")


def test_jax_opens_libraries_that_it_does_not_link(clinic):
    plugin = clinic.site / "jax_plugins/xla_cuda12/xla_cuda_plugin.so"
    wheels = {
        "cuda-runtime": "cudart.so.12",
        "cublas": "cublas.so.12",
        "cufft": "cufft.so.11",
        "cusolver": "cusolver.so.11",
        "cusparse": "cusparse.so.12",
        "cuda-cupti": "cupti.so.12",
    }
    files = [
        clinic.wheel(f"nvidia-{project}-cu12", "12.9", f"{project}/lib/lib{name}")
        for project, name in wheels.items()
    ]
    clinic.library(plugin, needs=files[:1])
    plugin.with_name("__init__.py").write_text('_load("cudnn", ["libcudnn.so.9"])')
    assert "nvidia-cudnn-cu12==9.*" in clinic.doctor().only("library-missing", "libcudnn.so.9")


@pytest.mark.parametrize(
    ("other", "is_fault"), [("nvidia-cuda-runtime-cu12", True), ("absent", False)]
)
def test_the_bounds_of_an_extra_count_if_all_of_it_is_installed(clinic, other, is_fault):
    install_torch(clinic)
    requires = [f'{each}; extra == "with-cuda"' for each in ("nvidia-cusparse-cu12>=12.5", other)]
    install_vision(clinic, "0.20.1", requires)
    if is_fault:
        clinic.doctor().only("package-version-mismatch", ">=12.5", severity="warning")
    else:
        clinic.doctor().assert_healthy()


def test_two_nccls_at_one_path_explain_the_missing_symbol(clinic):
    new = clinic.wheel("nvidia-nccl-cu12", "2.27.3", NCCL, ["ncclInit", "ncclMemFree"])
    module = clinic.extension("fast/_C.so", ["ncclMemFree"], [new], runpath=str(new.parent))
    clinic.package("fast", "1.0", module, requires=["nvidia-nccl-cu12==2.27.3"])
    clinic.wheel("nvidia-nccl-cu11", "2.14.3", NCCL, ["ncclInit"])
    assert "undefined symbol: ncclMemFree" in clinic.real_failure(module)
    fix = clinic.doctor().only(
        "package-overlap", new, "nvidia-nccl-cu12", "those of nvidia-nccl-cu11"
    )
    uninstall, install = fix.split(" && ")
    assert "uninstall nvidia-nccl-cu11 nvidia-nccl-cu12" in uninstall
    assert install.endswith("nvidia-nccl-cu12==2.27.3")


def test_files_of_one_size_are_told_apart_by_their_hash(clinic):
    runtime = clinic.library("cuda/libcudart.so.12")
    install_onnxruntime(clinic, "onnxruntime-gpu", [runtime])
    install_onnxruntime(clinic, "onnxruntime-cpu")
    verdict = clinic.doctor(LD_LIBRARY_PATH=runtime.parent)
    assert verdict.only("package-overlap", "those of onnxruntime-cpu").endswith(
        "onnxruntime-gpu==1.20.0"
    )


def test_equal_libraries_and_shared_python_files_are_healthy(clinic):
    library = clinic.library(clinic.site / "nvidia" / NCCL)
    for major in (11, 12):
        write_tree(clinic.site, {"nvidia/__init__.py": f"# {major}"})
        clinic.package(
            f"nvidia-nccl-cu{major}", "2.21.5", library, clinic.site / "nvidia/__init__.py"
        )
    clinic.doctor().assert_healthy()


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_library_that_is_gone(clinic, installer):
    library = clinic.library(clinic.site / "nvidia" / NCCL)
    others = [library.with_name(name) for name in ("libnccl_static.a", "nccl.h", "x.pyc")]
    write_tree(library.parent, {each.name: "" for each in others})
    clinic.package("nvidia-nccl-cu12", "2.21.5", library, *others, installer=installer)
    module = clinic.extension("fast/_C.so", needs=[library], runpath=str(library.parent))
    for each in others:
        each.unlink()
    clinic.doctor().assert_healthy()
    library.unlink()
    assert "cannot open shared object file" in clinic.real_failure(module)
    for target in (clinic.env, module):
        fix = clinic.doctor(target).only(
            "package-files-missing", library, "nvidia-nccl-cu12", module
        )
        assert "pip install --force-reinstall --no-deps nvidia-nccl-cu12==2.21.5" in fix
        assert fix.startswith("uv ") == (installer == "uv")
    clinic.doctor(clinic.program(clinic.env / "bin/unrelated")).assert_healthy()


def test_conda_mends_its_own_packages(clinic):
    library = clinic.library(clinic.env / "lib/libcublas.so.12")
    record = {"name": "libcublas", "version": "12.4.5.8", "files": ["lib/libcublas.so.12"]}
    write_tree(clinic.env, {"conda-meta/libcublas-12.4.5.8-0.json": json.dumps(record)})
    clinic.extension("fast/_C.so", needs=[library], rpath="$ORIGIN/../../..")
    clinic.doctor().assert_healthy()
    library.write_bytes(b"")
    fix = clinic.doctor().only("library-corrupt", "(libcublas 12.4.5.8)")
    assert fix == f"conda install --force-reinstall --prefix {clinic.env} libcublas=12.4.5.8"


@pytest.mark.parametrize(
    ("version", "is_fault"),
    [("0.20.1+cu118", True), ("0.20.1+rocm6.2", True), ("0.20.1+cu121", False), ("0.20.1", False)],
)
def test_build_tags_against_torchs(clinic, version, is_fault):
    install_torch(clinic)
    install_vision(clinic, version)
    clinic.package("unrelated", "1.0+cu118")
    if is_fault:
        fix = clinic.doctor().only("package-version-mismatch", version, "2.5.1+cu124")
        assert "torchvision==0.20.1+cu124" in fix
    else:
        clinic.doctor().assert_healthy()


def test_bounds_between_gpu_packages(clinic):
    requires = [
        "numpy>=9",
        'nvidia-nvjitlink-cu12==1; extra == "old"',
        'nvidia-cusparse-cu12==1; sys_platform == "win32"',
        'cuda-toolkit[cudart]==12.8; platform_system == "Linux"',
    ]
    install_torch(clinic, requires=requires)
    clinic.package("numpy", "2.0")
    clinic.doctor().assert_healthy()
    clinic.package(
        "cuda-toolkit", "12.8", requires=['nvidia-cuda-runtime-cu12==12.8.*; extra == "cudart"']
    )
    fix = clinic.doctor().only("package-version-mismatch", "torch", "12.4.127", severity="warning")
    assert fix.endswith("pip install 'nvidia-cuda-runtime-cu12==12.8.*'")


def test_torch_for_cuda_on_an_amd_gpu(clinic):
    install_torch(clinic)
    install_vision(clinic, "0.20.1+cu124")
    fix = clinic.doctor("--arch", "gfx942").only(
        "wrong-gpu-build", "torch/_C.abi3.so", "torchvision"
    )
    assert "install torch torchvision --index-url" in fix and "rocm" in fix


@pytest.mark.parametrize("name", ["torch", "onnxruntime"])
def test_a_cpu_build_matters_only_with_a_gpu(clinic, name):
    if name == "torch":
        install_torch(clinic, "2.5.1+cpu", gpu=False)
    else:
        install_onnxruntime(clinic, name)
    clinic.doctor().assert_healthy()
    clinic.doctor("--arch", "sm_90").only("wrong-gpu-build", name, "CPU", severity="warning")
