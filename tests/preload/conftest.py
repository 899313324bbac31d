import pytest


@pytest.fixture
def site(tmp_path):
    """The site-packages of a virtual environment."""
    folder = tmp_path.resolve() / "env/lib/python3.11/site-packages"
    folder.mkdir(parents=True)
    (tmp_path / "env/pyvenv.cfg").write_text("include-system-site-packages = false\n")
    return folder
