"""A file is judged against the job's limit, not against the machine's free memory."""

import subprocess
import sys

import pytest

from core.formats import memory

MB = 10**6
NO_LIMIT = 2**63 - 4096


def v2(limit, used, **statistics):
    return {"memory.max": limit, "memory.current": used} | stat(statistics)


def v1(limit, used, **statistics):
    return {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": used} | stat(statistics)


def stat(statistics):
    return {"memory.stat": "\n".join(f"{name} {value}" for name, value in statistics.items())}


# Each leaves 50 MB.
CGROUPS = {
    "v2 container": ("0::/", {"": v2(80 * MB, 30 * MB)}),
    "v2 job above its step": (
        "0::/job/step",
        {"job": v2(90 * MB, 40 * MB), "job/step": v2("max", 10 * MB)},
    ),
    "v2 full of cache": (
        "0::/job",
        {"job": v2(90 * MB, 90 * MB, file=70 * MB, active_file=20 * MB, inactive_file=30 * MB)},
    ),
    "v1 job above its step": (
        "5:cpu:/other\n4:memory:/job/step\n0::/",
        {
            "memory/job": v1(90 * MB, 60 * MB, inactive_file=0, total_inactive_file=20 * MB),
            "memory/job/step": v1(NO_LIMIT, 10 * MB),
            "memory/other": v1(MB, MB),
        },
    ),
    "v1 container with a hidden parent": (
        "4:memory:/docker/1f",
        {"memory": v1(NO_LIMIT, 30 * MB, hierarchical_memory_limit=80 * MB)},
    ),
}


@pytest.mark.parametrize("case", CGROUPS)
def test_a_cgroup_limits_what_is_read(case, tmp_path, monkeypatch):
    own, groups = CGROUPS[case]
    (tmp_path / "own").write_text(own + "\n")
    for group, files in groups.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (tmp_path / group / name).write_text(f"{text}\n".lstrip())
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "CGROUP_MOUNT", tmp_path)
    memory.check_memory(50 * MB / 8, copies=1)
    with pytest.raises(
        memory.InsufficientMemoryError, match=r"0\.05 GB are free under this job's limit"
    ):
        memory.check_memory(50 * MB / 8 + 1, copies=1)


LIMITED = """
import psutil, resource
from core.formats.memory import check_memory
limit = psutil.Process().memory_info().{used} + 100 * 10**6
resource.setrlimit(resource.{name}, (limit, limit))
check_memory(50 * 10**6 / 8, copies=1)
print("fits")
check_memory(150 * 10**6 / 8, copies=1)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on address space")
@pytest.mark.parametrize(("name", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_so_does_ulimit(name, used):
    command = [sys.executable, "-c", LIMITED.format(name=name, used=used)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == "fits\n"
    assert "InsufficientMemoryError" in result.stderr
