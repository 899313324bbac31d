"""`preload()` and its report."""

import json
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from crosswarp._core import preload as _engine
from crosswarp._paths import AnyPath, as_paths


@dataclass(frozen=True)
class Library:
    name: str
    """Its soname."""
    status: Literal["planned", "loaded", "already-loaded", "kept", "missing", "failed"]
    """`kept` means that the process had another copy, which cannot be replaced."""
    path: Path | None
    source: str
    needed_by: str
    """Empty if it only belongs to the usual set."""
    reason: str
    help: str


@dataclass(frozen=True)
class Report:
    """What was loaded from where, and what was not. `str()` gives it as a table."""

    stack: Literal["cuda11", "cuda12", "cuda13", "rocm"] | None
    why: str
    ok: bool
    """Whether every library that something needs is there."""
    libraries: list[Library]
    """In the order of opening."""
    warnings: list[str]
    _json: str = field(repr=False, compare=False)
    _text: str = field(repr=False, compare=False)

    @property
    def loaded(self) -> dict[str, Path]:
        """The file behind each soname that the process has, or after a dry run would have."""
        return {library.name: library.path for library in self.libraries if library.path}

    @property
    def not_loaded(self) -> dict[str, str]:
        """The reason for each of the others."""
        return {library.name: library.reason for library in self.libraries if not library.path}

    def to_json(self) -> str:
        return self._json

    def __str__(self) -> str:
        return self._text.rstrip("\n")


def preload(
    stack: str | int | None = None,
    *,
    libraries: str | Iterable[str] = (),
    targets: AnyPath | Iterable[AnyPath] = (),
    folders: AnyPath | Iterable[AnyPath] = (),
    environment: AnyPath | None = None,
    search_system: bool = True,
    global_symbols: bool = False,
    dry_run: bool = False,
) -> Report:
    """Opens the libraries of `stack`, by default the one that the installed packages need.

    Call it before importing those packages. A library that will not load is in the report;
    `crosswarp.Error` is raised only for a wrong argument.
    """
    options = _engine.Options()
    options.libraries = libraries.split(",") if isinstance(libraries, str) else list(libraries)
    options.targets = as_paths(targets)
    options.folders = as_paths(folders)
    options.search_system, options.global_symbols = search_system, global_symbols
    if environment is None:
        options.environment = sys.executable
        options.python_path = [Path(entry) for entry in sys.path if entry]
    else:
        options.environment = os.fspath(environment)
    as_json, paths, text = _engine.preload(options, str(stack or ""), dry_run)
    fields = json.loads(as_json)
    found = [
        Library(**library | {"path": Path(path) if path else None})
        for library, path in zip(fields["libraries"], paths, strict=True)
    ]
    return Report(
        fields["stack"], fields["why"], fields["ok"], found, fields["warnings"], as_json, text
    )
