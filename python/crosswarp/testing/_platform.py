"""Puts PyTorch's questions to `crosswarp.select`, about the GPU that tests would run on.

That GPU is the one that $CROSSWARP_MACHINE describes; or else the one that torch sees, since a
build of torch may not be able to use the GPU that is there; or, without torch, the one discovered.
"""

import functools
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from typing import Any

_Inputs = dict[str, Callable[[], object]]

# What a described machine is taken to have installed, unless its GPU needs a later ROCm.
_ASSUMED_ROCM = (6, 4)
_ASSUMED_CUDNN = 90000


def torch() -> Any:
    return importlib.import_module("torch")


def is_installed(module: str) -> bool:
    try:
        return sys.modules.get(module) is not None or importlib.util.find_spec(module) is not None
    except (ImportError, ValueError):
        return False


def is_described() -> bool:
    return bool(os.environ.get("CROSSWARP_MACHINE"))


def ask(rule: str, *, by_vendor_alone: bool = False, **given: object) -> Any:
    """The rule's answer. With `by_vendor_alone`, torch is asked nothing that starts its runtime."""
    from crosswarp.select import environment_inputs, select

    profile, names = _rule_called(rule, os.environ.get("CROSSWARP_PROFILE") or "pinned")
    uses_torch = not is_described() and is_installed("torch")
    known = _inputs_from_torch(by_vendor_alone) if uses_torch else _inputs_without_torch()
    inputs = {name: find() for name, find in known.items() if name in names}
    return select(rule, environment_inputs(rule, profile) | inputs | given, profile=profile).value


def rocm_version() -> tuple[int, ...]:
    """The major and the minor version; (0, 0) if the GPU is not AMD's."""
    if not is_described() and is_installed("torch"):
        return numbers_in(torch().version.hip)[:2]
    from crosswarp.device import current

    gpus = current(libraries="if_needed").visible()
    if not gpus or gpus[0].vendor != "amd":
        return (0, 0)
    return max(_ASSUMED_ROCM, numbers_in(gpus[0].facts.first_toolkit if gpus[0].facts else ""))


def numbers_in(version: object) -> tuple[int, ...]:
    """(6, 2, 41134) for "6.2.41134-65d174c3e", and (0, 0) for nothing."""
    return tuple(map(int, str(version).split("-")[0].split("."))) if version else (0, 0)


@functools.cache
def _rule_called(rule: str, wanted: Any) -> tuple[Any, set[str]]:
    """The profile that has the rule, `wanted` if it does, and the rule's inputs there."""
    from crosswarp.select import rules

    for profile in (wanted, "latest", "pinned"):
        for each in rules(profile):
            if each.name == rule:
                return profile, {"arch", *(one.name for one in each.inputs)}
    raise LookupError(rule)


def _inputs_without_torch() -> _Inputs:
    return {
        "rocm_version": lambda: ".".join(map(str, rocm_version())),
        "cudnn_version": lambda: _ASSUMED_CUDNN if is_described() else 0,
    }


def _inputs_from_torch(by_vendor_alone: bool) -> _Inputs:
    cuda, version = torch().cuda, torch().version
    available = bool(cuda.is_available())

    def arch() -> str:
        if by_vendor_alone or not available:
            return "gfx942" if version.hip else "sm_90"  # Any GPU of the vendor would do.
        if version.hip:
            return str(cuda.get_device_properties("cuda").gcnArchName)
        return "sm_{}{}".format(*cuda.get_device_capability())

    return {
        "arch": arch,
        "available": lambda: available,
        "device_count": cuda.device_count,
        "rocm_version": lambda: version.hip or "0.0",
        "cuda_version": lambda: version.cuda or "0.0",
        "cudnn_version": lambda: _cudnn_version() if available else 0,
    }


def _cudnn_version() -> int:
    """On ROCm, MIOpen's."""
    cudnn = torch().backends.cudnn
    if not torch().version.hip and not cudnn.is_acceptable(torch().tensor(1.0, device="cuda:0")):
        return 0
    return int(cudnn.version() or 0)
