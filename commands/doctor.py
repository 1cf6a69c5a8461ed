"""`rl doctor`."""

from typing import Annotated

import typer

from commands.options import JsonOption, WorkspaceOption
from commands.output import emit
from state.workspace import Workspace

app = typer.Typer()


@app.command()
def doctor(
    target: Annotated[str | None, typer.Option(help="Check all that this target needs, and nothing else.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check devices and credentials. Exits with 1 if something that the workspace uses is missing."""
    from jobs.doctor.examination import examine

    root = workspace or Workspace.find()
    findings = list(examine(Workspace.open(root) if root else None, target))
    width = max(len(finding.check) for finding in findings)
    lines = []
    for finding in findings:
        lines.append(f"{finding.state:10}  {finding.check:{width}}  {finding.detail}")
        if finding.fix:
            lines.append(f"{'':10}  {'':{width}}  → {finding.fix}")
    is_well = all(finding.state != "missing" for finding in findings)
    emit({"ok": is_well, "checks": [finding._asdict() for finding in findings]}, "\n".join(lines), as_json)
    raise typer.Exit(int(not is_well))
