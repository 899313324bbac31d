from ..._enums import data_type
from ..._fused import gemm
from ..._fused.graphs import FusedGraph
from ..._fused.samples import FP8, INTEGERS, WIDE_FLOATS, Sample, check_accumulator, lowest
from ..._tensors import integer, tensor
from ...api_base import APIBase, TupleDict
from ...datatypes import DataTypeLike, _library_type


def _define(
    g: FusedGraph,
    acc_dtype: DataTypeLike,
    sf_vec_size: int,
    tile_rows: int,
    m_aligned: int,
    discrete_col_sfd: bool,
) -> None:
    check_accumulator("acc_dtype", acc_dtype)
    block_size = gemm.check_block_size(sf_vec_size)
    if integer(tile_rows, "mma_tiler_mn[0]") < 1 or m_aligned % tile_rows:
        raise ValueError(
            f"mma_tiler_mn[0] is {tile_rows} and m_aligned is {m_aligned}, so a tile of rows could "
            "hold two experts: give a positive height that divides m_aligned"
        )
    a, b = gemm.matrix(g["a"]).with_type(gemm.SCALED), gemm.matrix(g["b"])
    (m, k, _), (n, _, experts) = a.dims, b.dims
    a.with_dims(m, k, 1)
    gemm.check_gate_columns(b.with_type([a.type]).with_dims(n, k, experts))

    inputs = {
        "A": g.declare(a.permuted(2, 0, 1)),
        "B": g.declare(b.permuted(2, 0, 1)),
        "Scale_A": g.declare_scales(gemm.scales(g["sfa"], 1, m, k, block_size)),
        "Scale_B": g.declare_scales(gemm.scales(g["sfb"], experts, n, k, block_size)),
        "Tile_experts": g.declare(g["tile_idx_to_expert_idx"].as_list(INTEGERS)),
        "Tile_count": g.declare(g["num_non_exiting_tiles"].as_list(INTEGERS, 1)),
        "Alpha": g.declare(g["alpha"].as_list(WIDE_FLOATS, experts)),
    }
    outputs = {
        "C": g.declare(gemm.result(g, "c", m, n, 1)),
        "D": g.declare(gemm.result(g, "d", m, n // 2, 1)),
    }
    if "prob" in g:
        inputs["Prob"] = g.declare(g["prob"].as_list(WIDE_FLOATS, m))
    if "amax" in g:
        outputs["Amax"] = tensor().set_is_virtual(True)
        g.raise_to(g["amax"].as_list([data_type.FLOAT], experts).with_rank(3), outputs["Amax"])
    if any(name in g for name in ("norm_const", "sfd_row", "sfd_col")):
        inputs["Norm_const"] = g.declare(g["norm_const"].as_list([data_type.FLOAT], 1))
        outputs["D_col"] = g.declare(gemm.result(g, "d_col", m, n // 2, 1))
        outputs["Scale_row"] = g.declare_scales(gemm.scales(g["sfd_row"], 1, m, n // 2, block_size))
        outputs["Scale_col"] = g.declare_scales(gemm.scales(g["sfd_col"], 1, n // 2, m, block_size))
        if discrete_col_sfd:
            inputs["Group_offsets"] = g.declare(g["m_split_cumsum"].as_list(INTEGERS, experts + 1))
    attributes = {"block_size": block_size, "tile_rows": int(tile_rows)}
    g.graph._add_node("GROUPED_GEMM_SWIGLU", inputs, outputs, attributes, name="grouped_gemm")


class GroupedGemmSwigluSm100(APIBase):
    """For each tile of `mma_tiler_mn[0]` rows, C = alpha[e] A B[e]^T and D = prob * SwiGLU(C).

    With `norm_const`, `sfd_row` and `sfd_col`, D is quantized along its rows and D_col along its
    columns; without them, D_col is not written. Nor are the tiles past `num_non_exiting_tiles`.
    """

    def __init__(
        self,
        sample_a: object,
        sample_b: object,
        sample_c: object,
        sample_d: object,
        sample_sfa: object,
        sample_sfb: object,
        sample_tile_idx_to_expert_idx: object,
        sample_num_non_exiting_tiles: object,
        sample_alpha: object,
        sample_d_col: object,
        sample_sfd_row: object = None,
        sample_sfd_col: object = None,
        sample_amax: object = None,
        sample_norm_const: object = None,
        sample_prob: object = None,
        sample_m_split_cumsum: object = None,
        acc_dtype: DataTypeLike = data_type.FLOAT,
        mma_tiler_mn: tuple[int, int] = (256, 256),
        cluster_shape_mn: tuple[int, int] | None = None,
        sf_vec_size: int = 16,
        vector_f32: bool = False,
        m_aligned: int = 256,
        discrete_col_sfd: bool = False,
    ) -> None:
        super().__init__(
            _define,
            acc_dtype,
            sf_vec_size,
            mma_tiler_mn[0],
            m_aligned,
            discrete_col_sfd,
            a=sample_a,
            b=sample_b,
            c=sample_c,
            d=sample_d,
            sfa=sample_sfa,
            sfb=sample_sfb,
            tile_idx_to_expert_idx=sample_tile_idx_to_expert_idx,
            num_non_exiting_tiles=sample_num_non_exiting_tiles,
            alpha=sample_alpha,
            d_col=sample_d_col,
            sfd_row=sample_sfd_row,
            sfd_col=sample_sfd_col,
            amax=sample_amax,
            norm_const=sample_norm_const,
            prob=sample_prob,
            m_split_cumsum=sample_m_split_cumsum,
        )

    def execute(
        self,
        a_tensor: object,
        b_tensor: object,
        c_tensor: object,
        d_tensor: object,
        sfa_tensor: object,
        sfb_tensor: object,
        tile_idx_to_expert_idx: object,
        num_non_exiting_tiles: object,
        alpha_tensor: object,
        d_col_tensor: object = None,
        sfd_row_tensor: object = None,
        sfd_col_tensor: object = None,
        amax_tensor: object = None,
        norm_const_tensor: object = None,
        prob_tensor: object = None,
        m_split_cumsum: object = None,
        current_stream: object = None,
        skip_compile: bool = False,
    ) -> None:
        arrays = dict(
            a=a_tensor,
            b=b_tensor,
            c=c_tensor,
            d=d_tensor,
            sfa=sfa_tensor,
            sfb=sfb_tensor,
            tile_idx_to_expert_idx=tile_idx_to_expert_idx,
            num_non_exiting_tiles=num_non_exiting_tiles,
            alpha=alpha_tensor,
            d_col=d_col_tensor,
            sfd_row=sfd_row_tensor,
            sfd_col=sfd_col_tensor,
            amax=amax_tensor,
            norm_const=norm_const_tensor,
            prob=prob_tensor,
            m_split_cumsum=m_split_cumsum,
        )
        self._run(skip_compile, arrays, current_stream)


def grouped_gemm_swiglu_wrapper_sm100(
    a_tensor: object,
    b_tensor: object,
    sfa_tensor: object,
    sfb_tensor: object,
    tile_idx_to_expert_idx: object,
    num_non_exiting_tiles: object,
    alpha_tensor: object,
    norm_const_tensor: object = None,
    prob_tensor: object = None,
    m_split_cumsum: object = None,
    acc_dtype: DataTypeLike = data_type.FLOAT,
    c_dtype: DataTypeLike = data_type.BFLOAT16,
    d_dtype: DataTypeLike = data_type.BFLOAT16,
    cd_major: str = "n",
    mma_tiler_mn: tuple[int, int] = (256, 256),
    cluster_shape_mn: tuple[int, int] | None = None,
    sf_vec_size: int = 16,
    vector_f32: bool = False,
    m_aligned: int = 256,
    discrete_col_sfd: bool = False,
    current_stream: object = None,
) -> TupleDict:
    """FP8 input is quantized again, and needs `norm_const_tensor`. A 16-bit D comes with amax."""
    if cd_major != "n":
        raise ValueError(f"cd_major is {cd_major!r}: give 'n'")
    a = gemm.matrix(Sample.of("a", a_tensor))
    m, (n, _, experts) = a.dims[0], gemm.matrix(Sample.of("b", b_tensor)).dims
    c = gemm.empty_matrix(m, n, 1, cd_major, c_dtype, a_tensor)
    d, d_col = (gemm.empty_matrix(m, n // 2, 1, cd_major, d_dtype, a_tensor) for _ in range(2))
    sfd_row = sfd_col = amax = None
    if a.type in FP8:
        block_size = gemm.check_block_size(sf_vec_size)
        sfa = Sample.of("sfa", sfa_tensor)
        gemm.scales(sfa, 1, m, a.dims[1], block_size)
        sfd_row = gemm.empty_scales(1, m, n // 2, block_size, sfa.type, a_tensor)
        sfd_col = gemm.empty_scales(1, n // 2, m, block_size, sfa.type, a_tensor)
    if _library_type(d_dtype) in (data_type.BFLOAT16, data_type.HALF):
        amax = lowest((experts, 1), a_tensor)

    arrays = (
        *(a_tensor, b_tensor, c, d, sfa_tensor, sfb_tensor),
        *(tile_idx_to_expert_idx, num_non_exiting_tiles, alpha_tensor),
        *(d_col, sfd_row, sfd_col, amax, norm_const_tensor, prob_tensor, m_split_cumsum),
    )
    settings = (acc_dtype, mma_tiler_mn, cluster_shape_mn, sf_vec_size, vector_f32, m_aligned)
    GroupedGemmSwigluSm100(*arrays, *settings, discrete_col_sfd)(*arrays, current_stream)
    return TupleDict(
        c_tensor=c,
        d_tensor=d,
        d_col_tensor=d_col,
        amax_tensor=amax,
        sfd_row_tensor=sfd_row,
        sfd_col_tensor=sfd_col,
    )
