"""The part of a workspace that a job needs elsewhere: puzzles, models, best paths, and the files that it names."""

import ast
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from jobs import archive
from jobs.code_bundle import PACKAGES, travels
from jobs.leaks import SecretScanner, is_credentials_file
from jobs.steps import MODEL_OPTIONS, Step
from pipelines.cayley.model import own_weights
from pipelines.errors import InputError, RefusedError
from state.best_paths import best_paths
from state.documents import FORMAT
from state.job_records import launches_folder
from state.models import SHIPPED, default_model
from state.puzzles import load_puzzle
from state.runs import RECORD_FILE, STATUS_FILE, run_folders
from state.solutions import OWN, SOLUTIONS_FILE
from state.workspace import SETTINGS_FILE, Workspace

SHORTEST_RUN_NAME = 4


class Inputs:
    """`files` maps a path in the job's workspace, which is also the folder that its steps run in, to a file here."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.files: dict[str, Path] = {}
        self._outside: dict[Path, str] = {}
        self._puzzles: set[str] = set()

    def add_puzzle(self, name: str) -> None:
        """With its best model, and each run that holds a best path. Runs travel as runs, so paths keep their origin."""
        self._puzzles.add(name)
        self._add_folder(self.workspace.puzzles / name, f"puzzles/{name}")
        held = [*best_paths(self.workspace, name).values(), *best_paths(self.workspace, name, OWN).values()]
        for run in {solution.run for solution in held}:
            self._add_run(self.workspace.runs / run, [SOLUTIONS_FILE])
        model = default_model(self.workspace, load_puzzle(self.workspace, name).puzzle)
        if model and model.name != SHIPPED:
            self._add_run(model.path.parent, [model.path.name])

    def add_step(self, step: Step) -> list[str]:
        """Takes along the files and runs that the step names, and returns its words as they must read over there."""
        program = 1 + len(step.kind.split())
        words = [*step.words[:program], *(self._add_word(word, step) for word in step.words[program:])]
        if "/" in words[0] and not Path(words[0]).is_absolute():
            words[0] = "./" + self.add_path(Path(words[0]))
        for name in (*MODEL_OPTIONS, "network", "ids"):  # they may have come from --config
            self._add_word(str(step.options.get(name) or ""), step)
        if words[:2] == ["python", "-m"] and len(words) > 2:
            self._add_modules([words[2]], Path(), "")
        return words

    def add_path(self, path: Path) -> str:
        """Returns the name that it has over there."""
        if not path.exists():
            raise InputError(f"there is no {path} to take along")
        name = self._name(path)
        if path.is_dir():
            self._add_folder(path, name)
        elif is_credentials_file(path):
            raise RefusedError(f"{path} is named like a file of credentials, and a job carries none")
        else:
            self._add_file(path, name)
        return name

    def bundle(self, scanner: SecretScanner) -> bytes:
        contents = {name: path.read_bytes() for name, path in self.files.items()}
        for name, content in contents.items():
            if not name.endswith(".safetensors"):
                scanner.check(str(self.files[name]), content)
        return archive.pack(contents | {SETTINGS_FILE: f"format: {FORMAT}\n".encode()})

    def _add_word(self, word: str, step: Step) -> str:
        """A file or a run may be named as `NAME`, `@NAME` or `--option=NAME`."""
        value = word.partition("=")[2] if word.startswith("-") else word
        text = value.removeprefix("@")
        prefix = word.removesuffix(text)
        if not text or text in self._puzzles:
            return word
        path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises for an unknown user)
        if os.path.exists(path):  # noqa: PTH110 (Path's own raises for a long word)
            if step.is_script and _is_outside(path) and not path.is_file():
                return word  # such as /tmp or /dev/null: a place to use, not an input
            return prefix + self.add_path(path)
        if "," in text and not step.is_script:
            return prefix + ",".join(self._add_word(part, step) for part in text.split(","))
        if len(text) >= SHORTEST_RUN_NAME:
            for folder in run_folders(self.workspace):
                if folder.name.endswith(text):
                    self._add_folder(folder, f"runs/{folder.name}")
        if _is_outside(path) and (not step.is_script or path.resolve().is_relative_to(Path.cwd())):
            return prefix + path.name  # an output, which comes back only from inside the workspace
        return word

    def _name(self, path: Path) -> str:
        if not _is_outside(path):
            return path.as_posix()
        resolved = path.resolve()
        if resolved.is_relative_to(Path.cwd()):
            return resolved.relative_to(Path.cwd()).as_posix()
        return f"{self._outside.setdefault(resolved.parent, f'inputs/{len(self._outside) + 1}')}/{resolved.name}"

    def _add_file(self, path: Path, name: str) -> None:
        if name not in self.files:
            self.files[name] = path
            if path.suffix == ".py":
                self._add_modules(_imports(path), path.parent, name.removesuffix(path.name))
                if (weights := own_weights(path)).is_file():
                    self._add_file(weights, name.removesuffix(path.name) + weights.name)

    def _add_modules(self, modules: Iterable[str], folder: Path, prefix: str) -> None:
        for module in {module.partition(".")[0] for module in modules}.difference(PACKAGES):
            if (folder / f"{module}.py").is_file():
                self._add_file(folder / f"{module}.py", f"{prefix}{module}.py")
            elif any((folder / module).glob("*.py")):
                self._add_folder(folder / module, prefix + module)

    def _add_folder(self, folder: Path, name: str) -> None:
        launches = launches_folder(self.workspace)
        for path in folder.rglob("*"):
            is_record = launches in path.resolve().parents and launches not in folder.resolve().parents
            if travels(path, folder) and not is_record:
                self.files[(name / path.relative_to(folder)).as_posix()] = path

    def _add_run(self, folder: Path, names: list[str]) -> None:
        for path in filter(Path.is_file, (folder / name for name in [RECORD_FILE, STATUS_FILE, *names])):
            self.files[f"runs/{folder.name}/{path.name}"] = path


def _is_outside(path: Path) -> bool:
    return bool(path.anchor) or ".." in path.parts


def _imports(script: Path) -> list[str]:
    modules: list[str] = []
    with suppress(SyntaxError, ValueError):  # the job will say so better than we could
        for node in ast.walk(ast.parse(script.read_bytes())):
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module:
                modules.append(node.module)
    return modules
