"""The pointwise operations. Operands broadcast as in numpy."""

from ._nodes import NOT_SET, Nodes
from ._tensors import tensor
from .datatypes import DataTypeLike


class Pointwise(Nodes):
    def _pointwise(
        self,
        mode: str,
        operands: list[tensor],
        compute_data_type: DataTypeLike,
        name: str,
        **attributes: float | None,
    ) -> tensor:
        inputs = {f"IN_{index}": operand for index, operand in enumerate(operands)}
        attributes_and_mode = {"mode": mode, **attributes}
        return self._apply(
            "POINTWISE", inputs, "OUT_0", attributes_and_mode, compute_data_type, name
        )

    def add(
        self, a: tensor, b: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("ADD", [a, b], compute_data_type, name)

    def sub(
        self, a: tensor, b: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("SUB", [a, b], compute_data_type, name)

    def mul(
        self, a: tensor, b: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("MUL", [a, b], compute_data_type, name)

    def div(
        self, a: tensor, b: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("DIV", [a, b], compute_data_type, name)

    def add_square(
        self, a: tensor, b: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        """a + b²"""
        return self._pointwise("ADD_SQUARE", [a, b], compute_data_type, name)

    def logical_and(
        self, a: tensor, b: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("LOGICAL_AND", [a, b], compute_data_type, name)

    def logical_or(
        self, a: tensor, b: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("LOGICAL_OR", [a, b], compute_data_type, name)

    def min(
        self,
        input0: tensor,
        input1: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self._pointwise("MIN", [input0, input1], compute_data_type, name)

    def max(
        self,
        input0: tensor,
        input1: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self._pointwise("MAX", [input0, input1], compute_data_type, name)

    def pow(
        self,
        input0: tensor,
        input1: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self._pointwise("POW", [input0, input1], compute_data_type, name)

    def mod(
        self,
        input0: tensor,
        input1: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        """The remainder with the sign of `input0`, as C's `fmod` gives it."""
        return self._pointwise("MOD", [input0, input1], compute_data_type, name)

    def bias(
        self, input: tensor, bias: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("ADD", [input, bias], compute_data_type, name)

    def scale(
        self,
        input: tensor,
        scale: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self._pointwise("MUL", [input, scale], compute_data_type, name)

    def cmp_eq(
        self,
        input: tensor,
        comparison: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self._pointwise("CMP_EQ", [input, comparison], compute_data_type, name)

    def cmp_neq(
        self,
        input: tensor,
        comparison: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self._pointwise("CMP_NEQ", [input, comparison], compute_data_type, name)

    def cmp_gt(
        self,
        input: tensor,
        comparison: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self._pointwise("CMP_GT", [input, comparison], compute_data_type, name)

    def cmp_ge(
        self,
        input: tensor,
        comparison: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self._pointwise("CMP_GE", [input, comparison], compute_data_type, name)

    def cmp_lt(
        self,
        input: tensor,
        comparison: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self._pointwise("CMP_LT", [input, comparison], compute_data_type, name)

    def cmp_le(
        self,
        input: tensor,
        comparison: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        return self._pointwise("CMP_LE", [input, comparison], compute_data_type, name)

    def binary_select(
        self,
        input0: tensor,
        input1: tensor,
        mask: tensor,
        compute_data_type: DataTypeLike = NOT_SET,
        name: str = "",
    ) -> tensor:
        """`input0` where the mask is true, and `input1` elsewhere."""
        return self._pointwise("BINARY_SELECT", [input0, input1, mask], compute_data_type, name)

    def identity(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("IDENTITY", [input], compute_data_type, name)

    def neg(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("NEG", [input], compute_data_type, name)

    def abs(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("ABS", [input], compute_data_type, name)

    def ceil(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("CEIL", [input], compute_data_type, name)

    def floor(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("FLOOR", [input], compute_data_type, name)

    def sqrt(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("SQRT", [input], compute_data_type, name)

    def rsqrt(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("RSQRT", [input], compute_data_type, name)

    def reciprocal(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("RECIPROCAL", [input], compute_data_type, name)

    def exp(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("EXP", [input], compute_data_type, name)

    def log(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("LOG", [input], compute_data_type, name)

    def erf(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("ERF", [input], compute_data_type, name)

    def sin(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("SIN", [input], compute_data_type, name)

    def cos(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("COS", [input], compute_data_type, name)

    def tan(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("TAN", [input], compute_data_type, name)

    def logical_not(
        self, input: tensor, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        return self._pointwise("LOGICAL_NOT", [input], compute_data_type, name)

    def gen_index(
        self, input: tensor, axis: int, compute_data_type: DataTypeLike = NOT_SET, name: str = ""
    ) -> tensor:
        """Each element's index along `axis`."""
        return self._pointwise("GEN_INDEX", [input], compute_data_type, name, axis=axis)
