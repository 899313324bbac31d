"""A tensor of a graph: a description, with no memory of its own."""

import json
import operator
from collections.abc import Iterable

from crosswarp import _graph

from ._enums import data_type, tensor_reordering
from .datatypes import DataTypeLike, _library_type

_INT64 = range(-(2**63), 2**63)


def integer(value: object, argument: str) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{argument} takes an integer, not {value!r}")
    if (result := operator.index(value)) not in _INT64:
        raise ValueError(f"{argument} takes a 64-bit integer, not {result}")
    return result


def integers(values: object, argument: str) -> list[int]:
    if not isinstance(values, Iterable):
        raise TypeError(f"{argument} takes a list of integers, not {values!r}")
    return [integer(value, f"each entry of {argument}") for value in values]


def text(value: object, argument: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{argument} takes a string, not {value!r}")
    return value


class tensor(_graph.Tensor):
    """Made by `pygraph.tensor`, `pygraph.tensor_like` and the operations. Setters chain."""

    def get_name(self) -> str:
        return self._name

    def set_name(self, name: str) -> "tensor":
        self._name = text(name, "name")
        return self

    def get_data_type(self) -> data_type:
        return data_type[self._type]

    def set_data_type(self, data_type: DataTypeLike = data_type.NOT_SET) -> "tensor":
        self._type = _library_type(data_type).name
        return self

    _set_data_type = set_data_type

    def get_dim(self) -> list[int]:
        return self._dims

    def set_dim(self, dim: Iterable[int]) -> "tensor":
        self._dims = integers(dim, "dim")
        self._has_inferred_dims = False
        return self

    def get_stride(self) -> list[int]:
        return self._strides

    def set_stride(self, stride: Iterable[int]) -> "tensor":
        """Strides count elements."""
        self._strides = integers(stride, "stride")
        self._has_inferred_strides = False
        return self

    def get_is_virtual(self) -> bool:
        return self._is_virtual

    def set_is_virtual(self, is_virtual: bool) -> "tensor":
        self._is_virtual = bool(is_virtual)
        return self

    def set_output(self, is_output: bool) -> "tensor":
        """A result is virtual, and takes no buffer, until it is made an output."""
        return self.set_is_virtual(not is_output)

    def get_is_pass_by_value(self) -> bool:
        return self._is_pass_by_value

    def set_is_pass_by_value(self, is_pass_by_value: bool) -> "tensor":
        self._is_pass_by_value = bool(is_pass_by_value)
        return self

    def get_uid(self) -> int:
        """0 until the user or `build_operation_graph` gives it one."""
        return self._uid or 0

    def set_uid(self, uid: int) -> "tensor":
        self._uid = integer(uid, "uid")
        return self

    def get_reordering_type(self) -> tensor_reordering:
        return tensor_reordering[self._reordering]

    def set_reordering_type(self, reordering_type: tensor_reordering) -> "tensor":
        self._reordering = tensor_reordering._name_of(reordering_type, "reordering_type")
        return self

    def get_alignment(self) -> int:
        return self._alignment_bytes

    def set_alignment(self, alignment: int) -> "tensor":
        self._alignment_bytes = integer(alignment, "alignment")
        return self

    def get_vector_count(self) -> int:
        return self._vector_count

    def get_vector_dimension(self) -> int:
        return self._vector_dimension

    def set_vector_count_and_dimension(self, vector_count: int, vector_dimension: int) -> "tensor":
        self._vector_count = integer(vector_count, "vector_count")
        self._vector_dimension = integer(vector_dimension, "vector_dimension")
        return self

    def set_ragged_offset(self, ragged_offset: "tensor | None") -> "tensor":
        """Each batch then starts at its entry of `ragged_offset`, which counts elements."""
        if not isinstance(ragged_offset, tensor | None):
            raise TypeError(f"ragged_offset takes a tensor of the graph, not {ragged_offset!r}")
        self._set_ragged_offset(ragged_offset)
        return self

    def __copy__(self) -> "tensor":
        copy = tensor()
        copy._copy_from(self)
        return copy

    def __repr__(self) -> str:
        return json.dumps(
            {
                "name": self._name,
                "data_type": self._type,
                "dim": self._dims,
                "stride": self._strides,
                "is_virtual": self._is_virtual,
                "is_pass_by_value": self._is_pass_by_value,
                "reordering_type": self._reordering,
                "uid": self.get_uid(),
                "uid_assigned": self._uid is not None,
            }
        )
