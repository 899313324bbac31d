"""GEMM + SwiGLU, the first half of a Llama feed-forward block, with nn.Linear's weight layout."""

from collections.abc import Iterator

import harness
import torch

# Tokens, width and hidden width, and whether the gate's and the value's weights are one matrix.
# The last three are those of SmolLM2 135M, Qwen2.5 0.5B and Llama 3.2 1B.
SIZES = [
    (512, 1024, 4096, False),
    (2048, 576, 1536, False),
    (1024, 896, 4864, True),
    (128, 2048, 8192, True),
]


def make_case(
    tokens: int, width: int, hidden: int, is_merged: bool, dtype: torch.dtype
) -> harness.Case:
    x = torch.randn(tokens, width, dtype=dtype)
    shapes = [(2 * hidden, width)] if is_merged else [(hidden, width)] * 2
    weights = [(torch.randn(shape) * width**-0.5).to(dtype) for shape in shapes]
    graph = harness.new_graph(dtype)
    arrays = [x, *(weight.t() for weight in weights)]
    tensors = [graph.tensor_like(array) for array in arrays]
    products = [graph.matmul(tensors[0], weight) for weight in tensors[1:]]
    if is_merged:
        halves = (slice(0, hidden), slice(hidden, 2 * hidden))
        products = [graph.slice(products[0], [slice(0, tokens), half]) for half in halves]
    y = graph.mul(graph.swish(products[0]), products[1])

    def peer() -> list[torch.Tensor]:
        parts = [torch.nn.functional.linear(x, weight) for weight in weights]
        gate, value = parts[0].chunk(2, dim=1) if is_merged else parts
        return [torch.nn.functional.silu(gate) * value]

    name = f"GEMM + SwiGLU, {tokens} x {width} x {hidden}" + (", merged" if is_merged else "")
    inputs = dict(zip(tensors, arrays, strict=True))
    return harness.Case(name, graph, inputs, {y: torch.empty(tokens, hidden, dtype=dtype)}, peer)


def cases(dtype: torch.dtype) -> Iterator[harness.Case]:
    for tokens, width, hidden, is_merged in SIZES:
        yield make_case(tokens, width, hidden, is_merged, dtype)
