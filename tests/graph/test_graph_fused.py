"""The fused APIs against formulas in double precision, on the CPU and in the emulator."""

import copy
import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from crosswarp import cudnn
from support import thorough

FP4_VALUES = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


@pytest.fixture(params=["cpu", "reference", thorough("emulator")])
def backend(request, monkeypatch):
    if request.param == "emulator":
        request.getfixturevalue("run")  # It skips where the emulator cannot run.
    monkeypatch.setenv("CROSSWARP_BACKEND", request.param)
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_close(actual, expected, tolerance=1e-5):
    """By default, a hundred roundings of a float the size of the largest value."""
    finite = np.abs(expected[np.isfinite(expected)])
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * finite.max(initial=1))


def batch_last(array):
    return array.transpose(1, 2, 0)


def tile(scales):
    """(L, rows, blocks) in the F8_128x4 layout, viewed with six axes."""
    batches, rows, blocks = scales.shape
    padded = np.pad(scales, [(0, 0), (0, -rows % 128), (0, -blocks % 4)], constant_values=127)
    tiles = padded.reshape(batches, -1, 4, 32, padded.shape[2] // 4, 4).transpose(0, 1, 4, 3, 2, 5)
    return np.ascontiguousarray(tiles).transpose(3, 4, 1, 5, 2, 0)


def untile(view, rows, blocks):
    by_rows = view.transpose(5, 2, 1, 0, 4, 3)
    return by_rows.reshape(view.shape[5], 128 * view.shape[2], -1)[:, :rows, :blocks]


def fp4_operand(rng, batches, rows, k, block):
    """Packed FP4, its E8M0 scales, and the (L, rows, K) values that they stand for."""
    codes = rng.integers(0, 16, (batches, rows, k), dtype=np.uint8)
    exponents = rng.integers(123, 127, (batches, rows, -(-k // block)), dtype=np.uint8)
    values = FP4_VALUES[codes] * np.repeat(2.0 ** (exponents - 127.0), block, 2)[..., :k]
    packed = codes[..., ::2] | codes[..., 1::2] << 4
    return batch_last(packed), tile(exponents).view(np.int8), values


def fp8_operand(torch, rng, batches, rows, k):
    """As `fp4_operand`, in torch, with values so coarse that every sum is exact."""
    _, scales, _ = fp4_operand(rng, batches, rows, k, 32)
    plain = FP4_VALUES[rng.integers(0, 16, (batches, rows, k))]
    factors = 2.0 ** (untile(scales, rows, -(-k // 32)) - 127.0)
    return (
        torch.from_numpy(plain).to(torch.float8_e4m3fn).permute(1, 2, 0),
        torch.from_numpy(scales).view(torch.float8_e8m0fnu),
        plain * np.repeat(factors, 32, 2)[..., :k],
    )


def swiglu(x):
    pairs = x.reshape(*x.shape[:-1], -1, 2, 32)
    value, gate = pairs[..., 0, :], pairs[..., 1, :]
    return (value * gate / (1 + np.exp(-gate))).reshape(*x.shape[:-1], -1)


def assert_quantized(torch, values, scales, expected, norm_const, limit):
    """`expected` and `values` are (L, rows, columns), with blocks of 32 columns."""
    blocks = expected.reshape(*expected.shape[:2], -1, 32)
    wanted = np.maximum(np.abs(blocks).max(3) * norm_const / limit, 2.0**-127)
    expected_scales = 2.0 ** np.ceil(np.log2(wanted))
    np.testing.assert_array_equal(
        untile(scales.double().numpy(), *wanted.shape[1:]), expected_scales
    )
    scaled = (blocks * norm_const / expected_scales[..., None]).reshape(expected.shape)
    rounded = torch.from_numpy(scaled).to(values.dtype).double().numpy()
    # A value within a float's rounding of a tie may fall on the other side.
    assert np.mean(values.double().numpy() != rounded) < 1e-3
    np.testing.assert_allclose(values.double().numpy(), rounded, rtol=0.34, atol=2.0**-9)


@pytest.mark.parametrize("major", "mn")
def test_gemm_swiglu_gates_the_unrounded_product(backend, rng, major):
    a, b = (
        rng.standard_normal((2, 5, 24), np.float32),
        rng.standard_normal((2, 128, 24), np.float32),
    )
    ab12, c = cudnn.gemm_swiglu_wrapper_sm100(
        batch_last(a), batch_last(b), 0.5, major, ab12_dtype=np.float16, c_dtype=np.float32
    )
    product = 0.5 * a.astype(float) @ b.transpose(0, 2, 1)
    assert_close(ab12, batch_last(product), 1e-3)
    assert_close(c, batch_last(swiglu(product)))
    assert c.strides == ((4, 20, 1280) if major == "m" else (256, 4, 1280))


def test_gemm_swiglu_of_fp4_has_an_amax(backend, rng):
    (a, sfa, left), (b, sfb, right) = (fp4_operand(rng, 2, rows, 40, 16) for rows in (130, 64))
    ab12, c, sfc, amax = cudnn.gemm_swiglu_wrapper_sm100(
        a, b, c_dtype=cudnn.data_type.BFLOAT16, sfa_tensor=sfa, sfb_tensor=sfb
    )
    product = left @ right.transpose(0, 2, 1)
    np.testing.assert_array_equal(ab12, batch_last(product))
    widened = (c.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    assert_close(widened, batch_last(swiglu(product)), 2**-8)
    assert_close(amax, np.abs(swiglu(product)).max().reshape(1, 1, 1))
    assert sfc is None


@pytest.mark.parametrize(("name", "limit"), [("float8_e4m3fn", 448), ("float8_e5m2", 128)])
def test_gemm_swiglu_quantizes_an_fp8_result(backend, torch, rng, name, limit):
    (a, sfa, left), (b, sfb, right) = (fp8_operand(torch, rng, 2, rows, 64) for rows in (33, 128))
    _, c, sfc, amax = cudnn.gemm_swiglu_wrapper_sm100(
        a,
        b,
        c_dtype=getattr(torch, name),
        sfa_tensor=sfa,
        sfb_tensor=sfb,
        norm_const_tensor=torch.tensor([0.3]),
        sf_vec_size=32,
    )
    expected = swiglu(left @ right.transpose(0, 2, 1))
    assert_quantized(torch, c.permute(2, 0, 1), sfc, expected, float(np.float32(0.3)), limit)
    assert amax is None


def test_gemm_amax_is_taken_before_rounding_and_never_falls(backend, rng):
    (a, sfa, left), (b, sfb, right) = (fp4_operand(rng, 2, rows, 160, 32) for rows in (3, 130))
    product = batch_last(left @ right.transpose(0, 2, 1))
    c, amax = cudnn.gemm_amax_wrapper_sm100(a, b, sfa, sfb)
    np.testing.assert_array_equal(c, product)
    assert amax.shape == (1, 1, 1) and amax.item() == np.abs(product).max()

    packed, amax = cudnn.gemm_amax_wrapper_sm100(a, b, sfa, sfb, c_dtype=np.uint8)
    assert packed.shape == (3, 65, 2) and amax.item() == np.abs(product).max() > 6
    assert np.abs(FP4_VALUES[packed >> 4] - product[:, 1::2].clip(-6, 6)).max() <= 1

    api = cudnn.GemmAmaxSm100(a, b, sfa, sfb, c, amax)
    assert api.check_support()
    api.compile()
    amax[...] = 1e9
    api.execute(a, b, sfa, sfb, c, amax)
    assert amax.item() == 1e9
    assert ("block_dequantize" in api.explain()) == (backend == "cpu")


def grouped_product(left, right, experts, alpha, tile_rows):
    tiles = left[0].reshape(-1, tile_rows, left.shape[2])
    return np.concatenate([alpha[e] * tiles[t] @ right[e].T for t, e in enumerate(experts)])[None]


def test_grouped_gemm_leaves_later_tiles_alone(backend, rng):
    (a, sfa, left), (b, sfb, right) = (
        fp4_operand(rng, 1, 256, 48, 16),
        fp4_operand(rng, 3, 320, 48, 16),
    )
    experts, alpha = np.int32([2, 2, 0, -2e9]), np.float32([0.5, 1, -0.25])
    prob = rng.random((256, 1, 1), np.float32)
    c, d = np.full((256, 320, 1), 7, np.float32), np.full((256, 160, 1), 7, np.float32)
    amax = np.full((3, 1), -np.inf, np.float32)
    arrays = (a, b, c, d, sfa, sfb, experts, np.int32([3]), alpha)
    api = cudnn.GroupedGemmSwigluSm100(
        *arrays, d, sample_amax=amax, sample_prob=prob, mma_tiler_mn=(64, 128)
    )
    api.compile()
    api.execute(*arrays, amax_tensor=amax, prob_tensor=prob)

    product = grouped_product(left, right, experts[:3], alpha, 64)
    gated = swiglu(product) * prob[:192, 0]
    np.testing.assert_array_equal(c[:192], batch_last(product))
    assert_close(d[:192], batch_last(gated))
    assert (c[192:] == 7).all() and (d[192:] == 7).all()
    assert_close(
        amax[:, 0], np.array([abs(gated[0, 128:]).max(), -np.inf, abs(gated[0, :128]).max()])
    )


@pytest.mark.parametrize("is_discrete", [False, True])
def test_grouped_gemm_quantizes_rows_and_columns(backend, torch, rng, is_discrete):
    a, sfa, left = fp8_operand(torch, rng, 1, 384, 32)
    b, sfb, right = fp8_operand(torch, rng, 3, 320, 32)
    starts, experts, alpha = [0, 256, 256, 384], [0, 0, 2], [0.5, 1, -1]
    results = cudnn.grouped_gemm_swiglu_wrapper_sm100(
        a,
        b,
        sfa,
        sfb,
        torch.tensor(experts),
        torch.tensor([3]),
        torch.tensor(alpha),
        norm_const_tensor=torch.ones(1),
        m_split_cumsum=torch.tensor(starts),
        d_dtype=torch.float8_e4m3fn,
        mma_tiler_mn=(128, 128),
        sf_vec_size=32,
        m_aligned=128,
        discrete_col_sfd=is_discrete,
    )
    _, d, d_col, amax, sfd_row, sfd_col = results
    assert results["d_tensor"] is results[1] is copy.copy(results)["d_tensor"] is d and amax is None

    expected = swiglu(grouped_product(left, right, experts, alpha, 128))
    assert_quantized(torch, d.permute(2, 0, 1), sfd_row, expected, 1, 448)
    if is_discrete:  # Each group's two rows of tiles follow those of the group before.
        groups = sfd_col.view(torch.uint8).permute(5, 2, 4, 0, 1, 3).reshape(6, 32, 4, 4)
        joined = torch.cat([part.reshape(1, 2, -1, 32, 4, 4) for part in groups.split(4)], 2)
        sfd_col = joined.permute(3, 4, 1, 5, 2, 0).view(sfd_col.dtype)
    assert_quantized(torch, d_col.permute(2, 1, 0), sfd_col, expected.transpose(0, 2, 1), 1, 448)


def attention(q, k, v, seen, scale):
    """(S, H, D) operands, and `seen` as (Sq, Hkv or 1, Sk). Returns O, the sum and the maximum."""
    group = q.shape[1] // k.shape[1]
    scores = scale * np.einsum("ihd,jhd->ihj", q.astype(float), np.repeat(k, group, 1))
    seen = np.repeat(np.broadcast_to(seen, (len(q), k.shape[1], len(k))), group, 1)
    highest = np.where(seen, scores, -np.inf).max(2, keepdims=True)
    weights = np.exp(np.where(seen, scores - highest, -np.inf))
    total = weights.sum(2, keepdims=True)
    o = np.einsum("ihj,jhd->ihd", weights / np.maximum(total, 1e-300), np.repeat(v, group, 1))
    return o, total, highest


def log_sum_exp(total, highest):
    return highest + np.log(np.maximum(total, 1e-300))


def packed(rng, queries, keys):
    """Q, K and V, and the offsets of sequences of these lengths."""
    shapes = [(sum(queries), 4, 8), (sum(keys), 2, 8), (sum(keys), 2, 6)]
    offsets = [np.int32([0, *itertools.accumulate(lengths)]) for lengths in (queries, keys)]
    return *(rng.standard_normal(shape, np.float32) for shape in shapes), *offsets


def sequences(*offsets):
    return zip(
        *([slice(*ends) for ends in itertools.pairwise(each)] for each in offsets), strict=True
    )


def batched(array, batches):
    return array.reshape(batches, -1, *array.shape[1:]).swapaxes(1, 2)


def test_selection_sees_the_counted_blocks(backend, rng):
    q, k, v, offsets, _ = packed(rng, [40, 70], [40, 70])
    indices = rng.integers(0, 3, (110, 2, 3), np.int32)
    counts = rng.integers(0, 4, (110, 2), np.int32)
    indices[np.arange(3) >= counts[..., None]] = -1
    results = cudnn.NSA.selection_attention_wrapper(q, k, v, indices, counts, offsets, offsets, 16)
    for (rows,) in sequences(offsets):
        seen = (np.arange(len(k[rows])) // 16 == indices[rows, ..., None]).any(2)
        expected = attention(q[rows], k[rows], v[rows], seen, 8**-0.5)
        for result, wanted in zip(results, expected, strict=True):
            assert_close(result[rows], wanted)


def test_compression_sees_the_keys_that_have_ended(backend, rng):
    q, k, v, offsets_q, offsets_k = packed(rng, [35, 35], [8, 8])
    scales = {"scale_q": 2, "scale_k": 3, "scale_softmax": 0.1, "scale_v": 5, "inv_scale_o": 0.5}
    wrapper = cudnn.NSA.compression_attention_wrapper
    o, lse = wrapper(q, k, v, offsets_q, offsets_k, True, **scales)
    seen = (np.arange(8) + 1) * 4 - 1 <= np.arange(35)[:, None, None]
    for rows, keys in sequences(offsets_q, offsets_k):
        expected, total, highest = attention(q[rows], k[keys], v[keys], seen, 0.6)
        assert_close(o[rows], 2.5 * expected)
        assert_close(lse[rows], log_sum_exp(total, highest))

    dense, dense_lse = wrapper(*(batched(each, 2) for each in (q, k, v)), enable_lse=True, **scales)
    assert_close(dense, batched(o, 2))
    assert_close(dense_lse, batched(lse, 2)[..., 0])


def test_sliding_window_plans_again_for_longer_sequences(backend, rng):
    wrapper = cudnn.NSA.sliding_window_attention_wrapper
    for lengths in ([20, 20], [3, 37]):
        q, k, v, offsets, _ = packed(rng, lengths, lengths)
        o, stats = wrapper(q, k, v, *[np.int32(lengths)] * 2, left_bound=5, right_bound=1)
        for (rows,) in sequences(offsets):
            distance = np.arange(len(q[rows]))[:, None, None] - np.arange(len(q[rows]))
            seen = (distance < 5) & (distance >= -1)
            expected, total, highest = attention(q[rows], k[rows], v[rows], seen, 8**-0.5)
            assert_close(o[rows], expected)
            assert_close(stats[rows], log_sum_exp(total, highest))
    arrays = (batched(each[3:], 1) for each in (q, k, v))
    dense, stats = wrapper(*arrays, left_bound=5, right_bound=1, is_infer=True)
    assert_close(dense, batched(o[3:], 1))
    assert stats is None


def test_top_k_ranks_the_earlier_blocks(backend, rng):
    q, k, _, offsets_q, offsets_k = packed(rng, [44, 44], [22, 22])
    k[22:] = 0  # All the second sequence's blocks tie.
    lse = rng.standard_normal((88, 4, 1), np.float32)
    sizes = {"k_value": 3, "selection_block_size": 4, "compress_stride": 2}
    scores, indices = cudnn.NSA.topk_reduction_wrapper(q, k, lse, offsets_q, offsets_k, **sizes)
    for rows, keys in sequences(offsets_q, offsets_k):
        products = np.einsum("ihd,jhd->ihj", q[rows].astype(float), np.repeat(k[keys], 2, 1))
        p = 2 ** (products * 8**-0.5 * math.log2(math.e) + lse[rows])
        sums = p.reshape(44, 2, 2, 11, 2).sum((2, 4))
        block, query = np.arange(11), np.arange(44)[:, None, None]
        sums = np.where((block > 0) & (block < (query + 1) // 4 - 2), sums, -np.inf)
        order = np.argsort(-sums, 2, kind="stable")[..., :3]
        best = np.take_along_axis(sums, order, 2)
        assert_close(scores[rows], best)
        np.testing.assert_array_equal(indices[rows], np.where(best > -np.inf, order, -1))

    dense = cudnn.NSA.topk_reduction_wrapper(*(batched(each, 2) for each in (q, k, lse)), **sizes)
    np.testing.assert_array_equal(dense[1], batched(indices, 2))


def refusals():
    rng = np.random.default_rng(0)
    (a, sfa, _), (b, sfb, _) = (fp4_operand(rng, 1, rows, 64, 32) for rows in (256, 64))
    scaled = {"a_tensor": a, "b_tensor": b, "sfa_tensor": sfa, "sfb_tensor": sfb, "sf_vec_size": 32}
    tiles = {"tile_idx_to_expert_idx": np.int32([0]), "num_non_exiting_tiles": np.int32([1])}
    q, k, v, offsets, _ = packed(rng, [4, 4], [4, 4])
    heads = {"q_tensor": q, "k_tensor": k, "v_tensor": v}
    cut = {"cum_seqlen_q_tensor": offsets, "cum_seqlen_k_tensor": offsets}
    indices, counts = np.zeros((8, 2, 1), np.int32), np.ones((8, 2), np.int32)
    lengths = {"seq_len_q_tensor": np.int32([4, 4]), "seq_len_kv_tensor": np.int32([4, 4])}
    nsa = cudnn.NSA

    yield (
        cudnn.gemm_amax_wrapper_sm100,
        scaled,
        [
            ({"sf_vec_size": 8}, "sf_vec_size is 8"),
            ({"b_tensor": b[:, :16]}, "'b' .* must be .64, 64, 1."),
            ({"a_tensor": a.astype(np.float32)}, "'a' is FLOAT"),
            ({"a_tensor": a[:, ::2]}, "'a' .* packed along the second axis"),
            ({"a_tensor": a[..., 0]}, "'a' .*rows, columns, batches"),
            ({"sfa_tensor": sfb}, "'sfa' .* shape must be"),
            ({"sfa_tensor": np.ascontiguousarray(sfa)}, "'sfa' .* F8_128x4"),
            ({"sfb_tensor": None}, "'sfb' is None"),
            ({"c_major": "k"}, "'m' or 'n'"),
            ({"acc_dtype": np.float16}, "acc_dtype"),
        ],
    )
    yield (
        cudnn.gemm_swiglu_wrapper_sm100,
        scaled,
        [
            ({"b_tensor": b[:32]}, "multiple of 64"),
            ({"sfa_tensor": None}, "'sfa' is None"),
            ({"c_dtype": np.int32}, "'c' is INT32"),
        ],
    )
    yield (
        cudnn.grouped_gemm_swiglu_wrapper_sm100,
        {**scaled, **tiles, "alpha_tensor": np.float32([1])},
        [
            ({"tile_idx_to_expert_idx": np.int32([1])}, "'tile_idx_to_expert_idx' holds 1"),
            ({"num_non_exiting_tiles": np.int32([2])}, "'num_non_exiting_tiles' holds 2"),
            ({"alpha_tensor": np.float32([1, 1])}, "'alpha'"),
            ({"norm_const_tensor": np.float32([1])}, "'sfd_row' is None"),
            ({"m_aligned": 128}, "two experts"),
        ],
    )
    listed = {"block_indices_tensor": indices, "block_counts_tensor": counts}
    yield (
        nsa.selection_attention_wrapper,
        {**heads, **cut, **listed},
        [
            ({"block_indices_tensor": indices + 1}, "'block_indices' holds 1"),
            ({"block_counts_tensor": counts + 1}, "'block_counts' holds 2"),
            ({"block_indices_tensor": indices[:4]}, "'block_indices' .* shape must be"),
            ({"cum_seqlen_q_tensor": None}, "'cum_seqlen_q' is None"),
        ],
    )
    yield (
        nsa.compression_attention_wrapper,
        {**heads, **cut},
        [
            ({"cum_seqlen_k_tensor": offsets + 1}, "'cum_seqlen_k' holds 9"),
            ({"q_tensor": q[:, :3]}, "heads must divide"),
            ({"v_tensor": v.astype(np.float16)}, "'v' is HALF"),
        ],
    )
    yield (
        nsa.sliding_window_attention_wrapper,
        {**heads, **lengths, "left_bound": 2},
        [
            ({"left_bound": 0}, "left_bound is 0"),
            ({"seq_len_kv_tensor": np.int32([4, 5])}, "'k'"),
            ({"seq_len_q_tensor": None}, "'seq_len_q' is None"),
            ({"q_ragged_offset_tensor": np.int64([0, 128, 256])}, "'k_ragged_offset' is None"),
        ],
    )
    yield (
        nsa.topk_reduction_wrapper,
        {"q_tensor": q, "k_tensor": k, "lse_tensor": q[..., 0], **cut},
        [
            ({"k_value": 0}, "k_value is 0"),
            ({"compress_stride": 24}, "multiple of compress_stride"),
            ({"lse_tensor": q[:4, :, 0]}, "'lse'"),
            ({"cum_seqlen_k_tensor": None}, "'cum_seqlen_k' is None"),
        ],
    )


def test_unsound_arguments_are_named():
    for wrapper, sound, faults in refusals():
        wrapper(**sound)
        for change, message in faults:
            with pytest.raises(ValueError, match=message):
                wrapper(**sound | change)


def test_execute_holds_arrays_to_their_samples(rng):
    a, b = rng.standard_normal((4, 8, 1), np.float32), rng.standard_normal((64, 8, 1), np.float32)
    ab12, c = np.empty((4, 64, 1), np.float32), np.empty((4, 32, 1), np.float16)
    api = cudnn.GemmSwigluSm100(a, b, ab12, c)
    with pytest.raises(RuntimeError, match="call compile"):
        api.execute(a, b, ab12, c)
    api.compile()
    with pytest.raises(ValueError, match=r"'a' .* its sample was FLOAT \(4, 8, 1\)"):
        api.execute(a[:2], b, ab12, c)
    with pytest.raises(ValueError, match=r"'amax' .* no sample"):
        api.execute(a, b, ab12, c, amax_tensor=np.float32([0]))
    with pytest.raises(ValueError, match="'c' is None"):
        api.execute(a, b, ab12, None)

    api.execute(np.asfortranarray(a), b, ab12, c, alpha=2)
    assert_close(ab12[..., 0], 2 * a[..., 0] @ b[..., 0].T)
    api(a[:2], b, ab12[:2], c[:2])
    assert_close(ab12[:2, :, 0], a[:2, :, 0] @ b[..., 0].T)


def test_upstreams_module_paths_need_no_torch():
    code = """
import sys
import crosswarp.cudnn
crosswarp.cudnn.install()
from cudnn.api_base import APIBase
from cudnn.gemm_amax.api import GemmAmaxSm100
from cudnn.gemm_swiglu import GemmSwigluSm100
from cudnn.grouped_gemm.grouped_gemm_swiglu.api import GroupedGemmSwigluSm100
from cudnn.native_sparse_attention.top_k.api import TopKReduction
assert TopKReduction is crosswarp.cudnn.NSA.TopKReduction and issubclass(TopKReduction, APIBase)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
