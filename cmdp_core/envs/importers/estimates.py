"""The estimates behind a log's world. Contexts and steps share their data as far as it allows.

Contexts share through the learners' linear class, at the resolution that predicts held-out
episodes best. A step keeps the pooled estimate unless the log shows that steps differ.
"""

from typing import NamedTuple

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.importers.table import Entries
from cmdp_core.envs.importers.transitions import Transitions, numbered
from cmdp_core.mdp import fits

RESOLUTIONS = (1, 2, 3, 5, 9)
PSEUDO = 0.1  # samples of a pair's pooled estimate, towards which each basis function is drawn
_TRIAL_SAMPLES = 50_000  # with which the resolution is chosen
_ITERATIONS = 100  # of EM, which starts from the pooled estimate
_TRACE = 1e-12  # the weight of a guess, which counts only where nothing was observed
# What the pooled estimate may be worth at one step, in samples, unless all steps are alike.
_STRENGTHS = np.array([_TRACE, 1, 10, 100])
_EVIDENCE = 5.0  # the log-likelihood ratio past which steps differ


class Fit(NamedTuple):
    """The parts of a `FittedTable`."""

    pooled: Entries
    by_step: tuple[Entries, ...]
    steps: int
    functions: Ints  # [context, active]
    weights: Floats
    fitted_rewards: Floats  # of each sample
    notices: list[str]


def fit(samples: Transitions, pairs: int, vectors: Floats | None, n_contexts: int) -> Fit:
    """Fit over the contexts' `vectors` [context, d] or, without them, each context apart."""
    blend, notices = (np.arange(n_contexts)[:, None], np.ones((n_contexts, 1))), []
    if vectors is not None:
        basis, blend = _best_basis(samples, vectors)
        how = f"the class linear at resolution {basis.resolution or 1}"
        how = "estimates that are drawn towards their mean" if basis.form == "one-hot" else how
        notices.append(f"Contexts share their data, through {how}.")
    apart, pair, step = samples.context * (vectors is None), samples.pair, samples.step

    def estimate(some: Transitions, block: Ints, cell: Ints, size: int) -> tuple[Entries, Floats]:
        if vectors is None:
            return _frequencies(some, block * size + cell)
        return _blended(some, cell, size, *blend)[:2]

    pooled, rewards = estimate(samples, apart, pair, pairs)
    group = numbered(apart * pairs + pair)[1]
    residual = samples.reward - rewards
    spread = np.sqrt(np.bincount(group, residual**2) / np.bincount(group))[group]
    # Rewards count in bins of one standard deviation, whose edges miss the round numbers.
    levels = np.floor(residual / (spread + 1e-9 * np.ptp(samples.reward) + 1e-300) + 0.37)
    odds = [
        _step_odds(group, step, samples.next_state, ~samples.censored),
        _step_odds(group, step, (levels - levels.min()).astype(np.int64), group >= 0),
    ]
    differs = odds[0] + odds[1] > 0
    if not differs.any():
        return Fit(pooled, (), 1, *blend, rewards, notices)
    steps, cell = int(step.max()) + 2, (step * pairs + pair)[differs]
    own, own_rewards = estimate(samples.some(differs), apart[differs], cell, steps * pairs)
    codes, first = np.unique(apart[differs] * steps * pairs + cell, return_index=True)
    own_cell = own.pair if vectors is None else own.pair % (steps * pairs)
    sample = first[np.searchsorted(codes, own_cell)]
    by_step = [own._replace(probability=own.probability * one[differs][sample]) for one in odds]
    rewards[differs] += (own_rewards - rewards[differs]) * (odds[1] / (1 + odds[1]))[differs]
    notices.append(
        f"The log shows that steps differ, in {len(np.unique(group[differs])):,} of "
        f"{group.max() + 1:,} pairs. A step that it lacks gets the estimate of all steps together."
    )
    return Fit(pooled, tuple(by_step), steps, *blend, rewards, notices)


def _frequencies(samples: Transitions, cell: Ints) -> tuple[Entries, Floats]:
    """Return each cell's shares of next states and its mean reward, and that for each sample."""
    n_states = samples.next_state.max() + 1
    links, link = numbered(cell * n_states + samples.next_state)
    owner = numbered(links // n_states)[1]
    counts = np.maximum(np.bincount(link, ~samples.censored), _TRACE)
    index, least = owner[link], np.full(owner[-1] + 1, np.inf)
    np.minimum.at(least, index, samples.reward)  # from which equal rewards stay what they were
    excess = np.bincount(index, samples.reward - least[index])
    means, shares = least + excess / np.bincount(index), counts / np.bincount(owner, counts)[owner]
    return Entries(links // n_states, links % n_states, shares, means[owner]), means[index]


def _blended(
    samples: Transitions,
    cell: Ints,
    size: int,
    functions: Ints,
    weights: Floats,
    used: Flags | bool = True,
) -> tuple[Entries, Floats, Floats]:
    """Fit the linear class to the samples `used`, with a block of `size` cells for each function.

    Also return each sample's fitted reward, and the probability of its next state.
    """
    pooled, means = _frequencies(samples, cell)
    cells, first, owner = np.unique(pooled.pair, return_index=True, return_inverse=True)
    slot, n_states = np.arange(len(owner)) - first[owner], samples.next_state.max() + 1
    shape = int(functions.max()) + 1, len(cells), int(slot.max()) + 1
    limits.require("The log's fit", int(np.prod(shape)), limits.FITTED, "its features or states")
    links = pooled.pair * n_states + pooled.next_state
    link = np.searchsorted(links, cell * n_states + samples.next_state)
    rows = functions[samples.context] * len(cells) + owner[link, None]
    terms = weights[samples.context]
    theta = np.zeros(shape)
    theta[:, owner, slot] = pooled.probability
    flat, entries = theta.reshape(-1, shape[2]), rows * shape[2] + slot[link, None]
    counts = (~samples.censored & used).astype(float)
    fits.likeliest(entries, terms, counts, PSEUDO * flat, flat, _ITERATIONS)
    counts = np.broadcast_to(used, len(cell)).astype(float)
    eta = fits.ridge(rows, terms, counts, samples.reward - means, len(flat), strength=PSEUDO)
    fitted = Entries(
        (np.arange(shape[0])[:, None] * size + pooled.pair).ravel(),
        np.tile(pooled.next_state, shape[0]),
        theta[:, owner, slot].ravel(),
        (pooled.reward + eta.reshape(shape[:2])[:, owner]).ravel(),
    )
    probabilities = (terms * theta.flat[entries]).sum(axis=1)
    return fitted, means + (terms * eta[rows]).sum(axis=1), probabilities


def _best_basis(samples: Transitions, vectors: Floats) -> tuple[Basis, tuple[Ints, Floats]]:
    """Return the basis that best predicts every fourth episode, and each context's (b, w_b)."""
    # Four episodes at least, however long they are, so that one can be held out.
    stride = min(len(samples.row) // _TRIAL_SAMPLES + 1, samples.first.sum() // 4)
    trial = samples.some(samples.episode % max(stride, 1) == 0)
    held = trial.episode % 4 == 1
    scaled = 2 * (vectors - vectors.min(axis=0)) / np.maximum(np.ptp(vectors, axis=0), 1e-300) - 1
    widths = np.unique(_frequencies(samples, samples.pair)[0].pair, return_counts=True)[1]
    bases = [Basis.of_numbers(vectors.shape[1], resolution) for resolution in RESOLUTIONS]
    bases += [Basis("one-hot", len(vectors), 1)] * bool(len(vectors) < samples.episode.max() / 2)
    losses: list[float] = []
    for basis in bases:
        too_large = basis.functions * len(widths) * widths.max() > limits.FITTED / 4
        if losses and (too_large or basis.active * len(samples.row) > limits.FITTED):
            losses.append(np.inf)
            continue
        blend = basis.rows(np.arange(len(vectors)), scaled)
        _, rewards, probabilities = _blended(trial, trial.pair, 0, *blend, ~held)
        error = np.mean((trial.reward - rewards)[held] ** 2) + 1e-12 * np.ptp(samples.reward) ** 2
        surprise = -np.log(probabilities[held & ~trial.censored]).sum() / held.sum()
        losses.append(round(np.log(error or 1) / 2 + surprise, 6))
    best = bases[np.argmin(losses)]
    return best, best.rows(np.arange(len(vectors)), scaled)


def _step_odds(group: Ints, step: Ints, outcome: Ints, counts: Flags) -> Floats:
    """Return, for each sample, the odds of its step's own estimate against its group's pooled one.

    Each step's distribution of outcomes is taken for a Dirichlet draw around the pooled one. Its
    strength is chosen for each group, with a prior that all groups fit together.
    """
    from scipy.special import gammaln, logsumexp

    if not step.any():
        return np.zeros(len(group))
    cells, cell = numbered(group * (step.max() + 1) + step)
    n_cell, owner, kinds = np.bincount(cell, counts), cells // (step.max() + 1), outcome.max() + 1
    seen, n = np.unique((cell * kinds + outcome)[counts], return_counts=True)
    groups = owner[seen // kinds]
    link = numbered(groups * kinds + seen % kinds)[1]
    share = np.bincount(link, n)[link] / np.bincount(owner, n_cell)[groups]
    varied = np.isin(np.arange(owner[-1] + 1), groups[share < 1])
    varied &= np.bincount(owner, n_cell > 0) > 1
    evidence = np.zeros((len(_STRENGTHS) + 1, int(varied.sum())))
    for row, strength in zip(evidence, _STRENGTHS, strict=False):
        own = gammaln(n + strength * share) - gammaln(strength * share) - n * np.log(share)
        whole = gammaln(strength) - gammaln(n_cell + strength)
        row[:] = (np.bincount(groups, own, len(varied)) + np.bincount(owner, whole))[varied]
    ratios, prior = np.exp(evidence - evidence.max(axis=0)), np.ones(len(evidence))
    for _ in range(50 * varied.any()):  # EM
        prior = prior * (ratios @ (1 / (prior @ ratios))) / varied.sum() + 1e-300
    if not varied.any() or logsumexp(evidence, 0, prior[:, None]).sum() < _EVIDENCE:
        return np.zeros(len(group))
    strengths = np.full(len(varied), np.inf)
    strengths[varied] = np.append(_STRENGTHS, np.inf)[(prior[:, None] * ratios).argmax(axis=0)]
    return np.asarray(n_cell[cell] / strengths[group])
