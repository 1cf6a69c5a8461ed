"""One step in a shard's life: start it, follow it, end its machine, collect, and go on in a new one if need be.

Every intention is stored before it is acted on, and every action may be repeated. So whichever command looks at a job
next carries on from wherever the last one died.
"""

import secrets
import time

from jobs import archive, results
from jobs.providers import Providers
from jobs.providers.provider import NoRoomError, Sighting
from jobs.settings import Limits
from jobs.targets import Target
from jobs.worker.order import LAST_WORDS, Order
from pipelines.errors import InputError, RefusedError
from state.job_records import ACTIVE_STATES, Attempt, Job

LEAST_BILLED_SECONDS = 60
SILENT = "the machine never reported, and was deleted; `rl doctor` checks its permissions"


class ShardDriver:
    """The caller holds the job's lock."""

    def __init__(self, providers: Providers, limits: Limits, job: Job, index: int) -> None:
        self.providers, self.workspace, self.limits = providers, providers.workspace, limits
        self.job, self.index, self.shard = job, index, job.shards[index]

    def advance(self) -> None:
        """Trouble in reaching the provider, or on this machine, is noted and ends no job."""
        try:
            if self.shard.current:
                self._follow(self.shard.current)
            if self.shard.state in ACTIVE_STATES and not self.shard.current:
                self._begin()
        except (OSError, RefusedError, InputError) as error:
            self.shard.note = f"{error}; will try again"

    def collect(self) -> list[str]:
        """Fetches and adopts what the latest machine has reported. Returns a line for each fault."""
        faults = []
        attempt = next((attempt for attempt in reversed(self.shard.attempts) if attempt.report), None)
        if attempt is None:
            return []
        provider = self.providers.of_attempt(attempt)
        results.fetch_log(provider, self.job, attempt)
        if attempt.target["provider"] == "local":
            runs = attempt.report["runs"]
            faults += results.replay_in_place(self.workspace, runs)
        else:
            folder = results.files_folder(self.job, self.index)
            faults += results.fetch_files(provider, folder, attempt)
            is_over = attempt is not self.shard.current or bool(attempt.outcome)
            runs, refused = results.adopt_runs(self.workspace, folder, writer_is_gone=is_over)
            faults += refused
        self.job.runs += [run for run in runs if run not in self.job.runs]
        if self.shard.state == "failed" and attempt.outcome == "done" and not faults:
            self._set("done", attempt.report["note"])
        return faults

    def new_attempt(self) -> Attempt:
        session = self.job.target.get("session") or self.shard.seconds_left
        name = f"rl-{self.job.id}-{self.index + 1}-{secrets.token_hex(2)}"
        return Attempt(name, self.job.target, time.time(), min(session, self.shard.seconds_left))

    def order(self, attempt: Attempt) -> Order:
        target, bundles = Target(**attempt.target), dict(self.job.bundles)
        if progress := results.files_in(results.files_folder(self.job, self.index)):
            contents = {name: path.read_bytes() for name, path in progress.items()}
            bundles["progress"] = archive.store(self.workspace, archive.pack(contents))
        shard = {"RL_IDS": self.shard.ids, "RL_SHARD": str(self.index + 1)} if self.shard.ids else {}
        return Order(
            job=self.job.id,
            machine=attempt.name,
            steps=self.shard.steps,
            first_step=self.shard.next_step,
            start_in=self.job.start_in,
            bundles=bundles,
            limit_seconds=attempt.limit_seconds,
            report_seconds=target.report_every,
            environment=shard | ({"RL_JOB_PRICE": str(target.price)} if target.price else {}),
            setup=target.setup,
            python=target.python,
            requirements=self.job.requirements,
            check=target.check,
        )

    def _set(self, state: str, note: str = "") -> None:
        self.shard.state, self.shard.note, self.shard.stalled = state, note, False

    def _begin(self) -> None:
        if self.job.cancelled:
            self._set("cancelled")
            return
        self.shard.attempts.append(attempt := self.new_attempt())
        self.job.save()
        self._request(attempt)

    def _request(self, attempt: Attempt) -> None:
        try:
            attempt.place = self.providers.of_attempt(attempt).start(self.order(attempt), Target(**attempt.target))
        except (RefusedError, FileNotFoundError) as refusal:
            self.shard.attempts.pop()
            if any(shard.current for shard in self.job.shards):
                self.shard.queued_since = time.time()
            may_wait = isinstance(refusal, NoRoomError) and time.time() - self.shard.queued_since < self.limits.queue
            self._set("queued" if may_wait else "failed", str(refusal))
        else:
            if attempt.target["price"]:
                attempt.started = time.time()
            self._set("running" if attempt.started else "queued")

    def _ask_again(self, attempt: Attempt) -> None:
        """The request has left no trace. It keeps its name, so that one that arrives late makes no second machine."""
        if self.job.cancelled:
            self.providers.of_attempt(attempt).stop(attempt.name, None)
            self.shard.attempts.pop()
        else:
            attempt.requested = time.time()
            self._request(attempt)

    def _follow(self, attempt: Attempt) -> None:
        provider = self.providers.of_attempt(attempt)
        try:
            seen = provider.poll(attempt)
        except (OSError, RefusedError):
            if self.job.cancelled and provider.keeps_results:  # a bucket out of reach must not keep a machine running
                attempt.outcome = "cancelled"
                provider.stop(attempt.name, attempt.place)
            raise
        if attempt.place is None and seen.machine != "coming":
            if seen.place is None:
                self._ask_again(attempt)
                return
            attempt.place = seen.place
        if seen.report.get("heartbeat", 0) >= attempt.report.get("heartbeat", 0):
            attempt.report = seen.report
        if attempt.started is None and attempt.place:
            attempt.started = attempt.requested if attempt.target["price"] else attempt.report.get("started")
        if seen.machine == "gone":
            self._end(attempt, seen)
            return
        attempt.last_seen = time.time()
        if self.job.cancelled:
            attempt.outcome = "cancelled"
        elif not attempt.report and attempt.started and time.time() - attempt.started > self.limits.stall:
            attempt.outcome = SILENT
        if attempt.outcome or seen.machine == "halted" or attempt.report.get("state") in LAST_WORDS:
            self.job.save()
            if not provider.keeps_results:
                self.collect()
            provider.stop(attempt.name, attempt.place)
            self._set(self.shard.state)
        else:
            self._watch(attempt, seen)

    def _watch(self, attempt: Attempt, seen: Sighting) -> None:
        waits = not attempt.started and (seen.machine == "coming" or attempt.report.get("state") == "queued")
        self._set("queued" if waits else "running")
        idle_seconds = time.time() - attempt.report.get("progressed", time.time())
        self.shard.stalled = not waits and idle_seconds > self.limits.stall
        if not (provider := self.providers.of_attempt(attempt)).keeps_results:
            results.fetch_log(provider, self.job, attempt)
            results.fetch_files(provider, results.files_folder(self.job, self.index), attempt)

    def _end(self, attempt: Attempt, seen: Sighting) -> None:
        said = attempt.report.get("state")
        if said == "done" or (said in ("failed", "out of time", "restarted") and seen.cause != "preempted"):
            attempt.outcome = said
        attempt.outcome = attempt.outcome or seen.cause or "the worker could not start"
        faults = self.collect()
        was_cut_short = attempt.limit_seconds < self.shard.seconds_left
        signs_of_life = attempt.report.get("heartbeat", 0), attempt.last_seen or 0, attempt.started or attempt.requested
        attempt.ended = max(signs_of_life)
        self.shard.seconds_left -= max(attempt.seconds, LEAST_BILLED_SECONDS if attempt.target["price"] else 0)
        self.shard.next_step = attempt.report.get("step", self.shard.next_step)
        goes_on = attempt.outcome in ("preempted", "restarted") or (attempt.outcome == "out of time" and was_cut_short)
        if attempt.outcome == "cancelled" or (self.job.cancelled and goes_on):
            self._set("cancelled")
        elif faults:
            self._set("failed", summary_of(faults))
        elif attempt.outcome in ("done", "failed"):
            self._set(attempt.outcome, attempt.report["note"])
        elif goes_on and self.shard.seconds_left > 0:
            self.shard.queued_since = time.time()
            self._set("queued")
        else:
            ran_out = goes_on or attempt.outcome == "out of time"
            self._set("failed", "it reached its time limit" if ran_out else attempt.outcome)


def summary_of(faults: list[str]) -> str:
    return faults[0] + (f", and {len(faults) - 1} more faults" if len(faults) > 1 else "")
