"""How much more memory this process may use, under any cap that a cluster or container sets."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def available_bytes() -> int:
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    room += [cap - used.rss for cap in (*_container_caps(), *_slurm_caps())]
    if hasattr(process, "rlimit"):
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                room.append(cap - taken)
    return max(0, min(room))


def _container_caps() -> Iterator[int]:
    """A cap on any control group above this process holds for it too."""
    lines = _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []
    for _, controllers, place in (line.split(":", 2) for line in lines):
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            group = Path(place.lstrip("/"))
            for level in (group, *group.parents):
                with suppress(OSError, ValueError):  # absent, or "max"
                    yield int((_CGROUPS / controllers / level / name).read_text())


def _slurm_caps() -> Iterator[int]:
    def number(name: str) -> int:
        return int(text) if (text := os.environ.get(f"SLURM_{name}", "")).isdigit() else 0

    for megabytes in (number("MEM_PER_NODE"), number("MEM_PER_CPU") * number("CPUS_ON_NODE")):
        if megabytes:
            yield megabytes * 2**20
