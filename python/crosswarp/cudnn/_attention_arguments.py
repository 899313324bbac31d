"""Turns the arguments that the attention calls share into a node's ports and attributes.

Arguments that contradict each other raise RuntimeError, as they do in the cuDNN frontend.
"""

from numbers import Real
from typing import Any

from ._enums import diagonal_alignment
from ._nodes import new_results, real
from ._tensors import tensor


class AttentionNode:
    def __init__(self, inputs: dict[str, tensor | None]) -> None:
        self.inputs = inputs
        self.outputs: dict[str, tensor | None] = {}
        self.attributes: dict[str, object] = {}

    def add_results(self, *ports: str) -> None:
        self.outputs.update(new_results(*ports))

    def set_integer(self, attribute: str, value: int | None, argument: str) -> None:
        if value is not None and not hasattr(value, "__index__"):
            raise RuntimeError(f"{argument} takes an integer or None, not {value!r}")
        self.attributes[attribute] = None if value is None else int(value)

    def set_stats(self, is_inference: bool | None, generate_stats: bool | None) -> None:
        if (is_inference is None) == (generate_stats is None):
            raise RuntimeError("give exactly one of generate_stats and is_inference")
        given = generate_stats if is_inference is None else is_inference
        if not isinstance(given, bool):
            raise RuntimeError(f"generate_stats and is_inference take a bool, not {given!r}")
        if generate_stats or is_inference is False:
            self.add_results("Stats")

    def set_scale(self, attn_scale: float | tensor | None) -> None:
        if isinstance(attn_scale, tensor):
            self.inputs["Attn_scale"] = attn_scale
        else:
            self.attributes["attn_scale"] = real(attn_scale, "attn_scale")

    def set_padding(
        self, use_padding_mask: bool, seq_len_q: tensor | None, seq_len_kv: tensor | None
    ) -> None:
        self.attributes["padding_mask"] = bool(use_padding_mask)
        self.inputs.update(SEQ_LEN_Q=seq_len_q, SEQ_LEN_KV=seq_len_kv)

    def set_bias(self, bias: tensor | None, use_alibi_mask: bool) -> None:
        self.inputs["Bias"] = bias
        self.attributes["alibi_mask"] = bool(use_alibi_mask)

    def set_band(
        self,
        use_causal_mask: bool,
        use_causal_mask_bottom_right: bool,
        sliding_window: int | None = None,
        alignment: diagonal_alignment = diagonal_alignment.TOP_LEFT,
        left_bound: int | None = None,
        right_bound: int | None = None,
    ) -> None:
        if sliding_window is not None and left_bound is not None:
            raise RuntimeError("the sliding window is the left bound's older name: give only one")
        if use_causal_mask and use_causal_mask_bottom_right:
            raise RuntimeError("give only one of use_causal_mask and use_causal_mask_bottom_right")
        alignment_name = diagonal_alignment._name_of(alignment, "diagonal_alignment")
        if use_causal_mask or use_causal_mask_bottom_right:
            if right_bound is not None:
                raise RuntimeError("a causal mask is a right bound of 0: give only one of the two")
            alignment_name, right_bound = "TOP_LEFT" if use_causal_mask else "BOTTOM_RIGHT", 0
        self.attributes["diagonal_alignment"] = alignment_name
        left_bound = sliding_window if left_bound is None else left_bound
        self.set_integer("left_bound", left_bound, "the left bound")
        self.set_integer("right_bound", right_bound, "the right bound")

    def set_dropout(self, dropout: tuple[Any, ...] | None, rng_dump: tensor | None = None) -> None:
        if dropout is None:
            return
        match dropout:
            case [Real() as probability, tensor() as seed, tensor() as offset]:
                self.attributes["dropout_probability"] = float(probability)
                self.inputs.update(Seed=seed, Offset=offset)
                self.outputs["RNG_DUMP"] = rng_dump
            case [tensor() as mask, tensor() as scale]:
                self.inputs.update(Dropout_mask=mask, Dropout_scale=scale)
            case [tensor() as mask, tensor() as scale, tensor() as inverse]:
                self.inputs.update(Dropout_mask=mask, Dropout_scale=scale)
                if "dO" in self.inputs:
                    self.inputs["Dropout_scale_inv"] = inverse
            case _:
                raise RuntimeError(
                    "dropout takes (probability, seed, offset) or (mask, scale), with scale_inv "
                    "third in the backward pass; all but the probability are tensors of the graph"
                )

    def set_pages(
        self, k_table: tensor | None, v_table: tensor | None, max_seq_len_kv: int | None
    ) -> None:
        self.inputs.update(Page_table_K=k_table, Page_table_V=v_table)
        self.set_integer("max_seq_len_kv", max_seq_len_kv, "paged_attention_max_seq_len_kv")
