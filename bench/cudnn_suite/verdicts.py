"""Gives each test function a verdict. It passes if a case passed and none failed.

Many tests skip, or just return, when the library refuses their graph. Here that is a failure.
"""

import ast
import collections
import functools
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest
from crosswarp.cudnn import cudnnGraphNotSupportedError, pygraph

WATCHED = (
    "validate",
    "build_operation_graph",
    "create_execution_plans",
    "check_support",
    "build_plans",
    "execute",
    "execute_plan_at_index",
)
CAUSE_WIDTH = 200


def functions_in(file: Path) -> list[str]:
    """Read from the source, so that a file that fails to import still counts."""
    body = ast.parse(file.read_text()).body
    methods = [inner for node in body if isinstance(node, ast.ClassDef) for inner in node.body]
    return [
        f"{file.name}::{node.name}"
        for node in [*body, *methods]
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_")
    ]


def function_of(item: pytest.Item) -> str:
    return f"{item.path.name}::{item.name.partition('[')[0]}"


@dataclass
class Tally:
    passed: int = 0
    failures: list[str] = field(default_factory=list)
    skips: collections.Counter[str] = field(default_factory=collections.Counter)
    seconds: float = 0

    def cases_run(self) -> int:
        return self.passed + len(self.failures)

    def verdict(self) -> str:
        return "failed" if self.failures else "passed" if self.passed else "skipped"

    def cause(self) -> str:
        if self.verdict() == "passed":
            return ""
        causes = self.failures or [cause for cause, _ in self.skips.most_common(1)] or ["not run"]
        return " ".join(causes[0].split())[:CAUSE_WIDTH]


class Verdicts:
    def __init__(self, functions: list[str]) -> None:
        self.functions = {function: Tally() for function in functions}
        self.calls = 0
        self.refusal: Exception | None = None
        for name in WATCHED:
            setattr(pygraph, name, self.watched(getattr(pygraph, name)))

    def watched(self, method: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(method)
        def call(*arguments: Any, **keywords: Any) -> None:
            self.calls += 1
            try:
                method(*arguments, **keywords)
            except Exception as error:
                self.refusal = error
                raise

        return call

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        for function, tally in self.functions.items():
            if function.startswith(f"{Path(report.fspath).name}::") and not report.passed:
                cause = report.longreprtext.strip().splitlines()[-1]
                if report.failed:
                    tally.failures.append(cause)
                else:
                    tally.skips[cause] += 1

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        self.calls, self.refusal = 0, None
        start = time.process_time()
        try:
            return (yield)
        finally:
            self.functions[function_of(item)].seconds += time.process_time() - start

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        tally = self.functions[function_of(item)]
        case = item.name.removeprefix(item.name.partition("[")[0])[:40]
        cause = call.excinfo.exconly() if call.excinfo else report.longreprtext
        if report.failed:
            tally.failures.append(f"{case} {cause}")
        elif report.passed and report.when != "call":
            pass
        elif self.refusal and (
            report.skipped or isinstance(self.refusal, cudnnGraphNotSupportedError)
        ):
            tally.failures.append(f"{case} refused: {self.refusal}")
        elif report.skipped:
            tally.skips[cause] += 1
        elif self.calls == 0:
            tally.skips["it neither built nor ran a graph"] += 1
        else:
            tally.passed += 1
        return report

    def share_passed(self) -> float:
        verdicts = [tally.verdict() for tally in self.functions.values()]
        return verdicts.count("passed") / len(verdicts)

    def table(self) -> str:
        width = max(map(len, self.functions))
        lines = [f"{'function':{width}}  verdict  pass fail skip  CPU s"]
        for function, tally in self.functions.items():
            counts = f"{tally.passed:4} {len(tally.failures):4} {tally.skips.total():4}"
            lines.append(f"{function:{width}}  {tally.verdict():7}  {counts} {tally.seconds:6.1f}")
            if cause := tally.cause():
                lines.append(f"    {cause}")
        totals = collections.Counter(tally.verdict() for tally in self.functions.values())
        cases = sum(tally.cases_run() for tally in self.functions.values())
        lines.append(
            f"{totals['passed']} of {len(self.functions)} functions passed "
            f"({self.share_passed():.1%}), {totals['failed']} failed and {totals['skipped']} "
            f"skipped; {cases} cases ran"
        )
        return "\n".join(lines)
