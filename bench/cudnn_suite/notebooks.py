"""Runs the sample notebooks of a cuDNN frontend 1.18 checkout on the CPU, against crosswarp.cudnn.

They are the frontend's only users of `cudnn.Graph`, and check their own results against PyTorch.
"""

import argparse
import contextlib
import io
import json
import sys
import time
from pathlib import Path

import crosswarp.cudnn
import cuda_on_cpu


def code_cells(notebook: Path) -> list[str]:
    """Without the lines that only a notebook's shell understands."""
    return [
        "".join(line for line in cell["source"] if not line.startswith(("!", "%")))
        for cell in json.loads(notebook.read_text())["cells"]
        if cell["cell_type"] == "code"
    ]


def failures_of(notebook: Path) -> list[str]:
    failures = []
    names = {"__name__": "__main__"}
    cuda_on_cpu.torch.manual_seed(0)
    for number, cell in enumerate(code_cells(notebook), 1):
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                exec(compile(cell, notebook.name, "exec"), names)
        except Exception as error:
            cause = " ".join(str(error).split())
            failures.append(f"code cell {number}: {type(error).__name__}: {cause}")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of NVIDIA/cudnn-frontend, at v1.18.0")
    parser.add_argument("only", nargs="*", metavar="PREFIX", help="of the notebooks to run")
    options = parser.parse_args()
    found = sorted(options.checkout.glob("samples/python/*.ipynb"))
    notebooks = [each for each in found if each.name.startswith(tuple(options.only or [""]))]
    if not notebooks:
        parser.error(f"found no such notebook under {options.checkout}/samples/python")
    crosswarp.cudnn.install()
    passed = 0
    with cuda_on_cpu.mapped_device():
        for notebook in notebooks:
            start = time.process_time()
            failures = failures_of(notebook)
            passed += not failures
            verdict = "failed" if failures else "passed"
            print(
                f"{notebook.stem} ({time.process_time() - start:.1f} CPU s): {verdict}",
                *failures,
                sep="\n    ",
                flush=True,
            )
    print(f"{passed} of {len(notebooks)} notebooks passed")
    return 0 if passed == len(notebooks) else 1


if __name__ == "__main__":
    sys.exit(main())
