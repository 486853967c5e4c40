"""Note the hardware and software of a run, and nothing that identifies a person or a machine."""

import platform
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torchvision

from mlharbour.course import BUNDLED
from mlharbour.results.record import Provenance
from mlharbour.training.speedups import Speedups


class CodeVersion(NamedTuple):
    commit: str | None
    uncommitted_changes: bool


def code_version(course: Path) -> CodeVersion:
    if course == BUNDLED:  # any repository around an environment is someone else's
        return CodeVersion(None, uncommitted_changes=False)
    git = ("git", "-C", str(course))
    return CodeVersion(
        _output(*git, "rev-parse", "--verify", "HEAD") or None,
        bool(_output(*git, "status", "--porcelain", "mlharbour", "experiments", "examples")),
    )


def provenance(device: torch.device, speedups: Speedups, code: CodeVersion) -> Provenance:
    return Provenance(
        device=device.type,
        device_name=torch.cuda.get_device_name(device) if device.type == "cuda" else cpu_name(),
        threads=torch.get_num_threads(),
        precision="bf16" if speedups.bf16 else "fp32",
        cuda_graph=speedups.graph,
        memory_layout=str(speedups.layout).removeprefix("torch."),
        versions={
            "python": platform.python_version(),
            "torch": str(torch.__version__),
            "torchvision": str(torchvision.__version__),
            "numpy": np.__version__,
        },
        commit=code.commit,
        uncommitted_changes=code.uncommitted_changes,
    )


def cpu_name() -> str:
    if platform.system() == "Darwin":
        return _output("sysctl", "-n", "machdep.cpu.brand_string")
    if platform.system() == "Linux":
        cpuinfo = Path("/proc/cpuinfo").read_text(encoding="utf-8")
        if match := re.search(r"^model name\s*: (.+)$", cpuinfo, re.MULTILINE):
            return match[1]
    return platform.processor() or platform.machine()


def _output(*command: str) -> str:
    """What a command prints, or nothing if it fails: a course need not be a git checkout."""
    try:
        done = subprocess.run(command, capture_output=True, check=True, encoding="utf-8")
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.strip()
