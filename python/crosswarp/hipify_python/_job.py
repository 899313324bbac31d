"""One call of the engine: its settings, and what it calls back."""

from __future__ import annotations

import os
import sys

from crosswarp import Error
from crosswarp._core import hipify as _engine
from crosswarp.hipify_python import _names
from crosswarp.hipify_python._results import CurrentState, HipifyResult, InputError, bcolors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, MutableMapping
    from typing import Any

    from crosswarp.hipify_python._files import AnyPath, GeneratedFileCleaner


class Job:
    def __init__(
        self,
        root: AnyPath,
        header_include_dirs: Iterable[AnyPath],
        stats: MutableMapping[str, Any],
        hip_clang_launch: bool,
        is_pytorch_extension: bool,
        clean_ctx: GeneratedFileCleaner,
        show_progress: bool,
    ) -> None:
        self.root = os.path.abspath(root)
        self.files: list[str] = []
        self.listed: list[str] = []
        self.include_folders = self.absolute(header_include_dirs)
        self.filter = _engine.Filter([os.path.join(self.root, "*")], (), ())
        self.substrings: dict[str, str] = {}
        self.is_extension = bool(is_pytorch_extension)
        self.keeps_launches = bool(hip_clang_launch)
        self.warp_layer: bool | None = None if is_pytorch_extension else False
        self.unannounced = ""
        """A file whose progress is left for the caller to print."""
        self._stats = stats
        self._cleaner = clean_ctx
        self._shows_progress = show_progress
        self._results: dict[str, HipifyResult] = {}
        self._findings: dict[str, list[str]] = {}

    def absolute(self, paths: Iterable[AnyPath]) -> list[str]:
        return [os.path.abspath(os.path.join(self.root, path)) for path in paths]

    def run(self) -> dict[str, HipifyResult]:
        names = _names.current().compiled()
        try:
            _engine.convert(self, names)
        except Error as error:
            raise InputError(error.message, error.help) from None
        return self._results

    def write(self, source: str, output: str, content: bytes) -> bool:
        try:
            if not os.path.isdir(folder := os.path.dirname(output)):
                self._cleaner.makedirs(folder, exist_ok=True)
            with self._cleaner.open(output, "wb") as file:
                file.write(content)
        except OSError as error:
            import errno

            if not isinstance(error, PermissionError) and error.errno != errno.EROFS:
                raise
            message = (
                f'Failed to save {output} with "{error.strerror}", leaving {source} unchanged.'
            )
            print(bcolors.WARNING + message + bcolors.ENDC, file=sys.stderr)
            return False
        return True

    def finished(self, source: str, output: str, status: str, launches: list[str]) -> None:
        result = self._results[source] = HipifyResult(CurrentState.DONE, output or None)
        result.status = status
        result.findings = self._findings.get(source, [])
        if launches:
            self._stats["kernel_launches"].extend(launches)
        if self._shows_progress and source != self.unannounced:
            announce(source, result)

    def report(self, source: str, finding: str) -> None:
        self._findings.setdefault(source, []).append(finding.rstrip("\n"))
        print(printable(finding), end="", file=sys.stderr)


def printable(text: str) -> str:
    """A file's name need not be UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def announce(source: str, result: HipifyResult) -> None:
    if result.hipified_path is not None:
        print(printable(f"{source} -> {result.hipified_path} {result.status}"), flush=True)
