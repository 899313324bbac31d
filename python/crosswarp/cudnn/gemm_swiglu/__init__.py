"""A GEMM whose columns are values and gates, and their SwiGLU."""

from .api import GemmSwigluSm100, gemm_swiglu_wrapper_sm100

__all__ = ["GemmSwigluSm100", "gemm_swiglu_wrapper_sm100"]
