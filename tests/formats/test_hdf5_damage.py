import os
import subprocess
import sys

import emcee
import h5py
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import core

FULL_DISK = """
import gc, resource, sys, core
session = core.load(sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[3]),) * 2)
try:
    session.export(sys.argv[2])
except core.FileError as error:
    print(error)
gc.collect()
"""


def zeroed(whole, start):
    return whole[:start] + bytes(len(whole[start : start + 512])) + whole[start + 512 :]


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files with setrlimit")
@pytest.mark.parametrize("room", [2000, 50_000])
def test_exporting_netcdf_to_a_full_disk_gives_the_error_alone(tmp_path, make_record, room):
    core.Run(make_record(length=4000)).save(tmp_path / "run.mcmc")
    command = [
        sys.executable,
        "-B",
        "-c",
        FULL_DISK,
        tmp_path / "run.mcmc",
        tmp_path / "a.nc",
        str(room),
    ]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert "cannot write" in ended.stdout
    assert not list(tmp_path.glob("*.nc"))


def test_a_zeroed_block_anywhere_in_our_netcdf_never_gives_other_draws(tmp_path, make_record):
    record = make_record(length=200)
    [path] = core.Run(record).export(tmp_path / "run.nc")
    whole = path.read_bytes()
    for start in [whole.index(record.draws[0, :, 0].tobytes()), *range(0, len(whole) - 600, 499)]:
        if (damaged := zeroed(whole, start)) != whole:
            path.write_bytes(damaged)
            with pytest.raises(core.FileError, match="damaged"):
                core.read_chains(path)
    path.write_bytes(zeroed(whole, len(whole) - 512))  # the checksum itself
    assert_array_equal(core.read_chains(path).draws, record.draws)


def test_our_netcdf_may_be_changed_in_place(tmp_path, make_record):
    [path] = core.Run(make_record()).export(tmp_path / "run.nc")
    with h5py.File(path, "r+") as file:
        file["posterior/mu"][0, 0] = 7
    assert core.read_chains(path).draws[0, 0, 0] == 7


def test_damage_on_which_hdf5_loops_is_an_error(tmp_path):
    path = tmp_path / "fit.nc"
    posterior = xr.Dataset({"mu": (("chain", "draw"), np.ones((2, 9)))}, attrs={"by": "PyMC"})
    posterior.to_netcdf(path, group="posterior", engine="h5netcdf")
    whole = path.read_bytes()
    path.write_bytes(zeroed(whole, whole.index(b"GCOL") + 16))  # the objects of the global heap
    with pytest.raises(core.FileError, match="damaged"):
        core.read_chains(path)


def test_zeroed_draws_in_emcees_file_are_an_error(tmp_path):
    path = tmp_path / "walk.h5"
    sampler = emcee.EnsembleSampler(6, 2, lambda x: -x @ x, backend=emcee.backends.HDFBackend(path))
    sampler.random_state = np.random.RandomState(1).get_state()
    sampler.run_mcmc(np.random.default_rng(1).normal(size=(6, 2)), 20)
    with h5py.File(path) as file:
        start = file["mcmc/chain"].id.get_chunk_info(0).byte_offset
    path.write_bytes(zeroed(path.read_bytes(), start))
    with pytest.raises(core.FileError, match="damaged"):
        core.read_chains(path)
