import array
import ctypes
import itertools
from typing import Any

from ... import _arrays, _handles
from ..._enums import data_type
from ..._fused import attention
from ..._fused.graphs import FusedGraph
from ..._fused.samples import INTEGERS, WIDE_FLOATS, Sample, check_accumulator
from ..._tensors import integer, tensor
from ...api_base import APIBase
from ...datatypes import DataTypeLike

#: Each array that may be packed, and the lengths of its sequences.
_LENGTHS = {
    "q": "seq_len_q",
    "k": "seq_len_kv",
    "v": "seq_len_kv",
    "o": "seq_len_q",
    "stats": "seq_len_q",
}


def _define(
    g: FusedGraph,
    left_bound: int,
    right_bound: int | None,
    max_seq_len_q: int | None,
    max_seq_len_kv: int | None,
    intermediate_data_type: DataTypeLike,
    compute_data_type: DataTypeLike,
) -> None:
    check_accumulator("intermediate_data_type", intermediate_data_type, *WIDE_FLOATS[1:])
    check_accumulator("compute_data_type", compute_data_type, *WIDE_FLOATS[1:])
    if left_bound is not None and integer(left_bound, "left_bound") < 1:
        raise ValueError(
            f"left_bound is {left_bound}: give the window's length, with the query's own key"
        )
    q, k, v, o = attention.operands(g)
    views = {"Q": q.with_type(WIDE_FLOATS), "K": k, "V": v, "O": o.with_type(WIDE_FLOATS)}
    if "stats" in g:
        views["Stats"] = attention.statistic(g["stats"], q)

    longest = {"seq_len_q": max_seq_len_q, "seq_len_kv": max_seq_len_kv}
    if attention.is_packed(q):
        ports = _packed_ports(g, views, longest)
    else:
        _refuse_lengths(g, longest)
        ports = {port: g.declare(view) for port, view in views.items()}
    outputs = {port: ports.pop(port) for port in ("O", "Stats") if port in ports}
    band = {"left_bound": left_bound, "right_bound": right_bound}
    g.graph._add_node(
        "SDPA",
        ports | {"Attn_scale": g.scalar("scale", rank=4)},
        outputs,
        {name: integer(bound, name) for name, bound in band.items() if bound is not None}
        | {"padding_mask": attention.is_packed(q)},
        name="sliding_window",
    )


def _refuse_lengths(g: FusedGraph, longest: dict[str, int | None]) -> None:
    given = [name for name in g.samples if name not in _LENGTHS]
    given += [f"max_{name}" for name, length in longest.items() if length is not None]
    if given:
        raise g["q"].refuse(f"{', '.join(sorted(given))} go only with packed (T, H, D) input")


def _packed_ports(
    g: FusedGraph, views: dict[str, Sample], longest: dict[str, int | None]
) -> dict[str, tensor]:
    batches = g["seq_len_q"].with_rank(1).dims[0]
    ports = {
        name.upper(): g.declare(g[name].as_list([data_type.INT32], batches).with_rank(4))
        for name in longest
    }
    for port, view in views.items():
        lengths = _LENGTHS[view.name]
        if longest[lengths] is None:
            raise ValueError(f"max_{lengths} is None, and packed input needs it: give a bound")
        tokens, heads, width = view.dims
        rows = min(integer(longest[lengths], f"max_{lengths}"), tokens)
        span = sum(dim * stride for dim, stride in zip(view.dims, view.strides, strict=True))
        strides = (span, *view.permuted(1, 0, 2).strides)
        offsets = g[f"{view.name}_ragged_offset"].as_list(INTEGERS, batches + 1).with_rank(4)
        ports[port] = g.declare(view._replace(dims=(batches, heads, rows, width), strides=strides))
        ports[port].set_ragged_offset(g.declare(offsets))
    return ports


def _read_lengths(name: str, lengths: Any) -> list[int]:
    (count,), (stride,) = Sample.of(name, lengths).as_list([data_type.INT32])[1:3]
    layout = _arrays.describe(lengths)
    if not layout.is_on_host:
        if not hasattr(lengths, "tolist"):
            raise ValueError(f"tensor '{name}' cannot be read: give the ragged offsets too")
        return list(lengths.reshape(-1).tolist())
    return [
        ctypes.c_int32.from_address(layout.address + 4 * i * stride).value for i in range(count)
    ]


def _with_offsets(**arrays: object) -> dict[str, object]:
    """Where no ragged offset is given, each sequence follows the one before it."""
    present = [name for name in _LENGTHS if arrays[name] is not None]
    has_offsets = any(arrays[f"{name}_ragged_offset"] is not None for name in present)
    if has_offsets or not attention.is_packed(Sample.of("q", arrays["q"])):
        return arrays
    for name in present:
        if (lengths := arrays[_LENGTHS[name]]) is not None:
            token_stride = Sample.of(name, arrays[name]).with_rank(3).strides[0]
            starts = itertools.accumulate(_read_lengths(_LENGTHS[name], lengths), initial=0)
            arrays[f"{name}_ragged_offset"] = array.array("q", [at * token_stride for at in starts])
    return arrays


class SlidingWindowAttention(APIBase):
    """Query i sees the keys i - left_bound < j <= i + right_bound, so `left_bound` must be set."""

    _not_compiled_error = ValueError

    def __init__(
        self,
        sample_q: object,
        sample_k: object,
        sample_v: object,
        sample_o: object,
        sample_stats: object = None,
        left_bound: int = 0,
        right_bound: int = 0,
        sample_seq_len_q: object = None,
        sample_seq_len_kv: object = None,
        sample_q_ragged_offset: object = None,
        sample_k_ragged_offset: object = None,
        sample_v_ragged_offset: object = None,
        sample_o_ragged_offset: object = None,
        sample_stats_ragged_offset: object = None,
        max_seq_len_q: int | None = None,
        max_seq_len_kv: int | None = None,
        attn_scale: float | None = None,
        intermediate_data_type: DataTypeLike = data_type.FLOAT,
        compute_data_type: DataTypeLike = data_type.FLOAT,
        cudnn_handle: int | None = None,
    ) -> None:
        samples = _with_offsets(
            q=sample_q,
            k=sample_k,
            v=sample_v,
            o=sample_o,
            stats=sample_stats,
            seq_len_q=sample_seq_len_q,
            seq_len_kv=sample_seq_len_kv,
            q_ragged_offset=sample_q_ragged_offset,
            k_ragged_offset=sample_k_ragged_offset,
            v_ragged_offset=sample_v_ragged_offset,
            o_ragged_offset=sample_o_ragged_offset,
            stats_ragged_offset=sample_stats_ragged_offset,
        )
        sizes = (left_bound, right_bound, max_seq_len_q, max_seq_len_kv)
        super().__init__(_define, *sizes, intermediate_data_type, compute_data_type, **samples)
        self.attn_scale = attention.softmax_scale(attn_scale, sample_q)
        self._handle = cudnn_handle

    def execute(
        self,
        q_tensor: object,
        k_tensor: object,
        v_tensor: object,
        o_tensor: object,
        stats_tensor: object = None,
        seq_len_q_tensor: object = None,
        seq_len_kv_tensor: object = None,
        q_ragged_offset_tensor: object = None,
        k_ragged_offset_tensor: object = None,
        v_ragged_offset_tensor: object = None,
        o_ragged_offset_tensor: object = None,
        stats_ragged_offset_tensor: object = None,
        current_stream: object = None,
        cudnn_handle: int | None = None,
        skip_compile: bool = False,
    ) -> None:
        arrays = _with_offsets(
            q=q_tensor,
            k=k_tensor,
            v=v_tensor,
            o=o_tensor,
            stats=stats_tensor,
            seq_len_q=seq_len_q_tensor,
            seq_len_kv=seq_len_kv_tensor,
            q_ragged_offset=q_ragged_offset_tensor,
            k_ragged_offset=k_ragged_offset_tensor,
            v_ragged_offset=v_ragged_offset_tensor,
            o_ragged_offset=o_ragged_offset_tensor,
            stats_ragged_offset=stats_ragged_offset_tensor,
        )
        handle = self._handle if cudnn_handle is None else cudnn_handle
        if current_stream is None and handle is not None:
            current_stream = _handles.get_stream(handle)
        self._run(skip_compile, arrays, current_stream, scale=self.attn_scale)


def _longest(name: str, lengths: object) -> int | None:
    """Rounded up to a power of two, so that batches of other lengths find their plan built."""
    if lengths is None:
        return None
    return 1 << (max([1, *_read_lengths(name, lengths)]) - 1).bit_length()


def sliding_window_attention_wrapper(
    q_tensor: object,
    k_tensor: object,
    v_tensor: object,
    seq_len_q_tensor: object = None,
    seq_len_kv_tensor: object = None,
    q_ragged_offset_tensor: object = None,
    k_ragged_offset_tensor: object = None,
    v_ragged_offset_tensor: object = None,
    o_ragged_offset_tensor: object = None,
    stats_ragged_offset_tensor: object = None,
    left_bound: int = 0,
    right_bound: int = 0,
    is_infer: bool = False,
    attn_scale: float | None = None,
    o_dtype: DataTypeLike = None,
    intermediate_data_type: DataTypeLike = data_type.FLOAT,
    compute_data_type: DataTypeLike = data_type.FLOAT,
    cudnn_handle: int | None = None,
    stream: object = None,
) -> tuple[Any, Any]:
    """Returns O, and each row's natural log-sum-exp or, with `is_infer`, None."""
    o = attention.empty_by_query(q_tensor, attention.value_width(v_tensor), o_dtype)
    stats = None if is_infer else attention.empty_by_query(q_tensor, 1, data_type.FLOAT)
    arrays = (q_tensor, k_tensor, v_tensor, o, stats)
    packing = (
        *(seq_len_q_tensor, seq_len_kv_tensor, q_ragged_offset_tensor, k_ragged_offset_tensor),
        *(v_ragged_offset_tensor, o_ragged_offset_tensor, stats_ragged_offset_tensor),
    )
    longest = (_longest("seq_len_q", seq_len_q_tensor), _longest("seq_len_kv", seq_len_kv_tensor))
    api = SlidingWindowAttention(
        *arrays,
        left_bound,
        right_bound,
        *packing,
        *longest,
        attn_scale,
        intermediate_data_type,
        compute_data_type,
        cudnn_handle,
    )
    api(*arrays, *packing, stream)
    return o, stats
