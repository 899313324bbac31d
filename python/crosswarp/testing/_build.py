"""What depends on how the installed torch was built, and on what is installed beside it."""

import importlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from crosswarp.testing._platform import ask, is_installed, numbers_in, torch

__all__ = [
    "TRITON_PTXAS_VERSION",
    "_get_magma_version",
    "_get_torch_cuda_version",
    "_get_torch_hipblaslt_version",
    "_get_torch_rocm_version",
    "blas_library_context",
    "evaluate_platform_supports_ck_sdpa",
    "evaluate_platform_supports_fp8_grouped_gemm",
    "evaluate_platform_supports_fp8_sparse",
    "evaluate_platform_supports_green_context",
    "evaluate_platform_supports_mxfp8_grouped_gemm",
    "evaluate_platform_supports_workqueue_config",
]

TRITON_PTXAS_VERSION = (12, 8)


def _get_torch_cuda_version() -> tuple[int, ...]:
    return numbers_in(torch().version.cuda)


def _get_torch_rocm_version() -> tuple[int, ...]:
    return numbers_in(torch().version.hip)


def _get_magma_version() -> tuple[int, ...]:
    found = re.search(r"Magma (.*)", torch().__config__.show())
    return numbers_in(found and found[1])


def _get_torch_hipblaslt_version() -> tuple[int, int, int] | None:
    packed = _attempt(lambda: torch().version.hip and torch()._C._cuda_getHipblasltVersion())
    return (packed // 10000, packed // 100 % 100, packed % 100) if packed else None


@contextmanager
def blas_library_context(backend: object) -> Iterator[None]:
    """Prefers `backend`, such as "cublaslt", for matrix products."""
    prefer = torch().backends.cuda.preferred_blas_library
    before = prefer()
    prefer(backend)
    try:
        yield
    finally:
        prefer(before)


def evaluate_platform_supports_ck_sdpa() -> bool:
    return bool(
        _attempt(lambda: torch().version.hip and torch().backends.cuda.is_ck_sdpa_available())
    )


def evaluate_platform_supports_green_context() -> bool:
    from crosswarp.device import current

    driver = numbers_in(current(libraries="if_needed").nvidia_driver)
    return driver >= (570,) and _get_torch_cuda_version() >= (12, 8)


def evaluate_platform_supports_workqueue_config() -> bool:
    def passes_torchs_check() -> bool:
        importlib.import_module("torch.cuda.green_contexts")._ensure_workqueue_supported()
        return True

    return evaluate_platform_supports_green_context() and bool(_attempt(passes_torchs_check))


def evaluate_platform_supports_fp8_grouped_gemm() -> bool:
    if ask("TEST_WITH_ROCM"):
        return _is_on("gfx942", "gfx950") and _has_mslk()
    return bool(ask("SM90OrLater") and not ask("SM100OrLater"))


def evaluate_platform_supports_mxfp8_grouped_gemm() -> bool:
    return bool(ask("IS_SM100")) and _has_mslk()


def evaluate_platform_supports_fp8_sparse() -> bool:
    if ask("TEST_WITH_ROCM"):
        return _is_on("gfx950")
    return (
        bool(ask("SM89OrLater"))
        and (_attempt(lambda: torch().backends.cusparselt.version()) or 0) >= 602
    )


def has_numba_cuda() -> bool:
    return bool(_attempt(lambda: importlib.import_module("numba.cuda").is_available()))


def has_cupti() -> bool:
    modules = ("cupti", "torch.profiler._cupti._cupti_stubs")
    return all(map(is_installed, modules)) and not torch().version.hip


def cupti_version() -> int:
    module = "torch.profiler._cupti.cupti_python"
    return _attempt(lambda: importlib.import_module(module).pylibcupti().get_version()) or 0


def has_graph_tools_id() -> bool:
    return bool(
        _attempt(lambda: importlib.import_module("torch.cuda.graph_annotations").is_available())
    )


def skip_without_tritons_ptxas() -> Callable[[Any], Any]:
    import unittest

    version = torch().version
    is_other_vendors = version.hip or getattr(version, "xpu", None)
    return unittest.skipUnless(
        is_other_vendors or _get_torch_cuda_version() >= TRITON_PTXAS_VERSION,
        "Triton's ptxas needs CUDA {}.{} or later".format(*TRITON_PTXAS_VERSION),
    )


def _is_on(*archs: str) -> bool:
    return bool(ask("evaluate_gfx_arch_within", arch_list=archs, arch_override=""))


def _has_mslk() -> bool:
    return "USE_MSLK" in torch().__config__.show()


def _attempt(probe: Callable[[], Any]) -> Any:
    """None if it raises: an optional part may be missing, or broken in any way."""
    try:
        return probe()
    except Exception:
        return None
