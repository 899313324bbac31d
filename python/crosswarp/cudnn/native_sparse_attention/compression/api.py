from typing import Any

from ..._enums import data_type
from ..._fused import attention
from ..._fused.attention import by_heads
from ..._fused.graphs import FusedGraph
from ..._fused.samples import Sample, check_accumulator, empty
from ...api_base import APIBase
from ...datatypes import DataTypeLike


def _define(g: FusedGraph, qk_acc_dtype: DataTypeLike, pv_acc_dtype: DataTypeLike) -> None:
    check_accumulator("qk_acc_dtype", qk_acc_dtype)
    check_accumulator("pv_acc_dtype", pv_acc_dtype)
    q, k, v, o = attention.operands(g)
    inputs = {port: g.declare(by_heads(each)) for port, each in {"Q": q, "K": k, "V": v}.items()}
    inputs |= {"Attn_scale": g.scalar("scale"), "Scale_O": g.scalar("output_scale")}
    if attention.is_packed(q):
        inputs |= attention.offset_ports(g)
    outputs = {"O": g.declare(by_heads(o))}
    if "lse" in g:
        outputs["Stats"] = g.declare(by_heads(attention.statistic(g["lse"], q)))
    g.graph._add_node("NSA_COMPRESSION", inputs, outputs, name="compression")


def _or(given: float | None, default: float) -> float:
    return default if given is None else given


class CompressionAttention(APIBase):
    """With c = Sq // Sk in its sequence, query i sees key j when (j + 1) c - 1 <= i."""

    _not_compiled_error = ValueError

    def __init__(
        self,
        sample_q: object,
        sample_k: object,
        sample_v: object,
        sample_o: object,
        sample_lse: object = None,
        sample_cum_seqlen_q: object = None,
        sample_cum_seqlen_k: object = None,
        qk_acc_dtype: DataTypeLike = data_type.FLOAT,
        pv_acc_dtype: DataTypeLike = data_type.FLOAT,
        mma_tiler_mn: tuple[int, int] = (128, 128),
        is_persistent: bool = False,
        scale_q: float = 1.0,
        scale_k: float = 1.0,
        scale_v: float = 1.0,
        inv_scale_o: float = 1.0,
        scale_softmax: float | None = None,
    ) -> None:
        super().__init__(
            _define,
            qk_acc_dtype,
            pv_acc_dtype,
            q=sample_q,
            k=sample_k,
            v=sample_v,
            o=sample_o,
            lse=sample_lse,
            cum_seqlen_q=sample_cum_seqlen_q,
            cum_seqlen_k=sample_cum_seqlen_k,
        )
        self.scale_q, self.scale_k, self.scale_v = scale_q, scale_k, scale_v
        self.inv_scale_o = inv_scale_o
        self.scale_softmax = attention.softmax_scale(scale_softmax, sample_q)

    def execute(
        self,
        q_tensor: object,
        k_tensor: object,
        v_tensor: object,
        o_tensor: object,
        lse_tensor: object = None,
        cum_seqlen_q_tensor: object = None,
        cum_seqlen_k_tensor: object = None,
        current_stream: object = None,
        skip_compile: bool = False,
        scale_q: float | None = None,
        scale_k: float | None = None,
        scale_v: float | None = None,
        inv_scale_o: float | None = None,
        scale_softmax: float | None = None,
    ) -> None:
        arrays = dict(
            q=q_tensor,
            k=k_tensor,
            v=v_tensor,
            o=o_tensor,
            lse=lse_tensor,
            cum_seqlen_q=cum_seqlen_q_tensor,
            cum_seqlen_k=cum_seqlen_k_tensor,
        )
        descale = _or(scale_q, self.scale_q) * _or(scale_k, self.scale_k)
        self._run(
            skip_compile,
            arrays,
            current_stream,
            scale=descale * _or(scale_softmax, self.scale_softmax),
            output_scale=_or(scale_v, self.scale_v) * _or(inv_scale_o, self.inv_scale_o),
        )


def compression_attention_wrapper(
    q_tensor: object,
    k_tensor: object,
    v_tensor: object,
    cum_seqlen_q_tensor: object = None,
    cum_seqlen_k_tensor: object = None,
    enable_lse: bool = False,
    o_dtype: DataTypeLike = None,
    qk_acc_dtype: DataTypeLike = data_type.FLOAT,
    pv_acc_dtype: DataTypeLike = data_type.FLOAT,
    mma_tiler_mn: tuple[int, int] = (128, 128),
    is_persistent: bool = False,
    scale_q: float = 1.0,
    scale_k: float = 1.0,
    scale_v: float = 1.0,
    inv_scale_o: float = 1.0,
    scale_softmax: float | None = None,
    stream: object = None,
) -> tuple[Any, Any]:
    """Returns O, and the natural log-sum-exp, (B, H, S) or (T, H, 1), or None."""
    o = attention.empty_by_query(q_tensor, attention.value_width(v_tensor), o_dtype)
    q = Sample.of("q", q_tensor)
    lse = None
    if enable_lse and attention.is_packed(q):
        lse = empty((*q.dims[:2], 1), (0, 1, 2), data_type.FLOAT, q_tensor)
    elif enable_lse:
        lse = empty(q.dims[:3], (2, 1, 0), data_type.FLOAT, q_tensor)
    arrays = (q_tensor, k_tensor, v_tensor, o, lse, cum_seqlen_q_tensor, cum_seqlen_k_tensor)
    settings = (qk_acc_dtype, pv_acc_dtype, mma_tiler_mn, is_persistent)
    scales = (scale_q, scale_k, scale_v, inv_scale_o)
    CompressionAttention(*arrays, *settings, *scales, scale_softmax=scale_softmax)(*arrays, stream)
    return o, lse
