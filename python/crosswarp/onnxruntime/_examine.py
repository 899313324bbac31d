"""Runs a model on crosswarp's provider and on the CPU provider, and compares them."""

import math
import os
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crosswarp import Error
from crosswarp.onnxruntime._arithmetic import operations_of_other_providers
from crosswarp.onnxruntime._assignment import (
    Assignment,
    Model,
    describe_model,
    open_reported_session,
    open_session,
)
from crosswarp.onnxruntime._inputs import Arrays, Shapes, make_inputs, quiet_run_options
from crosswarp.onnxruntime._runtime import PROVIDER, runtime
from crosswarp.onnxruntime._session import CPU_PROVIDER

_TOLERANCES = {"f32": 1e-3, "bf16": 5e-2}
_ROUNDS = 3


class RunError(Error):
    """The CPU provider runs the model, and crosswarp's does not."""


@dataclass(frozen=True)
class Output:
    name: str
    error: float
    """The largest difference, as a share of the largest magnitude that the CPU provider gives.

    It is infinite if shapes differ, or any element that is not a finite float.
    """
    matches: bool


@dataclass(frozen=True)
class Examination:
    assignment: Assignment
    inputs: Arrays
    operations: float
    """Of arithmetic, in one run."""
    share_taken: float
    """Of those, from 0 to 1."""
    tolerance: float
    outputs: list[Output]
    threads: int
    seconds: float | None
    """The median of a run."""
    cpu_provider_seconds: float | None

    @property
    def ok(self) -> bool:
        return all(output.matches for output in self.outputs)


def error_of(actual: Any, expected: Any) -> float:
    """See `Output.error`. The values may also be ONNX's sequences and maps."""
    if isinstance(expected, dict):
        is_alike = actual.keys() == expected.keys()
        ordered = [actual.get(key) for key in expected]
        return error_of(np.array(ordered), np.array([*expected.values()])) if is_alike else math.inf
    if isinstance(expected, list):
        errors = map(error_of, actual, expected)
        return max(errors, default=0.0) if len(actual) == len(expected) else math.inf
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return math.inf
    if expected.dtype.kind != "f":
        return 0.0 if np.array_equal(actual, expected) else math.inf
    finite = np.isfinite(expected) & np.isfinite(actual)
    if not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return math.inf
    wanted = expected[finite].astype(np.float64)
    scale = np.abs(wanted).max(initial=0) or 1
    return float(np.abs(actual[finite] - wanted).max(initial=0) / scale)


def _median_seconds(sessions: Sequence[Any], inputs: Arrays, seconds: float) -> list[float]:
    """The sessions take turns, so that a busy moment of the machine's falls on all alike."""
    samples: list[list[float]] = [[] for _ in sessions]
    turn_seconds = seconds / _ROUNDS / len(sessions)
    for _ in range(_ROUNDS):
        for session, times in zip(sessions, samples, strict=True):
            time.sleep(min(0.1, turn_seconds))  # The other session's threads stop spinning.
            deadline, now = time.perf_counter() + turn_seconds, -math.inf
            while now < deadline:
                start = time.perf_counter()
                session.run(None, inputs)
                now = time.perf_counter()
                times.append(now - start)
    return [statistics.median(times) for times in samples]


def examine(
    model: Model,
    *,
    shapes: Shapes | None = None,
    inputs: Arrays | None = None,
    seed: int = 0,
    tolerance: float | None = None,
    threads: int = 0,
    timing_seconds: float = 2,
    **provider_options: object,
) -> Examination:
    """Inputs that are not given are made up from `seed`. 0 `timing_seconds` times nothing."""
    threads = threads or len(os.sched_getaffinity(0))

    def session_options() -> Any:
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        return options

    theirs = open_session(model, session_options(), CPU_PROVIDER)
    ours, assignment = open_reported_session(model, session_options(), provider_options)
    arrays, expected = make_inputs(theirs, shapes or {}, inputs or {}, seed)
    try:
        actual = ours.run(None, arrays, quiet_run_options())
    except Exception as error:  # ONNX Runtime's exceptions have no base of their own.
        raise RunError(
            f"{PROVIDER} fails on {describe_model(model)}: {str(error).strip()}",
            f'run it with providers=["{CPU_PROVIDER}"]',
        ) from error
    allowed = _TOLERANCES[assignment.precision] if tolerance is None else tolerance
    errors = map(error_of, actual, expected)
    outputs = [
        Output(entry.name, error, error <= allowed)
        for entry, error in zip(theirs.get_outputs(), errors, strict=True)
    ]
    times: Sequence[float | None] = [None, None]
    if timing_seconds > 0:
        times = _median_seconds([ours, theirs], arrays, timing_seconds)

    del ours, theirs  # Each holds the weights.
    total = operations_of_other_providers(model, CPU_PROVIDER, arrays)
    left = operations_of_other_providers(model, (PROVIDER, provider_options), arrays)
    share = max(0, 1 - left / total) if total else float(bool(assignment.taken))
    return Examination(assignment, arrays, total, share, allowed, outputs, threads, *times)
