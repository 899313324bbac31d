"""Opens one consistent set of CUDA or ROCm libraries in this process: `crosswarp.preload()`.

`preload_dlls`, `print_debug_info` and their helpers are ONNX Runtime's, with its signatures.
"""

from crosswarp._callable import make_callable
from crosswarp.preload._debug_info import print_debug_info
from crosswarp.preload._dlls import (
    _extract_cuda_major_version,
    _get_cufft_version,
    _get_nvidia_dll_paths,
    preload_dlls,
)
from crosswarp.preload._installed import _get_package_root, _get_package_version
from crosswarp.preload._plug_in import (
    _get_cuda_plugin_ep_library_path,
    _register_bundled_cuda_plugin_ep,
)
from crosswarp.preload._set import Library, Report, preload

__all__ = [
    "Library",
    "Report",
    "_extract_cuda_major_version",
    "_get_cuda_plugin_ep_library_path",
    "_get_cufft_version",
    "_get_nvidia_dll_paths",
    "_get_package_root",
    "_get_package_version",
    "_register_bundled_cuda_plugin_ep",
    "preload",
    "preload_dlls",
    "print_debug_info",
]

make_callable(__name__, preload)
