"""Sending the best paths held to Kaggle, without wasting one of the day's few submissions."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from filelock import FileLock

from jobs import network
from jobs.kaggle_competition import KaggleCompetition, competition_slug, score_of
from jobs.leaks import SecretScanner
from jobs.settings import JobSettings
from pipelines.cayley.submission import check_submission
from pipelines.errors import InputError, RefusedError
from pipelines.files import write_text
from pipelines.tables import TextFile
from state.best_paths import Tally, best_paths, write_submission
from state.moments import Moment
from state.puzzles import kaggle_slug, load_puzzle
from state.solutions import COMMUNITY, OWN
from state.submissions import Submission, list_submissions, save_submission, submissions_folder
from state.workspace import SETTINGS_FILE, Workspace

UNSETTLED = ("sending", "pending")


@dataclass(frozen=True)
class Submitter:
    workspace: Workspace
    puzzle: str
    say: Callable[[str], None]

    def rehearse(self, message: str, slug: str | None) -> Submission:
        """Every check that needs no account."""
        with self._turn():
            submission, _ = self._prepare(message, slug)
            self._refuse_unless_better(submission, {})
        return submission

    def submit(self, message: str, slug: str | None, wait_seconds: float) -> Submission:
        """Returns the submission as last seen. If the same file is still waiting for its score, waits for that one."""
        with self._turn():
            submission, text = self._prepare(message, slug)
            if not submission.competition:
                raise InputError(f"{self.puzzle} did not come from Kaggle; name its competition with --competition")
            competition = KaggleCompetition(submission.competition)
            try:
                submission = self._send_once(competition, submission, text)
                self.say("Waiting for Kaggle's score")
                for _ in network.polling(10, wait_seconds):
                    self._settle(competition, submission, competition.entry(submission.ref or 0))
                    if submission.state not in UNSETTLED:
                        break
            except network.ServiceError as error:
                raise competition.explain(error) from error
        return submission

    def _turn(self) -> FileLock:
        return FileLock(self.workspace.cache / "submit.lock")

    def _prepare(self, message: str, slug: str | None) -> tuple[Submission, str]:
        """Writes the file, then reads it back and replays it."""
        SecretScanner().check("the message", message.encode(errors="replace"))
        competition = load_puzzle(self.workspace, self.puzzle)
        chosen = everyones = best_paths(self.workspace, self.puzzle)
        if JobSettings.of(self.workspace).submission.origin == OWN:
            chosen = best_paths(self.workspace, self.puzzle, OWN)
        if chosen != everyones:
            tally = Tally.of(everyones.values())
            self.say(
                f"Leaving out community paths, as {SETTINGS_FILE} asks. "
                f"With them {tally.solved:,} states are solved, with total {tally.total:,}."
            )
        if missing := [state_id for state_id in competition.states if state_id not in chosen]:
            raise RefusedError(
                f"{len(missing):,} of {len(competition.states):,} states have no path, such as id {missing[0]}"
            )
        write_submission(file := self.workspace.cache / "submission.csv", chosen.values())
        verdict = check_submission(competition, written := TextFile.read(file))
        if not verdict.accepted:
            raise RefusedError(f"the file written does not replay: {verdict.objections()[0]}")
        now, earlier = Moment(), list_submissions(self.workspace, self.puzzle)
        slug = slug or kaggle_slug(self.workspace, self.puzzle) or (earlier[-1].competition if earlier else "")
        submission = Submission(
            id=now.new_id(),
            created=now.text,
            puzzle=self.puzzle,
            competition=slug and competition_slug(slug),
            total=verdict.total,
            sha256=hashlib.sha256(written.text.encode()).hexdigest(),
            message=message,
            community_paths=sum(solution.origin == COMMUNITY for solution in chosen.values()),
        )
        return submission, written.text

    def _earlier(self, submission: Submission) -> list[Submission]:
        return [sent for sent in list_submissions(self.workspace) if sent.competition == submission.competition]

    def _send_once(self, competition: KaggleCompetition, submission: Submission, text: str) -> Submission:
        entries = competition.entries()
        for sent in self._earlier(submission):
            if sent.state in UNSETTLED:
                entry = next((entry for entry in entries if sent.id in entry.description), None)
                if entry is None and sent.state == "sending":
                    self._forget(sent)
                    continue
                self._settle(competition, sent, entry)
                if sent.sha256 == submission.sha256:
                    return sent
        scores = {f"Kaggle's entry {entry.ref}": score_of(entry) for entry in entries}
        self._refuse_unless_better(submission, {name: score for name, score in scores.items() if score is not None})
        if competition.entries_left_today() < 1:
            raise RefusedError(f"{competition.slug} allows no more submissions today; its day begins at 00:00 UTC")
        write_text(file := submissions_folder(self.workspace) / f"{submission.id}.csv", text)
        save_submission(self.workspace, submission)
        self.say(f"Sending total {submission.total:,} to {competition.slug}")
        description = f"{submission.message or f'Total {submission.total}'} [rl {submission.id}]"
        try:
            submission.ref = competition.enter(file, description)
        except RefusedError:
            self._forget(submission)
            raise
        submission.state = "pending"
        save_submission(self.workspace, submission)
        return submission

    def _refuse_unless_better(self, submission: Submission, scores: dict[str, float]) -> None:
        for sent in self._earlier(submission):
            if sent.sha256 == submission.sha256 and sent.state in ("pending", "scored"):
                raise RefusedError(f"this very file, with total {sent.total:,}, was sent as submission {sent.id}")
            if sent.state in ("pending", "scored"):
                scores[f"submission {sent.id}"] = sent.total if sent.score is None else sent.score
        if scores and scores[best := min(scores, key=scores.__getitem__)] <= submission.total:
            raise RefusedError(f"total {submission.total:,} is no better than {best}, with {scores[best]:,.0f}")

    def _settle(self, competition: KaggleCompetition, submission: Submission, entry: Any | None) -> None:
        if entry is None:
            return
        submission.ref, submission.state = entry.ref, "pending"
        if entry.status.name == "ERROR":
            submission.state, submission.error = "error", entry.error_description
        elif (score := score_of(entry)) is not None:
            submission.state, submission.score = "scored", score
        save_submission(self.workspace, submission)
        if submission.state == "scored":
            try:
                submission.leader = competition.leader()
            except (OSError, RefusedError) as error:
                self.say(f"Could not read the leaderboard: {error}")
            save_submission(self.workspace, submission)

    def _forget(self, unsent: Submission) -> None:
        for suffix in (".json", ".csv"):
            (submissions_folder(self.workspace) / f"{unsent.id}{suffix}").unlink(missing_ok=True)
