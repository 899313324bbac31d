"""The reference's attention, against PyTorch and finite differences."""

import itertools
import math

import pytest
from crosswarp import cudnn
from reference_case import UNTOUCHED

B, H, QUERIES, KEYS, D, DV, SCALE = 3, 6, 5, 7, 4, 3, 0.75
LENGTHS = {"seq_len_q": [5, 0, 4], "seq_len_kv": [6, 3, 2]}
#: ALiBi's slopes for six heads: those for four, then every other one of those for eight.
SLOPES = [2**-2, 2**-4, 2**-6, 2**-8, 2**-1, 2**-3]


def operands(case, heads=(H, H)):
    q = case.randn(B, H, QUERIES, D)
    return [q, case.randn(B, heads[0], KEYS, D), case.randn(B, heads[1], KEYS, DV)]


def shared(array):
    return array.repeat_interleave(H // array.shape[1], 1)


def products(q, k):
    return SCALE * q @ shared(k).mT


def visible(torch, left=None, right=None, is_bottom_right=False, lengths=None):
    mask = torch.zeros(B, 1, QUERIES, KEYS, dtype=torch.bool)
    for b in range(B):
        m, n = (values[b] for values in lengths.values()) if lengths else (QUERIES, KEYS)
        shift = n - m if is_bottom_right else 0
        band = torch.ones(m, n, dtype=torch.bool)
        band = band if right is None else band.tril(shift + right)
        mask[b, 0, :m, :n] = band if left is None else band.triu(shift - left + 1)
    return mask


def attend(scores, v, mask=None, dropout=1):
    """O and Stats. Rows with no visible key are filled before the softmax, to keep NaN out."""
    if mask is None:
        mask = scores == scores
    is_empty = ~mask.any(3, True)
    scores = scores.masked_fill(~mask, -math.inf)
    p = scores.masked_fill(is_empty, 0).softmax(3).masked_fill(is_empty, 0)
    return (p * dropout) @ shared(v), scores.logsumexp(3, True)


def padding(case):
    lists = {name: case(case.tensor(values, [B, 1, 1, 1])) for name, values in LENGTHS.items()}
    return {"use_padding_mask": True, **lists}


def check_both_passes(case, arrays, expected, options, extra_gradient=None, backward_options=dict):
    """`options` makes the keywords from the arrays past Q, K and V, of which there may be one."""

    def forward(q, k, v, *extra):
        outputs = case.g.sdpa(*map(case, [q, k, v]), generate_stats=True, **options(*extra))
        return case.run(*outputs)

    results = forward(*arrays)
    for actual, wanted in zip(results, expected, strict=True):
        case.assert_close(actual, wanted)

    loss = case.randn(*results[0].shape)
    keywords = options(*arrays[3:]) | backward_options()
    extra = [case.g.tensor(array.shape, array.stride()) for array in arrays[3:]]
    keywords |= zip([extra_gradient], extra, strict=False)
    inputs = map(case, [*arrays[:3], results[0], loss, results[1]])
    gradients = case.run(*case.g.sdpa_backward(*inputs, **keywords), *extra)
    wanted_gradients = case.gradients(expected[0], arrays, loss)
    for actual, wanted in zip(gradients, wanted_gradients, strict=True):
        case.assert_close(actual, wanted)
    case.check_slope(lambda *moved: forward(*moved)[0], arrays, loss, gradients)


@pytest.mark.parametrize("heads", [(6, 6), (2, 3), (1, 1)])
@pytest.mark.parametrize("is_causal", [False, True])
def test_agrees_with_pytorchs_own_attention(case, torch, heads, is_causal):
    q, k, v = operands(case, heads)
    o = torch.nn.functional.scaled_dot_product_attention(
        q, shared(k), shared(v), is_causal=is_causal, scale=SCALE
    )
    stats = attend(products(q, k), v, visible(torch, right=0 if is_causal else None))[1]
    check_both_passes(
        case,
        [q, k, v],
        [o, stats],
        lambda: {"attn_scale": case.scalar(SCALE), "use_causal_mask": is_causal},
    )


def test_the_scale_is_one_by_default(case):
    q, k, v = operands(case)
    check_both_passes(case, [q, k, v], attend(q @ k.mT, v), dict)


@pytest.mark.parametrize(("left", "right"), [(None, None), (None, 0), (2, None), (1, 2)])
@pytest.mark.parametrize("alignment", ["TOP_LEFT", "BOTTOM_RIGHT"])
@pytest.mark.parametrize("is_padded", [False, True])
def test_bands_and_padding(case, torch, left, right, alignment, is_padded):
    q, k, v = operands(case, (3, 2))
    mask = visible(torch, left, right, alignment == "BOTTOM_RIGHT", is_padded and LENGTHS)
    band = {
        "attn_scale": SCALE,
        "diagonal_band_left_bound": left,
        "diagonal_band_right_bound": right,
        "diagonal_alignment": cudnn.diagonal_alignment[alignment],
    }
    expected = attend(products(q, k), v, mask)
    check_both_passes(
        case, [q, k, v], expected, lambda: band | (padding(case) if is_padded else {})
    )


@pytest.mark.parametrize("dims", [(B, H), (1, H), (B, 1), (1, 1)])
def test_bias_with_alibi(case, torch, dims):
    q, k, v = operands(case, (2, 2))
    bias = case.randn(*dims, QUERIES, KEYS)
    distance = torch.arange(KEYS) - torch.arange(QUERIES)[:, None]
    scores = products(q, k) + bias + torch.tensor(SLOPES)[:, None, None] * distance
    options = {"attn_scale": SCALE, "use_alibi_mask": True, "use_causal_mask": True}
    expected = attend(scores, v, visible(torch, right=0))
    check_both_passes(
        case, [q, k, v, bias], expected, lambda bias: options | {"bias": case(bias)}, "dBias"
    )


def test_masked_places_may_hold_anything(case, torch):
    q, k, v = operands(case)
    mask = visible(torch, lengths=LENGTHS)
    mask[..., 1] = False
    expected = attend(products(q, k), v, mask)
    for array, lengths in zip([q, k, v], ["seq_len_q", "seq_len_kv", "seq_len_kv"], strict=True):
        for b, length in enumerate(LENGTHS[lengths]):
            array.detach()[b, :, length:] = math.nan
    v.detach()[:, :, 1] = math.nan
    bias = case(torch.zeros(mask.shape).masked_fill(~mask, -math.inf))
    outputs = case.g.sdpa(
        *map(case, [q, k, v]), generate_stats=True, attn_scale=SCALE, bias=bias, **padding(case)
    )
    case.check(outputs, expected)


def test_a_nan_query_spoils_only_its_own_row(case):
    q, k, v = operands(case)
    q.detach()[1, 2, 3, 0] = math.nan
    o, _ = case.g.sdpa(*map(case, [q, k, v]), generate_stats=False)
    case.check([o], [(q @ k.mT).softmax(3) @ v])


def test_sinks(case, torch):
    q, k, v = operands(case, (2, 2))
    sink = case.randn(1, H, 1, 1)
    scores = torch.cat([products(q, k), sink.expand(B, H, QUERIES, 1)], 3)
    mask = torch.nn.functional.pad(visible(torch, 1, 0), [0, 1], value=True)
    expected = attend(scores, torch.nn.functional.pad(v, [0, 0, 0, 1]), mask)
    options = {"attn_scale": SCALE, "use_causal_mask": True, "sliding_window_length": 1}
    check_both_passes(
        case,
        [q, k, v, sink],
        expected,
        lambda sink: options | {"sink_token": case(sink)},
        "dSink_token",
    )


def test_row_maximum_and_sum(case):
    q, k, v = operands(case)
    scores = q @ k.mT
    maximum = scores.amax(3, True)
    outputs = case.node("SDPA", {"Q": q, "K": k, "V": v}, "O Max Sum_exp")
    case.check(outputs, [attend(scores, v)[0], maximum, (scores - maximum).exp().sum(3, True)])


def test_dropout_by_seed(case, torch):
    q, k, v = operands(case, (3, 3))

    def options():
        seed, offset = case.scalar(11, torch.int64), case.scalar(5, torch.int64)
        return {"attn_scale": SCALE, "dropout": (0.25, seed, offset)}

    dump = case.g.tensor([B, H, QUERIES, KEYS], [H * QUERIES * KEYS, QUERIES * KEYS, KEYS, 1])
    o, _ = case.g.sdpa(*map(case, [q, k, v]), generate_stats=False, rng_dump=dump, **options())
    ports = dict(zip(["Seed", "Offset"], options()["dropout"][1:], strict=True))
    (bits,) = case.node("RNG", ports, "Y", distribution="BERNOULLI", bernoulli_probability=0.75)
    _, kept, same = case.run(o, dump, bits.set_dim(dump.get_dim()))
    assert (kept == same).all()
    assert 0.7 < kept.mean() < 0.8
    check_both_passes(case, [q, k, v], attend(products(q, k), v, dropout=kept / 0.75), options)


def test_dropout_by_mask(case):
    q, k, v = operands(case)
    kept = (case.randn(B, 1, QUERIES, KEYS) > 0).double()
    check_both_passes(
        case,
        [q, k, v],
        attend(q @ k.mT, v, dropout=2 * kept),
        lambda: {"dropout": (case(kept), case.scalar(2))},
        backward_options=lambda: {"dropout": (case(kept), case.scalar(2), case.scalar(0.5))},
    )


def test_score_callbacks(case, torch):
    q, k, v = operands(case, (2, 3))
    caps = case.randn(1, H, 1, 1).detach().abs() + 1
    saved = {}

    def cap_and_mask(g, scores):
        cap = case(caps)
        saved["ratio"] = g.div(scores, cap)
        is_past = g.cmp_ge(g.gen_index(scores, 2), g.gen_index(scores, 3))
        return g.binary_select(g.mul(g.tanh(saved["ratio"]), cap), case.scalar(-math.inf), is_past)

    check_both_passes(
        case,
        [q, k, v],
        attend((products(q, k) / caps).tanh() * caps, v, visible(torch, right=0)),
        lambda: {"attn_scale": SCALE, "score_mod": cap_and_mask},
        backward_options=lambda: {
            "score_mod_bprop": lambda g, ds: g.tanh_backward(ds, saved["ratio"])
        },
    )


def test_block_mask(case, torch):
    q, k, v = case.randn(1, 2, 130, 1), case.randn(1, 1, 1100, 1), case.randn(1, 1, 1100, 1)
    bits = case.tensor([0b101, 1, 0, 0, 0b10000010, 0, 0, 1], [1, 2, 2, 2], torch.uint8)
    tiles = (bits[..., None] >> torch.arange(8) & 1).flatten(3).bool()
    mask = tiles.repeat_interleave(128, 2).repeat_interleave(128, 3)[..., :130, :1100]
    o = (q @ k.mT).masked_fill(~mask, -math.inf).softmax(3).nan_to_num() @ v
    output, _ = case.g.sdpa(*map(case, [q, k, v]), generate_stats=False, block_mask=case(bits))
    case.check([output], [o])


def packed(torch, array, lengths):
    return torch.cat([array[b, :, :length].transpose(0, 1) for b, length in enumerate(lengths)])


def make_ragged(case, tensor, memory, rows, lengths):
    """The batch stride is too small for a batch, as callers often leave it."""
    _, heads, width = memory.shape
    starts = [start * heads * width for start in itertools.accumulate(lengths, initial=0)]
    tensor.set_dim([B, heads, rows, width]).set_stride([heads * width, width, heads * width, 1])
    case.pack[tensor] = memory.detach()
    return tensor.set_ragged_offset(case(case.tensor(starts, [B + 1, 1, 1, 1], case.torch.int64)))


def test_ragged_batches(case, torch):
    q, k, v = operands(case, (2, 3))
    o, stats = attend(products(q, k), v, visible(torch, None, 0, True, LENGTHS))
    loss = case.randn(*o.shape)
    gradients = case.gradients(o, [q, k, v], loss)
    lengths = dict(zip([QUERIES, KEYS], LENGTHS.values(), strict=True))

    def check(operation, inputs, expected, **options):
        tensors = []
        for array in inputs:
            rows = array.shape[2]
            memory = packed(torch, array, lengths[rows]).contiguous()
            tensors.append(make_ragged(case, case.g.tensor([], []), memory, rows, lengths[rows]))
        outputs = operation(
            *tensors,
            attn_scale=SCALE,
            use_causal_mask_bottom_right=True,
            **padding(case),
            **options,
        )
        pairs = []
        for output, array in zip(outputs, expected, strict=True):
            rows = array.shape[2]
            wanted = packed(torch, array, lengths[rows])
            wanted = torch.cat([wanted, torch.full_like(wanted[:1], UNTOUCHED)])
            memory = torch.full(wanted.shape, UNTOUCHED, dtype=wanted.dtype)
            make_ragged(case, output.set_output(True), memory, rows, lengths[rows])
            pairs.append((memory, wanted))
        case.execute()
        for memory, wanted in pairs:
            case.assert_close(memory, wanted)

    check(case.g.sdpa, [q, k, v], [o, stats], generate_stats=True)
    check(case.g.sdpa_backward, [q, k, v, o, loss, stats], gradients)


@pytest.mark.parametrize("sizes", [{"k": 2, "v": 3}, {"k": 4}, {"v": 1}])
@pytest.mark.parametrize("has_ragged_tables", [False, True])
def test_paged_keys_and_values(case, torch, sizes, has_ragged_tables):
    arrays = dict(zip("qkv", operands(case, (2, 3)), strict=True))
    expected = attend(
        products(arrays["q"], arrays["k"]), arrays["v"], visible(torch, lengths=LENGTHS)
    )
    options = padding(case)
    for name, size in sizes.items():
        pages = torch.nn.functional.pad(arrays[name], [0, 0, 0, -KEYS % size])
        pages = pages.unflatten(2, [-1, size]).transpose(1, 2).flatten(0, 1)
        order = torch.randperm(len(pages))
        arrays[name] = pages[order]
        table = order.argsort().int().view(B, 1, -1, 1)
        used = [-(-length // size) for length in LENGTHS["seq_len_kv"]]
        for b, count in enumerate(used):
            table[b, :, count:] = -1
        if has_ragged_tables:
            tensor = case.g.tensor([], [], torch.int32)
            tensor = make_ragged(case, tensor, packed(torch, table, used), table.shape[2], used)
        else:
            tensor = case(table)
        options[f"paged_attention_{name}_table"] = tensor
    outputs = case.g.sdpa(
        *map(case, arrays.values()), generate_stats=True, attn_scale=SCALE, **options
    )
    case.check(outputs, expected)


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_fp8(case, torch, name):
    fp8 = getattr(torch, name)
    scales = {"q": 2, "k": 4, "v": 8, "s": 64, "o": 16, "dO": 0.5, "dP": 2}
    scales |= {"dQ": 1, "dK": 0.25, "dV": 0.125}

    def stored(array, name):
        return (array.detach() * scales[name]).to(fp8)

    def rounded(array, name):
        return stored(array, name).double() / scales[name]

    def factors(descaled, scaled):
        values = {f"descale_{name}": 1 / scales[name] for name in descaled.split()}
        values |= {f"scale_{name}": scales[name] for name in scaled.split()}
        return {key: case.scalar(value, torch.float32) for key, value in values.items()}

    def amax(array):
        return array.abs().amax((0, 1, 2, 3), True)

    def unshared(gradient):
        return gradient.unflatten(1, [2, 3]).sum(2)

    q, k, v = map(rounded, operands(case, (2, 2)), "qkv")
    scores = products(q, k).masked_fill(~visible(torch, right=0), -math.inf)
    p, stats = scores.softmax(3), scores.logsumexp(3, True)
    o = rounded(p, "s") @ shared(v)
    options = {"attn_scale": SCALE, "use_causal_mask": True}
    inputs = [case(stored(*pair)) for pair in zip([q, k, v], "qkv", strict=True)]
    outputs = case.g.sdpa_fp8(*inputs, generate_stats=True, **factors("q k v s", "s o"), **options)
    outputs[0].set_data_type(fp8)
    case.check(outputs, [stored(o, "o"), stats, amax(p), amax(o)])

    o, loss = rounded(o, "o"), rounded(case.randn(*o.shape), "dO")
    dp = SCALE * p * (loss @ shared(v).mT - (loss * o).sum(3, True))
    dq = rounded(dp, "dP") @ shared(k)
    gradients = [dq, unshared(rounded(dp, "dP").mT @ q), unshared(rounded(p, "s").mT @ loss)]
    inputs = [case(stored(*pair)) for pair in zip([q, k, v, o, loss], [*"qkvo", "dO"], strict=True)]
    outputs = case.g.sdpa_fp8_backward(
        *inputs, case(stats), **factors("q k v o dO s dP", "s dQ dK dV dP"), **options
    )
    for output in outputs[:3]:
        output.set_data_type(fp8)
    expected = [*map(stored, gradients, ["dQ", "dK", "dV"]), *map(amax, [*gradients, dp])]
    case.check(outputs, expected)
