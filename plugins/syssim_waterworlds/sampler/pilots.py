"""Short chains that measure the modes' shapes and masses, and so where the borders between them belong."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from syssim.arrays import Floats
from syssim_waterworlds.kernels.posterior import log_shares
from syssim_waterworlds.likelihood.posterior import Posterior
from syssim_waterworlds.sampler.chains import REWARM, WARMUP, Job, Stretch, join, run_chain, weigh_mode
from syssim_waterworlds.sampler.modes import CROWD, Mapper, Mode, halves, merge, shapes_of

_DRAWS, _MOST_MODES, _REACH = 250, 7, 10.0
"""A pilot's draws; and the most modes that get one, within so much of the largest ln mass."""
_CROWD_DRAWS, _CROWD_REACH = 150, 6.0
"""Among many modes, pilots of so many draws run again for those within so much of the largest ln mass."""
_ROUGH_STEPS, _ROUGH_REACH = 24, 2.5
"""A nearly normal mode takes 15 steps a draw. One that takes more than this is cut in two, if it is so heavy."""


def weigh(posterior: Posterior, modes: Sequence[Mode], task: tuple[Any, ...]) -> tuple[float, Floats]:
    """Call `weigh_mode` for a mapper."""
    return weigh_mode(posterior, modes, *task)


def choose_starts(modes: Sequence[Mode], position: int, visited: Floats, count: int, generator: Any) -> Floats:
    """Pick some earlier draws that lie well inside one mode."""
    inside = visited[np.argsort(-log_shares(visited, shapes_of(modes), position))[: _CROWD_DRAWS // 2]]
    return generator.choice(inside, count, replace=False)


@dataclasses.dataclass
class _Pilots:
    """Runs rounds of pilot chains, and keeps all their draws."""

    posterior: Posterior
    seed: Sequence[int]
    mapper: Mapper
    stretches: list[Stretch] = dataclasses.field(default_factory=list)

    @property
    def visited(self) -> Floats:
        return join(self.stretches).draws

    def run(
        self, modes: Sequence[Mode], starts: Sequence[tuple[int, Floats]], warmup: int, draws: int
    ) -> tuple[list[Mode], dict[int, Stretch]]:
        """Run a chain from each start, in the mode of that position. Return the modes as measured, and their draws."""
        done, chains = len(self.stretches), collections.defaultdict(list)
        jobs = [
            Job(modes, n, modes[n], start, warmup, draws, (*self.seed, 1, done + number))
            for number, (n, start) in enumerate(starts)
        ]
        for job, stretch in zip(jobs, self.mapper(functools.partial(run_chain, self.posterior), jobs), strict=True):
            chains[job.position].append(stretch)
            self.stretches.append(stretch)
        tasks = [(n, own, (*self.seed, 5, done + n)) for n, own in chains.items()]
        masses = self.mapper(functools.partial(weigh, self.posterior, modes), tasks)
        measured, joined = list(modes), {n: join(own) for n, own in chains.items()}
        for (n, stretch), (log_mass, _) in zip(joined.items(), masses, strict=True):
            measured[n] = dataclasses.replace(modes[n].reshaped(stretch.draws), log_mass=log_mass)
        return measured, joined

    def repeat(self, modes: Sequence[Mode], positions: Sequence[int]) -> tuple[list[Mode], dict[int, Stretch]]:
        """Run two chains in each of some modes, from earlier draws."""
        generator, visited = np.random.default_rng([*self.seed, 8, len(self.stretches)]), self.visited
        starts = [(n, start) for n in positions for start in choose_starts(modes, n, visited, 2, generator)]
        return self.run(modes, starts, REWARM, _CROWD_DRAWS)


def run_pilots(
    posterior: Posterior, found: list[Mode], choice: str, seed: Sequence[int], mapper: Mapper
) -> tuple[list[Mode], list[Mode], Floats]:
    """Give the likely modes short chains. Return those modes, heaviest first; the others; and all the draws.

    The first borders rest on the curvature at the peaks. Among many modes they can shut a chain out of much of its
    own, so a second round runs within the borders that the first has measured. If the `choice` is to pool the modes,
    those that prove far from normal are then cut in two, since each half mixes several times faster than the whole.
    """
    likely = [
        mode.paper or (rank < _MOST_MODES and mode.log_mass > found[0].log_mass - _REACH)
        for rank, mode in enumerate(found)
    ]
    modes, pilots = list(itertools.compress(found, likely)), _Pilots(posterior, seed, mapper)
    others = [mode for mode, piloted in zip(found, likely, strict=True) if not piloted]
    crowded = len(modes) >= CROWD and choice != "paper"
    peaks = [(n, mode.peak) for n, mode in enumerate(modes)]
    modes = merge(pilots.run(modes, peaks, WARMUP, _CROWD_DRAWS if crowded else _DRAWS)[0])
    if not crowded:
        return modes, others, pilots.visited

    modes, chains = pilots.repeat(
        modes, [n for n, m in enumerate(modes) if m.log_mass > modes[0].log_mass - _CROWD_REACH]
    )
    least = max(mode.log_mass for mode in modes) - _ROUGH_REACH
    rough = [n for n, own in chains.items() if own.steps.mean() > _ROUGH_STEPS and modes[n].log_mass > least]
    if choice != "pooled" or not rough:
        return merge(modes), others, pilots.visited
    cut = [half for n in rough for half in halves(modes[n], chains[n].draws)]
    modes = pilots.repeat([*cut, *merge(mode for n, mode in enumerate(modes) if n not in rough)], range(len(cut)))[0]
    return sorted(modes, key=lambda mode: -mode.log_mass), others, pilots.visited
