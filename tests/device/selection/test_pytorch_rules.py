"""PyTorch's flags in the profile `pinned`, row by row."""

import pytest
from rule_checks import (
    AMD,
    BLACKWELL,
    FROM_SM53,
    FROM_SM80,
    GFX1,
    GFX10,
    GFX94,
    NVIDIA,
    RDNA4,
    ask,
    outcome,
    select,
    true_on,
)

EXACT = "gfx90a:sramecc+:xnack-"


def nvidia_from(first):
    return NVIDIA[NVIDIA.index(first) :]


@pytest.mark.parametrize(
    ("rule", "words", "archs"),
    [
        ("SM53OrLater", "", f"{FROM_SM53} {AMD}"),
        *[
            (f"SM{n}OrLater", "", f"{nvidia_from(f'sm_{n}')} {AMD}")
            for n in (60, 70, 75, 80, 89, 90)
        ],
        ("SM100OrLater", "", f"{BLACKWELL} {GFX1}"),
        ("IS_SM89", "", "sm_89"),
        ("IS_THOR", "", f"sm_101 sm_103 {GFX10}"),
        ("IS_JETSON", "", f"sm_72 sm_87 sm_101 sm_103 {GFX10}"),
        ("CDNA2OrLater", f"arch_override={EXACT}", "gfx90a gfx942"),
        ("GFX90A_Exact", "", "gfx90a"),
        ("GFX90A_Exact", f"arch_override={EXACT}", f"{NVIDIA} {AMD}"),
        ("GFX942_Exact", "", "gfx942"),
        ("GFX942_Exact", f"arch_override={EXACT}", ""),
        ("evaluate_gfx_arch_exact", "matching_arch=gfx1100", "gfx1100"),
        ("PLATFORM_SUPPORTS_FLASH_ATTENTION", "", f"{FROM_SM80} gfx90a gfx942"),
        ("PLATFORM_SUPPORTS_FLASH_ATTENTION", "windows=1", "gfx90a gfx942"),
        ("PLATFORM_SUPPORTS_MEM_EFF_ATTENTION", "", f"{NVIDIA} gfx90a gfx942"),
        ("PLATFORM_SUPPORTS_CUDNN_ATTENTION", "cudnn_version=90000", FROM_SM80),
        ("PLATFORM_SUPPORTS_CUDNN_ATTENTION", "cudnn_version=89999", ""),
        ("PLATFORM_SUPPORTS_FUSED_ATTENTION", "", f"{NVIDIA} gfx90a gfx942"),
        ("PLATFORM_SUPPORTS_FUSED_SDPA", "", NVIDIA),
        ("PLATFORM_SUPPORTS_FUSED_SDPA", "test_with_rocm=0", f"{NVIDIA} {AMD}"),
        ("PLATFORM_SUPPORTS_BF16", "", f"{FROM_SM80} {AMD}"),
        ("PLATFORM_SUPPORTS_MX_GEMM", "", f"{BLACKWELL} {GFX1}"),
        *[
            ("PLATFORM_SUPPORTS_FP8", f"rocm_version={version}", f"{nvidia_from('sm_89')} {archs}")
            for version, archs in [
                ("6.2.41134-65d174c3e", GFX94),
                ("6.3.0", f"{GFX94} {RDNA4}"),
                ("6.5.0", f"{GFX94} gfx950 {RDNA4}"),
                ("6.10.0", f"{GFX94} gfx950 {RDNA4}"),
            ]
        ],
        ("TEST_CUSPARSE_GENERIC", "available=0", NVIDIA),
        ("TEST_HIPSPARSE_GENERIC", "available=0 rocm_version=5.1.0", AMD),
        ("TEST_HIPSPARSE_GENERIC", "rocm_version=5.0.2", ""),
        ("TEST_CUDNN", "", AMD),
        ("TEST_CUDNN", "cudnn_version=8907", f"{NVIDIA} {AMD}"),
        ("TEST_MULTIGPU", "", ""),
        ("TEST_MULTIGPU", "device_count=2", f"{NVIDIA} {AMD}"),
        ("is_tf32_supported", "", FROM_SM80),
    ],
)
def test_flags(rule, words, archs):
    assert true_on(rule, words) == archs


def test_without_a_gpu_only_the_sparse_flag_is_true():
    for rule in select.rules():
        if rule.project == "pytorch":
            words = "matching_arch=gfx942 cudnn_version=90100"
            expected = rule.name == "TEST_CUSPARSE_GENERIC"
            assert outcome(rule.name, words, machine="none") == expected, rule.name
            assert outcome(rule.name, f"{words} arch=sm_101 available=0") == expected, rule.name


def test_cdna2_raises_on_rocm_without_a_gpu():
    assert outcome("CDNA2OrLater", "arch=gfx942 available=0") is RuntimeError


def test_cudnn_version_is_passed_on():
    assert outcome("TEST_CUDNN_VERSION", "arch=H100 cudnn_version=90100") == 90100


def test_bare_name_fails_the_exact_comparison_but_a_product_has_its_features():
    bare = ask("PLATFORM_SUPPORTS_FLASH_ATTENTION", "arch=gfx942")
    assert bare.value is False and "compares the whole name" in bare.warnings[0]
    assert bare.changes == {"arch": "gfx942:sramecc+:xnack-"}
    assert outcome("PLATFORM_SUPPORTS_FLASH_ATTENTION", "arch=MI300X") is True


@pytest.mark.parametrize(
    ("rule", "quirk", "sound", "warning"),
    [
        ("IS_THOR", "gfx1030", "gfx1100", "is an AMD GPU"),
        ("IS_THOR", "sm_103", "sm_101", "not a Thor"),
        ("IS_THOR", "sm_110", "sm_120", "is the Jetson AGX Thor"),
        ("IS_JETSON", "sm_62", "sm_87", "is the Jetson TX2"),
        ("SM90OrLater", "gfx90a", "sm_90", "not on NVIDIA's scale"),
        ("CDNA2OrLater", "gfx950", "gfx908", "is CDNA 4"),
        ("PLATFORM_SUPPORTS_BF16", "gfx1030", "gfx1100", "has no bf16"),
        ("PLATFORM_SUPPORTS_MX_GEMM", "gfx1100", "sm_100", "has no mx"),
        ("is_tf32_supported", "gfx942", "gfx90a", "has tf32"),
    ],
)
def test_quirk_is_warned_of(rule, quirk, sound, warning):
    assert warning in ask(rule, f"arch={quirk}").warnings[0]
    assert ask(rule, f"arch={sound}").warnings == []


def test_gpu_that_passes_by_a_quirk_is_not_offered():
    assert ask("SM100OrLater", "arch=gfx942").changes == {"arch": "sm_100"}
