"""Shorthands that make a graph, build it, and keep it for the next call."""

import functools
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from ._enums import data_type, heur_mode
from ._pygraph import pygraph
from ._tensors import tensor
from .datatypes import DataTypeLike

_P = ParamSpec("_P")
_Result = TypeVar("_Result")


@contextmanager
def graph(
    handle: int | None,
    name: str = "cudnn_graph",
    io_data_type: DataTypeLike = data_type.HALF,
    intermediate_data_type: DataTypeLike = data_type.FLOAT,
    compute_data_type: DataTypeLike = data_type.FLOAT,
) -> Iterator[tuple[pygraph, list[tensor]]]:
    """Yields a new graph, and an empty list in which to collect its tensors."""
    yield pygraph(name, io_data_type, intermediate_data_type, compute_data_type, handle), []


def jit(
    heur_modes: Iterable[heur_mode] | heur_mode = heur_mode.A, **kwargs: object
) -> Callable[
    [Callable[_P, tuple[pygraph, Iterable[tensor]]]], Callable[_P, tuple[pygraph, list[int]]]
]:
    """Makes a function that returns (graph, tensors) return (built graph, uids)."""
    modes = [heur_modes] if isinstance(heur_modes, heur_mode) else list(heur_modes)

    def decorate(
        describe: Callable[_P, tuple[pygraph, Iterable[tensor]]],
    ) -> Callable[_P, tuple[pygraph, list[int]]]:
        @functools.wraps(describe)
        def build(*arguments: _P.args, **keywords: _P.kwargs) -> tuple[pygraph, list[int]]:
            described, tensors = describe(*arguments, **keywords)
            if described.get_execution_plan_count() == 0:
                described.build(modes)
            return described, [each.get_uid() for each in tensors]

        return build

    return decorate


def graph_cache(
    key_fn: Callable[..., Hashable], maxsize: int = 256
) -> Callable[[Callable[_P, _Result]], Callable[_P, _Result]]:
    """Keeps a function's results by `key_fn` of its arguments. The oldest goes first."""

    def decorate(make: Callable[_P, _Result]) -> Callable[_P, _Result]:
        results: dict[Hashable, _Result] = {}
        lock = threading.Lock()

        @functools.wraps(make)
        def look_up(*arguments: _P.args, **keywords: _P.kwargs) -> _Result:
            key = key_fn(*arguments, **keywords)
            with lock:
                if key in results:
                    return results[key]
            made = make(*arguments, **keywords)
            with lock:
                kept = results.setdefault(key, made)
                if len(results) > maxsize:
                    del results[next(iter(results))]
            return kept

        return look_up

    return decorate
