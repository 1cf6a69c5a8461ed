"""Keeping credentials out of what a job carries."""

import json
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from jobs.credentials import kaggle_folders
from pipelines.errors import RefusedError

FILE_NAME = re.compile(
    r"(?i)kaggle\.json|access_token(\.txt)?|(.*[-_.])?credentials(\.json)?|\.env(\..*)?|\.netrc|id_(rsa|ecdsa|ed25519)"
    r"|.*\.(pem|p12)"
)
# Apart, each is found by its first letters; as one pattern they are twenty times slower.
PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rb"-----BEGIN [A-Z ]*PRIVATE KEY",
        rb'"refresh_token"\s*:\s*"[^"]{8}',
        rb'"key"\s*:\s*"[0-9a-f]{32}"',
        rb"KGAT_\w{16}",
        rb"AIza[\w-]{35}",
        rb"ya29\.[\w-]{20}",
        rb"gh[pos]_\w{36}",
        rb"hf_[A-Za-z0-9]{34}",
        rb"sk-ant-[\w-]{20}",
    )
]
VARIABLE_NAME = re.compile(r".*_(KEY|TOKEN|SECRET|PASSWORD)")
SHORTEST_SECRET = 16


def is_credentials_file(path: Path) -> bool:
    """By its own name, or by that of the file that it links to."""
    return bool(FILE_NAME.fullmatch(path.name) or (path.is_symlink() and FILE_NAME.fullmatch(path.resolve().name)))


class SecretScanner:
    """Knows the common shapes of keys, and the very keys that this user holds."""

    @cached_property
    def held(self) -> list[bytes]:
        values = [value for name, value in os.environ.items() if VARIABLE_NAME.fullmatch(name)]
        for folder in kaggle_folders():
            with suppress(OSError, ValueError, KeyError, TypeError):
                values.append(str(json.loads((folder / "kaggle.json").read_bytes())["key"]))
            with suppress(OSError, ValueError):
                values.append((folder / "access_token").read_text(encoding="utf-8").strip())
        return [os.fsencode(value) for value in values if len(value) >= SHORTEST_SECRET and not Path(value).anchor]

    def check(self, what: str, content: bytes) -> None:
        found = [content.find(value) for value in self.held]
        found += [match.start() for pattern in PATTERNS if (match := pattern.search(content))]
        if (position := max(found, default=-1)) >= 0:
            line = content.count(b"\n", 0, position) + 1
            raise RefusedError(f"{what}, line {line}, seems to hold a credential, and a job carries none; take it out")
