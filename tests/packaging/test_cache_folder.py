import os
import shutil
from pathlib import Path

import pytest

from core import compiling as caching

choose_folder = caching.cache_folder.__wrapped__


@pytest.mark.parametrize("source", ["shapes.py", "kernels/walk.py", "targets/builtin/funnel.py"])
def test_an_edit_gets_a_new_folder(tmp_path, source):
    package = shutil.copytree(
        Path(caching.__file__).parent, tmp_path / "core", ignore=shutil.ignore_patterns("*.pyc")
    )
    before = caching.fingerprint(package)
    (package / source).write_bytes(b"# edited")
    assert caching.fingerprint(package) != before


@pytest.mark.parametrize("library", ["numba", "scipy"])
def test_an_upgrade_gets_a_new_folder(tmp_path, monkeypatch, library):
    monkeypatch.setenv(caching.VARIABLE, str(tmp_path))
    before, version = choose_folder(), caching.version
    monkeypatch.setattr(caching, "version", lambda name: "99" if name == library else version(name))
    assert before.parent == tmp_path
    assert choose_folder() != before


def test_with_no_writable_folder_a_temporary_one_serves_the_workers_too(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv(caching.VARIABLE, str(tmp_path / "file"))
    with pytest.warns(UserWarning, match="cannot keep compiled code"):
        folder = choose_folder()
    assert Path(os.environ[caching.VARIABLE]) == folder.parent
    assert choose_folder() == folder
