"""How many cores this process can keep busy, and how it shares them."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def usable_cores() -> int:
    """The cores that it may run on, or fewer under the CPU limit of a container or a unit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *map(math.ceil, cpu_quotas(Path("/")))])


def favor_throughput() -> None:
    """Have this thread, and those that it starts, wait for a core instead of interrupting others.

    Fyke's threads wake one another all the time. On busy cores, this saves a tenth of the CPU.
    """
    with suppress(OSError):
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def cpu_quotas(root: Path) -> Iterator[float]:
    """The limit, in cores, of each control group that this process is in or under."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers:
                mount, files = "", ["cpu.max"]
            elif "cpu" in controllers.split(","):
                mount, files = "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
            else:
                continue
            # A container may have its own group mounted as the top one, whatever its name.
            path = PurePosixPath(group.lstrip("/"))
            for level in (path, *path.parents):
                folder = root / "sys/fs/cgroup" / mount / level
                with suppress(OSError):
                    quota, period = " ".join((folder / name).read_text() for name in files).split()
                    # No limit is written as "max" or -1.
                    if quota.isdecimal():
                        yield int(quota) / int(period)
