"""Runs a Python program in which `import cudnn` gives crosswarp.cudnn."""

import argparse
import os
import runpy
import sys

from . import install


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m crosswarp.cudnn", description=__doc__)
    parser.add_argument("-m", dest="is_module", action="store_true", help="PROGRAM is a module")
    parser.add_argument("program", metavar="PROGRAM")
    parser.add_argument("arguments", metavar="ARGUMENT", nargs=argparse.REMAINDER)
    options = parser.parse_args()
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
