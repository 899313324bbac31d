"""The body of `crosswarp onnx`. The program parses the options, and passes each as NAME=VALUE."""

from __future__ import annotations

import json
import math
import os
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from crosswarp import Error

if TYPE_CHECKING:
    from crosswarp.onnxruntime import Assignment, Examination, Node

_MOST_NAMES = 3


def _parse_shape(text: str) -> tuple[str, list[int]]:
    name, _, dims = text.rpartition("=")
    if not name or not re.fullmatch(r"(\d+([,x]\d+)*)?", dims):
        raise Error(f"--shape {text} is not NAME=SIZES", "write pixels=1,3,224,224 or batch=8")
    return name, list(map(int, re.findall(r"\d+", dims)))


def _load_input(text: str) -> tuple[str, Any]:
    import numpy as np

    name, _, path = text.partition("=")
    advice = "write --input NAME=FILE, with a file from numpy.save"
    try:
        array = np.load(path)
    except (OSError, ValueError, EOFError) as error:
        raise Error(f"cannot read the array of --input {text}: {error}", advice) from error
    if not isinstance(array, np.ndarray):
        raise Error(f"{path} holds several arrays", advice)
    return name, array


def _node_lines(nodes: list[Node], names_all: bool) -> list[str]:
    groups = defaultdict(list)
    for node in nodes:
        groups[node.op, node.why_not].append(node.name)
    lines = []
    for (op, why_not), names in sorted(groups.items(), key=lambda group: -len(group[1])):
        lines.append(f"  {len(names):5} {op}{why_not and ': '}{why_not}")
        if names_all:
            lines += [f"          {name}" for name in names]
        elif why_not:
            more = ", ..." if len(names) > _MOST_NAMES else ""
            lines.append(f"          {', '.join(names[:_MOST_NAMES])}{more}")
    return lines


def _describe_assignment(assignment: Assignment, names_all: bool) -> list[str]:
    count = assignment.subgraph_count
    lines = [
        f"taken: {len(assignment.taken)} of {len(assignment.nodes)} nodes, in {count} subgraph"
        f"{'s' * (count != 1)}, on the {assignment.backend} back end in {assignment.precision}",
        *_node_lines(assignment.taken, names_all),
    ]
    if assignment.left:
        lines += ["left to ONNX Runtime:", *_node_lines(assignment.left, names_all)]
    return lines


def _describe_run(run: Examination) -> list[str]:
    lines = ["inputs:"]
    lines += [f"  {name}: {array.dtype} {list(array.shape)}" for name, array in run.inputs.items()]
    share = math.floor(1000 * run.share_taken) / 10
    lines.append(f"arithmetic: {share}% of {run.operations:.3g} operations is on our provider")
    lines.append(f"outputs, beside the CPU provider's (tolerance {run.tolerance:g}):")
    for output in run.outputs:
        verdict = "matches" if output.matches else "DIFFERS"
        lines.append(f"  {output.name}: {verdict}, error {output.error:.2g}")
    if run.seconds and run.cpu_provider_seconds:
        lines.append(
            f"time on {run.threads} thread{'s' * (run.threads != 1)}: {1e3 * run.seconds:.3f} ms, "
            f"and the CPU provider's {1e3 * run.cpu_provider_seconds:.3f} ms: "
            f"{run.cpu_provider_seconds / run.seconds:.2f} times as fast"
        )
    return lines


def _run_as_json(run: Examination) -> dict[str, object]:
    return {
        "ok": run.ok,
        "inputs": [
            {"name": name, "type": str(array.dtype), "shape": array.shape}
            for name, array in run.inputs.items()
        ],
        "operations": run.operations,
        "share_taken": run.share_taken,
        "tolerance": run.tolerance,
        "outputs": [
            asdict(output) | {"error": output.error if math.isfinite(output.error) else None}
            for output in run.outputs
        ],
        "threads": run.threads,
        "seconds": run.seconds,
        "cpu_provider_seconds": run.cpu_provider_seconds,
    }


def _report(options: dict[str, list[str]]) -> int:
    from crosswarp import onnxruntime
    from crosswarp.onnxruntime._examine import RunError

    model = options["model"][0]
    if not os.path.isfile(model):
        raise Error(f"there is no file {model}", "give the path of a .onnx file")

    def given(**parsers: Callable[[str], object]) -> dict[str, Any]:
        return {name: parse(options[name][0]) for name, parse in parsers.items() if options[name]}

    keywords = given(backend=str, precision=str, threads=int)
    run = None
    if options["no-run"]:
        assignment = onnxruntime.assignment(model, **keywords)
    else:
        keywords |= given(seed=int, tolerance=float)
        if options["seconds"]:
            keywords["timing_seconds"] = float(options["seconds"][0])
        shapes = dict(map(_parse_shape, options["shape"]))
        inputs = dict(map(_load_input, options["input"]))
        try:
            run = onnxruntime.examine(model, shapes=shapes, inputs=inputs, **keywords)
        except RunError as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
        assignment = run.assignment

    if options["json"]:
        report = {"schema": 1, "model": model, **asdict(assignment)}
        print(json.dumps(report | (_run_as_json(run) if run else {}), indent=2))
    else:
        lines = _describe_assignment(assignment, bool(options["verbose"]))
        print(*lines, *(_describe_run(run) if run else []), sep="\n")
    return 0 if run is None or run.ok else 1


def main(words: list[str]) -> int:
    options: dict[str, list[str]] = defaultdict(list)
    for word in words:
        name, _, value = word.partition("=")
        options[name].append(value)
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
    try:
        return _report(options)
    except (Error, ImportError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
    except MemoryError:
        print("error: the inputs do not fit in memory\n  help: use smaller ones", file=sys.stderr)
    return 2
