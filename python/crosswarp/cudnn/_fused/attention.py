"""The operands of NSA, which are (B, H, S, D), or packed as (T, H, D)."""

import math
from typing import Any

from .._enums import data_type
from .._tensors import tensor
from ..datatypes import DataTypeLike
from .graphs import FusedGraph
from .samples import FP8, INTEGERS, WIDE_FLOATS, Sample, empty

OPERAND_TYPES = (*WIDE_FLOATS, *FP8)


def is_packed(q: Sample) -> bool:
    if len(q.dims) not in (3, 4):
        raise q.refuse("its shape must be (B, H, S, D), or (T, H, D) if it is packed")
    return len(q.dims) == 3


def by_heads(sample: Sample) -> Sample:
    """As (B, H, S, D). A packed array is one batch."""
    return sample.with_rank(4).permuted(3, 1, 0, 2) if is_packed(sample) else sample


def operands(g: FusedGraph) -> tuple[Sample, Sample, Sample, Sample]:
    """Q, K, V and O, which have been checked against each other."""
    q = g["q"].with_type(OPERAND_TYPES)
    axes = "THD" if is_packed(q) else "BHSD"
    k, v = (g[name].with_type([q.type]).with_axes(*axes) for name in "kv")
    k.with_dims(*(k if is_packed(q) else q).dims[:1], *k.dims[1:-1], q.dims[-1])
    v.with_dims(*k.dims[:-1], v.dims[-1])
    return q, k, v, g["o"].with_type(OPERAND_TYPES).with_dims(*q.dims[:-1], v.dims[-1])


def statistic(sample: Sample, q: Sample) -> Sample:
    """A float for each query of each head. The last axis, of one element, may be left out."""
    return sample.with_type([data_type.FLOAT]).with_rank(len(q.dims)).with_dims(*q.dims[:-1], 1)


def offset_ports(g: FusedGraph) -> dict[str, tensor]:
    queries = g["cum_seqlen_q"].as_list(INTEGERS)
    keys = g["cum_seqlen_k"].as_list(INTEGERS, queries.dims[0])
    return {"Offsets_Q": g.declare(queries), "Offsets_KV": g.declare(keys)}


def softmax_scale(given: float | None, q_tensor: object) -> float:
    width = by_heads(Sample.of("q", q_tensor)).dims[3]
    return 1 / math.sqrt(max(width, 1)) if given is None else given


def empty_by_query(q_tensor: object, width: int, dtype: DataTypeLike | None) -> Any:
    """Like Q in the order of its axes, and by default in type, with `width` as the last dim."""
    q = Sample.of("q", q_tensor).with_type(OPERAND_TYPES)
    is_packed(q)
    order = sorted(range(len(q.dims)), key=lambda axis: (q.strides[axis], -axis))
    return empty((*q.dims[:-1], width), order, q.type if dtype is None else dtype, q_tensor)


def value_width(v_tensor: object) -> int:
    return by_heads(Sample.of("v", v_tensor)).dims[3]
