class Situation: ...

def situation(
    inputs: dict[str, str], profile: str, machine: str, accept_unknown_names: bool, /
) -> Situation:
    """`machine` is JSON, a file or GPUs by name; if it is empty, the current machine."""

def select(rule: str, situation: Situation, /) -> tuple[str, str]:
    """The decision as JSON and as text."""

def select_all(situation: Situation, /) -> list[tuple[str, str]]: ...
def select_matrix(rule: str, situation: Situation, /) -> list[tuple[str, str]]: ...
def describe(rule: str, profile: str, /) -> str:
    """One rule as JSON, or all if `rule` is empty."""

def inputs_from_environment(rule: str, profile: str, /) -> dict[str, str]: ...
def attention_backends(profile: str, /) -> dict[str, str]: ...
