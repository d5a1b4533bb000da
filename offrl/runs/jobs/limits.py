"""What a SLURM site allows, as far as it tells."""

import getpass
import re
from contextlib import suppress

from offrl.errors import OffrlError
from offrl.runs.jobs.squeue import array_limit, slurm


def describe_limits(partition: str | None, qos: str | None, minutes: int) -> str:
    """Raises where a job of so many minutes would wait for ever."""
    lines = slurm("scontrol", "--oneliner", "show", "partition", *filter(None, [partition]))
    every = [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines.splitlines()]
    own = next((each for each in every if partition or each.get("Default") == "YES"), {})
    name, most = own.get("PartitionName"), _minutes(own.get("MaxTime", ""))
    if own.get("State") != "UP":
        raise OffrlError(
            f"The partition {name} takes no jobs. Choose a cluster.partition that is up."
        )
    if most and minutes > most:
        raise OffrlError(f"Jobs in {name} may last {most} minutes. Set cluster.minutes={most}.")
    found = [f"jobs of {most} minutes" if most else "jobs of any length"]
    found += [f"arrays of {array_limit()}", f"pre-emption {own.get('PreemptMode')}"]
    if queued := _submit_limit(f"{qos or 'normal'},{own.get('QoS')}"):
        found.append(f"{queued} submitted jobs, so use cluster.max_jobs={queued} or less")
    return f"{name} has {', '.join(found)}"


def _minutes(text: str) -> int | None:
    if not (match := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d+):\d+", text)):
        return None
    days, hours, minutes = (int(each or 0) for each in match.groups())
    return 60 * (24 * days + hours) + minutes


def _submit_limit(qualities: str) -> int | None:
    def show(*words: str) -> list[str]:
        return re.split("[|\n]", slurm("sacctmgr", "--noheader", "--parsable2", "show", *words))

    found: list[str] = []
    with suppress(OffrlError):  # a site without a database has no such limit
        found += show("associations", f"user={getpass.getuser()}", "format=MaxSubmit,GrpSubmit")
        found += show("qos", f"name={qualities}", "format=MaxSubmitPU")
    return min((int(each) for each in found if each.isdigit()), default=None)
