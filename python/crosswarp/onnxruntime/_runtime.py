"""Imports ONNX Runtime, and registers the provider with it."""

import importlib
import re
import warnings
from pathlib import Path
from typing import Any

import crosswarp

PROVIDER = "CrosswarpExecutionProvider"
_OLDEST = (1, 24)
_INSTALL = 'pip install --upgrade "onnxruntime>={}.{}"'.format(*_OLDEST)


def _import_runtime() -> Any:
    try:
        module = importlib.import_module("onnxruntime")
    except ModuleNotFoundError as error:
        if error.name != "onnxruntime":
            raise
        module = None
    # A folder of that name in the working one imports too, as an empty package.
    version = getattr(module, "__version__", None)
    if version is None:
        message = f"onnxruntime is not installed\n  help: {_INSTALL}"
        raise ModuleNotFoundError(message, name="onnxruntime")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST:
        message = f"onnxruntime {version} is too old for crosswarp's provider\n  help: {_INSTALL}"
        raise ImportError(message, name="onnxruntime")
    return module


runtime = _import_runtime()


def library_path() -> Path:
    """The provider's shared library, for `register_execution_provider_library`."""
    path = Path(crosswarp.__file__).parent / "lib/libcrosswarp_onnxruntime.so"
    if not path.is_file():
        raise crosswarp.Error(
            "this crosswarp was built without its provider for ONNX Runtime",
            "build it again where the headers of ONNX Runtime 1.24 or later are installed, or "
            "set ONNXRUNTIME_INCLUDE_DIR to their folder: see docs/installing.md",
        )
    return path


def devices() -> list[Any]:
    """The provider's, with the GPU first. There are none unless it is registered."""
    found = [device for device in runtime.get_ep_devices() if device.ep_name == PROVIDER]
    return sorted(found, key=lambda device: device.device.type == runtime.OrtHardwareDeviceType.CPU)


def get_available_providers() -> list[str]:
    """ONNX Runtime's list, with crosswarp's provider first."""
    others = [name for name in runtime.get_available_providers() if name != PROVIDER]
    return [PROVIDER, *others] if devices() else others


def _preload() -> None:
    from crosswarp.device import discover
    from crosswarp.preload import preload, preload_dlls

    # Opening a whole set takes seconds, and is of no use without a GPU.
    if discover(libraries="never").gpus:
        preload()
    preload_dlls()


def register() -> None:
    """Does nothing the second time. A failure is a warning, as sessions can do without us."""
    if devices():
        return
    try:
        _preload()
    except (crosswarp.Error, ImportError) as error:
        warnings.warn(f"The GPU's libraries were not preloaded: {error}", stacklevel=2)
    try:
        runtime.register_execution_provider_library(PROVIDER, str(library_path()))
    except Exception as error:  # ONNX Runtime's exceptions have no base of their own.
        warnings.warn(f"Failed to register {PROVIDER}: {error}", stacklevel=2)
