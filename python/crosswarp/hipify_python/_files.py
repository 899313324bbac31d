"""Which files are converted, where they go, and how they are cleaned up."""

from __future__ import annotations

import os

from crosswarp._core import hipify as _engine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import IO, Any, TypeAlias

    AnyPath: TypeAlias = str | os.PathLike[str]


class GeneratedFileCleaner:
    """Deletes, on leaving its `with`, the files and folders that were made through it."""

    def __init__(self, keep_intermediates: bool = False) -> None:
        self.keep_intermediates = keep_intermediates
        self.files_to_clean: set[str] = set()
        self.dirs_to_clean: list[str] = []

    def __enter__(self) -> GeneratedFileCleaner:
        return self

    def open(self, fn: AnyPath, *args: Any, **kwargs: Any) -> IO[Any]:
        is_new = not os.path.exists(fn)
        file: IO[Any] = open(fn, *args, **kwargs)  # noqa: SIM115
        if is_new:
            self.files_to_clean.add(os.path.abspath(fn))
        return file

    def makedirs(self, dn: AnyPath, exist_ok: bool = False) -> None:
        missing = []
        folder = os.path.abspath(dn)
        while not os.path.lexists(folder):
            missing.append(folder)
            folder = os.path.dirname(folder)
        os.makedirs(dn, exist_ok=exist_ok)
        self.dirs_to_clean += reversed(missing)

    def __exit__(self, type: object, value: object, traceback: object) -> None:
        if self.keep_intermediates:
            return
        for file in filter(os.path.lexists, self.files_to_clean):
            os.unlink(file)
        for folder in reversed(self.dirs_to_clean):
            if os.path.isdir(folder) and not os.listdir(folder):
                os.rmdir(folder)


def match_extensions(filename: str, extensions: Iterable[str]) -> bool:
    return filename.endswith(tuple(extensions))


def matched_files_iter(
    root_path: AnyPath,
    includes: Iterable[AnyPath] = (),
    ignores: Iterable[AnyPath] = (),
    extensions: Iterable[str] = (),
    out_of_place_only: bool = False,
    is_pytorch_extension: bool = False,
) -> Iterator[str]:
    """The files below `root_path` that are to be converted, from the top down."""
    wanted = _engine.Filter(
        [os.fspath(each) for each in includes], [os.fspath(each) for each in ignores], extensions
    )
    yield from _engine.matched_files(
        os.fspath(root_path), wanted, bool(is_pytorch_extension), bool(out_of_place_only)
    )


def _relative(path: AnyPath) -> str:
    if os.path.isabs(path):
        raise AssertionError(f"{path} must be relative to the project")
    return os.fspath(path)


def get_hip_file_path(rel_filepath: AnyPath, is_pytorch_extension: bool = False) -> str:
    """Where the converted file goes."""
    return _engine.hip_file_path(_relative(rel_filepath), bool(is_pytorch_extension))


def is_out_of_place(rel_filepath: AnyPath) -> bool:
    return _engine.is_out_of_place(_relative(rel_filepath))


def is_pytorch_file(rel_filepath: AnyPath) -> bool:
    return _engine.is_pytorch_file(_relative(rel_filepath))


def is_cusparse_file(rel_filepath: AnyPath) -> bool:
    return _engine.is_cusparse_file(_relative(rel_filepath))


def is_special_file(rel_filepath: AnyPath) -> bool:
    return _engine.is_special_file(_relative(rel_filepath))


def is_caffe2_gpu_file(rel_filepath: AnyPath) -> bool:
    return _engine.is_caffe2_gpu_file(_relative(rel_filepath))


def openf(filename: AnyPath, mode: str) -> IO[Any]:
    return open(filename, mode, errors="ignore")


def _open_exactly(path: AnyPath) -> IO[str]:
    """Keeps line endings, and bytes that are not UTF-8."""
    return open(path, "r+", encoding="utf-8", errors="surrogateescape", newline="")


def _overwrite(file: IO[str], text: str) -> None:
    file.seek(0)
    file.write(text)
    file.truncate()


def file_specific_replacement(
    filepath: AnyPath, search_string: str, replace_string: str, strict: bool = False
) -> None:
    """Replaces literal text in a file; with `strict`, only between word boundaries."""
    import re

    edge = r"\b" if strict else ""
    with _open_exactly(filepath) as file:
        pattern = edge + re.escape(search_string) + edge
        _overwrite(file, re.sub(pattern, lambda _: replace_string, file.read()))


def file_add_header(filepath: AnyPath, header: str) -> None:
    """Makes an #include of `header` the file's first line."""
    if not header.startswith("<") and not header.endswith(">"):
        header = f'"{header}"'
    with _open_exactly(filepath) as file:
        text = file.read()
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        _overwrite(file, f"{mark}#include {header} {newline}{text.removeprefix(mark)}")
