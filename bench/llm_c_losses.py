"""Train a tiny random GPT-2 with llm.c's CUDA trainers in the emulator, and with its CPU trainer.

    bench/llm_c_losses.py LLM_C_FOLDER CPU_TRAINER... [--wave 32] [--trainers NAME...]

CPU_TRAINER is the command that runs llm.c's train_gpt2.c, which you build yourself. The exit status
is 1 if a loss is out of tolerance. The trainer with cuDNN is also compared with the one without.
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
from array import array
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The CPU trainer has these built in, along with the names of the files.
BATCH, LENGTH, LEARNING_RATE = 4, 64, 1e-4
STEPS = 10
# train_gpt2.cu's classifier needs 8 tokens for each of its 1024 threads, and at most one left over.
VOCABULARY, PADDED_VOCABULARY = 8193, 8320
LAYERS, HEADS, CHANNELS = 2, 4, 128
COMMON_FLAGS = ["-b", str(BATCH), "-t", str(LENGTH), "-l", str(LEARNING_RATE), "-m", "1", "-g", "1"]


@dataclass
class Trainer:
    name: str
    source: str
    flags: list[str]
    absolute_tolerance: float = 0.0
    relative_tolerance: float = 0.0
    uses_cudnn: bool = False


TRAINERS = [
    Trainer("fp32", "train_gpt2_fp32.cu", [], absolute_tolerance=1e-3),
    Trainer("bf16", "train_gpt2.cu", ["-x", str(STEPS)], relative_tolerance=0.02),
    Trainer(
        "bf16, fused GELU", "train_gpt2.cu", ["-x", str(STEPS), "-ge", "2"], relative_tolerance=0.02
    ),
    Trainer(
        "bf16, cuDNN", "train_gpt2.cu", ["-x", str(STEPS)], relative_tolerance=0.02, uses_cudnn=True
    ),
]
# Two bf16 trainers differ only in how attention rounds, and the loss falls by 9% in all.
CUDNN_TOLERANCE = 0.001


def header(*fields: int) -> bytes:
    return array("i", [*fields, *[0] * (256 - len(fields))]).tobytes()


def random_weights(generator: random.Random) -> bytes:
    """The parameters in llm.c's order, as floats. Biases are random too, so that they count."""
    c, lc = CHANNELS, LAYERS * CHANNELS
    sizes_and_means = [(PADDED_VOCABULARY * c, 0), (LENGTH * c, 0)]
    sizes_and_means += [(lc, 1), (lc, 0), (3 * lc * c, 0), (3 * lc, 0), (lc * c, 0), (lc, 0)]
    sizes_and_means += [(lc, 1), (lc, 0), (4 * lc * c, 0), (4 * lc, 0), (4 * lc * c, 0), (lc, 0)]
    sizes_and_means += [(c, 1), (c, 0)]
    values = (generator.gauss(mean, 0.08) for size, mean in sizes_and_means for _ in range(size))
    weights = array("f", values)
    # The CUDA trainers count on zeros in the rows that pad the vocabulary.
    for i in range(VOCABULARY * c, PADDED_VOCABULARY * c):
        weights[i] = 0
    return weights.tobytes()


def write_inputs(folder: Path, seed: int) -> None:
    generator = random.Random(seed)
    shape = (LENGTH, VOCABULARY, LAYERS, HEADS, CHANNELS, PADDED_VOCABULARY)
    # Cut to bfloat16, so that all trainers start from the same numbers.
    narrow = array("H", random_weights(generator))[1::2]
    wide = array("I", (bits << 16 for bits in narrow))
    (folder / "gpt2_124M.bin").write_bytes(header(20240326, 3, *shape) + wide.tobytes())
    (folder / "gpt2_124M_bf16.bin").write_bytes(header(20240326, 5, *shape) + narrow.tobytes())
    words = b"\x01x" * VOCABULARY
    (folder / "gpt2_tokenizer.bin").write_bytes(header(20240328, 2, VOCABULARY, 0) + words)

    # A phrase with some noise is learnt quickly, so the loss falls by far more than the tolerance.
    phrase = [generator.randrange(VOCABULARY) for _ in range(23)]
    count = STEPS * BATCH * LENGTH + 1
    data = folder / "dev/data/tinyshakespeare"
    data.mkdir(parents=True)
    for split in ("train", "val"):
        tokens = [
            generator.randrange(VOCABULARY) if generator.random() < 0.1 else phrase[i % len(phrase)]
            for i in range(count)
        ]
        content = header(20240520, 1, count) + array("H", tokens).tobytes()
        (data / f"tiny_shakespeare_{split}.bin").write_bytes(content)


def losses_of(command: list[str], folder: Path, *, to_the_end: bool) -> list[float]:
    output, losses = "", []
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, errors="replace") as process:
        assert process.stdout is not None
        for line in process.stdout:
            output += line
            if found := re.match(r"step .*?loss (\S+)", line):
                losses.append(float(found[1]))
            if len(losses) == STEPS and not to_the_end:
                process.terminate()
                return losses
    if process.returncode != 0 or len(losses) != STEPS:
        sys.exit(f"{output}\nexit status {process.returncode} from {command}")
    return losses


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("llm_c", type=Path)
    parser.add_argument("cpu_trainer", nargs="+")
    parser.add_argument("--crosswarp", type=Path, default=ROOT / "build/bin/crosswarp")
    parser.add_argument("--wave", default="64")
    parser.add_argument("--library-headers", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    names = [trainer.name for trainer in TRAINERS]
    parser.add_argument("--trainers", nargs="+", choices=names, default=names, metavar="NAME")
    parser.add_argument(
        "--cudnn-program", type=Path, help="run this emulated build of the trainer with cuDNN"
    )
    options = parser.parse_args()
    trainers = [trainer for trainer in TRAINERS if trainer.name in options.trainers]
    program = shutil.which(options.cpu_trainer[0])
    if program is None:
        parser.error(f"{options.cpu_trainer[0]} is not an executable")
    run = [str(options.crosswarp.resolve()), "run", "--wave", options.wave]
    if options.library_headers:
        run += ["--library-headers", str(options.library_headers.resolve())]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, options.seed)
        command = [str(Path(program).absolute()), *options.cpu_trainer[1:]]
        expected = losses_of(command, folder, to_the_end=False)
        columns = []
        for trainer in trainers:
            command = [*run, str(options.llm_c.resolve() / trainer.source)]
            if trainer.uses_cudnn:
                command += [str(options.llm_c.resolve() / "llmc/cudnn_att.cpp"), "-DENABLE_CUDNN"]
            command.append("--")
            if trainer.uses_cudnn and options.cudnn_program:
                command = [str(options.cudnn_program.resolve())]
            command += [*COMMON_FLAGS, *trainer.flags]
            columns.append(losses_of(command, folder, to_the_end=True))

    print("step" + "".join(f"{name:>18}" for name in ["CPU", *(t.name for t in trainers)]))
    for step, row in enumerate(zip(expected, *columns, strict=True), 1):
        print(f"{step:4}" + "".join(f"{loss:18.6f}" for loss in row))
    all_match = True
    for trainer, losses in zip(trainers, columns, strict=True):
        errors = [(abs(loss - cpu), cpu) for loss, cpu in zip(losses, expected, strict=True)]
        matches = all(
            error <= trainer.absolute_tolerance + trainer.relative_tolerance * cpu
            for error, cpu in errors
        )
        all_match &= matches
        largest = max(error for error, _ in errors)
        share = max(error / cpu for error, cpu in errors)
        verdict = "within" if matches else "OUT OF"
        print(f"{trainer.name}: at most {largest:.1e} or {share:.3%} off, {verdict} tolerance")
    by_name = {trainer.name: losses for trainer, losses in zip(trainers, columns, strict=True)}
    if {"bf16", "bf16, cuDNN"} <= by_name.keys():
        pairs = zip(by_name["bf16, cuDNN"], by_name["bf16"], strict=True)
        share = max(abs(loss - plain) / plain for loss, plain in pairs)
        all_match &= share <= CUDNN_TOLERANCE
        print(f"with cuDNN: at most {share:.3%} off the same trainer without")
    return 0 if all_match else 1


if __name__ == "__main__":
    sys.exit(main())
