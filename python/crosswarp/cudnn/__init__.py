"""The cuDNN frontend 1.18 API, over crosswarp's own graph engine.

Write `import crosswarp.cudnn as cudnn`, or call `install()` so that `import cudnn` finds this.
"""

import importlib
from typing import Any

from . import _present  # noqa: F401

# isort: split
from . import _compiled_module
from ._compiled_module import *  # noqa: F403
from ._install import install as install
from ._library import _dlopen_cudnn as _dlopen_cudnn
from ._library import is_windows as is_windows
from ._library import load_cudnn as load_cudnn
from .datatypes import _is_torch_tensor as _is_torch_tensor
from .datatypes import _library_type as _library_type
from .graph import graph as graph
from .graph import graph_cache as graph_cache
from .graph import jit as jit
from .wrapper import Graph as Graph

__version__ = "1.18.0"

module_name = "._compiled_module"
symbols_to_import = [name for name in _compiled_module.__all__ if not name.startswith("_")]
_pybind_module = _compiled_module
_tensor = _compiled_module.pygraph.tensor
_set_data_type = _compiled_module.tensor.set_data_type
_execute = _compiled_module.pygraph.execute
_execute_plan_at_index = _compiled_module.pygraph.execute_plan_at_index

#: The fused APIs, by the submodule that each loads on first use.
_LAZY = {
    "NSA": "native_sparse_attention",
    "GemmSwigluSm100": "gemm_swiglu",
    "gemm_swiglu_wrapper_sm100": "gemm_swiglu",
    "GemmAmaxSm100": "gemm_amax",
    "gemm_amax_wrapper_sm100": "gemm_amax",
    "GroupedGemmSwigluSm100": "grouped_gemm",
    "grouped_gemm_swiglu_wrapper_sm100": "grouped_gemm",
}


def _library_device_pointer(input_tensor: object) -> int:
    if isinstance(input_tensor, int):
        return input_tensor
    return _compiled_module._get_data_ptr(input_tensor)


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(__getattr__(_LAZY[name]), name)
    if name in _LAZY.values():
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY, *_LAZY.values()})
