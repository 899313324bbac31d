import pytest
from support import write_tree


@pytest.fixture
def convert(tmp_path, monkeypatch):
    """Writes files, converts them as an extension with crosswarp's own names, and gives each
    one's new name and status."""
    from crosswarp import hipify_python

    monkeypatch.setattr(hipify_python._names, "_chosen", None)  # Restored afterwards.
    hipify_python.use_names(None)

    def call(files, **keywords):
        write_tree(tmp_path, files)
        keywords = {"output_directory": tmp_path, "is_pytorch_extension": True} | keywords
        results = hipify_python.hipify(tmp_path, **keywords)
        assert results is hipify_python.HIPIFY_FINAL_RESULT

        def short(path):
            return path and path.removeprefix(f"{tmp_path}/")

        return {short(path): (short(r.hipified_path), r.status) for path, r in results.items()}

    return call
