"""Runs the Python tests of a cuDNN frontend 1.18 checkout on the CPU, against crosswarp.cudnn.

No test is edited. torch's "cuda" device is mapped to the CPU, hardware skips are lifted, and each
function runs a seeded sample of its cases. Arguments after `--` go to pytest.

The modules attention*.py, fused*.py and operations.py beside this one are pytest plugins for their
part of the suite. Each may also define, with keys such as "test_slice.py[::function]":

    install()                puts stand-ins in place, before collection
    keep(function, params)   False leaves a case out; `params` may still be incomplete
    CASES = {key: n}         how many cases to run, unless --cases is given
    CAPABILITY = {key: (9, 0)}   the compute capability to report, if not 10.0
"""

import argparse
import importlib
import os
import sys
from pathlib import Path
from types import ModuleType

import crosswarp.cudnn
import cuda_on_cpu
import pytest
from sampling import Sampler
from verdicts import Verdicts, functions_in

PART_PATTERNS = ("attention*.py", "fused*.py", "operations.py")


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkout", type=Path, help="of NVIDIA/cudnn-frontend, at v1.18.0")
    parser.add_argument(
        "only",
        nargs="*",
        metavar="FILE[::FUNCTION]",
        help="a file or a folder under test/python, or a file's bare name",
    )
    parser.add_argument("--cases", type=int, help="cases to run of each function")
    parser.add_argument("--seed", type=int, default=0, help="chooses the sample")
    parser.add_argument(
        "--require", type=float, default=0.9, help="the share of functions that must pass (0.9)"
    )
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    return parser.parse_intermixed_args(sys.argv[1:split]), sys.argv[split + 1 :]


def choose_functions(root: Path, only: list[str]) -> dict[str, Path]:
    """The file of each chosen test function."""
    functions = {
        name: file for file in sorted(root.rglob("test_*.py")) for name in functions_in(file)
    }
    if not functions:
        raise SystemExit(f"{root} holds no tests: give the top folder of a cudnn-frontend checkout")
    chosen = {}
    for choice in only or ["."]:
        place, _, function = choice.partition("::")
        found = {
            name: file
            for name, file in functions.items()
            if (file.name == place or file.is_relative_to(root / place))
            and function in ("", name.partition("::")[2])
        }
        if not found:
            raise SystemExit(f"no test function under {root} matches {choice}")
        chosen.update(found)
    return chosen


def supply_looseversion() -> None:
    """The tests need this package for one class, which setuptools has too."""
    try:
        importlib.import_module("looseversion")
    except ImportError:
        sys.modules["looseversion"] = importlib.import_module("setuptools._distutils.version")


def load_parts() -> list[ModuleType]:
    here = Path(__file__).parent
    files = [file for pattern in PART_PATTERNS for file in sorted(here.glob(pattern))]
    parts = [importlib.import_module(file.stem) for file in files]
    for part in parts:
        if hasattr(part, "install"):
            part.install()
    return parts


def main() -> int:
    options, pytest_arguments = parse_arguments()
    root = options.checkout.resolve() / "test" / "python"
    functions = choose_functions(root, options.only)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    crosswarp.cudnn.install()
    supply_looseversion()
    with cuda_on_cpu.mapped_device():
        parts = load_parts()
        verdicts = Verdicts(list(functions))
        status = pytest.main(
            [
                *dict.fromkeys(map(str, functions.values())),
                *("-o", "addopts=", "-p", "no:cacheprovider", "--continue-on-collection-errors"),
                *("-q", "--tb=short", "--show-capture=no", "--disable-warnings", "-rN"),
                *("-o", "console_output_style=classic"),  # Most listed cases never run.
                *pytest_arguments,
            ],
            plugins=[*parts, verdicts, Sampler(parts, verdicts, options.cases, options.seed)],
        )
    if status == pytest.ExitCode.USAGE_ERROR:
        return status
    print(verdicts.table())
    return 0 if verdicts.share_passed() >= options.require else 1


if __name__ == "__main__":
    sys.exit(main())
