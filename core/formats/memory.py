"""The memory check: whether a file's numbers fit, asked before they are read."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_MOUNT = Path("/sys/fs/cgroup")


class InsufficientMemoryError(ValueError):
    """The caller adds the file's name."""


def check_memory(numbers: float, copies: int = 2) -> None:
    """Raise unless `copies` of `numbers` doubles fit, rather than swap or be killed."""
    needed, on_machine = 8 * numbers * copies, psutil.virtual_memory().available
    free = max(0, min([on_machine, *_free_in_cgroups(), *_free_in_address_space()]))
    if needed > free:
        limit = " under this job's limit: raise the limit," if free < on_machine else ":"
        raise InsufficientMemoryError(
            f"it needs about {needed / 1e9:,.2f} GB of memory and {free / 1e9:,.2f} GB are free"
            f"{limit} thin it, or keep fewer parameters"
        )


def _free_in_cgroups() -> Iterator[int]:
    """Bytes left under each limit of a container or a batch job, which may be a parent group's."""
    try:
        lines = os.fsdecode(OWN_CGROUPS.read_bytes()).splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, name = line.split(":", 2)
        # A container may see its own group at the top of the mount, and no folder of this name.
        group = PurePosixPath(name.lstrip("/"))
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):  # there is no such file, or the limit is "max"
                if not controllers:
                    yield _free_in_v2(CGROUP_MOUNT / level)
                elif "memory" in controllers.split(","):
                    yield _free_in_v1(CGROUP_MOUNT / "memory" / level)


def _free_in_v2(group: Path) -> int:
    limit, used = (int((group / f"memory.{name}").read_bytes()) for name in ("max", "current"))
    return limit - used + _file_cache(_statistics(group), prefix="")


def _free_in_v1(group: Path) -> int:
    limit, used = (
        int((group / f"memory.{name}_in_bytes").read_bytes()) for name in ("limit", "usage")
    )
    statistics = _statistics(group)
    # The least limit of all parents, even those that a container hides.
    limit = min(limit, statistics.get("hierarchical_memory_limit", limit))
    return limit - used + _file_cache(statistics, prefix="total_")


def _statistics(group: Path) -> dict[str, int]:
    with suppress(OSError):
        lines = (group / "memory.stat").read_text().splitlines()
        return {name: int(value) for name, value in map(str.split, lines)}
    return {}


def _file_cache(statistics: dict[str, int], prefix: str) -> int:
    """It counts as used, but the kernel reclaims it before it kills a job."""
    return sum(statistics.get(prefix + name, 0) for name in ("active_file", "inactive_file"))


def _free_in_address_space() -> Iterator[int]:
    """Bytes left under `ulimit -v` and `ulimit -d`, on the systems that enforce them."""
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        used = process.memory_info()
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                yield limit - taken
