"""Asking SLURM about our jobs."""

import os
import re
import subprocess
from typing import NamedTuple

from offrl.errors import OffrlError

_OVER = {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"}
_OVER |= {"OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}


class Entry(NamedTuple):
    id: str
    state: str
    reason: str  # why it waits

    @property
    def live(self) -> bool:
        return self.state not in _OVER

    @property
    def stuck(self) -> bool:
        """Whether it waits for something that time alone will not bring."""
        return self.state == "PENDING" and bool(
            re.search("^Partition|Held|held|Invalid|PerJob|BadCon|MinGRES", self.reason)
        )


def slurm(*command: str) -> str:
    # These would hide our jobs from the answer, or spare them.
    environ = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=120, check=True, env=environ
        )
    except FileNotFoundError as error:
        raise OffrlError(
            f"There is no {command[0]} here. Run this on the cluster's login node, or use "
            "cluster=local."
        ) from error
    except subprocess.SubprocessError as error:
        cause = getattr(error, "stderr", None) or error
        raise OffrlError(f"{command[0]} failed: {str(cause).strip()}") from error
    return done.stdout


def queue() -> dict[tuple[str, int], Entry]:
    """The user's jobs by name and array index. SLURM forgets ended ones after some minutes."""
    options = ["--noheader", "--all", "--array", "--states=all", f"--user={os.getuid()}"]
    entries = {}
    for line in slurm("squeue", *options, "--format=%i|%T|%K|%r|%j").splitlines():
        job, state, index, reason, name = line.split("|", 4)
        entries[name, int(index) if index.isdigit() else 0] = Entry(job, state, reason)
    return entries


def array_limit() -> int:
    """The most jobs that one array may hold at this site."""
    config = slurm("scontrol", "show", "config")
    limits = re.findall(r"(?:MaxArraySize\s*|max_array_tasks)=\s*(\d+)", config)
    return max(1, min(map(int, limits), default=1001))
