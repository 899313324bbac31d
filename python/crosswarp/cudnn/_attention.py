"""Scaled dot-product attention, forward and backward, with and without FP8 scales."""

from typing import Any, TypeAlias

from . import _enums
from ._attention_arguments import AttentionNode
from ._nodes import NOT_SET, Nodes, ScoreCallback
from ._norms import Results
from ._tensors import tensor
from .datatypes import DataTypeLike

Alignment: TypeAlias = _enums.diagonal_alignment
Implementation: TypeAlias = _enums.attention_implementation


class Attention(Nodes):
    def _attend(
        self,
        op: str,
        node: AttentionNode,
        returned: str,
        compute_data_type: DataTypeLike,
        name: str,
        score_mod: ScoreCallback | None = None,
        score_mod_bprop: ScoreCallback | None = None,
    ) -> Results:
        results = self._add_node(
            op,
            node.inputs,
            node.outputs,
            node.attributes,
            name=name,
            compute_data_type=compute_data_type,
            score_mod=score_mod,
            score_mod_bprop=score_mod_bprop,
        )
        return [results.get(port) for port in returned.split()]

    def sdpa(
        self,
        q: tensor,
        k: tensor,
        v: tensor,
        is_inference: bool | None = None,
        attn_scale: float | tensor | None = None,
        bias: tensor | None = None,
        block_mask: tensor | None = None,
        use_alibi_mask: bool = False,
        use_padding_mask: bool = False,
        seq_len_q: tensor | None = None,
        seq_len_kv: tensor | None = None,
        use_causal_mask: bool = False,
        use_causal_mask_bottom_right: bool = False,
        sliding_window_length: int | None = None,
        diagonal_alignment: Alignment = Alignment.TOP_LEFT,
        diagonal_band_left_bound: int | None = None,
        diagonal_band_right_bound: int | None = None,
        dropout: tuple[Any, ...] | None = None,
        rng_dump: tensor | None = None,
        paged_attention_k_table: tensor | None = None,
        paged_attention_v_table: tensor | None = None,
        paged_attention_max_seq_len_kv: int | None = None,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
        score_mod: ScoreCallback | None = None,
        generate_stats: bool | None = None,
        implementation: Implementation = Implementation.AUTO,
        score_max: tensor | None = None,
        score_sum_exp: tensor | None = None,
        *,
        sink_token: tensor | None = None,
    ) -> Results:
        """Returns O, and Stats or None. Operands are [B, H, S, D]; `attn_scale` defaults to 1."""
        node = AttentionNode(
            {"Q": q, "K": k, "V": v, "Block_mask": block_mask, "SINK_TOKEN": sink_token}
        )
        node.add_results("O")
        node.outputs.update(Max=score_max, Sum_exp=score_sum_exp)
        node.attributes["implementation"] = Implementation._name_of(
            implementation, "implementation"
        )
        node.set_stats(is_inference, generate_stats)
        node.set_scale(attn_scale)
        node.set_bias(bias, use_alibi_mask)
        node.set_padding(use_padding_mask, seq_len_q, seq_len_kv)
        node.set_band(
            use_causal_mask,
            use_causal_mask_bottom_right,
            sliding_window_length,
            diagonal_alignment,
            diagonal_band_left_bound,
            diagonal_band_right_bound,
        )
        node.set_dropout(dropout, rng_dump)
        node.set_pages(
            paged_attention_k_table, paged_attention_v_table, paged_attention_max_seq_len_kv
        )
        return self._attend("SDPA", node, "O Stats", compute_data_type, name, score_mod)

    def sdpa_backward(
        self,
        q: tensor,
        k: tensor,
        v: tensor,
        o: tensor,
        dO: tensor,
        stats: tensor,
        attn_scale: float | tensor | None = None,
        bias: tensor | None = None,
        dBias: tensor | None = None,
        use_alibi_mask: bool = False,
        use_padding_mask: bool = False,
        seq_len_q: tensor | None = None,
        seq_len_kv: tensor | None = None,
        max_total_seq_len_q: int | None = None,
        max_total_seq_len_kv: int | None = None,
        use_causal_mask: bool = False,
        use_causal_mask_bottom_right: bool = False,
        sliding_window_length: int | None = None,
        diagonal_alignment: Alignment = Alignment.TOP_LEFT,
        diagonal_band_left_bound: int | None = None,
        diagonal_band_right_bound: int | None = None,
        dropout: tuple[Any, ...] | None = None,
        rng_dump: tensor | None = None,
        use_deterministic_algorithm: bool = False,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
        *,
        score_mod: ScoreCallback | None = None,
        score_mod_bprop: ScoreCallback | None = None,
        sink_token: tensor | None = None,
        dSink_token: tensor | None = None,
    ) -> Results:
        """Returns dQ, dK and dV. Give it the masks, bias and dropout of the forward pass."""
        node = AttentionNode(
            {"Q": q, "K": k, "V": v, "O": o, "dO": dO, "Stats": stats, "SINK_TOKEN": sink_token}
        )
        node.add_results("dQ", "dK", "dV")
        node.outputs.update(dBias=dBias, DSINK_TOKEN=dSink_token)
        node.attributes["is_deterministic"] = bool(use_deterministic_algorithm)
        node.set_integer("max_total_seq_len_q", max_total_seq_len_q, "max_total_seq_len_q")
        node.set_integer("max_total_seq_len_kv", max_total_seq_len_kv, "max_total_seq_len_kv")
        node.set_scale(attn_scale)
        node.set_bias(bias, use_alibi_mask)
        node.set_padding(use_padding_mask, seq_len_q, seq_len_kv)
        # Unlike its forward call, the frontend's backward one lets a later argument win.
        node.set_band(
            use_causal_mask and not use_causal_mask_bottom_right,
            use_causal_mask_bottom_right,
            sliding_window_length if diagonal_band_left_bound is None else None,
            diagonal_alignment,
            diagonal_band_left_bound,
        )
        if diagonal_band_right_bound is not None:
            node.set_integer("right_bound", diagonal_band_right_bound, "the right bound")
        node.set_dropout(dropout, rng_dump)
        return self._attend(
            "SDPA_BACKWARD", node, "dQ dK dV", compute_data_type, name, score_mod, score_mod_bprop
        )

    scaled_dot_product_flash_attention = sdpa
    scaled_dot_product_flash_attention_backward = sdpa_backward

    def sdpa_fp8(
        self,
        q: tensor,
        k: tensor,
        v: tensor,
        descale_q: tensor,
        descale_k: tensor,
        descale_v: tensor,
        descale_s: tensor,
        scale_s: tensor,
        scale_o: tensor,
        is_inference: bool | None = None,
        attn_scale: float | tensor | None = None,
        bias: tensor | None = None,
        use_alibi_mask: bool = False,
        use_padding_mask: bool = False,
        seq_len_q: tensor | None = None,
        seq_len_kv: tensor | None = None,
        use_causal_mask: bool = False,
        use_causal_mask_bottom_right: bool = False,
        sliding_window: int | None = None,
        diagonal_alignment: Alignment = Alignment.TOP_LEFT,
        left_bound: int | None = None,
        right_bound: int | None = None,
        dropout: tuple[Any, ...] | None = None,
        rng_dump: tensor | None = None,
        paged_attention_k_table: tensor | None = None,
        paged_attention_v_table: tensor | None = None,
        paged_attention_max_seq_len_kv: int | None = None,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
        fn: ScoreCallback | None = None,
        generate_stats: bool | None = None,
        score_max: tensor | None = None,
        score_sum_exp: tensor | None = None,
    ) -> Results:
        """Returns O, Stats or None, amax_s and amax_o."""
        node = AttentionNode({"Q": q, "K": k, "V": v})
        node.inputs.update(Descale_Q=descale_q, Descale_K=descale_k, Descale_V=descale_v)
        node.inputs.update(Descale_S=descale_s, Scale_S=scale_s, Scale_O=scale_o)
        node.add_results("O", "Amax_S", "Amax_O")
        node.outputs.update(Max=score_max, Sum_exp=score_sum_exp)
        node.set_stats(is_inference, generate_stats)
        node.set_scale(attn_scale)
        node.set_bias(bias, use_alibi_mask)
        node.set_padding(use_padding_mask, seq_len_q, seq_len_kv)
        node.set_band(
            use_causal_mask,
            use_causal_mask_bottom_right,
            sliding_window,
            diagonal_alignment,
            left_bound,
            right_bound,
        )
        node.set_dropout(dropout, rng_dump)
        node.set_pages(
            paged_attention_k_table, paged_attention_v_table, paged_attention_max_seq_len_kv
        )
        return self._attend("SDPA", node, "O Stats Amax_S Amax_O", compute_data_type, name, fn)

    def sdpa_fp8_backward(
        self,
        q: tensor,
        k: tensor,
        v: tensor,
        o: tensor,
        dO: tensor,
        stats: tensor,
        descale_q: tensor,
        descale_k: tensor,
        descale_v: tensor,
        descale_o: tensor,
        descale_dO: tensor,
        descale_s: tensor,
        descale_dP: tensor,
        scale_s: tensor,
        scale_dQ: tensor,
        scale_dK: tensor,
        scale_dV: tensor,
        scale_dP: tensor,
        attn_scale: float | tensor | None = None,
        use_padding_mask: bool = False,
        seq_len_q: tensor | None = None,
        seq_len_kv: tensor | None = None,
        use_causal_mask: bool = False,
        use_causal_mask_bottom_right: bool = False,
        use_deterministic_algorithm: bool = False,
        dropout: tuple[Any, ...] | None = None,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        """Returns dQ, dK, dV, amax_dQ, amax_dK, amax_dV and amax_dP."""
        returned = "dQ dK dV Amax_dQ Amax_dK Amax_dV Amax_dP"
        node = AttentionNode({"Q": q, "K": k, "V": v, "O": o, "dO": dO, "Stats": stats})
        node.inputs.update(Descale_Q=descale_q, Descale_K=descale_k, Descale_V=descale_v)
        node.inputs.update(Descale_O=descale_o, Descale_dO=descale_dO, Descale_S=descale_s)
        node.inputs.update(Descale_dP=descale_dP, Scale_S=scale_s, Scale_dP=scale_dP)
        node.inputs.update(Scale_dQ=scale_dQ, Scale_dK=scale_dK, Scale_dV=scale_dV)
        node.add_results(*returned.split())
        node.attributes["is_deterministic"] = bool(use_deterministic_algorithm)
        node.set_scale(attn_scale)
        node.set_padding(use_padding_mask, seq_len_q, seq_len_kv)
        node.set_band(
            use_causal_mask and not use_causal_mask_bottom_right, use_causal_mask_bottom_right
        )
        node.set_dropout(dropout)
        return self._attend("SDPA_BACKWARD", node, returned, compute_data_type, name)
