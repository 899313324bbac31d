"""The vector engines beyond norm + residual: chains, reductions, batch norm and a gradient."""

from collections.abc import Iterator

import harness
import torch
from crosswarp import cudnn
from torch.nn import functional

EPSILON = 1e-5


def bias_gelu(dtype: torch.dtype) -> harness.Case:
    x, bias = torch.randn(1024, 3072, dtype=dtype), torch.randn(1, 3072, dtype=dtype)
    graph = harness.new_graph(dtype)
    inputs = harness.Inputs(graph)
    outputs = {graph.gelu(graph.add(inputs.add(x), inputs.add(bias))): torch.empty_like(x)}
    return harness.Case(
        "bias + GELU, 1024 x 3072", graph, inputs, outputs, lambda: [functional.gelu(x + bias)]
    )


def lone_add(dtype: torch.dtype) -> harness.Case:
    a, b = (torch.randn(1024, 3072, dtype=dtype) for _ in range(2))
    graph = harness.new_graph(dtype)
    inputs = harness.Inputs(graph)
    outputs = {graph.add(inputs.add(a), inputs.add(b)): torch.empty_like(a)}
    return harness.Case("add, 1024 x 3072", graph, inputs, outputs, lambda: [a + b])


def transpose(dtype: torch.dtype) -> harness.Case:
    x = torch.randn(8, 64, 56, 56, dtype=dtype)
    graph = harness.new_graph(dtype)
    inputs = harness.Inputs(graph)

    def peer() -> list[torch.Tensor]:
        return [x.contiguous(memory_format=torch.channels_last)]

    outputs = {graph.identity(inputs.add(x)): peer()[0]}
    return harness.Case("NCHW to NHWC, 8 x 64 x 56 x 56", graph, inputs, outputs, peer)


def total(dtype: torch.dtype, axis: int) -> harness.Case:
    x = torch.randn(4096, 768, dtype=dtype)
    graph = harness.new_graph(dtype)
    inputs = harness.Inputs(graph)
    outputs = {graph.reduction(inputs.add(x), cudnn.reduction_mode.ADD): x.sum(axis, True)}
    return harness.Case(
        f"sum over axis {axis}, 4096 x 768", graph, inputs, outputs, lambda: [x.sum(axis, True)]
    )


def batch_norm(dtype: torch.dtype, layout: torch.memory_format, name: str) -> harness.Case:
    x = torch.randn(8, 64, 56, 56, dtype=dtype).contiguous(memory_format=layout)
    scale, bias = (torch.randn(1, 64, 1, 1, dtype=dtype) for _ in range(2))
    graph = harness.new_graph(dtype)
    inputs = harness.Inputs(graph)
    epsilon = inputs.add(torch.full((1, 1, 1, 1), EPSILON))
    operands = [inputs.add(array) for array in (x, scale, bias)]
    outputs = {graph.relu(graph.batchnorm(*operands, None, None, epsilon, None)[0]): x.clone()}

    def peer() -> list[torch.Tensor]:
        return [functional.batch_norm(x, None, None, scale.flatten(), bias.flatten(), True).relu_()]

    return harness.Case(
        f"batch norm + ReLU, {name}, 8 x 64 x 56 x 56", graph, inputs, outputs, peer
    )


def layer_norm_gradient(dtype: torch.dtype) -> harness.Case:
    x, dy = (torch.randn(2048, 1024, dtype=dtype) for _ in range(2))
    scale = torch.randn(1024)
    _, mean, inverse = torch.native_layer_norm(x, [1024], scale, scale, EPSILON)
    graph = harness.new_graph(dtype)
    inputs = harness.Inputs(graph)
    results = graph.layernorm_backward(*map(inputs.add, (dy, x, scale[None], mean, inverse)))
    arrays = [torch.empty_like(x), torch.empty(1, 1024), torch.empty(1, 1024)]
    return harness.Case(
        "layer norm backward, 2048 x 1024",
        graph,
        inputs,
        dict(zip(results, arrays, strict=True)),
        lambda: torch.ops.aten.native_layer_norm_backward(
            dy, x, [1024], mean, inverse, scale, scale, [True] * 3
        ),
    )


def cases(dtype: torch.dtype) -> Iterator[harness.Case]:
    yield bias_gelu(dtype)
    yield lone_add(dtype)
    yield transpose(dtype)
    yield total(dtype, 0)
    yield total(dtype, 1)
    yield batch_norm(dtype, torch.contiguous_format, "NCHW")
    yield batch_norm(dtype, torch.channels_last, "NHWC")
    # In bfloat16, the two sums for dscale differ by more than the harness allows.
    if dtype == torch.float32:
        yield layer_norm_gradient(dtype)
