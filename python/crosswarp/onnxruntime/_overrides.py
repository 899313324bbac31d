"""Notes which SessionOptions replace a model's weights, as a plug-in is not told of that."""

import weakref
from typing import Any

from crosswarp.onnxruntime._runtime import runtime

_overriding: "weakref.WeakSet[Any]" = weakref.WeakSet()
_add_initializer = runtime.SessionOptions.add_initializer


def _add_and_note(self: Any, name: str, value: Any) -> None:
    _add_initializer(self, name, value)
    _overriding.add(self)


_add_and_note.__doc__ = _add_initializer.__doc__
runtime.SessionOptions.add_initializer = _add_and_note


def overrides_weights(session_options: Any) -> bool:
    return session_options in _overriding
