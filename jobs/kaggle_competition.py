"""A competition on Kaggle: its files, and our entries in it."""

import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from jobs.kaggle_client import Kaggle, ask, once, pages, patiently, save, send
from jobs.network import ServiceError, UnreachableError, unless_missing
from pipelines.errors import InputError, RefusedError

DOWNLOAD_TRIES = 3


def competition_slug(text: str) -> str:
    """The competition's name, from its name or its address."""
    match = re.fullmatch(r"(?:\S*kaggle\.com/(?:c|competitions)/)?([\w-]+)(?:[/?#]\S*)?", text.strip())
    if not match:
        raise InputError(f"{text!r} is not the name of a Kaggle competition, such as cayley-py-megaminx")
    return match[1]


def score_of(entry: Any) -> float | None:
    return _number(entry.public_score) if entry.status.name == "COMPLETE" else None


def _number(score: str) -> float | None:
    """Kaggle's scores are text, and may be empty."""
    with suppress(ValueError):
        return int(number) if (number := float(score)).is_integer() else number
    return None


class KaggleCompetition:
    def __init__(self, slug: str) -> None:
        self.slug = competition_slug(slug)
        self.page = f"https://www.kaggle.com/competitions/{self.slug}"
        self.kaggle = Kaggle()
        self.api = self.kaggle.competitions

    def explain(self, error: ServiceError) -> RefusedError:
        advice = {403: f"; accept the rules at {self.page}/rules", 404: f"; is there a {self.page}?"}
        return RefusedError(f"{error}{advice.get(error.status, '')}")

    def download(self, folder: Path) -> Path:
        path = folder / f"{self.slug}.zip"
        for _ in range(DOWNLOAD_TRIES):
            patiently(lambda: save(send(self.api.download_data_files, competition_name=self.slug), path))
            with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(path) as archive:
                if archive.testzip() is None:
                    return path
        path.unlink()
        raise UnreachableError(f"the files of {self.slug} arrived damaged {DOWNLOAD_TRIES} times")

    def entries(self) -> list[Any]:
        """All that the team has submitted, from anywhere."""
        listed = pages(self.api.list_submissions, competition_name=self.slug, page_size=100)
        return [entry for page in listed for entry in page.submissions]

    def entries_left_today(self) -> int:
        return ask(self.api.get_submission_limits, competition_name=self.slug).num_allowed_now

    def enter(self, file: Path, description: str) -> int:
        """Submits the file exactly once, and returns Kaggle's number for it. `description` must be unique."""
        stat = file.stat()
        upload = ask(
            self.api.start_submission_upload,
            competition_name=self.slug,
            file_name=file.name,
            content_length=stat.st_size,
            last_modified_epoch_seconds=int(stat.st_mtime),
        )
        self.kaggle.upload(file, upload.create_url)
        fields = {"competition_name": self.slug, "blob_file_tokens": upload.token}
        reply = once(
            lambda: send(self.api.create_submission, **fields, submission_description=description),
            lambda: next((entry for entry in self.entries() if entry.description == description), None),
        )
        if not reply.ref:
            raise RefusedError(f"Kaggle did not take the submission: {reply.message}")
        return reply.ref

    def entry(self, ref: int) -> Any | None:
        """None while Kaggle does not know it, as for a moment after it was made."""
        return unless_missing(lambda: ask(self.api.get_submission, ref=ref))

    def leader(self) -> float | None:
        rows = ask(self.api.get_leaderboard, competition_name=self.slug, page_size=1).submissions
        return _number(rows[0].score) if rows else None


def download_competition(slug: str, folder: Path) -> Path:
    """The competition's files, as a zip in `folder`."""
    competition = KaggleCompetition(slug)
    try:
        return competition.download(folder)
    except ServiceError as error:
        raise competition.explain(error) from error
