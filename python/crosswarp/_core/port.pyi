import enum
from pathlib import Path

class Mode(enum.Enum):
    mirror = 0
    in_place = 1
    diff = 2
    report = 3

class BuildOptions:
    include_folders: list[Path]
    defines: list[str]
    compile_commands: str | Path
    library_headers: list[Path]
    compiler: str | Path
    timeout_seconds: int

class Options:
    source: str | Path
    output: str | Path
    mode: Mode
    archs: list[str]
    config: str | Path
    force: bool
    check: bool
    build: BuildOptions
    jobs: int

def port(options: Options, /) -> tuple[str, list[str], str, bytes]:
    """The report as JSON, each finding in compiler style, the summary, and the patch."""
