"""The norms, forward and backward. `epsilon` and `momentum` are scalar tensors."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from . import _enums
from ._nodes import NOT_SET, Nodes, Ports
from ._tensors import tensor
from .datatypes import DataTypeLike

#: Tensors, and None for each result that the arguments leave out.
Results: TypeAlias = list[tensor | Any]
Phase: TypeAlias = _enums.norm_forward_phase

_STATISTICS = ["MEAN", "INV_VARIANCE"]
_GRADIENTS = ["DX", "DSCALE", "DBIAS"]


def _peers(peer_stats: Sequence[tensor]) -> Ports:
    return {f"PEER_STATS_{index}": peer for index, peer in enumerate(peer_stats)}


class Norms(Nodes):
    def _results(
        self, op: str, inputs: Ports, outputs: list[str], compute_data_type: DataTypeLike, name: str
    ) -> Results:
        results = self._add_node(
            op, inputs, outputs, name=name, compute_data_type=compute_data_type
        )
        return list(results.values())

    def _forward(
        self,
        op: str,
        phase: Phase,
        operands: list[tensor | None],
        compute_data_type: DataTypeLike,
        name: str,
    ) -> Results:
        inputs = dict(zip(["X", "SCALE", "BIAS", "EPSILON"], operands, strict=True))
        ports = ["Y", "INV_VARIANCE"] if op == "RMSNORM" else ["Y", *_STATISTICS]
        results = self._add_node(
            op,
            inputs,
            ports if phase is Phase.TRAINING else ["Y"],
            {"phase": Phase._name_of(phase, "norm_forward_phase")},
            name=name,
            compute_data_type=compute_data_type,
        )
        return [results.get(port) for port in ports]

    def _backward(
        self,
        op: str,
        operands: list[tensor | None],
        compute_data_type: DataTypeLike,
        name: str,
        peer_stats: Sequence[tensor] = (),
    ) -> Results:
        inputs = dict(zip(["DY", "X", "SCALE", *_STATISTICS], operands, strict=True))
        inputs.update(_peers(peer_stats))
        return self._results(op, inputs, _GRADIENTS, compute_data_type, name)

    def layernorm(
        self,
        norm_forward_phase: Phase,
        input: tensor,
        scale: tensor,
        bias: tensor,
        epsilon: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        """Returns y, mean and inv_variance, over the axes where `scale` is not 1."""
        operands: list[tensor | None] = [input, scale, bias, epsilon]
        return self._forward("LAYERNORM", norm_forward_phase, operands, compute_data_type, name)

    def rmsnorm(
        self,
        norm_forward_phase: Phase,
        input: tensor,
        scale: tensor,
        bias: tensor | None = None,
        epsilon: tensor | None = None,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        """Returns y and inv_variance. `epsilon` is required."""
        operands = [input, scale, bias, epsilon]
        return self._forward("RMSNORM", norm_forward_phase, operands, compute_data_type, name)

    def adalayernorm(
        self,
        norm_forward_phase: Phase,
        input: tensor,
        scale: tensor,
        bias: tensor | None = None,
        epsilon: tensor | None = None,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        """As `layernorm`, with a scale and a bias for each batch. `epsilon` is required."""
        operands = [input, scale, bias, epsilon]
        return self._forward("ADALAYERNORM", norm_forward_phase, operands, compute_data_type, name)

    def instancenorm(
        self,
        norm_forward_phase: Phase,
        input: tensor,
        scale: tensor,
        bias: tensor,
        epsilon: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        """Returns y, mean and inv_variance, over the spatial axes."""
        operands: list[tensor | None] = [input, scale, bias, epsilon]
        return self._forward("INSTANCENORM", norm_forward_phase, operands, compute_data_type, name)

    def batchnorm(
        self,
        input: tensor,
        scale: tensor,
        bias: tensor,
        in_running_mean: tensor | None,
        in_running_var: tensor | None,
        epsilon: tensor,
        momentum: tensor | None,
        peer_stats: Sequence[tensor] = (),
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        """Returns y, mean, inv_variance, and the next running mean and variance."""
        running = {
            "PREV_RUNNING_MEAN": in_running_mean,
            "PREV_RUNNING_VAR": in_running_var,
            "MOMENTUM": momentum,
        }
        inputs = {
            "X": input,
            "SCALE": scale,
            "BIAS": bias,
            "EPSILON": epsilon,
            **_peers(peer_stats),
        }
        outputs = ["Y", *_STATISTICS]
        if None in running.values():
            return [
                *self._results("BATCHNORM", inputs, outputs, compute_data_type, name),
                None,
                None,
            ]
        outputs += ["NEXT_RUNNING_MEAN", "NEXT_RUNNING_VAR"]
        return self._results("BATCHNORM", inputs | running, outputs, compute_data_type, name)

    def batchnorm_inference(
        self,
        input: tensor,
        mean: tensor,
        inv_variance: tensor,
        scale: tensor,
        bias: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        inputs = {
            "X": input,
            "MEAN": mean,
            "INV_VARIANCE": inv_variance,
            "SCALE": scale,
            "BIAS": bias,
        }
        return self._apply("BATCHNORM_INFERENCE", inputs, "Y", {}, compute_data_type, name)

    def genstats(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> Results:
        """Returns each channel's sum, and its sum of squares."""
        sums, squares = self._results(
            "GENSTATS", {"X": input}, ["SUM", "SQ_SUM"], compute_data_type, name
        )
        node = sums.get_name().removesuffix("::SUM")
        return [sums.set_name(f"{node}_sum_output"), squares.set_name(f"{node}_sq_sum_output")]

    def layernorm_backward(
        self,
        grad: tensor,
        input: tensor,
        scale: tensor,
        mean: tensor,
        inv_variance: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        """Returns dx, dscale and dbias, as each backward norm does."""
        return self._backward(
            "LAYERNORM_BACKWARD", [grad, input, scale, mean, inv_variance], compute_data_type, name
        )

    def adalayernorm_backward(
        self,
        grad: tensor,
        input: tensor,
        scale: tensor,
        mean: tensor,
        inv_variance: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        return self._backward(
            "ADALAYERNORM_BACKWARD",
            [grad, input, scale, mean, inv_variance],
            compute_data_type,
            name,
        )

    def instancenorm_backward(
        self,
        grad: tensor,
        input: tensor,
        scale: tensor,
        mean: tensor | None = None,
        inv_variance: tensor | None = None,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        return self._backward(
            "INSTANCENORM_BACKWARD",
            [grad, input, scale, mean, inv_variance],
            compute_data_type,
            name,
        )

    def batchnorm_backward(
        self,
        grad: tensor,
        input: tensor,
        scale: tensor,
        mean: tensor,
        inv_variance: tensor,
        peer_stats: Sequence[tensor] = (),
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        return self._backward(
            "BATCHNORM_BACKWARD",
            [grad, input, scale, mean, inv_variance],
            compute_data_type,
            name,
            peer_stats,
        )

    def rmsnorm_backward(
        self,
        grad: tensor,
        input: tensor,
        scale: tensor,
        inv_variance: tensor,
        has_dbias: bool,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> Results:
        """Returns dx, dscale, and dbias or None."""
        inputs = {"DY": grad, "X": input, "SCALE": scale, "INV_VARIANCE": inv_variance}
        outputs = _GRADIENTS if has_dbias else _GRADIENTS[:2]
        results = self._results("RMSNORM_BACKWARD", inputs, outputs, compute_data_type, name)
        for result in results[1:]:  # The frontend names these two "Dscale" and "Dbias".
            node, _, port = result.get_name().rpartition("::")
            result.set_name(f"{node}::{port.capitalize()}")
        return results if has_dbias else [*results, None]
