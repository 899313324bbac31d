"""Lists, filters and builds a graph's execution plans, and answers questions about them."""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from crosswarp import _graph

from . import _enums
from ._enums import Enumeration, behavior_note, build_plan_policy, heur_mode, numerical_note
from ._tensors import integer, tensor


class knob:
    """A setting of an engine. It takes min_value, min_value + stride and so on to max_value."""

    def __init__(
        self,
        knob_type: _enums.knob_type = _enums.knob_type.NOT_SET,
        max_value: int = 0,
        min_value: int = 0,
        stride: int = 0,
    ) -> None:
        self.type = knob_type
        self.max_value = max_value
        self.min_value = min_value
        self.stride = stride

    def __repr__(self) -> str:
        limits = {"max_value": self.max_value, "min_value": self.min_value, "stride": self.stride}
        return json.dumps({"knob_type": self.type.name, **limits})


class _Facts(NamedTuple):
    name: str
    numerical_notes: list[str]
    behavior_notes: list[str]
    workspace_bytes: int | None


def _names(kind: type[Enumeration], members: Iterable[Enumeration], argument: str) -> list[str]:
    if not isinstance(members, Iterable):
        raise TypeError(f"{argument} takes a list of cudnn.{kind.__name__}, not {members!r}")
    return [kind._name_of(member, f"each entry of {argument}") for member in members]


class Plans:
    _graph: _graph.Graph
    _declared: list[tensor]

    def validate(self) -> None:
        """Checks the graph, and infers the dims, strides and types that are not set."""
        self._graph.validate()

    def build_operation_graph(self) -> None:
        """Gives a uid to each tensor without one, and fixes the graph for planning."""
        self._graph.build_operation_graph(self._declared)

    def create_execution_plans(self, modes: Iterable[heur_mode]) -> None:
        """Lists plans, the best first."""
        self._graph.create_plans(_names(heur_mode, modes, "modes"))

    def get_engine_count(self) -> int:
        return self._graph.engine_count()

    def get_knobs_for_engine(self, engine_id: int) -> list[knob]:
        knobs = self._graph.knobs_of_engine(engine_id)
        return [knob(_enums.knob_type[name], *limits) for name, *limits in knobs]

    def create_execution_plan(self, engine_id: int, knobs: Mapping[_enums.knob_type, int]) -> None:
        """Adds the plan of one engine. Knobs that are left out take their defaults."""
        values = [integer(value, "each knob") for value in knobs.values()]
        self._graph.create_plan(engine_id, _names(_enums.knob_type, knobs, "knobs"), values)

    def select_numeric_notes(self, notes: Iterable[numerical_note]) -> None:
        self._graph.filter_plans(required_numerical=_names(numerical_note, notes, "notes"))

    def deselect_numeric_notes(self, notes: Iterable[numerical_note]) -> None:
        self._graph.filter_plans(barred_numerical=_names(numerical_note, notes, "notes"))

    def select_behavior_notes(self, notes: Iterable[behavior_note]) -> None:
        self._graph.filter_plans(required_behavior=_names(behavior_note, notes, "notes"))

    def deselect_behavior_notes(self, notes: Iterable[behavior_note]) -> None:
        self._graph.filter_plans(barred_behavior=_names(behavior_note, notes, "notes"))

    def deselect_engines(self, engine_names: Iterable[str]) -> None:
        """Removes each plan whose name contains one of these strings."""
        if isinstance(engine_names, str):
            raise TypeError(f"deselect_engines takes a list: write [{engine_names!r}]")
        self._graph.filter_plans(barred_name_parts=list(engine_names))

    def deselect_workspace_greater_than(self, workspace: int) -> None:
        self._graph.filter_plans(max_workspace_bytes=integer(workspace, "workspace"))

    def check_support(self) -> None:
        """Raises `cudnnGraphNotSupportedError`, with each plan's reason, if none is left."""
        self._graph.check_support()

    def build_plans(self, policy: build_plan_policy = build_plan_policy.HEURISTICS_CHOICE) -> None:
        self._graph.build_plans(build_plan_policy._name_of(policy, "policy"))

    def build_plan_at_index(self, index: int) -> None:
        """Builds that plan, and makes it the one that `execute` runs."""
        self._graph.build_plan(index)

    def build(self, modes: Iterable[heur_mode] | None = None) -> None:
        """Takes every step up to `build_plans`. Without modes, it stops before listing plans."""
        self.validate()
        self.build_operation_graph()
        if modes is not None:
            self.create_execution_plans(modes)
            self.check_support()
            self.build_plans()

    def get_execution_plan_count(self) -> int:
        return self._graph.plan_count()

    def _facts(self, index: int | None) -> _Facts:
        return _Facts(*self._graph.plan_facts(index))

    def _workspace_bytes(self, index: int | None) -> int:
        facts = self._facts(index)
        if facts.workspace_bytes is None:
            raise RuntimeError(
                f"plan '{facts.name}' is not built, so its workspace is unknown: call "
                "build_plans() or build_plan_at_index()"
            )
        return facts.workspace_bytes

    def get_plan_name_at_index(self, index: int) -> str:
        return self._facts(index).name

    def get_workspace_size(self) -> int:
        return self._workspace_bytes(None)

    def get_workspace_size_plan_at_index(self, index: int) -> int:
        return self._workspace_bytes(index)

    def get_autotune_workspace_size(self) -> int:
        """The largest workspace of the built plans."""
        return self._graph.autotune_workspace_bytes()

    def get_behavior_notes(self) -> list[behavior_note]:
        return [behavior_note[name] for name in self._facts(None).behavior_notes]

    def get_behavior_notes_for_plan_at_index(self, index: int) -> list[behavior_note]:
        return [behavior_note[name] for name in self._facts(index).behavior_notes]

    def get_numerical_notes(self) -> list[numerical_note]:
        return [numerical_note[name] for name in self._facts(None).numerical_notes]

    def get_numerical_notes_for_plan_at_index(self, index: int) -> list[numerical_note]:
        return [numerical_note[name] for name in self._facts(index).numerical_notes]
