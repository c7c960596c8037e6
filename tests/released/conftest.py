import zipfile
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path):
    """A folder of what release 0.1.0 stored. The archive is never written afresh."""
    with zipfile.ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
        archive.extractall(tmp_path / "released")
    return tmp_path / "released"
