"""ONNX Runtime's functions. Windows is tested as data, with a recorder in place of the loader."""

import ctypes
import inspect
import platform
import sys
import types

import crosswarp
import pytest
from crosswarp import preload
from stand_in_libraries import cuda_wheels, in_new_process, library, record

FOLLOW = "Please follow https://onnxruntime.ai/docs/install/#cuda-and-cudnn to install CUDA."
WINDOWS_CUDNN = [
    *("cudnn_engines_runtime_compiled64_9.dll", "cudnn_engines_precompiled64_9.dll"),
    *("cudnn_heuristic64_9.dll", "cudnn_ops64_9.dll", "cudnn_adv64_9.dll", "cudnn_graph64_9.dll"),
    *("cudnn64_9.dll", "cudnn_engines_tensor_ir64_9.dll"),
]


def touch(*paths):
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return list(paths)


@pytest.fixture
def install(site, monkeypatch):
    """Installs an ONNX Runtime that must not be imported, on the named system."""
    monkeypatch.syspath_prepend(site)
    for imported in ("torch", "onnxruntime"):
        monkeypatch.delitem(sys.modules, imported, raising=False)

    def install_build(cuda="12.8", system="Linux", machine="x86_64", version="1.30.0"):
        init, facts = touch(
            site / "onnxruntime/__init__.py", site / "onnxruntime/capi/build_and_package_info.py"
        )
        init.write_text("raise SystemError('it was imported')\n")
        facts.write_text(
            f"package_name = 'onnxruntime-gpu'\n__version__ = {version!r}\n"
            f"cuda_version = {cuda!r}\n"
        )
        record(site, "onnxruntime-gpu", version, [init])
        monkeypatch.setattr(platform, "system", lambda: system)
        monkeypatch.setattr(platform, "machine", lambda: machine)

    return install_build


@pytest.fixture
def loader(monkeypatch):
    """Records each attempt, and refuses the names that end with one of `refused`."""
    state = types.SimpleNamespace(tried=[], refused=())

    def open_library(name):
        state.tried.append(name)
        if name.endswith(state.refused):
            raise OSError("refused")

    monkeypatch.setattr(ctypes, "CDLL", open_library)
    return state


def test_the_signatures_are_upstreams():
    def defaults(function):
        return [
            (each.name, each.default) for each in inspect.signature(function).parameters.values()
        ]

    flags = [("cuda", True), ("cudnn", True)]
    assert defaults(crosswarp.preload_dlls) == [*flags, ("msvc", True), ("directory", None)]
    assert defaults(preload._get_nvidia_dll_paths)[1:] == flags
    assert defaults(crosswarp.print_debug_info) == []


def test_majors():
    assert list(map(preload._extract_cuda_major_version, ["13.0.1", "", "x"])) == ["13", "12", "x"]
    assert list(map(preload._get_cufft_version, ["12", "13", "14"])) == ["11", "12", "12"]


@pytest.mark.parametrize(
    "cuda, is_windows, machine, expected",
    [
        (
            *("12.8", False, "x86_64"),
            "cublas/lib/libcublasLt.so.12 cublas/lib/libcublas.so.12 cuda_nvrtc/lib/libnvrtc.so.12 "
            "curand/lib/libcurand.so.10 cufft/lib/libcufft.so.11 cuda_runtime/lib/libcudart.so.12",
        ),
        (
            *("13.0", False, "aarch64"),
            "cu13/lib/libcublasLt.so.13 cu13/lib/libcublas.so.13 cu13/lib/libnvrtc.so.13 "
            "cu13/lib/libcurand.so.10 cu13/lib/libcufft.so.12 cu13/lib/libcudart.so.13",
        ),
        (
            *("", True, "AMD64"),
            "cublas/bin/cublasLt64_12.dll cublas/bin/cublas64_12.dll cufft/bin/cufft64_11.dll "
            "cuda_runtime/bin/cudart64_12.dll",
        ),
        *(
            (
                *("13.0", True, machine),
                f"cu13/bin/{folder}/cublasLt64_13.dll cu13/bin/{folder}/cublas64_13.dll "
                f"cu13/bin/{folder}/cufft64_12.dll cu13/bin/{folder}/cudart64_13.dll",
            )
            for machine, folder in [("AMD64", "x86_64"), ("ARM64", "arm64"), ("aarch64", "arm64")]
        ),
    ],
)
def test_tables(install, cuda, is_windows, machine, expected):
    install(cuda, machine=machine)
    first = [("nvidia", *path.split("/")) for path in expected.split()]
    cudnn = [("nvidia", "cudnn", "bin", name) for name in WINDOWS_CUDNN]
    cudnn = cudnn if is_windows else [("nvidia", "cudnn", "lib", "libcudnn.so.9")]
    assert preload._get_nvidia_dll_paths(is_windows) == first + cudnn
    assert preload._get_nvidia_dll_paths(is_windows, cudnn=False) == first
    assert preload._get_nvidia_dll_paths(is_windows, cuda=False) == cudnn


def test_the_real_loader_gets_the_wheels(install, site):
    install()
    cuda_wheels(site, 12)
    provider = library(site / "provider.so", ["libcublas.so.12", "libcudnn.so.9"])
    code = f"""
sys.path.insert(0, {str(site)!r})
import crosswarp
answer = opens({str(provider)!r}), crosswarp.preload_dlls(), opens({str(provider)!r})
"""
    assert in_new_process(code) == [False, None, True]


def test_wheels_come_first_then_bare_names_and_cudnn_fails_in_silence(
    install, site, loader, capsys
):
    install()
    good, bad = touch(
        site / "nvidia/cublas/lib/libcublas.so.12", site / "nvidia/cufft/lib/libcufft.so.11"
    )
    loader.refused = ("libcufft.so.11", "libcudnn.so.9")
    preload.preload_dlls()
    assert loader.tried[:3] == [str(good), str(bad), "libcublasLt.so.12"]
    assert "libcublas.so.12" not in loader.tried and loader.tried[-1] == "libcudnn.so.9"
    assert capsys.readouterr().out.splitlines() == [
        f"Failed to load {bad}: refused",
        "Failed to load libcufft.so.11: refused",
        FOLLOW,
    ]


def test_from_release_1_31_cufft_and_nvrtc_are_optional_too(install, loader, capsys):
    install(version="1.31.0")
    loader.refused = ("libcufft.so.11", "libnvrtc.so.12")
    preload.preload_dlls()
    assert len(loader.tried) == 7 and capsys.readouterr().out == ""


def test_a_directory_starts_from_the_package_and_replaces_the_wheels(install, site, loader):
    install()
    mine, _ = touch(site / "mine/libcudart.so.12", site / "nvidia/cublas/lib/libcublas.so.12")
    preload.preload_dlls(directory="../mine")
    assert [name for name in loader.tried if "/" in name] == [str(mine)]
    with pytest.raises(RuntimeError, match=r"^Invalid parameter of directory=mine\. The directory"):
        preload.preload_dlls(directory="mine")


@pytest.mark.parametrize(
    "cuda, system, warns",
    [
        ("", "Linux", False),
        ("11.8", "Linux", True),
        ("x.1", "Linux", True),
        ("12", "Darwin", False),
    ],
)
def test_early_returns(install, loader, capsys, cuda, system, warns):
    install(cuda, system)
    preload.preload_dlls(directory="absent")
    out = capsys.readouterr().out
    assert loader.tried == [] and bool(out) == warns
    if warns:
        assert out.startswith("\033[33mWARNING:") and out.endswith("cudnn=False.\033[0m\n")


@pytest.mark.parametrize("machine, count", [("AMD64", 3), ("ARM64", 2)])
def test_windows_opens_visual_cpp_first(install, loader, capsys, machine, count):
    install(system="Windows", machine=machine)
    preload.preload_dlls(cuda=False, cudnn=False)
    assert loader.tried == ["vcruntime140.dll", "msvcp140.dll", "vcruntime140_1.dll"][:count]
    loader.tried, loader.refused = [], ("vcruntime140.dll",)
    preload.preload_dlls(cudnn=False)
    assert loader.tried[:2] == ["vcruntime140.dll", "cublasLt64_12.dll"]
    assert "https://aka.ms/vs/17/release/vc_redist.x64.exe" in capsys.readouterr().out


def test_windows_shares_a_compatible_torchs_libraries(install, site, loader, capsys, monkeypatch):
    install(system="Windows")
    init, runtime = touch(site / "torch/__init__.py", site / "torch/lib/cudart64_12.dll")
    record(site, "torch", "2.5.1+cu121", [init])
    preload.preload_dlls(msvc=False, directory="")
    assert str(runtime) not in loader.tried
    preload.preload_dlls(msvc=False)
    assert str(runtime) in loader.tried

    loader.tried = []
    monkeypatch.setitem(sys.modules, "torch", types.ModuleType("torch"))
    preload.preload_dlls(msvc=False)
    assert capsys.readouterr().out == "Skip loading CUDA and cuDNN DLLs since torch is imported.\n"
    assert loader.tried == []


def test_windows_warns_of_an_imported_torch_for_another_major(
    install, site, loader, capsys, monkeypatch
):
    install("13.0", "Windows")
    record(site, "torch", "2.5.1+cu121", touch(site / "torch/__init__.py"))
    monkeypatch.setitem(sys.modules, "torch", types.ModuleType("torch"))
    preload.preload_dlls(msvc=False)
    out = capsys.readouterr().out
    assert "CUDA 12.x" in out and "CUDA 13.x" in out and "cudart64_13.dll" in loader.tried


@pytest.mark.parametrize("error, warns", [(None, 0), ("Already Registered", 0), ("no driver", 1)])
def test_the_bundled_provider_is_registered(site, loader, monkeypatch, recwarn, error, warns):
    (plug_in,) = touch(site / "onnxruntime/capi/libonnxruntime_providers_cuda.so")
    calls = []

    def register(*arguments):
        calls.append(arguments)
        if error:
            raise RuntimeError(error)

    imported = types.ModuleType("onnxruntime")
    imported.__file__, imported.cuda_version = str(site / "onnxruntime/__init__.py"), "12.8"
    imported.register_execution_provider_library = register
    imported.get_build_info = lambda: "git-branch=main"
    monkeypatch.setitem(sys.modules, "onnxruntime", imported)
    assert preload._get_cuda_plugin_ep_library_path() is None

    imported.get_build_info = lambda: "git-branch=main, cuda-plugin-ep=1"
    preload._register_bundled_cuda_plugin_ep()
    preload.preload_dlls()
    assert calls == [("CUDAExecutionProvider", str(plug_in))] * 2
    expected = f"Failed to register bundled CUDA plugin EP from {plug_in}: {error}"
    assert [str(warning.message) for warning in recwarn] == [expected] * warns


def test_package_roots(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    record(site, "some-name", "2.0", touch(site / "a/__init__.py", site / "b/c/__init__.py"))
    assert preload._get_package_version("some_name") == "2.0"
    assert preload._get_package_root("some-name") == site / "a"
    assert preload._get_package_root("some-name", "b") == site / "b/c"
    assert preload._get_package_root("some-name", "d") is None
    assert preload._get_package_version("absent") is preload._get_package_root("absent") is None


def test_debug_info(install, site):
    install()
    record(site, "onnxruntime", "1.29.0", [site / "onnxruntime/__init__.py"])
    record(site, "ort-extras", "1.0", touch(site / "extras/__init__.py"))
    cuda_wheels(site, 12)
    code = f"""
import contextlib, io
sys.path.insert(0, {str(site)!r})
import crosswarp
crosswarp.preload_dlls()
with contextlib.redirect_stdout(io.StringIO()) as out:
    crosswarp.print_debug_info()
answer = out.getvalue().splitlines()
"""
    lines = in_new_process(code)
    assert lines[:2] == ["onnxruntime-gpu version: 1.30.0", "CUDA version used in build: 12.8"]
    assert {
        f"onnxruntime-gpu==1.30.0 at {site}/onnxruntime",
        f"onnxruntime==1.29.0 at {site}/onnxruntime",
        "nvidia-cudnn-cu12==9.1.0 at None",
        "nvidia-cufft-cu12 not installed",
        "LD_LIBRARY_PATH=(unset)",
        f"{site}/nvidia/cublas/lib/libcublas.so.12",
        "Device information:",
    } <= set(lines)
    assert any(line.startswith("\033[33mWARNING: multiple onnxruntime packages") for line in lines)
    assert not any("ort-extras" in line for line in lines)
