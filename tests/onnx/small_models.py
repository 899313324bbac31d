"""Small ONNX models, written as exporters write them, and sessions to compare."""

import itertools

import numpy as np

OURS = "CrosswarpExecutionProvider"
THEIRS = "CPUExecutionProvider"
NO_FALLBACK = {"session.disable_cpu_ep_fallback": "1"}
# The graph library has no such function, and this one keeps its input's shape.
FOREIGN = "Atan"


class Builder:
    """`builder.Relu(x)` adds a node and gives its result's name. Arrays become initializers."""

    def __init__(self, prefix=""):
        from onnx import helper, numpy_helper

        self.helper, self.numpy_helper = helper, numpy_helper
        self.nodes, self.inputs, self.initializers = [], [], []
        self.names = (f"{prefix}v{number}" for number in itertools.count())
        self.dice = np.random.default_rng(0)

    def info(self, name, dims, dtype=np.float32):
        element = self.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.helper.make_tensor_value_info(name, element, dims)

    def input(self, name, dims, dtype=np.float32):
        self.inputs.append(self.info(name, dims, dtype))
        return name

    def constant(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.initializers.append(self.numpy_helper.from_array(array, next(self.names)))
        return self.initializers[-1].name

    def weights(self, *dims, scale=0.2):
        return self.constant(scale * self.dice.standard_normal(dims))

    def __getattr__(self, op):
        def add(*inputs, name=None, **attributes):
            names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
            result = next(self.names)
            self.nodes.append(
                self.helper.make_node(op, names, [result], name or f"{op}_{result}", **attributes)
            )
            return result

        return add

    def graph(self, *outputs):
        """An output is a float's name, or a name and a type."""
        pairs = [(each, np.float32) if isinstance(each, str) else each for each in outputs]
        infos = [self.info(name, None, dtype) for name, dtype in pairs]
        return self.helper.make_graph(self.nodes, "small", self.inputs, infos, self.initializers)

    def model(self, *outputs):
        opsets = [self.helper.make_opsetid("", 17)]
        made = self.helper.make_model(self.graph(*outputs), opset_imports=opsets, ir_version=8)
        return made.SerializeToString()


def linear(b, x, inputs, outputs):
    return b.Add(b.MatMul(x, b.weights(inputs, outputs)), b.weights(outputs))


def perceptron(rows="batch", width=16):
    b = Builder()
    hidden = b.Relu(linear(b, b.input("x", [rows, width]), width, 2 * width))
    return b.model(b.Softmax(linear(b, hidden, 2 * width, 4)))


def interrupted():
    """Two layers, with a node between them that is not ours."""
    b = Builder()
    hidden = getattr(b, FOREIGN)(linear(b, b.input("x", ["batch", 8]), 8, 8), name="foreign")
    return b.model(b.Relu(linear(b, hidden, 8, 8)))


def transformer(width=32, heads=4, layers=2):
    b = Builder()
    ids = b.input("input_ids", ["batch", "sequence"], np.int64)
    mask = b.input("attention_mask", ["batch", "sequence"], np.int64)
    bias = b.Mul(b.Sub(1.0, b.Cast(b.Unsqueeze(mask, [1, 2]), to=1)), -10000.0)
    x = b.Gather(b.weights(50, width, scale=1), ids)

    def norm(value):
        return b.LayerNormalization(value, 1 + b.dice.random(width), b.weights(width))

    def shape_like(value, *rest):
        leading = [b.Unsqueeze(b.Gather(b.Shape(value), axis), [0]) for axis in (0, 1)]
        return b.Concat(*leading, list(rest), axis=0)

    def by_head(value, order):
        projected = linear(b, value, width, width)
        split = b.Reshape(projected, shape_like(projected, heads, width // heads))
        return b.Transpose(split, perm=order)

    for _ in range(layers):
        scores = b.MatMul(by_head(x, [0, 2, 1, 3]), by_head(x, [0, 2, 3, 1]))
        weights = b.Softmax(b.Add(b.Div(scores, (width // heads) ** 0.5), bias), axis=-1)
        mixed = b.Transpose(b.MatMul(weights, by_head(x, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        x = norm(b.Add(linear(b, b.Reshape(mixed, shape_like(mixed, width)), width, width), x))
        wide = linear(b, x, width, 2 * width)
        gelu = b.Mul(b.Mul(wide, b.Add(b.Erf(b.Div(wide, 2**0.5)), 1.0)), 0.5)
        x = norm(b.Add(linear(b, gelu, 2 * width, width), x))
    return b.model(x)


def tokens(batch, length):
    dice = np.random.default_rng([batch, length])
    lengths = dice.integers(1, length + 1, (batch, 1))
    return {
        "input_ids": dice.integers(0, 50, (batch, length)),
        "attention_mask": (np.arange(length) < lengths).astype(np.int64),
    }


def convolutional():
    b = Builder()
    x = b.input("x", ["batch", 3, "height", "width"])
    x = b.Conv(x, b.weights(8, 3, 3, 3), pads=[1] * 4, strides=[2, 2])
    x = b.BatchNormalization(x, *(b.weights(8) for _ in range(3)), 1 + b.dice.random(8))
    x = b.MaxPool(b.Relu(x), kernel_shape=[3, 3], pads=[1] * 4, strides=[2, 2])
    inner = b.Relu(b.Conv(x, b.weights(8, 8, 3, 3), b.weights(8), pads=[1] * 4))
    x = b.Relu(b.Add(b.Conv(inner, b.weights(8, 8, 1, 1), b.weights(8)), x))
    pooled = b.Flatten(b.GlobalAveragePool(x))
    return b.model(b.Gemm(pooled, b.weights(5, 8), b.weights(5), transB=1), x)


def floats(*dims):
    return np.random.default_rng(dims).standard_normal(dims).astype(np.float32)


def session_options(ort, config=None):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    for key, value in (config or {}).items():
        options.add_session_config_entry(key, value)
    return options


def our_session(ort, model, config=None, **provider_options):
    providers = [(OURS, provider_options)]
    return ort.InferenceSession(model, session_options(ort, config), providers, enable_fallback=0)


def their_session(ort, model):
    return ort.InferenceSession(model, session_options(ort), [THEIRS])


def assert_alike(ours, theirs, inputs):
    for actual, expected in zip(ours.run(None, inputs), theirs.run(None, inputs), strict=True):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        # Both sum a few dozen floats of about 1, in different orders.
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=2e-5)
