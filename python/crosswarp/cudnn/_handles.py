"""Handles and their streams, kernel caches, device properties, and the back end's version."""

import itertools
import operator
import sys
from typing import Any

from crosswarp import _graph

kernel_cache = _graph.KernelCache

_numbers = itertools.count(1)
_streams: dict[int, int] = {}


def backend_version() -> int:
    """The cuDNN version whose features the engine has, such as 91900."""
    return _graph.backend_version()


def backend_version_string() -> str:
    version = backend_version()
    return f"{version // 10000}.{version // 100 % 100}.{version % 100}"


def get_last_error_string() -> str:
    """The message of this thread's last call that the library refused."""
    return _graph.last_error()


def create_handle() -> int:
    handle = next(_numbers)
    _streams[handle] = 0
    return handle


def destroy_handle(handle: int) -> None:
    get_stream(handle)
    del _streams[handle]


def get_stream(handle: int) -> int:
    try:
        return _streams[handle]
    except KeyError:
        raise RuntimeError(
            f"{handle!r} is not a handle, or it was destroyed: get one from create_handle()"
        ) from None


def _torch_cuda() -> Any:
    """`torch.cuda`, once the program has begun to use a GPU through it."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda is not None and cuda.is_initialized() else None


def current_gpu() -> int:
    cuda = _torch_cuda()
    return 0 if cuda is None else int(cuda.current_device())


def stream_address(stream: Any) -> int:
    """Of torch's stream, CuPy's, cuda-python's or an integer. None is torch's current one."""
    if stream is None:
        cuda = _torch_cuda()
        stream = 0 if cuda is None else cuda.current_stream()
    return int(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)))


def set_stream(handle: int, stream: int) -> None:
    """A GPU's work is queued there. On the CPU an execution has finished when it returns."""
    get_stream(handle)
    _streams[handle] = operator.index(stream)


def create_kernel_cache() -> kernel_cache:
    """Graphs that share it share their kernels and choice of plan, and have dynamic shapes."""
    return kernel_cache()


class device_properties:
    """A description of the device to plan for."""

    def __init__(self, json: str) -> None:
        self._json = _graph.checked_properties(json)

    def serialize(self) -> str:
        return self._json


def create_device_properties(device: int | str) -> device_properties:
    """Takes a device's number, or the JSON from `serialize()`. A negative number means 0."""
    if isinstance(device, str):
        return device_properties(device)
    return device_properties(_graph.properties_of_device(max(device, 0)))
