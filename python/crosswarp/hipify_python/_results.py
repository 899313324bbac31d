"""What a conversion returns, prints and raises."""

from enum import Enum

from crosswarp import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class InputError(Error):
    """The sources cannot be converted."""

    def __str__(self) -> str:
        return f"Input error: {super().__str__()}"


class bcolors:
    HEADER = "\033[95m"
    OKBLUE = "\033[94m"
    OKGREEN = "\033[92m"
    WARNING = "\033[93m"
    FAIL = "\033[91m"
    ENDC = "\033[0m"
    BOLD = "\033[1m"
    UNDERLINE = "\033[4m"


class CurrentState(Enum):
    INITIALIZED = 1
    DONE = 2


class HipifyResult:
    """What became of one file. `hipified_path` is None if it was ignored."""

    def __init__(self, current_state: CurrentState, hipified_path: str | None) -> None:
        self.current_state = current_state
        self.hipified_path = hipified_path
        self.status = ""
        self.findings: list[str] = []
        """What the warp layer reported about the file, in a compiler's style."""

    def asdict(self) -> dict[str, str | None]:
        return {"hipified_path": self.hipified_path, "status": self.status}

    def __str__(self) -> str:
        return (
            f"HipifyResult:: current_state: {self.current_state}, "
            f"hipified_path : {self.hipified_path}, status: {self.status}"
        )


HipifyFinalResult = dict[str, HipifyResult]


def compute_stats(stats: "Mapping[str, Any]") -> None:
    """Prints the unsupported calls and the number of rewritten launches."""
    calls = dict.fromkeys(call for call, _ in stats["unsupported_calls"])
    print(f"Total number of unsupported CUDA function calls: {len(calls)}")
    print(", ".join(calls), end="\n\n")
    print(f"Total number of replaced kernel launches: {len(stats['kernel_launches'])}")
