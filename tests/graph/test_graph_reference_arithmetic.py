"""The reference's pointwise operations, reductions, products and convolutions, against PyTorch."""

import math

import pytest
from crosswarp import cudnn

INF, NAN = math.inf, math.nan


def test_unary_operations(case, torch):
    x = case.randn(3, 4, 5).detach() * 3
    x.view(-1)[:4] = torch.tensor([0, INF, -INF, NAN])
    names = "neg abs ceil floor sqrt rsqrt reciprocal exp log erf sin cos tan logical_not"
    functions = {name: getattr(torch, name) for name in names.split()} | {"identity": torch.clone}
    given = case(x)
    outputs = [getattr(case.g, name)(given) for name in functions]
    case.check(outputs, [function(x) for function in functions.values()])


def test_binary_operations_broadcast(case, torch):
    a, b = (2 * case.randn(3, 4, 5)).round() / 2, (2 * case.randn(4, 1)).round() / 2
    a.detach()[0, 0, 0] = NAN
    functions = {name: getattr(torch, name) for name in ["add", "sub", "mul", "div", "pow"]}
    functions |= {f"cmp_{name}": getattr(torch, name) for name in ["eq", "gt", "ge", "lt", "le"]}
    functions |= {
        "cmp_neq": torch.ne,
        "logical_and": torch.logical_and,
        "logical_or": torch.logical_or,
        "min": torch.minimum,
        "max": torch.maximum,
        "mod": torch.fmod,
        "add_square": lambda a, b: a + b * b,
        "bias": torch.add,
        "scale": torch.mul,
    }
    for first, second in [(a, b), (b, a)]:
        given = case(first), case(second)
        outputs = [getattr(case.g, name)(*given) for name in functions]
        case.check(outputs, [function(first, second) for function in functions.values()])


def test_select_and_index(case, torch):
    a, b, mask = case.randn(2, 3, 4), case.randn(1, 3, 1), case.randn(2, 1, 4) > 0
    given = case(a)
    outputs = [case.g.binary_select(given, case(b), case(mask))]
    outputs += [case.g.gen_index(given, axis) for axis in range(3)]
    indices = torch.meshgrid(*map(torch.arange, a.shape), indexing="ij")
    case.check(outputs, [torch.where(mask, a, b), *indices])


def test_activations_and_their_gradients(case, torch):
    f = torch.nn.functional
    clips = {"relu_lower_clip": -0.5, "relu_upper_clip": 1.5}
    activations = [
        ("RELU", {}, f.relu),
        ("RELU", {"relu_lower_clip_slope": 0.25}, lambda x: f.leaky_relu(x, 0.25)),
        ("RELU", clips, lambda x: f.hardtanh(x, -0.5, 1.5)),
        (
            "RELU",
            clips | {"relu_lower_clip_slope": 0.25},
            lambda x: f.leaky_relu(x.clamp(max=1.5) + 0.5, 0.25) - 0.5,
        ),
        ("TANH", {}, torch.tanh),
        ("SIGMOID", {}, torch.sigmoid),
        ("ELU", {}, f.elu),
        ("ELU", {"elu_alpha": 0.5}, lambda x: f.elu(x, 0.5)),
        ("GELU", {}, f.gelu),
        ("GELU_APPROX_TANH", {}, lambda x: f.gelu(x, approximate="tanh")),
        ("SOFTPLUS", {}, lambda x: f.softplus(x, threshold=50)),
        ("SOFTPLUS", {"softplus_beta": 2.0}, lambda x: f.softplus(x, 2, threshold=50)),
        ("SWISH", {}, f.silu),
        ("SWISH", {"swish_beta": 1.75}, lambda x: x * torch.sigmoid(1.75 * x)),
    ]
    x, loss = 3 * case.randn(5, 8), case.randn(5, 8)
    x.detach()[0, :2] = torch.tensor([800, -800])
    for name, options, function in activations:

        def forward(x, name=name, options=options):
            node = case.node("POINTWISE", {"IN_0": x}, "OUT_0", mode=f"{name}_FWD", **options)
            return case.run(*node)[0]

        case.assert_close(forward(x), function(x))
        ports = {"IN_0": loss, "IN_1": x}
        dx = case.run(*case.node("POINTWISE", ports, "OUT_0", mode=f"{name}_BWD", **options))
        case.assert_close(dx[0], case.gradients(function(x), [x], loss)[0])
        case.check_slope(forward, [x], loss, dx)


@pytest.mark.parametrize(
    "name", ["float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", "int8", "int32"]
)
def test_conversions_round_as_pytorch_does(case, torch, name):
    dtype = getattr(torch, name)
    x = torch.cat([torch.arange(-800, 800) / 8, torch.randn(500) * 2 ** (-30 * torch.rand(500))])
    rounded = (x if dtype.is_floating_point else x.round()).to(dtype)
    case.check([case.g.identity(case(x)).set_data_type(dtype)], [rounded], 0)
    case.check([case.g.identity(case(rounded))], [rounded], 0)


def test_a_virtual_result_is_rounded_to_its_type(case, torch):
    x = case.randn(40).float()
    half = case.g.identity(case(x)).set_data_type(torch.float16)
    case.check([case.g.neg(half)], [-x.half()], 0)


def test_int64_stays_exact(case, torch):
    a = case.tensor([2**62 + 1, -(2**53) - 1, 2**53 + 1, 2**61 + 3], [1, 4], torch.int64)
    b = case.tensor([7, -(2**53), 2**53, 2**61 + 3], [1, 4], torch.int64)
    x, y, g = case(a), case(b), case.g
    pairs = [
        (g.identity(x), a),
        (g.add(x, y), a + b),
        (g.sub(x, y), a - b),
        (g.min(x, y), a.minimum(b)),
        (g.mod(x, y), a.fmod(b)),
        (g.div(x, y, compute_data_type=cudnn.data_type.INT64), a.div(b, rounding_mode="trunc")),
        (g.cmp_eq(x, y), a == b),
        (g.cmp_gt(x, y), a > b),
        (g.binary_select(x, y, case(a > b)), a.maximum(b)),
        (g.slice(x, [slice(None), slice(1, 3)]), a[:, 1:3]),
        (g.reduction(x, mode=cudnn.reduction_mode.MAX).set_dim([1, 1]), a.amax(1, True)),
        (case.node("CONCATENATE", {"IN_0": x, "IN_1": y}, "Y", axis=0)[0], torch.cat([a, b])),
    ]
    results = case.run(*(output.set_data_type(torch.int64) for output, _ in pairs))
    assert [result.tolist() for result in results] == [wanted.tolist() for _, wanted in pairs]


@pytest.mark.parametrize("axes", [(0,), (1, 3), (0, 1, 2, 3)])
def test_reductions(case, torch, axes):
    x = case.randn(2, 3, 2, 4).detach()
    x[0, 1, 1, 2] = 0
    if len(axes) < 4:
        x[1, 2, 0, 0] = NAN

    def product(values):
        for axis in axes:
            values = values.prod(axis, True)
        return values

    expected = {
        "ADD": x.sum(axes, True),
        "MUL": product(x),
        "MIN": x.amin(axes, True),
        "MAX": x.amax(axes, True),
        "AMAX": x.abs().amax(axes, True),
        "AVG": x.mean(axes, True),
        "NORM1": torch.linalg.vector_norm(x, 1, axes, True),
        "NORM2": torch.linalg.vector_norm(x, 2, axes, True),
        "MUL_NO_ZEROS": product(x + (x == 0)),
    }
    given = case(x)
    outputs = [
        case.g.reduction(given, mode=cudnn.reduction_mode[name]).set_dim(list(wanted.shape))
        for name, wanted in expected.items()
    ]
    case.check(outputs, expected.values())


@pytest.mark.parametrize(
    ("left", "right"), [((), ()), ((3,), (3,)), ((3,), (1,)), ((2, 1), (1, 3))]
)
def test_matmul(case, left, right):
    a, b = case.randn(*left, 4, 7), case.randn(*right, 7, 5)
    case.check([case.g.matmul(case(a), case(b))], [a @ b])


def test_matmul_of_narrow_types(case, torch):
    a, b = (9 * case.randn(1, 4, 7)).to(torch.int8), case.randn(1, 7, 5).to(torch.bfloat16)
    case.check([case.g.matmul(case(a), case(b))], [a.double() @ b.double()])


def test_matmul_with_sizes_for_each_batch(case, torch):
    a, b = case.randn(3, 2, 4, 6), case.randn(3, 2, 6, 5)
    sizes = {"M_override": [4, 2, 0], "N_override": [3, 5, 1], "K_override": [0, 5, 6]}
    expected = torch.full([3, 2, 4, 5], -7.0, dtype=a.dtype)
    for batch, (m, n, k) in enumerate(zip(*sizes.values(), strict=True)):
        expected[batch, :, :m, :n] = a[batch, :, :m, :k] @ b[batch, :, :k, :n]
    ports = {port: case.tensor(values, [3, 1, 1, 1]) for port, values in sizes.items()}
    case.check(case.node("MATMUL", {"A": a, "B": b, **ports}, "C", padding=-7.0), [expected])


@pytest.mark.parametrize("mode", ["NONE", "GATHER", "SCATTER"])
def test_moe_grouped_matmul(case, torch, mode):
    tokens, weights = case.randn(1, 3 if mode == "GATHER" else 6, 4), case.randn(2, 4, 5)
    starts, experts = [0, 2, 3, 3], [0, 0, 1, 1, 1, 1]
    indices, choices = [2, 0, 1, 1, 0, 2], [1, 0, 0, 1, 1, 0]
    rows = tokens[0, indices] if mode == "GATHER" else tokens[0]
    expected = torch.einsum("rk,rkn->rn", rows, weights[experts])
    if mode == "SCATTER":
        expected = expected[(2 * torch.tensor(indices) + torch.tensor(choices)).argsort()]
    output = case.g.moe_grouped_matmul(
        case(tokens),
        case(weights),
        case(case.tensor(starts, [4, 1, 1])),
        token_index=None if mode == "NONE" else case(case.tensor(indices, [1, 6, 1])),
        token_ks=case(case.tensor(choices, [1, 6, 1])) if mode == "SCATTER" else None,
        mode=cudnn.moe_grouped_matmul_mode[mode],
        top_k=2,
    )
    case.check([output], [expected[None]])


@pytest.mark.parametrize("mode", ["CROSS_CORRELATION", "CONVOLUTION"])
@pytest.mark.parametrize(
    ("image", "filter", "pre", "post", "stride", "dilation"),
    [
        ((2, 3, 9), (4, 3, 3), [2], [0], [2], [2]),
        ((2, 5, 6, 7), (3, 5, 3, 2), [1, 0], [1, 3], [1, 2], [2, 1]),
        ((1, 4, 8, 8), (6, 2, 2, 2), [0, 0], [0, 0], [5, 3], [1, 1]),
        ((2, 3, 5, 4), (6, 1, 3, 3), [4, 1], [1, 1], [1, 1], [1, 1]),
        ((1, 2, 4, 5, 3), (2, 2, 2, 3, 1), [1, 0, 1], [0, 2, 0], [2, 1, 1], [1, 2, 1]),
    ],
)
def test_convolution_and_its_gradients(
    case, torch, mode, image, filter, pre, post, stride, dilation
):
    x, w = case.randn(*image), case.randn(*filter)
    f = torch.nn.functional
    padded = f.pad(x, [size for pair in zip(pre[::-1], post[::-1], strict=True) for size in pair])
    taps = w.flip(list(range(2, w.dim()))) if mode == "CONVOLUTION" else w
    y = getattr(f, f"conv{len(pre)}d")(
        padded, taps, None, stride, 0, dilation, image[1] // filter[1]
    )
    loss = case.randn(*y.shape)
    options = {"pre_padding": pre, "post_padding": post, "stride": stride, "dilation": dilation}
    options["convolution_mode"] = cudnn.convolution_mode[mode]

    def forward(x, w):
        return case.run(case.g.conv_fprop(case(x), case(w), **options))[0]

    case.assert_close(forward(x, w), y)
    gradients = case.run(
        case.g.conv_dgrad(case(loss), case(w), **options).set_dim(image),
        case.g.conv_wgrad(case(x), case(loss), **options).set_dim(filter),
    )
    for actual, wanted in zip(gradients, case.gradients(y, [x, w], loss), strict=True):
        case.assert_close(actual, wanted)
    case.check_slope(forward, [x, w], loss, gradients)


def test_convolution_of_channels_in_vectors_of_four(case, torch):
    x, w = ((9 * case.randn(*dims)).to(torch.int8) for dims in [(2, 8, 4, 3), (5, 8, 2, 2)])

    def in_vectors(array):
        memory = array.unflatten(1, [2, 4]).movedim(2, -1).contiguous()
        strides = [stride // 4 for stride in memory.stride()[:4]]
        tensor = case.bind(memory, memory.shape[:4], strides, torch.int8)
        return tensor.set_vector_count_and_dimension(4, 1)

    ones = [1, 1]
    y = case.g.conv_fprop(in_vectors(x), in_vectors(w), padding=ones, stride=ones, dilation=ones)
    case.check([y], [torch.nn.functional.conv2d(x.double(), w.double(), padding=1)])
