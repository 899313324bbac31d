"""The blocks of keys that each query attends to most."""

from .api import TopKReduction, topk_reduction_wrapper

__all__ = ["TopKReduction", "topk_reduction_wrapper"]
