"""What has changed upstream since the pinned versions."""

import pytest
from crosswarp import Error
from rule_checks import (
    AMD,
    BLACKWELL,
    FROM_SM80,
    GFX9,
    GFX11,
    GFX94,
    NVIDIA,
    RDNA4,
    ask,
    outcome,
    select,
    true_on,
)

AITER = "aiter_installed=1 use_aiter=1"
PAGED = "dtype=half head_size=64 block_size=32 gqa_ratio=1 max_seq_len=1"
ATTENTION = "gfx90a gfx942 gfx950 gfx1100 gfx1201"
EXPERIMENTAL = f"gfx90a gfx942 gfx950 gfx1100 gfx1101 gfx1102 gfx1150 gfx1151 {RDNA4}"


@pytest.mark.parametrize(
    ("rule", "words", "archs"),
    [
        ("on_cdna", "", f"{GFX9} gfx1250"),
        ("on_gfx1x", "", f"{GFX11} {RDNA4}"),
        ("supports-fp8", "", f"{GFX9} {GFX11} {RDNA4} gfx1250"),
        ("supports-mx", "", "gfx950 gfx1250"),
        ("aiter-enabled", AITER, "gfx942 gfx950 gfx1250"),
        ("paged-attention", f"{PAGED} custom_paged_attn=0", f"{GFX9} gfx1250"),
        ("CDNA2OrLater", "", "gfx90a gfx942 gfx950 gfx1250"),
        ("CDNA2OrLater", "arch_override=gfx950:xnack+", f"{NVIDIA} {AMD}"),
        ("CDNA3OrLater", "", "gfx942 gfx950 gfx1250"),
        ("IS_THOR", "cuda_version=12.9", "sm_101"),
        ("IS_THOR", "cuda_version=13.0", "sm_110"),
        ("SM120OrLater", "", f"sm_120 sm_121 {RDNA4} gfx1250"),
        ("IS_SM89", "", "sm_89"),
        ("IS_SM90", "", "sm_90"),
        ("IS_SM100", "", "sm_100"),
        ("IS_SM10X", "", "sm_100 sm_101 sm_103"),
        ("IS_SM12X", "", "sm_120 sm_121"),
        ("PLATFORM_SUPPORTS_FLASH_ATTENTION", "", f"{FROM_SM80} {ATTENTION}"),
        (
            "PLATFORM_SUPPORTS_MEM_EFF_ATTENTION",
            "aotriton_experimental=1",
            f"{NVIDIA} {EXPERIMENTAL}",
        ),
        ("PLATFORM_SUPPORTS_BF16", "available=0", AMD),
        ("PLATFORM_SUPPORTS_MX_GEMM", "rocm_version=6.4", BLACKWELL),
        ("PLATFORM_SUPPORTS_MX_GEMM", "rocm_version=7.2", f"{BLACKWELL} gfx950"),
        ("PLATFORM_SUPPORTS_MX_GEMM", "rocm_version=7.14", f"{BLACKWELL} gfx950 gfx1250"),
        ("is_tf32_supported", "", f"{FROM_SM80} {GFX94} gfx950"),
    ],
)
def test_flags(rule, words, archs):
    assert true_on(rule, words, profile="latest") == archs


@pytest.mark.parametrize(
    ("rule", "words", "expected"),
    [
        ("PLATFORM_SUPPORTS_FLASH_ATTENTION", "", True),
        ("PLATFORM_SUPPORTS_FP8", "arch=gfx1250 rocm_version=7.13", False),
        ("PLATFORM_SUPPORTS_FP8", "arch=gfx1250 rocm_version=7.14", True),
        ("get_device_name", "pci_id=0x150e", "AMD_Radeon_890M"),
        ("get_device_name", "pci_id=0x1586", "AMD_Radeon_8060S"),
        ("get_device_name", "pci_id=0x7550", "AMD_Radeon_RX9070XT"),
        ("get_device_name", "pci_id=0x7551", "AMD_Radeon_R9700"),
        ("get_device_capability", "arch=gfx803", ValueError),
        ("get_cdna_version", "", 3),
        ("get_rdna_version", "arch=gfx1151", 3),
        ("visible-devices", "hip_visible_devices=", None),
        ("visible-devices", "hip_visible_devices= cuda_visible_devices=1", "1"),
        ("visible-devices", "hip_visible_devices=0 cuda_visible_devices=1", ValueError),
        ("vit-backend", "dtype=half selected_backend=TRITON_ATTN", "TRITON_ATTN"),
        ("vit-backend", f"dtype=half {AITER}", "ROCM_AITER_FA"),
        ("vit-backend", f"dtype=float {AITER}", "TORCH_SDPA"),
        ("vit-backend", f"dtype=half {AITER} aiter_mha=0", "TORCH_SDPA"),
        ("vit-backend", "dtype=half arch=gfx908 flash_attn_installed=1", "FLASH_ATTN"),
    ],
)
def test_answers(rule, words, expected):
    assert outcome(rule, f"arch=gfx942 {words}", profile="latest") == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("", "ROCM_ATTN"),
        ("arch=gfx1100", "TRITON_ATTN"),
        ("arch=gfx1201", "TRITON_ATTN"),
        ("arch=gfx1200", "ROCM_ATTN"),
        ("arch=gfx1201 kv_cache_dtype=fp8_e5m2", "ROCM_ATTN"),
        (f"arch=gfx1201 {AITER}", "ROCM_AITER_UNIFIED_ATTN"),
        ("head_size=72", "TRITON_ATTN"),
        ("head_size=16", ValueError),
        ("block_size=8", ValueError),
        (f"has_sinks=1 {AITER}", "ROCM_AITER_FA"),
        ("has_sinks=1 aiter_installed=1", "ROCM_AITER_UNIFIED_ATTN"),
        ("use_mla=1", "TRITON_MLA"),
        (f"use_mla=1 {AITER}", "ROCM_AITER_MLA"),
        ("use_mla=1 use_sparse=1 kv_cache_dtype=fp8", "ROCM_AITER_MLA_SPARSE"),
        ("selected_backend=ROCM_AITER_FA arch=gfx90a", ValueError),
        ("selected_backend=TORCH_SDPA", ValueError),
        ("selected_backend=TRITON_ATTN kv_cache_dtype=turboquant_k8v4", "TURBOQUANT"),
    ],
)
def test_attention_takes_the_first_backend_that_accepts_the_layer(words, expected):
    layer = "arch=gfx942 dtype=bfloat16 head_size=128 block_size=16"
    assert outcome("attention-backend", f"{layer} {words}", profile="latest") == expected


def test_backend_whose_limits_are_unknown_is_not_guessed_at():
    with pytest.raises(Error, match="does not know which layers FLASHINFER accepts"):
        ask("attention-backend", "arch=gfx942 selected_backend=FLASHINFER", profile="latest")


def test_configuration_keeps_full_graphs_for_parallel_decoding():
    words = "arch=gfx942 decode_context_parallel_size=2 unquantized_model=1"
    settings = outcome("update-config", words, profile="latest")
    assert settings["cudagraph_mode"] == "FULL_AND_PIECEWISE"
    assert settings["custom_ops"] == ["+sparse_attn_indexer", "+rms_norm_gated"]


def test_vllm_reads_the_first_gpu_whichever_is_used():
    decision = ask("on_gfx9", "device_id=1", profile="latest", machine="MI300X,gfx1100")
    assert decision.value is True and "first GPU" in decision.warnings[0]


def test_experimental_attention_is_on_unless_the_variable_is_0(monkeypatch):
    rule = "PLATFORM_SUPPORTS_FLASH_ATTENTION"
    for text, expected in (("0", False), ("false", True), ("", True)):
        monkeypatch.setenv("TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL", text)
        inputs = select.environment_inputs(rule, "latest")
        assert select(rule, inputs, arch="gfx1151", profile="latest").value is expected
