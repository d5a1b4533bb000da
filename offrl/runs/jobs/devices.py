"""Choosing the device, and finding out early whether torch can use it."""

import ctypes
import os
import platform
import re
from pathlib import Path

import torch

from offrl.errors import OffrlError

_TRIM_THRESHOLD, _MMAP_MAX = -1, -4  # the numbers of these options in malloc.h
_V100_REMEDY = (
    "For a V100, install a CUDA 12.6 build: "
    "pip install --force-reinstall torch==2.13.0 --index-url https://download.pytorch.org/whl/cu126"
)


def gpu_count(wanted: str) -> int:
    """How many GPUs `device=wanted` uses on this machine."""
    count = 0 if wanted == "cpu" else torch.cuda.device_count()
    # A cluster job that holds a real GPU must not fall back to the CPU unnoticed.
    allotted = "SLURM_JOB_GPUS" in os.environ and Path("/dev/nvidiactl").exists()
    if not count and (wanted == "cuda" or (wanted == "auto" and allotted)):
        cause = "sees no GPU" if torch.version.cuda else "is a build without CUDA"
        raise OffrlError(
            f"A GPU is wanted, but torch {torch.__version__} {cause}. Use device=cpu, or a "
            f"machine with a GPU and a CUDA build of torch. {_V100_REMEDY}"
        )
    return count


class DeviceLost(SystemExit):
    """This process can no longer use its GPU. Only a new one may."""


def _lost(index: int, error: Exception) -> DeviceLost:
    return DeviceLost(f"GPU {index} of {node_name()} failed: {str(error).splitlines()[0]}")


def node_name() -> str:
    return os.environ.get("SLURMD_NODENAME") or platform.node()


def open_gpu(index: int) -> torch.device:
    device = torch.device("cuda", index)
    try:
        torch.cuda.set_device(device)
        probe = torch.ones(2, 2, device=device)
        (probe @ probe).sum().item()
    except RuntimeError as error:
        if not re.search("no kernel image|ARCH_MISMATCH|driver .* (old|insufficient)", str(error)):
            raise _lost(index, error) from error
        raise OffrlError(
            f"torch {torch.__version__} cannot run on GPU {index}: {str(error).splitlines()[0]}. "
            f"It needs a build for that card and its driver. {_V100_REMEDY}"
        ) from error
    return device


def check_still_sound(device: torch.device) -> None:
    """After an illegal access or a failed assertion, CUDA refuses all further work."""
    if device.type == "cuda":
        try:
            torch.cuda.synchronize(device)
        except RuntimeError as error:
            raise _lost(device.index, error) from error


def tune_cpu(threads: int) -> None:
    torch.set_num_threads(threads)
    # Adam's moments of idle units decay into denormals, on which many CPUs are very slow.
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        # It would hand large temporaries back to the system, and fault them in again each step.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TRIM_THRESHOLD, 2**30)
        mallopt(_MMAP_MAX, 0)
