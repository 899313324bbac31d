"""Fixtures of the graph library's tests."""

import pytest


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    module.manual_seed(0)
    return module


@pytest.fixture
def case(torch, monkeypatch):
    from reference_case import Case

    monkeypatch.setenv("CROSSWARP_BACKEND", "reference")
    return Case(torch)
