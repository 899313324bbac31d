"""The reference's norms, against PyTorch and finite differences."""

import pytest
from crosswarp import cudnn

EPSILON, MOMENTUM = 1e-2, 0.25
TRAINING, INFERENCE = cudnn.norm_forward_phase.TRAINING, cudnn.norm_forward_phase.INFERENCE
IMAGE, CHANNELS = (3, 4, 2, 5), (1, 4, 1, 1)


def normalize(f, name, x, axes):
    if name == "instancenorm":
        return f.instance_norm(x, eps=EPSILON)
    last = tuple(range(-len(axes), 0))
    moved = x.movedim(axes, last)
    function = f.rms_norm if name == "rmsnorm" else f.layer_norm
    return function(moved, moved.shape[last[0] :], eps=EPSILON).movedim(last, axes)


@pytest.mark.parametrize(
    ("name", "dims", "scale_dims", "axes", "has_bias"),
    [
        ("layernorm", (2, 3, 7), (1, 1, 7), (2,), True),
        ("layernorm", IMAGE, (1, 4, 1, 5), (1, 3), True),
        ("rmsnorm", (2, 3, 7), (1, 1, 7), (2,), False),
        ("rmsnorm", IMAGE, (1, 4, 2, 5), (1, 2, 3), True),
        ("adalayernorm", (2, 3, 7), (2, 1, 7), (2,), True),
        ("adalayernorm", (2, 3, 7), (1, 1, 7), (2,), False),
        ("instancenorm", IMAGE, CHANNELS, (2, 3), True),
    ],
)
def test_norm_and_its_gradients(case, torch, name, dims, scale_dims, axes, has_bias):
    x, loss = 2 * case.randn(*dims) + 3, case.randn(*dims)
    scale, bias = case.randn(*scale_dims), case.randn(*scale_dims)
    y = normalize(torch.nn.functional, name, x, axes) * scale + bias * has_bias
    mean = x.mean(axes, True) * (name != "rmsnorm")
    inv_variance = ((x - mean).square().mean(axes, True) + EPSILON).rsqrt()
    statistics = [inv_variance] if name == "rmsnorm" else [mean, inv_variance]

    def add(phase, x, scale, bias):
        return getattr(case.g, name)(
            norm_forward_phase=phase,
            input=case(x),
            scale=case(scale),
            bias=case(bias) if has_bias else None,
            epsilon=case.scalar(EPSILON),
        )

    case.check(add(TRAINING, x, scale, bias), [y, *statistics])

    options = {"has_dbias": has_bias} if name == "rmsnorm" else {}
    outputs = getattr(case.g, f"{name}_backward")(
        *map(case, [loss, x, scale, *statistics]), **options
    )
    gradients = case.run(*outputs[: 2 + has_bias])
    expected = case.gradients(y, [x, scale, bias], loss)
    for actual, wanted in zip(gradients, expected, strict=False):
        case.assert_close(actual, wanted)
    case.check_slope(
        lambda *arrays: case.run(add(INFERENCE, *arrays)[0])[0], [x, scale, bias], loss, gradients
    )


def test_layernorm_backward_without_saved_statistics(case, torch):
    x, loss, scale, bias = case.randn(4, 6), case.randn(4, 6), case.randn(1, 6), case.randn(1, 6)
    y = torch.nn.functional.layer_norm(x, [6], scale[0], bias[0], EPSILON)
    ports = {"DY": loss, "X": x, "SCALE": scale, "EPSILON": case.scalar(EPSILON)}
    outputs = case.node("LAYERNORM_BACKWARD", ports, "DX DSCALE DBIAS")
    case.check(outputs, case.gradients(y, [x, scale, bias], loss))


class Batch:
    """A step of PyTorch's batch norm."""

    def __init__(self, case, torch):
        self.x, self.loss = case.randn(*IMAGE) + 2, case.randn(*IMAGE)
        self.scale, self.bias = case.randn(*CHANNELS), case.randn(*CHANNELS)
        self.old = [case.randn(*CHANNELS).detach(), case.randn(*CHANNELS).detach().abs()]
        self.new = [array.clone() for array in self.old]
        flat = [array.view(-1) for array in [*self.new, self.scale, self.bias]]
        self.y, *statistics = torch.native_batch_norm(
            self.x, *flat[2:], *flat[:2], True, MOMENTUM, EPSILON
        )
        self.statistics = [array.view(CHANNELS) for array in statistics]
        self.gradients = case.gradients(self.y, [self.x, self.scale, self.bias], self.loss)


def test_batchnorm_and_its_gradients(case, torch):
    batch = Batch(case, torch)
    arrays = [batch.x, batch.scale, batch.bias]

    def forward(*arrays):
        scalars = case.scalar(EPSILON), case.scalar(MOMENTUM)
        return case.g.batchnorm(*map(case, [*arrays, *batch.old]), *scalars)

    case.check(forward(*arrays), [batch.y, *batch.statistics, *batch.new])
    y = case.g.batchnorm_inference(*map(case, [batch.x, *batch.statistics, *arrays[1:]]))
    case.check([y], [batch.y])
    outputs = case.g.batchnorm_backward(*map(case, [batch.loss, *arrays[:2], *batch.statistics]))
    gradients = case.run(*outputs)
    for actual, wanted in zip(gradients, batch.gradients, strict=True):
        case.assert_close(actual, wanted)
    case.check_slope(lambda *moved: case.run(*forward(*moved))[0], arrays, batch.loss, gradients)


def test_genstats_and_bn_finalize_make_a_batchnorm(case, torch):
    batch = Batch(case, torch)
    x = case(batch.x)
    total, squares = case.g.genstats(x)
    ports = {
        "SUM": total,
        "SQ_SUM": squares,
        "SCALE": batch.scale,
        "BIAS": batch.bias,
        "EPSILON": case.scalar(EPSILON),
        "ACCUM_COUNT": case.scalar(30, torch.int64),
        "PREV_RUNNING_MEAN": batch.old[0],
        "PREV_RUNNING_VAR": batch.old[1],
        "MOMENTUM": case.scalar(MOMENTUM),
    }
    results = "EQ_SCALE EQ_BIAS MEAN INV_VARIANCE NEXT_RUNNING_MEAN NEXT_RUNNING_VAR"
    scale, bias, *statistics = case.node("BN_FINALIZE", ports, results)
    sums = [array.sum((0, 2, 3), True) for array in (batch.x, batch.x.square())]
    case.check(
        [case.g.add(case.g.mul(x, scale), bias), total, squares, *statistics],
        [batch.y, *sums, *batch.statistics, *batch.new],
    )


def test_dbn_weight_gives_the_coefficients_of_dx(case, torch):
    batch = Batch(case, torch)
    ports = {"DY": batch.loss, "X": batch.x, "SCALE": batch.scale}
    ports |= zip(["MEAN", "INV_VARIANCE"], batch.statistics, strict=True)
    outputs = case.node("DBN_WEIGHT", ports, "DSCALE DBIAS EQ_SCALE_DY EQ_SCALE_X EQ_BIAS")
    dscale, dbias, a, b, c = case.run(*outputs)
    gradients = [a * batch.loss + b * batch.x + c, dscale, dbias]
    for actual, wanted in zip(gradients, batch.gradients, strict=True):
        case.assert_close(actual, wanted)
