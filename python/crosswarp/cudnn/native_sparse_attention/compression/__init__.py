"""Causal attention to compressed keys."""

from .api import CompressionAttention, compression_attention_wrapper

__all__ = ["CompressionAttention", "compression_attention_wrapper"]
