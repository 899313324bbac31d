"""Asks PyTorch's common_cuda."""

from collections.abc import Callable
from typing import Any

from select_differential.sandbox import Inputs, Sandbox, Source


class LazyValue:
    def __init__(self, compute: Callable[[], Any]) -> None:
        self.compute = compute

    def __bool__(self) -> bool:
        return bool(self.compute())

    def __ge__(self, other: object) -> Any:
        return self.compute() >= other


def ask_pytorch(sandbox: Sandbox, source: Source, name: str, inputs: Inputs) -> Any:
    sandbox.enter(inputs)
    torch = sandbox.torch
    cudnn = inputs.get("cudnn_version", 0)
    torch.backends.cudnn.version = lambda: cudnn
    torch.backends.cudnn.is_acceptable = lambda _: cudnn > 0
    torch.xpu.is_available = lambda: False
    utilities = vars(sandbox.module("torch.testing._internal.common_utils"))
    utilities.update(
        LazyVal=LazyValue,
        TEST_NUMBA=False,
        TEST_XPU=False,
        TEST_CUDA=torch.cuda.is_available(),
        TEST_WITH_ROCM=bool(torch.version.hip) and inputs.get("test_with_rocm", True),
        IS_WINDOWS=inputs.get("windows", False),
    )
    names: dict[str, Any] = {"torch": torch, "is_available": torch.cuda.is_available}
    exec(source.code("torch.cuda", "is_tf32_supported", "is_bf16_supported"), names)
    exec(source.code("torch.testing._internal.common_cuda"), names)
    value = names[name]
    if name == "evaluate_gfx_arch_exact":
        value = value(inputs["matching_arch"])
    elif name == "evaluate_gfx_arch_within":
        value = value(inputs["arch_list"])
    elif callable(value):
        value = value()
    while isinstance(value, LazyValue):
        value = value.compute()
    return value
