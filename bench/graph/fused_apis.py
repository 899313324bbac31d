"""Compares the fused APIs with eager PyTorch. A ratio above 1 means that ours is faster.

PyTorch has none of them on the CPU, so its side is the usual composition: operands are scaled into
bfloat16 and multiplied, and sparse attention is SDPA with a mask that was made beforehand.
"""

import argparse
import math
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any

import harness
import torch
from compare import keep_freed_memory
from crosswarp import cudnn
from torch.nn import functional

BLOCK = 32
BF16 = torch.bfloat16
#: A name, then our call and the peer's. Each returns the result that is compared.
Case = tuple[str, Callable[[], Any], Callable[[], Any]]


def mxfp8(batches: int, rows: int, k: int) -> tuple[torch.Tensor, torch.Tensor, Callable[[], Any]]:
    """An operand and its scales as the APIs take them, and how PyTorch multiplies the two."""
    values = torch.randn(batches, rows, k).to(torch.float8_e4m3fn)
    scales = (2.0 ** torch.randint(-3, -1, (batches, rows, k // BLOCK))).to(torch.float8_e8m0fnu)
    tiles = scales.view(batches, rows // 128, 4, 32, -1, 4).transpose(2, 4).contiguous()

    def scaled() -> torch.Tensor:
        blocks = values.to(BF16).view(batches, rows, -1, BLOCK)
        return (blocks * scales.to(BF16)[..., None]).view(batches, rows, k)

    return values.permute(1, 2, 0), tiles.permute(3, 4, 1, 5, 2, 0), scaled


def swiglu(x: Any) -> Any:
    value, gate = x.unflatten(-1, (-1, 2, 32)).unbind(-2)
    return (value * functional.silu(gate)).flatten(-2)


def gemm_cases() -> Iterator[Case]:
    m, n, k = 1024, 2048, 2048
    (a, sfa, left), (b, sfb, right) = mxfp8(1, m, k), mxfp8(1, n, k)

    def with_amax() -> Any:
        product = left() @ right().mT
        product.abs().amax()
        return product

    yield (
        f"GemmAmax, MXFP8, {m} x {n} x {k}",
        lambda: cudnn.gemm_amax_wrapper_sm100(a, b, sfa, sfb, c_dtype=BF16)[0],
        with_amax,
    )
    scales = {"sfa_tensor": sfa, "sfb_tensor": sfb, "sf_vec_size": BLOCK}
    yield (
        f"GemmSwiglu, MXFP8, {m} x {n} x {k}",
        lambda: cudnn.gemm_swiglu_wrapper_sm100(a, b, ab12_dtype=BF16, c_dtype=BF16, **scales)[1],
        lambda: swiglu(left() @ right().mT),
    )


def grouped_cases() -> Iterator[Case]:
    experts, rows, n, k = 4, 256, 2048, 2048
    (a, sfa, left), (b, sfb, right) = mxfp8(1, experts * rows, k), mxfp8(experts, n, k)
    c, d = (torch.empty(experts * rows, width, 1, dtype=BF16) for width in (n, n // 2))
    tiles = (torch.arange(experts, dtype=torch.int32), torch.tensor([experts], dtype=torch.int32))
    arrays = (a, b, c, d, sfa, sfb, *tiles, torch.ones(experts))
    api = cudnn.GroupedGemmSwigluSm100(*arrays, d, sf_vec_size=BLOCK)
    api.compile()

    def ours() -> torch.Tensor:
        api.execute(*arrays)
        return d

    yield (
        f"grouped GEMM SwiGLU, MXFP8, {experts} of {rows} x {n} x {k}",
        ours,
        lambda: swiglu(left().view(experts, rows, k) @ right().mT),
    )


def nsa_cases() -> Iterator[Case]:
    tokens, heads, width, block, top, stride = 4096, 8, 128, 64, 16, 32
    shape = f"{tokens} tokens, {heads} heads of {width}"
    q, k, v = (torch.randn(tokens, count, width, dtype=BF16) for count in (heads, 1, 1))
    offsets, queries = torch.tensor([0, tokens], dtype=torch.int32), torch.arange(tokens)[:, None]
    nsa = cudnn.NSA

    def masked(keys: int, seen: torch.Tensor) -> Callable[[], torch.Tensor]:
        operands = [each.transpose(0, 1)[None] for each in (q, k[:keys], v[:keys])]
        bias = torch.where(seen, 0.0, -math.inf).to(BF16)
        attend: Any = functional.scaled_dot_product_attention
        return lambda: attend(*operands, bias, enable_gqa=True).transpose(1, 2)

    indices = torch.rand(tokens, 1, tokens // block).topk(top).indices.int()
    counts = torch.full((tokens, 1), top, dtype=torch.int32)
    yield (
        f"NSA selection, {shape}",
        lambda: nsa.selection_attention_wrapper(q, k, v, indices, counts, offsets, offsets)[0],
        masked(tokens, (queries // block == indices).any(2)),
    )
    keys = tokens // stride
    cuts = (offsets, offsets // stride)
    yield (
        f"NSA compression, {shape}",
        lambda: nsa.compression_attention_wrapper(q, k[:keys], v[:keys], *cuts)[0],
        masked(keys, (torch.arange(keys) + 1) * stride - 1 <= queries),
    )
    lengths = (offsets[1:], offsets[1:])
    yield (
        f"NSA sliding window, {shape}",
        lambda: nsa.sliding_window_attention_wrapper(q, k, v, *lengths, left_bound=512)[0],
        masked(tokens, (queries >= queries.T) & (queries < queries.T + 512)),
    )
    lse = torch.zeros(tokens, heads, 1)
    blocks = torch.arange(tokens // block)
    is_candidate = (blocks > 0) & (blocks < (queries + 1) // block - 2)

    def best_scores() -> torch.Tensor:
        scores = (q @ k[:keys, 0].T).float().mul_(width**-0.5).add_(lse).exp_()
        sums = scores.sum(1).view(tokens, len(blocks), -1).sum(2)
        return sums.where(is_candidate, -math.inf).topk(top).values

    yield (
        f"NSA top-k, {shape}",
        lambda: nsa.topk_reduction_wrapper(q, k[:keys], lse, *cuts)[0],
        best_scores,
    )


def error_of(ours: torch.Tensor, peer: torch.Tensor) -> float:
    actual, expected = (
        each.float().flatten().nan_to_num(math.nan, neginf=0) for each in (ours, peer)
    )
    return float((actual - expected).abs().max() / expected.abs().max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only the cases whose name holds this")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    options = parser.parse_args()
    keep_freed_memory()
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)
    print(f"PyTorch {torch.__version__}, {options.threads} threads, {options.rounds} rounds")
    print(f"{'':<54}{'ours, ms':>10}{'PyTorch, ms':>12}{'ratio':>7}{'range':>13}{'error':>9}")
    for cases in (gemm_cases, grouped_cases, nsa_cases):
        for name, ours, peer in cases():
            if options.match not in name:
                continue
            error = error_of(ours(), peer())
            if not error <= harness.TOLERANCES[BF16]:
                sys.exit(f"{name}: the results differ from PyTorch's by {error:.2g}")
            timing = harness.measure(ours, peer, options.rounds)
            print(
                f"{name:<54}{statistics.median(timing.ours) * 1e3:>10.2f}"
                f"{statistics.median(timing.peer) * 1e3:>12.2f}{timing.ratio:>7.2f}"
                f"{f'{min(timing.ratios):.2f}-{max(timing.ratios):.2f}':>13}{error:>9.1e}",
                flush=True,
            )


if __name__ == "__main__":
    main()
