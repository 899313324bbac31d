"""A block-scaled GEMM for each expert, with SwiGLU."""

from .api import GroupedGemmSwigluSm100, grouped_gemm_swiglu_wrapper_sm100

__all__ = ["GroupedGemmSwigluSm100", "grouped_gemm_swiglu_wrapper_sm100"]
