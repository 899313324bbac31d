from typing import Any

from ..._enums import data_type
from ..._fused import attention
from ..._fused.attention import by_heads
from ..._fused.graphs import FusedGraph
from ..._fused.samples import Sample, check_accumulator, empty
from ..._tensors import integer
from ...api_base import APIBase
from ...datatypes import DataTypeLike


def _define(
    g: FusedGraph, acc_dtype: DataTypeLike, k_value: int, block_size: int, compress_stride: int
) -> None:
    check_accumulator("acc_dtype", acc_dtype)
    q = g["q"].with_type(attention.OPERAND_TYPES)
    inputs = {
        "Q": g.declare(by_heads(q)),
        "K": g.declare(by_heads(g["k"].with_type([q.type]))),
        "LSE": g.declare(by_heads(attention.statistic(g["lse"], q))),
        "Attn_scale": g.scalar("scale"),
    }
    if attention.is_packed(q) or "cum_seqlen_q" in g or "cum_seqlen_k" in g:
        inputs |= attention.offset_ports(g)
    outputs = {
        "Scores": g.declare(by_heads(g["topk_scores"].with_type([data_type.FLOAT]))),
        "Indices": g.declare(by_heads(g["topk_indices"].with_type([data_type.INT32]))),
    }
    attributes = {
        "k": integer(k_value, "k_value"),
        "block_size": integer(block_size, "selection_block_size"),
        "compress_stride": integer(compress_stride, "compress_stride"),
    }
    g.graph._add_node("NSA_TOP_K", inputs, outputs, attributes, name="top_k")


class TopKReduction(APIBase):
    """Scores each block of compressed keys by its probabilities, and keeps each query's best.

    `lse` is the log-sum-exp, negated and times log2(e). Query i chooses among the blocks
    0 < b < (i + 1) // selection_block_size - 2, and spare slots hold -inf and -1. Those blocks all
    lie before the query, so `is_causal` changes nothing.
    """

    _not_compiled_error = ValueError

    def __init__(
        self,
        sample_q: object,
        sample_k: object,
        sample_lse: object,
        sample_topk_scores: object,
        sample_topk_indices: object,
        sample_cum_seqlen_q: object = None,
        sample_cum_seqlen_k: object = None,
        max_s_q: int | None = None,
        max_s_k: int | None = None,
        acc_dtype: DataTypeLike = data_type.FLOAT,
        k_value: int = 16,
        selection_block_size: int = 64,
        compress_stride: int = 32,
        is_causal: bool = True,
        mma_tiler_mn: tuple[int, int] = (128, 128),
        scale_softmax: float | None = None,
    ) -> None:
        super().__init__(
            _define,
            acc_dtype,
            k_value,
            selection_block_size,
            compress_stride,
            q=sample_q,
            k=sample_k,
            lse=sample_lse,
            topk_scores=sample_topk_scores,
            topk_indices=sample_topk_indices,
            cum_seqlen_q=sample_cum_seqlen_q,
            cum_seqlen_k=sample_cum_seqlen_k,
        )
        self.scale_softmax = attention.softmax_scale(scale_softmax, sample_q)

    def execute(
        self,
        q_tensor: object,
        k_tensor: object,
        lse_tensor: object,
        topk_scores_tensor: object,
        topk_indices_tensor: object,
        cumulative_s_q_tensor: object = None,
        cumulative_s_k_tensor: object = None,
        skip_compile: bool = False,
        current_stream: object = None,
    ) -> None:
        arrays = dict(
            q=q_tensor,
            k=k_tensor,
            lse=lse_tensor,
            topk_scores=topk_scores_tensor,
            topk_indices=topk_indices_tensor,
            cum_seqlen_q=cumulative_s_q_tensor,
            cum_seqlen_k=cumulative_s_k_tensor,
        )
        self._run(skip_compile, arrays, current_stream, scale=self.scale_softmax)


def topk_reduction_wrapper(
    q_tensor: object,
    k_tensor: object,
    lse_tensor: object,
    cum_seqlen_q_tensor: object = None,
    cum_seqlen_k_tensor: object = None,
    max_s_q: int | None = None,
    max_s_k: int | None = None,
    acc_dtype: DataTypeLike = data_type.FLOAT,
    k_value: int = 16,
    selection_block_size: int = 64,
    compress_stride: int = 32,
    is_causal: bool = True,
    mma_tiler_mn: tuple[int, int] = (128, 128),
    scale_softmax: float | None = None,
    current_stream: object = None,
) -> tuple[Any, Any]:
    """Returns the scores and their blocks' indices, (T, Hkv, k) or (B, Hkv, S, k)."""
    if integer(k_value, "k_value") < 1:
        raise ValueError(f"k_value is {k_value}: give at least 1")
    batches, _, queries, _ = by_heads(Sample.of("q", q_tensor)).dims
    heads = by_heads(Sample.of("k", k_tensor)).dims[1]
    dims: tuple[int, ...] = (batches, heads, queries, k_value)
    order: tuple[int, ...] = (3, 1, 2, 0)
    if cum_seqlen_q_tensor is not None:
        dims, order = (queries, heads, k_value), (2, 1, 0)
    scores = empty(dims, order, data_type.FLOAT, q_tensor)
    indices = empty(dims, order, data_type.INT32, q_tensor)
    arrays = (
        *(q_tensor, k_tensor, lse_tensor, scores, indices),
        *(cum_seqlen_q_tensor, cum_seqlen_k_tensor),
    )
    settings = (acc_dtype, k_value, selection_block_size, compress_stride, is_causal, mma_tiler_mn)
    api = TopKReduction(*arrays, max_s_q, max_s_k, *settings, scale_softmax)
    api(*arrays, current_stream=current_stream)
    return scores, indices
