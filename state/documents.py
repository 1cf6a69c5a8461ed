"""Reading and writing the workspace's YAML and JSON files, each of which carries a format version."""

import json
from pathlib import Path
from typing import Any

import yaml

from pipelines.errors import InputError
from pipelines.files import write_text

FORMAT = 1


def read_mapping(path: Path) -> dict[str, Any]:
    """A JSON or YAML file of names and values."""
    content = path.read_bytes()
    try:
        document = json.loads(content) if path.suffix == ".json" else yaml.load(content, yaml.CSafeLoader)
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error
    if document is None:
        return {}
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected lines of `name: value`")
    return document


def read_document(path: Path) -> dict[str, Any]:
    """A stored file, without its version."""
    document = read_mapping(path)
    version = document.pop("format", None)
    if version is None:
        raise InputError(f"{path}: the line `format: {FORMAT}` is missing")
    if version != FORMAT:
        raise InputError(f"{path}: this rl reads format {FORMAT}, not {version!r}; upgrade rl")
    return document


def write_document(path: Path, document: dict[str, Any]) -> None:
    versioned = {"format": FORMAT, **document}
    if path.suffix == ".json":
        write_text(path, json.dumps(versioned, indent=1) + "\n")
    else:
        write_text(path, yaml.safe_dump(versioned, sort_keys=False, allow_unicode=True))
