"""Checks the emulator's MFMA instructions against AMD's matrix instruction calculator.

Each instruction runs on registers of random small integers, once with each modifier that the
calculator accepts. The expected result reads and writes only where the calculator says that each
element of A, B, C and D is. The calculator needs `tabulate`.
"""

import argparse
import contextlib
import functools
import io
import random
import re
import runpy
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

LANES = 64
BITS = {"i8": 8, "f16": 16, "bf16": 16, "f32": 32, "i32": 32, "f64": 64}
CODES = {"i8": "b", "f16": "e", "f32": "f", "i32": "i", "f64": "d"}
ITEM_TYPES = {"f16": "_Float16", "bf16": "short", "f32": "float", "i32": "int", "f64": "double"}
NAME = re.compile(r"v_mfma_(\w+?)_(\d+)x\d+x(\d+)_?(?:(\d+)b_)?(i8|f16|bf16|f32|f64)(?:_1k)?")
PLACE = re.compile(r"(-?)v(?:\[\d+:)?(\d+)\]?\{(\d+)\}(?:\.\[\d+:(\d+)\])?")

PRELUDE = """#include <hip/hip_runtime.h>
#include <stdio.h>
template <class T, int n> using Vector = T __attribute__((ext_vector_type(n)));
template <class F, class S> void run(void (*kernel)(F*, F*, S*, S*), int count) {
  char* memory;
  const size_t in = 64 * (2 * sizeof(F) + sizeof(S)), out = 64 * count * sizeof(S);
  if (hipMallocManaged(&memory, in + out) || fread(memory, 1, in, stdin) != in) exit(1);
  S* sums = (S*)memory;
  F* factors = (F*)(sums + 64);
  kernel<<<1, 64>>>(factors, factors + 64, sums, (S*)(memory + in));
  if (hipDeviceSynchronize()) exit(1);
  fwrite(memory + in, 1, out, stdout);
}
"""

Registers = list[list[int]]  # Each lane's items.


class Place(NamedTuple):
    lane: int
    item: int
    sign: int


class Modifiers(NamedTuple):
    cbsz: int = 0
    abid: int = 0
    blgp: int = 0


class Instruction(NamedTuple):
    architecture: str
    name: str
    sum_type: str
    factor_type: str
    size: int
    depth: int
    blocks: int

    def items(self, matrix: str) -> int:
        return self.blocks * self.size * (self.depth if matrix in "AB" else self.size) // LANES

    def type_of(self, matrix: str) -> str:
        return self.factor_type if matrix in "AB" else self.sum_type

    def builtin(self) -> str:
        suffix = self.factor_type
        if suffix == "bf16" and self.items("A") == 4:
            suffix += "_1k"
        elif self.items("A") == 8:
            suffix = "_i8"
        shape = f"{self.size}x{self.size}x{self.depth}"
        return f"__builtin_amdgcn_mfma_{self.sum_type}_{shape}{suffix}"

    def register_type(self, matrix: str) -> str:
        count = self.items(matrix)
        if self.type_of(matrix) == "i8":
            return "long" if count == 8 else "int"
        item = ITEM_TYPES[self.type_of(matrix)]
        return item if count == 1 else f"Vector<{item}, {count}>"


class Calculator:
    def __init__(self, script: Path) -> None:
        self.main: Callable[[], int] = runpy.run_path(str(script))["parse_and_run"]

    def ask(self, *words: str) -> str | None:
        """None where it refuses."""
        answer = io.StringIO()
        sys.argv = ["matrix_calculator", *words]
        with contextlib.redirect_stdout(answer), contextlib.redirect_stderr(io.StringIO()):
            return answer.getvalue() if self.main() == 0 else None

    def instructions(self, architecture: str) -> Iterator[Instruction]:
        for name in (self.ask("-a", architecture, "-L") or "").split():
            if match := NAME.fullmatch(name):
                details = self.ask("-a", architecture, "-i", name, "-d") or ""
                blocks = int(re.findall(r"blocks: (\d+)", details)[0])
                size, depth = int(match[2]), int(match[3])
                yield Instruction(architecture, name, match[1], match[5], size, depth, blocks)

    def layout(
        self, instruction: Instruction, matrix: str, *options: str
    ) -> dict[tuple[int, int, int], Place]:
        """By block, row and column. Empty if the options are refused."""
        words = ["-a", instruction.architecture, "-i", instruction.name, f"-{matrix}", *options]
        places = {}
        blocks = [0]
        for line in (self.ask(*words, "-R", "--csv") or "").splitlines():
            if line.startswith("Block"):
                blocks = [int(number) for number in re.findall(r"\d+", line)]
            elif line[:1].isdigit():
                for column, (minus, register, lane, bit) in enumerate(PLACE.findall(line)):
                    item = (32 * int(register) + int(bit or 0)) // BITS[instruction.type_of(matrix)]
                    for block in blocks:
                        key = (block, int(line.split(",")[0]), column)
                        places[key] = Place(int(lane), item, -1 if minus else 1)
        return places


def encode(registers: Registers, item_type: str) -> bytes:
    items = [item for lane in registers for item in lane]
    if item_type == "bf16":
        return b"".join(struct.pack("<f", item)[2:] for item in items)
    return struct.pack(f"<{len(items)}{CODES[item_type]}", *items)


def expectations(
    calculator: Calculator, instruction: Instruction, registers: dict[str, Registers]
) -> dict[Modifiers, Registers]:
    layout = functools.cache(functools.partial(calculator.layout, instruction))
    is_double = instruction.factor_type == "f64"
    sizes = range(1, instruction.blocks.bit_length())
    trials = [Modifiers(blgp=blgp) for blgp in range(8)]
    trials += [Modifiers(cbsz, abid) for cbsz in sizes for abid in range(1 << cbsz)]
    results = {}
    for trial in trials:
        broadcast = ("--cbsz", str(trial.cbsz), "--abid", str(trial.abid)) if trial.cbsz else ()
        pattern = ("--blgp", str(trial.blgp)) if trial.blgp else ()
        negation = pattern if is_double else ()
        options = {"A": broadcast + negation, "B": pattern, "C": negation}
        a, b, c = (
            {key: at.sign * registers[name][at.lane][at.item] for key, at in places.items()}
            for name, places in ((name, layout(name, *options[name])) for name in "ABC")
        )
        if not (a and b and c):
            continue
        results[trial] = [[0] * instruction.items("D") for _ in range(LANES)]
        for (block, i, j), at in layout("D").items():
            product = sum(a[block, i, k] * b[block, k, j] for k in range(instruction.depth))
            results[trial][at.lane][at.item] = c[block, i, j] + product
    return results


def kernel(instruction: Instruction, name: str, trials: list[Modifiers]) -> str:
    factor, total = instruction.register_type("A"), instruction.register_type("C")
    lines = [f"__global__ void {name}({factor}* a, {factor}* b, {total}* c, {total}* d) {{"]
    lines.append(f"  const int l = threadIdx.x; {factor} x = a[l], y = b[l]; {total} z = c[l];")
    for i, trial in enumerate(trials):
        call = f"{instruction.builtin()}(x, y, z, {', '.join(map(str, trial))})"
        lines.append(f"  d[{LANES * i} + l] = {call};")
    return "\n".join([*lines, "}\n"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calculator", type=Path, help="the calculator's matrix_calculator.py")
    parser.add_argument("--crosswarp", default="crosswarp", help="the program to run kernels with")
    arguments = parser.parse_args()
    if not arguments.calculator.is_file():
        parser.error(f"{arguments.calculator} is not a file")
    calculator = Calculator(arguments.calculator)
    numbers = random.Random(1)
    source, calls, data = PRELUDE, "", b""
    expected: list[tuple[Instruction, Modifiers, bytes]] = []
    instructions = [*calculator.instructions("cdna2"), *calculator.instructions("cdna3")]
    for index, instruction in enumerate(instructions):
        registers = {
            name: [
                [numbers.randint(-100, 100) for _ in range(instruction.items(name))]
                for _ in range(LANES)
            ]
            for name in "CAB"
        }
        results = expectations(calculator, instruction, registers)
        if Modifiers() not in results:
            sys.exit(f"the calculator gave no layout for {instruction.name}")
        source += kernel(instruction, f"kernel{index}", list(results))
        calls += f"  run(kernel{index}, {len(results)});\n"
        data += b"".join(encode(registers[name], instruction.type_of(name)) for name in "CAB")
        expected += [(instruction, m, encode(d, instruction.sum_type)) for m, d in results.items()]

    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "layouts.hip")
        program.write_text(f"{source}int main() {{\n{calls}}}\n")
        command = [arguments.crosswarp, "run", str(program)]
        output = io.BytesIO(subprocess.check_output(command, input=data))
    wrong = [(each, trial) for each, trial, want in expected if output.read(len(want)) != want]
    for each, trial in wrong:
        print(f"{each.architecture} {each.name} differs with {trial}")
    agreeing = len(expected) - len(wrong)
    print(f"{len(instructions)} instructions: {agreeing} of {len(expected)} forms agree")
    return 1 if wrong or not expected else 0


if __name__ == "__main__":
    sys.exit(main())
