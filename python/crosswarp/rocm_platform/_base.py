"""The members that vLLM's ROCm platform inherits from every platform."""

import abc
import platform
import random
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from crosswarp.rocm_platform._ask import (
    ask,
    logger,
    optional_module,
    required_torch,
    torch_type,
)
from crosswarp.rocm_platform._types import CpuArchEnum, DeviceCapability, PlatformEnum

_CPU_PREFIXES = {
    CpuArchEnum.X86: ("x86_64", "amd64", "i386", "i686"),
    CpuArchEnum.ARM: ("arm", "aarch"),
    CpuArchEnum.POWERPC: ("ppc",),
    CpuArchEnum.S390X: ("s390x",),
    CpuArchEnum.RISCV: ("riscv",),
}


def _is_kind(*kinds: PlatformEnum) -> Callable[["Platform"], bool]:
    return lambda self: self._enum in kinds


class Platform(abc.ABC):
    _enum: ClassVar[PlatformEnum]
    _global_graph_pool: ClassVar[Any] = None
    simple_compile_backend: ClassVar[str] = "inductor"
    additional_env_vars: ClassVar[list[str]] = []
    pass_key: ClassVar[str] = "post_grad_custom_post_pass"

    is_cuda = _is_kind(PlatformEnum.CUDA)
    is_rocm = _is_kind(PlatformEnum.ROCM)
    is_tpu = _is_kind(PlatformEnum.TPU)
    is_xpu = _is_kind(PlatformEnum.XPU)
    is_cpu = _is_kind(PlatformEnum.CPU)
    is_out_of_tree = _is_kind(PlatformEnum.OOT)
    is_unspecified = _is_kind(PlatformEnum.UNSPECIFIED)
    is_cuda_alike = is_sleep_mode_available = _is_kind(PlatformEnum.CUDA, PlatformEnum.ROCM)

    @classmethod
    @abc.abstractmethod
    def get_device_capability(cls, device_id: int = 0) -> DeviceCapability | None: ...

    @classmethod
    def has_device_capability(cls, capability: tuple[int, int] | int, device_id: int = 0) -> bool:
        """`capability` is (9, 4) or 94."""
        own = cls.get_device_capability(device_id)
        return own is not None and own >= _as_pair(capability)

    @classmethod
    def is_device_capability(cls, capability: tuple[int, int] | int, device_id: int = 0) -> bool:
        return cls.get_device_capability(device_id) == _as_pair(capability)

    @classmethod
    def is_device_capability_family(cls, capability: int, device_id: int = 0) -> bool:
        own = cls.get_device_capability(device_id)
        return own is not None and own.major == capability // 10

    @classmethod
    def device_id_to_physical_device_id(cls, device_id: int) -> int:
        return int(ask("physical-device-id", device_id=device_id).value)

    @classmethod
    def get_device_uuid(cls, device_id: int = 0) -> str:
        raise NotImplementedError("this vLLM has none on ROCm; crosswarp.device() gives UUIDs")

    @classmethod
    def stateless_init_device_torch_dist_pg(cls, *arguments: object, **keywords: object) -> Any:
        raise NotImplementedError("this vLLM has none on ROCm")

    @property
    def supported_dtypes(self) -> list[Any]:
        """The first is the default."""
        return [torch_type(name) for name in ("bfloat16", "float16", "float32")]

    @classmethod
    def get_cpu_architecture(cls) -> CpuArchEnum:
        machine = platform.machine().lower()
        unlisted = CpuArchEnum.OTHER if machine else CpuArchEnum.UNKNOWN
        return next(
            (cpu for cpu, each in _CPU_PREFIXES.items() if machine.startswith(each)), unlisted
        )

    @classmethod
    def is_pin_memory_available(cls) -> bool:
        under_wsl = any("microsoft" in part.lower() for part in platform.uname())
        if under_wsl:
            logger.warning("WSL cannot pin memory, so copies to the GPU may be slower")
        return not under_wsl

    @classmethod
    def seed_everything(cls, seed: int | None = None) -> None:
        if seed is None:
            return
        random.seed(seed)
        if numpy := optional_module("numpy"):
            numpy.random.seed(seed)
        if torch := optional_module("torch"):
            torch.manual_seed(seed)

    @classmethod
    def inference_mode(cls) -> Any:
        return required_torch().inference_mode()

    def get_global_graph_pool(self) -> Any:
        if self._global_graph_pool is None:
            type(self)._global_graph_pool = required_torch().cuda.graph_pool_handle()
        return self._global_graph_pool

    def __getattr__(self, key: str) -> Any:
        """As in vLLM, any other name is `torch.cuda`'s, or else None with a warning."""
        if key.startswith("_"):
            raise AttributeError(key)
        found = getattr(getattr(optional_module("torch"), "cuda", None), key, None)
        if found is None:
            logger.warning("neither the platform nor torch.cuda has %r", key)
        return found

    def get_max_output_tokens(self, prompt_len: int) -> int:
        return sys.maxsize

    @classmethod
    def check_max_model_len(cls, max_model_len: int) -> int:
        return max_model_len

    @classmethod
    def get_pass_manager_cls(cls) -> str:
        return "vllm.compilation.pass_manager.PostGradPassManager"

    @classmethod
    def get_compile_backend(cls) -> str:
        return cls.simple_compile_backend

    @classmethod
    def get_infinity_values(cls, dtype: object) -> tuple[float, float]:
        return float("-inf"), float("inf")

    @classmethod
    def get_lora_vocab_padding_size(cls) -> int:
        return 256

    @classmethod
    def can_update_inplace(cls) -> bool:
        return True

    @classmethod
    def use_all_gather(cls) -> bool:
        return True

    @classmethod
    def use_sync_weight_loader(cls) -> bool:
        return False

    @classmethod
    def make_synced_weight_loader(cls, original_weight_loader: Any) -> Any:
        return original_weight_loader

    @classmethod
    def get_nixl_supported_devices(cls) -> dict[str, tuple[str, ...]]:
        return {}

    @classmethod
    def get_nixl_memory_type(cls) -> str | None:
        return None

    @classmethod
    def set_additional_forward_context(
        cls, *arguments: object, **keywords: object
    ) -> dict[str, Any]:
        return {}

    @classmethod  # noqa: B027
    def pre_register_and_update(cls, parser: object = None) -> None:
        """ROCm has nothing to register."""

    @classmethod  # noqa: B027
    def validate_request(cls, prompt: object, params: object, processed_inputs: object) -> None:
        """ROCm refuses no request."""


def _as_pair(capability: tuple[int, int] | int) -> tuple[int, int]:
    return capability if isinstance(capability, tuple) else divmod(capability, 10)
