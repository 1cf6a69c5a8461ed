import os
from contextlib import contextmanager, nullcontext

import pytest
import torch

from pipelines.cayley.ball import Ball
from pipelines.cayley.builtin import cube3
from pipelines.cayley.cpu_beam import CpuBeam
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.settings import SearchSettings
from pipelines.cayley.wide.hardware import choose_accelerator, close_mesh

os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "8", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
PLACES = {"numba": ("cpu", None), "torch": ("cpu", 1), "gloo-2": ("cpu", 2), "gloo-4": ("cpu", 4), "jax-8": ("jax", 8)}
if torch.cuda.is_available():
    PLACES["cuda"] = ("cuda", torch.cuda.device_count())


class Place:
    def __init__(self, name):
        self.name, (device, devices) = name, PLACES[name]
        self.settings = SearchSettings(device=device, devices=devices, ball=2000, fallback=False)

    @contextmanager
    def backends(self, ball, scorer):
        """Yields a way to open back ends. Each has one lane of three, so that JAX compiles for one shape."""
        if accelerator := choose_accelerator(self.settings, ball, scorer):
            if self.name == "cuda":
                accelerator.mesh.fast = torch.float32
            yield lambda: accelerator.backend(3)
            accelerator.close_idle()
        else:
            yield lambda: nullcontext(CpuBeam(ball, scorer))

    @contextmanager
    def backend(self, ball, scorer):
        with self.backends(ball, scorer) as opened, opened() as backend:
            yield backend


def pytest_configure(config):
    config.addinivalue_line("markers", "only(*places): runs on these back ends alone")


def pytest_collection_modifyitems(items):
    def wanted(item):
        return all(item.callspec.params["place"] in mark.args for mark in item.iter_markers("only"))

    items[:] = filter(wanted, items)


@pytest.fixture(scope="module", params=PLACES)
def place(request):
    """Every back end in turn. Its processes start once for all of a module's tests."""
    yield Place(request.param)
    close_mesh()


@pytest.fixture
def on_torch():
    yield Place("torch")
    close_mesh()


@pytest.fixture(scope="session")
def cube_ball():
    return Ball.build(Pieces.of(cube3()), 2000)
