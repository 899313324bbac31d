"""The reference's views, resampling, random numbers and block scales, against PyTorch."""

import math

import pytest
from crosswarp import cudnn

FP4_VALUES = [0, 0.5, 1, 1.5, 2, 3, 4, 6]


@pytest.mark.parametrize(("dims", "strides"), [((6, 4), (4, 1)), ((2, 4, 3), (12, 1, 4))])
@pytest.mark.parametrize("is_virtual", [False, True])
def test_reshape_views_the_same_memory(case, dims, strides, is_virtual):
    x = case.randn(2, 3, 4)
    y = case.g.reshape(case.bind(x, x.shape, x.stride(), x.dtype)).set_dim(dims).set_stride(strides)
    y = case.g.identity(y) if is_virtual else y
    case.check([y], [x.as_strided(dims, strides)], 0, keep_strides=True)


def test_slice(case):
    x, slices = case.randn(4, 5, 6), [slice(1, 3), slice(None), slice(2, 5)]
    given = case(x)
    outputs = [case.g.slice(given, slices), case.g.neg(case.g.slice(given, slices))]
    case.check(outputs, [x[tuple(slices)], -x[tuple(slices)]], 0)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_concatenate_keeps_the_order_of_a_dozen_inputs(case, torch, axis):
    parts = [case.randn(1 + index % 3, 2, 3).movedim(0, axis) for index in range(12)]
    ports = {f"IN_{index}": part for index, part in enumerate(parts)}
    case.check(case.node("CONCATENATE", ports, "Y", axis=axis), [torch.cat(parts, axis)], 0)


WINDOW = {"window": [3, 2], "stride": [2, 1], "pre_padding": [1, 0], "post_padding": [2, 1]}


@pytest.mark.parametrize(
    ("mode", "padding", "fill"),
    [
        ("NEG_INF_PAD", "constant", -math.inf),
        ("ZERO_PAD", "constant", 0),
        ("EDGE_VAL_PAD", "replicate", None),
    ],
)
def test_pooling(case, torch, mode, padding, fill):
    f = torch.nn.functional
    x = case.randn(2, 3, 6, 5).detach()
    x[0, 0, 2, 2] = math.nan
    padded = f.pad(x, [0, 1, 1, 2], padding, fill)
    windows = padded.unfold(2, 3, 2).unfold(3, 2, 1).flatten(4)
    y, index = case.node(
        "RESAMPLE", {"X": x}, "Y Index", mode="MAXPOOL", padding_mode=mode, **WINDOW
    )
    expected = [f.max_pool2d(padded, (3, 2), (2, 1)), windows.argmax(4)]
    case.check([y, index.set_data_type(torch.int8)], expected)
    y = case.node(
        "RESAMPLE", {"X": x}, "Y", mode="AVGPOOL_INCLUDE_PADDING", padding_mode=mode, **WINDOW
    )
    case.check(y, [f.avg_pool2d(padded, (3, 2), (2, 1))])


def test_average_without_the_padding(case, torch):
    x = case.randn(2, 2, 5, 4, 6)
    window, stride, padding = [3, 2, 3], [2, 1, 3], [1, 1, 1]
    options = {"window": window, "stride": stride, "pre_padding": padding, "post_padding": padding}
    y = case.node(
        "RESAMPLE",
        {"X": x},
        "Y",
        mode="AVGPOOL_EXCLUDE_PADDING",
        padding_mode="ZERO_PAD",
        **options,
    )
    case.check(y, [torch.nn.functional.avg_pool3d(x, window, stride, padding, False, False)])


@pytest.mark.parametrize(("mode", "peer"), [("BILINEAR", "bilinear"), ("NEAREST", "nearest-exact")])
@pytest.mark.parametrize(("factor", "stride", "post"), [(2, 2, 4), (4, 1, 5), (0.5, 8, 0)])
def test_interpolation(case, torch, mode, peer, factor, stride, post):
    x = case.randn(2, 2, 4, 6)
    quarters = {"window": 8, "stride": stride, "pre_padding": 2, "post_padding": post}
    options = {name: [value, value] for name, value in quarters.items()}
    y = case.node(
        "RESAMPLE", {"X": x}, "Y", mode=mode, padding_mode="EDGE_VAL_PAD", denominator=4, **options
    )
    case.check(y, [torch.nn.functional.interpolate(x, scale_factor=factor, mode=peer)])


def draw(case, distribution, seed=1, offset=0, **options):
    scalars = {"Seed": seed, "Offset": offset}
    ports = {port: case.scalar(value, case.torch.int64) for port, value in scalars.items()}
    (y,) = case.node("RNG", ports, "Y", distribution=distribution, **options)
    return case.run(y.set_dim([4, 50, 100]))[0]


def test_random_numbers_follow_their_distributions(case, torch):
    # Kolmogorov and Smirnov: a true sample strays this far once in a thousand times.
    limit = 1.95 / math.sqrt(20000)
    even = torch.linspace(0, 1, 20000)
    for uniform in [draw(case, "UNIFORM"), torch.special.ndtr(draw(case, "NORMAL"))]:
        assert (uniform.flatten().sort().values - even).abs().max() < limit
    bits = draw(case, "BERNOULLI", bernoulli_probability=0.3)
    assert bits.unique().tolist() == [0, 1]
    assert abs(bits.mean() - 0.3) < limit
    assert draw(case, "BERNOULLI", bernoulli_probability=1.0).all()
    assert not draw(case, "BERNOULLI", bernoulli_probability=0.0).any()


def test_random_numbers_depend_on_the_seed_and_offset_but_not_the_layout(case):
    first = draw(case, "UNIFORM", 2**60, 5)
    assert (draw(case, "UNIFORM", 2**60, 5) == first).all()
    for seed, offset in [(2**60 + 1, 5), (2**60, 6), (5, 2**60)]:
        assert (draw(case, "UNIFORM", seed, offset) == first).sum() < 3
    (fixed,) = case.node("RNG", {}, "Y", distribution="UNIFORM", seed=7)
    assert (case.run(fixed.set_dim([4, 50, 100]))[0] == draw(case, "UNIFORM", 7, 0)).all()


@pytest.mark.parametrize("axis", [1, 2])
@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_mxfp8_quantization(case, torch, axis, name):
    dtype = getattr(torch, name)
    x = torch.randn(2, 64, 64) * 2 ** (6 * torch.randn(2, 64, 1))
    x[0, :32, :32] = 0
    amax = x.unflatten(axis, [2, 32]).abs().amax(axis + 1).double()
    scales = (amax / torch.finfo(dtype).max).log2().ceil().clamp(min=-127).exp2()
    each = scales.repeat_interleave(32, axis)
    y, scale = case.g.block_scale_quantize(case(x), 32, axis=axis)
    y.set_data_type(dtype)
    scale.set_data_type(cudnn.data_type.FP8_E8M0)
    restored = case.g.block_scale_dequantize(y, scale, [32, 1] if axis == 1 else [32])
    stored = (x / each).to(dtype).double()
    case.check([y, scale, restored], [stored, scales, stored * each], 0)


def tiled(scales):
    """[L,rows,columns] in the F8_128x4 layout; the dims are whole tiles."""
    tiles = scales.unflatten(2, [-1, 4]).unflatten(1, [-1, 4, 32])
    return tiles.permute(0, 1, 4, 3, 2, 5).flatten()


def test_nvfp4_quantization_into_tiled_scales(case, torch):
    x = torch.randn(2, 256, 128).double()
    ladder = torch.arange(127, dtype=torch.uint8).view(torch.float8_e4m3fn).double()
    codes = torch.searchsorted(ladder, x.unflatten(2, [8, 16]).abs().amax(3) / 6)
    scaled = x / ladder[codes].repeat_interleave(16, 2)
    nibbles = (scaled.abs()[..., None] - torch.tensor(FP4_VALUES)).abs().argmin(3) + 8 * (x < 0)

    y, scale = case.g.block_scale_quantize(case.bind(x, x.shape, x.stride(), x.dtype), 16)
    y.set_output(True).set_data_type(cudnn.data_type.FP4_E2M1)
    scale.set_output(True).set_data_type(cudnn.data_type.FP8_E4M3)
    scale.set_reordering_type(cudnn.tensor_reordering.F8_128x4)
    packed = case.pack[y] = torch.empty(2, 256, 64, dtype=torch.uint8)
    stored = case.pack[scale] = torch.empty(codes.numel(), dtype=torch.uint8)
    case.execute()
    assert (packed == nibbles[..., ::2] + 16 * nibbles[..., 1::2]).all()
    assert (stored == tiled(codes)).all()


@pytest.mark.parametrize("is_transposed", [False, True])
def test_dequantization_by_padded_and_tiled_scales(case, torch, is_transposed):
    rows, columns = 130, 96
    packed = torch.randint(256, [2, rows, columns // 2], dtype=torch.uint8)
    values = torch.tensor(FP4_VALUES + [-value for value in FP4_VALUES])
    x = values[torch.stack([packed % 16, packed // 16], 3).flatten(2).long()]
    scales = torch.randn(2, 256, 8)
    expected = x.double() * scales[:, :rows, :6].repeat_interleave(16, 2)
    order = (lambda array: array.mT) if is_transposed else (lambda array: array)
    data = case.bind(packed, order(x).shape, order(x).stride(), cudnn.data_type.FP4_E2M1)
    scale = case.bind(tiled(scales), order(scales).shape, order(scales).stride(), scales.dtype)
    scale.set_reordering_type(cudnn.tensor_reordering.F8_128x4)
    y = case.g.block_scale_dequantize(data, scale, [16, 1] if is_transposed else [1, 16])
    case.check([y], [order(expected)], 0)


def test_dequantization_in_square_blocks_by_negative_scales(case, torch):
    x, scales = torch.randint(-99, 99, [2, 6, 8], dtype=torch.int8), case.randn(2, 2, 2)
    y = case.g.block_scale_dequantize(case(x), case(scales), [3, 4], is_negative_scale=True)
    case.check([y], [x * scales.repeat_interleave(3, 1).repeat_interleave(4, 2)])
