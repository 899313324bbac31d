"""Each argument of a Python call reaches the right port or attribute of its node."""

import crosswarp.cudnn as cudnn
import numpy as np
import pytest

FLOAT = cudnn.data_type.FLOAT
TRAINING = cudnn.norm_forward_phase.TRAINING


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def run(describe, *arrays):
    """`describe` takes the graph and a tensor for each array, and returns its result."""
    with cudnn.Graph(
        io_data_type=FLOAT, intermediate_data_type=FLOAT, compute_data_type=FLOAT
    ) as g:
        inputs = [g.tensor_like(array) for array in arrays]
        output = describe(g, *inputs).set_output(True)
    g.set_io_tuples(inputs, [output])
    return g(*arrays)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)  # A few float32 roundings.


def attention(q, k, v, change=lambda scores: scores):
    weights = np.exp(change(q @ k.swapaxes(2, 3)))
    return weights / weights.sum(3, keepdims=True) @ v


def test_convolution_takes_one_padding_or_two():
    x, w = normal(1, 1, 1, 6), np.float32([[[[1, 10]]]])
    flip = cudnn.convolution_mode.CONVOLUTION

    def convolve(*arguments, **keywords):
        return run(lambda g, x, w: g.conv_fprop(x, w, *arguments, **keywords), x, w).ravel()

    def expected(before, after, taps=(1, 10), step=1):
        return np.correlate(np.pad(x.ravel(), (before, after)), taps)[::step]

    ones = [1, 1]
    assert_close(convolve([0, 1], [1, 2], ones), expected(1, 1, step=2))
    assert_close(convolve([0, 1], ones, ones, flip, FLOAT), expected(1, 1, (10, 1)))
    assert_close(convolve(padding=[0, 1], stride=ones, dilation=ones), expected(1, 1))
    assert_close(convolve([0, 1], [1, 2], dilation=ones), expected(1, 1, step=2))
    assert_close(convolve([0, 1], [0, 2], ones, ones), expected(1, 2))
    assert_close(convolve([0, 1], [0, 2], stride=ones, dilation=ones), expected(1, 2))
    assert_close(convolve([0, 1], post_padding=[0, 0], stride=ones, dilation=ones), expected(1, 0))
    with pytest.raises(TypeError, match="either"):
        convolve(padding=ones, pre_padding=ones)


def test_slices_count_as_pythons_do_even_before_dims_are_inferred():
    x = normal(4, 6)
    parts = [slice(-3, None), slice(None, -2)]
    assert_close(run(lambda g, x: g.neg(g.slice(x, parts)), x), -x[-3:, :-2])
    assert_close(run(lambda g, x: g.abs(g.slice(g.neg(x), parts)), x), abs(x[-3:, :-2]))
    with pytest.raises(ValueError, match="step"):
        run(lambda g, x: g.slice(x, [slice(None), slice(0, 4, 2)]), x)


def test_activations_take_integers_for_their_reals():
    x, loss = 3 * normal(2, 8), normal(2, 8, seed=1)
    assert_close(run(lambda g, x: g.relu(x, None, -1, 2), x), x.clip(-1, 2))
    assert_close(run(lambda g, x: g.swish(x, 2), x), x / (1 + np.exp(-2 * x)))
    gradient = run(lambda g, loss, x: g.leaky_relu_backward(loss, x, 3), loss, x)
    assert_close(gradient, loss * np.where(x > 0, 1, 3))


def test_results_have_the_frontends_names_and_gaps():
    g = cudnn.pygraph()
    x = g.tensor([2, 3, 1, 1], [3, 1, 1, 1])

    def names(results):
        return [result and result.get_name() for result in results]

    inference = cudnn.norm_forward_phase.INFERENCE
    assert names(g.layernorm(inference, x, x, x, x, name="n")) == ["n::Y", None, None]
    assert names(g.rmsnorm(TRAINING, x, x, epsilon=x, name="n")) == ["n::Y", "n::INV_VARIANCE"]
    assert names(g.rmsnorm_backward(x, x, x, x, False, name="n")) == ["n::DX", "n::Dscale", None]
    assert names(g.batchnorm(x, x, x, None, None, x, None))[3:] == [None, None]
    assert names(g.genstats(x, name="n")) == ["n_sum_output", "n_sq_sum_output"]
    assert names(g.sdpa(x, x, x, is_inference=True, name="n")) == ["n::O", None]
    assert names(g.sdpa(x, x, x, is_inference=False, name="n")) == ["n::O", "n::Stats"]


Q, K, V = normal(1, 2, 3, 4), normal(1, 2, 5, 4), normal(1, 2, 5, 4, seed=1)
KEY_MINUS_QUERY = np.arange(5) - np.arange(3)[:, None]


def sdpa(**keywords):
    def describe(g, q, k, v):
        o, _ = g.sdpa(q, k, v, generate_stats=False, **keywords)
        return o.set_dim(Q.shape).set_stride([24, 12, 4, 1])

    return run(describe, Q, K, V)


@pytest.mark.parametrize(
    ("keywords", "least", "most"),
    [
        (
            {"use_causal_mask": True, "diagonal_alignment": cudnn.diagonal_alignment.BOTTOM_RIGHT},
            -9,
            0,
        ),
        ({"use_causal_mask_bottom_right": True}, -9, 2),
        ({"use_causal_mask": True, "sliding_window_length": 2}, -1, 0),
        ({"diagonal_band_left_bound": 1, "diagonal_band_right_bound": 1}, 0, 1),
    ],
)
def test_each_spelling_of_a_band(keywords, least, most):
    hidden = np.logical_or(np.less(KEY_MINUS_QUERY, least), np.greater(KEY_MINUS_QUERY, most))
    assert_close(sdpa(**keywords), attention(Q, K, V, lambda s: np.where(hidden, -np.inf, s)))


@pytest.mark.parametrize(
    "keywords",
    [
        {"is_inference": True},
        {"use_causal_mask": True, "use_causal_mask_bottom_right": True},
        {"use_causal_mask": True, "diagonal_band_right_bound": 1},
        {"sliding_window_length": 2, "diagonal_band_left_bound": 2},
        {"diagonal_band_left_bound": 1.5},
        {"dropout": (0.5, 1, 2)},
    ],
)
def test_attention_arguments_that_contradict(keywords):
    with pytest.raises(RuntimeError):
        sdpa(**keywords)


@pytest.mark.parametrize("integer", [np.int32, np.int64])
def test_sequence_lengths_may_have_either_width(integer):
    def describe(g, q, k, v, queries, keys):
        lengths = {"use_padding_mask": True, "seq_len_q": queries, "seq_len_kv": keys}
        o, _ = g.sdpa(q, k, v, generate_stats=False, **lengths)
        return o.set_dim([2, 1, 3, 4]).set_stride([12, 12, 4, 1])

    q, k, v = (each.swapaxes(0, 1) for each in (Q, K, V))
    queries, keys = np.array([[3, 3], [5, 2]], integer).reshape(2, 2, 1, 1, 1)
    o = run(describe, q, k, v, queries, keys)
    assert_close(o[:1], attention(q[:1], k[:1], v[:1]))
    assert_close(o[1:], attention(q[1:], k[1:, :, :2], v[1:, :, :2]))


def test_score_callback_runs_once_on_the_scaled_scores():
    seen = []

    def squash(graph, scores):
        seen.append(scores.get_dim())
        return graph.tanh(scores)

    assert_close(sdpa(attn_scale=2, score_mod=squash), attention(2 * Q, K, V, np.tanh))
    assert seen == [[1, 2, 3, 5]]


def test_graph_outlives_a_score_callback_that_fails():
    def raises(graph, scores):
        graph.exp(scores)
        raise KeyError("mine")

    def describe(g, q, k, v):
        with pytest.raises(KeyError, match="mine"):
            g.sdpa(q, k, v, generate_stats=False, score_mod=raises)
        with pytest.raises(TypeError, match="returns"):
            g.sdpa(q, k, v, generate_stats=False, score_mod=lambda graph, scores: None)
        with pytest.raises(RuntimeError, match="score callback"):
            g.sdpa(q, k, v, True, score_mod=lambda graph, scores: graph.deserialize(repr(graph)))
        return g.add(q, g.slice(g.add(k, v), [slice(None), slice(None), slice(3), slice(None)]))

    assert_close(run(describe, Q, K, V), Q + (K + V)[:, :, :3])
