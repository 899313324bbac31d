"""vLLM's rules in the profile `pinned`, row by row."""

import pytest
from rule_checks import GFX1, GFX11, GFX94, RDNA4, ask, outcome, true_on

AITER = "aiter_installed=1 use_aiter=1"
TRITON_FLASH = "flash_attn_installed=1 flash_attn_triton_installed=1 flash_attn_triton_enable=TRUE"
LAYER = "dtype=float16 head_size=128 block_size=16 gqa_ratio=4 max_seq_len=131072"


@pytest.mark.parametrize(
    ("rule", "archs"),
    [
        ("on_gfx9", "gfx90a gfx942 gfx950"),
        ("on_mi3xx", "gfx942 gfx950"),
        ("on_gfx942", "gfx942"),
        ("on_gfx950", "gfx950"),
        ("on_gfx1x", f"{GFX11} {RDNA4} gfx1250"),
        ("is_navi", GFX1),
        ("supports_fp8", f"{GFX94} gfx950 {RDNA4} gfx1250"),
        ("supports_mx", "gfx950"),
        ("use_custom_allreduce", f"{GFX94} gfx950"),
        ("is_fp8_fnuz", GFX94),
    ],
)
def test_predicates(rule, archs):
    assert true_on(rule) == archs


def test_fp8_type_is_given_even_without_fp8():
    types = [outcome("fp8-dtype", f"arch={arch}") for arch in ("gfx940", "gfx950", "gfx90a")]
    assert types == ["float8_e4m3fnuz", "float8_e4m3fn", "float8_e4m3fn"]


def test_aiter_needs_the_package_the_variable_and_gfx9():
    assert true_on("aiter-enabled", AITER) == "gfx90a gfx942 gfx950"
    assert (
        true_on("aiter-enabled", "use_aiter=1")
        == true_on("aiter-enabled", "aiter_installed=1")
        == ""
    )


@pytest.mark.parametrize(
    ("change", "on_gfx9", "on_gfx1x"),
    [
        ("dtype=bfloat16", True, True),
        ("dtype=float32", False, False),
        ("max_seq_len=131073", False, False),
        ("sliding_window=-1,-1", True, True),
        ("sliding_window=-1", False, False),
        ("sliding_window=0,0", False, False),
        ("sliding_window=None", False, False),
        ("has_sinks=true", False, False),
        ("custom_paged_attn=false", False, False),
        ("head_size=64", True, False),
        ("head_size=96", False, False),
        ("block_size=32", True, False),
        ("block_size=8", False, False),
        ("gqa_ratio=0", False, False),
        ("gqa_ratio=1", True, False),
        ("gqa_ratio=2", True, False),
        ("gqa_ratio=3", True, True),
        ("gqa_ratio=16", True, True),
        ("gqa_ratio=17", False, False),
        ("has_alibi=true", True, False),
        ("kv_cache_dtype=fp8", True, False),
        ("kv_cache_dtype=", True, False),
    ],
)
def test_paged_attention(change, on_gfx9, on_gfx1x):
    expected = ["gfx90a gfx942 gfx950"] * on_gfx9 + [f"{GFX11} {RDNA4} gfx1250"] * on_gfx1x
    assert true_on("paged-attention", f"{LAYER} {change}") == " ".join(expected)


def test_changes_follow_through_to_the_limits_of_another_gpu():
    decision = ask("paged-attention", f"{LAYER} arch=gfx1030 head_size=64 has_sinks=true")
    assert decision.changes == {"arch": "gfx950", "has_sinks": "false"}
    assert len(decision.why) == 3


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("use_sparse=1 kv_cache_dtype=fp8_e4m3", ValueError),
        ("use_sparse=1", AssertionError),
        ("use_sparse=1 block_size=1 selected_backend=FLASH_ATTN", "ROCM_AITER_MLA_SPARSE"),
        (f"use_mla=1 {AITER}", "ROCM_AITER_MLA"),
        (f"use_mla=1 {AITER} aiter_mla=0", "TRITON_MLA"),
        ("use_mla=1 use_aiter=1 block_size=None", "TRITON_MLA"),
        ("use_mla=1 block_size=1 arch=gfx1030", "ROCM_AITER_MLA"),
        ("use_mla=1 selected_backend=TRITON_MLA", "TRITON_MLA"),
        ("use_mla=1 selected_backend=TRITON_MLA block_size=1", ValueError),
        ("use_mla=1 selected_backend=ROCM_AITER_MLA arch=gfx900", "ROCM_AITER_MLA"),
        ("use_mla=1 selected_backend=ROCM_AITER_TRITON_MLA", "ROCM_AITER_TRITON_MLA"),
        ("use_mla=1 selected_backend=TRITON_ATTN", ValueError),
        *[
            (f"selected_backend={name} arch=gfx900", name)
            for name in ("FLEX_ATTENTION", "TRITON_ATTN", "ROCM_ATTN", "ROCM_AITER_UNIFIED_ATTN")
        ],
        ("selected_backend=ROCM_AITER_FA", "ROCM_AITER_FA"),
        ("selected_backend=ROCM_AITER_FA arch=gfx940", ValueError),
        ("selected_backend=FLASH_ATTN", RuntimeError),
        ("selected_backend=TRITON_MLA", RuntimeError),
        ("use_aiter=1 aiter_unified=1 arch=gfx1030", "ROCM_AITER_UNIFIED_ATTN"),
        ("use_aiter=1 prefill_decode=1", "ROCM_AITER_FA"),
        ("use_aiter=1 aiter_mha=0 prefill_decode=1", "ROCM_ATTN"),
        ("use_aiter=1 arch=gfx1100", "TRITON_ATTN"),
        ("aiter_unified=1", "TRITON_ATTN"),
    ],
)
def test_attention_backend(words, expected):
    assert outcome("attention-backend", f"arch=gfx942 block_size=16 {words}") == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("selected_backend=ROCM_AITER_FA arch=gfx900", "ROCM_AITER_FA"),
        ("selected_backend=TRITON_ATTN", AssertionError),
        (f"{AITER} dtype=float32 aiter_mha=0", "ROCM_AITER_FA"),
        ("flash_attn_installed=1 head_size=7", "FLASH_ATTN"),
        ("flash_attn_installed=1 dtype=float32", "TORCH_SDPA"),
        (f"arch=gfx1100 {TRITON_FLASH}", "FLASH_ATTN"),
        (f"arch=gfx1100 {TRITON_FLASH} flash_attn_triton_enable=true", "TORCH_SDPA"),
        (f"arch=gfx1100 {TRITON_FLASH} flash_attn_installed=0", "TORCH_SDPA"),
        (f"arch=gfx1030 {TRITON_FLASH} {AITER}", "TORCH_SDPA"),
    ],
)
def test_vit_backend(words, expected):
    assert outcome("vit-backend", f"arch=gfx942 dtype=bfloat16 {words}") == expected


def test_choice_says_why_each_earlier_backend_was_passed_over():
    why = ask("attention-backend", "arch=gfx942 use_aiter=1 aiter_mha=0").why
    assert "not ROCM_AITER_FA: aiter_mha is false; true would qualify" in why


def test_misspelt_quantization_method_is_offered_its_spelling():
    assert ask("verify-quantization", "arch=gfx942 quant=gtpq").changes == {"quant": "gptq"}


@pytest.mark.parametrize(
    ("rule", "quirk", "sound", "warning"),
    [
        ("on_gfx9", "arch=gfx908", "arch=gfx906", "gfx908 is CDNA"),
        ("is_navi", "arch=gfx1250", "arch=gfx1201", "gfx1250 is CDNA 5"),
        ("supports-mx", "arch=gfx1250", "arch=gfx950", "has mx"),
        ("supports-fp8", "arch=H100", "arch=MI300X", "does not use its ROCm rules"),
        ("fp8-dtype", "arch=gfx90a", "arch=gfx950", "has no fp8"),
        ("supports-dtype", "dtype=bf16 arch=gfx906", "dtype=bf16 arch=gfx908", "has no bf16"),
        ("supported-quantization", "arch=gfx908", "arch=gfx1100", "64 lanes"),
        ("paged-attention", f"{LAYER} arch=gfx1250", f"{LAYER} arch=gfx1201", "CDNA 5"),
        ("attention-backend", "arch=gfx942 use_aiter=1", f"arch=gfx942 {AITER}", "needs AITER"),
        ("vit-backend", f"arch=gfx942 {AITER} dtype=float", "arch=gfx942 dtype=float", "float32"),
    ],
)
def test_quirk_is_warned_of(rule, quirk, sound, warning):
    assert warning in ask(rule, quirk).warnings[0]
    assert ask(rule, sound).warnings == []
