"""Describes and allocates arrays: torch's, numpy's, and any with DLPack or the buffer protocol."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from crosswarp import _graph

from . import _enums
from .datatypes import (
    _NAMES,
    DataTypeLike,
    _cudnn_to_torch_data_type,
    _is_torch_tensor,
    _library_type,
    _optional_module,
)

_FOUR_BIT_TYPES = (_enums.data_type.FP4_E2M1, _enums.data_type.INT4)


class Layout(NamedTuple):
    """Dims and strides count the array's items. An item of a 4-bit type is a byte."""

    dims: list[int]
    strides: list[int]
    data_type: _enums.data_type  #: NOT_SET if graphs have no such type.
    address: int
    is_on_host: bool


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__")


def describe(array: object) -> Layout:
    dims, strides, type_name, address, is_on_host = _graph.describe(array)
    return Layout(dims, strides, _enums.data_type[type_name], address, is_on_host)


def describe_elements(array: object) -> Layout:
    """As `describe`, but it counts both elements in each byte of a 4-bit type."""
    layout = describe(array)
    if layout.data_type not in _FOUR_BIT_TYPES:
        return layout
    axis = _packed_axis(layout.dims, layout.strides)
    dims, strides = list(layout.dims), [2 * stride for stride in layout.strides]
    dims[axis], strides[axis] = 2 * dims[axis], 1
    return layout._replace(dims=dims, strides=strides)


def empty(
    dims: Sequence[int], strides: Sequence[int], dtype: DataTypeLike, like: Any = None
) -> Any:
    """A torch tensor if `like` is one, and otherwise a numpy array. Dims count items.

    Where the library lacks the type, the items are unsigned integers that carry its bits.
    """
    data_type = _library_type(dtype)
    numpy = None if _is_torch_tensor(like) else _optional_module("numpy")
    if numpy is not None:
        return _empty_numpy(numpy, dims, strides, data_type)
    torch = _optional_module("torch")
    if torch is None:
        raise ImportError("allocating an output needs numpy or torch: install one, or pass it in")
    torch_type = _cudnn_to_torch_data_type(data_type) or getattr(torch, _carrier_of(data_type))
    device = like.device if _is_torch_tensor(like) else "cpu"
    return torch.empty_strided(tuple(dims), tuple(strides), dtype=torch_type, device=device)


def empty_elements(
    dims: Sequence[int], strides: Sequence[int], data_type: _enums.data_type, like: Any = None
) -> Any:
    """As `empty`, but dims and strides count elements, as those of a graph's tensor do."""
    if data_type not in _FOUR_BIT_TYPES:
        return empty(dims, strides, data_type, like)
    axis = _packed_axis(dims, strides)
    if any(strides[other] % 2 and dim > 1 for other, dim in enumerate(dims) if other != axis):
        return empty([(_span(dims, strides) + 1) // 2], [1], data_type, like)
    item_dims, item_strides = list(dims), [max(stride // 2, 1) for stride in strides]
    item_dims[axis] = (dims[axis] + 1) // 2
    return empty(item_dims, item_strides, data_type, like)


def _packed_axis(dims: Sequence[int], strides: Sequence[int]) -> int:
    axes = [axis for axis, stride in enumerate(strides) if stride == 1]
    if not axes:
        raise ValueError(f"4-bit elements need an axis of stride 1, and the strides are {strides}")
    return max(axes, key=lambda axis: (dims[axis], axis))


def _span(dims: Sequence[int], strides: Sequence[int]) -> int:
    if 0 in dims:
        return 0
    return 1 + sum((dim - 1) * stride for dim, stride in zip(dims, strides, strict=True))


def _carrier_of(data_type: _enums.data_type) -> str:
    if data_type is _enums.data_type.BFLOAT16:
        return "uint16"
    if data_type in _FOUR_BIT_TYPES or data_type.name.startswith("FP8"):
        return "uint8"
    raise TypeError(f"cannot allocate an array of {data_type}: pass the output in")


def _empty_numpy(
    numpy: Any, dims: Sequence[int], strides: Sequence[int], data_type: _enums.data_type
) -> Any:
    name = "bool_" if data_type is _enums.data_type.BOOLEAN else _NAMES.get(data_type, "")
    dtype = numpy.dtype(
        getattr(numpy, name, None)
        or getattr(_optional_module("ml_dtypes"), name, None)
        or _carrier_of(data_type)
    )
    memory = numpy.empty(_span(dims, strides), dtype)
    byte_strides = [stride * dtype.itemsize for stride in strides]
    return numpy.ndarray(dims, dtype, memory.view("uint8"), strides=byte_strides)
