"""The activations. A backward one gives `loss` times the derivative at the forward `input`."""

from ._nodes import NOT_SET, real
from ._pointwise import Pointwise
from ._tensors import tensor
from .datatypes import DataTypeLike


def _clips(
    negative_slope: float | None, lower_clip: float | None, upper_clip: float | None
) -> dict[str, float | None]:
    return {
        "relu_lower_clip_slope": real(negative_slope, "negative_slope"),
        "relu_lower_clip": real(lower_clip, "lower_clip"),
        "relu_upper_clip": real(upper_clip, "upper_clip"),
    }


class Activations(Pointwise):
    def relu(
        self,
        input: tensor,
        negative_slope: float | None = None,
        lower_clip: float | None = None,
        upper_clip: float | None = None,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        """Clips to [lower_clip, upper_clip], by default [0, ∞). Below, it has `negative_slope`."""
        clips = _clips(negative_slope, lower_clip, upper_clip)
        return self._pointwise("RELU_FWD", [input], compute_data_type, name, **clips)

    def relu_backward(
        self,
        loss: tensor,
        input: tensor,
        negative_slope: float | None = None,
        lower_clip: float | None = None,
        upper_clip: float | None = None,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        clips = _clips(negative_slope, lower_clip, upper_clip)
        return self._pointwise("RELU_BWD", [loss, input], compute_data_type, name, **clips)

    def leaky_relu(
        self,
        input: tensor,
        negative_slope: float,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self.relu(input, negative_slope, None, None, compute_data_type, name)

    def leaky_relu_backward(
        self,
        loss: tensor,
        input: tensor,
        negative_slope: float,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self.relu_backward(loss, input, negative_slope, None, None, compute_data_type, name)

    def swish(
        self,
        input: tensor,
        swish_beta: float | None = None,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        """input * sigmoid(swish_beta * input). `swish_beta` is 1 by default."""
        beta = real(swish_beta, "swish_beta")
        return self._pointwise("SWISH_FWD", [input], compute_data_type, name, swish_beta=beta)

    def swish_backward(
        self,
        loss: tensor,
        input: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        swish_beta: float | None = None,
        name: str = "",
    ) -> tensor:
        beta = real(swish_beta, "swish_beta")
        return self._pointwise("SWISH_BWD", [loss, input], compute_data_type, name, swish_beta=beta)

    def tanh(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("TANH_FWD", [input], compute_data_type, name)

    def tanh_backward(
        self, loss: tensor, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("TANH_BWD", [loss, input], compute_data_type, name)

    def sigmoid(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("SIGMOID_FWD", [input], compute_data_type, name)

    def sigmoid_backward(
        self, loss: tensor, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("SIGMOID_BWD", [loss, input], compute_data_type, name)

    def elu(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("ELU_FWD", [input], compute_data_type, name)

    def elu_backward(
        self, loss: tensor, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("ELU_BWD", [loss, input], compute_data_type, name)

    def gelu(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        """The exact form, with erf."""
        return self._pointwise("GELU_FWD", [input], compute_data_type, name)

    def gelu_backward(
        self, loss: tensor, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("GELU_BWD", [loss, input], compute_data_type, name)

    def gelu_approx_tanh(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("GELU_APPROX_TANH_FWD", [input], compute_data_type, name)

    def gelu_approx_tanh_backward(
        self, loss: tensor, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("GELU_APPROX_TANH_BWD", [loss, input], compute_data_type, name)

    def softplus(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("SOFTPLUS_FWD", [input], compute_data_type, name)

    def softplus_backward(
        self, loss: tensor, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("SOFTPLUS_BWD", [loss, input], compute_data_type, name)
