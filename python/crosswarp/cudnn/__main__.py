"""Runs a Python program in which `import cudnn` gives crosswarp.cudnn.

Without a program, it prints what a C++ build needs in order to use cudnn_frontend.h.
"""

import argparse
import os
import runpy
import shlex
import sys

from . import _cpp, install


def print_build_settings(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    flags = _cpp.compiler_flags() if options.cflags else []
    flags += _cpp.linker_flags() if options.libs else []
    if options.program is not None or (flags and options.cmake_dir):
        parser.error("give only one of: a PROGRAM; --cflags and --libs; --cmake-dir")
    if options.cmake_dir and not _cpp.cmake_folder().is_dir():
        parser.error("only an installed package has CMake files: use --cflags and --libs")
    print(shlex.join(flags) if flags else _cpp.cmake_folder())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m crosswarp.cudnn", description=__doc__)
    parser.add_argument("-m", dest="is_module", action="store_true", help="PROGRAM is a module")
    parser.add_argument("--cflags", action="store_true", help="print the C++ compiler's flags")
    parser.add_argument("--libs", action="store_true", help="print the linker's flags")
    parser.add_argument("--cmake-dir", action="store_true", help="print crosswarp_DIR for CMake")
    parser.add_argument("program", metavar="PROGRAM", nargs="?")
    parser.add_argument("arguments", metavar="ARGUMENT", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.cflags or options.libs or options.cmake_dir:
        print_build_settings(parser, options)
        return
    if options.program is None:
        parser.error("give a PROGRAM to run, or one of --cflags, --libs and --cmake-dir")
    install()
    sys.argv = [options.program, *options.arguments]
    if options.is_module:
        runpy.run_module(options.program, run_name="__main__", alter_sys=True)
    elif os.path.exists(options.program):
        sys.path.insert(0, os.path.dirname(os.path.abspath(options.program)))
        runpy.run_path(options.program, run_name="__main__")
    else:
        parser.error(f"there is no file {options.program}")


if __name__ == "__main__":
    main()
