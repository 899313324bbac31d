"""The name maps: an installed torch's, which match its headers, or else crosswarp's own."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import sys

from crosswarp import Error
from crosswarp._core import hipify as _engine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from crosswarp.hipify_python._files import AnyPath


class NameMaps:
    """The attributes have PyTorch's names. A change to a map counts from the next call."""

    def __init__(self) -> None:
        self.PYTORCH_MAP: dict[str, str] = {}
        self.PYTORCH_SPECIAL_MAP: dict[str, str] = {}
        self.CAFFE2_MAP: dict[str, str] = {}
        self.CAFFE2_PATH_MAPPINGS: dict[str, str] = {}
        self.CUDA_TO_HIP_MAPPINGS: list[Mapping[str, Any]] = []
        self._compiled: tuple[list[dict[str, str]], _engine.Names] | None = None

    def compiled(self) -> _engine.Names:
        maps = [
            self.PYTORCH_MAP,
            self.PYTORCH_SPECIAL_MAP,
            self.CAFFE2_MAP,
            self.CAFFE2_PATH_MAPPINGS,
        ]
        if self._compiled is None or self._compiled[0] != maps:
            self._compiled = [each.copy() for each in maps], _engine.Names(*maps)
        return self._compiled[1]


_chosen: NameMaps | None = None


def current() -> NameMaps:
    global _chosen
    if _chosen is None:
        _chosen = _load(_installed_torch())
    return _chosen


def use_names(torch_folder: AnyPath | None) -> None:
    """Takes the names from the torch package in this folder, or with None, crosswarp's own."""
    global _chosen
    _chosen = _load(torch_folder)


def _load(torch_folder: AnyPath | None) -> NameMaps:
    maps = _built_in() if torch_folder is None else _from_torch(os.fspath(torch_folder))
    maps.compiled()
    return maps


def _installed_torch() -> str | None:
    """Found without importing torch, which takes seconds."""
    folders = getattr(sys.modules.get("torch"), "__path__", ())
    if "torch" not in sys.modules:
        with contextlib.suppress(ImportError):
            spec = importlib.util.find_spec("torch")
            folders = (spec and spec.submodule_search_locations) or ()
    return next((each for each in folders if os.path.isdir(f"{each}/utils/hipify")), None)


def _built_in() -> NameMaps:
    maps = NameMaps()
    maps.PYTORCH_MAP, maps.PYTORCH_SPECIAL_MAP, maps.CAFFE2_MAP = _engine.built_in_names()
    maps.CUDA_TO_HIP_MAPPINGS = [{cuda: (hip,) for cuda, hip in maps.PYTORCH_MAP.items()}]
    return maps


def _load_tables(folder: str) -> Any:
    name = "_crosswarp_torch_hipify"
    package = sys.modules[name] = type(sys)(name)
    package.__path__ = [os.path.join(os.path.abspath(folder), "utils", "hipify")]
    try:
        return importlib.import_module(f"{name}.cuda_to_hip_mappings")
    except Exception as error:
        raise Error(
            f"cannot read the names in {package.__path__[0]}: {error}",
            "give use_names() the folder of a torch package, or None for crosswarp's own names",
        ) from error
    finally:
        for loaded in [each for each in sys.modules if each.startswith(name)]:
            del sys.modules[loaded]


def _from_torch(folder: str) -> NameMaps:
    tables = _load_tables(folder)
    maps = NameMaps()
    maps.CUDA_TO_HIP_MAPPINGS = tables.CUDA_TO_HIP_MAPPINGS
    maps.CAFFE2_PATH_MAPPINGS = dict(getattr(tables, "CAFFE2_PATH_MAPPINGS", {}))
    for table in maps.CUDA_TO_HIP_MAPPINGS:
        if isinstance(next(iter(table.values()), ""), str):
            maps.PYTORCH_MAP.update(table.items())
            continue
        # Before version 2.0.0 of hipify, tags after each replacement say which maps it is for.
        for cuda, (hip, *tags) in table.items():
            is_special = tables.API_SPECIAL in tags
            if tables.API_CAFFE2 not in tags:
                is_second = is_special and cuda in maps.PYTORCH_MAP
                (maps.PYTORCH_SPECIAL_MAP if is_second else maps.PYTORCH_MAP)[cuda] = hip
            if tables.API_PYTORCH not in tags and not is_special:
                maps.CAFFE2_MAP[cuda] = hip
    return maps


# As in PyTorch's module, the names load with it. A torch that is broken fails again at first use.
with contextlib.suppress(Error):
    current()
