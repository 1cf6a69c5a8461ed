"""The `rl` that is running, edits and all, as a bundle. It is the same from a checkout as from an installed wheel."""

import re
import tomllib
from importlib import metadata
from pathlib import Path

from jobs import archive
from jobs.leaks import SecretScanner, is_credentials_file
from state.provenance import SOURCE_ROOT

DISTRIBUTION = "research-loop"
PACKAGES = ("commands", "jobs", "pipelines", "state")
LAUNCHER_ONLY = re.compile(r"(google-|kaggle|six\b)")
"""A job has no credentials, and so no use for the cloud clients."""


def travels(path: Path, root: Path) -> bool:
    """For a file met in a folder: caches, hidden files and credentials stay behind."""
    parts = path.relative_to(root).parts
    hidden = any(part.startswith(".") or part == "__pycache__" for part in parts)
    return not hidden and path.is_file() and not is_credentials_file(path)


def code_bundle(scanner: SecretScanner, root: Path = SOURCE_ROOT) -> bytes:
    paths = [path for package in PACKAGES for path in (root / package).rglob("*") if travels(path, root)]
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    for name, content in files.items():
        scanner.check(name, content)
    # With this the bundle counts as installed, and each run that it makes records which bundle that was.
    version = f"{metadata.version(DISTRIBUTION).partition('+')[0]}+bundle.{archive.digest(archive.pack(files))[:12]}"
    description = f"Metadata-Version: 2.1\nName: {DISTRIBUTION}\nVersion: {version}\n"
    return archive.pack(files | {f"{DISTRIBUTION.replace('-', '_')}-0.dist-info/METADATA": description.encode()})


def requirements(extras: list[str], root: Path = SOURCE_ROOT) -> list[str]:
    """What pip must install beside the bundle. A checkout's pyproject.toml is fresher than its installed metadata."""
    file = root / "pyproject.toml"
    project = tomllib.loads(file.read_text(encoding="utf-8")).get("project", {}) if file.exists() else {}
    if project.get("name") == DISTRIBUTION:
        optional = project.get("optional-dependencies", {})
        needed = [*project["dependencies"], *(line for extra in extras for line in optional.get(extra, []))]
    else:
        needed = []
        for line in metadata.requires(DISTRIBUTION) or []:
            marked = re.fullmatch(r"(.*?)(?: and|;) extra == ['\"](.*)['\"]", line)
            if not marked or marked[2] in extras:
                needed.append(marked[1] if marked else line)
    return sorted(line for line in needed if not LAUNCHER_ONLY.match(line))
