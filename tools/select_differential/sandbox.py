"""Runs upstream's files unchanged, on a pretended GPU, with stand-ins for what they import."""

import ast
import functools
import importlib.util
import os
import sys
import zipfile
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

Inputs = dict[str, Any]

# The tool's own copy, so that a wrong variable in data/select/inputs.tsv shows as a difference.
VARIABLES = {
    "custom_paged_attn": "VLLM_ROCM_CUSTOM_PAGED_ATTN",
    "use_aiter": "VLLM_ROCM_USE_AITER",
    "aiter_unified": "VLLM_ROCM_USE_AITER_UNIFIED_ATTENTION",
    "aiter_shared_experts": "VLLM_ROCM_USE_AITER_FUSION_SHARED_EXPERTS",
    **{
        f"aiter_{part}": f"VLLM_ROCM_USE_AITER_{part.upper()}"
        for part in ("mla", "mha", "rmsnorm", "linear", "moe")
    },
    "flash_attn_triton_enable": "FLASH_ATTENTION_TRITON_AMD_ENABLE",
    "use_batch_invariant": "VLLM_BATCH_INVARIANT",
    "triton_awq": "VLLM_USE_TRITON_AWQ",
    "hip_visible_devices": "HIP_VISIBLE_DEVICES",
    "cuda_visible_devices": "CUDA_VISIBLE_DEVICES",
    "arch_override": "PYTORCH_DEBUG_FLASH_ATTENTION_GCN_ARCH_OVERRIDE",
    "aotriton_experimental": "TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL",
}
MODULES = {
    "aiter": "aiter_installed",
    "flash_attn": "flash_attn_installed",
    "flash_attn.flash_attn_triton_amd": "flash_attn_triton_installed",
    "aiter.ops.triton._triton_kernels.flash_attn_triton_amd": "aiter_triton_installed",
}
STOOD_IN = ("vllm", "torch", "amdsmi", "aiter", "numpy", "tqdm", "typing_extensions")


class Anything:
    """Stands for any name that the rules do not use: a decorator, a base class, a type."""

    def __getattr__(self, name: str) -> "Anything":
        if name.startswith("__"):
            raise AttributeError(name)
        self.__dict__[name] = member = Anything()
        return member

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        is_decorating = len(arguments) == 1 and callable(arguments[0])
        return arguments[0] if is_decorating else Anything()

    def __getitem__(self, other: object) -> "Anything":
        return self

    __or__ = __ror__ = __getitem__

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        return (type("Base", (), {"__class_getitem__": classmethod(lambda cls, _: cls)}),)


class Source:
    """A checkout or a wheel."""

    def __init__(self, path: Path) -> None:
        self.root = path if path.is_dir() else zipfile.Path(path)
        self.code = functools.cache(self._compile)

    def _compile(self, module: str, *functions: str) -> CodeType:
        """The whole of `module`, or only some of its functions."""
        stem = module.replace(".", "/")
        for name in (f"{stem}.py", f"{stem}/__init__.py"):
            if (self.root / name).is_file():
                tree = ast.parse((self.root / name).read_bytes())
                if functions:
                    tree.body = [n for n in tree.body if getattr(n, "name", "") in functions]
                return compile(tree, name, "exec")
        raise SystemExit(f"{self.root} has no {stem}.py: give the root of a checkout, or a wheel")


class Sandbox:
    """Once made, it serves the imports of `real` from `source`, and stand-ins for the others."""

    def __init__(self, source: Source, real: Sequence[str]) -> None:
        self.source, self.real = source, real
        self.inputs: Inputs = {}
        sys.meta_path.insert(0, self)
        importlib.util.find_spec = self._find_installed  # type: ignore[assignment]
        self.torch = self.module("torch")
        self.torch.half, self.torch.cuda = self.torch.float16, self.module("torch.cuda")
        vars(self.torch.cuda).update(
            is_available=lambda: self.inputs.get("available", True),
            is_initialized=lambda: False,
            device_count=lambda: self.inputs.get("device_count", 1),
            get_device_properties=self._properties,
            get_device_capability=lambda _=0: self._properties().capability,
            get_device_name=lambda _=0: "a GPU",
        )

    def enter(self, inputs: Inputs) -> None:
        """Gives the GPU, the variables and the installed modules that `inputs` describe."""
        self.inputs = inputs
        for key, variable in VARIABLES.items():
            if key in inputs:
                value = inputs[key]
                os.environ[variable] = value if isinstance(value, str) else str(int(value))
            else:
                os.environ.pop(variable, None)
        is_amd = inputs["arch"].startswith("gfx")
        self.torch.version.hip = inputs.get("rocm_version", "6.4.0") if is_amd else None
        self.torch.version.cuda = None if is_amd else inputs.get("cuda_version", "13.0")

    def module(self, name: str) -> Any:
        return importlib.import_module(name)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in STOOD_IN:
            return None
        return ModuleSpec(name, self, is_package=name not in self.real)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in self.real:
            exec(self.source.code(module.__name__), vars(module))
        else:
            vars(module)["__getattr__"] = functools.partial(getattr, Anything())

    def _find_installed(self, name: str, package: str | None = None) -> object:
        return object() if self.inputs.get(MODULES.get(name, "")) else None

    def _properties(self, device: object = None) -> SimpleNamespace:
        if not self.inputs.get("available", True):
            raise RuntimeError("no GPU")
        arch = self.inputs["arch"]
        digits = arch.partition(":")[0][3:]
        is_amd = arch.startswith("gfx")
        major, minor = divmod(int(digits[:-1] if is_amd else digits), 10)
        name = arch if is_amd else "NVIDIA"
        return SimpleNamespace(gcnArchName=name, major=major, capability=(major, minor))
