"""Run nutpie on one mode's part of the posterior, and measure that part's mass."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from syssim.arrays import Floats
from syssim.inference import bridge_log_mass
from syssim_waterworlds.kernels.posterior import log_shares, whitened_density
from syssim_waterworlds.likelihood.posterior import Posterior
from syssim_waterworlds.sampler.modes import Mode, shapes_of

WARMUP, REWARM = 100, 50
"""The warm-up of a chain; and of one that starts from a draw, in a frame that earlier draws have measured."""
_PROPOSALS, _BLOCK = 800, 25


class Job(NamedTuple):
    """A stretch of one chain in ``modes[position]``. `frame` gives the centre and scale for its steps."""

    modes: Sequence[Mode]
    position: int
    frame: Mode
    start: Floats
    warmup: int
    draws: int
    seed: Sequence[int]


class Stretch(NamedTuple):
    """Draws of the free parameters, with the density of the mode's part at each, and the steps that led to it."""

    draws: Floats
    diverging: np.ndarray
    log_density: Floats
    steps: Floats


def run_chain(posterior: Posterior, job: Job) -> Stretch:
    """Warm up and draw, on one thread."""
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    size, generator = len(posterior), np.random.default_rng(job.seed)
    centre, root, shapes = job.frame.centre, job.frame.root, shapes_of(job.modes)
    arguments = (centre, root, shapes, job.position, *posterior.arguments)

    def density(white: Floats) -> tuple[float, Floats]:
        gradient = np.empty(size)
        return whitened_density(white, *arguments, gradient), gradient

    def keep(white: Floats) -> dict[str, Any]:
        return {"white": white.copy()}

    start = np.linalg.solve(root, job.start - centre)
    compiled = from_pyfunc(
        size,
        lambda: density,
        lambda *_: keep,
        [np.dtype("float64")],
        [(size,)],
        ["white"],
        make_initial_point_fn=lambda _: start.copy(),
    )
    trace = nutpie.sample(
        compiled,
        draws=job.draws,
        tune=job.warmup,
        chains=1,
        cores=1,
        seed=int(generator.integers(2**63)),
        save_warmup=False,
        progress_bar=False,
        maxdepth=6,
        target_accept=0.7,  # The period breaks are kinks, across which shorter steps gain little.
    )
    draws, statistics = centre + trace.posterior["white"].to_numpy()[0] @ root.T, trace.sample_stats
    if len(draws) < job.draws:  # nutpie catches Ctrl-C, and returns what it has.
        raise KeyboardInterrupt
    return Stretch(draws, *(statistics[name].to_numpy()[0] for name in ("diverging", "logp", "n_steps")))


def join(stretches: Sequence[Stretch]) -> Stretch:
    """Put stretches end to end."""
    return Stretch(*map(np.concatenate, zip(*stretches, strict=True)))


def weigh_mode(
    posterior: Posterior,
    modes: Sequence[Mode],
    position: int,
    stretches: Sequence[Stretch],
    seed: Sequence[int],
    proposals: int = 0,
) -> tuple[float, Floats]:
    """Return ln mass of one mode's part by bridge sampling: from all its chains, and from each.

    Alternate blocks of draws shape the proposal and test it. So it covers wherever the chains went,
    without being fitted to the draws that it is tested on. Each chain gets `proposals`, and at least 800.
    """
    tested = np.arange(len(stretches[0].draws)) // _BLOCK % 2 == 1
    shape = modes[position].reshaped(np.concatenate([stretch.draws[~tested] for stretch in stretches]))
    points = shape.propose(max(proposals, _PROPOSALS) * len(stretches), np.random.default_rng(seed))
    heights = posterior.heights(points) + log_shares(points, shapes_of(modes), position)
    proposed = heights - shape.log_proposal(points)
    drawn = [stretch.log_density[tested] - shape.log_proposal(stretch.draws[tested]) for stretch in stretches]
    by_chain = list(map(bridge_log_mass, drawn, np.split(proposed, len(drawn))))
    return bridge_log_mass(np.concatenate(drawn), proposed), np.array(by_chain)
