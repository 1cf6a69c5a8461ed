"""The research record at scale, under faults, and as a judge.

python -m benchmarks.workspace speed [RUNS...]
python -m benchmarks.workspace faults
python -m benchmarks.workspace verdicts
"""

import io
import itertools
import multiprocessing
import os
import random
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.best_paths import STATES, prepare, seconds
from benchmarks.shell import shell
from commands.main import app
from commands.running import Request
from pipelines.settings import Settings
from pipelines.tables import TextFile
from state.comparisons import KIND, Comparison, Side
from state.documents import write_document
from state.ideas import read_ideas
from state.puzzles import load_puzzle
from state.runs import RECORD_FILE, STATUS_FILE, Run, list_runs, run_folders
from state.scaffold import create_workspace
from state.shared_files import CATALOG, EXPERIMENTS, HANDOFF
from state.significance import Pair, judge
from state.solutions import SOLUTIONS_FILE, SolutionWriter, read_lines, run_lines
from state.views import refresh_views
from state.workspace import Workspace

FILES = (HANDOFF, EXPERIMENTS, CATALOG)


def add_history(workspace: Workspace, runs: int, files: list[Path], puzzle: str = "cube") -> None:
    """Solves that share the given files of paths, and one comparison for every ten."""
    ideas, ids = list(read_ideas(workspace).values()), []
    for number in range(runs):
        created, idea, width = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(minutes=number), ideas[number % 7], number
        ids.append(f"{created:%Y%m%d-%H%M%S}-solve-{number:06x}")
        settings = {"seed": 0, "width": width, **{f"setting_{n}": n for n in range(10)}}
        record = {"kind": "solve", "problem": puzzle, "created": created.isoformat(), "settings": settings}
        record |= {"command": ["solve", puzzle, "--width", str(width)], "idea": idea.name}
        summary = {"score": 29000, "goal": "min", "total": 29000, "solved": STATES, "of": STATES, "search_seconds": 60}
        write_document(workspace.runs / ids[-1] / RECORD_FILE, record)
        write_document(workspace.runs / ids[-1] / STATUS_FILE, {"state": "done", "seconds": 60, "summary": summary})
        if files:
            (workspace.runs / ids[-1] / SOLUTIONS_FILE).hardlink_to(files[number % len(files)])
        if number % 10 == 9:
            side = Side([ids[-2]], STATES, 0, 29.0, 60.0)
            comparison = Comparison(
                *(puzzle, "inconclusive", "", 0.1, [-0.3, 0.5], 0.95, 0.6, "length", "min", "states", STATES),
                *(side, replace(side, runs=[ids[-1]]), {"width": [width - 1, width]}, {"width": width}, [], idea.name),
            )
            folder = workspace.runs / ids[-1].replace("solve", KIND)
            write_document(folder / RECORD_FILE, record | {"kind": KIND})
            write_document(folder / STATUS_FILE, {"state": "done", "summary": asdict(comparison)})


def speed(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace, files = prepare(Path(folder))
        create_workspace(workspace.root)
        add_history(workspace, runs, files)

        def command(*words: str, repeats: int = 3) -> float:
            return sorted(shell(*words, "--workspace", folder)[1] for _ in range(repeats))[repeats // 2]

        last_two = [run.name for run in run_folders(workspace) if "solve" in run.name][-2:]
        figures = {
            "rl handoff, cache deleted": command("handoff", repeats=1),
            "rl handoff": command("handoff"),
            "rl runs": command("runs"),
            "rl jobs status": command("jobs", "status"),
            "rl merge, unchanged": command("merge", "cube"),
            "rl compare": command("compare", *last_two),
            "rl report": command("report", repeats=1),
            "the refresh after a run": sorted(seconds(lambda: refresh_views(workspace)) for _ in range(3))[1],
            "listing the runs": seconds(lambda: list_runs(workspace)),
            "baseline: listing without the index": seconds(lambda: list(map(Run.read, run_folders(workspace)))),
        }
        print(f"{runs:,} runs; {EXPERIMENTS} has {len((workspace.root / EXPERIMENTS).read_bytes().splitlines())} lines")
        print("\n".join(f"  {name:38} {value:6.2f} s" for name, value in figures.items()), flush=True)


def keep_writing(root: Path, paths_file: Path, writer: int) -> None:
    """Does what a busy agent does, for ever, and writes down each thing once it has been told that it is stored."""
    workspace, rng = Workspace.open(root), random.Random(writer)
    competition, paths = load_puzzle(workspace, "cube"), read_lines(TextFile.read(paths_file), "")
    receipts = os.open(root / "source" / f"{writer}.receipts", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def solve() -> None:
        with Request(workspace, Settings(seed=writer), ["solve", "cube"]).start("solve", "cube") as run:
            solutions = SolutionWriter(run, competition)
            for solution in rng.sample(paths, 30):
                solutions.add_spelled(solution.id, solution.path, 0.1)
                os.write(receipts, f"path {run.id} {solution.id}\n".encode())

    def through_rl(kind: str, word: str, *arguments: str) -> None:
        app([*arguments, "--workspace", str(root)], standalone_mode=False)
        os.write(receipts, f"{kind} {word}\n".encode())

    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        for turn in itertools.count(writer):
            word = f"w{writer}t{turn}x"
            if turn % 4 == 0:
                through_rl("idea", word, "idea", "add", word, "--family", "noise", "--hypothesis", "None.")
            elif turn % 4 == 1:
                through_rl("note", word, "handoff", "--note", word)
            else:
                solve()


def faults(root: Path, kills: int, writers: int) -> tuple[Counter[str], list[str]]:
    """Kills one of the writers at random moments while a person types. Returns what was promised, and what was lost."""
    workspace, files = prepare(root)
    create_workspace(root)
    context, rng, names = multiprocessing.get_context("forkserver"), random.Random(0), itertools.count()
    context.set_forkserver_preload(["benchmarks.best_paths", "commands.ablate", "commands.idea", "commands.handoff"])

    def start() -> multiprocessing.process.BaseProcess:
        process = context.Process(target=keep_writing, args=(root, files[0], next(names)), daemon=True)
        process.start()
        return process

    alive, typed, lost = [start() for _ in range(writers)], list[tuple[str, str]](), []
    for kill in range(kills + writers):
        for _ in range(rng.randrange(1, 20)):
            time.sleep(0.02 * rng.random() * writers / 2)
            typed.append((rng.choice(FILES), f"Typed by hand, line {len(typed)}."))
            with (root / typed[-1][0]).open("a") as file:
                file.write(typed[-1][1] + "\n")
        victim = alive.pop(rng.randrange(len(alive)))
        if not victim.is_alive():
            lost.append(f"a writer failed by itself, with exit code {victim.exitcode}")
        victim.kill()
        victim.join()
        alive += [start()] if kill < kills else []

    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        research = refresh_views(workspace)
    lost += [str(complaint.message) for complaint in complaints]
    content = {name: (root / name).read_text(encoding="utf-8").splitlines() for name in FILES}
    stored = {f"path {run.id} {line.id}" for run in research.runs for line in run_lines(run)}
    stored |= {f"idea {name}" for name in research.ideas} | {f"note {line[2:]}" for line in content[HANDOFF]}
    receipts = [line for file in root.glob("source/*.receipts") for line in file.read_text().splitlines()]
    lost += [line for line in receipts if line not in stored]
    lost += [line for name, line in typed if line not in content[name]]
    return Counter([line.split()[0] for line in receipts] + ["typed"] * len(typed)), lost


def paired(rng: np.random.Generator, count: int, shift: float = 0, failing: float = 0, step: int = 1) -> list[Pair]:
    """Whole lengths, whose paired differences have a spread of 2 (of 2.1 if lengths change by `step` 2)."""
    lengths = rng.normal(24, 3, (count, 1)) + rng.normal(0, (2 - 1 / 12) ** 0.5, (count, 2)) + [0, shift]
    results = (np.round(lengths / step) * step).astype(object)
    results[rng.random((count, 2)) < failing] = None
    return [(first, second) for first, second in results.tolist()]


SITUATIONS: dict[str, Callable[[np.random.Generator], list[Pair]]] = {
    "equal, 5 states": lambda rng: paired(rng, 5),
    "equal, 18 states": lambda rng: paired(rng, 18),
    "equal, 100 states": lambda rng: paired(rng, 100),
    "equal, 1,000 states": lambda rng: paired(rng, 1000),
    "equal, 18 states, lengths change by 2": lambda rng: paired(rng, 18, step=2),
    "equal, 100 states, each side fails a fifth": lambda rng: paired(rng, 100, failing=0.2),
    "equal, 3 seeds, two possible scores": lambda rng: list(map(tuple, rng.choice([72, 76], (3, 2)).tolist())),
    "one move shorter, 18 states": lambda rng: paired(rng, 18, -1),
    "one move shorter, 100 states": lambda rng: paired(rng, 100, -1),
}


def verdicts(situation: str, trials: int) -> Counter[str]:
    rng = np.random.default_rng(0)
    return Counter(judge(SITUATIONS[situation](rng)).verdict for _ in range(trials))


def main(task: str, *sizes: str) -> None:
    if task == "speed":
        for runs in sizes or ("1000", "10000"):
            speed(int(runs))
    elif task == "faults":
        with tempfile.TemporaryDirectory() as folder:
            promised, lost = faults(Path(folder), kills=200, writers=8)
        print(f"promised: {dict(promised)}\nlost: {lost}")
        sys.exit(bool(lost))
    else:
        for situation in SITUATIONS:
            found = verdicts(situation, 10_000)
            shares = [
                f"{found[verdict] / 100:.1f}%" for verdict in ("better", "worse", "no difference", "inconclusive")
            ]
            print(f"| {situation} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
