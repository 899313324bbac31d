"""Finds the crosswarp program that was installed with this package."""

import functools
from pathlib import Path

from crosswarp import Error, _core


@functools.cache
def program() -> Path:
    """The program's path. The first call also tells the library, which finds its parts from it."""
    # Every layout has bin/ in a folder above the package: a prefix, a build folder, pip's --target.
    for folder in Path(_core.__file__).resolve().parents[1:5]:
        if (found := folder / "bin/crosswarp").is_file():
            _core.set_own_program(found)
            return found
    raise Error(
        f"there is no bin/crosswarp above {Path(__file__).parent}",
        "install the package again: pip install --force-reinstall crosswarp",
    )
