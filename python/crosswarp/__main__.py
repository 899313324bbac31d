"""`python -m crosswarp` is the crosswarp command."""

import os
import signal
import sys

from crosswarp import Error
from crosswarp._program import program

if __name__ == "__main__":
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    if sys.argv[1:2] == ["onnx"]:  # It comes back to Python.
        os.environ.setdefault("CROSSWARP_PYTHON", sys.executable)
    try:
        os.execv(program(), ["crosswarp", *sys.argv[1:]])
    except (Error, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
