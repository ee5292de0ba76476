"""Time or profile the public calls and commands. Each module in bench/suites lists its `CASES`."""

import argparse
import contextlib
import cProfile
import dataclasses
import importlib
import io
import itertools
import pkgutil
import pstats
from concurrent.futures import Future, ThreadPoolExecutor
from unittest import mock

from bench import suites
from bench.harness import NUMBERS, Case, Command, Job, print_rows, run_python, seconds, yardstick
from syssim.cli import main as command_line


def from_cold(suite: str, position: int, case: Case) -> Case:
    """Return a case's first run on a new install: a new process and no compiled kernels.

    A call's time then holds its imports and the making of its input.
    """

    def prepare() -> Job:
        if isinstance(job := case.prepare(), Command):
            return dataclasses.replace(job, cold=True)
        code = f"from bench.suites.{suite} import CASES; CASES[{position}].prepare()(1)"
        return lambda _: run_python("-c", code, cold=True)

    return Case(case.name, prepare, long=True)


def measure(case: Case) -> list[object]:
    job = case.prepare()
    before = yardstick()
    (taken,) = seconds(job, repeats=1 if case.long else case.repeats, warm=not case.long)
    cost = taken / ((before + yardstick()) / 2)
    verdict = None if case.target is None else f"{case.target:g}{' MISSED' * (cost > case.target)}"
    return [case.name, taken, cost, verdict, case.baseline and case.baseline / cost]


def run_at_once(_: ThreadPoolExecutor, function, /, *arguments, **keywords) -> Future:
    """Stand in for a pool's `submit`, since the profiler follows only one thread."""
    future: Future = Future()
    future.set_result(function(*arguments, **keywords))
    return future


def profile(case: Case) -> None:
    """Print where the time goes. Numba kernels appear under their own names."""
    job = case.prepare()
    repeats = 1 if case.long or isinstance(job, Command) else case.repeats
    if repeats > 1:
        job(next(NUMBERS))
    with (
        mock.patch.object(ThreadPoolExecutor, "submit", run_at_once),
        cProfile.Profile() as profiler,
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.suppress(SystemExit),
    ):
        for number in itertools.islice(NUMBERS, repeats):
            command_line(job.arguments(number)) if isinstance(job, Command) else job(number)
    print(f"{case.name}, {repeats} calls")
    pstats.Stats(profiler).strip_dirs().sort_stats("tottime").print_stats(25)


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases whose names hold this text")
    parser.add_argument("--long", action="store_true", help="also time the cases that take minutes")
    parser.add_argument("--cold", action="store_true", help="also time each case in a new process with no kernel cache")
    parser.add_argument("--profile", action="store_true", help="profile the cases in place of timing them")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"no suite {min(unknown)!r}; choose from {', '.join(names)}")
    print(f"One yardstick is {yardstick():.4f} s.")
    for name in options.suites or names:
        suite = importlib.import_module(f"bench.suites.{name}")
        cases = {
            position: case
            for position, case in enumerate(suite.CASES)
            if options.only in case.name and (options.long or not case.long)
        }
        if options.profile:
            for case in cases.values():
                profile(case)
        elif cases:
            header = ["seconds", "yardsticks", "target", "speed-up"]
            print_rows([name, *header], map(measure, cases.values()))
            if not options.only and hasattr(suite, "report"):
                suite.report()
            if options.cold:
                rows = (measure(from_cold(name, *item))[:3] for item in cases.items())
                print_rows([f"{name}, from a cold start", *header[:2]], rows)


main()
