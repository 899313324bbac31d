"""The suite's tests of matmul, convolution, norms and pointwise operations."""

import math
from typing import Any

import pytest

#: Larger cases take the reference in PyTorch many seconds each.
MOST_MULTIPLICATIONS = 2 * 10**9
MOST_ELEMENTS = 4 * 10**6

FUZZERS = ("test_matmul_fuzzer.py", "test_conv_fuzzer.py")
CASES = {
    **dict.fromkeys(FUZZERS, 16),
    "test_block_scale_quantize.py": 7,
    "test_matmul_bias_relu.py": 27,
}


def is_small(config: Any) -> bool:
    if hasattr(config, "M"):
        m, n, k = config.M, config.N, config.K
        multiplications, elements = m * n * k, max(m * n, m * k, n * k)
    else:
        outputs = config.out_channels * math.prod(config.output_spatial)
        multiplications = outputs * config.in_channels * math.prod(config.filter_spatial)
        elements = max(outputs, config.in_channels * math.prod(config.input_spatial))
    return bool(
        config.batch * multiplications <= MOST_MULTIPLICATIONS
        and config.batch * elements <= MOST_ELEMENTS
    )


def keep(function: str, params: dict[str, Any]) -> bool:
    if function.startswith(FUZZERS) and "config" in params:
        return is_small(params["config"])
    if function == "test_matmul_bias_relu.py::test_matmul_bias" and "param_extract" in params:
        (batch, rows, width), _ = params["param_extract"]
        return bool(batch * rows * width * 4 * width <= MOST_MULTIPLICATIONS)
    return True


@pytest.fixture(autouse=True)
def case_to_reproduce(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    """A fuzzer's test_repro runs the case that --repro gives: here, its own first small one."""
    if request.node.name == "test_repro" and request.path.name in FUZZERS:
        cases = request.module.tlist_with_configs(num_tests=64, rng_seed=0)
        config = next(config for *_, config in cases if is_small(config))
        monkeypatch.setattr(request.config.option, "repro", repr(config.to_repro_dict()))
