"""Sample every mode that matters until the chains agree.

Chains seldom cross between modes, so the density is split smoothly into one part per mode. Each part
is sampled and weighed by itself. Each chain of the pooled result mixes the parts by its own
estimate of their masses, so a poor estimate shows in R-hat.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import special

from syssim.errors import InputError, check_integer, unknown_name
from syssim.kernels.streams import Floats
from syssim.lazy import import_with_arviz
from syssim.storage.runs import Arrays
from syssim_waterworlds.chains import Job, Stretch, join, run_chain, weigh_mode
from syssim_waterworlds.grids import FLUXES
from syssim_waterworlds.kernels.posterior import log_shares
from syssim_waterworlds.mixtures import MixtureModel
from syssim_waterworlds.modes import Mapper, Mode, find_modes, merge, pack_modes, shapes_of
from syssim_waterworlds.posterior import Posterior

MODES = ("pooled", "dominant", "paper")
MAX_R_HAT, MIN_ESS = 1.01, 500
LEAST_WEIGHT = 0.005
"""Modes with less of the mass than this are reported, but not pooled."""
WARMUP = 100
_PILOT_DRAWS, _MOST_PILOTS, _PILOT_REACH = 250, 6, 10.0


@dataclasses.dataclass(frozen=True)
class Settings:
    """How to fit.

    Attributes
    ----------
    mode
        ``pooled``: every mode, by its mass. ``dominant``: the heaviest alone. ``paper``: the one
        that the published medians lie in.
    flux
        As for `Posterior`.
    chains, draws, max_draws
        Each chain makes `draws`, and then more until R-hat < 1.01 and ESS > 500, up to `max_draws`.
    starts
        The number of climbs in the search for modes.
    """

    mode: str = "pooled"
    flux: str = "period"
    chains: int = 4
    draws: int = 600
    max_draws: int = 10_000
    starts: int = 24

    def __post_init__(self) -> None:
        for name, accepted in (("mode", MODES), ("flux", FLUXES)):
            if getattr(self, name) not in accepted:
                raise unknown_name(name, getattr(self, name), accepted)
        limits = {"chains": (2, 64), "draws": (50, 100_000), "max_draws": (50, 100_000), "starts": (0, 1000)}
        for name, (low, high) in limits.items():
            object.__setattr__(self, name, check_integer(name, getattr(self, name), low, high))

    def check(self, model: MixtureModel) -> None:
        """Refuse a model that these settings do not suit."""
        if self.mode == "paper" and not model.is_published:
            raise InputError(f"Model {model.name} is not in the paper; choose the mode 'pooled' or 'dominant'.")


def choose_settings(**given: object) -> Settings:
    """Return `Settings`, naming a keyword that is not one of them."""
    accepted = [field.name for field in dataclasses.fields(Settings)]
    for name in given.keys() - accepted:
        raise unknown_name("fit setting", name, accepted)
    return Settings(**given)  # type: ignore[arg-type]


def diagnose(posterior: Posterior, chains: Floats) -> pd.DataFrame:
    """Return the rank-normalised R-hat and the bulk ESS of each reported parameter."""
    arviz = import_with_arviz("arviz")

    table = posterior.parameters.report(chains.reshape(-1, chains.shape[-1]))
    columns = {name: table[name].to_numpy().reshape(chains.shape[:2]) for name in table}
    rows = {name: (float(arviz.rhat(values)), float(arviz.ess(values))) for name, values in columns.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["r_hat", "ess"])


def is_converged(r_hat: Floats, ess: Floats) -> bool:
    """Say whether every parameter meets the paper's two criteria."""
    return bool(np.all(r_hat < MAX_R_HAT) and np.all(ess > MIN_ESS))


def _pilot(
    posterior: Posterior, run: Callable[[Job], Stretch], found: list[Mode], seed: Sequence[int], mapper: Mapper
) -> tuple[list[Mode], list[Mode], Floats]:
    """Give the likely modes a short chain each. Return them, the others, and all the draws."""
    likely = [
        mode.paper or (rank < _MOST_PILOTS and mode.log_mass > found[0].log_mass - _PILOT_REACH)
        for rank, mode in enumerate(found)
    ]
    modes = list(itertools.compress(found, likely))
    jobs = [Job(modes, n, mode, mode.peak, WARMUP, _PILOT_DRAWS, (*seed, 1, n)) for n, mode in enumerate(modes)]
    stretches = list(mapper(run, jobs))
    measured = (
        dataclasses.replace(
            modes[n].reshaped(stretch.draws), log_mass=weigh_mode(posterior, modes, n, [stretch], (*seed, 5, n))[0]
        )
        for n, stretch in enumerate(stretches)
    )
    others = [mode for mode, piloted in zip(found, likely, strict=True) if not piloted]
    return merge(measured), others, join(stretches).draws


def _wanted(modes: Sequence[Mode], choice: str) -> list[int]:
    if choice == "pooled":
        return np.flatnonzero(special.softmax([mode.log_mass for mode in modes]) >= LEAST_WEIGHT).tolist()
    return [[mode.paper for mode in modes].index(True) if choice == "paper" else 0]


def _pool(parts: list[list[Stretch]], weights: Floats, positions: list[int], seed: Sequence[int]) -> Arrays:
    """Mix each chain's draws from the modes, keeping their order. `parts` and `weights` are by mode and chain."""
    generator = np.random.default_rng([*seed, 3])
    length = int((np.array([[len(part[0].draws)] for part in parts]) / weights.clip(1e-9)).min())
    shape = (weights.shape[1], length)
    pooled = {"draws": np.empty((*shape, parts[0][0].draws.shape[1])), "diverging": np.empty(shape, bool)}
    pooled["mode"] = np.empty(shape, np.int64)
    for chain, shares in enumerate(weights.T):
        labels = generator.permutation(np.searchsorted(np.cumsum(shares)[:-1], (np.arange(length) + 0.5) / length))
        pooled["mode"][chain] = np.take(positions, labels)
        for label, part in enumerate(parts):
            rows = np.linspace(0, len(part[chain].draws) - 1, np.count_nonzero(labels == label)).astype(int)
            pooled["draws"][chain, labels == label] = part[chain].draws[rows]
            pooled["diverging"][chain, labels == label] = part[chain].diverging[rows]
    return pooled


def sample_posterior(
    posterior: Posterior,
    settings: Settings,
    seed: Sequence[int],
    mapper: Mapper = map,
    notify: Callable[[str], None] = lambda _: None,
) -> Arrays:
    """Return ``draws`` by chain with their ``mode`` and ``diverging``, ``r_hat``, ``ess`` and the packed modes.

    The result depends on `seed` alone, not on where `mapper` runs its tasks.
    """
    run = functools.partial(run_chain, posterior)
    notify("searching for modes")
    found = find_modes(posterior, [*seed, 0], settings.starts, mapper)
    notify("weighing modes")
    modes, others, visited = _pilot(posterior, run, found, seed, mapper)
    positions, chains = _wanted(modes, settings.mode), range(settings.chains)
    frames = [modes[position] for position in positions]
    log_masses, by_chain = np.array([frame.log_mass for frame in frames]), np.empty((len(frames), len(chains)))
    shapes, generator = shapes_of(modes), np.random.default_rng([*seed, 4])
    starts = []
    for position in positions:
        inside = visited[np.argsort(-log_shares(visited, shapes, position))[: _PILOT_DRAWS // 2]]
        starts.append(generator.choice(inside, settings.chains, replace=False))
    parts: list[list[Stretch]] = [[] for _ in positions]
    goal = min(settings.draws, settings.max_draws)
    for turn in itertools.count():
        notify(f"{goal:,} draws per chain")
        shares = special.softmax(log_masses) ** 0.8  # Light modes are the more ragged, so they get a little extra.
        needs = [
            math.ceil(goal * w) - (len(part[0].draws) if part else 0) for w, part in zip(shares, parts, strict=True)
        ]
        active = [n for n, need in enumerate(needs) if need > 0]
        jobs = [
            Job(modes, positions[n], frames[n], starts[n][c], WARMUP, max(needs[n], WARMUP), (*seed, 2, turn, n, c))
            for n in active
            for c in chains
        ]
        stretches = iter(list(mapper(run, jobs)))
        for n in active:
            new = list(itertools.islice(stretches, settings.chains))
            parts[n] = [join(pair) for pair in zip(parts[n], new, strict=True)] if parts[n] else new
            frames[n] = modes[positions[n]].reshaped(join(parts[n]).draws)
            starts[n] = np.array([stretch.draws[-1] for stretch in new])
            log_masses[n], by_chain[n] = weigh_mode(posterior, modes, positions[n], parts[n], (*seed, 6, turn, n))
        pooled = _pool(parts, special.softmax(by_chain, axis=0), positions, seed)
        r_hat, ess = diagnose(posterior, pooled["draws"]).to_numpy().T
        if is_converged(r_hat, ess) or goal >= settings.max_draws:
            break
        # R-hat − 1 and 1/ESS both fall in proportion to the draws.
        shortfall = np.nan_to_num(max(1.2 * MIN_ESS / ess.min(), (r_hat.max() - 1) / (0.7 * (MAX_R_HAT - 1))), nan=3)
        goal = min(int(goal * np.clip(shortfall, 1.5, 3)), settings.max_draws)
    final = list(modes)
    for position, frame, log_mass in zip(positions, frames, log_masses, strict=True):
        final[position] = dataclasses.replace(frame, log_mass=log_mass)
    return pooled | {"r_hat": r_hat, "ess": ess} | pack_modes([*final, *others])
