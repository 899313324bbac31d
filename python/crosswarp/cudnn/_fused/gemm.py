"""GEMM operands and their block scales. The arrays have the batch last; the tensors, first."""

import math
from typing import Any

from .._enums import data_type
from .._tensors import integer, tensor
from ..api_base import ceil_div
from ..datatypes import DataTypeLike, _library_type
from .graphs import FusedGraph
from .samples import FP8, WIDE_FLOATS, Sample, empty

FP4 = data_type.FP4_E2M1
SCALED = (FP4, *FP8)
RESULTS = (*WIDE_FLOATS, *SCALED)
#: The axes of a scale array, from the fastest in memory.
SCALE_ORDER = (3, 1, 0, 4, 2, 5)


def matrix(sample: Sample) -> Sample:
    """Its dims and strides in elements. The bytes of FP4 hold two, along the second axis."""
    rows, columns, batches = sample.with_axes("rows", "columns", "batches").dims
    if sample.type not in (FP4, data_type.UINT8):
        return sample
    if sample.strides[1] != 1 and columns > 1:
        raise sample.refuse("FP4 is packed along the second axis: give that axis a stride of 1")
    strides = (2 * sample.strides[0], 1, 2 * sample.strides[2])
    return Sample(sample.name, (rows, 2 * columns, batches), strides, FP4)


def result(g: FusedGraph, name: str, rows: int, columns: int, batches: int) -> Sample:
    return matrix(g[name]).with_type(RESULTS).with_dims(rows, columns, batches).permuted(2, 0, 1)


def check_gate_columns(b: Sample) -> None:
    if b.dims[0] % 64:
        raise b.refuse("32 values and 32 gates alternate, so N must be a multiple of 64")


def check_block_size(sf_vec_size: int) -> int:
    if integer(sf_vec_size, "sf_vec_size") not in (16, 32):
        raise ValueError(f"sf_vec_size is {sf_vec_size}: give 16 or 32")
    return int(sf_vec_size)


def scale_dims(batches: int, rows: int, columns: int, block_size: int) -> tuple[int, ...]:
    return (32, 4, ceil_div(rows, 128), 4, ceil_div(columns, 4 * block_size), batches)


def scales(sample: Sample, batches: int, rows: int, columns: int, block_size: int) -> Sample:
    """Views a six-axis array as the scales (batches, rows, blocks) in the F8_128x4 layout."""
    if sample.type in (data_type.INT8, data_type.UINT8):
        sample = sample._replace(type=data_type.FP8_E8M0)
    sample.with_type((data_type.FP8_E8M0, data_type.FP8_E4M3))
    dims = sample.with_dims(*scale_dims(batches, rows, columns, block_size)).dims
    for place, axis in enumerate(SCALE_ORDER):
        stride = math.prod(dims[faster] for faster in SCALE_ORDER[:place])
        if dims[axis] > 1 and sample.strides[axis] != stride:
            raise sample.refuse(
                f"its strides {sample.strides} are not those of the F8_128x4 layout: permute a "
                f"contiguous {tuple(dims[axis] for axis in SCALE_ORDER[::-1])} array by "
                "(3, 4, 1, 5, 2, 0)"
            )
    padded = 4 * dims[4]
    blocks = ceil_div(columns, block_size)
    return sample._replace(dims=(batches, rows, blocks), strides=(rows * padded, padded, 1))


def multiply(g: FusedGraph, a: Sample, b: Sample, block_size: int | None, into: tensor) -> tensor:
    """A times B transposed. With a block size, each is first multiplied by its scales."""
    (m, k, batches), n = a.dims, b.dims[0]
    b.with_type([a.type]).with_dims(n, k, batches)
    left, right = g.declare(a.permuted(2, 0, 1)), g.declare(b.permuted(2, 1, 0))
    if block_size is not None:
        sfa = scales(g["sfa"], batches, m, k, block_size)
        sfb = scales(g["sfb"], batches, n, k, block_size).permuted(0, 2, 1)
        left = _dequantize(g, left, sfa, [1, block_size])
        right = _dequantize(g, right, sfb, [block_size, 1])
    g.graph._add_node("MATMUL", {"A": left, "B": right}, {"C": into}, name="gemm")
    return into


def _dequantize(g: FusedGraph, values: tensor, its_scales: Sample, block: list[int]) -> tensor:
    scaled = g.graph._add_node(
        "BLOCK_SCALE_DEQUANTIZE",
        {"X": values, "scale": g.declare_scales(its_scales)},
        ["Y"],
        {"block_size": block},
        name=f"scale_{values.get_name()}",
    )["Y"]
    # Exact: two significands of up to 4 bits multiply to 8.
    return scaled.set_data_type(data_type.BFLOAT16)


def raise_amax(g: FusedGraph, values: tensor) -> None:
    amax = g["amax"].as_list([data_type.FLOAT], 1).with_rank(3)
    largest = g.graph._add_node("REDUCTION", {"X": values}, ["Y"], {"mode": "AMAX"}, name="amax")
    g.raise_to(amax, largest["Y"].set_dim([1, 1, 1]).set_stride([1, 1, 1]))


def empty_matrix(
    rows: int, columns: int, batches: int, major: str, dtype: DataTypeLike, like: object
) -> Any:
    if major not in ("m", "n"):
        raise ValueError(f"the major axis of a result is {major!r}: give 'm' or 'n'")
    if _library_type(dtype) in (FP4, data_type.UINT8):
        if major != "n" or columns % 2:
            raise ValueError("an FP4 result is packed along N: make it 'n'-major, with an even N")
        columns //= 2
    return empty((rows, columns, batches), (0, 1, 2) if major == "m" else (1, 0, 2), dtype, like)


def empty_scales(
    batches: int, rows: int, columns: int, block_size: int, dtype: DataTypeLike, like: object
) -> Any:
    dims = scale_dims(batches, rows, columns, check_block_size(block_size))
    return empty(dims, SCALE_ORDER, dtype, like)
