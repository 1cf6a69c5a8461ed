"""Reading and writing the workspace's YAML and JSON files, each of which carries a format version."""

import json
from pathlib import Path
from typing import Any, ClassVar

import yaml

from pipelines.errors import InputError
from pipelines.files import write_text
from pipelines.tables import TextFile

FORMAT = 1


class _TextLoader(yaml.CSafeLoader):
    """Leaves values as text, for their own parsers: YAML takes `010` for 8, `1:30` for 90 and `no` for false."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        """YAML readers keep the last of two values with one name, silently."""
        names = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in names[:place]:
                raise yaml.MarkedYAMLError(problem="this name appears twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def read_settings(path: Path) -> dict[str, Any]:
    """A YAML file that a person wrote. Numbers and switches stay text, and an empty value is None."""
    text = TextFile.read(path).text.replace("\N{NO-BREAK SPACE}", " ")  # as copied from a web page
    try:
        return _mapping(path, yaml.load(text, _TextLoader))
    except yaml.MarkedYAMLError as error:
        lines = text.splitlines()
        line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
        advice = "; indent with spaces, and quote a value that begins with @" * ("any token" in str(error.problem))
        raise InputError(f"{path}, line {line + 1}: {lines[line][:60]!r}: {error.problem}{advice}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from error


def read_mapping(path: Path) -> dict[str, Any]:
    """A JSON or YAML file that a program wrote."""
    content = path.read_bytes()
    try:
        document = json.loads(content) if path.suffix == ".json" else yaml.load(content, yaml.CSafeLoader)
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error
    return _mapping(path, document)


def read_document(path: Path) -> dict[str, Any]:
    """A stored file, without its version."""
    return without_version(path, read_mapping(path))


def without_version(path: Path, document: dict[str, Any]) -> dict[str, Any]:
    version = document.pop("format", None)
    if version is None:
        raise InputError(f"{path}: the line `format: {FORMAT}` is missing")
    if str(version) != str(FORMAT):
        raise InputError(f"{path}: this rl reads format {FORMAT}, not {version}; upgrade rl")
    return document


def write_document(path: Path, document: dict[str, Any]) -> None:
    versioned = {"format": FORMAT, **document}
    if path.suffix == ".json":
        write_text(path, json.dumps(versioned, indent=1) + "\n")
    else:
        write_text(path, yaml.safe_dump(versioned, sort_keys=False, allow_unicode=True))


def _mapping(path: Path, document: object) -> dict[str, Any]:
    if not isinstance(document, dict | None):
        raise InputError(f"{path}: expected lines of `name: value`, with a space after the colon")
    return document or {}
