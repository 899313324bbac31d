"""Writes data/cudnn_names.tsv from cuDNN's headers: tools/cudnn_names.py INCLUDE_FOLDER."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADERS = ["cudnn_graph.h", "cudnn_ops.h", "cudnn_cnn.h", "cudnn_adv.h"]
DECLARED = r"^(cudnn[A-Z]\w+)\(|\b(cudnn[A-Z]\w+_t)\b"

# The first pattern that a name matches says what takes its place in the graph API.
COUNTERPARTS = {
    "Backend": "Graph::build and Graph::execute",
    "ConvolutionBackwardData|ConvolutionBwdData": "Graph::conv_dgrad",
    "ConvolutionBackwardFilter|ConvolutionBwdFilter": "Graph::conv_wgrad",
    "ConvolutionBackwardBias|Reduc": "Graph::reduction",
    "Convolution": "Graph::conv_fprop",
    "BatchNorm|DeriveBN": "Graph::batchnorm",
    "Pooling|Resample": "Graph::resample",
    "Activation|OpTensor|AddTensor|ScaleTensor|Pointwise": "Graph::pointwise",
    "Softmax": "Graph::reduction and Graph::pointwise",
    "Dropout|Rng": "Graph::rng",
    "Attn": "Graph::sdpa",
    r"(Tensor|Filter)(\dd|Nd)?Descriptor|TensorFormat": "Graph::tensor",
    "DataType": "cudnn_frontend::DataType_t",
}


def counterpart(name: str) -> str:
    if "RNN" in name:
        return ""
    return next((text for pattern, text in COUNTERPARTS.items() if re.search(pattern, name)), "")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    text = "".join((Path(sys.argv[1]) / header).read_text() for header in HEADERS)
    names = {function or kind for function, kind in re.findall(DECLARED, text, re.MULTILINE)}
    for header in (ROOT / "runtime/cudnn/cudnn_frontend").glob("cudnn_*.h"):
        names -= set(re.findall(r"\w+", header.read_text()))
    lines = [
        "# cuDNN's functions and types that the graph library lacks.",
        "# Written by tools/cudnn_names.py.",
        "# name\tits counterpart in the graph API",
        *(f"{name}\t{counterpart(name)}".rstrip() for name in sorted(names)),
    ]
    (ROOT / "data/cudnn_names.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
