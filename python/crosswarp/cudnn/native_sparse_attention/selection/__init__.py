"""Attention to the blocks of keys that each query lists."""

from .api import SelectionAttention, selection_attention_wrapper

__all__ = ["SelectionAttention", "selection_attention_wrapper"]
