"""What the reports of `port` and `doctor` have in common."""

from typing import Generic, Protocol, TypeVar


class _Graded(Protocol):
    @property
    def severity(self) -> str: ...


_Finding = TypeVar("_Finding", bound=_Graded)


class HasFindings(Generic[_Finding]):
    findings: list[_Finding]

    @property
    def errors(self) -> list[_Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[_Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def ok(self) -> bool:
        """Whether the command would exit with 0."""
        return not self.errors
