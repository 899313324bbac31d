"""Runs a seeded sample of each function's cases.

A function's cases are shuffled, and run in that order until enough of them have not skipped. Cases
are chosen before they run, and never by their result.
"""

import random
from collections.abc import Generator
from types import ModuleType
from typing import Any
from unittest import mock

import cuda_on_cpu
import pytest
from verdicts import Verdicts, function_of

DEFAULT_CASES = 4
#: Some functions cross so many parameters that merely listing every case would take minutes.
LEAST_POOL = 256


class Sampler:
    def __init__(
        self, parts: list[ModuleType], verdicts: Verdicts, cases: int | None, seed: int
    ) -> None:
        self.parts = parts
        self.verdicts = verdicts
        self.cases = cases
        self.seed = seed

    def setting(self, table: str, function: str, default: Any) -> Any:
        for key in (function, function.partition("::")[0]):
            for part in self.parts:
                if key in getattr(part, table, {}):
                    return getattr(part, table)[key]
        return default

    def cases_of(self, function: str) -> int:
        return self.cases or int(self.setting("CASES", function, DEFAULT_CASES))

    def is_kept(self, function: str, params: dict[str, Any]) -> bool:
        return all(part.keep(function, params) for part in self.parts if hasattr(part, "keep"))

    def report_capability_for(self, key: str) -> None:
        default = cuda_on_cpu.DEFAULT_CAPABILITY
        cuda_on_cpu.state.capability = self.setting("CAPABILITY", key, default)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self.report_capability_for(collector.path.name)

    @pytest.hookimpl(wrapper=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> Generator[None, Any, Any]:
        function = function_of(metafunc.definition)
        rng = random.Random(f"{self.seed} {function}")
        pool = max(LEAST_POOL, 4 * self.cases_of(function))
        parametrize = metafunc.parametrize

        def parametrize_and_thin(*arguments: Any, **keywords: Any) -> None:
            parametrize(*arguments, **keywords)
            calls = [call for call in metafunc._calls if self.is_kept(function, call.params)]
            if not calls:
                raise pytest.UsageError(f"keep() leaves {function} no case")
            metafunc._calls = rng.sample(calls, min(len(calls), pool))

        with mock.patch.object(metafunc, "parametrize", parametrize_and_thin):
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[Any] | None:
        is_left_out = name.startswith("test_") and (
            f"{collector.path.name}::{name}" not in self.verdicts.functions
        )
        return [] if is_left_out else None

    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.config.option.collectonly:
            return None
        for item in session.items:
            function = function_of(item)
            if self.verdicts.functions[function].cases_run() < self.cases_of(function):
                self.report_capability_for(function)
                cuda_on_cpu.torch.manual_seed(self.seed)
                random.seed(self.seed)
                # The next case is not yet known, so only the session's fixtures stay.
                session.config.hook.pytest_runtest_protocol(item=item, nextitem=session)
            if session.shouldfail or session.shouldstop:
                break
        return True
