"""How many cores this process may really use."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def usable_cores(root: Path = Path("/")) -> int:
    """Return the cores allowed by the affinity mask and by any container or systemd quota."""
    if sys.platform == "linux":
        return min([len(os.sched_getaffinity(0)), *_quotas(root)])
    else:
        return os.cpu_count() or 1


def _quotas(root: Path) -> Iterator[int]:
    for folder in _cgroup_folders(root):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            # No quota is a missing file, or "max" in cgroup 2, or -1 in cgroup 1.
            with suppress(OSError, ValueError):
                text = " ".join((folder / name).read_text() for name in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield math.ceil(quota / period)


def _cgroup_folders(root: Path) -> Iterator[Path]:
    """Yield this process's CPU groups and their ancestors, whose quotas also bind."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                for ancestor in (group, *group.parents):
                    yield root / "sys/fs/cgroup" / controllers / ancestor
