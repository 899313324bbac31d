"""Stand-ins for NVIDIA's driver and cuDNN. A test that loads one runs in its own process."""

import ctypes
import functools
import importlib.metadata
import os
import re
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
SKIPPED = 77
HOOK = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p, *[ctypes.c_int64] * 6)
CONSTANTS = {
    name: int(value)
    for name, value in re.findall(
        r"int (\w+) = (\d+);", (ROOT / "backends/cudnn/constants.h").read_text()
    )
}
NAMES = {
    prefix: {value: name for name, value in CONSTANTS.items() if name.startswith(prefix)}
    for prefix in ("ATTR_", "BACKEND_", "TYPE_")
}
FORMATS = {"TYPE_BOOLEAN": ctypes.c_bool, "TYPE_CHAR": ctypes.c_uint8}
FORMATS |= {"TYPE_FLOAT": ctypes.c_float, "TYPE_DOUBLE": ctypes.c_double}
for wide in ("HANDLE", "INT64", "VOID_PTR", "BACKEND_DESCRIPTOR"):
    FORMATS[f"TYPE_{wide}"] = ctypes.c_int64


def skip(reason):
    print(reason)
    sys.exit(SKIPPED)


def in_own_process(test):
    """Its arguments must be literals."""

    @functools.wraps(test)
    def launch(**arguments):
        call = f"import {test.__module__} as m; m.{test.__name__}.__wrapped__(**{arguments!r})"
        environment = {k: v for k, v in os.environ.items() if k != "CROSSWARP_GRAPH_ARCH"}
        environment["CROSSWARP_BACKEND"] = "cudnn"
        environment["PYTHONPATH"] = os.pathsep.join([str(HERE), *sys.path])
        done = subprocess.run(
            [sys.executable, "-c", call], env=environment, capture_output=True, text=True
        )
        if done.returncode == SKIPPED:
            pytest.skip(done.stdout.strip())
        assert done.returncode == 0, done.stdout + done.stderr

    return launch


def load_source(soname, source):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, soname)
        command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{soname}", "-xc", "-", "-o", path]
        subprocess.run(command, input=source, text=True, check=True)
        return ctypes.CDLL(str(path))


def load_driver_without_gpus():
    """With a driver that counts no GPU, the real cuDNN compiles kernels and does not load them."""
    stub = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "lib64/stubs/libcuda.so")
    if not stub.exists():
        skip(f"needs the CUDA toolkit's {stub}")
    symbols = subprocess.run(["nm", "-D", "--defined-only", stub], capture_output=True, text=True)
    names = set(re.findall(r" (cu\w+)$", symbols.stdout, re.MULTILINE)) - {"cuDeviceGetCount"}
    source = "static int no_device(void) { return 100; }\n"
    source += "".join(f'int {name}(void) __attribute__((alias("no_device")));\n' for name in names)
    load_source("libcuda.so.1", source + "int cuDeviceGetCount(int *n) { return *n = 0; }\n")


def store(address, kind, *values):
    (kind * len(values)).from_address(address)[:] = values


def as_int(argument):
    """The upper half of an int's register holds anything."""
    return ctypes.c_int32(argument).value


class Library:
    """A shared library whose functions call this object's methods. Those it lacks return 0."""

    def __init__(self, soname, names):
        source = "#define A long a, long b, long c, long d, long e, long f\n"
        source += "long (*hook)(const char *, A);\n"
        source += "".join(
            f'long {name}(A) {{ return hook("{name}", a, b, c, d, e, f); }}\n' for name in names
        )
        self.library = load_source(soname, source)
        self.hook = HOOK(self.dispatch)
        # It outlives the interpreter's own objects, whose destructors may still call it.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        ctypes.c_void_p.in_dll(self.library, "hook").value = ctypes.cast(
            self.hook, ctypes.c_void_p
        ).value

    def dispatch(self, name, *arguments):
        try:
            method = getattr(self, name.decode(), None)
            return (method(*arguments[: method.__code__.co_argcount - 1]) or 0) if method else 0
        except Exception:
            traceback.print_exc()
            os._exit(1)


class Driver(Library):
    """One GPU whose memory is the host's. It runs no kernel."""

    def __init__(self, sm=90):
        declared = (ROOT / "backends/gpu/runtime/driver_api.h").read_text()
        super().__init__("libcuda.so.1", set(re.findall(r"\bcu[A-Z]\w+", declared)))
        self.sm = sm
        self.memory = {}
        self.capturing = set()
        self.threads = threading.local()

    def contexts(self):
        return vars(self.threads).setdefault("contexts", [])

    def cuDriverGetVersion(self, version):
        store(version, ctypes.c_int, 13000)

    def cuDeviceGetCount(self, count):
        store(count, ctypes.c_int, 1)

    def cuDeviceGet(self, device):
        store(device, ctypes.c_int, 0)

    def cuDeviceGetAttribute(self, value, which):
        known = {16: 132, 75: self.sm // 10, 76: self.sm % 10, 97: 232448}
        store(value, ctypes.c_int, known.get(as_int(which), 0))

    def cuDevicePrimaryCtxRetain(self, context):
        store(context, ctypes.c_int64, 1)

    def cuCtxGetCurrent(self, context):
        store(context, ctypes.c_int64, 1 if self.contexts() else 0)

    def cuCtxGetDevice(self, device):
        store(device, ctypes.c_int, 0)
        return 0 if self.contexts() else 201

    def cuCtxPushCurrent_v2(self, context):
        self.contexts().append(context)

    def cuCtxPopCurrent_v2(self):
        self.contexts().pop()

    def cuPointerGetAttributes(self, count, which, values, address):
        kind, pointer = (ctypes.c_int64 * 2).from_address(values)
        store(kind, ctypes.c_int, 2)
        store(pointer, ctypes.c_int64, address)

    def allocate(self, size):
        buffer = ctypes.create_string_buffer(size + 256)
        address = ctypes.addressof(buffer) + -ctypes.addressof(buffer) % 256
        self.memory[address] = buffer
        return address

    def cuMemAlloc_v2(self, address, size):
        store(address, ctypes.c_int64, self.allocate(size))

    def cuMemFree_v2(self, address):
        del self.memory[address]

    def cuMemcpyAsync(self, to, source, size):
        ctypes.memmove(to, source, size)

    def cuMemsetD8Async(self, to, value, size):
        ctypes.memset(to, value & 255, size)

    def cuStreamIsCapturing(self, stream, status):
        store(status, ctypes.c_int, stream in self.capturing)


class CudaRuntime(Library):
    """What NVIDIA's frontend asks of libcudart."""

    def __init__(self, sm):
        names = "GetDevice GetDeviceProperties GetDeviceProperties_v2 MemcpyAsync MemsetAsync"
        names += " StreamIsCapturing GetErrorString"
        super().__init__("libcudart.so.13", [f"cuda{name}" for name in names.split()])
        self.sm = sm

    def cudaGetDevice(self, device):
        store(device, ctypes.c_int, 0)

    def cudaGetDeviceProperties(self, properties):
        store(properties + 360, ctypes.c_int, self.sm // 10, self.sm % 10)

    cudaGetDeviceProperties_v2 = cudaGetDeviceProperties
    cudaMemcpyAsync = Driver.cuMemcpyAsync


class Descriptor(dict):
    """Each attribute's values, by its name."""

    def one(self, attribute):
        return self[attribute][0]


class Cudnn(Library):
    """Keeps what it is given. Engine 0 needs a workspace and is not deterministic; 1 has neither.

    `takes` decides on each graph's operations, and `on_execute` sees each execution.
    """

    WORKSPACE = 1000

    def __init__(self, driver, version=91900):
        names = "GetVersion GetErrorString GetLastErrorString Create Destroy SetStream GetStream"
        names += " BackendCreateDescriptor BackendDestroyDescriptor BackendFinalize"
        names += " BackendSetAttribute BackendGetAttribute BackendExecute"
        super().__init__("libcudnn.so.9", [f"cudnn{name}" for name in names.split()])
        self.driver, self.version = driver, version
        self.descriptors, self.streams, self.finalized = {}, {}, []
        self.text = ctypes.create_string_buffer(b"A_STATUS")
        self.takes = lambda operations: True
        self.unbuildable = set()
        self.on_execute = lambda execution: None

    def cudnnGetVersion(self):
        return self.version

    def cudnnGetErrorString(self):
        return ctypes.addressof(self.text)

    def cudnnGetLastErrorString(self, message):
        ctypes.memmove(message, b"a reason\0", 9)

    def cudnnCreate(self, handle):
        store(handle, ctypes.c_int64, len(self.streams) + 1)
        self.streams[len(self.streams) + 1] = 0

    def cudnnSetStream(self, handle, stream):
        self.streams[handle] = stream

    def cudnnBackendCreateDescriptor(self, kind, result):
        made = Descriptor()
        made.kind = NAMES["BACKEND_"][as_int(kind)]
        self.descriptors[id(made)] = made
        store(result, ctypes.c_int64, id(made))

    def cudnnBackendDestroyDescriptor(self, descriptor):
        del self.descriptors[descriptor]

    def cudnnBackendSetAttribute(self, descriptor, attribute, kind, count, array):
        kind = NAMES["TYPE_"][as_int(kind)]
        values = list((FORMATS.get(kind, ctypes.c_int) * count).from_address(array))
        if kind == "TYPE_BACKEND_DESCRIPTOR":
            values = [self.descriptors[value] for value in values]
        self.descriptors[descriptor][NAMES["ATTR_"][as_int(attribute)]] = values

    def cudnnBackendFinalize(self, descriptor):
        descriptor = self.descriptors[descriptor]
        self.finalized.append(descriptor.kind)
        is_plan = descriptor.kind == "BACKEND_EXECUTION_PLAN_DESCRIPTOR"
        return 3000 if is_plan and self.engine_index(descriptor) in self.unbuildable else 0

    @staticmethod
    def engine_of(descriptor):
        for attribute in ("ATTR_EXECUTION_PLAN_ENGINE_CONFIG", "ATTR_ENGINECFG_ENGINE"):
            descriptor = descriptor.get(attribute, [descriptor])[0]
        return descriptor

    def engine_index(self, descriptor):
        return self.engine_of(descriptor).one("ATTR_ENGINE_GLOBAL_INDEX")

    def answer(self, descriptor, attribute):
        if attribute in descriptor:
            return descriptor[attribute]
        if attribute == "ATTR_ENGINEHEUR_RESULTS":
            graph = descriptor.one("ATTR_ENGINEHEUR_OPERATION_GRAPH")
            engines = [
                Descriptor(ATTR_ENGINE_OPERATION_GRAPH=[graph], ATTR_ENGINE_GLOBAL_INDEX=[index])
                for index in (0, 1)
                if self.takes(graph["ATTR_OPERATIONGRAPH_OPS"])
            ]
            return [Descriptor(ATTR_ENGINECFG_ENGINE=[engine]) for engine in engines]
        if attribute.endswith("_WORKSPACE_SIZE"):
            return [0 if self.engine_index(descriptor) else self.WORKSPACE]
        if attribute == "ATTR_ENGINE_NUMERICAL_NOTE":
            return [] if self.engine_index(descriptor) else [4]
        return {
            "ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT": [8],
            "ATTR_ENGINECFG_SHARED_MEMORY_USED": [0],
            "ATTR_DEVICEPROP_JSON_REPRESENTATION": list(b'{"deviceVer":%d0}\0' % self.driver.sm),
        }.get(attribute, [])

    def cudnnBackendGetAttribute(self, descriptor, attribute, kind, room, count, array):
        values = self.answer(self.descriptors[descriptor], NAMES["ATTR_"][as_int(attribute)])
        kind = NAMES["TYPE_"][as_int(kind)]
        if count:
            store(count, ctypes.c_int64, len(values))
        if array and kind == "TYPE_BACKEND_DESCRIPTOR":
            for address, value in zip(
                (ctypes.c_int64 * room).from_address(array), values, strict=False
            ):
                self.descriptors[address].update(value)
        elif array:
            store(array, FORMATS.get(kind, ctypes.c_int), *values[:room])

    def cudnnBackendExecute(self, handle, plan, pack):
        plan, pack = self.descriptors[plan], self.descriptors[pack]
        graph = self.engine_of(plan).one("ATTR_ENGINE_OPERATION_GRAPH")
        uids, addresses = (
            pack[f"ATTR_VARIANT_PACK_{part}"] for part in ("UNIQUE_IDS", "DATA_POINTERS")
        )
        return self.on_execute(
            {
                "handle": handle,
                "stream": self.streams[handle],
                "has_context": bool(self.driver.contexts()),
                "plan": plan,
                "engine": self.engine_index(plan),
                "operations": graph["ATTR_OPERATIONGRAPH_OPS"],
                "addresses": dict(zip(uids, addresses, strict=True)),
                "workspace": pack.one("ATTR_VARIANT_PACK_WORKSPACE"),
            }
        )


def open_backend(properties=None):
    """`crosswarp.cudnn`, once its `cudnn` back end is known to open."""
    from cudnn_cases import CASES, Case

    cudnn = pytest.importorskip("crosswarp.cudnn")
    options = {"device_property": cudnn.create_device_properties(properties)} if properties else {}
    graph = Case(cudnn, CASES["convolution"], **options).graph
    graph.build()
    try:
        graph.get_engine_count()
    except cudnn.cudnnGraphNotSupportedError as error:
        if re.search("libcudnn|libnvrtc", str(error)):
            skip(error)
        raise
    return cudnn


def import_frontend(sm):
    """NVIDIA's own package, which takes the GPU for one of this version."""
    found = importlib.metadata.distributions(name="nvidia-cudnn-frontend")
    if [each.version for each in found] != ["1.18.0"]:
        skip("needs nvidia-cudnn-frontend 1.18.0")
    CudaRuntime(sm)
    return importlib.import_module("cudnn")


def buffers_for(case, driver):
    """An address for each tensor, by its name, with room for elements of eight bytes."""

    def span(tensor):
        return 1 + sum(
            (n - 1) * step for n, step in zip(tensor.get_dim(), tensor.get_stride(), strict=True)
        )

    return {name: driver.allocate(8 * span(tensor)) for name, tensor in case.tensors.items()}


def execute(case, buffers, workspace, **options):
    pack = {case.tensors[name].get_uid(): address for name, address in buffers.items()}
    case.graph.execute(pack, workspace, **options)
