import pytest

from pipelines import machine
from pipelines.errors import InputError


@pytest.fixture
def container(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "CONTROL_GROUP", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)

    def limit(cpu, memory):
        (tmp_path / "cpu.max").write_text(f"{cpu} 100000\n")
        (tmp_path / "memory.max").write_text(f"{memory}\n")
        (tmp_path / "memory.stat").write_text("anon 1000\nfile 3000\n")

    return limit


def test_a_containers_limits_count(container):
    container(cpu=250_000, memory=5000)
    assert (machine.core_count(), machine.total_memory(), machine.free_memory()) == (3, 5000, 4000)
    with pytest.raises(InputError, match="a table would need"):
        machine.require_memory(4001, "a table")


def test_a_container_without_limits_has_the_machine(container):
    whole = machine.total_memory()
    container(cpu="max", memory="max")
    assert (machine.core_count(), machine.total_memory()) == (64, whole)
