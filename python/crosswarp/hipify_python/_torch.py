"""Puts this module's hipify() in the place of PyTorch's."""

from __future__ import annotations

import importlib

from crosswarp import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class TorchPatch:
    """What `patch_torch` returns. Leaving its `with`, or `undo()`, restores what was there."""

    def __init__(self, module: Any, hipify: object) -> None:
        self._module = module
        self._previous = module.hipify
        module.hipify = hipify

    def undo(self) -> None:
        self._module.hipify = self._previous

    def __enter__(self) -> TorchPatch:
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()


def patch_torch(*, warp_layer: bool | None = None) -> TorchPatch:
    """Makes CUDAExtension, load and load_inline convert their sources with crosswarp.

    Call it before them. Only ROCm builds of PyTorch convert anything, so on others it is harmless.
    """
    import functools

    from crosswarp.hipify_python import hipify

    try:
        module = importlib.import_module("torch.utils.hipify.hipify_python")
    except ImportError as error:
        raise Error(
            f"cannot import PyTorch's hipify: {error}",
            "install torch first; to build against it, give pip --no-build-isolation",
        ) from error
    return TorchPatch(module, functools.partial(hipify, warp_layer=warp_layer))
