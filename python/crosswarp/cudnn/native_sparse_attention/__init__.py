"""Native sparse attention, forward only."""

from .compression import CompressionAttention, compression_attention_wrapper
from .selection import SelectionAttention, selection_attention_wrapper
from .sliding_window_attention import SlidingWindowAttention, sliding_window_attention_wrapper
from .top_k import TopKReduction, topk_reduction_wrapper

__all__ = ["NSA"]


class NSANamespace:
    CompressionAttention = CompressionAttention
    SelectionAttention = SelectionAttention
    SlidingWindowAttention = SlidingWindowAttention
    TopKReduction = TopKReduction
    compression_attention_wrapper = staticmethod(compression_attention_wrapper)
    selection_attention_wrapper = staticmethod(selection_attention_wrapper)
    sliding_window_attention_wrapper = staticmethod(sliding_window_attention_wrapper)
    topk_reduction_wrapper = staticmethod(topk_reduction_wrapper)


NSA = NSANamespace()
