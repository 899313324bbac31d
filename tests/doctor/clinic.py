"""Builds small libraries, packages and machines, and asks both doctor and the real loader."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support import crosswarp, write_tree

TIMEOUT = 120


def real_loader():
    mapped = (line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines())
    return next(path for path in mapped if Path(path).name.startswith("ld-"))


@dataclass
class Verdict:
    """What doctor found. `faults` leaves out the notes."""

    findings: list
    exit: int

    @property
    def faults(self):
        return [each for each in self.findings if each["severity"] != "note"]

    def notes(self, id):
        return [each for each in self.findings if (each["id"], each["severity"]) == (id, "note")]

    def assert_healthy(self):
        assert self.faults == [] and self.exit == 0, self.faults

    def only(self, id, *words, severity="error"):
        """Asserts that this is the one fault, and that its message has `words`. Returns its fix."""
        assert [(each["id"], each["severity"]) for each in self.faults] == [(id, severity)], (
            self.findings
        )
        assert self.exit == (severity == "error")
        [finding] = self.faults
        for word in words:
            assert str(word) in finding["message"], finding["message"]
        assert finding["fix"]
        return finding["fix"]


class Clinic:
    """A folder with a virtual environment, and a machine that has no GPU until it is given one.

    `variables` are those of doctor and of the real loader alike.
    """

    def __init__(self, root, object_cache):
        self.root = root
        self.env = root / "env"
        self.site = self.env / f"lib/python3.{sys.version_info.minor}/site-packages"
        self.machine = root / "machine"
        self.variables = {"PATH": "/usr/bin:/bin", "CROSSWARP_SYSROOT": str(self.machine)}
        self._objects = object_cache
        for folder in (self.site, self.env / "bin", self.machine, object_cache):
            folder.mkdir(parents=True, exist_ok=True)
        python = Path(sys.executable).resolve()
        (self.env / "bin/python").symlink_to(python)
        (self.env / "pyvenv.cfg").write_text(f"home = {python.parent}\n")

    def library(
        self,
        path,
        defines=(),
        calls=(),
        needs=(),
        *,
        soname=None,
        rpath=None,
        runpath=None,
        versions=None,
        source="",
        flags=(),
        program=False,
    ):
        """Links a library at `path`, which is relative to the clinic or absolute.

        `defines` and `calls` are names of functions. `needs` are libraries to link, and `versions`
        maps a version's name to its symbols. `source` is more C.
        """
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        text = "".join(f"int {name}(void) {{ return 0; }}\n" for name in defines)
        text += "".join(f"int {name}(void);\n" for name in calls)
        total = " + ".join([f"{name}()" for name in calls] or ["0"])
        entry = "int main" if program else "__attribute__((used)) static int use"
        text += f"{entry}(void) {{ return {total}; }}\n{source}\n"
        command = ["gcc", self._compile(text), "-o", path, "-Wl,--no-as-needed", *needs, *flags]
        if program:
            command += ["-Wl,-z,lazy", "-Wl,--unresolved-symbols=ignore-in-shared-libs"]
        else:
            command += ["-shared", f"-Wl,-soname,{soname or path.name}"]
        if rpath or runpath:
            tags = "--enable-new-dtags" if runpath else "--disable-new-dtags"
            command += ["-Xlinker", "-rpath", "-Xlinker", rpath or runpath, f"-Wl,{tags}"]
        if versions:
            script = self.root / "versions.map"
            script.write_text(
                "".join(
                    f"{name} {{ {''.join(f'{each};' for each in symbols)} }};\n"
                    for name, symbols in versions.items()
                )
            )
            command += ["-Xlinker", f"--version-script={script}"]
        self._tool(command)
        return path

    def program(self, path, calls=(), needs=(), **options):
        return self.library(path, calls=calls, needs=needs, program=True, **options)

    def extension(self, path, calls=(), needs=(), **options):
        """An extension module at `path` under site-packages."""
        entry = "PyInit_" + Path(path).name.split(".")[0]
        return self.library(self.site / path, [entry], calls, needs, **options)

    def absent(self, soname, defines=(), **options):
        """A library to link against, in a folder that nothing searches."""
        return self.library(f"build-machine/{soname}", defines, **options)

    def package(self, name, version, *files, requires=(), installer="pip"):
        """Records `files`, as they are now, as those of an installed package."""
        lines = []
        for file in files:
            content = file.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode()
            place = os.path.relpath(file, self.site)
            lines.append(f"{place},sha256={digest.rstrip('=')},{len(content)}\r\n")
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        metadata += "".join(f"Requires-Dist: {each}\n" for each in requires)
        record = self.site / f"{name.replace('-', '_')}-{version}.dist-info"
        write_tree(record, {"METADATA": metadata, "RECORD": "".join(lines), "INSTALLER": installer})

    def wheel(self, project, version, path, defines=(), **options):
        """One library of NVIDIA's at nvidia/`path`, as a package of its own."""
        library = self.library(self.site / "nvidia" / path, defines, **options)
        self.package(project, version, library)
        return library

    def doctor(self, *arguments, **variables):
        """With no argument that is a path, the target is the virtual environment."""
        if not any(isinstance(each, Path) for each in arguments):
            arguments = (*arguments, self.env)
        result = self.command("--json", *arguments, **variables)
        assert result.returncode != 2, result.stderr
        report = json.loads(result.stdout)
        assert report["schema"] == 1
        return Verdict(report["findings"], result.returncode)

    def command(self, *arguments, **variables):
        return crosswarp("doctor", *arguments, env=self._with(variables), cwd=self.root)

    def real_failure(self, *files, **variables):
        """What glibc says as it starts a program, or opens libraries in turn; empty if it can."""
        command = list(files)
        if ".so" in Path(files[0]).name:
            script = "import _ctypes, sys\nfor name in sys.argv[1:]: _ctypes.dlopen(name, 2)"
            command = [self.env / "bin/python", "-S", "-c", script, *files]
        return self._failure(command, variables)

    def python_failure(self, script, **variables):
        return self._failure([self.env / "bin/python", "-c", script], variables)

    def follow(self, fix):
        """Pastes a fix into a shell, and keeps the variables that it leaves."""
        shell = subprocess.run(
            ["sh", "-ec", f"{fix}\nenv -0"],
            env=self.variables,
            cwd=self.root,
            capture_output=True,
            timeout=TIMEOUT,
        )
        assert shell.returncode == 0, shell.stderr
        self.variables = dict(
            os.fsdecode(each).split("=", 1) for each in shell.stdout.split(b"\0")[:-1]
        )

    def give_nvidia_gpu(self, driver="550.54.15", model="NVIDIA H100 80GB HBM3", pci_id=0x2330):
        """With no `driver`, the card is only on the bus."""
        address = "0000:01:00.0"
        card = {"vendor": "0x10de\n", "device": f"{pci_id:#x}\n", "class": "0x030200\n"}
        write_tree(self.machine / "sys/bus/pci/devices" / address, card)
        if driver:
            banner = f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {driver}  Release Build\n"
            information = f"Model: \t {model}\nDevice Minor: \t 0\n"
            files = {"version": banner, f"gpus/{address}/information": information}
            write_tree(self.machine / "proc/driver/nvidia", files)
            write_tree(self.machine / "dev", {"nvidiactl": "", "nvidia0": ""})

    def give_amd_gpu(self):
        """An MI300X."""
        properties = (
            "cpu_cores_count 0\nsimd_count 1216\nsimd_per_cu 4\nwave_front_size 64\n"
            "gfx_target_version 90402\nvendor_id 4098\ndevice_id 29857\ndrm_render_minor 128\n"
        )
        node = {"properties": properties, "gpu_id": "4711\n"}
        write_tree(self.machine / "sys/class/kfd/kfd/topology/nodes/0", node)
        write_tree(self.machine / "dev", {"kfd": "", "dri/renderD128": ""})

    def _with(self, variables):
        return self.variables | {name: str(value) for name, value in variables.items()}

    def _failure(self, command, variables):
        # The machine of files has no ld.so.cache, and this one's may list a real toolkit.
        command = [real_loader(), "--inhibit-cache", *command]
        result = subprocess.run(
            command, env=self._with(variables), capture_output=True, text=True, timeout=TIMEOUT
        )
        return (result.stderr or f"exit {result.returncode}") if result.returncode else ""

    def _compile(self, text):
        name = self._objects / (hashlib.sha256(text.encode()).hexdigest() + ".o")
        if not name.exists():
            self._tool(["gcc", "-xc", "-c", "-fPIC", "-w", "-", "-o", name], input=text)
        return name

    @staticmethod
    def _tool(command, **options):
        assert shutil.which(command[0]), f"{command[0]} is needed"
        result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)
        assert result.returncode == 0, result.stderr
