def diagnose(
    targets: list[str], python: str, archs: list[str], driver: str, machine: str, /
) -> tuple[str, list[str], str, str]:
    """The report as JSON, each finding as text, the whole as text, and as Markdown."""
