from typing import Any

from .._enums import data_type
from .._fused import gemm
from .._fused.graphs import FusedGraph
from .._fused.samples import FP8, WIDE_FLOATS, Sample, check_accumulator, lowest
from .._tensors import tensor
from ..api_base import APIBase
from ..datatypes import DataTypeLike, _library_type


def _define(g: FusedGraph, acc_dtype: DataTypeLike, sf_vec_size: int) -> None:
    is_scaled = any(name in g for name in ("sfa", "sfb", "amax", "sfc", "norm_const"))
    block_size = gemm.check_block_size(sf_vec_size) if is_scaled else None
    check_accumulator("acc_dtype", acc_dtype, *([] if is_scaled else [data_type.HALF]))
    a = gemm.matrix(g["a"]).with_type(gemm.SCALED if is_scaled else (*WIDE_FLOATS, *FP8))
    b = gemm.matrix(g["b"])
    gemm.check_gate_columns(b)
    (m, _, batches), n = a.dims, b.dims[0]

    product = gemm.multiply(g, a, b, block_size, tensor().set_is_virtual(True))
    ab12 = g.unrounded(gemm.result(g, "ab12", m, n, batches))
    g.apply("MUL", product, g.scalar("alpha", rank=3), into=ab12)

    c = gemm.result(g, "c", m, n // 2, batches)
    if "sfc" in g or c.type not in WIDE_FLOATS:
        gated = _quantized_into(g, c, gemm.check_block_size(sf_vec_size))
    else:
        gated = g.unrounded(c) if "amax" in g else g.declare(c)
    g.graph._add_node("SWIGLU", {"X": ab12}, {"Y": gated}, name="swiglu")
    if "amax" in g:
        gemm.raise_amax(g, gated)


def _quantized_into(g: FusedGraph, c: Sample, block_size: int) -> tensor:
    floats = tensor().set_is_virtual(True)
    batches, rows, columns = c.dims
    scales = gemm.scales(g["sfc"], batches, rows, columns, block_size)
    g.graph._add_node(
        "FUSED_QUANTIZE",
        {"X": floats, "Norm_const": g.declare(g["norm_const"].as_list([data_type.FLOAT], 1))},
        {"Y": g.declare(c), "scale": g.declare_scales(scales)},
        {"block_size": block_size},
        name="quantize",
    )
    return floats


class GemmSwigluSm100(APIBase):
    """AB12 = alpha A B^T, whose columns are 32 values, then 32 gates; C = value * swish(gate).

    As upstream, the `alpha` that counts is that of `execute`.
    """

    def __init__(
        self,
        sample_a: object,
        sample_b: object,
        sample_ab12: object,
        sample_c: object,
        alpha: float = 1.0,
        acc_dtype: DataTypeLike = data_type.FLOAT,
        mma_tiler_mn: tuple[int, int] = (128, 128),
        cluster_shape_mn: tuple[int, int] | None = None,
        sample_sfa: object = None,
        sample_sfb: object = None,
        sample_amax: object = None,
        sample_sfc: object = None,
        sample_norm_const: object = None,
        sf_vec_size: int = 16,
        vector_f32: bool = False,
        ab12_stages: int = 4,
    ) -> None:
        super().__init__(
            _define,
            acc_dtype,
            sf_vec_size,
            a=sample_a,
            b=sample_b,
            ab12=sample_ab12,
            c=sample_c,
            sfa=sample_sfa,
            sfb=sample_sfb,
            amax=sample_amax,
            sfc=sample_sfc,
            norm_const=sample_norm_const,
        )

    def execute(
        self,
        a_tensor: object,
        b_tensor: object,
        ab12_tensor: object,
        c_tensor: object,
        sfa_tensor: object = None,
        sfb_tensor: object = None,
        amax_tensor: object = None,
        sfc_tensor: object = None,
        norm_const_tensor: object = None,
        alpha: float = 1.0,
        current_stream: object = None,
        skip_compile: bool = False,
    ) -> None:
        arrays = dict(
            a=a_tensor,
            b=b_tensor,
            ab12=ab12_tensor,
            c=c_tensor,
            sfa=sfa_tensor,
            sfb=sfb_tensor,
            amax=amax_tensor,
            sfc=sfc_tensor,
            norm_const=norm_const_tensor,
        )
        self._run(skip_compile, arrays, current_stream, alpha=alpha)


def gemm_swiglu_wrapper_sm100(
    a_tensor: object,
    b_tensor: object,
    alpha: float = 1.0,
    c_major: str = "n",
    ab12_dtype: DataTypeLike = data_type.FLOAT,
    c_dtype: DataTypeLike = data_type.HALF,
    acc_dtype: DataTypeLike = data_type.FLOAT,
    mma_tiler_mn: tuple[int, int] = (128, 128),
    cluster_shape_mn: tuple[int, int] | None = None,
    sfa_tensor: object = None,
    sfb_tensor: object = None,
    norm_const_tensor: object = None,
    sf_vec_size: int = 16,
    vector_f32: bool = False,
    ab12_stages: int = 4,
    stream: object = None,
) -> tuple[Any, ...]:
    """Returns AB12, (M, N, L), and C, (M, N/2, L). With scales, sfc and amax follow, or None."""
    a = gemm.matrix(Sample.of("a", a_tensor))
    (m, _, batches), n = a.dims, gemm.matrix(Sample.of("b", b_tensor)).dims[0]
    ab12 = gemm.empty_matrix(m, n, batches, c_major, ab12_dtype, a_tensor)
    c = gemm.empty_matrix(m, n // 2, batches, c_major, c_dtype, a_tensor)
    is_scaled = sfa_tensor is not None and sfb_tensor is not None
    sfc = amax = None
    if is_scaled and _library_type(c_dtype) in FP8:
        sfc = gemm.empty_scales(batches, m, n // 2, sf_vec_size, data_type.FP8_E8M0, a_tensor)
    if is_scaled and a.type is gemm.FP4 and _library_type(c_dtype) is data_type.BFLOAT16:
        amax = lowest((1, 1, 1), a_tensor)

    matrices = (a_tensor, b_tensor, ab12, c)
    scales = (sfa_tensor, sfb_tensor, amax, sfc, norm_const_tensor)
    api = GemmSwigluSm100(
        *matrices, alpha, acc_dtype, mma_tiler_mn, cluster_shape_mn, *scales, sf_vec_size
    )
    api(*matrices, *scales, alpha, stream)
    return (ab12, c, sfc, amax) if is_scaled else (ab12, c)
