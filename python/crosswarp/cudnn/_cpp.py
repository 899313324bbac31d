"""Where C++ clients find cudnn_frontend.h and its library: beside the extension."""

from pathlib import Path

from crosswarp import _graph

_PACKAGE = Path(_graph.__file__).parent


def compiler_flags() -> list[str]:
    return [f"-I{_PACKAGE}/include/crosswarp/cudnn", f"-I{_PACKAGE}/include"]


def linker_flags() -> list[str]:
    """In the spelling that GCC, clang and nvcc share."""
    folder = f"{_PACKAGE}/lib"
    return [f"-L{folder}", "-lcrosswarp_graph", "-Xlinker", "-rpath", "-Xlinker", folder]


def cmake_folder() -> Path:
    """Only an installed package has it."""
    return _PACKAGE / "lib/cmake/crosswarp"
