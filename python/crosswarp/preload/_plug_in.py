"""The CUDA provider that some builds of ONNX Runtime ship as a plug-in."""

import importlib
import sys
import warnings

from crosswarp.preload._installed import installed_build

_FILE_NAMES = {
    "win32": "onnxruntime_providers_cuda.dll",
    "darwin": "libonnxruntime_providers_cuda.dylib",
}


def _get_cuda_plugin_ep_library_path() -> str | None:
    name = _FILE_NAMES.get(sys.platform, "libonnxruntime_providers_cuda.so")
    path = installed_build().folder / "capi" / name
    if not path.is_file():
        return None
    is_plug_in = ", cuda-plugin-ep=" in importlib.import_module("onnxruntime").get_build_info()
    return str(path) if is_plug_in else None


def _register_bundled_cuda_plugin_ep(warn_on_failure: bool = False) -> None:
    if path := _get_cuda_plugin_ep_library_path():
        register = importlib.import_module("onnxruntime").register_execution_provider_library
        try:
            register("CUDAExecutionProvider", path)
        except Exception as error:  # ONNX Runtime's exceptions have no base of their own.
            if warn_on_failure and "already registered" not in str(error).lower():
                message = f"Failed to register bundled CUDA plugin EP from {path}: {error}"
                warnings.warn(message, stacklevel=2)
