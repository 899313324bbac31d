"""Adds tensors and nodes to a graph. The operations are all written in terms of this."""

import math
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Any, SupportsFloat, TypeAlias

from crosswarp._graph import Graph, Region

from . import _arrays, _enums, _tensors
from .datatypes import DataTypeLike, _library_type

NOT_SET = _enums.data_type.NOT_SET

Tensor: TypeAlias = _tensors.tensor
Ports: TypeAlias = Mapping[str, Tensor | None]
#: Takes the graph and the scores, adds nodes, and returns the new scores.
ScoreCallback: TypeAlias = Callable[[Any, Tensor], Tensor]


def real(value: object, argument: str) -> float | None:
    if value is None:
        return None
    if not isinstance(value, SupportsFloat):
        raise TypeError(f"{argument} takes a number, not {value!r}")
    return float(value)


def _ports_in_use(op: str, ports: Ports) -> dict[str, Tensor]:
    for port, value in ports.items():
        if not isinstance(value, Tensor | None):
            raise TypeError(
                f"port {port} of {op} takes a tensor of the graph, not a {type(value).__name__}: "
                "declare it with tensor() or tensor_like()"
            )
    return {port: value for port, value in ports.items() if value is not None}


def new_results(*ports: str) -> dict[str, Tensor]:
    return {port: Tensor().set_is_virtual(True) for port in ports}


class Nodes:
    _graph: Graph
    _declared: list[Tensor]

    def tensor(
        self,
        dim: Iterable[int],
        stride: Iterable[int],
        data_type: DataTypeLike = NOT_SET,
        is_virtual: bool = False,
        is_pass_by_value: bool = False,
        ragged_offset: Tensor | None = None,
        reordering_type: _enums.tensor_reordering = _enums.tensor_reordering.NONE,
        name: str = "",
        uid: int = -1,
    ) -> Tensor:
        """Declares an input. Strides count elements; an unset type becomes the graph's I/O type."""
        made = Tensor().set_dim(dim).set_stride(stride).set_data_type(data_type).set_name(name)
        made.set_is_virtual(is_virtual).set_is_pass_by_value(is_pass_by_value)
        made.set_ragged_offset(ragged_offset).set_reordering_type(reordering_type)
        self._declared.append(made)
        return made if uid == -1 else made.set_uid(uid)

    _make_tensor = tensor

    def tensor_like(self, input: object, name: str = "") -> Tensor:
        """Declares an input with the dims, strides and type of an array or of another tensor."""
        if isinstance(input, Tensor):
            copy = input.__copy__()
            copy._uid = None
            copy._has_inferred_dims = copy._has_inferred_strides = False
            self._declared.append(copy)
            return copy.set_name(name)
        dims, strides, data_type, _, is_on_host = _arrays.describe_elements(input)
        is_host_scalar = is_on_host and math.prod(dims) == 1
        return self.tensor(
            dims or [1], strides or [1], data_type, is_pass_by_value=is_host_scalar, name=name
        )

    def _constant(self, value: float, data_type: DataTypeLike = _enums.data_type.FLOAT) -> Tensor:
        """A scalar that is part of the graph, and takes no buffer."""
        constant = self.tensor([1], [1], data_type, is_pass_by_value=True)
        constant._set_constant(value)
        return constant

    def _add_node(
        self,
        op: str,
        inputs: Ports,
        outputs: Ports | Iterable[str],
        attributes: Mapping[str, object] | None = None,
        *,
        name: str = "",
        compute_data_type: DataTypeLike = NOT_SET,
        score_mod: ScoreCallback | None = None,
        score_mod_bprop: ScoreCallback | None = None,
    ) -> dict[str, Tensor]:
        """Adds any operation of the IR, and returns its outputs by port.

        `outputs` gives either their tensors, or the ports that get new virtual ones. Ports and
        attributes that are None are left out.
        """
        name = _tensors.text(name, "name")
        read = _ports_in_use(op, inputs)
        written = (
            _ports_in_use(op, outputs) if isinstance(outputs, Mapping) else new_results(*outputs)
        )
        for result in written.values():
            result.set_is_pass_by_value(False)  # `tensor_like` takes any host scalar for an input.
        values = {
            key: value.name if isinstance(value, Enum) else value
            for key, value in (attributes or {}).items()
            if value is not None
        }
        regions = [self._capture(callback, read) for callback in (score_mod, score_mod_bprop)]
        compute_type = _library_type(compute_data_type).name
        self._graph.add(op, name, compute_type, read, written, values, regions[0], regions[1])
        return written

    def _apply(
        self,
        op: str,
        inputs: Ports,
        output: str,
        attributes: Mapping[str, object],
        compute_data_type: DataTypeLike,
        name: str,
    ) -> Tensor:
        """Adds an operation that has one result."""
        return self._add_node(
            op, inputs, [output], attributes, name=name, compute_data_type=compute_data_type
        )[output]

    def _capture(
        self, callback: ScoreCallback | None, inputs: Mapping[str, Tensor]
    ) -> Region | None:
        if callback is None:
            return None
        scores = Tensor().set_is_virtual(True)
        q_dims, k_dims = (inputs[port].get_dim() if port in inputs else [] for port in "QK")
        if len(q_dims) == len(k_dims) == 4 and "Page_table_K" not in inputs:
            scores.set_dim([*q_dims[:3], k_dims[2]])._has_inferred_dims = True

        def call() -> Tensor:
            result = callback(self, scores)
            if not isinstance(result, Tensor):
                raise TypeError(f"a score callback returns the new scores' tensor, not {result!r}")
            return result

        return self._graph.capture(call, scores)
