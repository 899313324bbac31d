"""Times graphs on a GPU beside NVIDIA's cuDNN frontend and PyTorch, and checks their results.

Times are of the wall clock over many queued calls, so the work on the host counts too.
"""

import argparse
import importlib
import os
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import harness
import torch
from crosswarp import cudnn
from gpu_workloads import Workload, workloads

SKIPPED = 77
MOST_OVERHEAD = 0.02
LEAST_ATTENTION_SHARE = 0.6

Call = Callable[[], object]


@dataclass
class Contender:
    label: str
    module: Any
    backend: str


@dataclass
class Field:
    """Who takes part. PyTorch always does."""

    device: str
    generated: Contender
    through_cudnn: Contender | None = None
    vendor: Contender | None = None


@dataclass
class Totals:
    overheads: list[float] = field(default_factory=list)
    attention_shares: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def field_of(is_dry: bool) -> Field:
    if is_dry:
        reference, first, second = (
            Contender(label, cudnn, backend)
            for label, backend in (("reference", "reference"), ("cpu", "cpu"), ("cpu again", "cpu"))
        )
        return Field("cpu", reference, first, second)
    if not torch.cuda.is_available():
        print(f"PyTorch {torch.__version__} sees no GPU: install its build for yours, or use --dry")
        sys.exit(SKIPPED)
    if torch.version.hip:
        return Field("cuda", Contender("hip", cudnn, "hip"))
    found = Field("cuda", Contender("nvrtc", cudnn, "nvrtc"), Contender("cudnn", cudnn, "cudnn"))
    try:
        found.vendor = Contender("NVIDIA's frontend", importlib.import_module("cudnn"), "")
    except ImportError as error:
        print(f"nvidia-cudnn-frontend is left out: {error}")
    return found


def prepare(workload: Workload, contender: Contender, device: str) -> tuple[Call, float]:
    """A call that queues the workload, and how far its results are from PyTorch's."""
    module, types = contender.module, contender.module.data_type
    os.environ["CROSSWARP_BACKEND"] = contender.backend
    handle = module.create_handle()
    graph = module.pygraph(
        io_data_type=types.BFLOAT16,
        intermediate_data_type=types.FLOAT,
        compute_data_type=types.FLOAT,
        handle=handle,
    )
    inputs = {graph.tensor_like(array): array for array in workload.inputs}
    results = zip(workload.describe(module, graph, *inputs), workload.peer(), strict=True)
    outputs = {tensor: torch.full_like(array, torch.nan) for tensor, array in results}
    for tensor, array in outputs.items():
        tensor.set_output(True).set_dim(list(array.shape)).set_stride(list(array.stride()))
    graph.build([module.heur_mode.A, module.heur_mode.FALLBACK])
    workspace = torch.empty(max(1, graph.get_workspace_size()), dtype=torch.uint8, device=device)
    buffers = {**inputs, **outputs}

    def call() -> None:
        graph.execute(buffers, workspace, handle=handle)

    call()
    case = harness.Case(workload.name, graph, inputs, outputs, workload.peer)
    return call, harness.largest_error(case)


def compare(first: Call, second: Call, device: str, rounds: int) -> tuple[float, float]:
    """The seconds of one call of `first`, and its speed over that of `second`."""

    def batch(call: Call, calls: int) -> Call:
        def run() -> None:
            for _ in range(calls):
                call()
            if device != "cpu":
                torch.cuda.synchronize()

        return run

    batch(first, 3)()
    batch(second, 3)()
    estimate = harness.seconds_per_call(batch(first, 3), 1) / 3
    calls = max(3, round(harness.SECONDS_PER_TURN / estimate))
    timing = harness.measure(batch(first, calls), batch(second, calls), rounds)
    return statistics.median(timing.ours) / calls, timing.ratio


def run(workload: Workload, who: Field, rounds: int, totals: Totals) -> None:
    print(workload.name, flush=True)
    vendor_call = None
    for contender in (who.vendor, who.through_cudnn, who.generated):
        if not contender:
            continue
        try:
            call, error = prepare(workload, contender, who.device)
        except contender.module.cudnnGraphNotSupportedError as refusal:
            print(f"  {contender.label:<20}has no plan: {str(refusal).splitlines()[0]}")
            if contender is not who.vendor:
                totals.failures.append(f"{workload.name}: {contender.label} has no plan")
            continue
        if error > harness.TOLERANCES[torch.bfloat16]:
            totals.failures.append(f"{workload.name}: {contender.label} is off by {error:.2g}")
        seconds, ratio = compare(call, workload.peer, who.device, rounds)
        line = f"  {contender.label:<20}{seconds * 1e3:>9.4f} ms, error {error:.1e},"
        line += f" {ratio:.2f} of PyTorch's speed"
        if contender is who.vendor:
            vendor_call = call
        elif vendor_call:
            _, share = compare(call, vendor_call, who.device, rounds)
            if contender is who.through_cudnn:
                totals.overheads.append(1 / share - 1)
                line += f", overhead {totals.overheads[-1]:+.1%}"
            else:
                line += f", {share:.0%} of the speed of {who.vendor and who.vendor.label}"
                totals.attention_shares += [share] * workload.is_attention
        print(line, flush=True)


def verdicts(totals: Totals, is_dry: bool) -> list[str]:
    def verdict(is_met: bool) -> str:
        return "skipped, as this run is dry" if is_dry else "met" if is_met else "MISSED"

    overhead = share = "skipped, as cuDNN's frontend did not run"
    if totals.overheads:
        worst = max(totals.overheads)
        overhead = f"{worst:+.1%} at worst: {verdict(worst < MOST_OVERHEAD)}"
    if totals.attention_shares:
        mean = statistics.geometric_mean(totals.attention_shares)
        share = f"{mean:.0%} in the geometric mean: {verdict(mean >= LEAST_ATTENTION_SHARE)}"
    return [
        f"Overhead over cuDNN (target: under {MOST_OVERHEAD:.0%}): {overhead}",
        f"Generated attention's share of its speed (target: {LEAST_ATTENTION_SHARE:.0%}): {share}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dry", action="store_true", help="tiny sizes on the CPU, to try this out")
    parser.add_argument("--match", default="", help="only the workloads whose name holds this")
    parser.add_argument("--rounds", type=int, help="default: 21, or 2 if dry")
    options = parser.parse_args()
    rounds = max(1, options.rounds or (2 if options.dry else 21))
    who = field_of(options.dry)
    name = "the CPU" if options.dry else torch.cuda.get_device_name()
    print(f"{name}, PyTorch {torch.__version__}, medians of {rounds} rounds")
    torch.manual_seed(0)
    totals, count = Totals(), 0
    for workload in workloads(who.device):
        if options.match in workload.name:
            run(workload, who, rounds, totals)
            count += 1
    if count == 0:
        sys.exit(f"no workload's name holds {options.match!r}")
    print("", *verdicts(totals, options.dry), sep="\n")
    if totals.failures:
        sys.exit("\n".join(totals.failures))


if __name__ == "__main__":
    main()
