import pytest

from monots.reading import delimited, large_files


@pytest.fixture(autouse=True, params=["small", "large"])
def file_size(request, monkeypatch):
    """Run every test again by the method for large files, which reads them in typed pieces."""
    if request.param == "large":
        monkeypatch.setattr(large_files, "LARGE_CHARACTERS", 0)
        monkeypatch.setattr(delimited, "_CHUNK_CELLS", 400)
