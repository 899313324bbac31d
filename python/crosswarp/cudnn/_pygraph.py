"""`pygraph`: the operations and the plans, with execution, storage and explanation."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from crosswarp import _graph

from . import _handles
from ._activations import Activations
from ._attention import Attention
from ._convolutions import Convolutions
from ._nodes import NOT_SET, Tensor
from ._norms import Norms
from ._operations import Operations
from ._plans import Plans
from ._tensors import integer, integers, text
from .datatypes import DataTypeLike, _library_type

#: From tensors or uids to arrays or addresses.
VariantPack: TypeAlias = Mapping[Any, Any]
Shapes: TypeAlias = Sequence[Sequence[int]]


def _overrides(
    uids: Sequence[int | Tensor] | None, shapes: Shapes | None, strides: Shapes | None
) -> list[tuple[int, list[int], list[int]]]:
    if uids is None and shapes is None and strides is None:
        return []
    uids = () if uids is None else uids
    shapes = () if shapes is None else shapes
    strides = () if strides is None else strides
    if not len(uids) == len(shapes) == len(strides):
        raise ValueError(
            f"override_uids, override_shapes and override_strides have {len(uids)}, "
            f"{len(shapes)} and {len(strides)} entries: give each one entry for each tensor"
        )
    return [
        (
            uid.get_uid() if isinstance(uid, Tensor) else integer(uid, "each of override_uids"),
            integers(shape, "each of override_shapes"),
            integers(stride, "each of override_strides"),
        )
        for uid, shape, stride in zip(uids, shapes, strides, strict=True)
    ]


def _as_dict(pack: VariantPack) -> dict[Any, Any]:
    if isinstance(pack, dict):
        return pack
    if not isinstance(pack, Mapping):
        raise TypeError(f"give a dict from tensors or uids to buffers, not a {type(pack).__name__}")
    return dict(pack)


class pygraph(Activations, Operations, Convolutions, Norms, Attention, Plans):
    """A graph of operations. Declare tensors, add operations, `build`, and then `execute`.

    A tensor without a type takes `intermediate_data_type` if it is virtual, and otherwise
    `io_data_type`. Once built, a graph may be executed from several threads at once.
    """

    def __init__(
        self,
        name: str = "test_graph",
        io_data_type: DataTypeLike = NOT_SET,
        intermediate_data_type: DataTypeLike = NOT_SET,
        compute_data_type: DataTypeLike = NOT_SET,
        handle: int | None = None,
        sm_count: int | None = None,
        sm_version: int | None = None,
        kernel_cache: _handles.kernel_cache | None = None,
        device_property: _handles.device_properties | None = None,
        is_dynamic_shape_enabled: bool = False,
    ) -> None:
        if not isinstance(kernel_cache, _handles.kernel_cache | None):
            raise TypeError("kernel_cache takes the result of create_kernel_cache()")
        if not isinstance(device_property, _handles.device_properties | None):
            raise TypeError("device_property takes the result of create_device_properties()")
        self._graph = _graph.Graph()
        self._declared = []
        self._handle = None
        types = (io_data_type, intermediate_data_type, compute_data_type)
        self._graph.set_context(
            text(name, "name"),
            [_library_type(given).name for given in types],
            bool(is_dynamic_shape_enabled) or kernel_cache is not None,
            None if sm_count is None else integer(sm_count, "sm_count"),
            None if sm_version is None else integer(sm_version, "sm_version"),
        )
        if kernel_cache is not None:
            self._graph.set_kernel_cache(kernel_cache)
        if device_property is not None:
            self._graph.set_device_properties(device_property.serialize())
        else:
            self._stream(handle)
            self._handle = handle

    def _stream(self, handle: int | None) -> int:
        if handle is None:
            handle = self._handle
        return 0 if handle is None else _handles.get_stream(handle)

    def execute(
        self,
        tensor_to_device_buffer: VariantPack,
        workspace: object = None,
        handle: int | None = None,
        override_uids: Sequence[int | Tensor] | None = None,
        override_shapes: Shapes | None = None,
        override_strides: Shapes | None = None,
    ) -> None:
        """Runs the chosen plan, with the GIL released.

        Each buffer is read in its tensor's declared layout, whatever the array's own. With no
        workspace, the library allocates one. The overrides give the dims and strides of this one
        call to a graph with dynamic shapes.
        """
        overrides = _overrides(override_uids, override_shapes, override_strides)
        self._graph.execute(
            _as_dict(tensor_to_device_buffer), workspace, self._stream(handle), None, overrides
        )

    def execute_plan_at_index(
        self,
        tensor_to_device_buffer: VariantPack,
        workspace: object,
        index: int,
        handle: int | None = None,
        override_uids: Sequence[int | Tensor] | None = None,
        override_shapes: Shapes | None = None,
        override_strides: Shapes | None = None,
    ) -> None:
        overrides = _overrides(override_uids, override_shapes, override_strides)
        self._graph.execute(
            _as_dict(tensor_to_device_buffer), workspace, self._stream(handle), index, overrides
        )

    def _execute(self, var_pack: VariantPack, *arguments: Any, **keywords: Any) -> None:
        pygraph.execute(self, var_pack, *arguments, **keywords)

    def _execute_plan_at_index(
        self, var_pack: VariantPack, *arguments: Any, **keywords: Any
    ) -> None:
        pygraph.execute_plan_at_index(self, var_pack, *arguments, **keywords)

    def autotune(
        self,
        tensor_to_device_buffer: VariantPack,
        workspace: object = None,
        handle: int | None = None,
    ) -> None:
        """Times the built plans on these buffers, sorts them by speed and chooses the fastest."""
        self._graph.autotune(_as_dict(tensor_to_device_buffer), workspace, self._stream(handle))

    def populate_cuda_graph(
        self, handle: int | None, var_pack: VariantPack, workspace: object, cuda_graph: int
    ) -> None:
        """Makes an execution the only contents of a cudaGraph_t or hipGraph_t.

        A plan on the host raises cudnnGraphNotSupportedError.
        """
        self._graph.record(_as_dict(var_pack), workspace, int(cuda_graph))

    update_cuda_graph = populate_cuda_graph

    def query_tensor_attributes_of_uid(self, uid: int) -> Tensor:
        """A copy of that tensor."""
        copy = Tensor()
        copy._copy_from(self._graph.tensor_of_uid(uid))
        return copy

    def key(self) -> int:
        """A hash of the graph. With dynamic shapes, it leaves out dims and strides."""
        return self._graph.key()

    def serialize(self) -> list[int]:
        """The graph and its chosen plan, as byte values."""
        return list(self._graph.serialize())

    def deserialize(self, handle_: Any = None, pyobj: Any = None) -> None:
        """deserialize(data) or deserialize(handle, data)

        The result of `serialize()`, as a list or as bytes, is then ready to execute by uid. That
        of `repr()` is ready to be built.
        """
        handle, data = (None, handle_) if pyobj is None else (handle_, pyobj)
        if data is None or isinstance(data, int):
            raise TypeError(f"deserialize takes the result of serialize() or repr(), not {data}")
        if handle is not None:
            self._stream(handle)
        if isinstance(data, str):
            data = data.encode()
        # Taken value by value, an array of any integer type gives the same bytes.
        self._graph.deserialize(data if isinstance(data, bytes) else bytes(iter(data)))

    def backend_name(self) -> str:
        """As CROSSWARP_BACKEND spells it, once plans are listed."""
        return self._graph.backend_name()

    def explain(self) -> str:
        """What was fused, which engine runs each step, and why the others declined."""
        return self._graph.explain()

    def to_dot(self) -> str:
        return self._graph.to_dot()

    def to_svg(self) -> str:
        return self._graph.to_svg()

    def _repr_svg_(self) -> str:
        """Notebooks draw the graph."""
        return self.to_svg()

    def __repr__(self) -> str:
        return self._graph.to_json()
