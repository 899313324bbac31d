"""Lets `crosswarp.port(...)` and `from crosswarp.port import Report` both work."""

import sys
from collections.abc import Callable
from types import ModuleType


def make_callable(module_name: str, function: Callable[..., object]) -> None:
    """Makes a call of the module `module_name` a call of `function`."""
    sys.modules[module_name].__class__ = type(
        "CallableModule", (ModuleType,), {"__call__": staticmethod(function)}
    )
