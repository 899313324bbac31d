"""Convolution and its gradients.

After its two operands, each takes `padding` or `pre_padding, post_padding`, and then `stride`,
`dilation`, `convolution_mode`, `compute_data_type` and `name`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _enums
from ._nodes import NOT_SET, Nodes, Ports
from ._tensors import integers, tensor
from .datatypes import DataTypeLike


class _Settings(NamedTuple):
    pre_padding: Sequence[int] = ()
    post_padding: Sequence[int] = ()
    stride: Sequence[int] = ()
    dilation: Sequence[int] = ()
    convolution_mode: _enums.convolution_mode = _enums.convolution_mode.CROSS_CORRELATION
    compute_data_type: DataTypeLike = NOT_SET
    name: str = ""


def _with_one_padding(padding: Sequence[int] = (), *rest: Any, **keywords: Any) -> _Settings:
    return _Settings(padding, padding, *rest, **keywords)


def _has_two_paddings(arguments: Sequence[object], keywords: dict[str, Any]) -> bool:
    """Whether the call gives four lists, or names one of the two paddings."""
    if keywords.keys() & {"pre_padding", "post_padding"}:
        return True
    lists = sum(hasattr(value, "__len__") for value in arguments[:4])
    return lists + len(keywords.keys() & {"stride", "dilation"}) > 3


class Convolutions(Nodes):
    def conv_fprop(self, image: tensor, weight: tensor, *arguments: Any, **keywords: Any) -> tensor:
        """conv_fprop(image, weight, padding | pre_padding, post_padding, stride, dilation, ...)

        `image` is [N, C, ...] and `weight` is [K, C / groups, ...].
        """
        return self._convolve("CONV_FPROP", {"X": image, "W": weight}, "Y", arguments, keywords)

    def conv_dgrad(self, loss: tensor, filter: tensor, *arguments: Any, **keywords: Any) -> tensor:
        """The image's gradient, whose dims you set. The other arguments are `conv_fprop`'s."""
        return self._convolve("CONV_DGRAD", {"DY": loss, "W": filter}, "DX", arguments, keywords)

    def conv_wgrad(self, image: tensor, loss: tensor, *arguments: Any, **keywords: Any) -> tensor:
        """The weight's gradient, whose dims you set. The other arguments are `conv_fprop`'s."""
        return self._convolve("CONV_WGRAD", {"X": image, "DY": loss}, "DW", arguments, keywords)

    def _convolve(
        self,
        op: str,
        inputs: Ports,
        output: str,
        arguments: Sequence[Any],
        keywords: dict[str, Any],
    ) -> tensor:
        if unknown := keywords.keys() - {"padding", *_Settings._fields}:
            raise TypeError(f"{op.lower()}() has no keyword {min(unknown)!r}")
        if not _has_two_paddings(arguments, keywords):
            settings = _with_one_padding(*arguments, **keywords)
        elif "padding" in keywords:
            raise TypeError("give either padding, or pre_padding and post_padding")
        else:
            settings = _Settings(*arguments, **keywords)
        attributes: dict[str, object] = {
            key: integers(getattr(settings, key), key) for key in _Settings._fields[:4]
        }
        attributes["mode"] = _enums.convolution_mode._name_of(
            settings.convolution_mode, "convolution_mode"
        )
        return self._apply(
            op, inputs, output, attributes, settings.compute_data_type, settings.name
        )
