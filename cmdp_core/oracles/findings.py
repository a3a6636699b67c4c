"""What the samples show about a world: how fine a class it needs, and the scale of its rewards."""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.common.arrays import Ints
from cmdp_core.envs.prior import Prior
from cmdp_core.oracles.history import History
from cmdp_core.oracles.refinement import refined
from cmdp_core.oracles.regression import Layout, basis_rows


class Findings(NamedTuple):
    """The layout that the samples call for, and their rewards on the learner's scale.

    A pair is a state and action, and also a step where the steps are split.
    """

    layout: Layout
    noise: float = 0.0  # the standard deviation of the rewards around the fit
    spread: float = 0.0  # from the least mean reward of a pair to the greatest: see `examine`
    median: float = 0.0  # of those means
    samples_per_pair: float = 0.0  # among the pairs that were tried
    tried: int = 0  # the pairs that were tried, counted in the first layout
    untried_share: float = 0.0  # of the actions in the states that were visited
    all_actions_tried: bool = False  # in those states, and at all ends of the contexts
    all_states_seen: bool = False


def examine(
    history: History, prior: Prior, first: Layout, last: Findings, refine: bool
) -> Findings:
    """Let the layout of the `last` findings grow as `refinement` says, and measure the rewards.

    A learner plays each action where it is best, so the pairs' means come ever closer. The spread
    therefore also gets the standard deviation that the context explains within a pair.
    """
    everything, history = history, _without_added_start(history, prior)
    if not len(history):
        return Findings(last.layout)
    now, fit = refined(history, prior, first, last.layout, refine)
    pairs, seen, samples = history.pairs(prior, now.steps), fit.samples > 0, fit.samples.sum()
    sums = np.bincount(pairs, history.counts * history.rewards, len(seen))
    means = sums / np.where(seen, fit.samples, 1)
    squares = history.counts @ (history.rewards - means.take(pairs)) ** 2 + history.scatter.sum()
    means = np.sort(means[seen])
    variance = fit.squares[:, 0].sum() / max(samples - fit.parameters.sum(), 1)
    by_context = math.sqrt(max(squares / max(samples - len(means), 1) - variance, 0))
    found = last._replace(
        layout=now,
        noise=math.sqrt(variance),
        spread=float(means[-1] - means[0]) + by_context,
        median=float(means[len(means) // 2] + means[(len(means) - 1) // 2]) / 2,
        samples_per_pair=float(samples / len(means)),
    )
    nothing_left = last.all_actions_tried and last.all_states_seen
    if nothing_left and now.steps == 1 < prior.horizon and now.basis.resolution:
        return found  # where steps or tables count apart, a new one may still turn up
    return _with_coverage(found, everything, prior, first)


def _with_coverage(found: Findings, history: History, prior: Prior, first: Layout) -> Findings:
    """Add to some findings which pairs have been tried, and whether all states have been seen."""
    tried, untried = _coverage(history, prior, first)
    if found.layout != first:
        untried = _coverage(history, prior, found.layout)[1]
    # A pair that was tried at one end of the contexts is still unknown at the others.
    all_actions_tried = not untried and (
        first.basis.form != "product"
        or _coverage(history, prior, first, by_table=True)[0] == tried * first.basis.functions
    )
    return found._replace(
        tried=tried,
        untried_share=untried,
        all_actions_tried=all_actions_tried,
        all_states_seen=_distinct(history.states, history.next_states) == prior.n_states,
    )


def _coverage(
    history: History, prior: Prior, layout: Layout, by_table: bool = False
) -> tuple[int, float]:
    """Return how many pairs were tried, and the share of the visited states' actions that were not.

    Hat functions share their samples with their neighbours. With any other basis, or `by_table`,
    each table counts on its own, with the samples that rest most on it.
    """
    places = history.pairs(prior, layout.steps) // prior.n_actions  # each row's step and state
    if by_table or not layout.basis.resolution:
        functions, weights = basis_rows(history, prior, layout.basis)
        tables = functions[np.arange(len(functions)), weights.argmax(axis=1)]
        places = places + tables * (layout.steps * prior.n_states)
    tried = _distinct(places * prior.n_actions + history.actions)
    # Where steps are pooled, a state that only ended episodes could be acted in too.
    arrivals = (
        places - history.states + history.next_states if layout.steps < prior.horizon else places
    )
    return tried, 1 - tried / (_distinct(places, arrivals) * prior.n_actions)


def _distinct(*indices: Ints) -> int:
    """Return how many different numbers the arrays hold together."""
    return int(np.count_nonzero(np.bincount(np.concatenate(indices))))


def _without_added_start(history: History, prior: Prior) -> History:
    """Leave out a start that is never entered and earns 0, as the one added for a random start."""
    at_start = history.states == prior.start_state
    if history.rewards[at_start].any() or (history.next_states == prior.start_state).any():
        return history
    return history[~at_start]
