"""Asks vLLM's ROCm platform, or anything with its interface."""

import enum
import functools
import importlib
import os
import re
import sys
from types import SimpleNamespace
from typing import Any

from select_differential.sandbox import Inputs, Sandbox, Source

_CORE = "envs _aiter_ops platforms.interface platforms.rocm v1.attention.backends.registry"
_BACKENDS = """rocm_attn triton_attn rocm_aiter_fa rocm_aiter_unified_attn rocm_segmented_attn
    flex_attention turboquant_attn ultraquant_attn rocm_octave_attn mla.triton_mla
    mla.rocm_aiter_mla mla.aiter_triton_mla mla.rocm_aiter_mla_sparse"""
_BACKEND_BASES = """v1.attention.backend model_executor.layers.attention.mla_attention
    model_executor.layers.attention.sparse_mla_attention"""
_LAYER_FLAGS = """use_mla use_sparse use_mm_prefix use_per_head_quant_scales has_sliding_window
    use_non_causal use_batch_invariant use_kv_connector use_pcp use_dcp use_rswa"""
_TYPES = "float16 bfloat16 float32 float64 float8_e4m3fn float8_e4m3fnuz"


@functools.cache
def _code_of(module: Any) -> Any:
    return module.__loader__.get_code(module.__name__)


class Vllm:
    def __init__(self, source: Source, is_latest: bool) -> None:
        self.is_latest = is_latest
        real = _CORE.split()
        if is_latest:
            real += _BACKEND_BASES.split()
            real += [f"v1.attention.backends.{name}" for name in _BACKENDS.split()]
        self.sandbox = sandbox = Sandbox(source, [f"vllm.{name}" for name in real])
        self.config: Any = None
        self._stand_in_for_libraries()
        sandbox.enter({"arch": "gfx942"})
        sandbox.module("vllm.envs")
        self.rocm = sandbox.module("vllm.platforms.rocm")
        sandbox.module("vllm.platforms").current_platform = self.rocm.RocmPlatform()
        self.aiter = sandbox.module("vllm._aiter_ops")
        self.backends = sandbox.module("vllm.v1.attention.backends.registry").AttentionBackendEnum
        # vLLM takes a backend that fails to import for one that declines, which would hide a gap.
        for name in sandbox.real:
            sandbox.module(name)
        self.types = {getattr(sandbox.torch, name): name for name in _TYPES.split()}

    def selectable_backends(self) -> list[str]:
        """The latest vLLM imports the backend, so those of other platforms are left out."""
        return [
            backend.name
            for backend in self.backends
            if not self.is_latest
            or not backend.value
            or backend.value.rpartition(".")[0] in self.sandbox.real
        ]

    def ask(self, name: str, inputs: Inputs) -> Any:
        self.sandbox.enter(inputs)
        self.sandbox.exec_module(self.rocm)
        self.aiter.IS_AITER_FOUND = self.aiter.is_aiter_found()
        self.aiter.rocm_aiter_ops.refresh_env_variables()
        return self._call(self.rocm, name, inputs)

    def ask_drop_in(self, name: str, inputs: Inputs) -> Any:
        """Likewise of `crosswarp.rocm_platform`, imported afresh."""
        self.sandbox.enter(inputs)
        for module in ("crosswarp.rocm_platform._platform", "crosswarp.rocm_platform"):
            drop_in = importlib.import_module(module)
            exec(_code_of(drop_in), vars(drop_in))
        return self._call(drop_in, name, inputs, types_by_name=True)

    def _stand_in_for_libraries(self) -> None:
        sandbox = self.sandbox
        module = sandbox.module
        sys.modules["regex"] = re
        module("vllm.config").get_current_vllm_config_or_none = lambda: self.config
        self.modes = module("vllm.config.compilation")
        vars(self.modes)["enum"] = enum
        exec(sandbox.source.code("vllm.config.compilation", "CUDAGraphMode"), vars(self.modes))
        module("vllm.utils.import_utils").resolve_obj_by_qualname = lambda path: getattr(
            module(path.rpartition(".")[0]), path.rpartition(".")[2]
        )
        module("aiter.mla").mla_decode_fwd = lambda causal: None
        vars(module("amdsmi")).update(
            AmdSmiException=LookupError,
            amdsmi_get_processor_handles=lambda: range(len(sandbox.inputs.get("pci_ids", [0]))),
            amdsmi_get_gpu_asic_info=lambda gpu: {
                "device_id": hex(sandbox.inputs.get("pci_ids", [0])[gpu]),
                "market_name": f"GPU {gpu}",
                "target_graphics_version": sandbox.inputs["arch"].partition(":")[0],
            },
            amdsmi_topo_get_link_type=self._link,
        )

    def _link(self, first: int, second: int) -> dict[str, int]:
        kind, is_direct = self.sandbox.inputs["links"][min(first, second), max(first, second)]
        return {"hops": 1 if is_direct else 2, "type": 2 if kind == "xgmi" else 1}

    def _call(self, rocm: Any, name: str, inputs: Inputs, types_by_name: bool = False) -> Any:
        platform = rocm.RocmPlatform
        get = inputs.get
        dtype = inputs["dtype"] if types_by_name else getattr(self.sandbox.torch, inputs["dtype"])
        selected = self.backends[inputs["selected_backend"]] if get("selected_backend") else None
        self.config = self._config(inputs)
        match name:
            case "use_rocm_custom_paged_attention":
                shape = [
                    inputs[key] for key in ("head_size", "block_size", "gqa_ratio", "max_seq_len")
                ]
                given = [object() if get(key) else None for key in ("has_alibi", "has_sinks")]
                window, cache = get("sliding_window", 0), get("kv_cache_dtype", "auto") or None
                return rocm.use_rocm_custom_paged_attention(dtype, *shape, window, cache, *given)
            case "get_attn_backend_cls":
                path = platform.get_attn_backend_cls(selected, self._layer(dtype, inputs))
                return self.backends(path).name
            case "get_vit_attn_backend":
                return platform.get_vit_attn_backend(inputs["head_size"], dtype, selected).name
            case "get_supported_vit_attn_backends":
                return [each.name for each in platform.get_supported_vit_attn_backends()]
            case "aiter_enabled":
                return bool(self.aiter.rocm_aiter_ops.is_enabled())
            case "fp8_dtype":
                return self.types[platform.fp8_dtype()]
            case "verify_quantization":
                return platform.verify_quantization(inputs["quant"]) is None
            case "verify_model_arch":
                return platform.verify_model_arch(inputs["model_arch"]) is None
            case "check_if_supports_dtype":
                return platform.check_if_supports_dtype(dtype) is None
            case "check_and_update_config":
                return self._updated(platform)
            case "visible_devices":
                return os.environ.get("CUDA_VISIBLE_DEVICES")
            case "get_device_capability":
                return platform.get_device_capability()._asdict()
            case "get_device_name" | "device_id_to_physical_device_id":
                return getattr(platform, name)(get("device_id", 0))
            case "is_fully_connected":
                return platform.is_fully_connected(inputs["physical_device_ids"])
        member = getattr(rocm, name, None) or getattr(platform, name)
        return member() if callable(member) else member

    def _layer(self, dtype: object, inputs: Inputs) -> SimpleNamespace:
        fields = {
            "head_size": inputs["head_size"],
            "dtype": dtype,
            "kv_cache_dtype": inputs.get("kv_cache_dtype", "auto") or None,
            "block_size": inputs["block_size"],
            "has_sink": inputs.get("has_sinks", False),
            "attn_type": inputs.get("attn_type", "decoder"),
            **{flag: inputs.get(flag, False) for flag in _LAYER_FLAGS.split()},
        }
        return SimpleNamespace(**fields, _asdict=lambda: fields)

    def _config(self, inputs: Inputs) -> SimpleNamespace:
        get = inputs.get
        return SimpleNamespace(
            attention_config=SimpleNamespace(use_prefill_decode_attention=get("prefill_decode")),
            cache_config=SimpleNamespace(
                block_size=inputs["block_size"],
                cache_dtype=get("model_kv_cache_dtype", get("kv_cache_dtype", "auto")),
            ),
            compilation_config=SimpleNamespace(
                cudagraph_mode=self.modes.CUDAGraphMode[
                    get("cudagraph_mode", "FULL_AND_PIECEWISE")
                ],
                custom_ops=list(get("custom_ops", [])),
            ),
            parallel_config=SimpleNamespace(
                decode_context_parallel_size=get("decode_context_parallel_size", 1),
                prefill_context_parallel_size=get("prefill_context_parallel_size", 1),
                worker_cls=get("worker_cls", "auto"),
                all2all_backend="naive",
            ),
            model_config=SimpleNamespace(
                attn_type="encoder_decoder" if get("encoder_decoder_model") else "decoder",
                quantization=None if get("unquantized_model") else "fp8",
                is_mm_prefix_lm=False,
            ),
            scheduler_config=None,
            kv_transfer_config=None,
        )

    def _updated(self, platform: Any) -> Inputs:
        config = self.config
        if self.is_latest:
            platform.apply_config_platform_defaults(config)
        platform.check_and_update_config(config)
        return {
            "cudagraph_mode": config.compilation_config.cudagraph_mode.name,
            "worker_cls": config.parallel_config.worker_cls,
            "custom_ops": config.compilation_config.custom_ops,
        } | ({} if self.is_latest else {"block_size": config.cache_config.block_size})
