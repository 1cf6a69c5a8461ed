"""This machine."""

import platform
import shutil
from collections.abc import Iterator
from importlib import metadata

from jobs.doctor.findings import Finding
from pipelines.machine import core_count, total_memory


def check_devices() -> Iterator[Finding]:
    yield Finding("processor", "ok", f"{core_count()} cores ({platform.machine()}), {total_memory() / 2**30:.0f} GB")
    for package in ("numba", "torch"):
        try:
            yield Finding(package, "ok", metadata.version(package))
        except metadata.PackageNotFoundError:
            yield Finding(package, "missing", "not installed", f"pip install {package}")
            return
    yield _gpus()


def _gpus() -> Finding:
    if not shutil.which("nvidia-smi"):
        return Finding("gpu", "not set up", "no NVIDIA driver; training and search use the processor")
    import torch

    if not torch.cuda.is_available():
        fix = "install a CUDA build of torch: https://pytorch.org/get-started/locally/"
        return Finding("gpu", "unknown", f"there is an NVIDIA driver, but torch {torch.__version__} sees no GPU", fix)
    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    return Finding("gpu", "ok", ", ".join(f"{card.name} ({card.total_memory / 2**30:.0f} GB)" for card in cards))
