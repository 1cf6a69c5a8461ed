import json
import os
import socket
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from commands.main import app
from state.documents import write_document
from state.workspace import SETTINGS_FILE, Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("RL_")]:
            patch.delenv(name)
        patch.setenv("RL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Fails any test that looks up or connects to another host."""

    def check(host):
        if host not in ("127.0.0.1", "::1", "localhost", None):
            pytest.fail(f"a test tried to reach {host}")

    connect, getaddrinfo = socket.socket.connect, socket.getaddrinfo

    def guarded_connect(self, address):
        if isinstance(address, tuple):
            check(address[0])
        return connect(self, address)

    def guarded_getaddrinfo(host, *args, **kwargs):
        check(host)
        return getaddrinfo(host, *args, **kwargs)

    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    monkeypatch.setattr(socket, "getaddrinfo", guarded_getaddrinfo)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public competition data is not here")
    return SHARED_DATA


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty workspace, which is also the current folder."""
    root = tmp_path / "workspace"
    write_document(root / SETTINGS_FILE, {})
    monkeypatch.chdir(root)
    return Workspace.open(root)


@pytest.fixture
def rl():
    """Runs `rl` in this process and checks the exit code. With `--json` returns the value, else the result."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code in (code if isinstance(code, tuple) else [code]), result.output
        return json.loads(result.stdout) if "--json" in arguments else result

    return run
