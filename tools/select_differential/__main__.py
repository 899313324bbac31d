"""Compares `crosswarp.select` with vLLM's and PyTorch's own code, on random inputs.

Values must be equal, and refusals must have the same exception. Each change that crosswarp offers
must turn upstream's answer too. In the profile `pinned`, `crosswarp.rocm_platform` is also asked.
"""

import argparse
import logging
import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from crosswarp.select import Profile, Rule, rules, select

from select_differential.draw import draw_for_pytorch, draw_for_vllm, draw_machine, saved_machine
from select_differential.pytorch_side import ask_pytorch
from select_differential.sandbox import Inputs, Source
from select_differential.vllm_side import Vllm

WEIGHTS = {"attention-backend": 50, "paged-attention": 25, "vit-backend": 15, "update-config": 10}
ABOUT_MACHINES = ("get_device_name", "physical-device-id", "is_fully_connected")
# These pass on a number from the driver, and decide nothing.
LEFT_OUT = ("device_count", "get_device_total_memory")
NOT_IN_DROP_IN = (*ABOUT_MACHINES, "aiter-enabled")


def outcome(ask: Callable[[], Any]) -> Any:
    """The value, or the type of the exception."""
    try:
        return ask()
    except (AssertionError, IndexError, RuntimeError, ValueError) as error:
        return type(error)


def with_changes(inputs: Inputs, changes: dict[str, str]) -> Inputs:
    changed = dict(inputs)
    for key, text in changes.items():
        if key == "arch_override":
            del changed[key]
        elif key.endswith("_devices") or not text.lstrip("-").isdecimal():
            changed[key] = {"true": True, "false": False}.get(text, text)
        else:
            changed[key] = int(text)
    return changed


class Comparison:
    def __init__(self, vllm: Source, pytorch: Source, profile: Profile, seed: int) -> None:
        self.profile, self.is_latest = profile, profile == "latest"
        self.random = Random(seed)
        self.vllm = Vllm(vllm, self.is_latest)
        self.ask_pytorch = partial(ask_pytorch, self.vllm.sandbox, pytorch)
        self.backends = self.vllm.selectable_backends()
        self.counts: Counter[str] = Counter()
        self.answers: set[tuple[str, str]] = set()

    def differences(self, rule: Rule) -> list[str]:
        name = rule.upstream_name
        ask: Callable[[str, Inputs], Any] = self.vllm.ask
        if rule.project == "pytorch":
            ask, inputs = self.ask_pytorch, draw_for_pytorch(self.random, self.is_latest)
        else:
            inputs = draw_for_vllm(self.random, name, self.backends, self.is_latest)
        machine, unsent = None, []
        if rule.name in ABOUT_MACHINES:
            inputs |= draw_machine(self.random)
            machine, unsent = saved_machine(inputs), ["arch", "pci_ids", "links"]
        sent = {key: value for key, value in inputs.items() if key not in unsent}
        decision = select(rule.name, sent, profile=self.profile, machine=machine)

        expected = outcome(partial(ask, name, inputs))
        self.answers.add((rule.name, repr(expected)))
        self.counts["inputs"] += 1
        got = {"select": outcome(lambda: decision.value)}
        if rule.project == "vllm" and not self.is_latest and rule.name not in NOT_IN_DROP_IN:
            got["rocm_platform"] = outcome(partial(self.vllm.ask_drop_in, name, inputs))
            self.counts["also put to rocm_platform"] += 1
        faults = [
            f"{who} gives {value!r} and upstream {expected!r}"
            for who, value in got.items()
            if value != expected or type(value) is not type(expected)
        ]
        if decision.changes:
            turned = outcome(partial(ask, name, with_changes(inputs, decision.changes)))
            self.counts["offered changes checked"] += 1
            if turned is False or isinstance(turned, type):
                faults.append(f"{decision.changes} gives {turned!r} upstream")
        if not decision.why:
            faults.append("there is no reason")
        return [f"{rule.name}: {fault}\n  {inputs}" for fault in faults]


def main() -> int:
    parser = argparse.ArgumentParser(prog="select_differential", description=__doc__)
    parser.add_argument("vllm", type=Path, help="a checkout or a wheel of the profile's vLLM")
    parser.add_argument("pytorch", type=Path, help="a checkout or a wheel of its PyTorch")
    parser.add_argument("--profile", choices=["pinned", "latest"], default="pinned")
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--rule", help="compare this rule alone")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for path in (arguments.vllm, arguments.pytorch):
        if not path.exists():
            parser.error(f"{path} does not exist")

    # With no GPU to discover, rocm_platform takes the pretended one from torch.
    os.environ.pop("CROSSWARP_MACHINE", None)
    os.environ["ROCR_VISIBLE_DEVICES"] = ""
    logging.disable()
    comparison = Comparison(
        Source(arguments.vllm), Source(arguments.pytorch), arguments.profile, arguments.seed
    )
    compared = [rule for rule in rules(arguments.profile) if rule.name not in LEFT_OUT]
    if arguments.rule:
        compared = [rule for rule in compared if rule.name == arguments.rule]
    if not compared:
        parser.error(f"{arguments.rule} is not among the rules that are compared")
    weights = [WEIGHTS.get(rule.name, 1) for rule in compared]
    found = []
    for rule in comparison.random.choices(compared, weights, k=arguments.count):
        found += comparison.differences(rule)
    for difference in found[:20]:
        print(difference)
    print(f"{len(compared)} rules, {len(comparison.answers)} distinct answers")
    print(", ".join(f"{count} {what}" for what, count in comparison.counts.items()))
    print(f"{len(found)} differences")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
