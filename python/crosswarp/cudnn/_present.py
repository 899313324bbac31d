"""Imported first, to say how to get the graph engine if the build left it out."""

from importlib.util import find_spec

if find_spec("crosswarp._graph") is None:
    raise ImportError(
        "this build of crosswarp has no graph engine: build it again without CROSSWARP_GRAPH=OFF, "
        "as with `pip install --force-reinstall --no-cache-dir`",
        name="crosswarp._graph",
    )
