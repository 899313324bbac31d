"""`preload_dlls`: ONNX Runtime's fixed list of libraries. Nothing here has run on Windows."""

import ctypes
import os
import platform
import re
import sys
from dataclasses import dataclass

from crosswarp._core import preload as _engine
from crosswarp._paths import AnyPath
from crosswarp.preload._installed import (
    Build,
    _get_package_root,
    _get_package_version,
    installed_build,
    warn,
)
from crosswarp.preload._plug_in import _register_bundled_cuda_plugin_ep

_ADVICE = "To skip it, pass cuda=False and cudnn=False."


@dataclass(frozen=True)
class _Dll:
    path: tuple[str, ...]
    is_optional: bool

    def open(self, name: str) -> bool:
        try:
            ctypes.CDLL(name)
        except OSError as error:
            if not self.is_optional:
                print(f"Failed to load {name}: {error}")
            return False
        return True


def _extract_cuda_major_version(version_str: str) -> str:
    return (version_str or "12").partition(".")[0]


def _get_cufft_version(cuda_major_version: str) -> str:
    return str(_engine.cufft_major(int(cuda_major_version)))


def _get_nvidia_dll_paths(
    is_windows: bool, cuda: bool = True, cudnn: bool = True
) -> list[tuple[str, ...]]:
    """Each library's path from site-packages, in the order of loading."""
    return [dll.path for dll in _dlls(installed_build(), is_windows, cuda, cudnn)]


def _dlls(build: Build, is_windows: bool, cuda: bool, cudnn: bool) -> list[_Dll]:
    major = int(_extract_cuda_major_version(build.cuda_version))
    is_arm = platform.machine().lower() in ("arm64", "aarch64")
    rows = _engine.onnxruntime_libraries(build.version, major, bool(is_windows), is_arm)
    return [
        _Dll(tuple(path), is_optional)
        for path, is_cudnn, is_optional in rows
        if (cudnn if is_cudnn else cuda)
    ]


def preload_dlls(
    cuda: bool = True, cudnn: bool = True, msvc: bool = True, directory: AnyPath | None = None
) -> None:
    """Opens what ONNX Runtime's CUDA provider needs, and prints each failure.

    It tries `directory`, which starts from ONNX Runtime's own folder if it is relative, or else
    NVIDIA's wheels; then the system's search path. `preload()` is the more thorough.
    """
    system = platform.system()
    if system not in ("Linux", "Windows"):
        return
    is_windows = system == "Windows"
    if is_windows and msvc:
        _open_visual_cpp()
    build = installed_build()
    if not _can_preload(build, wants_libraries=cuda or cudnn):
        return

    shares_with_torch = is_windows and _torch_is_compatible(build)
    if shares_with_torch and directory is None and (torch := _get_package_root("torch", "torch")):
        directory = torch / "lib"
    base = os.path.normpath(build.folder / (directory or ".."))
    if not os.path.isdir(base):
        raise RuntimeError(
            f"Invalid parameter of directory={directory}. The directory does not exist!"
        )
    if shares_with_torch and "torch" in sys.modules:
        print("Skip loading CUDA and cuDNN DLLs since torch is imported.")
        return

    left = []
    for dll in _dlls(build, is_windows, cuda, cudnn):
        file = os.path.join(base, *(dll.path[-1:] if directory else dll.path))
        if not (os.path.isfile(file) and dll.open(file)):
            left.append(dll)
    if [dll for dll in left if not dll.open(dll.path[-1]) and not dll.is_optional]:
        print("Please follow https://onnxruntime.ai/docs/install/#cuda-and-cudnn to install CUDA.")
    # Importing ONNX Runtime later registers it too.
    if "onnxruntime" in sys.modules:
        _register_bundled_cuda_plugin_ep(warn_on_failure=True)


def _open_visual_cpp() -> None:
    names = ["vcruntime140.dll", "msvcp140.dll"]
    if platform.machine() != "ARM64":
        names.append("vcruntime140_1.dll")
    if not all(_Dll((name,), is_optional=True).open(name) for name in names):
        print("The Microsoft Visual C++ Redistributable is not installed, so DLLs may not load.")
        print("Get it from https://aka.ms/vs/17/release/vc_redist.x64.exe")


def _can_preload(build: Build, *, wants_libraries: bool) -> bool:
    major = _extract_cuda_major_version(build.cuda_version)
    if not major.isdecimal():
        warn(f"'{build.cuda_version}' is not a CUDA version, so nothing is preloaded. {_ADVICE}")
        return False
    if wants_libraries and int(major) < 12:
        warn(
            f"{build.package_name} is built with CUDA {build.cuda_version}, and preloading needs "
            f"CUDA 12 or later. {_ADVICE}"
        )
        return False
    return bool(build.cuda_version) or not wants_libraries


def _torch_is_compatible(build: Build) -> bool:
    version = _get_package_version("torch") or ""
    tag = re.search(r"\+cu(\d\d)", version)
    if not tag or not build.cuda_version:
        return False
    major = _extract_cuda_major_version(build.cuda_version)
    if tag[1] != major and "torch" in sys.modules:
        warn(
            f"PyTorch {version} uses CUDA {tag[1]}.x, but {build.package_name} is built with "
            f"CUDA {major}.x. Install a PyTorch for CUDA {major}.x."
        )
    return tag[1] == major
