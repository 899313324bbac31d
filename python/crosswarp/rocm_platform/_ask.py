"""Puts vLLM's questions to `crosswarp.select`, about the GPU that this process would use."""

import functools
import importlib
import logging
import os
import sys
from pathlib import Path
from typing import Any

from crosswarp import Error
from crosswarp.select import Decision, environment_inputs, select

logger = logging.getLogger("crosswarp.rocm_platform")

_MACHINE_VARIABLES = (
    "CROSSWARP_MACHINE",
    "CROSSWARP_SYSROOT",
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "CUDA_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
)

_chosen_device = 0


def ask(rule: str, **inputs: object) -> Decision:
    """Answers `rule` in this process's environment, and logs what vLLM would."""
    decision = select(rule, environment_inputs(rule) | inputs, accept_unknown_names=True)
    for line in decision.logged:
        logger.warning("%s", line)
    for line in decision.warnings:
        _warn_once(f"{decision.rule}: {line}")
    return decision


@functools.cache
def arch_answer(rule: str, arch: str) -> Any:
    """The value of a rule that takes nothing but the architecture."""
    return ask(rule, arch=arch).value


@functools.cache
def constant(rule: str) -> Any:
    return select(rule).value


def arch_of(device_id: int) -> str:
    """The gcnArchName of a visible GPU."""
    if runtime := runtime_if_undiscovered():
        return str(runtime.get_device_properties(device_id).gcnArchName)
    if not machine_answer("device_count").value:
        raise Error(
            "this machine has no AMD GPU that a program would see",
            "`crosswarp device` says why; to answer for another, set CROSSWARP_MACHINE=MI300X",
        )
    return str(machine_answer("get_device_capability", device_id=device_id).arch)


def current_arch() -> str:
    return arch_of(current_device())


def machine_answer(rule: str, **inputs: int) -> Decision:
    """A rule's answer about the machine, kept until a variable that chooses GPUs changes."""
    return _machine_answer(rule, tuple(map(os.environ.get, _MACHINE_VARIABLES)), **inputs)


def current_device() -> int:
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        return int(torch.cuda.current_device())
    return _chosen_device


def choose_device(device: object) -> None:
    """Selects a GPU in torch, or where torch has none, for this module alone."""
    global _chosen_device
    if runtime := runtime_with_gpu():
        runtime.set_device(device)
    else:
        arch_of(index := _index_of(device))
        _chosen_device = index


def used_memory(device: object) -> int:
    """The bytes in use on a GPU by all processes."""
    if runtime := runtime_with_gpu():
        runtime.reset_peak_memory_stats(device)
        free, total = runtime.mem_get_info(device)
        return int(total - free)
    from crosswarp.device import current

    arch_of(index := _index_of(device))
    machine = current()
    if machine.origin != "discovered":
        raise Error("a saved or named machine has no memory in use", "unset CROSSWARP_MACHINE")
    root = Path(os.environ.get("CROSSWARP_SYSROOT") or "/")
    address = machine.visible("amd")[index].pci_address
    path = root / "sys/bus/pci/devices" / address / "mem_info_vram_used"
    try:
        return int(path.read_bytes())
    except (OSError, ValueError) as cause:
        raise Error(f"cannot read {path}: {cause}", "install PyTorch for ROCm") from cause


def optional_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def required_torch() -> Any:
    if (torch := optional_module("torch")) is None:
        raise Error("this needs PyTorch, which cannot be imported", "install torch")
    return torch


def torch_type(name: str) -> Any:
    """The `torch.dtype`, or without torch its name."""
    return getattr(optional_module("torch"), name, name)


def runtime_with_gpu() -> Any:
    """`torch.cuda` if it has a GPU, and else None."""
    torch = optional_module("torch")
    return torch.cuda if torch is not None and torch.cuda.is_available() else None


def runtime_if_undiscovered() -> Any:
    """`torch.cuda` where ROCm has GPUs that the driver's files do not show, as under WSL."""
    if machine_answer("device_count").value or os.environ.get("CROSSWARP_MACHINE"):
        return None
    torch = optional_module("torch")
    return runtime_with_gpu() if torch is not None and torch.version.hip else None


def import_extensions(*names: str) -> None:
    for name in names:
        try:
            importlib.import_module(name)
        except ImportError as cause:
            logger.warning("cannot import %s: %s", name, cause)


@functools.lru_cache(maxsize=256)
def _machine_answer(rule: str, _variables: object, **inputs: int) -> Decision:
    # The machine has its own list of devices, which for a saved one is not this process's.
    return ask(rule, cuda_visible_devices=None, **inputs)


@functools.cache
def _warn_once(message: str) -> None:
    logger.warning("%s", message)


def _index_of(device: object) -> int:
    """From 1, "cuda:1" or a `torch.device`. None and "cuda" mean the current one."""
    kind, _, index = str(device).rpartition(":")
    if device is None or str(device) == "cuda":
        return current_device()
    if kind not in ("", "cuda") or not index.isdecimal():
        raise ValueError(f"{device!r} is not a GPU: give a number, or a name such as 'cuda:0'")
    return int(index)
