"""Twin models for tests of gradient scaling: one is trained with it, and the control without."""

from collections.abc import Callable, Mapping
from typing import Any

from crosswarp.testing._platform import torch

__all__ = ["_create_scaling_case", "_create_scaling_models_optimizers"]

_WIDTH = 8
_BATCHES = 4
_STEP_TO_SKIP = 2


def _create_scaling_models_optimizers(
    device: Any = "cuda",
    optimizer_ctor: Callable[..., Any] | None = None,
    optimizer_kwargs: Mapping[str, Any] | None = None,
) -> tuple[Any, Any, Any, Any]:
    """The control, its twin, and an optimizer for each: SGD with a rate of 1, unless given."""
    nn = torch().nn
    # The twin draws weights too, so that a seed gives what it gives in PyTorch's own tests.
    control, twin = (
        nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, _WIDTH)).to(device)
        for _ in range(2)
    )
    twin.load_state_dict(control.state_dict())
    build = optimizer_ctor or torch().optim.SGD
    options = {"lr": 1.0, **(optimizer_kwargs or {})}
    return (
        control,
        twin,
        build(control.parameters(), **options),
        build(twin.parameters(), **options),
    )


def _create_scaling_case(
    device: Any = "cuda",
    dtype: Any = None,
    optimizer_ctor: Callable[..., Any] | None = None,
    optimizer_kwargs: Mapping[str, Any] | None = None,
) -> tuple[Any, Any, Any, Any, list[tuple[Any, Any]], Any, int]:
    """Those four, batches of `dtype` (float32 unless given), a loss, and the step to spoil."""

    def noise() -> Any:
        return torch().randn(_WIDTH, _WIDTH, dtype=dtype or torch().float32, device=device)

    batches = [(noise(), noise()) for _ in range(_BATCHES)]
    twins = _create_scaling_models_optimizers(device, optimizer_ctor, optimizer_kwargs)
    return *twins, batches, torch().nn.MSELoss(), _STEP_TO_SKIP
