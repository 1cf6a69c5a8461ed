"""Every agent on every size over several seeds, as one table."""

import dataclasses
import multiprocessing
import signal
import statistics
from collections.abc import Collection, Iterator
from functools import cache, partial
from itertools import groupby, product
from typing import TYPE_CHECKING, Any, NamedTuple

from pipelines.cycles.baselines import make_torus
from pipelines.cycles.settings import ARCHITECTURES, TRANSFERS, AgentSettings, StudySettings, TrainSettings
from pipelines.cycles.training import starting_policy, train
from pipelines.machine import core_count

if TYPE_CHECKING:
    from pipelines.cycles.policy import Policy

COLUMNS = ("m", "agent", "solved", "first success", "converged", "episodes", "overall", "final", "seconds")
LEARNERS = (*ARCHITECTURES, *TRANSFERS)


class Trial(NamedTuple):
    m: int
    agent: str
    seed: int

    @classmethod
    def of(cls, result: dict[str, Any]) -> "Trial":
        return cls(*(result[name] for name in cls._fields))


def trials(settings: StudySettings) -> list[Trial]:
    """The fixed order is in every study, as the mark that a learned result has to be read against."""
    agents = dict.fromkeys(("fixed-order", *settings.agents))
    seeds = range(settings.seed, settings.seed + settings.seeds)
    return [Trial(*trial) for trial in product(settings.sizes, agents, seeds)]


def run_study(settings: StudySettings, finished: Collection[Trial] = ()) -> Iterator[dict[str, Any]]:
    """The result of each trial that is not yet `finished`, as it ends."""
    waiting = [trial for trial in trials(settings) if trial not in finished]
    workers = min(settings.workers or core_count(), len(waiting))
    if workers <= 1:
        yield from map(partial(run_trial, settings), waiting)
        return
    with multiprocessing.get_context("spawn").Pool(workers, _ignore_interrupts) as pool:
        yield from pool.imap_unordered(partial(run_trial, settings), waiting)


def _ignore_interrupts() -> None:
    """Ctrl-C reaches the workers too, but it is the parent that ends them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def run_trial(study: StudySettings, trial: Trial) -> dict[str, Any]:
    m, agent, seed = trial
    torus, source = make_torus(m, study.removed, seed), None
    if agent in TRANSFERS:
        settings = _settings(study, seed, agent="ppo", transfer=agent, episodes=study.episodes)
        source = _trained(study.source_size, _settings(study, seed, episodes=study.source_episodes, stop=False))
    elif agent in ("guide", "guided-mcts"):
        settings = _settings(study, seed, agent="local-ppo", episodes=study.guide_episodes)
        if agent == "guided-mcts":
            source, settings = _trained(m, settings), _settings(study, seed, agent="mcts")
    elif agent in ("fixed-order", "random", "mcts"):
        settings = _settings(study, seed, agent=agent, anytime=False)
    else:
        settings = _settings(study, seed, agent=agent, episodes=study.episodes)
    settings = dataclasses.replace(settings, budget=study.trial_budget)
    history = train(torus, settings, starting_policy(m, settings, source))
    return trial._asdict() | history.figures() | {"cycle_found": history.cycle is not None, "curve": history.curve()}


def _settings(study: StudySettings, seed: int, **changes: Any) -> TrainSettings:
    shared = {field.name: getattr(study, field.name) for field in dataclasses.fields(AgentSettings)}
    shared.update(changes, seed=seed % 2**32)
    return TrainSettings(**shared)


@cache
def _trained(m: int, settings: TrainSettings) -> "Policy | None":
    policy = starting_policy(m, settings)
    train(make_torus(m, settings.removed, settings.seed), settings, policy)
    return policy


def table(results: list[dict[str, Any]]) -> list[list[str]]:
    """A row of `COLUMNS` for each run of results with one size and agent. Rates are means, the rest are medians."""
    rows = []
    for (m, agent), group in groupby(results, lambda result: (result["m"], result["agent"])):
        seeds = list(group)
        firsts = [result["first_success"] for result in seeds if result["first_success"]]
        rows.append(
            [
                str(m),
                agent,
                f"{sum(result['cycle_found'] for result in seeds)}/{len(seeds)}",
                f"{statistics.median(firsts):,.0f}" if firsts else "–",
                f"{sum(bool(result['converged']) for result in seeds)}/{len(seeds)}" if agent in LEARNERS else "–",
                f"{statistics.median(result['episodes'] for result in seeds):,.0f}",
                f"{statistics.mean(result['overall_success'] for result in seeds):.1%}",
                f"{statistics.mean(result['final_success'] for result in seeds):.1%}",
                f"{statistics.median(result['train_seconds'] for result in seeds):.2f}",
            ]
        )
    return rows
