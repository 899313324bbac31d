"""vLLM's `RocmPlatform`, answered by the rules of `crosswarp.select`."""

import enum
import os
import sys
from collections.abc import Iterable
from typing import Any, ClassVar
from urllib.parse import quote, unquote

from crosswarp.rocm_platform import _ask
from crosswarp.rocm_platform._ask import arch_answer, arch_of, ask, constant, current_arch, logger
from crosswarp.rocm_platform._base import Platform
from crosswarp.rocm_platform._types import DeviceCapability, PlatformEnum, backend_called


class _QuantizationMethods:
    """A list that is made at its first use, so that importing needs no GPU."""

    _methods: list[str] | None = None

    def __get__(self, instance: object, owner: type) -> list[str]:
        if self._methods is None:
            self._methods = ask("supported-quantization", arch=current_arch()).value
        return self._methods


class RocmPlatform(Platform):
    """A type may be a `torch.dtype` or its name, and a backend an enum's member or its name."""

    _enum = PlatformEnum.ROCM
    device_name: ClassVar[str] = constant("device_name")
    device_type: ClassVar[str] = constant("device_type")
    dispatch_key: ClassVar[str] = constant("dispatch_key")
    ray_device_key: ClassVar[str] = constant("ray_device_key")
    dist_backend: ClassVar[str] = constant("dist_backend")
    device_control_env_var: ClassVar[str] = constant("device_control_env_var")
    supported_quantization = _QuantizationMethods()

    @classmethod
    def import_kernels(cls) -> None:
        _ask.import_extensions("vllm._C")
        _ask.optional_module("vllm._moe_C")
        _ask.optional_module("vllm._rocm_C")

    @classmethod
    def get_attn_backend_cls(
        cls, selected_backend: Any, attn_selector_config: Any, *, prefill_decode: bool | None = None
    ) -> str:
        """The path of the backend's class. `prefill_decode` stands in for vLLM's current config."""
        decision = ask(
            "attention-backend",
            arch=current_arch(),
            selected_backend=selected_backend,
            block_size=attn_selector_config.block_size,
            kv_cache_dtype=attn_selector_config.kv_cache_dtype,
            use_sparse=bool(attn_selector_config.use_sparse),
            use_mla=bool(attn_selector_config.use_mla),
            prefill_decode=_splits_prefill() if prefill_decode is None else prefill_decode,
        )
        logger.info("attention backend %s: %s", decision.value, "; ".join(decision.why))
        return str(backend_called(decision.value).get_path())

    @classmethod
    def get_supported_vit_attn_backends(cls) -> list[Any]:
        return [backend_called(name) for name in constant("vit-backends")]

    @classmethod
    def get_vit_attn_backend(cls, head_size: int, dtype: object, backend: Any = None) -> Any:
        decision = ask("vit-backend", arch=current_arch(), dtype=dtype, selected_backend=backend)
        logger.info("ViT attention backend %s: %s", decision.value, "; ".join(decision.why))
        return backend if isinstance(backend, enum.Enum) else backend_called(decision.value)

    @classmethod
    def check_and_update_config(cls, vllm_config: Any) -> None:
        """Edits any object with vLLM's attributes in place."""
        cache = vllm_config.cache_config
        compilation, parallel = vllm_config.compilation_config, vllm_config.parallel_config
        mode = compilation.cudagraph_mode
        settings = ask(
            "update-config",
            arch=current_arch(),
            cudagraph_mode=mode,
            decode_context_parallel_size=parallel.decode_context_parallel_size,
            prefill_context_parallel_size=parallel.prefill_context_parallel_size,
            block_size=cache.block_size if cache else 1,
            # The rule's list is split at commas, and an entry may have one.
            custom_ops=[quote(entry, safe="+") for entry in compilation.custom_ops],
        ).value
        if mode is not None:
            name = settings["cudagraph_mode"]
            compilation.cudagraph_mode = type(mode)[name] if isinstance(mode, enum.Enum) else name
        if cache:
            cache.block_size = settings["block_size"]
        if parallel.worker_cls == "auto":
            parallel.worker_cls = settings["worker_cls"]
        compilation.custom_ops[:] = map(unquote, settings["custom_ops"])

    @classmethod
    def verify_model_arch(cls, model_arch: str) -> None:
        tables = sys.modules["crosswarp.rocm_platform"]
        decision = ask(
            "verify-model-arch",
            model_arch=model_arch,
            unsupported_models=list(tables._ROCM_UNSUPPORTED_MODELS),
            partial_support=tables._ROCM_PARTIALLY_SUPPORTED_MODELS.get(model_arch),
        )
        if decision.error:
            raise decision.error

    @classmethod
    def verify_quantization(cls, quant: str) -> None:
        error = ask("verify-quantization", arch=current_arch(), quant=quant).error
        # vLLM's plug-ins add their methods to the list.
        if error and quant not in cls.supported_quantization:
            raise error
        os.environ["VLLM_USE_TRITON_AWQ"] = "1"

    @classmethod
    def check_if_supports_dtype(cls, dtype: object) -> None:
        if error := ask("supports-dtype", arch=arch_of(0), dtype=dtype).error:
            raise ValueError(f"{cls.get_device_name()}: {error}")

    @classmethod
    def set_device(cls, device: object) -> None:
        _ask.choose_device(device)

    @classmethod
    def device_count(cls) -> int:
        if runtime := _ask.runtime_if_undiscovered():
            return int(runtime.device_count())
        return int(_ask.machine_answer("device_count").value)

    @classmethod
    def get_device_capability(cls, device_id: int = 0) -> DeviceCapability | None:
        return DeviceCapability(**arch_answer("get_device_capability", arch_of(device_id)))

    @classmethod
    def get_device_name(cls, device_id: int = 0) -> str:
        if runtime := _ask.runtime_if_undiscovered():
            return str(runtime.get_device_name(device_id))
        return str(_ask.machine_answer("get_device_name", device_id=device_id).value)

    @classmethod
    def get_device_total_memory(cls, device_id: int = 0) -> int:
        if runtime := _ask.runtime_if_undiscovered():
            return int(runtime.get_device_properties(device_id).total_memory)
        return int(_ask.machine_answer("get_device_total_memory", device_id=device_id).value)

    @classmethod
    def get_current_memory_usage(cls, device: object = None) -> float:
        return _ask.used_memory(device)

    @classmethod
    def is_fully_connected(cls, physical_device_ids: Iterable[int]) -> bool:
        return bool(ask("is_fully_connected", physical_device_ids=list(physical_device_ids)).value)

    @classmethod
    def supports_mx(cls) -> bool:
        return _holds_on_first_gpu("supports-mx")

    @classmethod
    def supports_fp8(cls) -> bool:
        return _holds_on_first_gpu("supports-fp8")

    @classmethod
    def is_fp8_fnuz(cls) -> bool:
        return _holds_on_first_gpu("is_fp8_fnuz")

    @classmethod
    def use_custom_allreduce(cls) -> bool:
        return _holds_on_first_gpu("use_custom_allreduce")

    @classmethod
    def is_navi(cls) -> bool:
        return _holds_on_first_gpu("is_navi")

    @classmethod
    def fp8_dtype(cls) -> Any:
        """A `torch.dtype`, or without torch its name."""
        return _ask.torch_type(arch_answer("fp8-dtype", arch_of(0)))

    @classmethod
    def opaque_attention_op(cls) -> bool:
        return bool(constant("opaque_attention_op"))

    @classmethod
    def support_hybrid_kv_cache(cls) -> bool:
        return bool(constant("support_hybrid_kv_cache"))

    @classmethod
    def support_static_graph_mode(cls) -> bool:
        return bool(constant("support_static_graph_mode"))

    @classmethod
    def get_punica_wrapper(cls) -> str:
        return str(constant("get_punica_wrapper"))

    @classmethod
    def get_device_communicator_cls(cls) -> str:
        return str(constant("get_device_communicator_cls"))

    @classmethod
    def get_static_graph_wrapper_cls(cls) -> str:
        return str(constant("get_static_graph_wrapper_cls"))


def _holds_on_first_gpu(rule: str) -> bool:
    return bool(arch_answer(rule, arch_of(0)))


def _splits_prefill() -> bool:
    module = sys.modules.get("vllm.config")
    config = module.get_current_vllm_config_or_none() if module else None
    return bool(config and getattr(config.attention_config, "use_prefill_decode_attention", False))
