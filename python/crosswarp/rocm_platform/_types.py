"""Stand-ins for the types of vLLM that its platform takes and returns."""

import enum
import sys
from typing import Any, NamedTuple

from crosswarp._core.select import attention_backends

PlatformEnum = enum.Enum("PlatformEnum", "CUDA ROCM TPU XPU CPU OOT UNSPECIFIED")
CpuArchEnum = enum.Enum("CpuArchEnum", "X86 ARM POWERPC S390X RISCV OTHER UNKNOWN")


class DeviceCapability(NamedTuple):
    major: int
    minor: int

    def as_version_str(self) -> str:
        return f"{self.major}.{self.minor}"

    def to_int(self) -> int:
        return self.major * 10 + self.minor


class AttentionSelectorConfig(NamedTuple):
    head_size: int
    dtype: Any
    kv_cache_dtype: str | None
    block_size: int | None
    use_mla: bool = False
    has_sink: bool = False
    use_sparse: bool = False
    use_mm_prefix: bool = False
    attn_type: str = "decoder"


class _Backend(enum.Enum):
    def get_path(self, include_classname: bool = True) -> str:
        if not self.value:
            raise ValueError(f"{self.name} has no class")
        path: str = self.value
        return path if include_classname else path.rpartition(".")[0]


def _backend_enum() -> Any:
    # Members with equal values would be aliases, so the two without a class differ, as in vLLM.
    paths: dict[str, str | None] = {**attention_backends("pinned"), "CUSTOM": None}
    base: Any = _Backend
    return base("AttentionBackendEnum", paths, module=__name__)


AttentionBackendEnum: Any = _backend_enum()


def backend_called(name: str) -> Any:
    """vLLM's own member where vLLM is loaded, so that it compares equal there; else ours."""
    registry = sys.modules.get("vllm.v1.attention.backends.registry")
    return getattr(registry, "AttentionBackendEnum", AttentionBackendEnum)[name]
