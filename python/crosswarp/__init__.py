"""Takes code and environments built for CUDA, and makes them work on AMD GPUs too.

Each part loads when it is first used. `port`, `device`, `select`, `doctor` and `preload` are
modules that can also be called.
"""

import sys

TYPE_CHECKING = False  # Importing typing would take longer than all the rest.
if TYPE_CHECKING:
    from typing import Any

_LAZY = (
    "port",
    "hipify_python",
    "device",
    "select",
    "rocm_platform",
    "testing",
    "doctor",
    "preload",
    "cudnn",
)
_OPTIONAL = ("onnxruntime",)  # Left out of dir(), as it needs another package.
_FROM_PRELOAD = ("preload_dlls", "print_debug_info")


class Error(Exception):
    """An operation could not finish. `message` says why, and `help` what to do next."""

    def __init__(self, message: str, help: str = "") -> None:
        super().__init__(message, help)
        self.message = message
        self.help = help

    def __str__(self) -> str:
        return f"{self.message}\n  help: {self.help}" if self.help else self.message


def __getattr__(name: str) -> "Any":
    if name == "__version__":
        from crosswarp._core import version

        return version()
    if name in _FROM_PRELOAD:
        return getattr(__getattr__("preload"), name)
    if name not in _LAZY + _OPTIONAL:
        raise AttributeError(f"module 'crosswarp' has no attribute {name!r}")
    __import__(f"crosswarp.{name}")
    return sys.modules[f"crosswarp.{name}"]


def __dir__() -> list[str]:
    return ["Error", "__version__", *_LAZY, *_FROM_PRELOAD]
