"""A run with the linear or the tabular class, in one compiled call for each epoch.

It calls the kernels that the agents call, without the Python between them. A test holds it equal
to `Simulation`.
"""

from typing import Any, NamedTuple

import numpy as np

from cmdp_core.agents.explore_then_commit import ExploreThenCommit
from cmdp_core.agents.greedy import Greedy
from cmdp_core.agents.optimistic_start import OptimisticStart
from cmdp_core.agents.replay import fused_rounds
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.common.arrays import Columns, Flags, Floats, Ints, kernel
from cmdp_core.mdp.kernels import plan, shared
from cmdp_core.mdp.model import NO_EMISSION
from cmdp_core.mdp.sampling import NO_PROBE, Samples, walk
from cmdp_core.oracles.blend import blend
from cmdp_core.oracles.epochs import next_epoch
from cmdp_core.oracles.linear import Linear
from cmdp_core.oracles.tabular import Tabular
from cmdp_core.runs.fused_epochs import stretches
from cmdp_core.runs.scoring import score
from cmdp_core.runs.simulation import Simulation
from cmdp_core.runs.stacks import MOST_NUMBERS, OWN, Stack, truths

_GREEDY, _UC3RL, _HOPING, _RANDOM = range(4)
_WAYS = {Greedy: _GREEDY, ExploreThenCommit: _GREEDY, UC3RL: _UC3RL, OptimisticStart: _HOPING}


class _Class(NamedTuple):
    """What turns θ and η into each context's model."""

    functions: Ints
    weight: Floats
    columns: Columns
    emission: Floats


class _Learner(NamedTuple):
    """The constants and the memory of any of the agents."""

    key: int
    growth: float
    beta_r: float
    beta_p: float
    untried: float
    counts: Floats  # [contexts, 1, H, S, A]
    tried: Flags


@kernel
def _stretch(
    way: int, k: int, closes: bool, first: int, contexts: Ints, bounds: Ints, order: Ints,
    theta: Floats, eta: Floats, basis: _Class, learner: _Learner, truth: Stack, best: Floats,
    whole: Ints, start: int, noisy: bool, keys: Ints, samples: Samples, out: Floats, rows: Floats,
) -> None:  # fmt: skip
    """One plan for each of `contexts`, played in episodes `first` + `order` between its `bounds`.

    If this `closes` the epoch that began in round k, UC³RL counts the plans.
    """
    policy, q, b_r, b_p, occupancy = out[0], out[1], out[2], out[3], out[5]
    states, actions, rewards, arrivals = samples
    pick, caps, tried = whole[0], np.full(len(q), np.inf), learner.tried
    for at in range(len(contexts)):
        c, places = contexts[at], order[bounds[at] : bounds[at + 1]]
        moves, means = blend(theta, eta, basis.functions[c], basis.weight[c])
        model = moves, basis.columns, basis.emission, pick, means
        if way == _UC3RL:
            counts = learner.counts[c]
            fused_rounds(
                *model, start, whole, OWN, counts, learner.beta_r, learner.beta_p, learner.key,
                learner.growth, k, k + 1, k + closes, counts[:0], out,
            )  # fmt: skip
        elif way == _RANDOM:
            policy.fill(1 / q.shape[2])
        else:
            if way == _HOPING:
                paid, known = means.ravel(), tried.ravel()
                for i in range(len(paid)):
                    paid[i] = paid[i] if known[i] else learner.untried
            draw = first + at if way == _HOPING else k
            plan(*model, caps, learner.key, draw, q, policy)
        if not len(places):
            continue
        true = truth.weights[c], truth.columns, truth.emission[c], pick, truth.rewards[c, 0]
        score(*true, policy, start, best[c], b_r, b_p, occupancy, rows[places[0]])
        for i in places:
            for column in range(rows.shape[1]):
                rows[i, column] = rows[places[0], column]
            walk(
                *true, policy, start, noisy, keys, first + i, NO_PROBE,
                states[i], actions[i], rewards[i], arrivals[i],
            )  # fmt: skip
        if way == _HOPING:
            for h in range(len(q)):
                tried[shared(h, len(tried)), states[at, h], actions[at, h]] = True


def applies(sim: Simulation) -> bool:
    """Whether `play` can play it."""
    agent: Any = sim.agent
    env = sim.env
    if type(agent) not in _WAYS or type(agent.oracle) not in (Linear, Tabular):
        return False
    if env.space.continuous or env.prior.anchors or len(env.contexts) > sim.episodes:
        return False
    first = env.truth(0).mdp
    arrays = *first.dynamics, first.means
    if len(env.contexts) * (sum(array.size for array in arrays) + env.size.cells) > MOST_NUMBERS:
        return False
    return all(  # a user's contexts may differ in their successors, and then cannot be stacked
        np.array_equal(mdp.dynamics.columns, first.dynamics.columns)
        and [a.shape for a in (*mdp.dynamics, mdp.means)] == [a.shape for a in arrays]
        for mdp, _ in map(env.truth, env.contexts)
    )


def play(sim: Simulation, rows: Floats) -> None:
    """Fill in the `COLUMNS` of a simulation that has not begun, and is of no use afterwards."""
    agent: Any = sim.agent
    env, prior, contexts = sim.env, sim.env.prior, sim.contexts_so_far(sim.episodes)
    (truth, best), out = truths(env), np.zeros((6, *prior.shape))
    index, weight = zip(*(prior.weights(agent.oracle.w, c) for c in env.contexts), strict=True)
    basis = _Class(np.array(index), np.array(weight), prior.successors.columns, NO_EMISSION)
    learner = _Learner(
        agent.seed,
        float(agent.growth),
        float(getattr(agent, "beta_r", 0)),
        float(getattr(agent, "beta_p", 0)),
        float(getattr(agent.params, "untried", 0)),
        np.zeros((len(best), 1, *prior.shape)),
        np.zeros((prior.size.steps, *prior.shape[1:]), bool),
    )
    last = np.zeros(len(best), np.int64)  # each context's last episode
    np.maximum.at(last, contexts, np.arange(1, sim.episodes + 1))
    for done, end in stretches(sim):
        now, way = contexts[done:end], _WAYS[type(agent)]
        if way == _HOPING:  # its plan changes with every episode
            planned, order, bounds = now, np.arange(len(now)), np.arange(len(now) + 1)
        else:
            visits = np.bincount(now, minlength=len(best))
            planned = np.flatnonzero(last > done if way == _UC3RL else visits)
            order = np.argsort(now.astype(np.uint16), kind="stable")  # a radix sort
            bounds = np.append(0, np.cumsum(visits[planned]))
        samples = Samples.empty(len(now) * env.horizon).mapped(lambda a: a.reshape(-1, env.horizon))
        _stretch(
            _RANDOM if done < getattr(agent.params, "explore", 0) else way,
            agent.epoch, end + 1 == next_epoch(agent.epoch, agent.growth), done + 1,
            planned, bounds, order, agent.estimate.theta, agent.estimate.eta, basis, learner,
            truth, best, prior.whole[:1], prior.start_state, prior.noisy, sim.keys, samples, out,
            rows[done:end],
        )  # fmt: skip
        agent.oracle.log.extend(now, samples)
        agent.count(len(now))
        sim.episode = end
