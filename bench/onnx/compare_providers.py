"""Checks and times ONNX models on crosswarp's provider, beside ONNX Runtime's CPU provider.

    python bench/onnx/compare_providers.py all-MiniLM-L6-v2.onnx resnet-50.onnx gpt2.onnx

Both sides get the same threads and inputs, and ONNX Runtime has all its optimisations on. They take
turns in one process, and a ratio is the median over the rounds. It fails if an output is wrong.
"""

import argparse
import os
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import crosswarp.onnxruntime as ort
from crosswarp.onnxruntime._examine import error_of
from crosswarp.onnxruntime._inputs import Arrays, make_inputs

PEER = "peer"
# Of the largest difference, over the largest value.
TOLERANCES = {"f32": 1e-3, "bf16": 5e-2}
SECONDS_PER_TURN = 0.1


@dataclass
class Result:
    size: str
    precision: str
    error: float
    ours: list[float]
    peer: list[float]
    """The seconds of one run, for each round."""

    @property
    def ratios(self) -> list[float]:
        return [peer / ours for ours, peer in zip(self.ours, self.peer, strict=True)]


def open_session(model: Path, side: str, threads: int) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.log_severity_level = 3
    ours = (ort.PROVIDER, {"backend": "cpu", "precision": side})
    provider = "CPUExecutionProvider" if side == PEER else ours
    return ort.InferenceSession(model, options, [provider], enable_fallback=0)


def shapes_of(session: Any, size: str) -> dict[str, list[int]]:
    """A dynamic first dim is the batch, and any other the sequence."""
    batch, sequence = map(int, size.split("x"))
    return {
        entry.name: [
            dim if isinstance(dim, int) else sequence if axis else batch
            for axis, dim in enumerate(entry.shape)
        ]
        for entry in session.get_inputs()
    }


def wait_until_idle() -> None:
    """Each side's threads spin for a while after a run, on the cores that the other needs."""
    pause = 0.01
    for _ in range(200):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 10:
            return
    sys.exit("threads spin without end, and would disturb the timing: unset OMP_WAIT_POLICY")


@contextmanager
def core_of_its_own() -> Iterator[None]:
    """A busy system may wake a pool's thread on the caller's core, where both then wait."""
    cores = os.sched_getaffinity(0)
    own = {min(cores)}
    for thread in map(int, os.listdir("/proc/self/task")):
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread, own if thread == os.getpid() else cores - own or own)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def time_turn(session: Any, inputs: Arrays) -> float:
    wait_until_idle()
    seconds: list[float] = []
    while sum(seconds) < SECONDS_PER_TURN:
        start = time.perf_counter()
        session.run(None, inputs)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def measure(
    sessions: Mapping[str, Any], shapes: Mapping[str, list[int]], rounds: int
) -> Iterator[Result]:
    inputs, expected = make_inputs(sessions[PEER], shapes, {}, 0)
    errors = {
        side: error_of(session.run(None, inputs), expected) for side, session in sessions.items()
    }
    seconds = defaultdict(list)
    turns = list(sessions.items())
    with core_of_its_own():
        for _ in range(rounds):
            for side, session in turns:
                seconds[side].append(time_turn(session, inputs))
            turns.reverse()
    size = "x".join(map(str, next(iter(shapes.values()))))
    for side in sessions:
        if side != PEER:
            yield Result(size, side, errors[side], seconds[side], seconds[PEER])


def results_of(model: Path, threads: int, arguments: argparse.Namespace) -> Iterator[Result]:
    sessions = {side: open_session(model, side, threads) for side in (PEER, *arguments.precision)}
    done = []
    for size in arguments.sizes:
        shapes = shapes_of(sessions[PEER], size)
        if shapes not in done:
            done.append(shapes)
            yield from measure(sessions, shapes, arguments.rounds)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument(
        "--sizes", nargs="+", default=["1x32", "1x128", "8x32"], metavar="BATCHxSEQUENCE"
    )
    parser.add_argument("--precision", nargs="+", choices=TOLERANCES, default=list(TOLERANCES))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--share", action="store_true", help="only show the provider's share of the arithmetic"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if arguments.share:
        for model in arguments.models:
            found = ort.examine(model, timing_seconds=0, backend="cpu")
            print(f"{model.stem}: {found.share_taken:.2%} of {found.operations:.3g} operations")
        return 0
    print(f"ONNX Runtime {ort.__version__}. A ratio above 1 means that crosswarp is faster.")
    print(f"{'model':18} {'input':12} threads type  peer ms  ours ms  ratio  range      error")
    ratios = defaultdict(list)
    wrong = 0
    for model in arguments.models:
        for threads in arguments.threads:
            for result in results_of(model, threads, arguments):
                ratio = statistics.median(result.ratios)
                ratios[result.precision].append(ratio)
                is_right = result.error <= TOLERANCES[result.precision]
                wrong += not is_right
                print(
                    f"{model.stem:18} {result.size:12} {threads:7} {result.precision:4} "
                    f"{statistics.median(result.peer) * 1e3:8.2f} "
                    f"{statistics.median(result.ours) * 1e3:8.2f} {ratio:6.2f}  "
                    f"{min(result.ratios):.2f}-{max(result.ratios):.2f}  {result.error:.1e}"
                    f"{'' if is_right else '  WRONG'}",
                    flush=True,
                )
    for precision, each in ratios.items():
        print(
            f"{precision}: geometric mean {statistics.geometric_mean(each):.2f}, "
            f"least {min(each):.2f}"
        )
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
