import pkgutil
import sys
import time

import numba
import pytest

from commands import waiting
from commands.progress import showing_progress
from commands.waiting import COMPILING, INDEXING, REASONS, current_reason, explaining_waits
from state import runs


@pytest.fixture
def until_said(monkeypatch, capsys):
    """Waits, on a quick clock, until standard error has a line that begins with the text."""
    for name, value in {"SECONDS_BETWEEN_LOOKS": 0.002, "SHORTEST_PAUSE": 0.02, "LONGEST_PAUSE": 0.02}.items():
        monkeypatch.setattr(waiting, name, value)

    def wait(text):
        deadline = time.monotonic() + 20
        while not any(line.startswith(text) for line in capsys.readouterr().err.splitlines()):
            assert time.monotonic() < deadline, f"{text!r} was never said"
            time.sleep(0.005)

    return wait


def test_every_reason_of_ours_names_code_that_exists():
    for name in REASONS:
        if name.partition(".")[0] in waiting.OWN_PACKAGES:
            function = pkgutil.resolve_name(name)
            assert f"{function.__module__}.{function.__qualname__}" == name


def test_a_long_wait_is_explained_and_then_timed(until_said, workspace, monkeypatch):
    monkeypatch.setattr(runs, "run_folders", lambda _: until_said(f"{INDEXING}…") or until_said(f"{INDEXING}… ") or [])
    with explaining_waits():
        assert runs.list_runs(workspace) == []


def test_any_other_silence_shows_the_innermost_progress(until_said):
    with explaining_waits(), showing_progress("campaign") as outer:
        outer.progress(0, 4)
        outer.progress(1, 4, "total 9")
        with showing_progress("train"):
            until_said("train: working")
        until_said(" 25%")


def test_an_import_is_named_by_its_outermost_library(tmp_path, monkeypatch):
    (tmp_path / "outer_library.py").write_text("from inner_library import REASON")
    (tmp_path / "inner_library.py").write_text("from commands import waiting; REASON = waiting.current_reason()")
    monkeypatch.syspath_prepend(tmp_path)
    assert __import__("outer_library").REASON == "Loading outer_library"
    del sys.modules["outer_library"], sys.modules["inner_library"]
    assert current_reason() is None


def test_compiling_is_recognised():
    reasons = []

    def stub():
        pass

    numba.extending.overload(stub)(lambda: reasons.append(current_reason()) or (lambda: None))
    numba.njit(lambda: stub())()
    assert set(reasons) == {COMPILING}
