"""Timing in yardsticks, so that figures from different machines can be compared."""

import dataclasses
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

Job = Callable[[int], object]
"""The work to time. Its argument is new on every call, to serve as a seed."""

SCRATCH = tempfile.TemporaryDirectory(prefix="syssim-bench-")
NUMBERS = itertools.count(1000)


def yardstick() -> float:
    """Return the CPU seconds of 100 × 100,000 NumPy normals, best of five."""
    generator, buffer = np.random.default_rng(0), np.empty(100_000)

    def once() -> float:
        start = time.thread_time()
        for _ in range(100):
            generator.standard_normal(out=buffer)
        return time.thread_time() - start

    return min(once() for _ in range(5))


def seconds(*jobs: Job, repeats: int = 5, warm: bool = True) -> list[float]:
    """Return each job's median wall time. They take turns, so that a busy spell hits all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats + warm):
        for job, record in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job(next(NUMBERS))
            record.append(time.perf_counter() - start)
    return [statistics.median(record[warm:]) for record in times]


def scratch(name: object) -> Path:
    """Return a path that is deleted when the benchmark ends."""
    return Path(SCRATCH.name) / str(name)


def run_python(*arguments: str, cold: bool = False) -> str:
    """Return what a new Python process prints. With `cold`, its kernel cache starts empty."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment |= {"NUMBA_CACHE_DIR": str(scratch(f"cache-{next(NUMBERS)}"))} if cold else {}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"python {' '.join(arguments)} failed:\n{done.stderr}")
    return done.stdout


@dataclasses.dataclass(frozen=True)
class Command:
    """A job that runs the command line in a new process. ``{out}`` stands for a new path.

    With `cold`, the kernel cache starts empty.
    """

    line: str
    cold: bool = False

    def arguments(self, number: int) -> list[str]:
        return [word.format(out=scratch(number)) for word in self.line.split()]

    def __call__(self, number: int) -> None:
        run_python("-m", "syssim", *self.arguments(number), cold=self.cold)


def peak_megabytes(code: str) -> float:
    """Return the peak memory of a new Python process that runs some code. Linux only."""
    report = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    return int(run_python("-c", f"{code}\n{report}").split()[-1]) / 1024


@dataclasses.dataclass(frozen=True)
class Case:
    """One timed job. `prepare` does the untimed set-up and returns it.

    `target` is the most that it should take, and `baseline` what the program that it replaces
    takes, both in yardsticks. A `long` case is timed once, without a warm-up, and only on request.
    """

    name: str
    prepare: Callable[[], Job]
    target: float | None = None
    baseline: float | None = None
    repeats: int = 5
    long: bool = False


def command_case(line: str, target: float | None = None, *, cold: bool = False, long: bool = False) -> Case:
    """Return the case for a command line."""
    name = f"syssim {line.replace(SCRATCH.name + os.sep, '')}{' (cold cache)' * cold}"
    return Case(name, lambda: Command(line, cold), target, repeats=3, long=long or cold)


def print_rows(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a Markdown table as its rows arrive."""
    header = list(header)
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (
            ""
            if cell is None
            else f"{cell:,.0f}"
            if isinstance(cell, float) and cell >= 100
            else f"{cell:.3g}"
            if isinstance(cell, float)
            else str(cell)
            for cell in row
        )
        print(f"| {' | '.join(cells)} |", flush=True)
