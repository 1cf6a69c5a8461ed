"""Machines that `rl` started and that no job here owns. They may be costing money."""

from collections.abc import Sequence

from jobs import network
from jobs.control import STOP_SECONDS
from jobs.providers import Providers
from jobs.providers.provider import Machine
from jobs.settings import JobSettings
from jobs.targets import Target, load_targets
from pipelines.errors import InputError, RefusedError
from state.job_records import Job, list_jobs
from state.workspace import Workspace


def find_strays(providers: Providers, jobs: Sequence[Job]) -> tuple[list[tuple[Target, Machine]], list[str]]:
    """Those on each account in use, and why any account could not be asked."""
    targets = [Target(**job.target) for job in jobs]
    targets += [target for target in load_targets(JobSettings.of(providers.workspace)).values() if target.project]
    accounts = {(target.provider, target.project): target for target in targets}
    # Finished kernels stay listed for ever, and a finished VM must not.
    owned = {
        attempt.name
        for job in jobs
        for shard in job.shards
        for attempt in shard.attempts
        if attempt is shard.current or attempt.target["provider"] == "kaggle"
    }
    strays, troubles = [], []
    for target in accounts.values():
        try:
            strays += [(target, machine) for machine in providers.of(target).strays(owned)]
        except (OSError, RefusedError) as error:
            troubles.append(f"could not look for stray machines: {error}")
    return strays, troubles


def delete_stray(workspace: Workspace, name: str) -> Machine:
    def find() -> list[tuple[Target, Machine]]:
        strays, troubles = find_strays(Providers(workspace), list_jobs(workspace))
        found = [(target, machine) for target, machine in strays if machine.name == name]
        if troubles and not found:
            raise network.UnreachableError(troubles[0])
        return found

    if not (found := find()):
        raise InputError(f"there is no stray machine {name}; `rl jobs status` lists them")
    target, machine = found[0]
    Providers(workspace).of(target).stop(name, machine.place)
    if all(find() for _ in network.polling(3, STOP_SECONDS)):
        raise RefusedError(f"{name} is still there; look again with `rl jobs status`")
    return machine
