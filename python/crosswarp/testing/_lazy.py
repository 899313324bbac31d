"""A stand-in for a value that is costly to find."""

import operator
from collections.abc import Callable
from typing import Any

_CONVERSIONS = (bool, int, float, str, repr, hash, format, len, iter, round, abs)
_ONE_WAY = "eq ne lt le gt ge neg pos invert index getitem contains"
_TWO_WAY = "add sub mul truediv floordiv mod pow lshift rshift and or xor"


class LazyVal:
    """Calls `compute` when it is first used as a value, and then acts as the result."""

    def __init__(self, compute: Callable[[], object]) -> None:
        self._compute: Callable[[], object] | None = compute
        self._value: object = None

    def _get(self) -> object:
        if (compute := self._compute) is not None:
            self._value = _plain(compute())
            self._compute = None
        return self._value


def lazy(compute: Callable[[], object]) -> Any:
    """A LazyVal that type checkers take for its result."""
    return LazyVal(compute)


def _plain(value: object) -> object:
    return value._get() if isinstance(value, LazyVal) else value


def _forward(name: str, function: Callable[..., object], *, swapped: bool = False) -> None:
    def method(*operands: object) -> object:
        return function(*map(_plain, reversed(operands) if swapped else operands))

    setattr(LazyVal, f"__{name}__", method)


for _conversion in _CONVERSIONS:
    _forward(_conversion.__name__, _conversion)
for _name in f"{_ONE_WAY} {_TWO_WAY}".split():
    _forward(_name, getattr(operator, f"__{_name}__"))
for _name in _TWO_WAY.split():
    _forward(f"r{_name}", getattr(operator, f"__{_name}__"), swapped=True)
