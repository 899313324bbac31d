"""Every name of `torch.testing._internal.common_cuda`, for any GPU.

Importing it loads neither torch nor a GPU runtime. What is lazy in PyTorch is a `LazyVal` here, and
what is a plain value there is found when it is first named.
"""

import functools as _functools
import sys as _sys
import typing as _typing

from crosswarp.testing import _build, _platform
from crosswarp.testing._build import *  # noqa: F403
from crosswarp.testing._lazy import LazyVal as LazyVal
from crosswarp.testing._lazy import lazy as _lazy_value
from crosswarp.testing._platform import ask as _ask
from crosswarp.testing._scaling import *  # noqa: F403
from crosswarp.testing._tf32 import *  # noqa: F403

_Test = _typing.TypeVar("_Test", bound=_typing.Callable[..., object])


def _flag(rule: str) -> _typing.Any:
    return _lazy_value(lambda: _ask(rule))


def _check(rule: str, *, by_vendor_alone: bool = False) -> _typing.Callable[[], bool]:
    return _functools.partial(_ask, rule, by_vendor_alone=by_vendor_alone)


def _xfail_if(condition: _typing.Callable[[], object]) -> _typing.Callable[[_Test], _Test]:
    def decorate(func: _Test) -> _Test:
        import unittest

        return unittest.expectedFailure(func) if condition() else func

    return decorate


CUDA_ALREADY_INITIALIZED_ON_IMPORT: bool = (
    _sys.modules.get("torch.cuda") is not None and _sys.modules["torch.cuda"].is_initialized()
)
IS_WINDOWS = _sys.platform == "win32"
IS_MACOS = _sys.platform == "darwin"

SM53OrLater: bool = _flag("SM53OrLater")
SM60OrLater: bool = _flag("SM60OrLater")
SM70OrLater: bool = _flag("SM70OrLater")
SM75OrLater: bool = _flag("SM75OrLater")
SM80OrLater: bool = _flag("SM80OrLater")
SM89OrLater: bool = _flag("SM89OrLater")
SM90OrLater: bool = _flag("SM90OrLater")
SM100OrLater: bool = _flag("SM100OrLater")
SM120OrLater: bool = _flag("SM120OrLater")
IS_SM89: bool = _flag("IS_SM89")
IS_SM90: bool = _flag("IS_SM90")
IS_SM100: bool = _flag("IS_SM100")
IS_SM10X: bool = _flag("IS_SM10X")
IS_SM12X: bool = _flag("IS_SM12X")
IS_THOR: bool = _flag("IS_THOR")
IS_JETSON: bool = _flag("IS_JETSON")
GFX90A_Exact: bool = _flag("GFX90A_Exact")
GFX942_Exact: bool = _flag("GFX942_Exact")
TEST_CUDNN: bool = _flag("TEST_CUDNN")
TEST_CUDNN_VERSION: int = _flag("TEST_CUDNN_VERSION")
ROCM_VERSION: tuple[int, int] = _lazy_value(_platform.rocm_version)

CDNA2OrLater = _check("CDNA2OrLater")
CDNA3OrLater = _check("CDNA3OrLater")
CDNA5OrLater = _check("CDNA5OrLater")
evaluate_platform_supports_flash_attention = _check("PLATFORM_SUPPORTS_FLASH_ATTENTION")
evaluate_platform_supports_efficient_attention = _check("PLATFORM_SUPPORTS_MEM_EFF_ATTENTION")
evaluate_platform_supports_cudnn_attention = _check("PLATFORM_SUPPORTS_CUDNN_ATTENTION")
evaluate_platform_supports_bf16 = _check("PLATFORM_SUPPORTS_BF16")
evaluate_platform_supports_fp8 = _check("PLATFORM_SUPPORTS_FP8")
evaluate_platform_supports_mx_gemm = _check("PLATFORM_SUPPORTS_MX_GEMM")
_check_cusparse_generic_available = _check("TEST_CUSPARSE_GENERIC", by_vendor_alone=True)
_check_hipsparse_generic_available = _check("TEST_HIPSPARSE_GENERIC", by_vendor_alone=True)
_has_gpu = _check("TEST_CUDA", by_vendor_alone=True)
_is_rocm = _check("TEST_WITH_ROCM", by_vendor_alone=True)


def evaluate_gfx_arch_exact(matching_arch: str) -> bool:
    return bool(_ask("evaluate_gfx_arch_exact", matching_arch=matching_arch))


def evaluate_gfx_arch_within(arch_list: _typing.Iterable[str]) -> bool:
    return bool(_ask("evaluate_gfx_arch_within", arch_list=list(arch_list)))


def gfx_arch_supports_opportunistic_fastatomics() -> bool:
    return evaluate_gfx_arch_within(["gfx942", "gfx950"])


def evaluate_platform_supports_half_atomics() -> bool:
    return not _is_rocm() or ROCM_VERSION >= (8, 0)


def evaluate_platform_supports_bf16_atomics() -> bool:
    return evaluate_platform_supports_half_atomics() if _is_rocm() else bool(SM80OrLater)


PLATFORM_SUPPORTS_FLASH_ATTENTION: bool = _flag("PLATFORM_SUPPORTS_FLASH_ATTENTION")
PLATFORM_SUPPORTS_MEM_EFF_ATTENTION: bool = _flag("PLATFORM_SUPPORTS_MEM_EFF_ATTENTION")
PLATFORM_SUPPORTS_CUDNN_ATTENTION: bool = _flag("PLATFORM_SUPPORTS_CUDNN_ATTENTION")
PLATFORM_SUPPORTS_FUSED_ATTENTION: bool = _flag("PLATFORM_SUPPORTS_FUSED_ATTENTION")
PLATFORM_SUPPORTS_BF16: bool = _flag("PLATFORM_SUPPORTS_BF16")
PLATFORM_SUPPORTS_FP8: bool = _flag("PLATFORM_SUPPORTS_FP8")
PLATFORM_SUPPORTS_MX_GEMM: bool = _flag("PLATFORM_SUPPORTS_MX_GEMM")
PLATFORM_SUPPORTS_HALF_ATOMICS: bool = _lazy_value(evaluate_platform_supports_half_atomics)
PLATFORM_SUPPORTS_BF16_ATOMICS: bool = _lazy_value(evaluate_platform_supports_bf16_atomics)
PLATFORM_SUPPORTS_CK_SDPA: bool = _lazy_value(_build.evaluate_platform_supports_ck_sdpa)
PLATFORM_SUPPORTS_GREEN_CONTEXT: bool = _lazy_value(_build.evaluate_platform_supports_green_context)
PLATFORM_SUPPORTS_WORKQUEUE_CONFIG: bool = _lazy_value(
    _build.evaluate_platform_supports_workqueue_config
)
PLATFORM_SUPPORTS_FP8_SPARSE: bool = _lazy_value(_build.evaluate_platform_supports_fp8_sparse)
PLATFORM_SUPPORTS_FP8_GROUPED_GEMM: bool = _lazy_value(
    _build.evaluate_platform_supports_fp8_grouped_gemm
)
PLATFORM_SUPPORTS_MXFP8_GROUPED_GEMM: bool = _lazy_value(
    _build.evaluate_platform_supports_mxfp8_grouped_gemm
)
TEST_CUPTI_V13_3: bool = _lazy_value(
    lambda: _build.has_cupti() and _build.cupti_version() >= 130300
)
TEST_CUDA_GRAPH_TOOLS_ID: bool = _lazy_value(_build.has_graph_tools_id)

xfailIfSM89 = _xfail_if(lambda: IS_SM89)
xfailIfSM89PreCUDA13 = _xfail_if(lambda: IS_SM89 and _build._get_torch_cuda_version() < (13, 0))
xfailIfSM90 = _xfail_if(lambda: IS_SM90)
xfailIfSM12X = _xfail_if(lambda: IS_SM12X)
xfailIfSM100OrLater = _xfail_if(lambda: not _is_rocm() and SM100OrLater)
xfailIfSM120OrLater = _xfail_if(lambda: not _is_rocm() and SM120OrLater)
xfailIfDistributedNotSupported = _xfail_if(lambda: IS_MACOS or IS_JETSON)
xfailCUDAIfSM89OrLaterOnWindows = _xfail_if(lambda: IS_WINDOWS and SM89OrLater)

__cuda_ctx_rng_initialized = False


def initialize_cuda_context_rng() -> None:
    """Starts each GPU's context and generator, once, so that tests of memory do not count them."""
    global __cuda_ctx_rng_initialized
    if not _has_gpu():
        raise AssertionError("initialize_cuda_context_rng needs a GPU, and there is none")
    if not __cuda_ctx_rng_initialized:
        torch = _platform.torch()
        for index in range(torch.cuda.device_count()):
            torch.randn(1, device=f"cuda:{index}")
        __cuda_ctx_rng_initialized = True


_ON_FIRST_USE: dict[str, _typing.Callable[[], object]] = {
    "TEST_CUDA": _has_gpu,
    "TEST_WITH_ROCM": _is_rocm,
    "TEST_MULTIGPU": _check("TEST_MULTIGPU", by_vendor_alone=True),
    "CUDA_DEVICE": lambda: _platform.torch().device("cuda:0") if _has_gpu() else None,
    "PLATFORM_SUPPORTS_FUSED_SDPA": _check("PLATFORM_SUPPORTS_FUSED_SDPA", by_vendor_alone=True),
    "TEST_CUSPARSE_GENERIC": _check_cusparse_generic_available,
    "TEST_HIPSPARSE_GENERIC": _check_hipsparse_generic_available,
    "TEST_NUMBA": lambda: _platform.is_installed("numba"),
    "TEST_NUMBA_CUDA": _build.has_numba_cuda,
    "TEST_CUPTI": _build.has_cupti,
    "TEST_XPU": lambda: _platform.is_installed("torch") and _platform.torch().xpu.is_available(),
    "requires_triton_ptxas_compat": _build.skip_without_tritons_ptxas,
    "__all__": lambda: [name for name in __dir__() if not name.startswith("_")],
}


def __getattr__(name: str) -> _typing.Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, _ON_FIRST_USE[name]())


def __dir__() -> list[str]:
    return sorted({*globals(), *_ON_FIRST_USE})
