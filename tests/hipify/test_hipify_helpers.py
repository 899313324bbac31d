"""The names of crosswarp.hipify_python other than hipify() itself."""

import argparse
import json
import re

import pytest
from crosswarp import hipify_python as hp
from support import ROOT, snapshot, write_tree

PATHS = [
    json.loads(line) for line in (ROOT / "tests/cases/hip_paths.jsonl").read_text().splitlines()
]


@pytest.mark.parametrize("case", PATHS, ids=lambda case: case["path"])
def test_hip_paths(case):
    assert hp.get_hip_file_path(case["path"], case["is_pytorch_extension"]) == case["expect"]


@pytest.mark.parametrize(
    ("function", "yes", "no"),
    [
        (hp.is_out_of_place, "aten/a.cu", "third_party/nvfuser/a.cu"),
        (hp.is_pytorch_file, "aten/src/a.cu", "aten/src/ATen/core/a.h"),
        (hp.is_cusparse_file, "aten/Sparse.cu", "lib/sparse.cu"),
        (hp.is_special_file, "torch/LinAlg.cpp", "aten/linalg/BatchLinearAlgebraLibBlas.cpp"),
        (hp.is_caffe2_gpu_file, "a/b_gpu.cc", "gpu/a.cc"),
        (hp.is_caffe2_gpu_file, "c10/cuda/a.h", "a/cudnn_op.cu"),
    ],
)
def test_predicates(function, yes, no):
    assert function(yes) is True and function(no) is False
    with pytest.raises(AssertionError):
        function("/" + yes)


def launched(text):
    return hp.processKernelLaunches(text, {"kernel_launches": []}).replace(
        "hipLaunchKernelGGL", "L"
    )


@pytest.mark.parametrize(
    ("cuda", "hip"),
    [
        ("k<T><<<g, b>>>(x)", "L((k<T>), dim3(g), dim3(b), 0, 0, x)"),
        ("k<<<dim3(1, 2), b, n>>>( )", "L((k), dim3(dim3(1, 2)), dim3(b), n, 0 )"),
        ("{k<<<g, b, 0, k_stream>>>();}", "{L((k), dim3(g), dim3(b), 0, k_stream);}"),
        ("if(c)k<<<g,b>>>(x)", "if(c)L((k), dim3(g),dim3(b), 0, 0, x)"),
        ("if (c) (*f)<<<g,b>>>(x)", "if (c) L(((*f)), dim3(g),dim3(b), 0, 0, x)"),
        ("else ::a::k<<<g,b>>>(x)", "else L((::a::k), dim3(g),dim3(b), 0, 0, x)"),
        ("p->ks[i]<<<g,b>>>(x)", "L((p->ks[i]), dim3(g),dim3(b), 0, 0, x)"),
        ("pick<A<B>>(n)<<<g,b>>>(x)", "L((pick<A<B>>(n)), dim3(g),dim3(b), 0, 0, x)"),
        ("// c\nk<A, B<C>>\n <<<g,b>>> (x)", "// c\nL((k<A, B<C>>)\n , dim3(g),dim3(b), 0, 0,  x)"),
        ("#define M(n) k_##n<<<g,b>>>(x)", "#define M(n) L((k_##n), dim3(g),dim3(b), 0, 0, x)"),
        ("k<<<a < b ? 1 : 2, 1 << n>>>(x)", "L((k), dim3(a < b ? 1 : 2), dim3(1 << n), 0, 0, x)"),
        ("k<<<{1,2}, f<1,2>()>>>(x)", "L((k), dim3(dim3{1,2}), dim3(f<1,2>()), 0, 0, x)"),
        ("k<<<g,b,f<1,2>()>>>(x)", "L((k), dim3(g),dim3(b),(f<1,2>()), 0, x)"),
        ("k << <g,b>> >(x)", "L((k) ,  dim3(g),dim3(b), 0, 0,  x)"),
        ("a detail:: \\\n  k<<<g,b>>>(x)", "a L((detail::k), dim3(g),dim3(b), 0, 0, x)"),
        ("k<<<g,b>>>(x); // k<<<g,b>>>(x)", "L((k), dim3(g),dim3(b), 0, 0, x); // k<<<g,b>>>(x)"),
    ],
)
def test_launches(cuda, hip):
    assert launched(cuda) == hip


@pytest.mark.parametrize(
    "text",
    [
        '"k<<<g" /* k<<<g,b>>>(x) */',
        "friend S& operator<<<T>(S&, X);",
        "k<<<SIZES>>>(x);",
        "#define M(...) k<<<g, __VA_ARGS__>>>(x)",
        "#define SIZES <<<g, b>>>",
        "k\n#if A\n<<<1, 2>>>(x);\n#else\n<<<3, 4>>>(x);\n#endif",
    ],
)
def test_what_is_no_whole_launch_stays(text):
    assert launched(text) == text


def test_launches_are_listed_and_broken_ones_raise():
    stats = {"kernel_launches": []}
    hp.processKernelLaunches("k<<<g, b>>>(x);", stats)
    assert stats == {"kernel_launches": ["hipLaunchKernelGGL((k), dim3(g), dim3(b), 0, 0, "]}
    with pytest.raises(hp.InputError, match="a grid, a block"):
        launched("k<<<g>>>(x);")
    with pytest.raises(hp.InputError) as raised:
        launched("k<<<g, b(x);")
    assert raised.value.message == "no kernel end found"
    assert str(raised.value) == "Input error: no kernel end found"


def test_text_steps():
    assert hp.add_dim3("<<<g, b, 0>>>", "k<<<g, b, 0>>>(") == "k<<<dim3(g), dim3(b), 0>>>("
    kept = "cuda::std::max(a) mystd::max(a) std::max<int>(a) std::sqrt(a) std::log2(a)"
    assert hp.replace_math_functions(kept) == kept
    assert (
        hp.replace_math_functions("std::max(::std::pow(c?a:std::exp(") == "::max(::pow(c?a: ::exp("
    )
    assert hp.hip_header_magic("__syncthreads()") == '#include "hip/hip_runtime.h"\n__syncthreads()'
    for same in ("int x;", "#include <hip/hip_runtime_api.h>\n__global__"):
        assert hp.hip_header_magic(same) == same
    shared = "extern __shared__ float s[]; extern const __shared__ unsigned int t [ ] ;"
    assert hp.replace_extern_shared(shared) == (
        "HIP_DYNAMIC_SHARED( float, s) HIP_DYNAMIC_SHARED(const unsigned int, t)"
    )
    assert hp.fix_static_global_kernels("a __global__ static void") == "a__global__ void"


def test_groups_and_arguments():
    assert hp.find_parentheses_group("é)(a(b))(", 0) == (2, 7)
    assert hp.find_bracket_group("{}{{}}", 1) == (2, 5)
    assert hp.find_closure_group("[[]", 0, ["[", "]"]) == (None, None)
    spans = hp.extract_arguments(0, "(a, f(b,c), v<1,2>) (x)")
    assert spans == [{"start": 1, "end": 2}, {"start": 3, "end": 10}, {"start": 11, "end": 18}]
    assert [each["end"] for each in hp.extract_arguments(1, "f(v<p->q,1>,b)")] == [11, 13]


def test_small_names(capsys):
    assert [hp.str2bool(word) for word in ("YES", "t", "0", "No")] == [True, True, False, False]
    with pytest.raises(argparse.ArgumentTypeError, match="Boolean value expected"):
        hp.str2bool("maybe")
    assert hp.match_extensions("a.cu", [".h", ".cu"]) and not hp.match_extensions("a.cuh", [".cu"])
    assert str(hp.HipifyResult(hp.CurrentState.INITIALIZED, "p")) == (
        "HipifyResult:: current_state: CurrentState.INITIALIZED, hipified_path : p, status: "
    )
    hp.compute_stats(
        {"unsupported_calls": [("f", "a"), ("g", "a"), ("f", "b")], "kernel_launches": [""]}
    )
    assert capsys.readouterr().out == (
        "Total number of unsupported CUDA function calls: 2\nf, g\n\n"
        "Total number of replaced kernel launches: 1\n"
    )


def test_trie():
    trie = hp.Trie()
    for word in ("ab", "abc", "ad", "x"):
        trie.add(word)
    assert trie.pattern() == trie.export_to_regex() == "(?:a(?:bc?|d)|x)"
    assert trie.search("ab") and not trie.search("a") and not trie.search("abz")
    assert set(trie.dump().children) == {"a", "x"}
    trie.add("x.yz")
    assert re.findall(trie.pattern(), "abc x.yz xxyz") == ["abc", "x.yz", "x", "x"]


def test_edits_in_place_keep_other_bytes(tmp_path):
    path = write_tree(tmp_path, {"a.h": b"a.b a.bc \xe9\r\n"}) / "a.h"
    hp.file_specific_replacement(path, "a.b", r"\1", strict=True)
    hp.file_specific_replacement(path, ".b", "")
    hp.file_add_header(path, "x.h")
    hp.file_add_header(path, "<y>")
    assert path.read_bytes() == b'#include <y> \r\n#include "x.h" \r\n\\1 ac \xe9\r\n'
    with hp.openf(path, "r") as file:
        assert file.read().endswith("ac \n")


@pytest.mark.parametrize("keep", [False, True])
def test_the_cleaner_deletes_only_what_it_made(tmp_path, keep):
    write_tree(tmp_path, {"old/a": "a"})
    with hp.GeneratedFileCleaner(keep_intermediates=keep) as cleaner:
        cleaner.makedirs(tmp_path / "old/new/deep")
        with pytest.raises(FileExistsError):
            cleaner.makedirs(tmp_path / "old")
        for name in ("old/a", "old/new/deep/b"):
            cleaner.open(tmp_path / name, "a").close()
        assert cleaner.dirs_to_clean == [str(tmp_path / "old/new"), str(tmp_path / "old/new/deep")]
    assert list(snapshot(tmp_path)) == ["old/a", "old/new/deep/b"][: 1 + keep]
    assert (tmp_path / "old/new").exists() == keep


def test_matched_files(tmp_path):
    names = "a.cu b.cpp c.txt build/d.cu x/build/e.cu third_party/f.cu third_party/nvfuser/g.cpp"
    root = str(write_tree(tmp_path, dict.fromkeys(names.split(), "")))

    def matched(includes=("*",), **keywords):
        found = hp.matched_files_iter(root, includes, extensions=(".cu", ".cpp"), **keywords)
        return "".join(path.rpartition("/")[2][0] for path in found)

    assert matched() == "aeg"
    assert matched(out_of_place_only=True) == "ae"
    assert sorted(matched(is_pytorch_extension=True, ignores=["*/x/*"])) == list("abg")
    assert matched([root + "/c.txt"], is_pytorch_extension=True) == "c"
    assert matched(()) == ""
