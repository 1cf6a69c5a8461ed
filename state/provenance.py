"""Which code and which machine made a run."""

import platform
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pipelines.machine import core_count, total_memory

SOURCE_ROOT = Path(__file__).parent.parent


def code_version() -> str:
    """The release, and in a checkout the commit too: `0.1.0+3f2a1bc-dirty`."""
    release = version("research-loop")
    if not (SOURCE_ROOT / ".git").exists() or not shutil.which("git"):
        return release
    describe = ["git", "--no-optional-locks", "describe", "--always", "--dirty", "--exclude=*"]
    commit = subprocess.run(describe, cwd=SOURCE_ROOT, capture_output=True, text=True, check=False).stdout.strip()
    return f"{release}+{commit}" if commit else release


def hardware() -> dict[str, Any]:
    return {
        "system": platform.system(),
        "machine": platform.machine(),
        "cores": core_count(),
        "memory_gb": round(total_memory() / 2**30),
    }
