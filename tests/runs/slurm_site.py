"""A real SLURM of one node, listening on loopback only. It needs root."""

import os
import socket
import stat
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.helpers import ENVIRON, wait_for

ARRAY_LIMIT = 3


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def write_database_config(root):
    """Gives the controller's part."""
    port = free_port()
    settings = {
        "AuthInfo": f"socket={root}/munge.socket",
        "DbdHost": "localhost",
        "DbdAddr": "127.0.0.1",
        "DbdPort": port,
        "CommunicationParameters": "NoInAddrAny",
        "PidFile": root / "accounts.pid",
        "StorageType": "accounting_storage/mysql",
        "StorageHost": "localhost",  # through MYSQL_UNIX_PORT
        "StorageUser": "root",
    }
    (file := root / "slurmdbd.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
    file.chmod(0o600)
    return {
        "AccountingStorageType": "accounting_storage/slurmdbd",
        "AccountingStorageHost": "127.0.0.1",
        "AccountingStoragePort": port,
        "AccountingStoragePass": root / "munge.socket",
        "AccountingStorageEnforce": "limits",
        "AccountingStorageTRES": "gres/gpu",
    }


def write_config(root, accounts):
    settings = {
        "ClusterName": "offrl",
        "SlurmctldHost": "localhost(127.0.0.1)",
        "SlurmctldPort": free_port(),
        "SlurmdPort": free_port(),
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "SlurmUser": "root",
        "AuthInfo": f"socket={root}/munge.socket",
        "StateSaveLocation": root,
        "SlurmdSpoolDir": root,
        "SlurmctldPidFile": root / "controller.pid",
        "SlurmdPidFile": root / "node.pid",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MailProg": "/bin/true",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "SlurmdParameters": "config_overrides",
        "ReturnToService": 2,
        "GresTypes": "gpu",
        "MaxArraySize": ARRAY_LIMIT,
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "REQUEUE",
        "NodeName": "node NodeHostname=localhost NodeAddr=127.0.0.1 "
        "CPUs=4 RealMemory=64000 Gres=gpu:v100:2",
    }
    partitions = ["main Default=YES", "urgent PriorityTier=9", "closed State=DOWN"]
    partitions += ["graceful GraceTime=20", "harsh PreemptMode=CANCEL", "brief MaxTime=30"]
    if accounts:
        settings |= write_database_config(root)
    lines = [f"{key}={value}" for key, value in settings.items()]
    lines += [f"PartitionName={each} Nodes=node" for each in partitions]
    (root / "slurm.conf").write_text("\n".join(lines) + "\n")
    for index in range(2):  # copies of /dev/null serve as the cards
        os.mknod(root / f"card{index}", stat.S_IFCHR | 0o666, os.makedev(1, 3))
    (root / "gres.conf").write_text(f"Name=gpu Type=v100 File={root}/card[0-1]\n")


class Site:
    def __init__(self, root):
        self.environ = ENVIRON | {"SLURM_CONF": str(root / "slurm.conf")}
        self.environ["MYSQL_UNIX_PORT"] = str(root / "database.socket")

    def run(self, *line):
        done = subprocess.run(line, env=self.environ, capture_output=True, text=True, timeout=60)
        return done.stdout.split()

    def jobs(self, states):
        return self.run("squeue", "--noheader", "--array", "--format=%i", f"--states={states}")


@contextmanager
def running_site(accounts=False):
    """Without `accounts`, `sacct` fails, as it does on some real clusters."""
    with tempfile.TemporaryDirectory(prefix="slurm", dir="/tmp") as folder:
        root, daemons = Path(folder), []
        root.chmod(0o755)
        write_config(root, accounts)
        site = Site(root)

        def daemon(*line):
            with (root / f"{line[0]}.log").open("w") as log:
                daemons.append(subprocess.Popen(line, env=site.environ, stdout=log, stderr=log))

        try:
            site.run("mungekey", "--create", f"--keyfile={root}/munge.key")
            files = [f"--{kind}-file={root}/munge.{kind}" for kind in ("key", "pid", "seed")]
            daemon(
                "munged",
                "--foreground",
                "--origin=127.0.0.1",
                f"--socket={root}/munge.socket",
                *files,
            )
            wait_for((root / "munge.socket").exists, 20)
            if accounts:
                own = ["--no-defaults", "--user=root", f"--datadir={root}/database"]
                site.run("mariadb-install-db", *own, "--skip-test-db", "--skip-name-resolve")
                daemon(
                    "mariadbd",
                    *own,
                    "--skip-networking",
                    "--innodb-flush-log-at-trx-commit=0",
                    f"--socket={root}/database.socket",
                )
                wait_for((root / "database.socket").exists, 60)
                daemon("slurmdbd", "-D")
                wait_for(lambda: site.run("sacctmgr", "-n", "show", "qos", "format=name"), 60)
                site.run("sacctmgr", "-i", "add", "cluster", "offrl")
            daemon("slurmctld", "-D")
            daemon("slurmd", "-D", "-N", "node")
            wait_for(lambda: site.run("sinfo", "-h", "-p", "main", "-o", "%t") == ["idle"], 60)
            site.daemons = daemons
            yield site
        finally:
            for process in reversed(daemons):
                process.terminate()
                process.wait()
