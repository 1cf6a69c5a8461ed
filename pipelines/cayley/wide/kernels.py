"""The beam step in arrays of fixed shape, as one shard sees it. It is the same for torch and JAX.

Every child is scored and then waits. In each round the best of those waiting are built and sent to the shard that owns
their hash, which merges them with its survivors so far and cuts at a threshold common to all shards. The step is over
when no waiting child is under that threshold. A poor estimate or a full buffer therefore costs a round, never a state.

Shards own ranges of hashes and keep their states in order of hash, so a state's index in the whole beam does not depend
on the number of shards.
"""

from math import inf
from typing import NamedTuple

from pipelines.cayley.wide.arrays import Array, Ops
from pipelines.cayley.wide.scoring import Member, costs
from pipelines.cayley.wide.shape import Shape

NO_HASH = 2**63 - 1
NO_KEY = 0x7F800000 << 32
"""The key of an infinite score."""
OWNER_BITS = 16
SAMPLED_PARENTS = range(256, 4096)
FILL = 0.85
"""How much of a round's room its estimated threshold aims to use."""
OUTSIDE = 256
"""Further than any distance in the ball."""


class Tables(NamedTuple):
    """step, inverse, keys: as in `Pieces` and `Puzzle`. memory: float32 [1], the scorer's.

    ball: int64 [1, n], this shard's entries of the ball, in order, then NO_HASH.
    own: int32 [shards], 1 at this shard and else 0.
    """

    step: Array
    inverse: Array
    keys: Array
    ball: Array
    own: Array
    memory: Array
    members: tuple[Member, ...]


class Beam(NamedTuple):
    """Each is [lanes, capacity, ...], filled from the front. banned: the move that leads straight back."""

    states: Array
    scores: Array
    banned: Array


class Pool(NamedTuple):
    """Each is [lanes, pool, ...]. An empty place has an infinite score."""

    states: Array
    scores: Array
    hashes: Array
    links: Array


class Work(NamedTuple):
    """waiting: float32 [lanes, capacity + 1, moves], the scores of children not yet sent. Writes that are only there to
    keep a shape go to its last row. cut: int64 [lanes, 1], the lowest key known not to survive.
    """

    waiting: Array
    pool: Pool
    cut: Array


class Chosen(NamedTuple):
    """A round's candidates are the waiting children under `limit`, [lanes, 1]. ends: their running count by parent."""

    limit: Array
    ends: Array


def owner_of(hashes: Array, shards: int) -> Array:
    return ((hashes >> (64 - OWNER_BITS)) + (1 << (OWNER_BITS - 1))) * shards >> OWNER_BITS


def reset(xp: Ops, shape: Shape, work: Work) -> Work:
    pool = work.pool._replace(scores=xp.fill(work.pool.scores, inf))
    return Work(xp.fill(work.waiting, inf), pool, xp.fill(work.cut, NO_KEY))


def score(
    xp: Ops, shape: Shape, waiting: Array, tables: Tables, beam: Beam, sizes: Array, chunk: Array, start: int
) -> Array:
    """Scores the children of `len(chunk)` parents from `start` on, counted through lanes of `sizes` states."""
    parents = start + xp.arange(len(chunk))
    lane, row, live = (part[0] for part in _locate(xp, xp.running_sum(sizes[None]), parents[None]))
    row = xp.np.where(live, row, 0)
    cost = xp.compiled(costs)(xp, tables.members, tables.step, beam.states[lane, row])
    scores = tables.memory * beam.scores[lane, row][:, None] + cost
    allowed = live[:, None] & (xp.arange(len(tables.step)) != beam.banned[lane, row][:, None]) & (abs(scores) < inf)
    return xp.put(waiting, (lane, xp.np.where(live, row, shape.capacity)), xp.np.where(allowed, scores, inf))


def choose(xp: Ops, shape: Shape, work: Work) -> Chosen:
    """Estimates from a sample the score under which there are as many children as a round can carry."""
    stride = max(shape.capacity // min(max(shape.capacity // 8, SAMPLED_PARENTS.start), SAMPLED_PARENTS.stop), 1)
    sample = xp.sort(work.waiting[:, ::stride].reshape(shape.lanes, -1))
    rank = min(int(FILL * shape.slices * shape.drawn / stride), sample.shape[1] - 1)
    estimate = sample[:, rank : rank + 1]
    # A little above the sampled child, so that every round sends something.
    limit = xp.np.minimum(estimate + abs(estimate) * 1e-6 + 1e-30, _score_of(xp, work.cut))
    return Chosen(limit, xp.running_sum(xp.count_below(work.waiting, limit)))


def offer(
    xp: Ops, shape: Shape, work: Work, tables: Tables, beam: Beam, chosen: Chosen, firsts: Array, number: int
) -> Work:
    """Builds one slice of the candidates, and delivers them to their owners' pools.

    firsts: int64 [lanes], the index in the whole beam of this shard's first parent.
    Slices must go last to first, since a child that has been sent no longer counts among its parent's.
    """
    parent, rank, live = _locate(xp, chosen.ends, (number * shape.drawn + xp.arange(shape.drawn))[None])
    parent, moves = parent.clip(max=shape.capacity - 1), len(tables.step)
    siblings = xp.take(work.waiting, parent)
    move = (xp.running_sum(siblings < chosen.limit[..., None]) <= rank[..., None]).sum(-1).clip(max=moves - 1)
    scores = xp.np.amin(xp.np.where(xp.arange(moves) == move[..., None], siblings, inf), -1)
    states = xp.entry(tables.step, move[..., None], xp.take(beam.states, parent))
    offered = Pool(states, scores, _hashes(xp, tables.keys, states), (firsts[:, None] + parent) * moves + move)
    if shape.shards > 1:
        order, live = _route(xp, shape, offered.hashes, live)
        offered, parent, move = (
            Pool(*(xp.take(a, order) for a in offered)),
            xp.take(parent, order),
            xp.take(move, order),
        )
    offered = offered._replace(scores=xp.np.where(live, offered.scores, inf))
    sent = (xp.arange(shape.lanes)[:, None], xp.np.where(live, parent, shape.capacity), move)
    waiting = xp.put(work.waiting, sent, xp.np.full_like(offered.scores, inf))
    if shape.shards > 1:
        by_shard = (shape.lanes, shape.shards, -1)
        offered = Pool(*(xp.exchange(array.reshape(by_shard)).reshape(array.shape) for array in offered))
    start = shape.capacity + number * shape.shards * shape.quota
    pool = Pool(*(xp.paste(array, start, new) for array, new in zip(work.pool, offered, strict=True)))
    return Work(waiting, pool, work.cut)


def merge(
    xp: Ops, shape: Shape, work: Work, tables: Tables, visited: tuple[Array, ...], widths: Array
) -> tuple[Work, Array]:
    """Moves the best distinct new states to the front of the pool.

    Also returns int32 [shards, lanes, 2]: how many there are, and whether a waiting child could still displace one.
    """
    source, size, cut = _survivors(xp, shape, work, visited, widths[:, None])
    filled, pool = xp.arange(shape.capacity) < size, work.pool
    pool = Pool(
        xp.paste(pool.states, 0, xp.take(pool.states, source)),
        xp.paste(pool.scores, 0, xp.np.where(filled, xp.take(pool.scores, source), inf)),
        xp.paste(pool.hashes, 0, xp.np.where(filled, xp.take(pool.hashes, source), NO_HASH)),
        xp.paste(pool.links, 0, xp.take(pool.links, source)),
    )
    unfinished = xp.np.amin(work.waiting, (1, 2))[:, None] < _score_of(xp, cut)
    return Work(work.waiting, pool, cut), _from_all_shards(xp, tables, size, unfinished)


def commit(
    xp: Ops, shape: Shape, replaced: tuple[Beam, Array], tables: Tables, pool: Pool
) -> tuple[tuple[Beam, Array], Array]:
    """Makes the survivors the beam, and writes their hashes over the oldest visited ones.

    Also returns int32 [shards, lanes, 4 + pieces]: the best survivor and its score's bits, then the one nearest the
    goal with its distance in the ball and its state.
    """
    states, scores, hashes, links = (array[:, : shape.capacity] for array in pool)
    banned = tables.inverse[links % len(tables.step)]
    beam = Beam(*(xp.paste(old, 0, new) for old, new in zip(replaced[0], (states, scores, banned), strict=True)))
    visited = xp.paste(replaced[1], 0, hashes)

    places = xp.search(tables.ball, (hashes >> 8 << 8).reshape(1, -1))
    entries = xp.take(tables.ball, places).reshape(hashes.shape)
    distances = xp.np.where(((entries ^ hashes) >> 8 == 0) & (scores < inf), entries & 255, OUTSIDE)
    best, nearest = scores.argmin(1)[:, None], distances.argmin(1)[:, None]
    best_bits, nearest_state = xp.take(beam.scores, best).view(xp.np.int32), xp.take(beam.states, nearest)[:, 0]
    report = _from_all_shards(xp, tables, best, best_bits, nearest, xp.take(distances, nearest), nearest_state)
    return (beam, visited), report


def write_lane(xp: Ops, shape: Shape, array: Array, lane: Array, values: Array) -> Array:
    """lane: [1]. values: [1, n, ...], for its front."""
    return xp.put(array, (lane,), lengthen(xp, shape, values))


def lengthen(xp: Ops, shape: Shape, array: Array) -> Array:
    """Pads each lane to the capacity."""
    longer = xp.np.broadcast_to(array[:, :1], (len(array), shape.capacity, *array.shape[2:]))
    return xp.paste(xp.np.full_like(longer, NO_HASH if array.dtype == xp.np.int64 else 0), 0, array)


def _survivors(
    xp: Ops, shape: Shape, work: Work, visited: tuple[Array, ...], widths: Array
) -> tuple[Array, Array, Array]:
    """Their places in the pool, in order of hash; their number, which may exceed the capacity; and the new cut."""
    order = xp.order(work.pool.hashes, work.pool.scores)
    keys = _keys_of_new_states(xp, xp.take(work.pool.hashes, order), xp.take(work.pool.scores, order), visited)
    cut = xp.np.minimum(_lowest_excluded(xp, shape, xp.sort(keys), widths), work.cut)
    ends = xp.running_sum(keys < cut)
    places = xp.search(ends, xp.arange(shape.capacity)[None], "right").clip(max=shape.pool - 1)
    return xp.take(order, places), ends[:, -1:], cut


def _keys_of_new_states(xp: Ops, hashes: Array, scores: Array, visited: tuple[Array, ...]) -> Array:
    """NO_KEY for an empty place, for all but the first of equal states, and for a state that was recently visited."""
    new = (scores < inf) & xp.np.concatenate([hashes[:, :1] == hashes[:, :1], hashes[:, 1:] != hashes[:, :-1]], axis=1)
    for earlier in visited:
        new = new & ~xp.contains(earlier, hashes)
    return xp.np.where(new, _key_of(xp, scores, hashes), NO_KEY)


def _lowest_excluded(xp: Ops, shape: Shape, keys: Array, widths: Array) -> Array:
    """The key with `width` others below it among the ascending keys of all shards, found a byte at a time."""
    if shape.shards == 1:
        return xp.take(keys, widths)
    digits, cut = xp.cast(xp.arange(256), xp.np.int64), xp.np.zeros_like(widths)
    for shift in range(56, -1, -8):
        pivots = cut + ((digits - 128 if shift == 56 else digits) << shift)  # the first byte has the sign
        below = xp.total(xp.search(keys, pivots))
        cut = xp.take(pivots, (below <= widths).sum(-1)[:, None] - 1)
    return cut


def _route(xp: Ops, shape: Shape, hashes: Array, live: Array) -> tuple[Array, Array]:
    """[lanes, shards * quota] each: which candidate fills each place of the outgoing buffer, and whether one does."""
    owners = xp.cast(xp.np.where(live, owner_of(hashes, shape.shards), shape.shards), xp.np.int32)
    order = xp.order(owners)
    bounds = xp.search(xp.take(owners, order), xp.arange(shape.shards + 1)[None])
    places = bounds[:, :-1, None] + xp.arange(shape.quota)
    filled = (places < bounds[:, 1:, None]).reshape(shape.lanes, -1)
    return xp.take(order, places.reshape(shape.lanes, -1).clip(max=shape.drawn - 1)), filled


def _locate(xp: Ops, ends: Array, items: Array) -> tuple[Array, Array, Array]:
    """Given the running count of items by group: each item's group, its rank there, and whether it exists."""
    group = xp.search(ends, items, "right").clip(max=ends.shape[1] - 1)
    before = xp.np.where(group > 0, xp.take(ends, (group - 1).clip(min=0)), 0)
    return group, items - before, items < ends[:, -1:]


def _hashes(xp: Ops, keys: Array, states: Array) -> Array:
    """torch cannot reduce by XOR, so the pieces' keys are folded in halves."""
    parts = xp.entry(keys, xp.arange(len(keys)), states)
    while (half := parts.shape[-1] // 2) > 0:
        parts = xp.np.concatenate([parts[..., :half] ^ parts[..., half : 2 * half], parts[..., 2 * half :]], axis=-1)
    return parts[..., 0]


def _key_of(xp: Ops, scores: Array, hashes: Array) -> Array:
    """int64 in the order of the scores. Ties fall to the low half of the hash, which favours no shard."""
    return xp.cast(_monotonic(scores.view(xp.np.int32)), xp.np.int64) << 32 | hashes & (2**32 - 1)


def _score_of(xp: Ops, keys: Array) -> Array:
    return _monotonic(xp.cast(keys >> 32, xp.np.int32)).view(xp.np.float32)


def _monotonic(bits: Array) -> Array:
    """Turns the bits of floats into integers in the same order, and back. Both zeros become 0."""
    sign = bits >> 31
    return (bits ^ (sign & (2**31 - 1))) - sign


def _from_all_shards(xp: Ops, tables: Tables, *columns: Array) -> Array:
    rows = xp.np.concatenate([xp.cast(column, xp.np.int32) for column in columns], axis=1)
    everywhere = tables.own[:, None, None] * rows
    return xp.total(everywhere) if len(tables.own) > 1 else everywhere
