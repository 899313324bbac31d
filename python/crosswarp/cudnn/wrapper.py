"""`Graph`: operations take arrays, leaving the block builds, and a call allocates the outputs."""

import collections
import functools
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from . import _arrays, _handles
from ._enums import data_type as data_type
from ._enums import heur_mode as heur_mode
from ._plans import Plans
from ._pygraph import pygraph
from ._tensors import tensor
from .datatypes import _is_torch_tensor

_PASSED_ON = {
    "backend_name",
    "deserialize",
    "explain",
    "get_workspace_size",
    "get_workspace_size_plan_at_index",
    "query_tensor_attributes_of_uid",
    "serialize",
    "tensor",
    "tensor_like",
    "to_dot",
    "to_svg",
}
_LIFE_CYCLE = {
    *vars(Plans),
    "autotune",
    "execute",
    "execute_plan_at_index",
    "key",
    "populate_cuda_graph",
    "update_cuda_graph",
}

_default_handle: int | None = None


def get_default_handle(stream: Any = None) -> int:
    """The handle that `handle="auto"` means. `stream` is an integer or a torch stream."""
    global _default_handle
    if _default_handle is None:
        _default_handle = _handles.create_handle()
    _handles.set_stream(_default_handle, _handles.stream_address(stream))
    return _default_handle


def destroy_default_handle() -> None:
    global _default_handle
    if _default_handle is not None:
        _handles.destroy_handle(_default_handle)
        _default_handle = None


def _as_list(values: object, argument: str) -> list[Any]:
    if not isinstance(values, list | tuple | None):
        raise ValueError(f"{argument} takes a list or a tuple, not a {type(values).__name__}")
    return list(values or ())


def _reference_to(array: object) -> Callable[[], object]:
    """Weak where it can be, so that the graph does not keep its sample arrays."""
    try:
        return weakref.ref(array)
    except TypeError:
        return lambda: array


def _warn_of_other_layout(name: str, declared: tensor, array: object) -> None:
    dims, strides, array_type, *_ = _arrays.describe_elements(array)
    built_dims, expected = declared.get_dim(), declared.get_stride()
    if dims != built_dims:
        differs = [dim for dim in dims if dim > 1] != [dim for dim in built_dims if dim > 1]
        if differs and array_type == declared.get_data_type():
            warnings.warn(
                f"the array for '{name}' has dims {dims}, but the graph uses its memory with "
                f"dims {built_dims}: build a graph for that shape",
                stacklevel=4,
            )
    elif any(dim > 1 and a != b for dim, a, b in zip(dims, strides, expected, strict=True)):
        warnings.warn(
            f"the array for '{name}' has strides {strides}, but the graph uses its memory with "
            f"strides {expected}: give it the layout that the graph was built with",
            stacklevel=4,
        )


class Graph:
    """with Graph(io_data_type=..., ...) as g: y = g.relu(array); y.set_output(True)

    A key for a tensor is the tensor, its name, its uid, the array that it was made from, or
    "node::keyword" or "node::position". Other keywords are `pygraph`'s.
    """

    def __init__(
        self,
        *,
        handle: int | str | None = None,
        inputs: Sequence[Any] | None = None,
        outputs: Sequence[Any] | None = None,
        heuristics: Sequence[heur_mode] | None = None,
        workspace_alloc: bool = True,
        **kwargs: Any,
    ) -> None:
        self._graph: pygraph | None = None
        self._handle = handle
        self._arguments = kwargs
        self._heuristics = _as_list(heuristics, "heuristics") or [heur_mode.A, heur_mode.FALLBACK]
        self._keeps_workspaces = workspace_alloc
        self._idle_workspaces: list[bytearray] = []  # Each call takes one, so threads may share.
        self._is_built = False
        self._io_keys = _as_list(inputs, "inputs"), _as_list(outputs, "outputs")
        self._io: tuple[list[tensor], list[tensor]] | None = None
        self._of_array: dict[int, tuple[Callable[[], object], tensor]] = {}
        self._operands: dict[str, tensor] = {}
        self._results: dict[str, tensor] = {}
        self._node_names: set[str] = set()
        self._calls: collections.Counter[str] = collections.Counter()

    def __enter__(self) -> "Graph":
        if self._graph is not None:
            raise RuntimeError("this Graph was already entered: make a new one")
        handle = None if self._handle == "auto" else self._handle
        self._graph = pygraph(**{"handle": handle, **self._arguments})
        return self

    def __exit__(self, exc_type: object, exc_value: object, tb: object) -> None:
        if exc_type is not None:
            self._graph = None
            return
        graph = self._entered()
        if graph.get_execution_plan_count() == 0:  # `deserialize` may have given it a plan.
            graph.build(self._heuristics)
        self._is_built = True
        if self._keeps_workspaces:
            self._idle_workspaces.append(bytearray(graph.get_workspace_size()))
        if any(self._io_keys):
            self.set_io_tuples(*self._io_keys)
        self._io_keys = [], []

    def _entered(self) -> pygraph:
        if self._graph is None:
            raise RuntimeError("the graph is not created: describe it in `with Graph() as g:`")
        return self._graph

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(pygraph, name):
            raise AttributeError(f"'Graph' object has no attribute {name!r}")
        method = getattr(self._entered(), name)
        if name in _PASSED_ON:
            return method
        if name in _LIFE_CYCLE:
            raise RuntimeError(f"Graph builds and runs itself: to call {name}(), use a pygraph")
        return functools.partial(self._add_operation, name)

    def _add_operation(self, operation: str, /, *arguments: Any, **keywords: Any) -> Any:
        if self._is_built:
            raise RuntimeError(f"the graph is built: call {operation}() inside the `with` block")
        node = keywords.setdefault("name", f"{operation}.{self._calls[operation]}")
        if node in self._node_names:
            raise ValueError(f"there is already a node named '{node}': give each its own name")
        self._calls[operation] += 1
        self._node_names.add(node)
        returned = getattr(self._entered(), operation)(
            *(self._operand(f"{node}::{at}", value) for at, value in enumerate(arguments)),
            **{key: self._operand(f"{node}::{key}", value) for key, value in keywords.items()},
        )
        for result in returned if isinstance(returned, list) else [returned]:
            if result is not None:
                self._results[result.get_name()] = result
        return returned

    def _operand(self, name: str, value: Any) -> Any:
        """Replaces arrays by tensors, also inside a tuple such as `dropout`."""
        if type(value) in (tuple, list):
            return type(value)(self._operand(f"{name}.{at}", each) for at, each in enumerate(value))
        if hasattr(value, "__dlpack__"):
            known = self._tensor_of_array(value)
            if known is None:
                known = self._entered().tensor_like(value, name)
                self._of_array[id(value)] = _reference_to(value), known
            value = known
        if isinstance(value, tensor):
            self._operands[name] = value
        return value

    def _tensor_of_array(self, array: object) -> tensor | None:
        reference, known = self._of_array.get(id(array), (lambda: None, None))
        return known if reference() is array else None

    @functools.cached_property
    def _names(self) -> dict[tensor, str]:
        """Each tensor of the built graph, with its name in messages and in the returned dict."""
        used = (each for each in self._entered()._declared if each._uid is not None)
        names = {each: each.get_name() or f"uid {each.get_uid()}" for each in used}
        for table in (self._operands, self._results):
            names.update((each, name) for name, each in reversed(table.items()))
        return names

    @functools.cached_property
    def _by_key(self) -> dict[Any, tensor]:
        table: dict[Any, tensor] = {}
        for each in reversed(self._names):
            table.update({each: each, each.get_name(): each, each._uid: each})
        return {**table, **self._operands, **self._results}

    def _find(self, key: object) -> tensor | None:
        if hasattr(key, "__dlpack__"):
            return self._tensor_of_array(key)
        return None if key is None else self._by_key.get(key)

    def _find_all(self, keys: Iterable[Any], role: str) -> list[tensor]:
        found: list[tensor] = []
        for index, key in enumerate(keys):
            each = self._find(key)
            if each is None:
                given = f" ({key!r})" if isinstance(key, str | int) else ""
                known = ", ".join(self._names[each] for each in self._real_tensors())
                raise ValueError(f"{role} {index}{given} is not found: the graph has {known}")
            if each in found:
                raise ValueError(f"{role} {index} ('{self._names[each]}') is a duplicate")
            if each.get_is_virtual():
                raise ValueError(
                    f"{role} {index} ('{self._names[each]}') is virtual: call its set_output(True)"
                )
            found.append(each)
        return found

    def _real_tensors(self) -> list[tensor]:
        return [each for each in self._names if not each.get_is_virtual()]

    def set_io_tuples(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        """Fixes the order of a call's positional arguments, and that of its results."""
        keys = _as_list(inputs, "inputs"), _as_list(outputs, "outputs")
        if not self._is_built:
            self._io_keys = keys
            return
        io = self._find_all(keys[0], "input"), self._find_all(keys[1], "output")
        listed = {*io[0], *io[1]}
        if missing := [self._names[each] for each in self._real_tensors() if each not in listed]:
            raise ValueError(f"{missing} are not virtual: list each as an input or an output")
        self._io = io

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """g({key: array}) adds the missing outputs to the dict, and returns it.

        After `set_io_tuples`, g(array, ...) returns the one output, or a list. Keywords, such as
        `handle` and `workspace`, go to `pygraph.execute`.
        """
        self._entered()
        if not self._is_built:
            raise RuntimeError("the graph is built when its `with` block ends: call it after that")
        if len(args) == 1 and isinstance(args[0], dict):
            return self._call_with_dict(args[0], kwargs)
        if self._io is None:
            raise ValueError("call set_io_tuples() before passing arrays by position")
        inputs, outputs = self._io
        if len(args) != len(inputs):
            raise ValueError(f"the graph has {len(inputs)} inputs, and the call gives {len(args)}")
        pack = dict(zip(inputs, args, strict=True))
        results = self._run(pack, outputs, kwargs)
        return results[0] if len(results) == 1 else results

    def _call_with_dict(self, arrays: dict[Any, Any], keywords: dict[str, Any]) -> dict[Any, Any]:
        # An unknown uid may belong to a graph that came from `deserialize`.
        found = ((self._find(key) or key, array) for key, array in arrays.items())
        pack = {
            key: array
            for key, array in found
            if isinstance(key, tensor | int) and array is not None
        }
        absent = [each for each in self._real_tensors() if each not in pack]
        results = set(self._results.values())
        if inputs := [self._names[each] for each in absent if each not in results]:
            raise RuntimeError(f"the inputs {inputs} are not found in the dict: add their arrays")
        allocated = self._run(pack, absent, keywords)
        arrays.update(zip((self._names[each] for each in absent), allocated, strict=True))
        return arrays

    def _run(
        self, pack: dict[Any, Any], outputs: list[tensor], keywords: dict[str, Any]
    ) -> list[Any]:
        """Allocates `outputs`, as torch tensors if any array in the pack is one, and executes."""
        graph = self._entered()
        # A scalar may be on the host beside tensors on a GPU.
        like = min(filter(_is_torch_tensor, pack.values()), key=lambda t: t.is_cpu, default=None)
        is_resized = bool(keywords.get("override_uids"))
        for each, array in pack.items():
            if each in self._names and hasattr(array, "__dlpack__") and not is_resized:
                _warn_of_other_layout(self._names[each], each, array)
        allocated = [
            _arrays.empty_elements(each.get_dim(), each.get_stride(), each.get_data_type(), like)
            for each in outputs
        ]
        pack.update(zip(outputs, allocated, strict=True))
        if keywords.get("handle", self._handle) == "auto":
            keywords["handle"] = get_default_handle()
        is_on_gpu = like is not None and not like.is_cpu  # There the plan keeps its own workspace.
        if "workspace" in keywords or not self._keeps_workspaces or is_on_gpu:
            graph.execute(pack, **keywords)
            return allocated
        try:
            workspace = self._idle_workspaces.pop()
        except IndexError:
            workspace = bytearray(graph.get_workspace_size())
        graph.execute(pack, workspace, **keywords)
        self._idle_workspaces.append(workspace)
        return allocated
