"""Stand-ins for the pieces of `cuda.bindings` and CuTe with which the fused APIs' tests build their
inputs and expected values. They use torch alone, and nothing of the engine under test.
"""

import importlib
import math
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import crosswarp.cudnn.datatypes

torch: Any = importlib.import_module("torch")


class Tensor:
    """A CuTe tensor over a torch tensor's memory.

    A mode is one axis or a group of them, of which the first counts fastest. A loop over a tensor
    takes one step here, with all the indices at once.
    """

    def __init__(self, array: Any, modes: list[list[int]] | None = None) -> None:
        self.array = array
        self.modes = modes or [[size] for size in array.shape]
        self.element_type = array.dtype
        self.layout = self

    def mark_layout_dynamic(self, leading_dim: int | None = None) -> "Tensor":
        return self

    def get_hier_coord(self, index: Any) -> tuple[Any, ...]:
        return tuple(split_index(index, [math.prod(mode) for mode in self.modes]))

    def axes_of(self, coordinate: tuple[Any, ...]) -> tuple[Any, ...]:
        pairs = zip(coordinate, self.modes, strict=True)
        return tuple(part for index, mode in pairs for part in split_index(index, mode))

    def __getitem__(self, coordinate: tuple[Any, ...]) -> Any:
        return self.array[self.axes_of(coordinate)]

    def __setitem__(self, coordinate: tuple[Any, ...], values: Any) -> None:
        self.array[self.axes_of(coordinate)] = values


def split_index(index: Any, sizes: list[int]) -> Iterator[Any]:
    for size in sizes:
        yield index % size
        index = index // size


def group_modes(tensor: Tensor, begin: int, end: int) -> Tensor:
    group = [size for mode in tensor.modes[begin:end] for size in mode]
    return Tensor(tensor.array, [*tensor.modes[:begin], group, *tensor.modes[end:]])


def convert(source: Tensor, target: Tensor) -> None:
    """As NVIDIA's conversions do, it saturates, and rounds up to E8M0."""
    values = source.array.view(source.element_type).float()
    if target.element_type is torch.float8_e8m0fnu:
        fraction, exponent = torch.frexp(values.double().clamp(2.0**-127, 2.0**127))
        target.array.copy_(exponent - (fraction == 0.5).int() + 127)
        return
    limit = torch.finfo(target.element_type).max
    target.array.view(target.element_type).copy_(values.clamp(-limit, limit))


def unchanged(value: Callable[..., None]) -> Callable[..., None]:
    return value


MODULES: dict[str, dict[str, Any]] = {
    "cuda": {},
    "cuda.bindings": {},
    "cuda.bindings.driver": {"CUstream": int},
    "cutlass": {"range": lambda count: [torch.arange(count)]},
    "cutlass.cute": {
        "Tensor": Tensor,
        "group_modes": group_modes,
        "jit": unchanged,
        "size": lambda tensor: tensor.array.numel(),
    },
    "cutlass.cute.runtime": {"from_dlpack": lambda array, assumed_align=None: Tensor(array)},
    "cutlass.cute.testing": {"convert": convert},
}


def install() -> None:
    for name, members in MODULES.items():
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(members)
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
    # The stand-ins know each type by its torch dtype.
    vars(crosswarp.cudnn.datatypes)["_convert_to_cutlass_data_type"] = unchanged
