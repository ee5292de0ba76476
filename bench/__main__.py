"""Time or profile the public calls and commands. Each module in bench/suites lists its `CASES`."""

import argparse
import contextlib
import cProfile
import importlib
import io
import pkgutil
import pstats

from bench import suites
from bench.harness import Case, Command, print_rows, seconds, yardstick
from syssim.cli import main as command_line


def measure(case: Case) -> list[object]:
    job = case.prepare()
    before = yardstick()
    (taken,) = seconds(job, repeats=1 if case.long else case.repeats, warm=not case.long)
    cost = taken / ((before + yardstick()) / 2)
    verdict = None if case.target is None else f"{case.target:g}{' MISSED' * (cost > case.target)}"
    return [case.name, taken, cost, verdict, case.baseline and case.baseline / cost]


def profile(case: Case) -> None:
    """Print where the calling thread's time goes. Numba kernels appear under their own names."""
    job = case.prepare()
    repeats = 1 if case.long or isinstance(job, Command) else case.repeats
    if repeats > 1:
        job(0)
    with cProfile.Profile() as profiler, contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
        for number in range(1, repeats + 1):
            command_line(job.arguments(number)) if isinstance(job, Command) else job(number)
    print(f"{case.name}, {repeats} calls")
    pstats.Stats(profiler).strip_dirs().sort_stats("tottime").print_stats(25)


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases whose names hold this text")
    parser.add_argument("--long", action="store_true", help="also time cold starts and fits that take minutes")
    parser.add_argument("--profile", action="store_true", help="profile the cases in place of timing them")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"no suite {min(unknown)!r}; choose from {', '.join(names)}")
    print(f"One yardstick is {yardstick():.4f} s.")
    for name in options.suites or names:
        suite = importlib.import_module(f"bench.suites.{name}")
        cases = [case for case in suite.CASES if options.only in case.name and (options.long or not case.long)]
        if options.profile:
            for case in cases:
                profile(case)
        elif cases:
            print_rows([name, "seconds", "yardsticks", "target", "speed-up"], map(measure, cases))
            if not options.only and hasattr(suite, "report"):
                suite.report()


main()
