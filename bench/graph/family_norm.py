"""Norm + residual, as a transformer block has it: both the sum and its norm are results."""

from collections.abc import Iterator

import harness
import torch
from crosswarp import cudnn

EPSILON = 1e-5
# The kind, tokens and width of GPT-2, BERT-large, GPT-2 XL, Llama 3.2 1B and Llama 3 8B.
SIZES = [
    ("layer", 1024, 768),
    ("layer", 4096, 1024),
    ("layer", 2048, 1600),
    ("rms", 512, 2048),
    ("rms", 2048, 4096),
]


def make_case(kind: str, tokens: int, width: int, dtype: torch.dtype) -> harness.Case:
    x, residual = (torch.randn(tokens, width, dtype=dtype) for _ in range(2))
    scale, bias = (torch.randn(1, width, dtype=dtype) for _ in range(2))
    graph = harness.new_graph(dtype)
    inputs = harness.Inputs(graph)
    phase = cudnn.norm_forward_phase.INFERENCE
    epsilon = inputs.add(torch.full((1, 1), EPSILON))
    total = graph.add(inputs.add(x), inputs.add(residual))
    if kind == "layer":
        y = graph.layernorm(phase, total, inputs.add(scale), inputs.add(bias), epsilon)[0]
    else:
        y = graph.rmsnorm(phase, total, inputs.add(scale), epsilon=epsilon)[0]

    def peer() -> tuple[torch.Tensor, torch.Tensor]:
        added = x + residual
        if kind == "layer":
            return added, torch.nn.functional.layer_norm(added, [width], scale[0], bias[0], EPSILON)
        return added, torch.nn.functional.rms_norm(added, [width], scale[0], EPSILON)

    outputs = {total: torch.empty_like(x), y: torch.empty_like(x)}
    return harness.Case(f"residual + {kind} norm, {tokens} x {width}", graph, inputs, outputs, peer)


def cases(dtype: torch.dtype) -> Iterator[harness.Case]:
    for kind, tokens, width in SIZES:
        yield make_case(kind, tokens, width, dtype)
