"""Runs tests with TensorFloat-32 off, on, or both."""

import functools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, ParamSpec, TypeVar

from crosswarp.testing._platform import ask, torch

__all__ = ["tf32_enabled", "tf32_off", "tf32_on", "tf32_on_and_off", "with_tf32_off"]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def tf32_off() -> AbstractContextManager[None]:
    """Forbids TF32 to matrix products and to cuDNN."""
    return _tf32_allowed(False)


def tf32_enabled() -> AbstractContextManager[None]:
    """Allows TF32 to matrix products and to cuDNN."""
    return _tf32_allowed(True)


@contextmanager
def tf32_on(self: Any, tf32_precision: float = 1e-5) -> Iterator[None]:
    """Allows TF32, and makes `tf32_precision` the test case's `precision` meanwhile."""
    before, self.precision = self.precision, tf32_precision
    try:
        with tf32_enabled():
            yield
    finally:
        self.precision = before


def with_tf32_off(f: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorates a test that needs all of float32's digits."""
    return _tf32_allowed(False)(f)


def tf32_on_and_off(
    tf32_precision: float = 1e-5, *, only_if: bool = True
) -> Callable[[Callable[..., object]], Callable[..., None]]:
    """Decorates a method to run without TF32 and then with it, where that makes a difference."""
    import inspect

    def decorate(test: Callable[..., object]) -> Callable[..., None]:
        names = list(inspect.signature(test).parameters)

        @functools.wraps(test)
        def run(*positional: Any, **named: Any) -> None:
            named.update(zip(names, positional, strict=False))
            if not (only_if and _could_use_tf32(named)):
                test(**named)
                return
            for context in (tf32_off(), tf32_on(named["self"], tf32_precision)):
                with context:
                    test(**named)

        return run

    return decorate


def _could_use_tf32(arguments: dict[str, Any]) -> bool:
    return (
        torch().device(arguments.get("device", "cuda")).type == "cuda"
        and arguments.get("dtype", torch().float32) in (torch().float32, torch().complex64)
        and bool(ask("is_tf32_supported"))
    )


@contextmanager
def _tf32_allowed(allowed: bool) -> Iterator[None]:
    # cuDNN's flags cannot be assigned once PyTorch's own test utilities have been imported.
    unchanged = dict.fromkeys(("enabled", "benchmark", "benchmark_limit", "deterministic"))
    with _matmul_settings_kept(), torch().backends.cudnn.flags(allow_tf32=allowed, **unchanged):
        torch().backends.cuda.matmul.allow_tf32 = allowed
        yield


@contextmanager
def _matmul_settings_kept() -> Iterator[None]:
    """Assigning `allow_tf32` overwrites two finer settings, which its old value cannot restore."""
    matmul = torch().backends.cuda.matmul
    precision = getattr(matmul, "fp32_precision", None)  # From torch 2.9.
    allowed, level = precision != "tf32", None
    with suppress(RuntimeError):  # The older settings cannot be read while `precision` disagrees.
        allowed = matmul.allow_tf32
        level = torch().get_float32_matmul_precision()
    try:
        yield
    finally:
        matmul.allow_tf32 = allowed
        if level == "medium":
            torch().set_float32_matmul_precision(level)
        if precision is not None:
            matmul.fp32_precision = precision
