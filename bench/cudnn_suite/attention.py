"""The suite's tests of attention.

The sweeps draw their sizes inside the tests, and PyTorch's side of the larger ones takes minutes on
a CPU. So the sample leaves out cases by their size, which is known before anything is computed.
"""

import random
from collections.abc import Callable, Generator, Sequence
from typing import Any
from unittest import mock

import pytest

#: Of one pass over every score. Tests that have a single case run at their own size.
MOST_MULTIPLICATIONS = 10**9
MOST_ELEMENTS = 10**7
#: Of the sequence lengths and head sizes that test_mhas.py draws from. It admits every head size.
LONGEST_AXIS = 520

CASES = {"test_mhas.py": 24}

#: What test_repro runs, unless --repro gives another case.
CASE_TO_REPRODUCE = {
    "data_type": "torch.bfloat16",
    "rng_data_seed": 1,
    "is_infer": False,
    "is_padding": True,
    "is_ragged": True,
    "is_alibi": True,
    "is_dropout": True,
    "dropout_prob": 0.1,
    "diag_align": "TOP_LEFT",
    "right_bound": 0,
    "batches": 3,
    "h_q": 6,
    "h_k": 2,
    "h_v": 3,
    "s_q": 100,
    "s_kv": 150,
    "d_qk": 64,
    "d_v": 40,
    "seq_len_q": [100, 0, 37],
    "seq_len_kv": [150, 20, 65],
}


def keep(function: str, params: dict[str, Any]) -> bool:
    """Leaves out the combinations that test_mhas.py skips itself, or expects cuDNN to refuse."""
    if not function.startswith("test_mhas.py"):
        return True
    is_ragged, is_padded = params.get("is_ragged"), params.get("is_padding", True)
    layout = params.get("layout", "bshd_bshd_bshd")
    if params.get("paged_attention") and (is_ragged or not is_padded or layout != "bshd_bshd_bshd"):
        return False
    if is_ragged and (not is_padded or layout == "sbh3d"):
        return False
    return not params.get("is_alibi") or bool(params.get("is_right_bound", True))


class ShortAxes(random.Random):
    """Stands in for `random` in test_mhas.py, which uses it to choose sizes."""

    def __init__(self, seed: str, is_causal: bool) -> None:
        super().__init__(seed)
        self.is_causal = is_causal

    def choice(self, sizes: Sequence[Any]) -> Any:  # type: ignore[override]
        is_right_bound = len(sizes) == 2 and sizes[0] == 0
        if is_right_bound and self.is_causal:
            return 0
        return super().choice([size for size in sizes if size <= LONGEST_AXIS])


def if_every_query_has_keys(make_lengths: Callable[..., Any]) -> Callable[..., Any]:
    """Where a band leaves a query no key, test_mhas.py expects NaN from its own softmax.

    It skips those cases on a GPU, as cuDNN refuses them. Here such a row is zero.
    """

    def call(batches: int, queries: int, keys: int, *options: Any) -> Any:
        *_, is_padded, has_band = options
        if has_band and not is_padded and queries > keys:
            pytest.skip("the test's own reference is undefined for a query with no key")
        return make_lengths(batches, queries, keys, *options)

    return call


def if_small(run: Callable[..., None]) -> Callable[..., None]:
    def call(config: Any, *arguments: Any) -> None:
        features = config.batches * config.h_q * (config.d_qk + config.d_v)
        if (
            features * config.s_q * config.s_kv > MOST_MULTIPLICATIONS
            or features * config.s_kv > MOST_ELEMENTS
        ):
            pytest.skip("too large for the sample")
        run(config, *arguments)

    return call


@pytest.fixture(autouse=True)
def small_attention(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    if request.path.name == "test_mhas.py":
        # ALiBi is defined only with a right bound of 0.
        sizes = ShortAxes(request.node.name, request.node.callspec.params["is_alibi"])
        monkeypatch.setattr(request.module, "random", sizes)
        lengths = if_every_query_has_keys(request.module.generate_actual_seq_lens)
        monkeypatch.setattr(request.module, "generate_actual_seq_lens", lengths)
    elif request.path.name == "test_mhas_v2.py":
        for name in ("exec_sdpa", "exec_sdpa_fp8"):
            monkeypatch.setattr(request.module, name, if_small(getattr(request.module, name)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, Any]:
    """No fixture can supply --repro, as the test skips before they are set up."""
    option = item.config.option
    if (item.path.name, item.name) != ("test_mhas_v2.py", "test_repro") or option.repro:
        return (yield)
    with mock.patch.object(option, "repro", repr(CASE_TO_REPRODUCE)):
        return (yield)
