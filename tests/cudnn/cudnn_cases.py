"""Graphs that `crosswarp.cudnn` and NVIDIA's `cudnn` both take, each named by what it shows."""

import math
from functools import partial

CASES = {}
B, H, S, D = 2, 4, 128, 64


def row_major(dims):
    return [math.prod(dims[axis + 1 :]) for axis in range(len(dims))]


def channels_last(dims):
    n, *spatial, c = row_major([dims[0], *dims[2:], dims[1]])
    return [n, c, *spatial]


def heads_inside_tokens(dims):
    b, s, h, d = row_major([dims[0], dims[2], dims[1], dims[3]])
    return [b, h, s, d]


class Case:
    """A graph, and its tensors that need buffers, by name."""

    def __init__(self, cudnn, describe=None, **options):
        self.cudnn = cudnn
        types = cudnn.data_type
        self.graph = cudnn.pygraph(
            io_data_type=types.BFLOAT16,
            intermediate_data_type=types.FLOAT,
            compute_data_type=types.FLOAT,
            **options,
        )
        self.tensors = {}
        if describe:
            describe(self)

    def type(self, name):
        return getattr(self.cudnn.data_type, name)

    def input(self, name, dims, kind="BFLOAT16", layout=row_major, **options):
        self.tensors[name] = self.graph.tensor(
            dims, layout(dims), data_type=self.type(kind), name=name, **options
        )
        return self.tensors[name]

    def scalar(self, name, rank=4, kind="FLOAT", **options):
        return self.input(name, [1] * rank, kind, **options)

    def output(self, name, tensor, dims=None, kind="BFLOAT16", layout=row_major):
        tensor.set_output(True).set_data_type(self.type(kind)).set_name(name)
        if dims:
            tensor.set_dim(dims).set_stride(layout(dims))
        self.tensors[name] = tensor
        return tensor


def case(function):
    CASES[function.__name__] = function
    return function


def product(c, kind="BFLOAT16"):
    def column_major(dims):
        return [dims[1] * dims[2], 1, dims[1]]

    a = c.input("A", [2, 64, 128], kind)
    return c.graph.matmul(a, c.input("B", [2, 128, 256], kind, column_major))


@case
def matmul(c):
    c.output("C", product(c))


@case
def matmul_bias_relu(c):
    biased = c.graph.bias(product(c), c.input("bias", [1, 1, 256]))
    c.output("C", c.graph.relu(biased, negative_slope=0.25, upper_clip=6.0))


@case
def matmul_fp8_amax(c):
    scaled = c.graph.mul(product(c, "FP8_E4M3"), c.scalar("descale", 3))
    c.output("C", c.graph.identity(scaled))
    c.output("amax", c.graph.reduction(scaled, c.cudnn.reduction_mode.AMAX), [1, 1, 1], "FLOAT")


@case
def matmul_activation_gradients(c):
    g, x = c.graph, c.input("x", [2, 64, 256])
    c.output("C", g.swish_backward(g.elu_backward(product(c), x), x, swish_beta=2.0))


@case
def matmul_block_scaled(c):
    def operand(name, dims, scale_dims, block, layout):
        tiled = c.cudnn.tensor_reordering.F8_128x4
        scale = c.input(f"{name} scale", scale_dims, "FP8_E8M0", layout, reordering_type=tiled)
        return c.graph.block_scale_dequantize(c.input(name, dims, "FP8_E4M3", layout), scale, block)

    a = operand("A", [1, 128, 128], [1, 128, 4], [1, 32], row_major)
    b = operand("B", [1, 128, 128], [1, 4, 128], [32, 1], channels_last)
    c.output("C", c.graph.matmul(a, b))


@case
def grouped_matmul(c, **options):
    tokens, weights = c.input("x", [1, 256, 128]), c.input("w", [4, 128, 64], layout=channels_last)
    offsets = c.input("offsets", [4, 1, 1], "INT32")
    c.output("y", c.graph.moe_grouped_matmul(tokens, weights, offsets, **options), [1, 256, 64])


@case
def grouped_matmul_scatter(c):
    routes = {name: c.input(name, [1, 256, 1], "INT32") for name in ("token_index", "token_ks")}
    grouped_matmul(
        c, mode=c.cudnn._pybind_module.moe_grouped_matmul_mode.SCATTER, top_k=2, **routes
    )


@case
def pointwise(c):
    x, y = (c.input(name, [4, 32, 64]) for name in "xy")
    c.output("z", c.graph.tanh(c.graph.sub(x, y)))


IMAGE, FILTER, FEATURES = [4, 32, 16, 16], [64, 32, 3, 3], [4, 64, 8, 16]
WINDOW = {"padding": [1, 1], "stride": [2, 1], "dilation": [1, 1]}


def image(c, name, dims=IMAGE, kind="BFLOAT16"):
    return c.input(name, dims, kind, channels_last)


def convolve(c):
    return c.graph.conv_fprop(image(c, "X"), image(c, "W", FILTER), **WINDOW)


@case
def convolution(c):
    c.output("Y", convolve(c))


@case
def convolution_bias_relu(c):
    c.output("Y", c.graph.relu(c.graph.bias(convolve(c), image(c, "bias", [1, 64, 1, 1]))))


@case
def convolution_data_gradient(c):
    dx = c.graph.conv_dgrad(image(c, "DY", FEATURES), image(c, "W", FILTER), **WINDOW)
    c.output("DX", dx, IMAGE, layout=channels_last)


@case
def convolution_filter_gradient(c):
    dw = c.graph.conv_wgrad(image(c, "X"), image(c, "DY", FEATURES), **WINDOW)
    c.output("DW", dw, FILTER, layout=channels_last)


ROWS = [64, 256, 1, 1]
# Of X, the scale and the statistics.
NORMS = {
    "layernorm": (ROWS, [1, 256, 1, 1], [64, 1, 1, 1]),
    "rmsnorm": (ROWS, [1, 256, 1, 1], [64, 1, 1, 1]),
    "adalayernorm": ([4, 16, 256], [4, 1, 256], [4, 16, 1]),
    "instancenorm": (IMAGE, [1, 32, 1, 1], [4, 32, 1, 1]),
    "batchnorm": (IMAGE, [1, 32, 1, 1], [1, 32, 1, 1]),
}


def norm(c, kind):
    dims, scale_dims, statistics = NORMS[kind]
    layout = channels_last if len(dims) == 4 else row_major
    x = c.input("X", dims, layout=layout)
    scale, bias = (c.input(name, scale_dims, "FLOAT", layout) for name in ("scale", "bias"))
    epsilon = c.scalar("epsilon", len(dims), is_pass_by_value=True)
    if kind == "batchnorm":
        running = [image(c, name, statistics, "FLOAT") for name in ("mean", "variance")]
        momentum = c.scalar("momentum", is_pass_by_value=True)
        y, *saved = c.graph.batchnorm(x, scale, bias, *running, epsilon, momentum)
    else:
        phase = c.cudnn.norm_forward_phase.TRAINING
        y, *saved = getattr(c.graph, kind)(phase, x, scale, bias, epsilon)
    c.output("Y", y, dims, layout=layout)
    for index, tensor in enumerate(saved):
        c.output(f"statistic {index}", tensor, statistics, "FLOAT", layout)


def norm_backward(c, kind):
    dims, scale_dims, statistics = NORMS[kind]
    layout = channels_last if len(dims) == 4 else row_major
    arguments = [c.input(name, dims, layout=layout) for name in ("DY", "X")]
    arguments.append(c.input("scale", scale_dims, "FLOAT", layout))
    for name in ("mean", "inverse")[kind == "rmsnorm" :]:
        arguments.append(c.input(name, statistics, "FLOAT", layout))
    options = {"has_dbias": True} if kind == "rmsnorm" else {}
    dx, *others = getattr(c.graph, f"{kind}_backward")(*arguments, **options)
    c.output("DX", dx, dims, layout=layout)
    for name, tensor in zip(("dscale", "dbias"), others, strict=True):
        c.output(name, tensor, scale_dims, "FLOAT", layout)


@case
def batchnorm_inference(c):
    others = [
        image(c, name, [1, 32, 1, 1], "FLOAT") for name in ("mean", "inverse", "scale", "bias")
    ]
    c.output("Y", c.graph.batchnorm_inference(image(c, "X"), *others))


@case
def rmsnorm_quantize(c):
    x, scale = c.input("X", [4, 32, 256]), c.input("scale", [1, 1, 256], "FLOAT")
    epsilon = c.scalar("epsilon", 3, is_pass_by_value=True)
    y, _ = c.graph.rmsnorm(c.cudnn.norm_forward_phase.INFERENCE, x, scale, epsilon=epsilon)
    y, scales = c.graph.block_scale_quantize(y, 32, axis=2)
    c.output("Y", y, kind="FP8_E4M3")
    c.output("scales", scales, kind="FP8_E8M0")


for kind in NORMS:
    CASES[kind] = partial(norm, kind=kind)
    CASES[f"{kind}_backward"] = partial(norm_backward, kind=kind)


class Attention:
    """The arguments that both passes share. `features` are words, such as "causal gqa"."""

    def __init__(self, c, features, width=D):
        self.c, self.features = c, features.split()
        has = self.features.__contains__
        self.keys = 200 if has("odd") else 2 * S
        self.kind = "FP8_E4M3" if has("fp8") else "BFLOAT16"
        self.q_dims = [B, H, S, 128 if has("fp8") else width]
        self.k_dims = [B, H // 2 if has("gqa") else H, self.keys, self.q_dims[3]]
        self.offsets = {}
        self.options = {"attn_scale": 0.125}
        if has("causal") or has("alibi"):
            self.options["use_causal_mask"] = True
        if has("alibi"):
            self.options["use_alibi_mask"] = True
        if has("band"):
            self.options |= {"diagonal_band_left_bound": 40, "diagonal_band_right_bound": 3}
        if has("bottom"):
            self.options["diagonal_alignment"] = c.cudnn.diagonal_alignment.BOTTOM_RIGHT
        if has("bias"):
            self.options["bias"] = c.input("bias", [1, H, S, self.keys])
        if has("padded") or has("ragged") or has("paged"):
            self.options["use_padding_mask"] = True
            for name in ("seq_len_q", "seq_len_kv"):
                self.options[name] = c.input(name, [B, 1, 1, 1], "INT32")
        if has("dropout"):
            self.options["dropout"] = (
                0.1,
                *(c.scalar(n, kind="INT64") for n in ("seed", "offset")),
            )
        if has("mask"):
            self.options["dropout"] = (c.input("mask", [B, H, S, self.keys]), c.scalar("1/kept"))

    def ragged(self, tensor, offsets):
        if "ragged" in self.features:
            if offsets not in self.offsets:
                self.offsets[offsets] = self.c.input(offsets, [B + 1, 1, 1, 1], "INT32")
            tensor.set_ragged_offset(self.offsets[offsets])
        return tensor

    def place(self, name):
        is_query = name[-1] in "QO"
        return (self.q_dims, "q offsets") if is_query else (self.k_dims, "k offsets")

    def input(self, name):
        dims, offsets = self.place(name)
        if "paged" in self.features and name != "Q":
            dims = [16, dims[1], 32, dims[3]]
            table = self.c.input(f"{name} table", [B, 1, self.keys // 32, 1], "INT32")
            self.options[f"paged_attention_{name.lower()}_table"] = table
        return self.ragged(self.c.input(name, dims, self.kind, heads_inside_tokens), offsets)

    def output(self, name, tensor):
        dims, offsets = self.place(name)
        self.ragged(self.c.output(name, tensor, dims, self.kind, heads_inside_tokens), offsets)

    def scales(self, names):
        return [self.c.scalar(name) for name in names.split()]

    def amaxes(self, tensors):
        for index, tensor in enumerate(tensors):
            self.c.output(f"amax {index}", tensor, [1, 1, 1, 1], "FLOAT")


def attention(c, features, width=D):
    a = Attention(c, features, width)
    inputs = [a.input(name) for name in "QKV"]
    wants_stats = "inference" not in a.features
    if "callback" in a.features:
        cap = c.scalar("cap", is_pass_by_value=True)
        a.options["score_mod"] = lambda g, scores: g.mul(g.tanh(scores), cap)
    if "maximum" in a.features:
        for name in ("score_max", "score_sum_exp"):
            a.options[name] = c.input(name, [B, H, S, 1], "FLOAT")
    if "blocks" in a.features:
        a.options["block_mask"] = c.input("blocks", [B, H, 1, 1], "UINT8")
    if "fp8" in a.features:
        inputs += a.scales("1/q 1/k 1/v 1/s s o")
    function = c.graph.sdpa_fp8 if "fp8" in a.features else c.graph.sdpa
    o, stats, *amaxes = function(*inputs, generate_stats=wants_stats, **a.options)
    a.output("O", o)
    a.amaxes(amaxes)
    if wants_stats:
        c.output("stats", stats, [B, H, S, 1], "FLOAT")


def attention_backward(c, features, width=D):
    a = Attention(c, features, width)
    inputs = [a.input(name) for name in ("Q", "K", "V", "O", "dO")]
    layout = heads_inside_tokens if "ragged" in a.features else row_major
    inputs.append(a.ragged(c.input("stats", [B, H, S, 1], "FLOAT", layout), "stats offsets"))
    if "bias" in a.features:
        a.options["dBias"] = c.input("dBias", [1, H, S, a.keys])
    if "mask" in a.features:
        a.options["dropout"] += (c.scalar("kept"),)
    if "deterministic" in a.features:
        a.options["use_deterministic_algorithm"] = True
    if "totals" in a.features:
        a.options |= {"max_total_seq_len_q": 192, "max_total_seq_len_kv": 320}
    if "fp8" in a.features:
        inputs += a.scales("1/q 1/k 1/v 1/o 1/do 1/s 1/dp s dq dk dv dp")
    function = c.graph.sdpa_fp8_backward if "fp8" in a.features else c.graph.sdpa_backward
    results = function(*inputs, **a.options)
    for name, tensor in zip(("dQ", "dK", "dV"), results, strict=False):
        a.output(name, tensor)
    a.amaxes(results[3:])


BOTH_PASSES = [
    "plain",
    "causal",
    "causal gqa odd",
    "alibi bias",
    "band",
    "band bottom",
    "band bottom padded",
    "causal dropout",
    "mask",
    "causal ragged",
    "fp8 causal",
    "fp8 gqa padded",
]
FORWARD = ["causal inference", "padded", "paged", "causal paged", "callback", "maximum", "blocks"]
BACKWARD = ["causal deterministic", "causal gqa ragged totals"]
for features in BOTH_PASSES + FORWARD:
    CASES[f"attention {features}"] = partial(attention, features=features)
for features in BOTH_PASSES + BACKWARD:
    CASES[f"attention_backward {features}"] = partial(attention_backward, features=features)
