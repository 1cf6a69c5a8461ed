"""`rl merge`."""

from pathlib import Path
from typing import Annotated

import typer

from commands.options import PuzzleArgument
from commands.output import say
from commands.progress import showing_progress
from commands.running import Request, run_command
from pipelines.cayley.competition import Competition
from pipelines.cayley.submission import check_submission
from pipelines.errors import RefusedError
from pipelines.tables import TextFile
from state.best_paths import Tally, best_paths, write_submission
from state.merging import FileReport, Import, MergeSettings, gather
from state.puzzles import load_puzzle
from state.solutions import COMMUNITY, OWN

MAX_FILES_SHOWN = 20

app = typer.Typer()


@app.command()
@run_command
def merge(
    request: Request[MergeSettings],
    puzzle: PuzzleArgument,
    sources: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE|DIR", help="Submissions, and folders to search.")
    ] = None,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the best paths, as a submission.")] = None,
    own_only: Annotated[bool, typer.Option("--own-only", help="Leave out community paths.")] = False,
) -> None:
    """Import paths, and write the best ones held."""
    workspace, origin, counted = request.workspace, request.settings.origin, OWN if own_only else None
    competition = load_puzzle(workspace, puzzle)
    best = best_paths(workspace, puzzle, counted)
    before, run_id = Tally.of(best.values()), None
    with showing_progress(f"merge {puzzle}") as display:
        found = gather(workspace, puzzle, competition, sources or [], origin, display)
    if sources:
        _report(found)
    if found.is_new:
        facts = {"origin": origin, "fingerprint": competition.puzzle.fingerprint, "imported": found.digest}
        with request.start("merge", puzzle, **facts) as run:
            found.record(run, competition)
        best, run_id = best_paths(workspace, puzzle, counted), run.id
    after, of = Tally.of(best.values()), len(competition.states)
    community = sum(solution.origin == COMMUNITY for solution in best.values())
    if out and not best:
        raise RefusedError(f"no path is held for {puzzle}, so {out} was not written; to import it, leave out --out")
    if out:
        write_submission(out, best.values())

    lines = [f"Imported as run {run_id}, with origin {origin}."] if run_id else ["Nothing new."] if sources else []
    lines.append(f"{puzzle}: {after.solved:,} of {of:,} states solved, total {after.total:,}")
    if after != before:
        lines[-1] += f" (before: {before.solved:,} solved, total {before.total:,})"
    if community:
        lines.append(f"{community:,} of the best paths are community paths.")
    if out:
        lines.append(f"Wrote {out}")
    totals = {"before": before.total, "after": after.total, "solved": after.solved, "of": of, "community": community}
    files = [report._asdict() for report in found.reports]
    request.emit(totals | {"run": run_id, "files": files}, "\n".join(lines))
    if out:
        _check_written(competition, out)


def _report(found: Import) -> None:
    ours = [report for report in found.reports if report.valid]
    for report in ours[:MAX_FILES_SHOWN]:
        say(_describe(report))
    if len(ours) > MAX_FILES_SHOWN:
        say(f"and {len(ours) - MAX_FILES_SHOWN:,} more files; --json lists them all")
    if others := [report.file for report in found.reports if not report.valid]:
        say(f"Files with no valid path for this puzzle: {len(others):,}, such as {others[0]}")
    if not found.reports:
        say("Found no file of paths, other than this puzzle's own runs.")
    if found.kept_community:
        say(f"{found.kept_community:,} paths are already known as community paths, and keep that origin.")


def _describe(report: FileReport) -> str:
    line = f"{report.file}: {report.valid:,} valid"
    if report.run_state:
        line += f", from a run that is {report.run_state}"
    if report.refused:
        line += f"; {report.refused:,} refused, such as {report.first_fault}"
    return line


def _check_written(competition: Competition, out: Path) -> None:
    verdict = check_submission(competition, TextFile.read(out))
    if not verdict.accepted:
        raise RefusedError(f"Kaggle would not accept {out}: {verdict.objections()[0]}")
