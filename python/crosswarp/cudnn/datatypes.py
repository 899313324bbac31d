"""Maps the data types of torch, numpy and ml_dtypes to `data_type`, and back."""

import importlib
import sys
from typing import Any, TypeAlias

from ._enums import data_type

cudnn_data_type = data_type

#: A `data_type`, or a dtype of torch, numpy or ml_dtypes.
DataTypeLike: TypeAlias = object

#: The three libraries agree on these names.
_BY_NAME = {
    "float32": data_type.FLOAT,
    "float64": data_type.DOUBLE,
    "float16": data_type.HALF,
    "bfloat16": data_type.BFLOAT16,
    "int8": data_type.INT8,
    "uint8": data_type.UINT8,
    "int32": data_type.INT32,
    "int64": data_type.INT64,
    "bool": data_type.BOOLEAN,
    "float8_e4m3fn": data_type.FP8_E4M3,
    "float8_e5m2": data_type.FP8_E5M2,
    "float8_e8m0fnu": data_type.FP8_E8M0,
    "float4_e2m1fn_x2": data_type.FP4_E2M1,
}
_NAMES = {member: name for name, member in _BY_NAME.items()}
_CUTLASS_NAMES = {
    data_type.FLOAT: "Float32",
    data_type.DOUBLE: "Float64",
    data_type.HALF: "Float16",
    data_type.BFLOAT16: "BFloat16",
    data_type.INT8: "Int8",
    data_type.UINT8: "Uint8",
    data_type.INT32: "Int32",
    data_type.INT64: "Int64",
    data_type.BOOLEAN: "Boolean",
    data_type.FP8_E4M3: "Float8E4M3FN",
    data_type.FP8_E5M2: "Float8E5M2",
    data_type.FP8_E8M0: "Float8E8M0FNU",
    data_type.FP4_E2M1: "Float4E2M1FN",
}


def is_torch_available() -> bool:
    return _optional_module("torch") is not None


def is_cutlass_available() -> bool:
    return _optional_module("cutlass") is not None


def _optional_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def _is_instance(value: object, module: str, class_name: str) -> bool:
    """Imports nothing: a library that is not loaded has made no objects."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def _is_torch_tensor(input_tensor: object) -> bool:
    return _is_instance(input_tensor, "torch", "Tensor")


def _torch_to_cudnn_data_type(torch_data_type: object) -> data_type | None:
    if not _is_instance(torch_data_type, "torch", "dtype"):
        return None
    return _BY_NAME.get(str(torch_data_type).removeprefix("torch."))


def _numpy_to_cudnn_data_type(dtype: object) -> data_type | None:
    numpy = sys.modules.get("numpy")
    if numpy is None:
        return None
    if isinstance(dtype, numpy.dtype) or (
        isinstance(dtype, type) and issubclass(dtype, numpy.generic)
    ):
        return _BY_NAME.get(numpy.dtype(dtype).name)
    return None


def _cudnn_to_torch_data_type(cudnn_data_type: data_type) -> Any:
    """None if torch is missing, or has no such type."""
    return getattr(_optional_module("torch"), _NAMES.get(cudnn_data_type, ""), None)


def _convert_to_cutlass_data_type(
    data_type: DataTypeLike, interpret_uint8_as_fp4x2: bool = False
) -> Any:
    """For clients that prepare inputs with CuTe. None if its package, cutlass, is missing."""
    cutlass = _optional_module("cutlass")
    if cutlass is None:
        return None
    if isinstance(data_type, type) and issubclass(data_type, cutlass.Numeric):
        return data_type
    found = _library_type(data_type)
    if interpret_uint8_as_fp4x2 and found is cudnn_data_type.UINT8:
        found = cudnn_data_type.FP4_E2M1
    if not hasattr(cutlass, _CUTLASS_NAMES.get(found, "")):
        raise ValueError(f"cutlass has no type for {data_type}")
    return getattr(cutlass, _CUTLASS_NAMES[found])


def _library_type(input_type: DataTypeLike) -> data_type:
    if isinstance(input_type, data_type):
        return input_type
    found = _torch_to_cudnn_data_type(input_type) or _numpy_to_cudnn_data_type(input_type)
    if found is None:
        raise TypeError(
            f"graphs have no data type {input_type!r}: give a cudnn.data_type, or the torch or "
            f"numpy dtype {', '.join(_BY_NAME)}"
        )
    return found
