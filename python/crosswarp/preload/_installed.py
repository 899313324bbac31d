"""What is installed, learnt without importing it."""

import ast
import importlib.util
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from crosswarp import _core
from crosswarp.preload._set import preload


@dataclass(frozen=True)
class Build:
    """The ONNX Runtime to load for."""

    package_name: str
    version: str
    cuda_version: str
    """Empty for a build without CUDA."""
    folder: Path


def installed_build() -> Build:
    """Without ONNX Runtime, crosswarp stands in for it, with the CUDA that `preload` chooses."""
    module = sys.modules.get("onnxruntime")
    spec = None if module else importlib.util.find_spec("onnxruntime")
    origin = getattr(module, "__file__", None) or (spec and spec.origin)
    if not origin:
        stack = preload(dry_run=True).stack or ""
        folder = Path(sysconfig.get_path("purelib"), "crosswarp")
        return Build("crosswarp", _core.version(), stack.partition("cuda")[2], folder)
    folder = Path(origin).parent
    facts = vars(module) if module else _constants(folder / "capi/build_and_package_info.py")
    return Build(
        str(facts.get("package_name") or "onnxruntime"),
        str(facts.get("__version__") or ""),
        str(facts.get("cuda_version") or ""),
        folder,
    )


def _constants(file: Path) -> dict[str, object]:
    try:
        statements = ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return {}
    return {
        ast.unparse(statement.targets[0]): statement.value.value
        for statement in statements
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
    }


def warn(text: str) -> None:
    print(f"\033[33mWARNING: {text}\033[0m")


def _get_package_version(package_name: str) -> str | None:
    from importlib import metadata  # It is slow to import, and preload() does without it.

    return next((each.version for each in metadata.distributions(name=package_name)), None)


def _get_package_root(package_name: str, directory_name: str | None = None) -> Path | None:
    """The folder of the distribution's first `__init__.py` under `directory_name`.

    That defaults to the package's name, and then any `__init__.py` serves as a last resort.
    """
    from importlib import metadata

    distribution = next(iter(metadata.distributions(name=package_name)), None)
    files = (distribution and distribution.files) or []
    inits = [file for file in files if file.name.endswith("__init__.py")]
    choices = [file for file in inits if (directory_name or package_name) in file.parts]
    if not directory_name:
        choices += inits
    return Path(choices[0].locate()).parent if choices else None
