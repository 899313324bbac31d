"""Fixtures for the tests of the provider for ONNX Runtime."""

import pytest


@pytest.fixture(scope="session")
def ort():
    """`crosswarp.onnxruntime`, with its provider registered."""
    pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx.helper")
    import crosswarp.onnxruntime

    try:
        crosswarp.onnxruntime.library_path()
    except crosswarp.Error as error:
        pytest.skip(error.message)
    assert crosswarp.onnxruntime.PROVIDER in crosswarp.onnxruntime.get_available_providers()
    return crosswarp.onnxruntime
