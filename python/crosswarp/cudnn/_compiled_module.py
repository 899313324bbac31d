"""The names that the cuDNN frontend's extension of this name has. Some clients reach into it."""

from crosswarp._graph import cudnnGraphNotSupportedError

from ._arrays import describe
from ._enums import (
    attention_implementation,
    behavior_note,
    build_plan_policy,
    convolution_mode,
    data_type,
    diagonal_alignment,
    heur_mode,
    knob_type,
    moe_grouped_matmul_mode,
    norm_forward_phase,
    numerical_note,
    reduction_mode,
    tensor_reordering,
)
from ._handles import (
    backend_version,
    backend_version_string,
    create_device_properties,
    create_handle,
    create_kernel_cache,
    destroy_handle,
    device_properties,
    get_last_error_string,
    get_stream,
    kernel_cache,
    set_stream,
)
from ._library import _set_dlhandle_cudnn
from ._plans import knob
from ._pygraph import pygraph
from ._tensors import tensor

__all__ = [
    "_set_dlhandle_cudnn",
    "attention_implementation",
    "backend_version",
    "backend_version_string",
    "behavior_note",
    "build_plan_policy",
    "convolution_mode",
    "create_device_properties",
    "create_handle",
    "create_kernel_cache",
    "cudnnGraphNotSupportedError",
    "data_type",
    "destroy_handle",
    "device_properties",
    "diagonal_alignment",
    "get_last_error_string",
    "get_stream",
    "heur_mode",
    "kernel_cache",
    "knob",
    "knob_type",
    "moe_grouped_matmul_mode",
    "norm_forward_phase",
    "numerical_note",
    "pygraph",
    "reduction_mode",
    "set_stream",
    "tensor",
    "tensor_reordering",
]


def _get_data_ptr(array: object) -> int:
    return describe(array).address
