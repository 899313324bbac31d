"""A drop-in for `torch.utils.hipify.hipify_python`. See docs/hipify.md.

Importing typing or re would take longer than converting a small extension, so nothing here does so
before it must.
"""

from __future__ import annotations

import os
import sys

from crosswarp._core import hipify as _engine
from crosswarp.hipify_python import _names
from crosswarp.hipify_python._files import (
    GeneratedFileCleaner,
    file_add_header,
    file_specific_replacement,
    get_hip_file_path,
    is_caffe2_gpu_file,
    is_cusparse_file,
    is_out_of_place,
    is_pytorch_file,
    is_special_file,
    match_extensions,
    matched_files_iter,
    openf,
)
from crosswarp.hipify_python._job import Job, announce
from crosswarp.hipify_python._names import use_names
from crosswarp.hipify_python._results import (
    CurrentState,
    HipifyFinalResult,
    HipifyResult,
    InputError,
    bcolors,
    compute_stats,
)
from crosswarp.hipify_python._text import (
    HIPIFY_C_BREADCRUMB,
    MATH_TRANSPILATIONS,
    PYTORCH_TEMPLATE_MAP,
    Trie,
    TrieNode,
    add_dim3,
    extract_arguments,
    find_bracket_group,
    find_closure_group,
    find_parentheses_group,
    fix_static_global_kernels,
    hip_header_magic,
    processKernelLaunches,
    replace_extern_shared,
    replace_math_functions,
    str2bool,
)
from crosswarp.hipify_python._torch import patch_torch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, MutableMapping
    from typing import Any

    from crosswarp.hipify_python._files import AnyPath

# fmt: off
__all__ = [
    "HIPIFY_C_BREADCRUMB", "HIPIFY_FINAL_RESULT", "MATH_TRANSPILATIONS", "PYTORCH_TEMPLATE_MAP",
    "CurrentState", "GeneratedFileCleaner", "HipifyFinalResult", "HipifyResult", "InputError",
    "Trie", "TrieNode", "add_dim3", "bcolors", "compute_stats", "extract_arguments",
    "file_add_header", "file_specific_replacement", "find_bracket_group", "find_closure_group",
    "find_parentheses_group", "fix_static_global_kernels", "get_hip_file_path", "hip_header_magic",
    "hipify", "is_caffe2_gpu_file", "is_cusparse_file", "is_out_of_place", "is_pytorch_file",
    "is_special_file", "match_extensions", "matched_files_iter", "openf", "patch_torch",
    "preprocess_file_and_save_result", "preprocessor", "processKernelLaunches",
    "replace_extern_shared", "replace_math_functions", "str2bool", "use_names",
]
# fmt: on

HIPIFY_FINAL_RESULT: HipifyFinalResult = {}
"""The results of the latest hipify(), by absolute input path. Each call makes a new dict."""


def __getattr__(name: str) -> Any:
    """The name maps, such as PYTORCH_MAP, are those that use_names() last chose."""
    if name.isupper() and hasattr(_names.NameMaps(), name):
        return getattr(_names.current(), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def hipify(
    project_directory: AnyPath,
    show_detailed: bool = False,
    extensions: Iterable[str] = (".cu", ".cuh", ".c", ".cc", ".cpp", ".h", ".in", ".hpp"),
    header_extensions: Iterable[str] = (".cuh", ".h", ".hpp"),
    output_directory: AnyPath = "",
    header_include_dirs: Iterable[AnyPath] = (),
    includes: Iterable[AnyPath] = ("*",),
    extra_files: Iterable[AnyPath] = (),
    out_of_place_only: bool = False,
    ignores: Iterable[AnyPath] = (),
    show_progress: bool = True,
    hip_clang_launch: bool = False,
    is_pytorch_extension: bool = False,
    hipify_extra_files_only: bool = False,
    clean_ctx: GeneratedFileCleaner | None = None,
    *,
    extra_extensions: Iterable[str] = (),
    custom_map_list: AnyPath = "",
    warp_layer: bool | None = None,
) -> HipifyFinalResult:
    """Converts a project as PyTorch's hipify() does.

    `warp_layer` says whether the sources are also ported, as by `crosswarp.port`. With None, an
    extension is if it uses warps or PTX and does not allow for AMD's waves itself.
    """
    global HIPIFY_FINAL_RESULT
    project = os.path.abspath(project_directory)
    if not os.path.exists(project):
        print("The project folder specified does not exist.")
        sys.exit(1)
    stats: dict[str, Any] = {"unsupported_calls": [], "kernel_launches": []}
    job = Job(
        output_directory or project + "_amd",
        header_include_dirs,
        stats,
        hip_clang_launch,
        is_pytorch_extension,
        clean_ctx or GeneratedFileCleaner(keep_intermediates=True),
        show_progress,
    )
    job.substrings = _custom_map(custom_map_list)
    if warp_layer is not None:
        job.warp_layer = bool(warp_layer)
    if not os.path.exists(job.root):
        import shutil

        shutil.copytree(project, job.root)

    is_relative = bool(project_directory) and not os.path.isabs(project_directory)
    includes, ignores = (
        _patterns(each, project, job.root, is_relative) for each in (includes, ignores)
    )
    job.filter = _engine.Filter(includes, ignores, header_extensions)
    wanted = _engine.Filter(includes, ignores, [*extensions, *extra_extensions])
    extra = job.absolute(extra_files)
    for file in extra:
        os.stat(file)  # A missing one raises FileNotFoundError before anything is written.
    job.listed = _engine.matched_files(job.root, wanted, job.is_extension, bool(out_of_place_only))
    job.listed += extra
    for folder in job.include_folders:
        job.listed += _engine.files_below(folder, job.filter)
    job.files = extra if hipify_extra_files_only else job.listed

    HIPIFY_FINAL_RESULT = job.run()
    done = "Successfully preprocessed all matching files."
    print(bcolors.OKGREEN + done + bcolors.ENDC, file=sys.stderr)
    if show_detailed:
        compute_stats(stats)
    return HIPIFY_FINAL_RESULT


def _patterns(given: Iterable[AnyPath], project: str, output: str, is_relative: bool) -> list[str]:
    # A lone str falls into its characters, whose "*" matches all. torchvision relies on that.
    patterns = [os.fspath(pattern) for pattern in given]
    if is_relative:
        patterns += [os.path.abspath(each) for each in patterns if not each.startswith(("/", "*"))]
    return [pattern.replace(project, output) for pattern in patterns]


def _custom_map(path: AnyPath) -> dict[str, str]:
    default = "custom_hipify_mappings.json"
    if not path and not os.path.exists(default):
        return {}
    import json

    with open(path or default, "rb") as file:
        try:
            table = dict(json.load(file)["custom_map"])
            if all(isinstance(value, str) for value in table.values()):
                return table
            cause = "a replacement is not a string"
        except (ValueError, KeyError, TypeError) as error:
            cause = f"{type(error).__name__}: {error}"
    raise InputError(f"{file.name}: {cause}", 'write it as {"custom_map": {"from": "to"}}')


def preprocessor(
    output_directory: AnyPath,
    filepath: AnyPath,
    all_files: Iterable[AnyPath],
    header_include_dirs: Iterable[AnyPath],
    stats: MutableMapping[str, Any],
    hip_clang_launch: bool,
    is_pytorch_extension: bool,
    clean_ctx: GeneratedFileCleaner,
    show_progress: bool,
) -> HipifyResult:
    """Converts one file and the headers that it includes, and adds to HIPIFY_FINAL_RESULT."""
    job = Job(
        output_directory,
        header_include_dirs,
        stats,
        hip_clang_launch,
        is_pytorch_extension,
        clean_ctx,
        show_progress,
    )
    job.files, job.listed = job.absolute([filepath]), job.absolute(all_files)
    path = job.unannounced = job.files[0]
    for source, result in job.run().items():
        earlier = HIPIFY_FINAL_RESULT.setdefault(source, result)
        # A header that an earlier file pulled in keeps its "[ok]".
        is_repeat = source != path and earlier.hipified_path == result.hipified_path
        if not is_repeat or result.status != "[skipped, already hipified]":
            vars(earlier).update(vars(result))
    return HIPIFY_FINAL_RESULT[path]


def preprocess_file_and_save_result(
    output_directory: AnyPath,
    filepath: AnyPath,
    all_files: Iterable[AnyPath],
    header_include_dirs: Iterable[AnyPath],
    stats: MutableMapping[str, Any],
    hip_clang_launch: bool,
    is_pytorch_extension: bool,
    clean_ctx: GeneratedFileCleaner,
    show_progress: bool,
) -> None:
    """`preprocessor`, with a line of progress for the file."""
    path = os.path.abspath(os.path.join(output_directory, filepath))
    HIPIFY_FINAL_RESULT[path] = HipifyResult(CurrentState.INITIALIZED, path)
    result = preprocessor(
        output_directory,
        filepath,
        all_files,
        header_include_dirs,
        stats,
        hip_clang_launch,
        is_pytorch_extension,
        clean_ctx,
        show_progress,
    )
    if show_progress:
        announce(path, result)
