"""GEMMs for mixtures of experts."""

from .grouped_gemm_swiglu import GroupedGemmSwigluSm100, grouped_gemm_swiglu_wrapper_sm100

__all__ = ["GroupedGemmSwigluSm100", "grouped_gemm_swiglu_wrapper_sm100"]
