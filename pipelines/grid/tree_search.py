"""Geometry-aware MCTS, after Zhang, Zhuang, Wang and Kaplan (arXiv:2606.26399)."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from pipelines import mcts
from pipelines.grid.compiling import compiled, shadow_pointer, sieve_pointer
from pipelines.grid.geometry import Shadow, Sieve
from pipelines.grid.position import (
    PLACED,
    Position,
    Rules,
    copy_position,
    empty_position,
    is_over,
    list_actions,
    new_rules,
    no_sieve,
    play,
    random_action,
)
from pipelines.grid.problem import Problem
from pipelines.grid.settings import SearchSettings

MOST_NODES = 2**23
"""For all threads together: 440 MB."""
SLICE_SECONDS = 0.02
TURN_SECONDS = 0.25


class Player(NamedTuple):
    tree: mcts.Tree
    iterations: int  # a move
    exploration: float
    decay: float
    sign: int  # 1 to maximise, −1 to minimise; an argument, so that no cached kernel holds it
    position: Position  # scratch
    actions: np.ndarray  # scratch
    best: Position  # the best end of any rollout


def iterate(
    rules: Rules, shadow: Shadow, sieve: Sieve, root: Position, player: Player, rng: np.random.Generator, count: int
) -> None:
    """Up to `count` rounds of selection, expansion, rollout and backup."""
    tree, position, n = player.tree, player.position, rules.grid.n
    for visits in range(mcts.root_visits(tree), min(mcts.root_visits(tree) + count, player.iterations)):
        leaf = mcts.select(tree, player.exploration * (1 - player.decay * math.sqrt(visits / player.iterations)))
        path = mcts.path_to(tree, leaf)
        copy_position(root, position)
        depth, legal = 0, True
        while legal and not is_over(rules, position):
            cell = path[depth] if depth < len(path) else random_action(rules, position, rng)
            if depth == len(path):
                child = mcts.expand_one(
                    tree, leaf, player.actions[: list_actions(rules, position, player.actions)], rng
                )
                if child != leaf:
                    leaf, cell = child, mcts.action_of(tree, child)
            legal = play(rules, shadow, sieve, position, cell, True)
            depth += 1
        size, best_size = position.counts[PLACED], player.best.counts[PLACED]
        # An illegal move leaves a valid packing, but no cover.
        valid = legal or player.sign > 0
        mcts.backup(tree, leaf, math.exp(player.sign * 2 * (size - n) / n) if valid else 0.0)
        if valid and (best_size == 0 or player.sign * (size - best_size) > 0):
            copy_position(position, player.best)


class Game:
    """One game, on one thread, from the cells of `start`."""

    def __init__(
        self, problem: Problem, n: int, settings: SearchSettings, seed: int, start: np.ndarray, most_nodes: int
    ) -> None:
        self.problem, self.settings, self.rng = problem, settings, np.random.default_rng(seed)
        self.group = problem.batch_symmetry if settings.symmetry == "auto" else settings.symmetry
        self.rules, self.root = new_rules(problem, n, self.group, settings), empty_position(n)
        self.geometry = shadow_pointer(problem.shadow), sieve_pointer(problem.sieve or no_sieve)
        iterations = settings.iterations * n * n
        self.player = Player(
            mcts.new_tree(min(iterations + 2, most_nodes)),
            iterations,
            float(settings.exploration),
            float(settings.decay),
            problem.merit(1),
            empty_position(n),
            np.zeros(n * n, np.int32),
            empty_position(n),
        )
        for cell in start.tolist():
            self._play(self.root, cell, batch=False)
        self.over, self._slice = is_over(self.rules, self.root), 1

    @property
    def played(self) -> np.ndarray:
        return _placed(self.root)

    def think(self) -> None:
        """Searches for a moment, and makes the move if its iterations are spent."""
        tree, began = self.player.tree, time.monotonic()
        compiled(iterate)(self.rules, *self.geometry, self.root, self.player, self.rng, self._slice)
        if mcts.root_visits(tree) < self.player.iterations:
            self._slice *= 2 if time.monotonic() - began < SLICE_SECONDS / 2 else 1
            return
        cell = self._nearest_the_border(mcts.most_visited(tree))
        self.over = not self._play(self.root, cell, batch=True) or is_over(self.rules, self.root)
        if self.settings.reuse:
            mcts.advance(tree, cell)
        else:
            mcts.clear(tree)

    def result(self, last: bool = True) -> np.ndarray:
        """The best cells so far, perhaps none. The `last` call must have some, so it finishes a game cut short."""
        if self.settings.anytime and self.player.best.counts[PLACED]:
            return _placed(self.player.best)
        if not (last or self.over):
            return np.empty(0, np.int32)
        end = Position(*(array.copy() for array in self.root))
        needs_more = self.problem.goal == "min" or not self.over
        while needs_more and self.rules.lists_open and not is_over(self.rules, end):
            self._play(end, int(end.open[0]), batch=False)
        return _placed(end)

    def _play(self, position: Position, cell: int, batch: bool) -> bool:
        return compiled(play)(self.rules, *self.geometry, position, cell, batch)

    def _nearest_the_border(self, cells: np.ndarray) -> int:
        n = self.rules.grid.n
        x, y = np.divmod(cells, 2 * n)
        depth = np.min([x, y, n - 1 - x, n - 1 - y], axis=0)
        return int(self.rng.choice(cells[depth == depth.min()]))


def _placed(position: Position) -> np.ndarray:
    return position.points[: position.counts[PLACED]].copy()


class TreeSearch:
    """A game for each start, with consecutive seeds."""

    def __init__(self, problem: Problem, n: int, settings: SearchSettings, starts: Sequence[np.ndarray]) -> None:
        self.problem = problem
        self.games = [
            Game(problem, n, settings, settings.seed + index, start, MOST_NODES // len(starts))
            for index, start in enumerate(starts)
        ]
        self.best, self.found_by, self.over = np.empty(0, np.int32), self.games[0].group, False

    @staticmethod
    def compile(problem: Problem) -> None:
        game = Game(problem, 2, SearchSettings(method="mcts", iterations=1), 0, np.empty(0, np.int32), MOST_NODES)
        while not game.over:
            game.think()

    def turns(self, stopped: Callable[[], bool]) -> list[Callable[[], None]]:
        return [partial(self._turn, game, stopped) for game in self.games]

    def collect(self, last: bool) -> None:
        results = [cells for game in self.games if len(cells := game.result(last))]
        self.best = max(results, key=lambda cells: self.problem.merit(len(cells)), default=self.best)
        self.over = all(game.over for game in self.games)

    @staticmethod
    def _turn(game: Game, stopped: Callable[[], bool]) -> None:
        end = time.monotonic() + TURN_SECONDS
        while not game.over and not stopped() and time.monotonic() < end:
            game.think()
