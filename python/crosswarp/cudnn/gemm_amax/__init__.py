"""A block-scaled GEMM, and the largest magnitude of its result."""

from .api import GemmAmaxSm100, gemm_amax_wrapper_sm100

__all__ = ["GemmAmaxSm100", "gemm_amax_wrapper_sm100"]
