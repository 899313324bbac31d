"""Random inputs. They favour the values that qualify and those next to them."""

import itertools
import json
from collections.abc import Sequence
from random import Random
from typing import Any

from select_differential.sandbox import Inputs

_FEATURES = ["", ":sramecc+:xnack-"] * 3 + [":sramecc-:xnack-", ":sramecc+:xnack+", ":xnack-"]
_AMD = (
    "803 900 906 908 90a 90c 940 941 942 950 951 1010 1030 1036 1100 1101 1102 1103 1150 1151 1152 "
    "1200 1201 1250 1251 1300" + " 90a 942 950" * 4 + " 1100 1201"
)
_NVIDIA = "35 50 52 53 60 61 62 70 72 75 80 86 87 88 89 90 100 101 103 110 120 121 130"
_PCI_IDS = "74a0 74a1 74a2 74a5 74a9 74b5 74b9 74bd 744c 740f 75a0 150e 1586 7550 7551"
_DEVICE_LISTS = ["", "0", "1", "1,0", "2,0,1", "3,9", " 1, 2", "-1", "0,GPU-12", "0,,1", "0x1"]
_OPERATORS = [sign + name for sign in "+-" for name in ("rms_norm", "quant_fp8", "grouped_topk")]
_OPERATORS += ["all", "none", "+sparse_attn_indexer", "+rms_norm_gated", "-rms_norm_gated"]
_CACHES = ["auto"] * 8 + ["", "float16", "bfloat16", "fp8", "fp8_e4m3", "fp8_e5m2", "fp8_inc"]
_PACKED_CACHES = ["turboquant_k8v4", "ultraquant_4bit", "octave_k3v4", "int8_per_token_head"]
_METHODS = "awq awq gptq gguf fp8 mxfp4 bitsandbytes bitsandbytes inc modelopt ptpc_fp8 marlin AWQ"

_OFTEN_ON = """use_aiter aiter_installed aiter_mla aiter_mha aiter_rmsnorm aiter_linear aiter_moe
    aiter_shared_experts custom_paged_attn flash_attn_installed flash_attn_triton_installed"""
_EITHER = """aiter_unified use_mla prefill_decode aiter_triton_installed triton_awq has_alibi
    unquantized_model"""
_SELDOM_ON = """use_sparse has_sinks encoder_decoder_model has_sliding_window use_mm_prefix
    use_non_causal use_batch_invariant use_kv_connector use_pcp use_dcp use_rswa"""


def _some_of(random: Random, choices: dict[str, Sequence[Any]]) -> Inputs:
    """Leaves a key out now and then, so that the defaults are compared too."""
    return {key: random.choice(each) for key, each in choices.items() if random.random() < 0.75}


def _amd_arch(random: Random) -> str:
    return f"gfx{random.choice(_AMD.split())}{random.choice(_FEATURES)}"


def draw_for_vllm(random: Random, name: str, backends: list[str], is_latest: bool) -> Inputs:
    caches = _CACHES + (_PACKED_CACHES if is_latest else [])
    inputs = _some_of(
        random,
        {
            **dict.fromkeys(_OFTEN_ON.split(), (True, True, True, False)),
            **dict.fromkeys(_EITHER.split(), (True, False)),
            **dict.fromkeys(_SELDOM_ON.split(), (True,) + (False,) * 9),
            "use_per_head_quant_scales": [True] + [False] * 40,
            "selected_backend": [""] * len(backends)
            + backends
            + [b for b in backends if "ROCM" in b],
            "sliding_window": [0] * 8 + [(-1, -1)] * 4 + [-1, 4096, (4095, 0), (0, 0), None],
            "kv_cache_dtype": caches,
            "model_kv_cache_dtype": caches,
            "flash_attn_triton_enable": ["TRUE"] * 6 + ["", "true", "1"],
            "attn_type": ["decoder"] * 12 + ["encoder", "encoder_only", "encoder_decoder"],
            "cudagraph_mode": [
                "NONE",
                "PIECEWISE",
                "FULL",
                "FULL_DECODE_ONLY",
                "FULL_AND_PIECEWISE",
            ],
            "decode_context_parallel_size": [1, 1, 2, 8],
            "prefill_context_parallel_size": [1, 1, 2, 8],
            "worker_cls": ["auto", "my.Worker"],
        },
    )
    takes_no_size = name in ("get_attn_backend_cls", "check_and_update_config")
    inputs |= {
        "arch": _amd_arch(random),
        "dtype": random.choice(["float16", "bfloat16"] * 4 + ["float32", "float8_e4m3fn"]),
        "head_size": random.choice([128] * 9 + [64, 64, 256, 256, 0, 31, 32, 80, 127, 576]),
        "block_size": random.choice(
            [16] * 8 + [32, 32, 1, 1, 1, 8, 17, 64] + [None] * 3 * takes_no_size
        ),
        "gqa_ratio": random.randint(-1, 18),
        "max_seq_len": random.choice([1, 4096, 131071, 131072, 131072, 131073]),
        "custom_ops": random.choices(_OPERATORS, k=random.randint(0, 4)),
        "quant": random.choice(_METHODS.split()),
        "model_arch": random.choice(["LlamaForCausalLM", "MixtralForCausalLM"]),
    }
    if name == "visible_devices":
        inputs |= _some_of(random, {"hip_visible_devices": _DEVICE_LISTS[:4]})
    if name in ("visible_devices", "get_device_name", "device_id_to_physical_device_id"):
        inputs |= _some_of(random, {"cuda_visible_devices": _DEVICE_LISTS})
    return inputs


def draw_machine(random: Random) -> Inputs:
    count = random.randint(1, 4)
    kinds = [("xgmi", True)] * 8 + [("xgmi", False), ("pcie", True), None]
    links = {pair: random.choice(kinds) for pair in itertools.combinations(range(count), 2)}
    return {
        "pci_ids": [int(each, 16) for each in random.choices(_PCI_IDS.split(), k=count)],
        "links": {pair: link for pair, link in links.items() if link},
        "device_id": random.choice([0, 0, 0, 1, 1, 2, 4, -1]),
        "physical_device_ids": random.sample(range(-1, count + 1), random.randint(0, count)),
    }


def saved_machine(inputs: Inputs) -> str:
    """What `crosswarp device --json` would save on the machine of `draw_machine`."""
    gpus = [
        {"vendor": "amd", "arch": "gfx942", "name": f"GPU {index}", "pci_id": hex(pci_id)}
        | {"index": index, "physical_index": index}
        for index, pci_id in enumerate(inputs["pci_ids"])
    ]
    links = [
        {"from": first, "to": second, "kind": kind, "direct": is_direct}
        for (first, second), (kind, is_direct) in inputs["links"].items()
    ]
    return json.dumps({"schema": 1, "gpus": gpus, "links": links})


def draw_for_pytorch(random: Random, is_latest: bool) -> Inputs:
    arch = random.choice([_amd_arch(random), f"sm_{random.choice(_NVIDIA.split())}"])
    versions = "5.0.2 5.1.0 5.10.1 6.2.41134-65d174c3e 6.3.0 6.4.9 6.5.0 6.10.0 7.0.0 7.13.1 7.14.0"
    inputs = _some_of(
        random,
        {
            "available": [True] * 7 + [False],
            "windows": [False, False, True],
            "cudnn_version": [0, 8907, 89999, 90000, 90100],
            "rocm_version": versions.split(),
            "cuda_version": ["12.6", "12.9", "13.0", "13.2"],
            "device_count": [1, 2, 8],
            "aotriton_experimental": [True, False],
            "test_with_rocm": [True] * 5 + [is_latest],
        },
    )
    if random.random() < 0.2:
        inputs["arch_override"] = _amd_arch(random)
    return inputs | {
        "arch": arch,
        "matching_arch": random.choice([arch, _amd_arch(random)]),
        "arch_list": [f"gfx{part}" for part in random.sample(_AMD.split(), random.randint(0, 6))],
    }
