"""Finding a competition's files in a folder or a zip. A zip is read in memory, so it can write nowhere."""

import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pipelines.errors import InputError
from pipelines.tables import TextFile, check_size

INFO_FILE = "puzzle_info.json"
TEST_FILE = "test.csv"
SAMPLE_FILE = "sample_submission.csv"


@dataclass(frozen=True)
class CompetitionFiles:
    info: TextFile
    test: TextFile
    sample: TextFile | None

    @classmethod
    def read(cls, source: Path) -> "CompetitionFiles":
        """The files may lie in a folder inside `source`, as they do after zipping or unpacking one."""
        if source.is_dir():
            paths = [*source.glob("*"), *source.glob("*/*")]
            members = [path.relative_to(source).as_posix() for path in paths]
            return cls._choose(source, members, lambda member: TextFile.read(source / member))
        if not source.exists():
            raise InputError(f"{source}: no such folder or zip")
        try:
            with zipfile.ZipFile(source) as archive:

                def read(member: str) -> TextFile:
                    check_size(f"{source}/{member}", archive.getinfo(member).file_size)
                    with archive.open(member) as stream:
                        return TextFile.from_stream(f"{source}/{member}", stream)

                return cls._choose(source, archive.namelist(), read)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            wanted = f"a folder or a zip with {INFO_FILE} and {TEST_FILE}"
            raise InputError(f"{source}: expected {wanted} ({error})") from error

    @classmethod
    def _choose(cls, source: Path, members: Iterable[str], read: Callable[[str], TextFile]) -> "CompetitionFiles":
        # Some Windows programs write backslashes into a zip.
        found = {PurePosixPath(member.replace("\\", "/").lower()): member for member in members}
        folders = sorted(path.parent for path in found if path.name == INFO_FILE)
        if not folders:
            raise InputError(f"{source}: there is no {INFO_FILE} in it")
        if len(folders) > 1 and folders[0].parts:
            raise InputError(f"{source}: holds several puzzles ({', '.join(map(str, folders[:5]))}); name one folder")
        info, test, sample = (found.get(folders[0] / name) for name in (INFO_FILE, TEST_FILE, SAMPLE_FILE))
        if not info or not test:
            raise InputError(f"{source}: there is no {TEST_FILE} beside {INFO_FILE}")
        return cls(read(info), read(test), read(sample) if sample else None)
