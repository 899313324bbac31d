"""Makes up inputs that a model accepts, from their names, types and shapes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosswarp import Error
from crosswarp.onnxruntime._runtime import runtime

Arrays = dict[str, NDArray[Any]]
Shapes = Mapping[str, int | Sequence[int]]
"""An input's dims under its name, or a dynamic dim's size under that dim's name."""

# The length of a sequence, and the bound of the integers. Smaller ones fit more models' tables.
_ATTEMPTS = [(128, 100), (8, 100), (128, 2), (8, 2), (8, 1)]
_NUMPY_NAMES = {"float": "float32", "double": "float64"}


def quiet_run_options() -> Any:
    """A failure is raised, so it need not be logged too."""
    options = runtime.RunOptions()
    options.log_severity_level = 4
    return options


def _check_names(inputs: Sequence[Any], shapes: Shapes, given: Arrays) -> None:
    names = [each.name for each in inputs]
    dims = sorted({dim for each in inputs for dim in each.shape or () if isinstance(dim, str)})
    for name in given:
        if name not in names:
            raise Error(f"the model has no input '{name}'", f"choose among {', '.join(names)}")
    for name in shapes:
        if name not in names and name not in dims:
            raise Error(
                f"the model has no input or dynamic dim '{name}'",
                f"choose among {', '.join(names + dims)}",
            )


def _as_dims(shape: int | Sequence[int]) -> list[int]:
    return [shape] if isinstance(shape, int) else list(shape)


def _known_sizes(inputs: Sequence[Any], shapes: Shapes, given: Arrays) -> dict[str, int]:
    """A dim that several inputs share follows from any one of them."""
    sizes = {}
    for each in inputs:
        known = given[each.name].shape if each.name in given else shapes.get(each.name, ())
        for dim, size in zip(each.shape or (), _as_dims(known), strict=False):
            if isinstance(dim, str):
                sizes[dim] = size
    for name in shapes.keys() - {each.name for each in inputs}:
        if len(dims := _as_dims(shapes[name])) != 1:
            raise Error(f"'{name}' is one dim, and was given {len(dims)}", "give it one size")
        sizes[name] = dims[0]
    return sizes


def _size_of(dim: str, axis: int, rank: int, sizes: Mapping[str, int], length: int) -> int:
    if dim in sizes:
        return sizes[dim]
    past = next((size for name, size in sizes.items() if "past" in name and "+" not in name), 0)
    if "+" in dim or "total" in dim:  # A decoder's mask covers its cache and the new tokens.
        new = (size for name, size in sizes.items() if "seq" in name and "past" not in name)
        return past + next(new, length)
    if "past" in dim:
        return past
    if "batch" in dim or (axis == 0 and rank > 1):
        return 1
    if rank == 4 and "seq" not in dim:
        return 3 if axis == 1 else 224
    return length


def _array_for(entry: Any, dims: list[int], bound: int, dice: np.random.Generator) -> NDArray[Any]:
    element = entry.type.removeprefix("tensor(").removesuffix(")")
    try:
        dtype = np.dtype(_NUMPY_NAMES.get(element, element))
    except TypeError:
        dtype = np.dtype(object)
    if dtype.kind not in "biuf":
        raise Error(
            f"the input '{entry.name}' is a {entry.type}, which cannot be made up",
            "give its value with --input",
        )
    name = entry.name.lower()
    if "mask" in name:
        return np.ones(dims, dtype)
    if dtype.kind == "f":
        return np.asarray(dice.standard_normal(dims), dtype)
    if dtype.kind == "b" or "token_type" in name or "segment" in name:
        return np.zeros(dims, dtype)
    if "position" in name and dims:
        return np.broadcast_to(np.arange(dims[-1], dtype=dtype), dims).copy()
    return np.asarray(dice.integers(0, bound, dims), dtype)


def make_inputs(session: Any, shapes: Shapes, given: Arrays, seed: int) -> tuple[Arrays, list[Any]]:
    """The first inputs that `session` accepts, and its outputs for them."""
    inputs = session.get_inputs()
    _check_names(inputs + session.get_overridable_initializers(), shapes, given)
    sizes = _known_sizes(inputs, shapes, given)
    failures = []
    for length, bound in _ATTEMPTS:
        dice = np.random.default_rng(seed)
        arrays, chosen = dict(given), dict(sizes)
        for entry in inputs:
            if entry.name in given:
                continue
            dims = []
            for axis, dim in enumerate(entry.shape or ()):
                if not isinstance(dim, int):
                    name = dim or f"{entry.name}[{axis}]"
                    dim = chosen[name] = _size_of(name, axis, len(entry.shape), chosen, length)
                dims.append(dim)
            dims = _as_dims(shapes.get(entry.name, dims))
            arrays[entry.name] = _array_for(entry, dims, bound, dice)
        try:
            return arrays, session.run(None, arrays, quiet_run_options())
        except Exception as error:  # ONNX Runtime's exceptions have no base of their own.
            failures.append(str(error).strip())
    raise Error(
        f"the CPU provider refuses the inputs: {failures[0]}",
        "set the dynamic dims with --shape, or give values with --input",
    )
