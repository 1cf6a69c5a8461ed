"""The tensor step as a back end. Each search runs in a thread of its own, and their steps are taken in one batch."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from pipelines.cayley.ball import Ball, state_hashes
from pipelines.cayley.beam import Scorer, Step
from pipelines.cayley.integer_network import IntegerScorer
from pipelines.cayley.scorers import EnsembleScorer, IntegerValue, ShortlistScorer, ValueScorer
from pipelines.cayley.wide import shape
from pipelines.cayley.wide.division import VISITED, divide
from pipelines.cayley.wide.kernels import Tables
from pipelines.cayley.wide.mesh import Mesh, widest_on
from pipelines.cayley.wide.scoring import Member
from pipelines.cayley.wide.shape import Shape
from pipelines.cayley.wide.sharded import ShardedBeams

T = TypeVar("T")
BATCH_IN_CHUNKS = 32
MAX_LANES = 128
DEVICE_THREAD = ThreadPoolExecutor(1, "device")
"""All work on a mesh goes through this thread, so that its processes see one order and Ctrl-C cuts no step short."""


def members_of(scorer: Scorer) -> tuple[Member, ...] | None:
    """The scorer as arrays, or None if it is not made of models from `rl train`."""
    if isinstance(scorer, EnsembleScorer):
        parts = [members_of(member) or () for member in scorer.members]
        return tuple(part[0] for part in parts) if all(len(part) == 1 for part in parts) else None
    if isinstance(scorer, IntegerScorer):
        return (Member.of(scorer.model, None),)
    if isinstance(scorer, ValueScorer) and isinstance(scorer.value, IntegerValue):
        return (Member.of(None, scorer.value.model, scorer.weight, len(scorer.pieces.step)),)
    if isinstance(scorer, ShortlistScorer) and isinstance(scorer.value, IntegerValue):
        first, keep = scorer.shortlister, min(scorer.keep, len(scorer.pieces.step))
        return (Member.of(first.model, scorer.value.model, first.q_weight, keep),)
    return None


class Accelerator:
    """Gives each search a lane in a batch of beams of about its width."""

    def __init__(self, mesh: Mesh, ball: Ball, members: tuple[Member, ...], memory: float) -> None:
        self.mesh, self.ball, self.memory, pieces = mesh, ball, memory, ball.pieces
        self.piece_type = np.uint8 if pieces.home.itemsize == 1 else np.int16  # torch cannot index in uint16
        step, inverse = pieces.step.astype(self.piece_type), pieces.puzzle.inverse.astype(np.int32)
        self.tables = Tables(
            step, inverse, pieces.keys.view(np.int64), None, None, np.array([memory], np.float32), members
        )
        self.widest = widest_on(mesh, pieces, sum(ball.layers))
        self.batch_slots = min(BATCH_IN_CHUNKS * mesh.chunk * mesh.shards, self.widest // 4)
        self.batches: list[Batch] = []
        self.changed = threading.Condition()

    def side_by_side(self, width: int, task_count: int) -> int:
        return max(min(self.batch_slots // shape.rung(width), task_count, MAX_LANES), 1)

    @contextmanager
    def backend(self, side_by_side: int = 1) -> Iterator["TensorBeam"]:
        """For one of this many searches at a time."""
        beam = TensorBeam(self, side_by_side)
        try:
            yield beam
        finally:
            beam.leave()

    def seat(self, width: int, side_by_side: int) -> tuple["Batch", int]:
        """Waits, if need be, until there is memory for it."""
        rung, lanes = shape.rung(width), self.side_by_side(width, side_by_side)
        with self.changed:
            while True:
                for batch in self.batches:
                    if (batch.rung, len(batch.widths)) == (rung, lanes) and 0 in batch.widths:
                        lane = batch.widths.index(0)
                        batch.widths[lane] = width
                        return batch, lane
                self.close_idle()
                if self.batches and sum(batch.slots for batch in self.batches) + rung * lanes > 2 * self.batch_slots:
                    self.changed.wait()
                else:
                    self.batches.append(Batch(self, rung, lanes))

    def close_idle(self, *, keep_small: bool = False) -> None:
        """Frees the batches that have no search, since training or another solver may want the memory."""
        keep_slots = self.batch_slots // 4 if keep_small else 0
        with self.changed:
            for batch in [batch for batch in self.batches if not any(batch.widths) and batch.slots > keep_slots]:
                self.batches.remove(batch)
                if self.mesh.is_open:
                    on_device(batch.beams.close)

    @cached_property
    def ball_entries(self) -> np.ndarray:
        entries = self.ball.table[self.ball.table != 0].view(np.int64)
        entries.sort()
        return entries


class Batch:
    """It steps once every search in it has asked to. widths: by lane, 0 where that is free."""

    def __init__(self, accelerator: Accelerator, rung: int, lanes: int) -> None:
        mesh, self.changed = accelerator.mesh, accelerator.changed
        self.rung, self.slots, self.widths = rung, rung * lanes, [0] * lanes
        self.asked: dict[int, Future[Step]] = {}
        planned = Shape.plan(rung, lanes, mesh.shards, mesh.chunk)
        self.beams: ShardedBeams = on_device(
            mesh.host, ShardedBeams, planned, accelerator.tables, ball=accelerator.ball_entries
        )

    def step(self, lane: int) -> Step:
        with self.changed:
            answer = self.asked[lane] = Future()
            self._step_if_all_asked()
        return answer.result()

    def leave(self, lane: int) -> None:
        with self.changed:
            self.widths[lane] = 0
            self._step_if_all_asked()
            self.changed.notify_all()

    def _step_if_all_asked(self) -> None:
        if self.asked and len(self.asked) == len(self.widths) - self.widths.count(0):
            DEVICE_THREAD.submit(self._step, self.asked, list(self.widths))
            self.asked = {}

    def _step(self, asked: dict[int, Future[Step]], widths: list[int]) -> None:
        try:
            steps = self.beams.step(widths)
        except Exception as error:
            for answer in asked.values():
                answer.set_exception(error)
        else:
            for lane, answer in asked.items():
                answer.set_result(Step(*steps[lane]))


class TensorBeam:
    """See `beam.Backend`."""

    def __init__(self, accelerator: Accelerator, side_by_side: int) -> None:
        self.accelerator, self.side_by_side, self.memory = accelerator, side_by_side, accelerator.memory
        self.pieces, self.is_seated = accelerator.ball.pieces, False

    def start(self, roots: np.ndarray, width: int) -> None:
        visited = {VISITED[0]: np.unique(state_hashes(roots, self.pieces.keys).view(np.int64))}
        scores, banned = np.zeros(len(roots), np.float32), np.full(len(roots), -1, np.int32)
        self.restore({"states": roots, "scores": scores, "banned": banned} | visited, width)

    def restore(self, saved: Mapping[str, np.ndarray], width: int) -> None:
        self.leave()
        self.batch, self.lane = self.accelerator.seat(width, self.side_by_side)
        self.is_seated, beams = True, self.batch.beams
        sizes, rows, parts = divide({**saved, "states": saved["states"].view(self.accelerator.piece_type)}, beams.shape)
        on_device(beams.load, self.lane, sizes, rows, parts=parts)

    def step(self) -> Step:
        step = self.batch.step(self.lane)
        return step._replace(in_ball_states=step.in_ball_states.astype(self.pieces.home.dtype))

    def save(self) -> dict[str, np.ndarray]:
        saved = on_device(self.batch.beams.save, self.lane)
        return saved | {"states": saved["states"].view(self.pieces.home.dtype)}

    def leave(self) -> None:
        if self.is_seated:
            self.is_seated = False
            self.batch.leave(self.lane)


def on_device(function: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
    return DEVICE_THREAD.submit(function, *arguments, **keywords).result()
