"""Exporters' patterns become single steps, and their near misses keep their own results."""

import functools
import math

import numpy as np
import pytest
from comparing import Trial, engines

LOWEST = np.finfo(np.float32).min


@pytest.fixture
def trial(ort, capfd):
    return functools.partial(Trial, ort, capfd, opset=17)


def heads(t, order, length=5):
    return t.Transpose(t.Reshape(t.random(2, length, 24), [0, 0, 3, 8]), perm=order)


def attention(t, change, *, axis=-1, after=lambda t, p: p):
    scores = t.MatMul(heads(t, [0, 2, 1, 3]), heads(t, [0, 2, 3, 1], 7))
    weights = t.Softmax(change(t, scores), axis=axis)
    mixed = t.MatMul(after(t, weights), heads(t, [0, 2, 1, 3], 7))
    return t.Reshape(t.Transpose(mixed, perm=[0, 2, 1, 3]), [0, 0, -1]), weights


def padding(t, hidden):
    """The second batch sees no key."""
    return t.given(np.float32([[0, 0, hidden, 0, 0, hidden, hidden], [hidden] * 7])[:, None, None])


CAUSAL = np.tri(5, 7, dtype=bool)
CHANGES = {
    "none": lambda t, s: s,
    "scale": lambda t, s: t.Mul(0.3, t.Div(s, 2.0)),
    "negative_scale": lambda t, s: t.Mul(s, -0.5),
    "scale_by_head": lambda t, s: t.Mul(s, t.random(3, 1, 1)),
    "scale_after_bias": lambda t, s: t.Mul(t.Add(t.random(5, 7), s), 0.5),
    "two_biases": lambda t, s: t.Add(t.Add(s, t.random(2, 3, 5, 7)), t.weights(7)),
    "reversed_difference": lambda t, s: t.Sub(t.random(5, 1), s),
    "soft_cap": lambda t, s: t.Mul(t.Tanh(t.Div(s, 3.0)), 3.0),
    "lowest": lambda t, s: t.Add(t.Div(s, 2.8), padding(t, LOWEST)),
    "billion": lambda t, s: t.Add(t.Div(s, 2.8), padding(t, -1e9)),
    "infinity": lambda t, s: t.Add(s, padding(t, -np.inf)),
    "filled": lambda t, s: t.Where(t.Less(padding(t, -1), 0.0), -np.inf, s),
    "gpt2": lambda t, s: t.Add(t.Where(CAUSAL, t.Div(s, 2.8), LOWEST), padding(t, LOWEST)),
    "old_gpt2": lambda t, s: t.Sub(t.Mul(s, 1.0 * CAUSAL), 1e4 * ~CAUSAL),
}


@pytest.mark.parametrize("change", CHANGES)
def test_attention_is_one_step_and_a_hidden_row_is_as_onnx_says(trial, change):
    t = trial()
    steps = t.check(attention(t, CHANGES[change])[0])
    assert engines(steps).count("tiled_attention") == 1
    assert set(engines(steps)) <= {"tiled_attention", "pointwise"}
    assert not any("identity" in step for step in steps)


def test_pytorch_s_attention_gives_zeros_for_a_hidden_row(trial):
    t = trial()
    q, k = t.Mul(heads(t, [0, 2, 1, 3]), 0.6), t.Mul(heads(t, [0, 2, 3, 1], 7), 0.6)
    weights = t.Softmax(t.Add(t.MatMul(q, k), padding(t, -np.inf)))
    y = t.MatMul(t.Where(t.IsNaN(weights), 0.0, weights), heads(t, [0, 2, 1, 3], 7))
    steps = t.check(y)
    assert engines(steps)[0] == "tiled_attention" and "(mul)" not in " ".join(steps)


def test_attention_in_float16_may_take_its_softmax_in_floats(trial):
    t = trial()
    q, k, v = (t.random(2, 3, *dims, dtype="f2") for dims in ((5, 8), (8, 7), (7, 8)))
    scores = t.Add(t.Mul(t.MatMul(q, k), np.float16(0.35)), t.random(5, 7, dtype="f2"))
    y = t.MatMul(t.Cast(t.Softmax(t.Cast(scores, to=1)), to=10), v)
    assert "tiled_attention" in engines(t.check(y, tolerance=4e-3))


def test_a_nan_in_the_mask_spoils_only_its_row(trial):
    t = trial()
    mask = np.zeros((5, 7), np.float32)
    mask[2, 3], mask[3, 1] = np.nan, np.inf
    t.check(attention(t, lambda t, s: t.Add(s, t.given(mask)))[0])


@pytest.mark.parametrize(
    ("q", "k", "v", "is_fused"),
    [
        ([4, 8], [8, 6], [6, 3], True),
        ([2, 1, 8], [2, 8, 6], [2, 6, 1], True),
        ([2, 3, 4, 8], [2, 1, 8, 6], [2, 1, 6, 8], True),
        ([3, 4, 8], [8, 6], [1, 3, 6, 8], True),
        ([2, 1, 4, 8], [2, 3, 8, 6], [2, 3, 6, 8], False),
        ([2, 3, 4, 8], [1, 3, 8, 6], [2, 3, 6, 8], False),
        ([2, 2, 2, 4, 8], [8, 6], [6, 8], False),
        ([4, 8], [8, 6], [6], False),
        ([8], [2, 8, 6], [6, 3], False),
        ([2, 0, 8], [2, 8, 6], [2, 6, 3], False),
    ],
)
def test_attention_is_fused_where_its_factors_broadcast_as_heads_do(trial, q, k, v, is_fused):
    t = trial()
    y = t.MatMul(t.Softmax(t.MatMul(t.random(*q), t.random(*k))), t.random(*v))
    assert ("tiled_attention" in engines(t.check(y))) == is_fused


def test_near_misses_of_attention_run_node_by_node(trial):
    t = trial()
    plain = CHANGES["scale"]
    results = [attention(t, plain, axis=2)[0], *attention(t, plain)]
    results += [attention(t, plain, after=lambda t, p: t.Where(t.IsNaN(p), 1.0, p))[0]]
    results += [attention(t, lambda t, s: t.Relu(s))[0]]
    scores = t.Add(t.MatMul(t.random(1, 4, 8), t.random(1, 8, 6)), t.random(3, 4, 6))
    results += [t.MatMul(t.Softmax(scores), t.random(6, 2))]
    assert "tiled_attention" not in engines(t.check(*results))


def norm(t, *, mean=(-1,), variance=(-1,), power=2.0, keep=1, divide=True, dims=(3, 6, 6)):
    x = t.Add(t.random(*dims), 3.0)
    centered = t.Sub(x, t.ReduceMean(x, axes=mean, keepdims=keep)) if mean else x
    square = t.Pow(centered, power) if power else t.Mul(centered, centered)
    root = t.Sqrt(t.Add(0.01, t.ReduceMean(square, axes=variance, keepdims=keep)))
    return t.Div(centered, root) if divide else t.Mul(t.Div(1.0, root), centered)


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"power": None, "divide": False},
        {"mean": None},
        {"mean": (2, 1), "variance": (-2, -1)},
        {"mean": (1,), "variance": (1,)},
    ],
    ids=str,
)
@pytest.mark.parametrize("affine", [(6,), (3, 1, 6), ()], ids=str)
def test_a_norm_is_one_step(trial, form, affine):
    t = trial()
    y = t.Add(t.weights(*affine), t.Mul(norm(t, **form), t.weights(*affine)))
    assert engines(t.check(y)) in (["row_norm"], ["norm"])


@pytest.mark.parametrize(
    "form", [{"mean": (1,)}, {"power": 4.0}, {"keep": 0, "dims": (6, 6)}], ids=str
)
def test_near_misses_of_layer_norm_keep_their_results(trial, form):
    t = trial()
    assert not any("layernorm" in step for step in t.check(norm(t, **form)))


def test_a_norm_with_an_epsilon_of_many_axes_gains_them(trial):
    t = trial()
    x = t.random(4, 6)
    mean = t.ReduceMean(t.Mul(x, x), axes=[1])
    t.check(t.Div(x, t.Sqrt(t.Add(mean, [[[0.1]]]))), t.Div(x, t.Sqrt(t.Add(mean, t.Abs(x)))))


def test_a_bias_before_the_scale_stays_there(trial):
    t = trial()
    t.check(t.Mul(t.Add(norm(t), t.weights(6)), t.weights(6)))


def erf_gate(t, x, root=2**0.5, one=1.0):
    return t.Add(t.Erf(t.Div(x, root)), one)


def tanh_gate(t, x, cubic=0.044715):
    inner = t.Add(x, t.Mul(t.Pow(x, 3.0), cubic))
    return t.Add(1.0, t.Tanh(t.Mul(inner, math.sqrt(2 / math.pi))))


def fast_gate(t, x):
    inner = t.Add(t.Mul(t.Mul(x, 0.044715), x), 1.0)
    return t.Add(t.Tanh(t.Mul(t.Mul(x, 0.7978845608), inner)), 1.0)


@pytest.mark.parametrize("gate", [erf_gate, tanh_gate, fast_gate])
def test_gelu_is_one_node_in_any_order(trial, gate):
    t = trial()
    x = t.given(np.linspace(-6, 6, 50, dtype=np.float32))
    results = [t.Mul(t.Mul(x, gate(t, x)), 0.5), t.Mul(t.Mul(0.5, x), gate(t, x))]
    results += [t.Mul(t.Mul(gate(t, x), 0.5), x), t.Div(t.Mul(gate(t, x), x), 2.0)]
    steps = " ".join(t.check(*results))
    assert steps.count("(gelu_") == 4 and "(mul)" not in steps


def test_near_misses_of_gelu_keep_their_results(trial):
    t = trial()
    x, other = t.random(40), t.random(40)
    gates = [erf_gate(t, x, root=1.41), erf_gate(t, x, one=2.0), erf_gate(t, other)]
    gates += [tanh_gate(t, x, cubic=0.04)]
    results = [t.Mul(t.Mul(x, gate), 0.5) for gate in gates]
    assert "gelu" not in " ".join(t.check(*results, t.Mul(t.Mul(x, erf_gate(t, x)), 0.6)))


def test_a_reshape_does_not_part_a_product_from_what_follows(trial):
    t = trial()
    x = t.random(2, 5, 32)
    y = t.Reshape(t.Gemm(t.Reshape(x, [-1, 32]), t.weights(32, 32), t.weights(32)), [2, 5, 32])
    assert len(t.check(t.Add(x, t.Relu(t.Mul(y, t.weights(32)))))) == 1


def test_images_stay_channels_last_between_nodes(trial):
    t = trial()
    x = t.Relu(t.Conv(t.random(2, 3, 9, 9), t.weights(8, 3, 3, 3), t.weights(8)))
    x = t.MaxPool(x, kernel_shape=[2, 2])
    x = t.Relu(t.Add(x, t.Conv(x, t.weights(8, 8, 1, 1))))
    assert len(t.check(t.Transpose(x, perm=[0, 2, 3, 1]))) == 3
