"""A program that tries the cases of instructions.py, its inputs, and the judging of its output."""

import math
import random
import re
import struct

from float_model import FORMATS
from instructions import field

THREADS = 128
REGISTERS = {
    "h": "unsigned short",
    "r": "unsigned",
    "l": "unsigned long long",
    "f": "float",
    "d": "double",
}
PROGRAM = """#include <cstdio>
#include <cstring>
typedef unsigned long long Word;
template <class T> __device__ T get(Word w) { T x; memcpy(&x, &w, sizeof x); return x; }
template <class T> __device__ Word put(T x) { Word w = 0; memcpy(&w, &x, sizeof x); return w; }
__global__ void all_cases(Word* w) {
  w += 3 * threadIdx.x;
BODY
}
int main() {
  Word* w;
  cudaMallocManaged(&w, 24 * COUNT);
  if (fread(w, 24, COUNT, stdin) != COUNT) return 1;
  all_cases<<<1, THREADS>>>(w);
  cudaDeviceSynchronize();
  for (int i = 0; i < COUNT; ++i) printf("%llu\\n", w[3 * i]);
}
"""


def element_width(kind):
    """The bits that one element takes in a register."""
    kind = kind.removesuffix("x2")
    padded = {"tf32": 32, "e2m3": 8, "e3m2": 8}
    return padded.get(kind) or (FORMATS[kind].width if kind in FORMATS else int(kind[1:]))


def constraint(kind):
    width = element_width(kind) * (2 if kind.endswith("x2") else 1)
    return {"f32": "f", "f64": "d"}.get(kind) or {32: "r", 64: "l"}.get(width, "h")


def value_of(kind, bits):
    width = element_width(kind)
    if kind.endswith("x2"):
        return value_of(kind[:-2], bits), value_of(kind[:-2], bits >> width)
    if kind in FORMATS:
        return FORMATS["f32" if kind == "tf32" else kind].value(bits)
    return field(bits, 0, width, kind)


def sample(kind, rng):
    width = element_width(kind)
    if kind.endswith("x2"):
        return sample(kind[:-2], rng) | sample(kind[:-2], rng) << width
    top = 2 ** (width - 1)
    if kind not in FORMATS:
        edge = rng.choice([0, 1, -1, top, top - 1, 31, 32, 33, 64, 255, 256])
        return (
            rng.choice([edge, rng.randrange(40), rng.getrandbits(width), rng.getrandbits(width)])
            % 2**width
        )
    form = FORMATS[kind]
    last = 2**form.exponent_bits - 1
    near_one = last // 2 + rng.choice([rng.randint(-4, 4), rng.randint(-30, 66)])
    exponent = rng.choice([0, 1, last - 1, last, rng.randint(0, last)] + [near_one] * 6) % (
        last + 1
    )
    # Trailing zeros make ties and exact results common.
    zeros = rng.choice([0, form.fraction_bits, rng.randint(0, form.fraction_bits)])
    fraction = rng.getrandbits(form.fraction_bits) >> zeros << zeros
    return (rng.getrandbits(1) << form.width - 1) | exponent << form.fraction_bits | fraction


def agrees(case, kind, got, want):
    if want is None:
        return True
    if kind.endswith("x2"):
        return all(agrees(case, kind[:-2], *pair) for pair in zip(got, want, strict=True))
    if kind not in FORMATS:
        return (got - want) % 2 ** element_width(kind) == 0
    if case.tolerance and math.isfinite(want):
        floor = 1 if case.text.startswith(("sin", "lg2")) else 2**-126
        return abs(got - want) <= case.tolerance * max(abs(want), floor)
    return repr(got) == repr(want)


def statement(case):
    text = re.sub(r"\b[DABC]\b", lambda name: f"%{'DABC'.index(name[0])}", case.text)
    result, *sources = map(constraint, case.types)
    inputs = ", ".join(f'"{c}"(get<{REGISTERS[c]}>(w[{i}]))' for i, c in enumerate(sources))
    return (
        f'  {{ {REGISTERS[result]} d; asm("{text}" : "={result}"(d) : {inputs});'
        f" w[0] = put(d); w += 3 * {THREADS}; }}"
    )


def program(cases):
    text = PROGRAM.replace("BODY", "\n".join(map(statement, cases)))
    return text.replace("COUNT", str(len(cases) * THREADS)).replace("THREADS", str(THREADS))


def trials_of(cases):
    """For each thread of each case: the case, its operands' bits, and the expected value."""
    rng = random.Random(1)
    inputs = [
        (case, [sample(kind, rng) for kind in case.types[1:]])
        for case in cases
        for _ in range(THREADS)
    ]
    return [
        (case, bits, case.expected(*map(value_of, case.types[1:], bits))) for case, bits in inputs
    ]


def input_of(trials):
    return b"".join(struct.pack("3Q", *[*bits, 0, 0][:3]) for _, bits, _ in trials)


def disagreements(trials, output):
    """A line for each case with a wrong result."""
    wrong = {}
    for (case, bits, want), line in zip(trials, output.split(), strict=True):
        got = value_of(case.types[0], int(line))
        if not agrees(case, case.types[0], got, want):
            wrong[case.text] = f"{list(map(hex, bits))} gave {got}, not {want}"
    return "\n".join(f"{text} {what}" for text, what in wrong.items())
