"""From small solutions to rules: solve, extract the shared structure, propose, verify."""

from dataclasses import dataclass

import numpy as np

from pipelines.cycles.annealing import anneal
from pipelines.cycles.proposals import screen, valid_layers
from pipelines.cycles.rules import Form, Layer, Rule, expression
from pipelines.cycles.settings import DecomposeSettings, DiscoverSettings
from pipelines.cycles.structure import Example, score_clocks, score_lines
from pipelines.cycles.torus import follow
from pipelines.cycles.verifier import find_fault
from pipelines.reporting import SILENT, Reporter

EXAMPLE_SIZES = (3, 4, 5, 6)
FORMS_KEPT = 3
MOST_LAYERS = 3
SCREENED_SIZES = 8


@dataclass(frozen=True)
class Finding:
    """A rule that the verifier accepted for each of `sizes`. That is evidence for larger m, and no proof."""

    rule: Rule
    sizes: range


@dataclass(frozen=True)
class Discovery:
    clocks: dict[Form, float]
    lines: dict[Form, float]
    findings: dict[str, Finding | None]
    """For `odd` and for `even` m."""

    def source(self) -> str:
        """The rules as a Python module."""
        return "\n\n\n".join(
            f"# Verified, not proved: holds for every {name} m from {found.sizes[0]} to {found.sizes[-1]}.\n"
            + found.rule.source(name)
            if found
            else f"# No rule was found for {name} m."
            for name, found in self.findings.items()
        )


def discover(settings: DiscoverSettings, reporter: Reporter = SILENT) -> Discovery:
    rng = np.random.default_rng(settings.seed)
    solved = [(m, anneal(m, DecomposeSettings(), rng)) for m in EXAMPLE_SIZES for _ in range(settings.examples)]
    examples = [Example(m, orders) for m, orders in solved if orders is not None]
    reporter.log(f"Annealed {len(examples)} decompositions for m = {EXAMPLE_SIZES[0]} to {EXAMPLE_SIZES[-1]}.")

    clocks = score_clocks(examples, settings.coefficient)
    clock, runner_up, *_ = clocks
    reporter.log(
        f"Of {len(clocks)} forms, {expression(clock)} counts the steps {clocks[clock]:.0%} of the time; "
        f"the next best does {clocks[runner_up]:.0%}."
    )
    lines = score_lines(examples, clock, settings.coefficient)
    reporter.log("Bits shared along lines: " + "; ".join(f"{expression(f)} {bits:.3f}" for f, bits in lines.items()))

    # Sorted, so that chance in the ranking does not decide between equally simple rules.
    layers = valid_layers(sorted(list(lines)[:FORMS_KEPT]))
    reporter.log(f"The best {FORMS_KEPT} of those allow {len(layers)} layers.")
    families = {"odd": range(3, settings.up_to + 1, 2), "even": range(4, settings.up_to + 1, 2)}
    findings = {name: _simplest_survivor(clock, layers, sizes, reporter) for name, sizes in families.items()}
    return Discovery(clocks, lines, findings)


def _simplest_survivor(clock: Form, layers: list[Layer], sizes: range, reporter: Reporter) -> Finding | None:
    """The fewest layers first, then the fewest branches."""
    for depth in range(1, MOST_LAYERS + 1):
        small = sizes[:SCREENED_SIZES]
        rules = screen(clock, layers, depth, small)
        reporter.log(
            f"Depth {depth}: {len(rules):,} of {len(layers) ** depth:,} rules hold for m = {small[0]}, {small[1]} … "
            f"{small[-1]}."
        )
        for rule in rules:
            if all(_holds(rule, m, sizes[-1], reporter) for m in sizes):
                return Finding(rule, sizes)
    return None


def _holds(rule: Rule, m: int, last: int, reporter: Reporter) -> bool:
    reporter.progress(m**4, last**4, f"verifying m={m}")
    return find_fault(m, follow(m, rule.orders(m))) is None
