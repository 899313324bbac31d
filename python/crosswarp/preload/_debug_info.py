"""`print_debug_info`: ONNX Runtime's report, which here needs no other package."""

import os
import platform
from pathlib import Path

from crosswarp.preload._dlls import _extract_cuda_major_version
from crosswarp.preload._installed import (
    _get_package_root,
    _get_package_version,
    installed_build,
    warn,
)

_VISUAL_CPP = ("vcruntime140", "msvcp140")
_CUDA = ("cufft", "cublas", "cudart", "nvrtc", "curand", "cudnn")


def print_debug_info() -> None:
    """Prints versions, places and loaded libraries. `crosswarp.doctor` says what is wrong."""
    build = installed_build()
    print(f"{build.package_name} version: {build.version}")
    if build.cuda_version:
        print(f"CUDA version used in build: {build.cuda_version}")
    print(f"platform: {platform.platform()}")

    print("\nPython package, version and location:")
    _print_onnxruntimes()
    if build.cuda_version:
        _print_cuda_packages(_extract_cuda_major_version(build.cuda_version))

    if variable := {"Linux": "LD_LIBRARY_PATH", "Windows": "PATH"}.get(platform.system()):
        print(f"\nEnvironment variable:\n{variable}={os.environ.get(variable, '(unset)')}")

    print("\nList of loaded DLLs:")
    words = (*_VISUAL_CPP, *_CUDA) if build.cuda_version else _VISUAL_CPP
    for path in _mapped_files():
        if any(word in path.lower() for word in words):
            print(path)
    if build.cuda_version:
        from crosswarp.device import device

        print(f"\nDevice information:\n{device()}")


def _print_onnxruntimes() -> None:
    from importlib import metadata

    lines: dict[str, str] = {}
    for distribution in metadata.distributions():
        name = distribution.name or ""
        is_ours = name == "onnxruntime" or name.startswith(("onnxruntime-", "ort-"))
        if is_ours and (folder := _get_package_root(name, "onnxruntime")):
            lines.setdefault(name, f"{name}=={distribution.version} at {folder}")
    for line in lines.values():
        print(line)
    if len(lines) > 1:
        warn(
            "multiple onnxruntime packages are installed to the same location. "
            "Uninstall all of them with `pip uninstall`, then install one."
        )


def _print_cuda_packages(major: str) -> None:
    suffix = "" if major.isdecimal() and int(major) >= 13 else f"-cu{major}"
    wheels = [
        f"nvidia-{part}-cu{major}" if part == "cudnn" else f"nvidia-{part}{suffix}"
        for part in (
            "cuda-runtime",
            "cudnn",
            "cublas",
            "cufft",
            "curand",
            "cuda-nvrtc",
            "nvjitlink",
        )
    ]
    for name in ("torch", *wheels):
        version = _get_package_version(name)
        folder = _get_package_root(name, None if name == "torch" else "nvidia")
        print(f"{name}=={version} at {folder}" if version else f"{name} not installed")


def _mapped_files() -> list[str]:
    try:
        lines = os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()
    except OSError:
        return []
    return list(dict.fromkeys(line[line.index("/") :] for line in lines if "/" in line))
