"""Attention to a band of keys around each query."""

from .api import SlidingWindowAttention, sliding_window_attention_wrapper

__all__ = ["SlidingWindowAttention", "sliding_window_attention_wrapper"]
