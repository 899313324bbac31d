"""The layout and type of an array, under the name by which errors know it."""

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from .. import _arrays
from .._enums import data_type
from ..datatypes import DataTypeLike, _library_type

WIDE_FLOATS = (data_type.FLOAT, data_type.HALF, data_type.BFLOAT16)
FP8 = (data_type.FP8_E4M3, data_type.FP8_E5M2)
INTEGERS = (data_type.INT32, data_type.INT64)


class Sample(NamedTuple):
    name: str
    dims: tuple[int, ...]
    strides: tuple[int, ...]
    type: data_type

    @staticmethod
    def of(name: str, array: object) -> "Sample":
        try:
            dims, strides, item_type, _, _ = _arrays.describe(array)
        except ValueError as error:
            raise ValueError(f"tensor '{name}': {error}") from None
        if item_type is data_type.NOT_SET and str(getattr(array, "dtype", "")) == "uint16":
            item_type = data_type.BFLOAT16  # numpy has no bfloat16 of its own.
        return Sample(name, tuple(dims), tuple(strides), item_type)

    def refuse(self, rule: str) -> ValueError:
        return ValueError(f"tensor '{self.name}' is {self.type.name} {self.dims}, but {rule}")

    def with_dims(self, *dims: int) -> "Sample":
        if self.dims != dims:
            raise self.refuse(f"its shape must be {dims}")
        return self

    def with_type(self, types: Collection[data_type]) -> "Sample":
        if self.type not in types:
            raise self.refuse(f"its type must be {' or '.join(each.name for each in types)}")
        return self

    def with_axes(self, *axes: str) -> "Sample":
        if len(self.dims) != len(axes):
            raise self.refuse(f"its shape must be ({', '.join(axes)})")
        return self

    def with_rank(self, rank: int) -> "Sample":
        """Adds or drops trailing axes of one element."""
        if math.prod(self.dims[rank:]) != 1:
            raise self.refuse(f"all its axes past the first {rank} must have one element")
        ones = (1,) * rank
        return self._replace(dims=(self.dims + ones)[:rank], strides=(self.strides + ones)[:rank])

    def as_list(self, types: Collection[data_type], length: int | None = None) -> "Sample":
        listed = self.with_type(types).with_rank(1)
        return listed if length is None else listed.with_dims(length)

    def permuted(self, *axes: int) -> "Sample":
        return self._replace(
            dims=tuple(self.dims[axis] for axis in axes),
            strides=tuple(self.strides[axis] for axis in axes),
        )


def check_accumulator(name: str, dtype: DataTypeLike, *others: data_type) -> None:
    """Sums are kept in floats, whichever is asked for."""
    allowed = (data_type.FLOAT, *others)
    if _library_type(dtype) not in allowed:
        raise ValueError(f"{name} is {dtype}: give {' or '.join(each.name for each in allowed)}")


def empty(dims: Sequence[int], order: Sequence[int], dtype: DataTypeLike, like: object) -> Any:
    """A packed array of the kind of `like`. `order` lists its axes from the fastest."""
    strides = [0] * len(dims)
    for place, axis in enumerate(order):
        strides[axis] = math.prod(dims[faster] for faster in order[:place])
    array = _arrays.empty(dims, strides, dtype, like)
    wanted = _library_type(dtype)
    if wanted in FP8 and _arrays.describe(array).data_type is not wanted:
        raise ImportError(f"numpy has no {wanted.name}: install ml_dtypes, or give torch tensors")
    return array


def lowest(dims: Sequence[int], like: object) -> Any:
    """Floats of minus infinity, for maxima to raise."""
    array = empty(dims, range(len(dims))[::-1], data_type.FLOAT, like)
    array[...] = -math.inf
    return array
