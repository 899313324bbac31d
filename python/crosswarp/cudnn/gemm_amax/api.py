from typing import Any

from .._enums import data_type
from .._fused import gemm
from .._fused.graphs import FusedGraph
from .._fused.samples import Sample, check_accumulator, lowest
from ..api_base import APIBase
from ..datatypes import DataTypeLike


def _define(g: FusedGraph, acc_dtype: DataTypeLike, sf_vec_size: int) -> None:
    check_accumulator("acc_dtype", acc_dtype)
    a, b = gemm.matrix(g["a"]).with_type(gemm.SCALED), gemm.matrix(g["b"])
    c = g.unrounded(gemm.result(g, "c", a.dims[0], b.dims[0], a.dims[2]))
    gemm.raise_amax(g, gemm.multiply(g, a, b, gemm.check_block_size(sf_vec_size), c))


class GemmAmaxSm100(APIBase):
    """C = (A * SFA) (B * SFB)^T. It raises amax to C's largest magnitude before rounding."""

    def __init__(
        self,
        sample_a: object,
        sample_b: object,
        sample_sfa: object,
        sample_sfb: object,
        sample_c: object,
        sample_amax: object,
        acc_dtype: DataTypeLike = data_type.FLOAT,
        mma_tiler_mn: tuple[int, int] = (128, 128),
        cluster_shape_mn: tuple[int, int] = (1, 1),
        sf_vec_size: int = 32,
    ) -> None:
        super().__init__(
            _define,
            acc_dtype,
            sf_vec_size,
            a=sample_a,
            b=sample_b,
            sfa=sample_sfa,
            sfb=sample_sfb,
            c=sample_c,
            amax=sample_amax,
        )

    def execute(
        self,
        a_tensor: object,
        b_tensor: object,
        sfa_tensor: object,
        sfb_tensor: object,
        c_tensor: object,
        amax_tensor: object,
        current_stream: object = None,
        skip_compile: bool = False,
    ) -> None:
        arrays = dict(
            a=a_tensor, b=b_tensor, sfa=sfa_tensor, sfb=sfb_tensor, c=c_tensor, amax=amax_tensor
        )
        self._run(skip_compile, arrays, current_stream)


def gemm_amax_wrapper_sm100(
    a_tensor: object,
    b_tensor: object,
    sfa_tensor: object,
    sfb_tensor: object,
    c_major: str = "n",
    c_dtype: DataTypeLike = data_type.FLOAT,
    acc_dtype: DataTypeLike = data_type.FLOAT,
    mma_tiler_mn: tuple[int, int] = (128, 128),
    cluster_shape_mn: tuple[int, int] = (1, 1),
    sf_vec_size: int = 32,
    stream: object = None,
) -> tuple[Any, Any]:
    """Returns C, (M, N, L), and amax, (1, 1, 1)."""
    m, _, batches = gemm.matrix(Sample.of("a", a_tensor)).dims
    n = gemm.matrix(Sample.of("b", b_tensor)).dims[0]
    c = gemm.empty_matrix(m, n, batches, c_major, c_dtype, a_tensor)
    amax = lowest((1, 1, 1), a_tensor)
    arrays = (a_tensor, b_tensor, sfa_tensor, sfb_tensor, c, amax)
    GemmAmaxSm100(*arrays, acc_dtype, sf_vec_size=sf_vec_size)(*arrays, stream)
    return c, amax
