"""Causal attention with shared key heads, written for the cuDNN frontend and run on the CPU."""

import crosswarp.cudnn as cudnn
import numpy as np

BATCH, HEADS, KEY_HEADS, LENGTH, WIDTH = 2, 4, 2, 128, 64
SCALE = WIDTH**-0.5

rng = np.random.default_rng(0)
q = rng.standard_normal((BATCH, HEADS, LENGTH, WIDTH), np.float32)
k, v = rng.standard_normal((2, BATCH, KEY_HEADS, LENGTH, WIDTH), np.float32)
o = np.empty_like(q)

graph = cudnn.pygraph(
    io_data_type=cudnn.data_type.FLOAT,
    intermediate_data_type=cudnn.data_type.FLOAT,
    compute_data_type=cudnn.data_type.FLOAT,
)
queries, keys, values = graph.tensor_like(q), graph.tensor_like(k), graph.tensor_like(v)
output, _ = graph.sdpa(
    queries,
    keys,
    values,
    attn_scale=SCALE,
    use_causal_mask=True,
    generate_stats=False,
    name="attention",
)
output.set_output(True).set_dim(queries.get_dim()).set_stride(queries.get_stride())
graph.build([cudnn.heur_mode.A, cudnn.heur_mode.FALLBACK])
print(graph.explain())

workspace = np.empty(graph.get_workspace_size(), np.uint8)
graph.execute({queries: q, keys: k, values: v, output: o}, workspace)

k, v = k.repeat(HEADS // KEY_HEADS, axis=1), v.repeat(HEADS // KEY_HEADS, axis=1)
weights = np.tril(np.exp(SCALE * q @ k.swapaxes(2, 3)))
np.testing.assert_allclose(o, weights / weights.sum(axis=3, keepdims=True) @ v, atol=1e-4)
print("The result matches numpy.")
