"""From a command to a stored job: choose the target, deal out the states, and pack the bundles."""

import dataclasses
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from jobs import archive, control, shards
from jobs.bundle_store import store_job
from jobs.code_bundle import code_bundle, requirements
from jobs.estimates import Estimate, Forecaster
from jobs.input_bundle import Inputs
from jobs.leaks import SecretScanner
from jobs.lifecycle import ShardDriver
from jobs.placement import Placement, cheapest
from jobs.providers import Providers
from jobs.settings import JobSettings
from jobs.steps import MODEL_OPTIONS, Step, join_chain
from jobs.targets import Target, find_target, load_targets
from pipelines.cayley.competition import select_ids
from pipelines.errors import InputError, RefusedError
from pipelines.files import write_text
from state import provenance
from state.families import admit_idea
from state.job_records import RESUMABLE_STATES, Job, Shard, launches_folder
from state.models import find_models
from state.moments import Moment
from state.puzzles import puzzle_folder, puzzle_names
from state.wording import duration
from state.workspace import Workspace

AUTO = "auto"
NEEDS_THIS_MACHINE = ("submit", "jobs", "doctor", "init", "demo", "idea", "handoff")
ACCELERATOR_OF = {"cpu": "", "cuda": "gpu", "tpu": "tpu", "jax": "tpu"}
"""For each `--device`. Only the TPU targets install JAX."""


@dataclass(frozen=True, kw_only=True)
class Wish:
    """What a person asks of `rl jobs launch`."""

    steps: list[Step]
    target: str
    shards: int = 1
    puzzle: str | None = None
    includes: Sequence[Path] = ()
    time_limit: float | None = None
    deadline: float | None = None


class Launch:
    """Making one checks everything that can be checked without an account, and stores nothing."""

    def __init__(self, workspace: Workspace, wish: Wish, *, dry_run: bool = False) -> None:
        self.workspace, self.wish = workspace, wish
        self.settings, self.providers = JobSettings.of(workspace), Providers(workspace)
        self.forecaster = Forecaster(workspace)
        self.puzzles = self._puzzles()
        self._check_names()
        ids = self._deal_states()
        self.placement = self._place(dry_run)
        self.bundles, chain = self._pack()
        self.job = self._job(chain, ids)

    def request(self) -> dict[str, Any]:
        """What the provider would be asked for the first shard."""
        driver, target = ShardDriver(self.providers, self.settings.limits, self.job, 0), self.placement.target
        return self.providers.of(target).request(driver.order(driver.new_attempt()), target)

    def start(self) -> Job:
        self.providers.of(self.placement.target).check_access()
        # Two clones that both held a job's record would both restart its machines.
        write_text(launches_folder(self.workspace) / ".gitignore", "*\n")
        store_job(self.workspace, self.job, self.bundles.values())
        return control.reconcile(self.providers, [self.job])[0]

    def _puzzles(self) -> list[str]:
        """Those that the job names. A script that names none might use any."""
        steps, known = self.wish.steps, puzzle_names(self.workspace)
        named = [self.wish.puzzle or "", *(step.puzzle for step in steps)]
        named += [
            word for step in steps if step.is_script or step.kind == "ablate" for word in step.words if word in known
        ]
        for name in filter(None, named):
            puzzle_folder(self.workspace, name)
        return list(dict.fromkeys(filter(None, named))) or (known if any(step.is_script for step in steps) else [])

    def _check_names(self) -> None:
        for step in self.wish.steps:
            if step.options.get("idea"):
                admit_idea(self.workspace, step.options["idea"])
        # A script may yet write the files that later steps name.
        for step in takewhile(lambda step: not step.is_script, self.wish.steps):
            if not step.puzzle:
                continue
            facts = self.forecaster.puzzle(step.puzzle)
            select_ids(step.options.get("ids"), facts.competition)
            for names in filter(None, map(step.options.get, MODEL_OPTIONS)):
                find_models(self.workspace, names, facts.competition.puzzle)

    def _deal_states(self) -> list[str]:
        """Each shard's `--ids`."""
        selections = {step.options["ids"] for step in self.wish.steps if "ids" in step.options}
        if self.wish.shards == 1:
            return [""]
        if not selections and not any(step.is_script for step in self.wish.steps):
            raise InputError("--shards splits a puzzle's states, so it needs a command that takes --ids, or a script")
        if len(self.puzzles) != 1 or len(selections) > 1:
            raise InputError(
                "--shards needs one puzzle (name a script's with --puzzle), and the same --ids in every step"
            )
        work = self.forecaster.puzzle(self.puzzles[0]).work(next(iter(selections), None))
        if len(work) < self.wish.shards:
            raise InputError(f"{self.wish.shards} shards are more than the {len(work)} states")
        return [shards.spell_ids(ids) for ids in shards.balance(work, self.wish.shards)]

    def _place(self, dry_run: bool) -> Placement:
        targets = load_targets(self.settings)
        if self.wish.target != AUTO:
            asked = self._placement(find_target(targets, self.wish.target))
            if not asked.objection:
                return asked
        placements = [self._placement(target) for target in targets.values() if self._can_run_on(target)]
        ready, possible = cheapest(placements, self._has_access), cheapest(placements)
        if self.wish.target == AUTO:
            if chosen := ready or (possible if dry_run else None):
                return chosen
            asked = min(placements, key=lambda each: (not self._has_access(each.target), each.estimate.seconds))
        advice = "No target would do; give it a --budget, a narrower beam or fewer states, or raise the limit."
        if better := ready or possible:
            figures = f"{duration(better.estimate.seconds)} for ${better.estimate.cost:,.2f}"
            set_up = "" if ready else f", once `rl doctor --target {better.target.name}` passes"
            advice = f"--target {better.target.name} would take about {figures}{set_up}."
        raise RefusedError(f"Not launched: {asked.objection} ({asked.estimate.basis}). {advice}")

    def _placement(self, target: Target) -> Placement:
        wish = self.wish
        estimate = self.forecaster.estimate(wish.steps, target, wish.shards)
        return Placement(target, estimate, wish.shards, self.settings.limits, wish.time_limit, wish.deadline)

    def _can_run_on(self, target: Target) -> bool:
        devices = {step.options.get("device") for step in self.wish.steps}
        wanted = {ACCELERATOR_OF[device] for device in devices if device in ACCELERATOR_OF}
        stays = any(step.kind.startswith(NEEDS_THIS_MACHINE) for step in self.wish.steps)
        return target.provider == "local" or (not stays and wanted <= {target.accelerator})

    def _has_access(self, target: Target) -> bool:
        try:
            self.providers.of(target).check_access()
        except RefusedError:
            return False
        return True

    def _pack(self) -> tuple[dict[str, bytes], list[list[str]]]:
        """The bundles, and the steps as they must read where they run."""
        scanner, steps = SecretScanner(), self.wish.steps
        scanner.check("the command", os.fsencode(join_chain([step.words for step in steps])))
        if self.placement.target.provider == "local":
            return {"code": code_bundle(scanner)}, [step.words for step in steps]
        for step in steps:
            if step.kind.startswith(NEEDS_THIS_MACHINE):
                raise InputError(f"`rl {step.kind}` needs this workspace or your credentials, so it runs only here")
        inputs = Inputs(self.workspace)
        for name in self.puzzles:
            inputs.add_puzzle(name)
        for path in self.wish.includes:
            inputs.add_path(path)
        chain = [inputs.add_step(step) for step in steps]
        return {"code": code_bundle(scanner), "inputs": inputs.bundle(scanner)}, chain

    def _job(self, chain: list[list[str]], ids: list[str]) -> Job:
        def steps_for(selection: str) -> list[list[str]]:
            pairs = zip(chain, self.wish.steps, strict=True)
            return [
                shards.with_ids(words, selection) if selection and "ids" in step.options else words
                for words, step in pairs
            ]

        now, target = Moment(), self.placement.target
        return Job(
            folder=launches_folder(self.workspace) / now.new_id(),
            created=now.text,
            command=join_chain([step.words for step in self.wish.steps]),
            target=target.model_dump(),
            code=provenance.code_version(),
            bundles={role: archive.digest(bundle) for role, bundle in self.bundles.items()},
            requirements=_requirements(target),
            estimate=dataclasses.asdict(self.placement.estimate) | {"limit_seconds": self.placement.limit_seconds},
            shards=[Shard(steps_for(each), self.placement.limit_seconds, time.time(), each) for each in ids],
            start_in=str(Path.cwd()) if target.provider == "local" else ".",
        )


def relaunch(workspace: Workspace, job: Job, target_name: str | None, time_limit: float | None) -> Job:
    """Each shard that failed or was cancelled gets its time limit afresh, within the workspace's limits."""
    settings = JobSettings.of(workspace)
    target = find_target(load_targets(settings), target_name or job.target_name)
    stopped = sum(shard.state in RESUMABLE_STATES for shard in job.shards)
    rest = Estimate(target.startup, target.startup, job.estimate["memory_gb"], cost=0, complete=False, basis="")
    placement = Placement(target, rest, max(stopped, 1), settings.limits, time_limit)
    if placement.objection:
        raise RefusedError(f"Not resumed: {placement.objection}")
    seconds = time_limit or min(job.estimate["limit_seconds"], placement.allowed_seconds)
    return control.resume(workspace, job, target, _requirements(target), seconds)


def _requirements(target: Target) -> list[str]:
    return [] if target.provider == "local" else [*requirements(target.extras), *target.requirements]
