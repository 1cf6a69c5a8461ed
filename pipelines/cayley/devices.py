"""Where torch runs, and in which number format."""

import timeit

import torch

from pipelines.errors import InputError


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("device is cuda, but torch finds no CUDA device here")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    # Every CPU accepts bfloat16, but most only emulate it, and torch has no public way to ask.
    return torch.bfloat16 if 1.5 * _product_seconds(torch.bfloat16) < _product_seconds(torch.float32) else torch.float32


def _product_seconds(dtype: torch.dtype) -> float:
    matrix = torch.ones((384, 384), dtype=dtype)
    return min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=10))
