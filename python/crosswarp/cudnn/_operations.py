"""Reduction, matrix multiplication, changes of shape, and block scales."""

import builtins
from collections.abc import Sequence

from ._enums import data_type, moe_grouped_matmul_mode, reduction_mode
from ._nodes import NOT_SET, Nodes, real
from ._tensors import integer, integers, tensor
from .datatypes import DataTypeLike

_TO_THE_END = 2**63 - 1


def _bounds(part: object) -> tuple[int, int]:
    """Validation resolves negative and open bounds, so they follow a change of shape."""
    if not isinstance(part, slice):
        raise TypeError(f"slices takes one slice for each axis, not {part!r}")
    if part.step not in (None, 1):
        raise ValueError(f"{part} has a step, and only 1 is possible: declare wider strides")
    stop = _TO_THE_END if part.stop is None else integer(part.stop, "a slice's stop")
    return integer(part.start or 0, "a slice's start"), stop


class Operations(Nodes):
    def reduction(
        self,
        input: tensor,
        mode: reduction_mode,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        """Reduces the axes that you set to 1 in the result's dims."""
        attributes = {"mode": reduction_mode._name_of(mode, "mode")}
        return self._apply("REDUCTION", {"X": input}, "Y", attributes, compute_data_type, name)

    def matmul(
        self,
        A: tensor,
        B: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        padding: float = 0.0,
        name: str = "",
    ) -> tensor:
        """[..., M, K] by [..., K, N]. Batch axes of 1 broadcast."""
        attributes = {"padding": real(padding, "padding")}
        return self._apply("MATMUL", {"A": A, "B": B}, "C", attributes, compute_data_type, name)

    def moe_grouped_matmul(
        self,
        token: tensor,
        weight: tensor,
        first_token_offset: tensor,
        token_index: tensor | None = None,
        token_ks: tensor | None = None,
        mode: moe_grouped_matmul_mode = moe_grouped_matmul_mode.NONE,
        compute_data_type: DataTypeLike = data_type.FLOAT,
        top_k: int = 0,
        name: str = "",
    ) -> tensor:
        """Multiplies each group of rows of `token`, [1, T, K], by one weight of [E, K, N]."""
        inputs = {
            "Token": token,
            "Weight": weight,
            "FirstTokenOffset": first_token_offset,
            "TokenIndex": token_index,
            "TokenKs": token_ks,
        }
        attributes = {"mode": moe_grouped_matmul_mode._name_of(mode, "mode"), "top_k": top_k}
        return self._apply(
            "MOE_GROUPED_MATMUL", inputs, "Output", attributes, compute_data_type, name
        )

    def reshape(self, input: tensor, name: str = "") -> tensor:
        """Views the same memory under the dims and strides that you set on the result."""
        return self._apply("RESHAPE", {"X": input}, "Y", {}, NOT_SET, name)

    def slice(
        self,
        input: tensor,
        slices: Sequence[builtins.slice] = (),
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        """Takes one slice for each axis. The result keeps the input's strides."""
        bounds = [_bounds(part) for part in slices]
        attributes = {
            "starts": [start for start, _ in bounds],
            "stops": [stop for _, stop in bounds],
            "clamps": True,
        }
        return self._apply("SLICE", {"X": input}, "Y", attributes, compute_data_type, name)

    def block_scale_quantize(
        self,
        input: tensor,
        block_size: int,
        axis: int | None = None,
        transpose: bool = False,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> list[tensor]:
        """Returns the quantized values, and a scale for each block along `axis`."""
        attributes = {
            "block_size": integer(block_size, "block_size"),
            "axis": axis,
            "transpose": bool(transpose),
        }
        results = self._add_node(
            "BLOCK_SCALE_QUANTIZE",
            {"X": input},
            ["Y", "scale"],
            attributes,
            name=name,
            compute_data_type=compute_data_type,
        )
        return list(results.values())

    def block_scale_dequantize(
        self,
        input: tensor,
        descale: tensor,
        block_size: Sequence[int],
        is_negative_scale: bool = False,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        """Multiplies each block by its scale. `block_size` covers the trailing axes."""
        inputs = {"X": input, "scale": descale}
        attributes = {
            "block_size": integers(block_size, "block_size"),
            "is_negative_scale": bool(is_negative_scale),
        }
        return self._apply(
            "BLOCK_SCALE_DEQUANTIZE", inputs, "Y", attributes, compute_data_type, name
        )
