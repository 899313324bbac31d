"""`crosswarp.testing`, with the real torch and no GPU. Where one is needed, torch is told of it."""

import ast
import importlib
import json
import subprocess
import sys
import types
from pathlib import Path

import crosswarp
import pytest
import torch
from support import ROOT

MATMUL, CUDNN = torch.backends.cuda.matmul, torch.backends.cudnn
OVERRIDE = "PYTORCH_DEBUG_FLASH_ATTENTION_GCN_ARCH_OVERRIDE"


@pytest.fixture
def on(monkeypatch):
    """Gives a new `crosswarp.testing` whose torch reports such a GPU; None is no GPU."""

    def load(arch, *, count=1, available=True, rocm_version="6.4.0", cudnn_version=0):
        is_amd = arch is not None and arch.startswith("gfx")
        properties = types.SimpleNamespace(gcnArchName=arch)
        monkeypatch.setattr(torch.version, "hip", rocm_version if is_amd else None)
        for name, answer in {
            "is_available": lambda: available and arch is not None,
            "device_count": lambda: count if arch else 0,
            "get_device_properties": lambda *_: properties,
            "get_device_capability": lambda *_: divmod(int(arch[3:]), 10),
        }.items():
            monkeypatch.setattr(torch.cuda, name, answer)
        monkeypatch.setattr(torch, "tensor", lambda *_, **__: None)
        monkeypatch.setattr(CUDNN, "is_acceptable", lambda _: cudnn_version > 0)
        monkeypatch.setattr(CUDNN, "version", lambda: cudnn_version)
        spec = importlib.util.find_spec("crosswarp.testing")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load


def in_new_python(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_it_has_every_name_of_the_installed_pytorch(on):
    source = Path(torch.__file__).with_name("testing") / "_internal/common_cuda.py"
    names = {"TEST_CUDNN", "TEST_NUMBA_CUDA", "GFX90A_Exact", "evaluate_gfx_arch_exact"}
    for node in ast.parse(source.read_text()).body:
        if isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.ImportFrom):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names.add((node.targets[0] if isinstance(node, ast.Assign) else node.target).id)
    testing = on(None)
    assert len(names) > 60
    assert [name for name in names if not hasattr(testing, name)] == []
    assert {name for name in names if name[0] != "_"} <= set(testing.__all__)


def test_without_a_gpu_no_flag_is_true(on):
    testing = on(None)
    flags = [name for name in testing.__all__ if name.startswith(("SM", "IS_", "GFX", "PLATFORM"))]
    assert [name for name in flags if getattr(testing, name)] == ["PLATFORM_SUPPORTS_HALF_ATOMICS"]
    assert testing.CUDA_DEVICE is None
    assert testing.TEST_CUDA is testing.TEST_MULTIGPU is testing.CDNA2OrLater() is False
    with pytest.raises(AssertionError, match="needs a GPU"):
        testing.initialize_cuda_context_rng()


def test_the_flags_give_what_pytorchs_own_code_gave(on, monkeypatch):
    cases = map(json.loads, (ROOT / "tests/cases/select.jsonl").read_text().splitlines())
    checked = 0
    for case in cases:
        inputs = dict(case["inputs"])
        if not case["rule"][0].isupper() or inputs.pop("windows", False):
            continue
        monkeypatch.setenv(OVERRIDE, inputs.pop("arch_override", ""))
        flag = getattr(on(inputs.pop("arch"), **inputs), case["rule"])
        assert (flag() if callable(flag) else flag) == case["expect"], case
        checked += 1
    assert checked > 50


def test_importing_loads_neither_torch_nor_the_library():
    code = """
import sys
from crosswarp.testing import SM80OrLater, TEST_CUDNN_VERSION, tf32_on_and_off, with_tf32_off
tf32_on_and_off()(with_tf32_off(lambda self: None))
print("torch" in sys.modules, "crosswarp._core" in sys.modules)
"""
    assert in_new_python(code) == ["False", "False"]


def test_without_torch_it_answers_for_the_gpu_discovered(tree, monkeypatch):
    tree.amd_gpu(1)
    monkeypatch.setenv("CROSSWARP_SYSROOT", str(tree.root))
    code = """
import sys
sys.modules["torch"] = None
from crosswarp.testing import GFX942_Exact, TEST_MULTIGPU, TEST_WITH_ROCM
print(GFX942_Exact, TEST_MULTIGPU, TEST_WITH_ROCM)
"""
    assert in_new_python(code) == ["True", "False", "True"]


def test_plain_values_ask_nothing_that_starts_the_runtime(on, monkeypatch):
    testing = on("sm_80", count=2)
    monkeypatch.setattr(torch.cuda, "get_device_capability", None)
    assert testing.TEST_MULTIGPU is testing.PLATFORM_SUPPORTS_FUSED_SDPA is True
    assert torch.device("cuda:0") == testing.CUDA_DEVICE
    assert testing.CUDA_ALREADY_INITIALIZED_ON_IMPORT is False
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    assert on("sm_80").CUDA_ALREADY_INITIALIZED_ON_IMPORT is True


def test_a_lazy_value_is_computed_once_and_acts_as_its_result(on):
    calls = []
    make = on(None).LazyVal
    value = make(lambda: calls.append(1) or 90100)
    assert calls == []
    assert value and int(value) == value == 90100 and 90000 <= value < make(lambda: 90101)
    assert (value + 1, 1 - value, value // 100, value % 7, 2 * value) == (
        90101,
        -90099,
        901,
        3,
        180200,
    )
    assert (f"{value:,}", {90100: "key"}[value], True & make(lambda: False)) == (
        "90,100",
        "key",
        False,
    )
    assert calls == [1]


@pytest.mark.parametrize(
    ("arch", "installed", "usable"),
    [("sm_90", 90100, 90100), ("sm_90", 0, 0), ("gfx942", 3002000, 3002000), (None, 90100, 0)],
)
def test_cudnn_or_miopen_has_a_version_where_it_can_be_used(on, arch, installed, usable):
    testing = on(arch, cudnn_version=installed)
    assert (usable != 0, usable) == (testing.TEST_CUDNN, testing.TEST_CUDNN_VERSION)


def test_a_described_machine_overrules_torch_and_has_the_software_it_needs(on, monkeypatch):
    monkeypatch.setenv("CROSSWARP_MACHINE", "2xMI355X")
    testing = on("sm_70")
    assert testing.TEST_MULTIGPU and testing.PLATFORM_SUPPORTS_FP8 and testing.CDNA3OrLater()
    assert testing.ROCM_VERSION == (7, 0) and testing.PLATFORM_SUPPORTS_FP8_SPARSE
    assert not testing.PLATFORM_SUPPORTS_BF16_ATOMICS
    monkeypatch.setenv("CROSSWARP_MACHINE", "H100")
    testing = on(None)
    assert testing.PLATFORM_SUPPORTS_CUDNN_ATTENTION and testing.PLATFORM_SUPPORTS_FP8_GROUPED_GEMM
    assert testing.PLATFORM_SUPPORTS_FP8 and testing.ROCM_VERSION == (0, 0)


def test_the_latest_profile_no_longer_takes_a_radeon_for_thor(on, monkeypatch):
    assert on("gfx1030").IS_THOR
    monkeypatch.setenv("CROSSWARP_PROFILE", "latest")
    assert not on("gfx1030").IS_THOR
    assert on("gfx942:sramecc+:xnack-").GFX942_Exact
    monkeypatch.setenv("CROSSWARP_PROFILE", "newest")
    with pytest.raises(crosswarp.Error, match="latest"):
        bool(on("gfx1030").IS_THOR)


def test_arch_functions_take_their_arguments(on):
    testing = on("gfx90a:sramecc+:xnack-")
    assert testing.evaluate_gfx_arch_exact("gfx90a:sramecc+:xnack-")
    assert not testing.evaluate_gfx_arch_exact("gfx90a")
    assert testing.evaluate_gfx_arch_within(["gfx942", "gfx90a"])
    assert not testing.gfx_arch_supports_opportunistic_fastatomics()


def test_each_gpu_draws_one_number_once(on, monkeypatch):
    testing, drawn = on("sm_90", count=2), []
    monkeypatch.setattr(torch, "randn", lambda count, device: drawn.append((count, device)))
    testing.initialize_cuda_context_rng()
    testing.initialize_cuda_context_rng()
    assert drawn == [(1, "cuda:0"), (1, "cuda:1")]


@pytest.mark.parametrize(("answer", "expected"), [(lambda: True, True), (lambda: 1 / 0, False)])
def test_numba_counts_only_if_it_reports_cuda(on, monkeypatch, answer, expected):
    monkeypatch.setitem(sys.modules, "numba.cuda", types.SimpleNamespace(is_available=answer))
    assert on(None).TEST_NUMBA_CUDA is expected


def test_versions_are_tuples_and_zeros_when_absent(on, monkeypatch):
    testing = on("gfx942", rocm_version="6.2.41134-65d174c3e")
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(torch.__config__, "show", lambda: "  - Magma 2.6.1\n  - Build 1.0\n")
    assert testing._get_torch_rocm_version() == (6, 2, 41134) and testing.ROCM_VERSION == (6, 2)
    assert (testing._get_torch_cuda_version(), testing._get_magma_version()) == ((0, 0), (2, 6, 1))
    testing = on("sm_90")
    monkeypatch.setattr(torch.version, "cuda", "12.8")
    monkeypatch.setattr(torch.__config__, "show", lambda: "")
    assert testing._get_torch_rocm_version() == testing._get_magma_version() == (0, 0)
    assert testing._get_torch_cuda_version() == (12, 8)


@pytest.mark.parametrize(
    ("arch", "decorator", "expected"),
    [
        ("sm_89", "xfailIfSM89", True),
        ("sm_90", "xfailIfSM89", False),
        ("sm_120", "xfailIfSM100OrLater", True),
        ("gfx1201", "xfailIfSM100OrLater", False),
    ],
)
def test_a_failure_is_expected_on_its_gpu_alone(on, arch, decorator, expected):
    test = getattr(on(arch), decorator)(lambda self: None)
    assert hasattr(test, "__unittest_expecting_failure__") == expected


def settings():
    return MATMUL.allow_tf32, CUDNN.allow_tf32


@pytest.fixture
def case():
    """A test case. Afterwards torch's precisions are its defaults again."""
    yield types.SimpleNamespace(precision=1e-9)
    torch.set_float32_matmul_precision("highest")
    MATMUL.fp32_precision = torch.backends.mkldnn.matmul.fp32_precision = "none"


@pytest.mark.parametrize("before", [False, True])
@pytest.mark.parametrize(
    ("name", "allowed"), [("tf32_off", False), ("tf32_enabled", True), ("tf32_on", True)]
)
def test_a_tf32_context_sets_both_flags_alone_and_restores_them(on, case, before, name, allowed):
    context = getattr(on(None), name)(*([case, 0.5] if name == "tf32_on" else []))
    MATMUL.allow_tf32 = before
    with CUDNN.flags(
        enabled=False, benchmark=True, benchmark_limit=3, deterministic=True, allow_tf32=not before
    ):
        others = CUDNN.enabled, CUDNN.benchmark, CUDNN.benchmark_limit, CUDNN.deterministic
        with pytest.raises(KeyboardInterrupt), context:
            assert settings() == (allowed, allowed)
            assert others == (
                CUDNN.enabled,
                CUDNN.benchmark,
                CUDNN.benchmark_limit,
                CUDNN.deterministic,
            )
            assert case.precision == (0.5 if name == "tf32_on" else 1e-9)
            raise KeyboardInterrupt
        assert (settings(), case.precision) == ((before, not before), 1e-9)


def test_the_finer_settings_of_precision_survive_a_context(on, case):
    testing = on(None)
    torch.set_float32_matmul_precision("medium")
    with testing.tf32_off():
        assert not MATMUL.allow_tf32
    assert torch.get_float32_matmul_precision() == "medium"
    torch.set_float32_matmul_precision("highest")
    for precision in ("tf32", "none"):
        MATMUL.fp32_precision = precision
        with testing.tf32_off():
            assert not MATMUL.allow_tf32
        assert MATMUL.fp32_precision == precision


def test_with_tf32_off_returns_the_result_at_every_call(on):
    test = on(None).with_tf32_off(lambda first, *, second: (first, second, settings()))
    assert test(1, second=2) == test(1, second=2) == (1, 2, (False, False))


@pytest.mark.parametrize(
    ("arch", "arguments", "runs_twice"),
    [
        ("sm_80", ("cuda:1", torch.float32), True),
        ("sm_80", ("cuda", torch.complex64), True),
        ("sm_80", (), True),
        ("sm_80", ("cuda", torch.float64), False),
        ("sm_80", ("cpu", torch.float32), False),
        ("sm_75", (), False),
        ("gfx942", (), False),
        (None, (), False),
    ],
)
def test_tf32_on_and_off_runs_twice_where_tf32_matters(on, case, arch, arguments, runs_twice):
    runs = []

    @on(arch).tf32_on_and_off(0.5)
    def test(self, device=None, dtype=None):
        runs.append((*settings(), self.precision))
        return "dropped"

    assert test(case, *arguments) is None
    twice = [(False, False, 1e-9), (True, True, 0.5)]
    assert runs == (twice if runs_twice else [(*settings(), 1e-9)])


@pytest.mark.thorough
def test_the_scaling_case_trains_twins_that_stay_equal(on):
    control, twin, plain, scaled, data, loss, skipped = on(None)._create_scaling_case("cpu")
    assert (len(data), skipped, type(loss), type(plain)) == (
        4,
        2,
        torch.nn.MSELoss,
        torch.optim.SGD,
    )
    assert [tuple(each.shape) for each in twin.parameters()] == [(8, 8), (8,)] * 2
    assert plain.defaults["lr"] == 1.0
    first = control[0].weight.clone()
    scaler = torch.amp.GradScaler("cpu", init_scale=128.0)
    for inputs, targets in data:
        loss(control(inputs), targets).backward()
        scaler.scale(loss(twin(inputs), targets)).backward()
        plain.step()
        scaler.step(scaled)
        scaler.update()
        plain.zero_grad()
        scaled.zero_grad()
    assert not torch.equal(first, control[0].weight)
    # The scale is a power of two, so it changes no digit.
    assert all(map(torch.equal, control.parameters(), twin.parameters()))


@pytest.mark.thorough
def test_only_the_data_takes_the_type_and_keywords_reach_the_optimizers(on):
    torch.manual_seed(1)
    options = {"lr": 0.25, "eps": 0.5}
    model, _, _, optimizer, data, *_ = on(None)._create_scaling_case(
        "cpu", torch.float64, torch.optim.Adam, options
    )
    assert (model[0].weight.dtype, data[3][1].dtype) == (torch.float32, torch.float64)
    assert isinstance(optimizer, torch.optim.Adam) and options.items() <= optimizer.defaults.items()
    torch.manual_seed(1)
    assert torch.equal(data[0][0], torch.randn((8, 8), dtype=torch.float64))
