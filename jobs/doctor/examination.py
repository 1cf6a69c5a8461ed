"""All the checks that apply to a workspace."""

from collections.abc import Iterator
from pathlib import Path

from jobs.doctor.devices import check_devices
from jobs.doctor.findings import Finding
from jobs.doctor.gcp import check_gcp
from jobs.doctor.kaggle import check_kaggle
from jobs.network import UnreachableError
from jobs.settings import JobSettings
from jobs.targets import SPOT, Target, find_target, load_targets
from state.puzzles import kaggle_slug, puzzle_names
from state.workspace import Workspace


def examine(workspace: Workspace | None, target_name: str | None) -> Iterator[Finding]:
    """With a target, only what it needs, and all of that counts. Without, whatever the workspace is set up to use."""
    targets = load_targets(JobSettings.of(workspace or Workspace(Path(), {})))
    target = find_target(targets, target_name) if target_name else None
    provider = target.provider if target else None
    if provider in (None, "local"):
        yield from check_devices()
        if workspace:
            yield Finding("workspace", "ok", str(workspace.root))
        else:
            yield Finding("workspace", "not set up", "none here", "rl init")
    if provider in (None, "gcp"):
        on_demand = [each for each in targets.values() if each.provider == "gcp" and not each.name.endswith(SPOT)]
        for account in _by_account([target] if target else on_demand):
            yield from _if_reachable("gcp", check_gcp(account, is_needed=bool(target)))
    if provider in (None, "kaggle"):
        slugs = [kaggle_slug(workspace, name) for name in puzzle_names(workspace)] if workspace and not target else []
        findings = check_kaggle(list(dict.fromkeys(filter(None, slugs))), target.accelerator if target else None)
        yield from _if_reachable("kaggle", findings)


def _by_account(targets: list[Target]) -> list[list[Target]]:
    accounts: dict[tuple[str, ...], list[Target]] = {}
    for target in targets:
        accounts.setdefault((target.project, target.bucket, target.service_account), []).append(target)
    return list(accounts.values())


def _if_reachable(service: str, findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except UnreachableError as error:
        yield Finding(service, "missing", str(error), "check the network, then repeat `rl doctor`")
