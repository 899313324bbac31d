"""Convolution + bias + ReLU. Both sides get the same layout, and PyTorch's ReLU works in place."""

from collections.abc import Iterator

import harness
import torch

BATCH = 8
# Layers of ResNet-50: channels, image side, filters, filter side and stride, then the layout.
LAYERS = [
    (3, 224, 64, 7, 2, "NHWC"),
    (64, 56, 64, 3, 1, "NHWC"),
    (64, 56, 256, 1, 1, "NHWC"),
    (128, 56, 128, 3, 2, "NHWC"),
    (128, 28, 128, 3, 1, "NCHW"),
    (256, 14, 256, 3, 1, "NHWC"),
    (1024, 14, 256, 1, 1, "NHWC"),
    (512, 7, 512, 3, 1, "NHWC"),
]


def make_case(layer: tuple[int, int, int, int, int, str], dtype: torch.dtype) -> harness.Case:
    channels, side, filters, taps, stride, layout = layer
    order = torch.channels_last if layout == "NHWC" else torch.contiguous_format
    x = torch.randn(BATCH, channels, side, side).to(dtype).contiguous(memory_format=order)
    w = torch.randn(filters, channels, taps, taps).to(dtype).contiguous(memory_format=order)
    bias = torch.randn(filters, dtype=dtype)
    graph = harness.new_graph(dtype)
    arrays = [x, w, bias.view(1, filters, 1, 1)]
    tensors = [graph.tensor_like(array) for array in arrays]
    convolved = graph.conv_fprop(
        tensors[0], tensors[1], padding=[taps // 2] * 2, stride=[stride] * 2, dilation=[1, 1]
    )
    y = graph.relu(graph.bias(convolved, tensors[2]))

    def peer() -> list[torch.Tensor]:
        return [torch.nn.functional.conv2d(x, w, bias, stride, taps // 2).relu_()]

    name = f"conv {taps}x{taps}/{stride} + bias + ReLU, {channels} to {filters} at {side}, {layout}"
    inputs = dict(zip(tensors, arrays, strict=True))
    return harness.Case(name, graph, inputs, {y: torch.empty_like(peer()[0])}, peer)


def cases(dtype: torch.dtype) -> Iterator[harness.Case]:
    for layer in LAYERS:
        yield make_case(layer, dtype)
