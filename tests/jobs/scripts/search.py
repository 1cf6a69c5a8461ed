"""A researcher's script: records a path for each state, and waits at the gate before the last, if it is shut.

Like `rl solve`, it goes on with its own interrupted run when a job repeats it.
"""

import os
import signal
import sys
import time
from pathlib import Path

from state.recorder import Recorder
from state.runs import list_runs
from state.workspace import Workspace

PATHS = {0: "", 1: "X", 2: "L", 3: "L.L"} | ({1: "L.X"} if "--wrong" in sys.argv else {})

signal.signal(signal.SIGTERM, signal.default_int_handler)
workspace, job = Workspace.open(), os.environ["RL_JOB"]
earlier = [run for run in list_runs(workspace) if run.record.get("job") == job and run.state == "interrupted"]
with Recorder.reopen(earlier[0]) if earlier else Recorder.create(workspace, "solve", "toy", job=job) as run:
    checkpoint = run.folder / "checkpoint.safetensors"
    for state_id in range(int(checkpoint.read_text()) if checkpoint.exists() else 0, len(PATHS)):
        if state_id == len(PATHS) - 1:
            run._write_status("running")
            print("at the gate")
            while Path(os.environ["FAKE_GATES"], "shut").exists():
                time.sleep(0.02)
        path = PATHS[state_id]
        line = f"{state_id},{path},{len(path.split('.')) if path else 0},0.1,own"
        run.append("solutions.csv", line, header="initial_state_id,path,length,seconds,origin")
        checkpoint.write_text(str(state_id + 1))
        run.progress(state_id + 1, len(PATHS), f"{state_id + 1} solved")
    checkpoint.unlink()
