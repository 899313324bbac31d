"""Seeded random nodes beside the CPU provider's, for what ONNX's own cases leave out."""

import functools
import math

import numpy as np
import pytest
from comparing import Trial
from support import thorough

SEEDS = pytest.mark.parametrize("seeds", [range(12), thorough(range(12, 200))], ids=["few", "many"])
SPECIAL = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 1e-30, 3e38, -3e38, 0.3, -20, 20])
MICROSOFT = {"domain": "com.microsoft"}


@pytest.fixture
def trial(ort, capfd):
    return functools.partial(Trial, ort, capfd)


def broadcastable(t, dims):
    return [t.pick(dim, dim, 1) for dim in dims[t.dice.integers(len(dims) + 1) :]]


def random_view(t, x, like):
    """One more node after `x`, and an array with its dims."""
    axis = int(t.dice.integers(like.ndim)) if like.ndim else None
    kinds = ("transpose", "transpose", "reshape", "slice", "split", "concat", "gather", "pad")
    kind = t.pick(*kinds, "tile", "expand", "squeeze", "compute") if like.ndim else "expand"
    if kind == "transpose":
        order = t.dice.permutation(like.ndim).tolist()
        return t.Transpose(x, perm=order), like.transpose(order)
    if kind == "slice":
        start, end, step = t.pick(0, 1, -3), t.pick(99, 99, -1, 3), t.pick(1, 1, 2, 3)
        index = (slice(None),) * axis + (slice(start, end, step),)
        return t.Slice(x, [start], [end], [axis - like.ndim], [step]), like[index]
    if kind == "split":
        cut, which = like.shape[axis] // 3, t.pick(0, 1)
        parts = t.several(2, t.Split(x, [cut, like.shape[axis] - cut], axis=axis))
        return parts[which], np.split(like, [cut], axis)[which]
    if kind == "concat":
        other = t.random(*like.shape, dtype=like.dtype)
        return t.Concat(x, other, x, axis=axis), np.concatenate([like] * 3, axis)
    if kind == "gather" and like.size:
        indices = t.dice.integers(-like.shape[axis], like.shape[axis], t.pick((), (3,)))
        return t.Gather(x, indices, axis=axis), like.take(indices, axis)
    if kind == "pad" and like.size:
        padded = np.pad(like, [(2, 1) if each == axis else (0, 0) for each in range(like.ndim)])
        return t.Pad(x, [2, 1], like.dtype.type(7) if like.dtype != "f8" else "", [axis]), padded
    if kind == "tile" and like.size < 200:
        repeats = t.ints(1, 2, like.ndim)
        return t.Tile(x, repeats), np.tile(like, repeats)
    if kind == "expand" and like.ndim < 6 and like.size < 500:
        dims = [3, *(dim if dim != 1 else t.pick(1, 2) for dim in like.shape)]
        return t.Expand(x, dims), np.broadcast_to(like, dims)
    if kind == "squeeze" and 1 in like.shape:
        return t.Squeeze(x, [like.shape.index(1)]), like.squeeze(like.shape.index(1))
    if kind == "compute" and like.dtype == np.float32:
        return t.Sub(t.Neg(x), t.random(*broadcastable(t, like.shape))), like
    dims, left = [], like.size
    for _ in range(t.pick(0, 1, 2, 3)):
        dims.append(t.pick(*(n for n in range(1, 7) if left % n == 0)))
        left //= dims[-1]
    return t.Reshape(x, [*dims, -1]), like.reshape(*dims, left)


@SEEDS
@pytest.mark.parametrize("dtypes", [["f4"], ["f4", "f2"], ["i8", "i1", "f8", "i4"]], ids=str)
def test_chains_of_views_move_every_element(trial, seeds, dtypes):
    for seed in seeds:
        t = trial([seed, len(dtypes)])
        like = np.empty(t.ints(1, 6, t.pick(1, 2, 3, 4)), t.pick(*dtypes))
        results = [t.random(*like.shape, dtype=like.dtype)]
        for _ in range(7):
            x, like = random_view(t, results[-1], like)
            results.append(x)
        t.check(results[-1], t.pick(*results[1:-1]))


def test_moved_integers_keep_all_their_bits(trial):
    t = trial()
    x = t.given(2**62 + np.arange(6).reshape(2, 1, 3))
    t.check(t.Transpose(t.Expand(x, [2, 5, 3])), t.Slice(x, [0], [3], [2], [2]))


@SEEDS
def test_elementwise_operators_broadcast_views_scalars_and_empty_tensors(trial, seeds):
    for seed in seeds:
        t = trial(seed)
        dims = [t.pick(0, 1, 1, 2, 3, 3, 4, 4, 5, 17) for _ in range(t.pick(0, 1, 2, 3, 4))]

        def operand(t=t, dims=dims):
            part = broadcastable(t, dims)
            if not part or t.pick(True, False):
                return t.pick(t.random, t.weights)(*part)
            flat = t.Abs(t.random(math.prod(part)))
            return t.Transpose(t.Reshape(flat, part[::-1], allowzero=1))

        x = t.random(*broadcastable(t, dims))
        for _ in range(3):
            op = getattr(t, t.pick("Add", "Sub", "Mul", "Div", "Min", "Max"))
            x = op(*t.pick((x, operand()), (operand(), x)))
        mask = t.Less(x, operand())
        t.check(x, mask, t.Where(mask, operand(), x), t.Cast(mask, to=7))


def test_functions_of_nans_infinities_and_zeros_are_as_the_cpu_provider_s(trial):
    t = trial()
    x = t.given(SPECIAL)
    names = "Neg Abs Sign Ceil Floor Sqrt Reciprocal Exp Log IsNaN IsInf Relu LeakyRelu Elu Selu"
    names += " Celu ThresholdedRelu Softsign Softplus Tanh Sigmoid HardSigmoid Erf"
    results = [getattr(t, name)(x) for name in names.split()]
    results += [t.Pow(x, power) for power in (2.0, 3.0, 0.0, -1.0)] + [t.Cast(x, to=9)]
    column = t.given(SPECIAL[:, None])
    results += [getattr(t, name)(x, column) for name in ("Div", "Min", "Max", "Equal", "Less")]
    t.check(*results, t.Clip(x, -1.0, 2.0), t.Clip(x, 0.0), t.PRelu(x, 0.5))


@SEEDS
def test_reductions_and_softmax_take_any_axes(trial, seeds):
    for seed in seeds:
        t = trial(seed, opset=[11, 13, 18][seed % 3])
        rank = t.pick(1, 2, 3, 4)
        order = t.dice.permutation(rank).tolist()
        x = t.Transpose(t.random(*t.ints(1, 5, rank)), perm=order)
        results = [each(x, axis=t.pick(*range(-rank, rank))) for each in (t.Softmax, t.LogSoftmax)]
        for name in ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"):
            axes = [axis - t.pick(0, rank) for axis in order[: t.pick(1, 2, 4)]]
            op, keep = getattr(t, "Reduce" + name), t.pick(0, 1)
            is_input = t.opset >= (13 if name == "Sum" else 18)
            results.append(
                op(x, axes, keepdims=keep) if is_input else op(x, axes=axes, keepdims=keep)
            )
        t.check(*results)


@SEEDS
def test_products_broadcast_as_numpy_s(trial, seeds):
    for seed in seeds:
        t = trial(seed)
        m, k, n = (t.pick(0, 1, 1, 2, 5, 5, 16, 33, 33) for _ in range(3))
        batch = t.ints(1, 3, 3)
        left, right = [*broadcastable(t, batch), m, k], [*broadcastable(t, batch), k, n]
        a, b = (
            t.dice.standard_normal(t.pick(dims, dims, dims, [k])).astype("f4")
            for dims in (left, right)
        )
        t.check(t.MatMul(t.given(a), t.pick(t.given, t.constant)(b)), expected=[np.asarray(a @ b)])

        t = trial(seed, opset=t.pick(7, 13))
        flip_a, flip_b = t.pick(0, 1), t.pick(0, 1)
        a, b = t.random(*((k, m) if flip_a else (m, k))), t.weights(*((n, k) if flip_b else (k, n)))
        c = t.random(*broadcastable(t, [m, n]))
        t.check(t.Gemm(a, b, c, transA=flip_a, transB=flip_b, alpha=0.5, beta=t.pick(1.0, 2.0)))


def test_tied_weights_serve_in_both_directions(trial):
    t = trial()
    weights = t.weights(64, 64)
    t.check(t.MatMul(t.MatMul(t.random(40, 64), weights), t.Transpose(weights)))


def random_window(t, axes):
    size = t.ints(1, 3, axes)
    pads = [t.pick(*range(each)) for each in size * 2]
    padding = t.pick(
        {"pads": pads}, {"pads": pads}, {"auto_pad": t.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    )
    strides = [t.pick(1, min(2, each) if "auto_pad" in padding else 3) for each in size]
    return size, {"strides": strides, **padding}


@SEEDS
def test_convolutions_take_groups_and_any_padding(trial, seeds):
    for seed in seeds:
        t = trial(seed, opset=[7, 11, 22][seed % 3])
        axes, groups, inputs, outputs = t.ints(1, 3, 4)
        size, window = random_window(t, axes)
        if "pads" in window:
            window["dilations"] = t.ints(1, 2, axes)
        x = t.random(t.pick(1, 2, 2, 0), groups * inputs, *t.ints(5, 8, axes))
        bias = t.pick("", t.weights(groups * outputs))
        filters = t.pick(t.weights, t.random)(groups * outputs, inputs, *size)
        y = t.Conv(x, filters, bias, group=groups, **window)
        extra = [t.pick(*range(stride)) if "pads" in window else 0 for stride in window["strides"]]
        filters = t.weights(groups * inputs, outputs, *size)
        t.check(
            t.Relu(y),
            t.ConvTranspose(x, filters, bias, group=groups, output_padding=extra, **window),
        )


@SEEDS
def test_pooling_rounds_and_counts_as_told(trial, seeds):
    for seed in seeds:
        t = trial(seed, opset=[11, 19, 22][seed % 3])
        axes = t.pick(1, 2, 3)
        size, window = random_window(t, axes)
        window |= {"kernel_shape": size, "ceil_mode": t.pick(0, 1) if "pads" in window else 0}
        x = t.random(t.pick(1, 2), 3, *t.ints(3, 8, axes))
        x = t.pick(x, t.Conv(x, t.weights(4, 3, *[1] * axes)))
        averages = [t.AveragePool(x, count_include_pad=n, **window) for n in (0, 1)]
        t.check(t.MaxPool(x, **window), *averages, t.GlobalMaxPool(x), t.GlobalAveragePool(x))


@SEEDS
def test_norms_take_any_layout(trial, seeds):
    for seed in seeds:
        t = trial(seed, opset=23)
        dims = [t.pick(1, 2), 4, *t.ints(3, 5, t.pick(1, 2))]
        x = t.random(*dims)
        x = t.pick(x, t.Conv(x, t.weights(4, 4, *[1] * (len(dims) - 2), scale=1)))
        axis = t.pick(*range(-len(dims), len(dims)))
        scale, bias = (t.pick(t.weights, t.random)(*dims[axis:]) for _ in range(2))
        channel = [t.weights(4), t.random(4)]
        t.check(
            *t.several(3, t.LayerNormalization(x, scale, bias, axis=axis)),
            t.LayerNormalization(x, t.weights(*broadcastable(t, dims[axis:])), axis=axis),
            t.RMSNormalization(x, scale, axis=axis),
            t.InstanceNormalization(x, *channel),
            t.GroupNormalization(x, *channel, num_groups=t.pick(1, 2, 4)),
            t.BatchNormalization(x, *channel, t.weights(4), t.Exp(t.random(4))),
            tolerance=2e-4,  # Three values that nearly agree have a small spread.
        )


def test_windows_that_pass_the_edges_or_skip_pixels(trial):
    t = trial(opset=22)
    x, small = t.random(1, 2, 8), t.random(1, 2, 2)
    wide = {"kernel_shape": [3], "strides": [2]}
    t.check(
        t.MaxPool(small, **wide),
        t.MaxPool(small, kernel_shape=[3]),
        t.AveragePool(small, count_include_pad=1, ceil_mode=1, **wide),
        t.MaxPool(x, auto_pad="VALID", ceil_mode=1, **wide),
        *(
            t.Conv(x, t.weights(2, 2, 1), strides=[2], auto_pad=f"SAME_{end}")
            for end in ("UPPER", "LOWER")
        ),
        t.Conv(x, t.weights(2, 2, 1), pads=[3, 2]),
        t.ConvTranspose(x, t.weights(2, 2, 1), strides=[3], auto_pad="SAME_UPPER"),
        t.ConvTranspose(x, t.weights(2, 2, 2), strides=[2], pads=[3, 2]),
        *(t.ConvTranspose(x, t.weights(2, 2, 3), strides=[2], output_shape=[n]) for n in (14, 18)),
    )


def test_softmax_and_its_kin_meet_nans_and_infinities(trial):
    t = trial()
    x = t.given(np.float32([[np.inf, 1], [-np.inf, -np.inf], [np.nan, 1], [-np.inf, 1], [2, 2]]))
    t.check(t.Softmax(x), t.LogSoftmax(x), t.ReduceLogSumExp(x, [1]))


def test_a_maximum_keeps_a_nan(trial):
    t = trial()
    x = t.given(np.float32([[[1, np.nan, 3, -np.inf, -np.inf]]]))
    expected = [np.float32([[[np.nan, np.nan, 3, -np.inf]]]), np.float32([[[np.nan]]])]
    t.check(t.MaxPool(x, kernel_shape=[2]), t.ReduceMax(x), expected=expected)


@SEEDS
def test_the_attention_operator_takes_grouped_heads_masks_and_a_past(trial, seeds):
    for seed in seeds:
        t = trial(seed, opset=23)
        queries, keys, past, heads = t.pick(1, 3), t.pick(1, 3), t.pick(0, 0, 4), t.pick(1, 2, 4)
        dims = [*broadcastable(t, [2, 4]), queries, keys + past]
        flags = t.dice.random(dims) < 0.7
        mask = t.pick("", t.random(*dims), t.given(flags))
        # The CPU provider lets a lone query see every key.
        is_causal = t.pick(0, 1) if queries >= keys else 0
        options = {"is_causal": is_causal, "softcap": t.pick(0.0, 2.0)}
        parts = [(4, queries, 8), (heads, keys, 8), (heads, keys, 5)]
        if seed % 2:
            options |= {"q_num_heads": 4, "kv_num_heads": heads}
            parts = [(length, count * width) for count, length, width in parts]
        cache = [t.random(2, heads, past, width) for width in (8, 5) if past]
        y = t.Attention(*(t.random(2, *part) for part in parts), mask, *cache, **options)
        t.check(*t.several(1 + len(cache), y))


def test_an_empty_batch_passes_through(trial):
    t = trial()
    x = t.random(0, 4, 6)
    norm = t.LayerNormalization(x, t.weights(6))
    results = [t.Softmax(norm), t.MaxPool(x, kernel_shape=[2]), t.Flatten(x), t.ReduceSum(x, [0])]
    t.check(*results, t.Concat(x, t.random(2, 4, 6), axis=0), t.Reshape(x, [-1, 3]))


def test_old_opsets_hold_their_settings_in_attributes(trial):
    t = trial(opset=9)
    x = t.Unsqueeze(t.random(4, 6), axes=[0, 2])
    parts = t.several(2, t.Split(t.Squeeze(x, axes=[0]), axis=2, split=[2, 4]))
    padded = t.Pad(x, pads=[0, 1, 0, -2, 0, 0, 2, 1], value=1.5)
    sliced = t.Slice(x, starts=[1, -4], ends=[99, -1], axes=[1, 3])
    t.check(*parts, padded, sliced, t.Clip(x, min=-0.5), t.Softmax(x), t.Squeeze(x), t.Dropout(x))


def test_shape_arithmetic_is_exact_and_runs_no_step(trial):
    t = trial()
    shape = t.Shape(t.random(3, 7, 10))
    length = t.Gather(shape, 1)
    large = t.Add(t.Mul(shape, 2**55), 1)
    places = t.Range(0, length, 1)
    ones = t.ConstantOfShape(t.Slice(shape, [-1], [0], [0], [-1]))
    results = [t.Div(t.Neg(large), 7), t.Mod(t.Neg(shape), 4), t.Mod(t.Neg(shape), 4, fmod=1)]
    results += [t.Greater(large, t.Sub(large, 1)), t.ReduceProd(shape), t.ReduceMax(large, [0])]
    results += [
        t.Cast(t.Div(t.Cast(shape, to=1), -4.0), to=7),
        t.Cast(large, to=6),
        t.Pow(shape, 3),
    ]
    results += [t.Where(t.Equal(shape, 7), -1, shape), t.Range(length, -3, -4), t.Clip(shape, 4, 8)]
    results += [t.LessOrEqual(places, t.Unsqueeze(places, [1])), t.Trilu(t.Add(ones, 2.0), 1)]
    results += [t.Gather(t.weights(9, 2), t.Mod(places, 3)), t.Sqrt(t.Cast(length, to=11))]
    assert t.check(*results) == []


def test_wide_integers_compare_exactly_with_small_constants(trial):
    t = trial()
    x = t.given(np.int64([0, 1, 2**24 - 1, 2**24, 2**24 + 1, -(2**63), 2**63 - 1]))
    t.check(t.Equal(x, 2**24 - 1), t.Less(1, x), t.Cast(x, to=9), t.Cast(x, to=1))


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda t: t.Add(t.random(2, dtype="i8"), 1), "its type is int64"),
        (lambda t: t.Equal(t.random(2, dtype="i8"), 2**24), "its type is int64"),
        (lambda t: t.Sqrt(t.random(2, dtype="f8")), "its type is double"),
        (lambda t: t.Cast(t.random(2), to=6), "it converts float to int32"),
        (lambda t: t.Slice(t.random(4), [3], [0], [0], [-1]), "it steps backwards"),
        (lambda t: t.Neg(t.random(*[1] * 9)), "more than 8 axes"),
        (lambda t: t.MaxPool(t.random(1, 1, 9), kernel_shape=[2], dilations=[2]), "dilated"),
        (
            lambda t: t.Conv(t.random(1, 1, 8), [[[1.0]]], strides=[4], auto_pad="SAME_UPPER"),
            "negative",
        ),
    ],
)
def test_what_would_be_inexact_or_slow_is_left_with_a_reason(trial, build, reason):
    t = trial()
    [why] = t.reasons(build(t))
    assert reason in why


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda t: t.Add(t.random(2, 3), t.random(4)), r"\(Add\): the dims \[2,3\] and \[4\]"),
        (lambda t: t.MatMul(t.random(2, 3), t.random(4, 2)), "the factors"),
        (lambda t: t.Reshape(t.random(2, 3), t.given([4, -1])), "the old and new dims"),
        (lambda t: t.Expand(t.random(1), t.given([2**40, 2**40])), "no tensor can have"),
        (lambda t: t.Gather(t.random(3), 3), "the index"),
        (lambda t: t.ReduceSum(t.random(3), t.given([1])), "has no axis 1"),
        (lambda t: t.Conv(t.random(1, 4, 5), t.weights(2, 2, 1)), "the input and the filter"),
        (lambda t: t.Div(t.Shape(t.random(2)), t.Shape(t.random(0))), "divides an integer by 0"),
    ],
)
def test_shapes_that_onnx_forbids_give_an_error_that_names_the_node(trial, build, cause):
    t = trial()
    with pytest.raises(Exception, match=cause):
        t.check(build(t), expected=[])


@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 2e-5), ("f2", 4e-3)])
def test_microsoft_s_fused_operators(trial, dtype, tolerance):
    t = trial()
    x, skip = (t.random(2, 5, 8, dtype=dtype) for _ in range(2))
    scale, shift, bias = (t.random(8, dtype=dtype) for _ in range(3))
    results = [t.SkipLayerNormalization(x, skip, scale, shift, bias, **MICROSOFT)]
    t.nodes[-1].output.extend(["", "", "sum"])
    results += [t.SkipSimplifiedLayerNormalization(x, skip, scale, bias, epsilon=0.1, **MICROSOFT)]
    results += [op(x, bias, **MICROSOFT) for op in (t.BiasGelu, t.FastGelu)]
    results += [op(x, **MICROSOFT) for op in (t.Gelu, t.FastGelu, t.QuickGelu)]
    results += [
        t.FusedMatMul(x, skip, alpha=0.3, **{flag: 1}, **MICROSOFT) for flag in ("transA", "transB")
    ]
    weights, shifts = t.constant(np.eye(8, 24, 9, dtype) / 2), t.random(24, dtype=dtype)
    past = t.random(2, 2, 2, 3, 4, dtype=dtype)
    results += t.several(2, t.Attention(x, weights, shifts, "", past, num_heads=2, **MICROSOFT))
    results += [t.MultiHeadAttention(x, skip, skip, shifts, num_heads=2, **MICROSOFT)]
    longer = t.random(2, 7, 8, dtype=dtype)
    results += [t.MultiHeadAttention(x, longer, longer, num_heads=2, unidirectional=1, **MICROSOFT)]
    t.check("sum", *results, t.SimplifiedLayerNormalization(x, scale), tolerance=tolerance)


@SEEDS
def test_microsoft_s_attention_takes_masks_and_a_past(trial, seeds):
    for seed in seeds:
        t = trial(seed)
        queries, past = t.pick(1, 4), t.pick(0, 3)
        keys = queries + past
        masks = [t.dice.integers(0, 2, dims) for dims in ([2, keys], [2, queries, keys])]
        for mask in masks:
            mask[..., 0] = 1
        mask = t.pick(None, *masks, np.array([keys, 1]))
        mask = "" if mask is None else t.given(mask.astype(np.int32))
        bias = t.pick("", t.random(1, 2, queries, keys))
        options = {
            "num_heads": 2,
            "unidirectional": t.pick(0, 1),
            "scale": t.pick(0.0, 0.3),
            **MICROSOFT,
        }
        x, shifts = t.random(2, queries, 8), t.weights(24)
        if seed % 2:
            cache = [t.random(2, 2, past, 4) if past else "" for _ in range(2)]
            parts = [t.random(2, queries, 8) for _ in range(2)]
            y = t.MultiHeadAttention(x, *parts, shifts, mask, bias, *cache, **options)
            t.check(*t.several(3 if past else 1, y))
        else:
            cache = t.random(2, 2, 2, past, 4) if past else ""
            y = t.Attention(
                x, t.weights(8, 24), shifts, mask, cache, "" if past else bias, **options
            )
            t.check(*t.several(2 if past else 1, y))
