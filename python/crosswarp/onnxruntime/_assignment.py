"""Which nodes of a model the provider takes."""

import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crosswarp import Error
from crosswarp._paths import AnyPath
from crosswarp.onnxruntime._runtime import PROVIDER, devices, library_path, runtime
from crosswarp.onnxruntime._session import InferenceSession

Model = AnyPath | bytes


@dataclass(frozen=True)
class Node:
    name: str
    op: str
    domain: str
    scope: str
    """Empty in the main graph. Inside control flow, the names of its node and graph."""
    subgraph: int | None
    """The number of the subgraph of ours that runs it."""
    why_not: str
    """Empty if it is taken."""


@dataclass(frozen=True)
class Assignment:
    backend: str
    precision: str
    nodes: list[Node]
    """Those that are left after ONNX Runtime's basic optimisations, such as constant folding."""

    @property
    def taken(self) -> list[Node]:
        return [node for node in self.nodes if not node.why_not]

    @property
    def left(self) -> list[Node]:
        return [node for node in self.nodes if node.why_not]

    @property
    def subgraph_count(self) -> int:
        return len({node.subgraph for node in self.taken})


def describe_model(model: Model) -> str:
    return "the model" if isinstance(model, bytes) else os.fspath(model)


def open_session(model: Model, sess_options: Any, provider: str | tuple[str, Any]) -> Any:
    """A session that never moves to another provider."""
    try:
        return InferenceSession(model, sess_options, [provider], enable_fallback=0)
    except Exception as error:  # ONNX Runtime's exceptions have no base of their own.
        _, is_ours, ours = str(error).partition("crosswarp: ")
        if is_ours:
            raise Error(ours.strip()) from error
        raise Error(
            f"ONNX Runtime cannot load {describe_model(model)}: {str(error).strip()}",
            "give a whole ONNX model, with any files of weights beside it",
        ) from error


def open_reported_session(
    model: Model, sess_options: Any, provider_options: Mapping[str, object]
) -> tuple[Any, Assignment]:
    if not devices():
        raise Error(f"{library_path()} is not registered", "see the warning from the import")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        session = open_session(
            model, sess_options, (PROVIDER, {**provider_options, "report": path})
        )
        report = json.loads(path.read_bytes())
    nodes = [Node(**node) for node in report["nodes"]]
    return session, Assignment(report["backend"], report["precision"], nodes)


def assignment(model: Model, sess_options: Any = None, **provider_options: object) -> Assignment:
    """What a session with these options would take, and why it would leave the rest."""
    options = sess_options or runtime.SessionOptions()
    return open_reported_session(model, options, provider_options)[1]
