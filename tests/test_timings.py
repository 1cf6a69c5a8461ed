import sys

import pytest

from benchmarks.shell import watch
from benchmarks.timings.commands import CASES
from commands.main import COMMANDS, load_command


def test_every_command_is_timed():
    groups = {name: getattr(load_command(name), "commands", [""]) for name in COMMANDS}
    assert set(CASES) == {f"{name} {word}".strip() for name, words in groups.items() for word in words}
    assert [name for name, case in CASES.items() if not case.line.startswith(name)] == []


def test_the_longest_silence_is_between_lines_of_either_stream():
    script = "import sys, time; time.sleep(0.1); print('a', file=sys.stderr); time.sleep(0.1); print('b' * 10**6)"
    timing = watch([sys.executable, "-c", script])
    assert len(timing.output) == 10**6 + 1
    assert 0.1 <= timing.silence < timing.seconds
    with pytest.raises(RuntimeError, match="code 1:\nno"):
        watch([sys.executable, "-c", "raise SystemExit('no')"])
