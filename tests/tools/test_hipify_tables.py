"""The generator of data/hipify/'s tables, on made-up headers."""

from hipify_tables import HEADER_TWINS, main
from support import write_tree


def test_twins_are_declared_alike_and_device_functions_are_on_both_sides(tmp_path):
    headers = {
        "cuda/cublas_api.h": "enum op { CUBLAS_OP_N }; int cublasSdot_v2(int a);"
        "int cublasSgemm(int a); int cublasSrot(int a);",
        "roc/rocblas-functions.h": "enum o { rocblas_operation_none }; int rocblas_sdot(int a);"
        "int rocblas_sgemm(int a, int b);",
        "cuda/crt/math_functions.h": "float sinf(float x); float onlyf(float x);",
        "hip/__clang_hip_math.h": "float sinf(float x); float otherf(float x);",
    }
    write_tree(tmp_path, headers)
    main([f"--{side}={tmp_path / side}" for side in ("cuda", "hip", "roc")] + [f"-o{tmp_path}"])

    def rows(name):
        return [
            row.split("\t") for row in (tmp_path / name).read_text().splitlines() if row[0] != "#"
        ]

    twins = {"CUBLAS_OP_N": "rocblas_operation_none", "cublasSdot_v2": "rocblas_sdot"}
    assert dict(rows("roc_names.tsv")) == HEADER_TWINS | twins
    assert rows("device_functions.tsv") == [["sinf"]]
