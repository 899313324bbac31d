"""The workloads of on_gpu.py, in bfloat16. They suit `crosswarp.cudnn` and NVIDIA's `cudnn`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional

EPSILON = 1e-5


@dataclass
class Workload:
    """`describe` takes the module, a graph and a tensor for each input, and returns the results."""

    name: str
    inputs: Sequence[torch.Tensor]
    describe: Callable[..., Sequence[Any]]
    peer: Callable[[], Sequence[torch.Tensor]]

    @property
    def is_attention(self) -> bool:
        return self.name.startswith("attention")


def random(device: str, *shape: int) -> torch.Tensor:
    return torch.randn(shape, device=device, dtype=torch.bfloat16)


def linear(device: str, tokens: int, width: int, hidden: int) -> Workload:
    x, bias = random(device, 1, tokens, width), random(device, 1, 1, hidden)
    weight = random(device, 1, hidden, width) * width**-0.5
    return Workload(
        f"matmul + bias + GELU, {tokens} x {width} x {hidden}",
        [x, weight.transpose(1, 2), bias],
        lambda _, g, a, b, c: [g.gelu(g.bias(g.matmul(a, b), c))],
        lambda: [functional.gelu(functional.linear(x, weight[0], bias[0, 0]))],
    )


def convolution(device: str, batch: int, channels: int, side: int) -> Workload:
    x = random(device, batch, side, side, channels).permute(0, 3, 1, 2)
    weight = random(device, channels, 3, 3, channels).permute(0, 3, 1, 2)
    bias = random(device, 1, 1, 1, channels).permute(0, 3, 1, 2)
    window = {"padding": [1, 1], "stride": [1, 1], "dilation": [1, 1]}
    return Workload(
        f"conv 3x3 + bias + ReLU, {batch} x {channels} at {side}",
        [x, weight, bias],
        lambda _, g, a, b, c: [g.relu(g.bias(g.conv_fprop(a, b, **window), c))],
        lambda: [functional.conv2d(x, weight, bias.flatten(), padding=1).relu_()],
    )


def layer_norm(device: str, tokens: int, width: int) -> Workload:
    x = random(device, 1, tokens, width)
    scale, bias = (random(device, 1, 1, width) for _ in range(2))
    return Workload(
        f"layer norm, {tokens} x {width}",
        [x, scale, bias, torch.full((1, 1, 1), EPSILON)],
        lambda cudnn, g, *inputs: g.layernorm(cudnn.norm_forward_phase.INFERENCE, *inputs)[:1],
        lambda: [functional.layer_norm(x, [width], scale[0, 0], bias[0, 0], EPSILON)],
    )


def log_sum_exp(q: torch.Tensor, k: torch.Tensor, scale: float) -> torch.Tensor:
    """The statistics of causal attention, one head at a time."""
    batch, heads, tokens, _ = q.shape
    mask = torch.full((tokens, tokens), -torch.inf, device=q.device).triu(1)
    keys = k.repeat_interleave(heads // k.shape[1], 1)
    rows = [
        torch.addmm(mask, query.float(), key.float().T, alpha=scale).logsumexp(1)
        for query, key in zip(q.flatten(0, 1), keys.flatten(0, 1), strict=True)
    ]
    return torch.stack(rows).view(batch, heads, tokens, 1)


def attention(
    device: str, batch: int, heads: int, kv_heads: int, tokens: int, width: int
) -> Iterator[Workload]:
    q, k, v, loss = (
        random(device, batch, tokens, count, width).transpose(1, 2)
        for count in (heads, kv_heads, kv_heads, heads)
    )
    size = f"{batch} x {heads}/{kv_heads} x {tokens} x {width}"
    options = {"attn_scale": width**-0.5, "use_causal_mask": True}

    def attend(*arrays: torch.Tensor) -> torch.Tensor:
        return functional.scaled_dot_product_attention(
            *arrays, is_causal=True, enable_gqa=heads != kv_heads
        )

    yield Workload(
        f"attention, causal, {size}",
        [q, k, v],
        lambda _, g, *inputs: g.sdpa(*inputs, generate_stats=False, **options)[:1],
        lambda: [attend(q, k, v)],
    )
    leaves = [array.detach().requires_grad_() for array in (q, k, v)]
    o = attend(*leaves)
    yield Workload(
        f"attention backward, causal, {size}",
        [q, k, v, o.detach(), loss, log_sum_exp(q, k, width**-0.5)],
        lambda _, g, *inputs: g.sdpa_backward(*inputs, **options),
        lambda: torch.autograd.grad(o, leaves, loss, retain_graph=True),
    )


def workloads(device: str) -> Iterator[Workload]:
    """On the CPU they are tiny."""
    if device == "cpu":
        yield from (linear(device, 8, 16, 16), convolution(device, 1, 8, 4))
        yield layer_norm(device, 4, 16)
        yield from attention(device, 1, 2, 1, 8, 16)
        return
    # The layers of GPT-2, Llama 3 8B and ResNet-50.
    yield linear(device, 8192, 768, 3072)
    yield linear(device, 4096, 4096, 14336)
    yield convolution(device, 64, 64, 56)
    yield convolution(device, 64, 256, 14)
    yield layer_norm(device, 16384, 768)
    yield layer_norm(device, 8192, 4096)
    yield from attention(device, 8, 12, 12, 1024, 64)
    yield from attention(device, 2, 32, 8, 4096, 128)
