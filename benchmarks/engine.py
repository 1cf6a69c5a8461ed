"""The search engine with the shipped 3×3×3 model: against a bare matrix product, across widths, and from the shell.

python -m benchmarks.engine
"""

import json
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import torch

from benchmarks.shell import shell
from pipelines.cayley.builtin import cube3, scrambled
from pipelines.cayley.integer_network import IntegerScorer
from pipelines.cayley.model import Model, shipped_model
from pipelines.cayley.settings import SearchSettings
from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Task


def product_seconds(model: Model) -> float:
    """For one state, through oneDNN on all cores, at whichever number of rows suits it best."""
    weights = [torch.ones(matrix.shape, dtype=torch.int8).T for matrix in (*model.layers, model.head[:-1])]

    def seconds(rows: int) -> float:
        inputs = torch.ones((rows, model.hidden), dtype=torch.int8)
        return min(timeit.repeat(lambda: [torch._int_mm(inputs, w) for w in weights], number=10, repeat=5)) / 10 / rows

    return min(map(seconds, (256, 1024, 4096, 16384)))


def search_seconds(model: Model) -> float:
    """For one expanded state, over whole searches on all cores."""
    solver = Solver(cube3(), IntegerScorer(model), SearchSettings(device="cpu"))
    solver.warm_up()
    tasks = [Task(*item) for item in scrambled(cube3(), 40, np.random.default_rng(1)).states.items()]
    started = time.perf_counter()
    expanded = sum(result.expanded for result in solver.solve_all(tasks))
    return (time.perf_counter() - started) / expanded


def main() -> None:
    model = Model.load(shipped_model(cube3()) or Path(), cube3())
    product, search = product_seconds(model), search_seconds(model)
    print(f"bare product {product * 1e9:.0f} ns a state, search {search * 1e9:.0f} ns: {search / product:.2f} times")
    with tempfile.TemporaryDirectory() as folder:
        print(f"rl demo: {shell('demo', folder)[1]:.2f} s")
        solve = ["solve", "demo-cube", "--workspace", folder, "--json", "--ids", "0"]
        print(f"rl --help: {min(shell('--help')[1] for _ in range(3)):.2f} s")
        print(f"rl solve, one state: {min(shell(*solve)[1] for _ in range(3)):.2f} s")
        for power in (16, 18, 20, 22):
            output, _, peak = shell(*solve, "--width", f"2^{power}")
            result = json.loads(output)
            each = result["search_seconds"] / result["expanded"] * 1e9
            print(f"width 2^{power}: {result['search_seconds']:.2f} s, {each:.0f} ns a state, {peak / 2**30:.2f} GB")


if __name__ == "__main__":
    main()
