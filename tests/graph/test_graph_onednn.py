"""oneDNN's engines within a process: threads, forks, PyTorch, and buffers that change."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from crosswarp import cudnn

FLOAT = cudnn.data_type.FLOAT


def build(arrays, operation, result_type=FLOAT):
    """Returns the graph, and a function that runs it on arrays like these."""
    graph = cudnn.pygraph(intermediate_data_type=FLOAT, compute_data_type=FLOAT)
    tensors = [graph.tensor_like(array) for array in arrays]
    result = operation(graph, *tensors).set_output(True).set_data_type(result_type)
    graph.validate()
    result.set_stride([int(np.prod(result.get_dim()[i + 1 :])) for i in range(arrays[0].ndim)])
    graph.build([cudnn.heur_mode.A])

    def run(*inputs):
        output = np.empty(result.get_dim(), np.float32 if result_type == FLOAT else np.int32)
        workspace = np.empty(graph.get_workspace_size(), np.uint8)
        graph.execute({**dict(zip(tensors, inputs, strict=True)), result: output}, workspace)
        return output

    return graph, run


def convolve(graph, x, w):
    return graph.conv_fprop(x, w, padding=[0, 0], stride=[1, 1], dilation=[1, 1])


def convolved(x, w):
    windows = np.lib.stride_tricks.sliding_window_view(x, w.shape[2:], axis=(2, 3))
    return np.einsum("nchwrs,kcrs->nkhw", windows, w, optimize=True)


# Each is large enough for a team of threads.
PRODUCTS = [
    ([(96, 64), (64, 80)], lambda g, a, b: g.matmul(a, b), np.matmul),
    ([(96, 64), (64, 80)], lambda g, a, b: g.abs(g.matmul(a, b)), lambda a, b: abs(a @ b)),
    ([(1, 24, 9, 9), (40, 24, 2, 2)], convolve, convolved),
    ([(3, 8, 30, 30), (8, 8, 2, 2)], convolve, convolved),
    ([(2, 32, 14, 14), (32, 32, 3, 3)], convolve, convolved),
]


def draw(shapes, seed):
    random = np.random.default_rng(seed)
    return [random.integers(-3, 4, shape).astype(np.float32) for shape in shapes]


def check(run, shapes, expected, seed=0):
    arrays = draw(shapes, seed)
    # The sums are whole numbers, which only Winograd's transforms do not keep exact.
    np.testing.assert_allclose(run(*arrays), expected(*arrays), rtol=0, atol=5e-3)


def build_all():
    runs = [build(draw(shapes, 0), operation)[1] for shapes, operation, _ in PRODUCTS]

    def check_all(seed=0):
        for run, (shapes, _, expected) in zip(runs, PRODUCTS, strict=True):
            check(run, shapes, expected, seed)

    return check_all


@pytest.fixture(autouse=True)
def needs_onednn():
    graph, _ = build(draw([(1, 1)] * 2, 0), PRODUCTS[0][1])
    if "step 1: onednn_matmul" not in graph.explain():
        pytest.skip(graph.explain())


def run_in_new_process(code, **environment):
    prelude = f"import sys; sys.path[:0] = {[str(Path(__file__).parent), *sys.path]}\n"
    program = f"{prelude}from test_graph_onednn import *\n{code}"
    subprocess.run(
        [sys.executable, "-c", program], env={**os.environ, **environment}, check=True, timeout=120
    )


@pytest.mark.parametrize(("shapes", "operation", "expected"), PRODUCTS)
def test_weights_that_change_in_place_are_read_again(shapes, operation, expected):
    x, w = draw(shapes, 1)
    _, run = build([x, w], operation)
    run(x, w)
    w += 1
    np.testing.assert_allclose(run(x, w), expected(x, w), rtol=0, atol=5e-3)


def test_several_threads_run_one_graph_at_once():
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(build_all(), range(9)))


def test_a_forked_child_runs_what_was_built_for_a_team_on_avx2():
    code = """
check_all = build_all()
check_all()
if os.fork() == 0:
    check_all()
    os._exit(0)
assert os.wait()[1] == 0
"""
    run_in_new_process(
        code, OMP_NUM_THREADS="3", OMP_WAIT_POLICY="passive", ONEDNN_MAX_CPU_ISA="AVX2"
    )


def test_pytorch_and_its_onednn_may_come_first_and_change_the_thread_count():
    torch = pytest.importorskip("torch")
    x, w = draw(PRODUCTS[3][0], 2)
    theirs = torch.conv2d(torch.from_numpy(x), torch.from_numpy(w))
    np.testing.assert_array_equal(build([x, w], convolve)[1](x, w), theirs)
    check_all = build_all()
    before = torch.get_num_threads()
    try:
        for threads in (1, before + 1):
            torch.set_num_threads(threads)
            check_all()
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)


@pytest.mark.thorough
def test_pytorch_may_come_second():
    pytest.importorskip("torch")
    run_in_new_process("""
check_all = build_all()
check_all()
assert "torch" not in sys.modules
import torch
check(lambda *arrays: torch.conv2d(*map(torch.from_numpy, arrays)), PRODUCTS[3][0], convolved)
check_all()
""")


def test_sums_of_bytes_are_exact():
    random = np.random.default_rng(0)
    a, b = (random.integers(100, 128, shape, np.int8) for shape in [(70, 2000), (2000, 300)])
    _, run = build([a, b], PRODUCTS[0][1], cudnn.data_type.INT32)
    np.testing.assert_array_equal(run(a, b), a.astype(np.int32) @ b.astype(np.int32))


def test_barring_winograd_gives_exact_sums():
    x, w = draw(PRODUCTS[4][0], 3)
    graph = cudnn.pygraph(io_data_type=FLOAT, compute_data_type=FLOAT)
    tensors = [graph.tensor_like(x), graph.tensor_like(w)]
    y = np.empty((2, 32, 12, 12), np.float32)
    result = convolve(graph, *tensors).set_output(True).set_stride([4608, 144, 12, 1])
    graph.build()
    graph.create_execution_plans([cudnn.heur_mode.A])
    assert "winograd" in graph.get_plan_name_at_index(0)
    graph.deselect_numeric_notes([cudnn.numerical_note.WINOGRAD])
    graph.check_support()
    graph.build_plans()
    workspace = np.empty(graph.get_workspace_size(), np.uint8)
    graph.execute({tensors[0]: x, tensors[1]: w, result: y}, workspace)
    assert "step 1: onednn_convolution" in graph.explain()
    np.testing.assert_array_equal(y, convolved(x, w))
