from typing import Any

from ..._enums import data_type
from ..._fused import attention
from ..._fused.attention import by_heads
from ..._fused.graphs import FusedGraph
from ..._fused.samples import INTEGERS, Sample, check_accumulator, empty
from ..._tensors import integer
from ...api_base import APIBase
from ...datatypes import DataTypeLike


def _check_packed(q: Sample) -> Sample:
    if not attention.is_packed(q):
        raise NotImplementedError(
            f"tensor 'q' is {q.dims}, but selection attention takes only packed input: give "
            "(T, H, D) arrays and cum_seqlen_q"
        )
    return q


def _define(g: FusedGraph, acc_dtype: DataTypeLike, block_size: int) -> None:
    check_accumulator("acc_dtype", acc_dtype)
    _check_packed(g["q"])
    q, k, v, o = attention.operands(g)
    indices = g["block_indices"].with_type(INTEGERS).with_axes("T", "Hkv", "top")
    indices.with_dims(q.dims[0], k.dims[1], indices.dims[2])
    counts = g["block_counts"].with_type(INTEGERS).with_rank(2).with_dims(*indices.dims[:2])
    inputs = {"Q": q, "K": k, "V": v, "Block_indices": indices, "Block_counts": counts.with_rank(3)}
    outputs = {
        "O": o,
        "Sum_exp": attention.statistic(g["l"], q),
        "Max": attention.statistic(g["m"], q),
    }
    g.graph._add_node(
        "NSA_SELECTION",
        {port: g.declare(by_heads(sample)) for port, sample in inputs.items()}
        | attention.offset_ports(g)
        | {"Attn_scale": g.scalar("scale")},
        {port: g.declare(by_heads(sample)) for port, sample in outputs.items()},
        {"block_size": integer(block_size, "block_size")},
        name="selection",
    )


class SelectionAttention(APIBase):
    """Each query sees the keys of its first `count` listed blocks, with no causal mask.

    M is each row's largest score, and L the sum of exp(score - M).
    """

    def __init__(
        self,
        sample_q: object,
        sample_k: object,
        sample_v: object,
        sample_o: object,
        sample_l: object,
        sample_m: object,
        sample_block_indices: object,
        sample_block_counts: object,
        sample_cum_seqlen_q: object = None,
        sample_cum_seqlen_k: object = None,
        max_s_q: int | None = 1024,
        max_s_k: int | None = 1024,
        acc_dtype: DataTypeLike = data_type.FLOAT,
        block_size: int = 64,
        scale_softmax: float | None = None,
    ) -> None:
        super().__init__(
            _define,
            acc_dtype,
            block_size,
            q=sample_q,
            k=sample_k,
            v=sample_v,
            o=sample_o,
            l=sample_l,
            m=sample_m,
            block_indices=sample_block_indices,
            block_counts=sample_block_counts,
            cum_seqlen_q=sample_cum_seqlen_q,
            cum_seqlen_k=sample_cum_seqlen_q
            if sample_cum_seqlen_k is None
            else sample_cum_seqlen_k,
        )
        self.scale_softmax = attention.softmax_scale(scale_softmax, sample_q)

    def execute(
        self,
        q_tensor: object,
        k_tensor: object,
        v_tensor: object,
        o_tensor: object,
        l_tensor: object,
        m_tensor: object,
        block_indices_tensor: object,
        block_counts_tensor: object,
        cum_seqlen_q_tensor: object = None,
        cum_seqlen_k_tensor: object = None,
        scale_softmax: float | None = None,
        current_stream: object = None,
        skip_compile: bool = False,
    ) -> None:
        arrays = dict(
            q=q_tensor,
            k=k_tensor,
            v=v_tensor,
            o=o_tensor,
            l=l_tensor,
            m=m_tensor,
            block_indices=block_indices_tensor,
            block_counts=block_counts_tensor,
            cum_seqlen_q=cum_seqlen_q_tensor,
            cum_seqlen_k=cum_seqlen_q_tensor
            if cum_seqlen_k_tensor is None
            else cum_seqlen_k_tensor,
        )
        scale = self.scale_softmax if scale_softmax is None else scale_softmax
        self._run(skip_compile, arrays, current_stream, scale=scale)


def selection_attention_wrapper(
    q_tensor: object,
    k_tensor: object,
    v_tensor: object,
    block_indices_tensor: object,
    block_counts_tensor: object,
    cum_seqlen_q_tensor: object = None,
    cum_seqlen_k_tensor: object = None,
    block_size: int = 64,
    scale_softmax: float | None = None,
    o_dtype: DataTypeLike = None,
    acc_dtype: DataTypeLike = data_type.FLOAT,
    max_s_q: int | None = None,
    max_s_k: int | None = None,
    stream: object = None,
) -> tuple[Any, Any, Any]:
    """Returns O, (T, H, Dv), then L and M, both (T, H, 1)."""
    q = _check_packed(Sample.of("q", q_tensor)).with_type(attention.OPERAND_TYPES)
    o_dims = (*q.dims[:2], attention.value_width(v_tensor))
    o = empty(o_dims, (2, 1, 0), q.type if o_dtype is None else o_dtype, q_tensor)
    sums, maxima = (empty((*q.dims[:2], 1), (2, 1, 0), data_type.FLOAT, q_tensor) for _ in range(2))
    arrays = (
        *(q_tensor, k_tensor, v_tensor, o, sums, maxima),
        *(block_indices_tensor, block_counts_tensor, cum_seqlen_q_tensor, cum_seqlen_k_tensor),
    )
    api = SelectionAttention(*arrays, max_s_q, max_s_k, acc_dtype, block_size, scale_softmax)
    api(*arrays, current_stream=stream)
    return o, sums, maxima
