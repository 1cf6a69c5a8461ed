"""The ideas in IDEAS_CATALOG.md. That file is their only store, so edits by hand and by command cannot disagree."""

import difflib
import re
import unicodedata
import warnings
from dataclasses import dataclass, field

from pipelines.errors import InputError
from state import markdown, shared_files
from state.shared_files import CATALOG, MARKER
from state.workspace import Workspace

FIELDS = ("family", "study", "hypothesis", "source", "expected gain", "try", "status", "note")
HEADING = re.compile(r"\ufeff? {0,3}#{1,6}\s+(.*)")
FIELD = re.compile(rf"\s*(?:[-*+]\s+)?[*_]*({'|'.join(FIELDS)})[*_]*\s*:(?:\*\*|__)?\s*(.*)", re.IGNORECASE)
HIDING = re.compile(r"\s*(`{3,}(?!.*`)|~{3,}|<!--(?!.*-->))")
"""What opens a block of code or a comment of several lines."""
CONTINUATION = re.compile(r"\s+(?![-*+]\s)\S.*")


def slug(name: str) -> str:
    """`Wider beam` and `wider-beam` are one name."""
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower()))


@dataclass
class Idea:
    """A heading with `- Field: value` lines under it."""

    name: str
    fields: dict[str, str] = field(default_factory=dict)
    lines: dict[str, range] = field(default_factory=dict)
    """Where in the file each field stands."""

    @property
    def family(self) -> str:
        return slug(self.fields.get("family", ""))

    @property
    def status(self) -> str:
        return slug(self.fields.get("status", "")).replace("-", " ") or "open"

    @property
    def study(self) -> str:
        """`puzzles`, `grid`, `cycles` or `parity`; empty for an idea that may apply to any."""
        return slug(self.fields.get("study", ""))

    @property
    def hypothesis(self) -> str:
        return self.fields.get("hypothesis", "")

    @property
    def expected_percent(self) -> float:
        number = re.search(r"(\d*[.,]?\d+) *%", self.fields.get("expected gain", ""))
        return float(number[1].replace(",", ".")) if number else 0.0


def read_ideas(workspace: Workspace) -> dict[str, Idea]:
    path = workspace.root / CATALOG
    ideas: dict[str, Idea] = {}
    for idea in _entries(shared_files.read(path)) if path.exists() else []:
        if not idea.family:
            warnings.warn(f"{CATALOG}: {idea.name} is skipped until it has a line `- Family: NAME`", stacklevel=1)
        elif ideas.setdefault(idea.name, idea) is not idea:
            warnings.warn(f"{CATALOG}: two ideas are called {idea.name}; the first one counts", stacklevel=1)
    return ideas


def find_idea(ideas: dict[str, Idea], name: str) -> Idea:
    if slug(name) not in ideas:
        hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(slug(name), ideas, n=1))
        raise InputError(f"{CATALOG} has no idea {name!r}.{hint} See `rl idea list` and `rl idea add`")
    return ideas[slug(name)]


def add_idea(workspace: Workspace, name: str, fields: dict[str, str]) -> None:
    if not slug(name) or not slug(fields["family"]):
        raise InputError("the names of an idea and of its family need a letter or a digit")
    with shared_files.writing_lock(workspace):
        if slug(name) in read_ideas(workspace):
            raise InputError(f"there is an idea {slug(name)} already; change it with `rl idea set`")
        if not (workspace.root / CATALOG).exists():
            (workspace.root / CATALOG).write_bytes(b"# Ideas\n\n<!-- rl:begin -->\n<!-- rl:end -->\n")
        lines = [_field_line(key, fields[key]) for key in FIELDS if fields.get(key)]
        shared_files.append(workspace, CATALOG, ["", f"### {slug(name)}", "", *lines])


def set_field(workspace: Workspace, name: str, key: str, value: str) -> None:
    """Rewrites one field's lines and no others. Notes add up instead."""

    def change(content: str) -> str:
        idea = find_idea({idea.name: idea for idea in reversed(_entries(content))}, name)
        newline = shared_files.newline_of(content)
        lines = (content if content.endswith("\n") else content + newline).split("\n")
        end = max(place.stop for place in idea.lines.values())
        place = idea.lines[key] if key in idea.lines and key != "note" else range(end, end)
        lines[place.start : place.stop] = [_field_line(key, value) + newline[:-1]]
        return "\n".join(lines)

    shared_files.edit(workspace, CATALOG, change)


def _field_line(key: str, value: str) -> str:
    return f"- {key.capitalize()}: {markdown.code(value) if key == 'try' else markdown.text(value)}"


def _entries(content: str) -> list[Idea]:
    entries = [Idea("")]
    closing, opened, key = "", 0, ""
    markers = list(MARKER.finditer(content))
    edges = [content.count("\n", 0, marker.start()) for marker in markers]
    generated = range(*edges) if [marker[1] for marker in markers] == ["begin", "end"] else range(0)
    for number, line in enumerate(line.rstrip() for line in content.split("\n")):
        idea, continued, key = entries[-1], key, ""
        if number in generated:
            continue
        if closing:
            closing = "" if closing in line else closing
        elif hiding := HIDING.match(line):
            closing, opened = hiding[1].replace("<!--", "-->"), number
        elif heading := HEADING.fullmatch(line):
            entries.append(Idea(slug(heading[1])))
        elif found := FIELD.fullmatch(line):
            if found[1].lower() in idea.fields.keys() - {"note"}:
                where = f"{CATALOG}, line {number + 1}: {idea.name} has a second {found[1]}, and the first one counts"
                warnings.warn(f"{where}; a new idea begins with a line like `### name`", stacklevel=1)
                continue
            key = found[1].lower()
            earlier = idea.fields.get(key, "") if key == "note" else ""
            value = found[2].strip("` ") if key == "try" else markdown.unescape(found[2])
            idea.fields[key] = markdown.one_line(f"{earlier} {value}")
            idea.lines[key] = range(number, number + 1)
        elif continued and CONTINUATION.fullmatch(line):
            key = continued
            idea.fields[key] = markdown.one_line(f"{idea.fields[key]} {markdown.unescape(line)}")
            idea.lines[key] = range(idea.lines[key].start, number + 1)
    if closing:
        raise InputError(f"{CATALOG}, line {opened + 1}: no {closing} closes this block, so it hides the ideas below")
    return [idea for idea in entries if idea.name and idea.fields.keys() & {"family", "hypothesis"}]
