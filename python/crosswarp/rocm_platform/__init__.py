"""Stands in for `vllm.platforms.rocm`, without vLLM, torch or amd-smi, and starts no GPU runtime.

It answers for this machine's GPUs, or for those in $CROSSWARP_MACHINE. As in vLLM, importing it
copies HIP_VISIBLE_DEVICES to CUDA_VISIBLE_DEVICES, and the functions here keep their first answer.
"""

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from crosswarp.rocm_platform._ask import (
    ask,
    current_arch,
    import_extensions,
    logger,
    optional_module,
)
from crosswarp.rocm_platform._base import Platform
from crosswarp.rocm_platform._platform import RocmPlatform
from crosswarp.rocm_platform._types import (
    AttentionBackendEnum,
    AttentionSelectorConfig,
    CpuArchEnum,
    DeviceCapability,
    PlatformEnum,
)

__all__ = [
    "AttentionBackendEnum",
    "AttentionSelectorConfig",
    "CpuArchEnum",
    "DeviceCapability",
    "Platform",
    "PlatformEnum",
    "RocmPlatform",
    "flash_attn_triton_available",
    "logger",
    "on_gfx1x",
    "on_gfx9",
    "on_gfx942",
    "on_gfx950",
    "on_mi3xx",
    "use_rocm_custom_paged_attention",
    "with_amdsmi_context",
]

# Empty, as in vLLM. `verify_model_arch` reads them; the second gives a reason for each model.
_ROCM_UNSUPPORTED_MODELS: list[str] = []
_ROCM_PARTIALLY_SUPPORTED_MODELS: dict[str, str] = {}

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@cache
def on_gfx1x() -> bool:
    return _holds("on_gfx1x")


@cache
def on_mi3xx() -> bool:
    return _holds("on_mi3xx")


@cache
def on_gfx9() -> bool:
    return _holds("on_gfx9")


@cache
def on_gfx942() -> bool:
    return _holds("on_gfx942")


@cache
def on_gfx950() -> bool:
    return _holds("on_gfx950")


@cache
def flash_attn_triton_available() -> bool:
    return _holds("flash_attn_triton_available")


@cache
def use_rocm_custom_paged_attention(
    qtype: object,
    head_size: int,
    block_size: int,
    gqa_ratio: int,
    max_seq_len: int,
    sliding_window: int | tuple[int, int] | None,
    kv_cache_dtype: str | None,
    alibi_slopes: object = None,
    sinks: object = None,
) -> bool:
    return _holds(
        "paged-attention",
        dtype=qtype,
        head_size=head_size,
        block_size=block_size,
        gqa_ratio=gqa_ratio,
        max_seq_len=max_seq_len,
        sliding_window=sliding_window,
        kv_cache_dtype=kv_cache_dtype,
        has_alibi=alibi_slopes is not None,
        has_sinks=sinks is not None,
    )


def with_amdsmi_context(fn: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Runs `fn` between the start and the end of the `amdsmi` package, if that is installed."""

    @wraps(fn)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        with ExitStack() as stack:
            if amdsmi := optional_module("amdsmi"):
                amdsmi.amdsmi_init()
                stack.callback(amdsmi.amdsmi_shut_down)
            return fn(*arguments, **keywords)

    return call


def _holds(rule: str, **inputs: object) -> bool:
    return bool(ask(rule, arch=current_arch(), **inputs))


if (_devices := ask("visible-devices").value) is not None:
    os.environ["CUDA_VISIBLE_DEVICES"] = _devices
if "vllm" in sys.modules:  # Importing its extensions registers their operators.
    import_extensions("vllm._C", "vllm._rocm_C")
