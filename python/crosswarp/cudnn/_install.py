"""Answers `import cudnn`, and the import of its submodules, with this package."""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_ALIAS = "cudnn"
_PACKAGE = "crosswarp.cudnn"


class _AliasImporter:
    """Gives `cudnn.X` the very module `crosswarp.cudnn.X`, so that no class exists twice."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (
            not name.startswith(f"{_ALIAS}.")
            or sys.modules.get(_ALIAS) is not sys.modules[_PACKAGE]
        ):
            return None
        if importlib.util.find_spec(f"crosswarp.{name}") is None:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(f"crosswarp.{module.__name__}")


_importer = _AliasImporter()


def install() -> None:
    """Registers this package as `cudnn` in this process, for code that cannot be edited."""
    package = sys.modules[_PACKAGE]
    present = sys.modules.get(_ALIAS)
    if present is not None and present is not package:
        raise RuntimeError(
            f"another 'cudnn' is already imported, from {getattr(present, '__file__', None)}: "
            "call crosswarp.cudnn.install() before the first `import cudnn`"
        )
    # Importing `cudnn.graph` anew would put that module in the place of the function `graph`.
    for name, module in list(sys.modules.items()):
        if name == _PACKAGE or name.startswith(f"{_PACKAGE}."):
            sys.modules[name.removeprefix("crosswarp.")] = module
    if _importer not in sys.meta_path:
        sys.meta_path.insert(0, _importer)
