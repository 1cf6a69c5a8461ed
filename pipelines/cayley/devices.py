"""Where torch runs, and in which number format."""

import torch

from pipelines.cayley.simd import FEATURES
from pipelines.errors import InputError


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("device is cuda, but torch finds no CUDA device here")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    # Every CPU accepts bfloat16, but most only emulate it.
    return torch.bfloat16 if FEATURES & {"+avx512bf16", "+amx-bf16"} else torch.float32
