"""Stored submissions: `submissions/ID.json`, beside the file that was sent, `submissions/ID.csv`."""

import dataclasses
import warnings
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import InputError
from state.documents import read_document, write_document
from state.workspace import Workspace


@dataclass
class Submission:
    id: str
    created: str
    puzzle: str
    competition: str
    total: int
    """The number of moves in the file, by our own replay."""
    sha256: str
    message: str
    community_paths: int
    state: str = "sending"
    """`sending` (not known to have arrived), `pending` (not yet scored), `scored` or `error`."""
    ref: int | None = None
    score: float | None = None
    """Kaggle's."""
    leader: float | None = None
    """The leaderboard's best when the score came."""
    error: str = ""

    @property
    def disagrees(self) -> bool:
        return self.score is not None and self.score != self.total


def submissions_folder(workspace: Workspace) -> Path:
    return workspace.root / "submissions"


def save_submission(workspace: Workspace, submission: Submission) -> None:
    write_document(submissions_folder(workspace) / f"{submission.id}.json", dataclasses.asdict(submission))


def list_submissions(workspace: Workspace, puzzle: str | None = None) -> list[Submission]:
    """Every readable submission, oldest first. A damaged one is named and skipped."""
    submissions = []
    for path in submissions_folder(workspace).glob("[!.]*.json"):
        try:
            submissions.append(Submission(**read_document(path)))
        except (InputError, OSError, TypeError) as error:
            warnings.warn(f"skipping damaged submission {path.name}: {error}", stacklevel=1)
    return sorted((sent for sent in submissions if puzzle in (None, sent.puzzle)), key=lambda sent: sent.created)
