"""Short ways to ask a rule."""

import pytest

select = pytest.importorskip("crosswarp.select")


def ask(rule, words="", **options):
    return select(rule, dict(word.split("=", 1) for word in words.split()), **options)


def outcome(rule, words="", **options):
    """The value, or the type of the exception."""
    decision = ask(rule, words, **options)
    return type(decision.error) if decision.error else decision.value


def true_on(rule, words="", **options):
    """The architectures of the database, with their usual features, on which `rule` is true."""
    inputs = dict(word.split("=", 1) for word in words.split())
    return " ".join(arch for arch, each in select.matrix(rule, inputs, **options).items() if each)


GCN = "gfx900 gfx902 gfx904 gfx906"
GFX9 = f"{GCN} gfx908 gfx909 gfx90a gfx90c gfx940 gfx941 gfx942 gfx950"
GFX94 = "gfx940 gfx941 gfx942"
GFX101 = "gfx1010 gfx1011 gfx1012 gfx1013"
GFX10 = f"{GFX101} gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"
GFX11 = "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"
RDNA4 = "gfx1200 gfx1201"
GFX1 = f"{GFX10} {GFX11} {RDNA4} gfx1250"
BLACKWELL = "sm_100 sm_101 sm_103 sm_110 sm_120 sm_121"
FROM_SM80 = f"sm_80 sm_86 sm_87 sm_88 sm_89 sm_90 {BLACKWELL}"
FROM_SM53 = f"sm_53 sm_60 sm_61 sm_62 sm_70 sm_72 sm_75 {FROM_SM80}"
NVIDIA = f"sm_50 sm_52 {FROM_SM53}"
AMD = f"{GFX9} {GFX1}"
