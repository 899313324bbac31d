"""Causal attention, forward and backward, beside `scaled_dot_product_attention`."""

from collections.abc import Iterator
from dataclasses import dataclass

import harness
import torch
from crosswarp import cudnn


@dataclass
class Size:
    model: str
    heads: int
    kv_heads: int
    tokens: int
    head_size: int

    def __str__(self) -> str:
        return f"{self.model}, {self.heads}/{self.kv_heads} x {self.tokens} x {self.head_size}"


SIZES = [
    Size("GPT-2", 12, 12, 1024, 64),
    Size("GPT-2", 12, 12, 2048, 64),
    Size("Llama 2 7B", 32, 32, 1024, 128),
    Size("Llama 3 8B", 32, 8, 2048, 128),
]


def projection(size: Size, heads: int, dtype: torch.dtype) -> torch.Tensor:
    """Laid out as a linear layer leaves it, with the heads inside the tokens."""
    return torch.randn(1, size.tokens, heads, size.head_size, dtype=dtype).transpose(1, 2)


def attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.scaled_dot_product_attention(
        q, k, v, is_causal=True, enable_gqa=q.shape[1] != k.shape[1]
    )


def forward_case(size: Size, arrays: list[torch.Tensor]) -> harness.Case:
    graph = harness.new_graph(arrays[0].dtype)
    inputs = {graph.tensor_like(array): array for array in arrays}
    o, stats = graph.sdpa(
        *inputs, generate_stats=True, attn_scale=size.head_size**-0.5, use_causal_mask=True
    )
    # PyTorch's kernel always writes the statistics, so ours does too.
    stats.set_output(True).set_data_type(cudnn.data_type.FLOAT)
    buffers = {**inputs, stats: torch.empty(1, size.heads, size.tokens, 1)}
    outputs = {o: torch.empty_like(arrays[0])}
    return harness.Case(f"forward, {size}", graph, buffers, outputs, lambda: [attend(*arrays)])


def statistics_of(size: Size, q: torch.Tensor, k: torch.Tensor) -> torch.Tensor:
    mask = torch.full((size.tokens, size.tokens), -torch.inf).triu(1)
    keys = k[0].float().repeat_interleave(size.heads // size.kv_heads, 0)
    rows = [
        torch.addmm(mask, query, key.T, alpha=size.head_size**-0.5).logsumexp(1, keepdim=True)
        for query, key in zip(q[0].float(), keys, strict=True)
    ]
    return torch.stack(rows)[None]


def backward_case(size: Size, arrays: list[torch.Tensor]) -> harness.Case:
    leaves = [array.detach().requires_grad_() for array in arrays]
    o = attend(*leaves)
    loss = projection(size, size.heads, o.dtype)
    graph = harness.new_graph(o.dtype)
    saved = [*arrays, o.detach(), loss, statistics_of(size, arrays[0], arrays[1])]
    inputs = {graph.tensor_like(array): array for array in saved}
    gradients = graph.sdpa_backward(*inputs, attn_scale=size.head_size**-0.5, use_causal_mask=True)
    outputs = dict(zip(gradients, map(torch.empty_like, arrays), strict=True))

    def peer() -> tuple[torch.Tensor, ...]:
        return tuple(torch.autograd.grad(o, leaves, loss, retain_graph=True))

    return harness.Case(f"backward, {size}", graph, inputs, outputs, peer)


def cases(dtype: torch.dtype) -> Iterator[harness.Case]:
    for size in SIZES:
        heads = (size.heads, size.kv_heads, size.kv_heads)
        arrays = [projection(size, count, dtype) for count in heads]
        yield forward_case(size, arrays)
        yield backward_case(size, arrays)
