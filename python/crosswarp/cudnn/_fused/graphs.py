"""A graph whose buffers are known by the names of a fused API's arrays."""

import array
from collections.abc import Iterable, Mapping

from .._enums import data_type, tensor_reordering
from .._pygraph import pygraph
from .._tensors import tensor
from .samples import Sample


class FusedGraph:
    def __init__(self, samples: Iterable[Sample]) -> None:
        self.graph = pygraph("fused", data_type.FLOAT, data_type.FLOAT, data_type.FLOAT)
        self.samples = {sample.name: sample for sample in samples}
        self._arrays: list[tuple[str, tensor]] = []
        self._scalars: list[tuple[str, tensor]] = []

    def __contains__(self, name: str) -> bool:
        return name in self.samples

    def __getitem__(self, name: str) -> Sample:
        if name not in self.samples:
            raise ValueError(f"tensor '{name}' is None, and these arguments need it: give an array")
        return self.samples[name]

    def declare(self, view: Sample) -> tensor:
        """A tensor over the array of that name."""
        # An axis of one element may come with any stride.
        span = max(dim * stride for dim, stride in zip(view.dims, view.strides, strict=True))
        strides = [
            stride if dim > 1 else 1 if axis == len(view.dims) - 1 else max(span, 1)
            for axis, (dim, stride) in enumerate(zip(view.dims, view.strides, strict=True))
        ]
        return self._bind(view._replace(strides=tuple(strides)))

    def declare_scales(self, view: Sample) -> tensor:
        return self._bind(view).set_reordering_type(tensor_reordering.F8_128x4)

    def scalar(self, name: str, rank: int = 1) -> tensor:
        """A float that each run gives."""
        made = self.graph.tensor([1] * rank, [1] * rank, is_pass_by_value=True, name=name)
        self._scalars.append((name, made))
        return made

    def apply(self, mode: str, *inputs: tensor, into: tensor | None = None) -> tensor:
        """A pointwise operation."""
        ports = {f"IN_{place}": operand for place, operand in enumerate(inputs)}
        result = into or tensor().set_is_virtual(True)
        self.graph._add_node("POINTWISE", ports, {"OUT_0": result}, {"mode": mode})
        return result

    def unrounded(self, view: Sample) -> tensor:
        """Floats for a node to write, which are then stored in that array."""
        stored = self.declare(view)
        if view.type is data_type.FLOAT:
            return stored
        floats = tensor().set_is_virtual(True).set_name(f"unrounded {view.name}")
        self.apply("IDENTITY", floats, into=stored)
        return floats

    def raise_to(self, view: Sample, maxima: tensor) -> None:
        """As upstream's atomic maximum does, this never lowers what the array holds."""
        self.apply("MAX", self.declare(view), maxima, into=self.declare(view))

    def run(self, arrays: Mapping[str, object], scalars: Mapping[str, float], stream: int) -> None:
        buffers: dict[tensor | int | None, object] = {}
        for name, bound in self._arrays:
            if arrays.get(name) is None:
                raise ValueError(f"tensor '{name}' is None, but it had a sample: give an array")
            buffers[bound] = arrays[name]
        for name, bound in self._scalars:
            buffers[bound] = array.array("f", [scalars[name]])
        self.graph._graph.execute(buffers, None, stream, None, [])

    def _bind(self, view: Sample) -> tensor:
        made = self.graph.tensor(view.dims, view.strides, view.type, name=view.name)
        self._arrays.append((view.name, made))
        return made
