"""ONNX Runtime's module, with sessions that prefer crosswarp's provider.

    import crosswarp.onnxruntime as ort

    session = ort.InferenceSession("model.onnx")

Importing it opens the GPU's libraries and registers the provider.
"""

from typing import Any

from crosswarp.onnxruntime._assignment import Assignment, Node, assignment
from crosswarp.onnxruntime._examine import Examination, examine
from crosswarp.onnxruntime._runtime import (
    PROVIDER,
    get_available_providers,
    library_path,
    register,
    runtime,
)
from crosswarp.onnxruntime._session import InferenceSession

__all__ = [
    "PROVIDER",
    "Assignment",
    "Examination",
    "InferenceSession",
    "Node",
    "assignment",
    "examine",
    "get_available_providers",
    "library_path",
]
__all__ += [name for name in dir(runtime) if not name.startswith("_") and name not in __all__]


def __getattr__(name: str) -> Any:
    return getattr(runtime, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


register()
