import subprocess
import sys

SCRIPT = """
import sys
from commands.main import COMMANDS, load_command

for name in COMMANDS:
    load_command(name)
    heavy = {"torch", "numba", "jax", "google", "kagglesdk", "matplotlib"} & sys.modules.keys()
    assert not heavy, (name, heavy)
"""


def test_no_command_imports_a_heavy_library_before_it_needs_it():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
