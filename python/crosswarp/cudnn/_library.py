"""Finds NVIDIA's cuDNN where the cuDNN frontend looks for it. Graphs on the CPU do not need it."""

import sys

_WHEEL_FILES = ("nvidia/cudnn/lib/libcudnn.so.*[0-9]", "nvidia/cudnn_jit/lib/libcudnn.so.*[0-9]")
_LOADER_NAMES = ("libcudnn.so.9", "libcudnn.so")
_WINDOWS_NAME = "cudnn64_9.dll"

#: The loader's handle of the library, once it is found or given.
dlhandle: int | None = None


def is_windows() -> bool:
    return sys.platform.startswith("win")


def _set_dlhandle_cudnn(handle: int) -> None:
    global dlhandle
    dlhandle = handle


def _candidates() -> tuple[list[str], list[str]]:
    """What to load, in order, and the patterns that matched nothing."""
    import sysconfig
    from pathlib import Path

    packages = Path(sysconfig.get_path("purelib"))
    unmatched: list[str] = []
    for pattern in [f"nvidia/cudnn/bin/{_WINDOWS_NAME}"] if is_windows() else _WHEEL_FILES:
        matches = sorted(map(str, packages.glob(pattern)))
        if len(matches) > 1:
            raise RuntimeError(f"found several cuDNN libraries, {', '.join(matches)}: keep one")
        if matches:
            return matches, unmatched
        unmatched.append(str(packages / pattern))
    return [_WINDOWS_NAME] if is_windows() else list(_LOADER_NAMES), unmatched


def load_cudnn() -> None:
    """Raises OSError, which names each place that it tried, if no cuDNN loads."""
    import ctypes

    candidates, tried = _candidates()
    for candidate in candidates:
        try:
            return _set_dlhandle_cudnn(ctypes.CDLL(candidate)._handle)
        except OSError as error:
            tried.append(f"{candidate} ({error})")
    raise OSError(f"cannot load cuDNN: install nvidia-cudnn-cu13. Tried {'; '.join(tried)}")


def _dlopen_cudnn() -> None:
    """As `load_cudnn`, but silent if there is none."""
    import contextlib

    with contextlib.suppress(OSError):
        load_cudnn()
