"""GPUs: `crosswarp.device()` gives those present, `crosswarp.device("MI300X")` the facts of one."""

import dataclasses
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, overload

from crosswarp import Error
from crosswarp._callable import make_callable
from crosswarp._core import device as _engine

__all__ = [
    "Architecture",
    "Gpu",
    "Link",
    "Machine",
    "Note",
    "architectures",
    "compare",
    "current",
    "device",
    "discover",
    "features",
    "find",
    "load",
]

_Vendor = Literal["nvidia", "amd"]
_Libraries = Literal["never", "if_needed", "always"]
_Record = TypeVar("_Record", "Architecture", "Gpu", "Machine")


@dataclass(frozen=True)
class Architecture:
    """One instruction set and its limits. `str()` gives the command's table."""

    name: str
    vendor: _Vendor
    family: str
    capability: tuple[int, int]
    first_toolkit: str
    lanes: int
    shared_bytes: int
    """The most that one block can have."""
    static_shared_bytes: int
    """The most without opting in."""
    unit_shared_bytes: int
    """For all the blocks on one multiprocessor or compute unit."""
    block_threads: int
    unit_threads: int
    block_size: tuple[int, int, int]
    grid_size: tuple[int, int, int]
    matrix_instructions: tuple[str, ...]
    features: tuple[str, ...]
    products: dict[str, tuple[int, ...]] = field(repr=False, compare=False)
    """The PCI device ids of each product."""
    sources: dict[str, str] = field(repr=False, compare=False)
    """Where each group of facts was read."""

    def has(self, feature: str) -> bool:
        """Whether it has one of `features()`. Any other word raises `crosswarp.Error`."""
        if feature not in (known := features()):
            raise Error(f"{feature!r} is not a feature", "choose among " + ", ".join(known))
        return feature in self.features

    def __str__(self) -> str:
        return compare(self.name)


@dataclass(frozen=True)
class Gpu:
    """A GPU, or an AMD partition. Zero and the empty string mean "not known"."""

    index: int | None
    """The number that a program uses for it; None if it is hidden or unusable."""
    vendor: _Vendor
    name: str
    arch: str
    """After HSA_OVERRIDE_GFX_VERSION."""
    features: str = field(repr=False)
    """What follows `arch` in gcnArchName, such as ":sramecc+:xnack-"."""
    hardware_arch: str = field(repr=False)
    physical_index: int | None = field(repr=False)
    unusable: str = field(repr=False)
    """Why the runtime will skip it; empty if it will not."""
    uuid: str = field(repr=False)
    pci_address: str
    pci_id: int = field(repr=False)
    memory_bytes: int = field(repr=False)
    compute_units: int = field(repr=False)
    lanes: int = field(repr=False)
    shared_bytes: int = field(repr=False)
    clock_mhz: int = field(repr=False)
    mig_uuids: tuple[str, ...] = field(repr=False)
    facts: Architecture | None = field(repr=False)
    """None for an architecture that is not in the database."""

    @property
    def runtime_name(self) -> str:
        """As the runtime spells it: "sm_90", "gfx942:sramecc+:xnack-"."""
        return self.arch + self.features


@dataclass(frozen=True)
class Link:
    ends: tuple[Gpu, Gpu]
    kind: Literal["pcie", "xgmi", "nvlink"]
    direct: bool
    megabytes_per_second: int


@dataclass(frozen=True)
class Note:
    """A damaged file, a conflict of variables, or the like."""

    id: str
    message: str


@dataclass(frozen=True)
class Machine:
    """The GPUs of one machine. `str()` gives the command's table."""

    origin: Literal["discovered", "saved", "named"]
    gpus: tuple[Gpu, ...]
    """Hidden and unusable ones too."""
    links: tuple[Link, ...] = field(repr=False)
    nvidia_driver: str
    cuda_version: str
    amd_driver: str
    variables: dict[str, str] = field(hash=False)
    notes: tuple[Note, ...]
    _machine: _engine.Machine = field(repr=False, compare=False)

    def visible(self, vendor: _Vendor | None = None) -> list[Gpu]:
        """What a program would see, in its order. With no vendor given, NVIDIA's come first."""
        if vendor not in (None, "nvidia", "amd"):
            raise ValueError(f"vendor is {vendor!r}: give 'nvidia', 'amd' or None")
        seen = [gpu for gpu in self.gpus if gpu.index is not None and vendor in (None, gpu.vendor)]
        return sorted(seen, key=lambda gpu: (gpu.vendor == "amd", gpu.index))

    def fully_connected(self, gpus: Iterable[Gpu] | None = None) -> bool:
        """Whether direct XGMI or NVLink links join every pair of these, or of the visible ones."""
        chosen = self.visible() if gpus is None else gpus
        return self._machine.fully_connected([self.gpus.index(gpu) for gpu in chosen])

    def unmet(self, *needs: str, count: int = 1) -> str:
        """Why the first `count` GPUs fail these `needs` of `requires_gpu`; empty if none does."""
        if count < 1:
            raise ValueError(f"count is {count}: give 1 or more")
        return self._machine.unmet(list(needs), count)

    def amd_targets(self) -> list[str]:
        """The architectures to compile for. Without a visible AMD GPU, raises `crosswarp.Error`."""
        return self._machine.amd_targets()

    def with_variables(self, **variables: str) -> "Machine":
        """This machine as a program would see it with these variables set, and no others."""
        return _machine(self._machine.with_variables(variables))

    def to_json(self) -> str:
        """What `crosswarp device --json` prints, and `load` reads."""
        return self._machine.json()

    def __str__(self) -> str:
        return self._machine.text().rstrip("\n")


def find(name: str) -> Architecture:
    """The facts of an architecture, a product or a PCI id. The error suggests near names."""
    return _named([name])[0]


def architectures() -> list[Architecture]:
    """NVIDIA's, then AMD's, oldest first."""
    return _named(_engine.architecture_names())


def features() -> dict[str, str]:
    """The meaning of each feature that an architecture can have."""
    return _engine.features()


def compare(*names: str) -> str:
    """A table of these GPUs, with their differences marked."""
    return _engine.compare(list(names)).rstrip("\n")


def discover(root: str | os.PathLike[str] = "", *, libraries: _Libraries = "always") -> Machine:
    """This machine, or the one whose sys/, proc/ and dev/ are in `root`. No runtime is started.

    `libraries` says when to open NVML and amd-smi, which take far longer than the kernel's files.
    """
    return _machine(_engine.discover(os.fsencode(root), _libraries(libraries)))


def load(description: str | os.PathLike[str]) -> Machine:
    """A file that `crosswarp device --json` wrote, or GPUs by name: "8xMI300X", "H100,gfx1100"."""
    is_path = isinstance(description, os.PathLike)
    return _machine(
        _engine.load(os.fsencode(os.path.abspath(description) if is_path else description))
    )


def current(*, libraries: _Libraries = "always") -> Machine:
    """The machine that $CROSSWARP_MACHINE describes, or else this one."""
    return _machine(_engine.current(_libraries(libraries)))


@overload
def device() -> Machine: ...
@overload
def device(name: str) -> Architecture: ...
def device(name: str | None = None) -> Machine | Architecture:
    """`current()`, or `find(name)`."""
    return current() if name is None else find(name)


def _libraries(word: str) -> _engine.Libraries:
    if word not in _engine.Libraries.__members__:
        raise ValueError(f"libraries is {word!r}: give 'never', 'if_needed' or 'always'")
    return _engine.Libraries[word]


def _record(kind: type[_Record], stored: Mapping[str, Any], **converted: Any) -> _Record:
    values = {**stored, **converted}
    wanted = {each.name: values[each.name] for each in dataclasses.fields(kind)}
    frozen: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in wanted.items()}
    return kind(**frozen)


def _architecture(stored: Mapping[str, Any]) -> Architecture:
    products = {p["name"]: tuple(int(id, 16) for id in p["pci_ids"]) for p in stored["products"]}
    return _record(Architecture, stored, products=products)


def _named(names: list[str]) -> list[Architecture]:
    return [_architecture(gpu["facts"]) for gpu in json.loads(_engine.named(names).json())["gpus"]]


def _gpu(stored: Mapping[str, Any]) -> Gpu:
    facts = stored["facts"] and _architecture(stored["facts"])
    return _record(Gpu, stored, pci_id=int(stored["pci_id"], 16), facts=facts)


def _machine(machine: _engine.Machine) -> Machine:
    stored = json.loads(machine.json())
    gpus = [_gpu(gpu) for gpu in stored["gpus"]]
    links = [
        Link((gpus[link.pop("from")], gpus[link.pop("to")]), **link) for link in stored["links"]
    ]
    notes = [Note(**note) for note in stored["notes"]]
    return _record(Machine, stored, gpus=gpus, links=links, notes=notes, _machine=machine)


make_callable(__name__, device)
