import os
import stat

import numpy as np
import pytest

import core

SUMMARY = core.summarize(np.random.default_rng(1).normal(size=(2, 50, 1)))


def test_a_summary_replaces_a_file_only_when_asked(tmp_path):
    path = tmp_path / "table.md"
    path.write_text("mine")
    with pytest.raises(core.FileError, match="already exists"):
        SUMMARY.export(path)
    assert path.read_text() == "mine"
    assert SUMMARY.export(path, overwrite=True) == [path]
    assert path.read_text().startswith("| Parameter")


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
@pytest.mark.parametrize("suffix", [".csv", ".nc", ".npz", ".mcmc"])
def test_overwriting_keeps_the_mode(tmp_path, make_record, suffix, mode):
    run, path = core.Run(make_record()), tmp_path / f"run{suffix}"
    write = run.save if suffix == ".mcmc" else run.export
    write(path)
    path.chmod(mode)
    write(path, overwrite=True)
    assert stat.S_IMODE(path.stat().st_mode) == mode
