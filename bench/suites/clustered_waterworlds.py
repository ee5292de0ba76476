"""Clustered systems with compositions."""

import syssim
from bench.harness import Case, command_case, print_rows, seconds
from bench.suites.engine import evaluation
from syssim_waterworlds.clustered import PRESETS, compositions

NAME = "clustered-waterworlds"

CASES = [
    Case(f"evaluation of {NAME}", lambda: evaluation(NAME), repeats=40),
    Case(f"evaluation of {NAME}, 1,000 stars", lambda: evaluation(NAME, stars=1000), repeats=40),
    Case("simulate and compositions", lambda: lambda seed: compositions([syssim.simulate(NAME, seed=seed)])),
    command_case(f"fit {NAME} --out {{out}}", 8400, long=True),
]


def report() -> None:
    names = [name for name, _ in PRESETS.values()]
    base, *times = seconds(evaluation(), *map(evaluation, names), repeats=40)
    rows = ((name, taken / base, "≤ 2.5") for name, taken in zip(names, times, strict=True))
    print_rows(["evaluation", "over color-fraction", "target"], rows)
