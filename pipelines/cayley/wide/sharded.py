"""The host's side of the tensor step: it owns the buffers, and queues the kernels."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from pipelines.cayley.wide import kernels
from pipelines.cayley.wide.arrays import Array
from pipelines.cayley.wide.division import VISITED, by_owner, padded
from pipelines.cayley.wide.history import host_array
from pipelines.cayley.wide.kernels import NO_HASH, OUTSIDE, Beam, Pool, Tables, Work
from pipelines.cayley.wide.mesh import Mesh
from pipelines.cayley.wide.shape import Shape

MIN_CHUNK = 16


class ShardedBeams:
    """Several beams, one to a lane, that step together. Every process of the mesh has one of these.

    sizes: int64 [shards, lanes], the states in each beam. visited: their hashes, and those of the steps before.
    """

    def __init__(self, mesh: Mesh, shape: Shape, tables: Tables, *, ball: np.ndarray | None = None) -> None:
        """`tables` are NumPy arrays. ball: int64, all its entries in order."""
        self.mesh, self.shape, self.rounds = mesh, shape, 1
        self.sizes = np.zeros((shape.shards, shape.lanes), np.int64)
        self.passes = sum(len(member.judged) for member in tables.members)
        self.moves, self.pieces, self.piece_type = len(tables.step), len(tables.keys), tables.step.dtype
        owned = [] if ball is None else by_owner(ball, shape.shards)
        (own_ball,) = mesh.scatter([padded(part, max(map(len, owned)) + 1)] for part in owned)
        self.tables = Tables(
            **{name: self._everywhere(getattr(tables, name)) for name in ("step", "inverse", "keys", "memory")},
            members=tuple(member.placed(self._everywhere) for member in tables.members),
            ball=own_ball,
            own=mesh.spread(np.eye(shape.shards, dtype=np.int32)),
        )
        self.beam = Beam(*self._arrays(shape.capacity, np.float32, np.int32))
        self.visited = deque(mesh.zeros((shape.lanes, shape.capacity), np.int64) for _ in VISITED)
        self.work = self._new_work()

    def load(self, lane: int, sizes: list[int], rows: int, *, parts: Iterable[list[np.ndarray]] = ()) -> None:
        """Puts what `divide` returned into a lane."""
        if rows > self.shape.capacity:
            self._reshape(capacity=rows)
        index = self._everywhere(np.array([lane], np.int32))
        arrays = zip([*self.beam, *self.visited], self.mesh.scatter(parts), strict=True)
        written = [self.mesh.run(kernels.write_lane, self.shape, old, index, new) for old, new in arrays]
        self.beam, self.visited = Beam(*written[: len(self.beam)]), deque(written[len(self.beam) :])
        self.sizes[:, lane] = sizes

    def step(self, widths: list[int]) -> dict[int, tuple[Any, ...]]:
        """The fields of each lane's `Step`, on the leader. A width of 0 marks a lane that is not in use."""
        self.sizes[:, np.equal(widths, 0)] = 0
        link_type = np.uint32 if (self._firsts() + self.sizes).max() * self.moves <= 2**32 else np.int64
        self.sizes = sizes = self._select(widths)
        replaced = (self.beam, self.visited.pop())
        (self.beam, newest), report = self.mesh.run(kernels.commit, self.shape, replaced, self.tables, self.work.pool)
        self.visited.appendleft(newest)

        lanes = [lane for lane, width in enumerate(widths) if width and self.mesh.is_leader]
        links = {lane: host_array((sizes[:, lane].sum(),), link_type) for lane in lanes}
        report, firsts = self.mesh.read(report), sizes.cumsum(axis=0) - sizes
        for shard, part in enumerate(self.mesh.fetch(self.work.pool.links, np.s_[:, : max(int(sizes.max()), 1)])):
            for lane in lanes:
                links[lane][firsts[shard, lane] :][: sizes[shard, lane]] = part[lane, : sizes[shard, lane]]
        return {lane: (links[lane], *_findings(report[:, lane], firsts[:, lane])) for lane in lanes}

    def save(self, lane: int) -> dict[str, np.ndarray]:
        """A lane's whole beam, in a form that does not depend on the number of shards."""
        saved = {}
        for name, array in zip([*Beam._fields, *VISITED], [*self.beam, *self.visited], strict=True):
            size = 0
            for shard, part in enumerate(self.mesh.fetch(array, (lane,))):
                if shard == 0:
                    whole = host_array((self.shape.shards * len(part), *part.shape[1:]), part.dtype)
                count = int(np.searchsorted(part, NO_HASH) if name in VISITED else self.sizes[shard, lane])
                whole[size : size + count], size = part[:count], size + count
                saved[name] = whole[:size]
        return saved

    def close(self) -> None:
        del self.tables, self.beam, self.visited, self.work

    def _select(self, widths: list[int]) -> np.ndarray:
        """Leaves the survivors in the pool and returns their numbers. The beam stays whole, so this can start over."""
        # These go up first, since a copy from the host waits for the kernels queued before it.
        firsts, on_device = self.mesh.spread(self._firsts()), self._everywhere(np.array(widths, np.int64))
        while True:
            try:
                self._score()
                sizes = self._rounds(firsts, on_device)
            except RuntimeError as error:
                # One shard among several cannot turn back by itself.
                if self.shape.shards > 1 or not self.mesh.is_out_of_memory(error) or self.shape.drawn <= MIN_CHUNK:
                    raise
                changes = {"drawn": self.shape.drawn // 2, "quota": self.shape.quota // 2}
            else:
                if sizes.max() <= self.shape.capacity:
                    return sizes[-1].astype(np.int64)
                changes = {"capacity": int(sizes.max()) * 9 // 8}  # a shard owns far more than its share
            self._reshape(**changes)

    def _score(self) -> None:
        """No shard waits for another here, so each can shrink its chunk by itself."""
        mesh, sizes = self.mesh, self.mesh.spread(self.sizes.astype(np.int32))
        self.work = mesh.run(kernels.reset, self.shape, self.work)
        done, parents = 0, int(self.sizes.sum(axis=1).max())
        while done < parents:
            size = max(mesh.chunk // self.passes, 1)
            inputs = (self.tables, self.beam, sizes, mesh.zeros((size,), np.uint8))
            try:
                while done < parents:
                    waiting = mesh.run(kernels.score, self.shape, self.work.waiting, *inputs, done)
                    self.work, done = self.work._replace(waiting=waiting), done + size
            except RuntimeError as error:
                if not mesh.is_out_of_memory(error) or mesh.chunk <= MIN_CHUNK:
                    raise
                mesh.chunk //= 2

    def _rounds(self, firsts: Array, widths: Array) -> np.ndarray:
        """[rounds, shards, lanes]: the survivors after each round.

        As many rounds are queued as the last step needed. Only then does the host look whether that was enough.
        """
        statuses = list(map(self.mesh.read, [self._round(firsts, widths) for _ in range(self.rounds)]))
        while statuses[-1][..., 1].any():
            statuses.append(self.mesh.read(self._round(firsts, widths)))
        self.rounds = 1 + sum(bool(status[..., 1].any()) for status in statuses)
        return np.array(statuses)[..., 0]

    def _round(self, firsts: Array, widths: Array) -> Array:
        run, shape = self.mesh.run, self.shape
        chosen = run(kernels.choose, shape, self.work, updates=False)
        children = int(self.sizes.max()) * self.moves
        for number in reversed(range(min(shape.slices, math.ceil(children / shape.drawn)))):
            self.work = run(kernels.offer, shape, self.work, self.tables, self.beam, chosen, firsts, number)
        del chosen  # memory peaks in the merge
        self.work, status = run(kernels.merge, shape, self.work, self.tables, tuple(self.visited), widths)
        return status

    def _firsts(self) -> np.ndarray:
        """The index in the whole beam of each shard's first state."""
        return self.sizes.cumsum(axis=0) - self.sizes

    def _reshape(self, **changes: int) -> None:
        self.shape = shape = self.shape._replace(**changes)
        del self.work
        self.beam = Beam(*(self.mesh.run(kernels.lengthen, shape, array, updates=False) for array in self.beam))
        self.visited = deque(self.mesh.run(kernels.lengthen, shape, array, updates=False) for array in self.visited)
        self.work = self._new_work()

    def _new_work(self) -> Work:
        shape, zeros = self.shape, self.mesh.zeros
        pool = Pool(*self._arrays(shape.pool, np.float32, np.int64, np.int64))
        return Work(
            zeros((shape.lanes, shape.capacity + 1, self.moves), np.float32), pool, zeros((shape.lanes, 1), np.int64)
        )

    def _arrays(self, rows: int, *column_types: type) -> list[Array]:
        """States, and some numbers for each."""
        states = self.mesh.zeros((self.shape.lanes, rows, self.pieces), self.piece_type)
        return [states, *(self.mesh.zeros((self.shape.lanes, rows), dtype) for dtype in column_types)]

    def _everywhere(self, array: np.ndarray, *, fast: bool = False) -> Array:
        return self.mesh.spread([array] * self.shape.shards, fast=fast)


def _findings(report: np.ndarray, firsts: np.ndarray) -> tuple[int, float, np.ndarray, np.ndarray]:
    """The best survivor with its score, and those in the ball with their states, from what each shard reports."""
    scores, in_ball = report[:, 1].view(np.float32), report[:, 3] < OUTSIDE
    best = scores.argmin()
    return (
        int(firsts[best] + report[best, 0]),
        float(scores[best]),
        (firsts + report[:, 2])[in_ball],
        report[in_ball, 4:],
    )
