"""The life cycle of a fused API: check, compile, execute."""

import functools
import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, ClassVar

from . import _handles
from ._enums import heur_mode
from ._fused.graphs import FusedGraph
from ._fused.samples import Sample

#: Checks the samples and the settings that follow them, and adds the nodes.
_Definition = Callable[..., None]
#: What a plan depends on besides its graph.
_PLAN_VARIABLES = ("CROSSWARP_BACKEND", "CROSSWARP_CPU_ISA", "CROSSWARP_GRAPH_ARCH")


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def is_power_of_2(n: int) -> bool:
    return n > 0 and n.bit_count() == 1


class TupleDict(dict[str, Any]):
    """A dict that also unpacks and indexes as the tuple of its values."""

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values())

    def __getitem__(self, key: str | int) -> Any:
        return list(self.values())[key] if isinstance(key, int) else super().__getitem__(key)

    def copy(self) -> "TupleDict":
        return TupleDict(self.items())


def _samples_of(arrays: Mapping[str, object]) -> dict[str, Sample]:
    return {name: Sample.of(name, array) for name, array in arrays.items() if array is not None}


@functools.lru_cache(maxsize=256)
def _built(
    define: _Definition,
    settings: tuple[Hashable, ...],
    samples: frozenset[Sample],
    _environment: tuple[str | int | None, ...],
) -> FusedGraph:
    fused = FusedGraph(samples)
    define(fused, *settings)
    fused.graph.build([heur_mode.A, heur_mode.FALLBACK])
    return fused


class APIBase:
    """The samples fix shapes and types; they are not kept.

    A GPU's work is queued on the given stream, or else on torch's current one.
    """

    execute: Callable[..., None]
    _not_compiled_error: ClassVar[type[Exception]] = RuntimeError

    def __init__(self, define: _Definition, *settings: Hashable, **samples: object) -> None:
        self._define = define
        self._settings = settings
        self._samples = _samples_of(samples)
        self._compiled: FusedGraph | None = None

    def check_support(self) -> bool:
        """Returns True, or raises an error that names the argument at fault."""
        fused = FusedGraph(self._samples.values())
        self._define(fused, *self._settings)
        fused.graph.validate()
        return True

    def compile(self, current_stream: object = None) -> None:
        self._compiled = self._build(self._samples)

    def explain(self) -> str:
        """Which engine runs each step of the graph, as `pygraph.explain` tells it."""
        return (self._compiled or self._build(self._samples)).graph.explain()

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        self.execute(*args, skip_compile=True, **kwargs)

    def _build(self, samples: Mapping[str, Sample]) -> FusedGraph:
        environment = (*map(os.environ.get, _PLAN_VARIABLES), _handles.current_gpu())
        return _built(self._define, self._settings, frozenset(samples.values()), environment)

    def _run(
        self,
        skip_compile: bool,
        arrays: Mapping[str, object],
        stream: object,
        **scalars: float,
    ) -> None:
        given = _samples_of(arrays)
        address = _handles.stream_address(stream)
        if skip_compile:
            return self._build(given).run(arrays, scalars, address)
        if self._compiled is None:
            raise self._not_compiled_error(
                f"{type(self).__name__} is not compiled: call compile(), or give skip_compile=True"
            )
        changed = [sample for name, sample in given.items() if sample != self._samples.get(name)]
        for sample in changed:
            self._check_like_sample(sample)
        # Other strides only need another plan.
        fused = self._build(self._samples | given) if changed else self._compiled
        return fused.run(arrays, scalars, address)

    def _check_like_sample(self, given: Sample) -> None:
        sample = self._samples.get(given.name)
        if sample is None:
            raise given.refuse("it had no sample: give one, or give skip_compile=True")
        ones = (1,) * max(len(given.dims), len(sample.dims))
        is_alike = (given.dims + ones)[: len(ones)] == (sample.dims + ones)[: len(ones)]
        if not is_alike or given.type is not sample.type:
            raise given.refuse(
                f"its sample was {sample.type.name} {sample.dims}: make another "
                f"{type(self).__name__}, or give skip_compile=True"
            )
