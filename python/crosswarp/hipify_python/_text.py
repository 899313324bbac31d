"""The steps of a conversion one by one, and the text helpers that hipify's users import."""

from __future__ import annotations

from crosswarp import Error
from crosswarp._core import hipify as _engine
from crosswarp.hipify_python._results import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import MutableMapping, Sequence
    from typing import Any

HIPIFY_C_BREADCRUMB = _engine.breadcrumb + "\n"
MATH_TRANSPILATIONS = {f"std::{name}": f"::{name}" for name in _engine.math_functions}
PYTORCH_TEMPLATE_MAP = {"Dtype": "scalar_t", "T": "scalar_t"}


def processKernelLaunches(string: str, stats: MutableMapping[str, Any]) -> str:
    """Rewrites each launch with hipLaunchKernelGGL, and lists it in `stats["kernel_launches"]`."""
    try:
        text, launches = _engine.convert_launches(string)
    except Error as error:
        # The engine puts the line first, and callers compare the message.
        raise InputError(error.message.partition(": ")[2]) from error
    if launches:
        stats["kernel_launches"].extend(launches)
    return text


def add_dim3(kernel_string: str, cuda_kernel: str) -> str:
    """`cuda_kernel`, with the grid and block of its `<<<...>>>`, `kernel_string`, in dim3()."""
    try:
        return cuda_kernel.replace(kernel_string, _engine.with_dim3(kernel_string), 1)
    except Error as error:
        raise InputError(error.message) from None


def replace_math_functions(input_string: str) -> str:
    """`std::max(` becomes `::max(`, and so on through MATH_TRANSPILATIONS."""
    return _engine.replace_math_functions(input_string)


def hip_header_magic(input_string: str) -> str:
    """Includes HIP's runtime header first, if the text has kernels or launches and lacks it."""
    return _engine.add_runtime_header(input_string)


def replace_extern_shared(input_string: str) -> str:
    """`extern __shared__ T name[];` becomes `HIP_DYNAMIC_SHARED( T, name)`."""
    import re

    declaration = r"\bextern\s+(?:(\w+)\s+)?__shared__\s+([^;\[\]{}()]+?)\s+(\w+)\s*\[\s*\]\s*;"
    return re.sub(declaration, r"HIP_DYNAMIC_SHARED(\1 \2, \3)", input_string)


def fix_static_global_kernels(in_txt: str) -> str:
    return in_txt.replace(" __global__ static", "__global__")


def find_closure_group(
    input_string: str, start: int, group: Sequence[str]
) -> tuple[int, int] | tuple[None, None]:
    """Where the first `group[0]` from `start` on is, and the `group[1]` that closes it."""
    first = input_string.find(group[0], start)
    depth = 0
    for at in range(first, len(input_string)) if first >= 0 else ():
        depth += (input_string[at] == group[0]) - (input_string[at] == group[1])
        if depth == 0:
            return first, at
    return None, None


def find_bracket_group(input_string: str, start: int) -> tuple[int, int] | tuple[None, None]:
    return find_closure_group(input_string, start, "{}")


def find_parentheses_group(input_string: str, start: int) -> tuple[int, int] | tuple[None, None]:
    return find_closure_group(input_string, start, "()")


def extract_arguments(start: int, string: str) -> list[dict[str, int]]:
    """The `start` and `end` of each argument in the parentheses that open at `start`."""
    arguments = []
    begin = start + 1
    unclosed: list[str] = []
    for at in range(begin, len(string)):
        character = string[at]
        if (character in ",)" and not unclosed) or (character == ")" and "(" not in unclosed):
            arguments.append({"start": begin, "end": at})
            begin = at + 1
            if character == ")":
                break
        elif character in "(<":
            unclosed.append(character)
        elif character == ")":
            while unclosed.pop() != "(":  # A `<` that was a comparison ends here too.
                pass
        elif character == ">" and unclosed[-1:] == ["<"] and string[at - 1] != "-":
            unclosed.pop()
    return arguments


def str2bool(v: str) -> bool:
    """An argparse type."""
    if v.lower() in ("yes", "true", "t", "y", "1"):
        return True
    if v.lower() in ("no", "false", "f", "n", "0"):
        return False
    import argparse

    raise argparse.ArgumentTypeError("Boolean value expected.")


class TrieNode:
    """The key "" among its children marks the end of a word."""

    def __init__(self) -> None:
        self.children: dict[str, Any] = {}


class Trie:
    """A set of words that can be written as a regular expression. The engine does not use it."""

    def __init__(self) -> None:
        self.root = TrieNode()

    def add(self, word: str) -> None:
        node = self.root
        for character in word:
            node = node.children.setdefault(character, TrieNode())
        node.children[""] = True

    def search(self, word: str) -> bool:
        node = self.root
        for character in word:
            node = node.children.get(character) or TrieNode()
        return "" in node.children

    def dump(self) -> TrieNode:
        return self.root

    def quote(self, char: str) -> str:
        import re

        return re.escape(char)

    def pattern(self) -> str:
        """Has no capturing group, and prefers the longest word."""
        return self._pattern_below(self.root) if self.root.children else "(?:)"

    def export_to_regex(self) -> str:
        return self.pattern()

    def _pattern_below(self, node: TrieNode) -> str:
        tails = {
            self.quote(character): self._pattern_below(child)
            for character, child in sorted(node.children.items())
            if character
        }
        choices = [head + tail for head, tail in tails.items() if tail]
        is_one_character = not choices
        if last := [head for head, tail in tails.items() if not tail]:
            choices.append(last[0] if len(last) == 1 else f"[{''.join(last)}]")
        pattern = "".join(choices) if len(choices) < 2 else f"(?:{'|'.join(choices)})"
        if "" not in node.children or not pattern:
            return pattern
        return f"{pattern}?" if is_one_character else f"(?:{pattern})?"
