"""Says why a GPU program or environment will not load: `print(crosswarp.doctor())`."""

import json
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from crosswarp._callable import make_callable
from crosswarp._core import doctor as _engine
from crosswarp._findings import HasFindings

__all__ = ["Finding", "Report", "doctor"]


@dataclass(frozen=True)
class Finding:
    """One cause of failure, or something worth knowing. `str()` gives it as the command does."""

    id: str
    severity: Literal["note", "warning", "error"]
    message: str
    fix: str
    """A shell command or one step. Only a note may lack it."""
    _rendered: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._rendered.rstrip("\n")


@dataclass(frozen=True)
class Report(HasFindings[Finding]):
    """`str()` gives the summary of GPU, driver and packages, and then the findings."""

    findings: list[Finding]
    summary: list[tuple[str, str]]
    examined: list[str]
    """The programs and modules whose loading was simulated."""
    _json: str = field(repr=False, compare=False)
    _text: str = field(repr=False, compare=False)
    _markdown: str = field(repr=False, compare=False)

    def to_json(self) -> str:
        """What `crosswarp doctor --json` prints."""
        return self._json

    def to_markdown(self) -> str:
        """What `crosswarp doctor --report` prints: home folders and user names are removed."""
        return self._markdown

    def __str__(self) -> str:
        return self._text.rstrip("\n")


def doctor(
    *targets: str | os.PathLike[str],
    arch: str | Iterable[str] = (),
    driver: str | None = None,
    machine: str | os.PathLike[str] | None = None,
) -> Report:
    """Examines programs, libraries or environments; with none, that of this interpreter.

    The keywords are the options of `crosswarp doctor`. Each target is judged as a new process
    would find it, with today's `os.environ`. Nothing is imported or run. `crosswarp.Error` is
    raised for a wrong option or a target that cannot be read.
    """
    text, rendered, shown, markdown = _engine.diagnose(
        [os.fspath(target) for target in targets],
        sys.executable,
        arch.split(",") if isinstance(arch, str) else list(arch),
        driver or "",
        os.fspath(machine or ""),
    )
    fields = json.loads(text)
    findings = zip(fields["findings"], rendered, strict=True)
    return Report(
        findings=[Finding(**finding, _rendered=each) for finding, each in findings],
        summary=[(line["label"], line["text"]) for line in fields["summary"]],
        examined=fields["examined"],
        _json=text,
        _text=shown,
        _markdown=markdown,
    )


make_callable(__name__, doctor)
