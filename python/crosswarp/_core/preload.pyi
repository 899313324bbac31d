from pathlib import Path

class Options:
    libraries: list[str]
    targets: list[Path]
    folders: list[Path]
    environment: str
    python_path: list[Path]
    search_system: bool
    global_symbols: bool

def preload(options: Options, stack: str, dry_run: bool, /) -> tuple[str, list[str], str]: ...
def cufft_major(cuda_major: int, /) -> int: ...
def onnxruntime_libraries(
    version: str, cuda_major: int, is_windows: bool, is_arm: bool, /
) -> list[tuple[list[str], bool, bool]]: ...
