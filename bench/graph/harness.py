"""Times a graph beside PyTorch, in one process and on the same threads."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from crosswarp import cudnn

# Of the largest difference, over the largest value. Sums of thousands of floats differ by their
# order; with bfloat16, each side rounds its steps to 8 bits.
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 3e-2}
SECONDS_PER_TURN = 0.01


@dataclass
class Case:
    """`graph` has its nodes, and is built by the harness. `peer` returns `outputs`, in order."""

    name: str
    graph: Any
    inputs: Mapping[Any, torch.Tensor]
    outputs: Mapping[Any, torch.Tensor]
    peer: Callable[[], Sequence[torch.Tensor]]


class Inputs(dict[Any, torch.Tensor]):
    """The array of each input of a graph."""

    def __init__(self, graph: Any) -> None:
        self.graph = graph

    def add(self, array: torch.Tensor) -> Any:
        tensor = self.graph.tensor_like(array)
        self[tensor] = array
        return tensor


@dataclass
class Timing:
    """The seconds of one call, for each round."""

    ours: list[float]
    peer: list[float]

    @property
    def ratios(self) -> list[float]:
        return [peer / ours for ours, peer in zip(self.ours, self.peer, strict=True)]

    @property
    def ratio(self) -> float:
        return statistics.median(self.ratios)


def new_graph(dtype: torch.dtype) -> Any:
    """Its inputs and outputs have `dtype`, and it computes in floats."""
    types = cudnn.data_type
    return cudnn.pygraph(
        io_data_type=types.FLOAT if dtype == torch.float32 else types.BFLOAT16,
        intermediate_data_type=types.FLOAT,
        compute_data_type=types.FLOAT,
    )


def prepare(case: Case) -> Callable[[], object]:
    """Builds the graph, with outputs laid out as their arrays are. The result executes it."""
    for tensor, array in case.outputs.items():
        tensor.set_output(True).set_data_type(array.dtype)
        tensor.set_dim(list(array.shape)).set_stride(list(array.stride()))
        array.fill_(float("nan"))
    case.graph.build([cudnn.heur_mode.A])
    workspace = torch.empty(case.graph.get_workspace_size(), dtype=torch.uint8)
    buffers = {**case.inputs, **case.outputs}
    return lambda: case.graph.execute(buffers, workspace)


def largest_error(case: Case) -> float:
    """How far the outputs are from the peer's. It is infinite if either holds a NaN."""
    errors = []
    for ours, theirs in zip(case.outputs.values(), case.peer(), strict=True):
        expected = theirs.detach().float().reshape(ours.shape)
        error = (ours.float() - expected).abs().max() / expected.abs().max()
        errors.append(float(error.nan_to_num(float("inf"), float("inf"))))
    return max(errors)


def seconds_per_call(call: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return (time.perf_counter() - start) / calls


def measure(ours: Callable[[], object], peer: Callable[[], object], rounds: int) -> Timing:
    """The two take turns, and turns at going first, so that a busy machine slows both alike."""
    slower = max(seconds_per_call(ours, 1), seconds_per_call(peer, 1))
    calls = max(1, round(SECONDS_PER_TURN / slower))
    timing = Timing([], [])
    turns = [(ours, timing.ours), (peer, timing.peer)]
    for _ in range(rounds):
        for call, seconds in turns:
            seconds.append(seconds_per_call(call, calls))
        turns.reverse()
    return timing
