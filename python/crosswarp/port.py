"""Ports a CUDA file or tree to HIP: `crosswarp.port(source, output)`."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from crosswarp._callable import make_callable
from crosswarp._core import port as _engine
from crosswarp._findings import HasFindings
from crosswarp._paths import AnyPath, as_paths

__all__ = ["Check", "File", "Finding", "Report", "port"]


@dataclass(frozen=True)
class Finding:
    """Something to know about the code. `str()` gives it in a compiler's style."""

    id: str
    severity: Literal["note", "warning", "error"]
    file: str
    """Relative to the source root."""
    line: int
    """From 1; 0 when the finding is about the whole file."""
    column: int
    message: str
    help: str
    source_line: str
    _rendered: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._rendered.rstrip("\n")


@dataclass(frozen=True)
class File:
    path: str
    """Relative to the source root."""
    status: Literal["ported", "copied", "kept", "failed"]
    edits: int
    written: bool
    """False if the output was already up to date."""


@dataclass(frozen=True)
class Check:
    """The outcome of compiling one unit for one target."""

    file: str
    arch: str
    status: Literal["compiles", "fails", "not-checked"]
    reason: str
    cached: bool


@dataclass(frozen=True)
class Report(HasFindings[Finding]):
    """What a port did. `str()` gives the command's closing summary."""

    files: list[File]
    findings: list[Finding]
    checks: list[Check]
    compat_headers: list[str]
    removed: list[str]
    """Outputs whose source is gone."""
    suppressed: int
    backup: str | None
    """Where the originals are, after a port in place that changed any."""
    patch: bytes = field(repr=False)
    """With `diff=True`. Bytes, because sources need not be UTF-8."""
    _json: str = field(repr=False, compare=False)
    _summary: str = field(repr=False, compare=False)

    def to_json(self) -> str:
        """What `crosswarp port --json` prints."""
        return self._json

    def __str__(self) -> str:
        return self._summary.rstrip("\n")


def port(
    source: AnyPath,
    output: AnyPath | None = None,
    *,
    in_place: bool = False,
    diff: bool = False,
    check: bool = False,
    arch: str | Iterable[str] = "gfx942",
    include_dirs: AnyPath | Iterable[AnyPath] = (),
    defines: str | Iterable[str] | Mapping[str, object] = (),
    compile_commands: AnyPath | None = None,
    library_headers: AnyPath | Iterable[AnyPath] = (),
    compiler: AnyPath | None = None,
    timeout: int = 600,
    config: AnyPath | None = None,
    force: bool = False,
    jobs: int = 0,
) -> Report:
    """Ports `source` into the folder `output`, in place, or to a patch; with none, only reports.

    The keywords are the options of `crosswarp port`. A fault in the code is a finding in the
    report. `crosswarp.Error` is raised only when the port cannot be carried out.
    """
    if (output is not None) + in_place + diff > 1:
        raise ValueError("give only one of output, in_place and diff")
    if jobs < 0:
        raise ValueError(f"jobs is {jobs}: give a count, or 0 for all cores")
    if timeout < 0:
        raise ValueError(f"timeout is {timeout}: give seconds, or 0 for no limit")
    options = _engine.Options()
    options.source = os.fspath(source)
    options.output = os.fspath(output or "")
    options.mode = _mode(output, in_place=in_place, diff=diff)
    options.archs = arch.split(",") if isinstance(arch, str) else list(arch)
    options.config = os.fspath(config or "")
    options.force, options.check, options.jobs = force, check, jobs
    options.build.include_folders = as_paths(include_dirs)
    options.build.defines = _definitions(defines)
    options.build.compile_commands = os.fspath(compile_commands or "")
    options.build.library_headers = as_paths(library_headers)
    options.build.compiler = os.fspath(compiler or "")
    options.build.timeout_seconds = timeout
    return _report(*_engine.port(options))


def _mode(output: AnyPath | None, *, in_place: bool, diff: bool) -> _engine.Mode:
    if in_place or diff:
        return _engine.Mode.in_place if in_place else _engine.Mode.diff
    return _engine.Mode.report if output is None else _engine.Mode.mirror


def _definitions(defines: str | Iterable[str] | Mapping[str, object]) -> list[str]:
    if isinstance(defines, Mapping):
        return [name if value is None else f"{name}={value}" for name, value in defines.items()]
    return [defines] if isinstance(defines, str) else list(defines)


def _report(text: str, rendered: list[str], summary: str, patch: bytes) -> Report:
    fields: dict[str, Any] = json.loads(text)
    findings = zip(fields["findings"], rendered, strict=True)
    return Report(
        files=[File(**file) for file in fields["files"]],
        findings=[Finding(**finding, _rendered=shown) for finding, shown in findings],
        checks=[Check(**check) for check in fields["checks"]],
        compat_headers=fields["compat_headers"],
        removed=fields["removed"],
        suppressed=fields["summary"]["suppressed"],
        backup=fields.get("backup"),
        patch=patch,
        _json=text,
        _summary=summary,
    )


make_callable(__name__, port)
