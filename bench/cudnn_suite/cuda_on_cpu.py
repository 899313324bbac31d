"""Makes torch put its "cuda" tensors on the CPU, and stands in for the rest of torch.cuda."""

import contextlib
import importlib
import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

import crosswarp.cudnn

torch: Any = importlib.import_module("torch")

DEFAULT_CAPABILITY = (10, 0)
CONVOLUTIONS = (torch.conv1d, torch.conv2d, torch.conv3d)
AUTOCAST_FUNCTIONS = (*CONVOLUTIONS, torch.matmul, torch.bmm, torch.nn.functional.linear)

state = SimpleNamespace(capability=DEFAULT_CAPABILITY, autocast_type=None)


def on_cpu(device: Any) -> Any:
    is_cuda = isinstance(device, str | torch.device) and str(device).partition(":")[0] == "cuda"
    return "cpu" if is_cuda else device


def call_on(change: Callable[[Any], Any], function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Calls the function with each floating-point tensor changed."""

    def changed(value: Any) -> Any:
        is_floating = isinstance(value, torch.Tensor) and value.is_floating_point()
        return change(value) if is_floating else value

    return function(*map(changed, args), **{key: changed(value) for key, value in kwargs.items()})


def call_as_on_cuda(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Where torch differs between the devices, the tests' expected values rely on CUDA's way."""
    if function in CONVOLUTIONS and not args[0].is_floating_point():
        # On the CPU, torch would sum int8 products in int8.
        raise RuntimeError("torch has no integer convolution on CUDA")
    if function is torch.nn.functional.layer_norm:
        # On the CPU, torch sums the gradients of a 16-bit weight and bias in 16 bits.
        wide = torch.promote_types(args[0].dtype, torch.float32)
        return call_on(lambda tensor: tensor.to(wide), function, args, kwargs).to(args[0].dtype)
    if function is torch.nn.functional.batch_norm:
        # Only on CUDA may the channels' parameters have several axes.
        return call_on(
            lambda each: each if each is args[0] else each.view(-1), function, args, kwargs
        )
    if function in AUTOCAST_FUNCTIONS and state.autocast_type is not None:
        return call_on(lambda tensor: tensor.to(state.autocast_type), function, args, kwargs)
    return function(*args, **kwargs)


class CudaOnCpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if function is torch.Tensor.cuda:
            return args[0]
        if function is torch.Tensor.to:
            args = [on_cpu(argument) for argument in args]
        if "device" in kwargs:
            kwargs = {**kwargs, "device": on_cpu(kwargs["device"])}
        return call_as_on_cuda(function, args, kwargs)


class Generator(torch.Generator):  # type: ignore[misc]
    def __new__(cls, device: Any = "cpu") -> Any:
        return super().__new__(cls, "cpu")


@contextlib.contextmanager
def autocast(device_type: str, dtype: Any = torch.float16, enabled: bool = True) -> Iterator[None]:
    """torch's own autocast on the CPU cannot widen to float32, which tests ask of it on CUDA."""
    with mock.patch.object(state, "autocast_type", dtype if enabled else None):
        yield


class Stream:
    cuda_stream = 0

    def synchronize(self) -> None:
        """Work on the CPU has always finished."""


class Event(Stream):
    def __init__(self, enable_timing: bool = False) -> None:
        self.seconds = 0.0

    def record(self, stream: Stream | None = None) -> None:
        self.seconds = time.perf_counter()

    def elapsed_time(self, end: "Event") -> float:
        return 1000 * (end.seconds - self.seconds)


class CudaGraph:
    """Records executions of graphs in place of running them, and runs them at each replay."""

    def __init__(self) -> None:
        self.calls: list[Callable[[], None]] = []

    @contextlib.contextmanager
    def capture(self) -> Iterator[None]:
        execute = crosswarp.cudnn.pygraph.execute

        def record(*arguments: Any, **keywords: Any) -> None:
            self.calls.append(lambda: execute(*arguments, **keywords))

        with mock.patch.object(crosswarp.cudnn.pygraph, "execute", record):
            yield

    def replay(self) -> None:
        for call in self.calls:
            call()


@contextlib.contextmanager
def profile(**settings: Any) -> Iterator[Any]:
    """Tests profile CUDA kernels only to print them, and there are none."""
    yield SimpleNamespace(key_averages=lambda: SimpleNamespace(table=lambda **_: ""))


def device_properties(device: Any = None) -> SimpleNamespace:
    major, minor = state.capability
    return SimpleNamespace(
        name="CPU", major=major, minor=minor, multi_processor_count=torch.get_num_threads()
    )


def do_nothing(*arguments: Any) -> None:
    pass


STAND_INS = {
    "torch.Generator": Generator,
    "torch.amp.autocast": autocast,
    "torch.backends.cudnn.version": crosswarp.cudnn.backend_version,
    "torch.cuda.CUDAGraph": CudaGraph,
    "torch.cuda.Event": Event,
    "torch.cuda.Stream": Stream,
    "torch.cuda.current_stream": lambda device=None: Stream(),
    "torch.cuda.device_count": lambda: 0,  # Tests fork the generator of each counted device.
    "torch.cuda.empty_cache": do_nothing,
    "torch.cuda.get_device_capability": lambda device=None: state.capability,
    "torch.cuda.get_device_name": lambda device=None: "CPU",
    "torch.cuda.get_device_properties": device_properties,
    "torch.cuda.graph": CudaGraph.capture,
    "torch.cuda.is_available": lambda: True,
    "torch.cuda.nvtx.range_pop": do_nothing,
    "torch.cuda.nvtx.range_push": do_nothing,
    "torch.cuda.synchronize": do_nothing,
    "torch.profiler.profile": profile,
}


@contextlib.contextmanager
def mapped_device() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for name, stand_in in STAND_INS.items():
            stack.enter_context(mock.patch(name, stand_in))
        stack.enter_context(CudaOnCpu())
        yield
