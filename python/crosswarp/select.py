"""What vLLM or PyTorch would choose for a GPU, and why: `crosswarp.select(rule, **inputs)`."""

import builtins
import enum
import functools
import importlib.util
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from crosswarp._callable import make_callable
from crosswarp._core import select as _engine

__all__ = [
    "Decision",
    "Input",
    "Rule",
    "describe",
    "environment_inputs",
    "matrix",
    "rules",
    "select",
    "select_all",
]

Profile = Literal["pinned", "latest"]


class _SavedMachine(Protocol):
    def to_json(self) -> str: ...


_Machine = str | os.PathLike[str] | _SavedMachine | None


@dataclass(frozen=True)
class Decision:
    """A rule's answer. It is true unless it is `False` or a refusal; `str()` explains it."""

    rule: str
    profile: Profile
    arch: str | None
    """The GPU as the rule saw it."""
    error: Exception | None
    """The exception that upstream would raise: a refusal."""
    why: list[str]
    changes: dict[str, str]
    """After a refusal or `False`: inputs that, changed together, turn it."""
    warnings: list[str]
    logged: list[str]
    """What upstream would warn of in its log."""
    _value: Any
    _json: str = field(repr=False, compare=False)
    _text: str = field(repr=False, compare=False)

    @property
    def value(self) -> Any:
        """The answer. After a refusal, reading it raises `error`."""
        if self.error is not None:
            raise self.error
        return self._value

    def to_json(self) -> str:
        """What `crosswarp select --json` prints."""
        return self._json

    def __bool__(self) -> bool:
        return self.error is None and self._value is not False

    def __str__(self) -> str:
        return "\n".join([self._text.rstrip("\n"), *(f"  warning: {w}" for w in self.warnings)])


@dataclass(frozen=True)
class Input:
    name: str
    type: str
    choices: list[str]
    required: bool
    default: str | None
    variable: str | None
    """The environment variable that upstream reads it from."""
    module: str | None
    """The Python module whose presence it stands for."""
    meaning: str


@dataclass(frozen=True)
class Rule:
    name: str
    upstream_name: str
    project: Literal["vllm", "pytorch"]
    source: str
    """The upstream version, such as "PyTorch 2.7.1"."""
    summary: str
    inputs: list[Input]


def select(
    rule: str,
    inputs: Mapping[str, object] | None = None,
    /,
    *,
    profile: Profile = "pinned",
    machine: _Machine = None,
    accept_unknown_names: bool = False,
    **more_inputs: object,
) -> Decision:
    """Answers `rule`. A value may be text, a number, a sequence, an enum or a torch type.

    Without `arch`, the GPU is one of `machine` (a saved file, names such as "8xMI300X", or what
    `crosswarp.device()` returned), or else of this one. A faulty question raises `crosswarp.Error`.
    `accept_unknown_names` lets through types, backends and architectures that crosswarp lacks.
    """
    situation = _situation(inputs, more_inputs, profile, machine, accept_unknown_names)
    return _decision(*_engine.select(_text(rule), situation))


def select_all(
    inputs: Mapping[str, object] | None = None,
    /,
    *,
    profile: Profile = "pinned",
    machine: _Machine = None,
    **more_inputs: object,
) -> dict[str, Decision]:
    """Every rule about the GPU that has its required inputs, by name."""
    reports = _engine.select_all(_situation(inputs, more_inputs, profile, machine))
    return {each.rule: each for each in (_decision(*report) for report in reports)}


def matrix(
    rule: str,
    inputs: Mapping[str, object] | None = None,
    /,
    *,
    profile: Profile = "pinned",
    **more_inputs: object,
) -> dict[str, Decision]:
    """`rule` for every GPU that its project runs on, by architecture."""
    reports = _engine.select_matrix(_text(rule), _situation(inputs, more_inputs, profile, None))
    decisions = (_decision(*report) for report in reports)
    return {str(each.arch).partition(":")[0]: each for each in decisions}


def rules(profile: Profile = "pinned") -> list[Rule]:
    return _rules("", profile)


def describe(rule: str, profile: Profile = "pinned") -> Rule:
    if not rule:
        raise ValueError("the rule's name is empty; rules() lists them all")
    return _rules(_text(rule), profile)[0]


def environment_inputs(rule: str, profile: Profile = "pinned") -> dict[str, object]:
    """The inputs of `rule` as upstream would find them: from variables and installed modules."""
    found = {name: _is_installed(module) for name, module in _modules_of(rule, profile)}
    return {**found, **_engine.inputs_from_environment(rule, profile)}


@functools.cache
def _modules_of(rule: str, profile: Profile) -> list[tuple[str, str]]:
    return [(each.name, each.module) for each in describe(rule, profile).inputs if each.module]


def _is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except (ImportError, ValueError):  # A parent package is missing or broken.
        return False


def _text(value: object) -> str:
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value, str) else value.name
    if isinstance(value, list | tuple | range):
        return ",".join(map(_text, value))
    return str(value).encode(errors="backslashreplace").decode()


def _situation(
    inputs: Mapping[str, object] | None,
    more_inputs: Mapping[str, object],
    profile: Profile,
    machine: _Machine,
    accept_unknown_names: bool = False,
) -> _engine.Situation:
    given = {**(inputs or {}), **more_inputs}
    if machine is None or isinstance(machine, str | os.PathLike):
        description = os.fspath(machine or "")
    else:
        description = machine.to_json()
    texts = {_text(key): _text(value) for key, value in given.items()}
    return _engine.situation(texts, profile, description, accept_unknown_names)


def _decision(report: str, text: str) -> Decision:
    fields: dict[str, Any] = json.loads(report)
    error = None
    if "error" in fields:
        error = getattr(builtins, fields["exception"])(
            "\n  ".join([fields["error"], *fields["why"]])
        )
    return Decision(
        rule=fields["rule"],
        profile=fields["profile"],
        arch=fields["arch"],
        error=error,
        why=fields["why"],
        changes=fields["changes"],
        warnings=fields["warnings"],
        logged=fields["logged"],
        _value=fields.get("value"),
        _json=report,
        _text=text,
    )


def _rules(rule: str, profile: Profile) -> list[Rule]:
    return [
        Rule(**each | {"inputs": [Input(**one) for one in each["inputs"]]})
        for each in json.loads(_engine.describe(rule, profile))["rules"]
    ]


make_callable(__name__, select)
