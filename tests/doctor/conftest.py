import pytest
from clinic import Clinic


@pytest.fixture
def clinic(tmp_path, tmp_path_factory):
    return Clinic(tmp_path, tmp_path_factory.getbasetemp() / "doctor-objects")
