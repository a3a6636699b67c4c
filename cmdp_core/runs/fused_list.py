"""A whole run on a list of candidates in one compiled loop.

It calls the kernels that the agents call, without the Python between them, which takes half the
time of a small episode. A test holds it equal to `Simulation`.
"""

from typing import Any, NamedTuple

import numpy as np

from cmdp_core.agents.gram import add_samples, solve_blocks
from cmdp_core.agents.greedy import Greedy
from cmdp_core.agents.linear import LinearAgent
from cmdp_core.agents.linear_i import LinearI
from cmdp_core.agents.linear_ii import LinearII
from cmdp_core.agents.replay import fused_rounds
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.common.arrays import Columns, Floats, Ints, kernel
from cmdp_core.mdp.kernels import plan, shared
from cmdp_core.mdp.sampling import NO_PROBE, Samples, roll_ins, walk
from cmdp_core.oracles.finite import Finite
from cmdp_core.oracles.losses import add_log_losses, add_reward_losses
from cmdp_core.runs.fused_abreast import Abreast, abreast, add_round, counts_of, pays_off
from cmdp_core.runs.scoring import score
from cmdp_core.runs.simulation import Simulation
from cmdp_core.runs.stacks import MOST_NUMBERS, OWN, Stack, stack, truths

_AGENTS = (Greedy, UC3RL, LinearI, LinearII)
_GREEDY, _UC3RL, _FIRST, _SECOND = range(4)
_SQUARED: Any = np.bool_(False)  # not a literal, for the same reason as `NO_PROBE`
_CHUNK_CELLS = 2_000_000  # planned in one call, between which Ctrl-C is heard


class _Fit(NamedTuple):
    """The arrays of `Losses`."""

    losses: Floats
    misses: Ints
    order: Ints
    best: Ints


class _Replay(NamedTuple):
    """UC³RL's past: each round's two candidates, and each context's counts and round reached."""

    picks: Ints
    counts: Floats
    reached: Ints
    every: Abreast  # which keeps the counts up to date, unless it is empty


class _Linear(NamedTuple):
    """`Features` with a first axis of contexts, and the sums of `Gram`."""

    values: Floats
    block: Columns
    offset: Columns
    outer: Floats
    moment: Floats


@kernel
def _replay(
    models: Stack, c: int, start: int, past: _Replay, betas: Floats, key: int, t: int,
    whole: Ints, out: Floats,
) -> None:  # fmt: skip
    """`UC3RL.plan`. No context is asked twice in a round, so that round is counted at once."""
    picks, k, counts = past.picks, past.reached[c], past.counts[c]
    if past.every.counts.size:
        counts_of(past.every, c, counts[0])
        add_round(past.every, picks[t, 0], picks[t, 1], betas, start, len(models.columns), key, t)
        k = t
    while k <= t:
        stop = k + 1
        while stop <= t and picks[stop, 0] == picks[k, 0] and picks[stop, 1] == picks[k, 1]:
            stop += 1
        p_hat = whole[picks[k, 0] : picks[k, 0] + 1]
        fused_rounds(
            models.weights[c], models.columns, models.emission[c], p_hat[0],
            models.rewards[c, picks[k, 1]], start, p_hat, OWN, counts, betas[0],
            betas[1], key, 1.0, k, stop, t + 1, counts[:0], out,
        )  # fmt: skip
        k = stop
    past.reached[c] = t + 1


@kernel
def _loop(
    agent: int, first: int, contexts: Ints, coefficients: Floats, truth: Stack, best: Floats,
    start: int, noisy: bool, keys: Ints, key: int, models: Stack, whole: Ints, moves: _Fit,
    pays: _Fit, past: _Replay, linear: _Linear, samples: Samples, out: Floats, rows: Floats,
) -> None:  # fmt: skip
    """Episodes from `first` on. `coefficients` has the two of the bonuses, and λ, for each."""
    policy, q, b_r, b_p, hope, occupancy = out[0], out[1], out[2], out[3], out[4], out[5]
    horizon, n_states, n_actions = q.shape
    caps = np.full(horizon, 3.0 * horizon if agent >= _FIRST else np.inf)
    states, actions, rewards, arrivals = samples
    for at in range(len(contexts)):
        t, c = first + at, contexts[at]
        weights, emission, means = models.weights[c], models.emission[c], models.rewards[c]
        f = shared(c, len(linear.values))
        values, block, offset = linear.values[f], linear.block[f], linear.offset[f]
        if agent == _UC3RL:
            past.picks[t, 0], past.picks[t, 1] = moves.best[0], pays.best[0]
            _replay(models, c, start, past, coefficients[at], key, t, whole, out)
        else:
            if agent != _GREEDY:
                beta, alpha, ridge = coefficients[at, 0], coefficients[at, 1], coefficients[at, 2]
                solve_blocks(values, block, offset, linear.outer, linear.moment, ridge, b_r, hope)
                for h in range(horizon):
                    for s in range(n_states):
                        for a in range(n_actions):
                            if agent == _FIRST:
                                norm, f_hat = np.sqrt(b_r[h, s, a]), hope[h, s, a]
                            else:
                                norm = b_r[h, s, a]
                                f_hat = means[pays.best[h], shared(h, means.shape[1]), s, a]
                            b_r[h, s, a] = min(beta * norm, 1.0)
                            b_p[h, s, a] = min(alpha * norm, float(horizon))
                            hope[h, s, a] = f_hat + b_r[h, s, a] + b_p[h, s, a]
            paid = means[pays.best[0]] if agent == _GREEDY else hope
            plan(weights, models.columns, emission, moves.best, paid, caps, key, t, q, policy)
            if t == 1 and agent != _GREEDY:
                policy.fill(1 / n_actions)

        true = truth.weights[c], truth.columns, truth.emission[c], whole[0], truth.rewards[c, 0]
        score(*true, policy, start, best[c], b_r, b_p, occupancy, rows[at])
        if agent == _SECOND:
            roll_ins(*true, policy, start, noisy, keys, t, states, actions, rewards, arrivals)
        else:
            walk(*true, policy, start, noisy, keys, t, NO_PROBE, states, actions, rewards, arrivals)

        found = add_log_losses(
            weights, models.columns, emission, states, actions, arrivals,
            moves.losses, moves.misses, moves.order,
        )  # fmt: skip
        for h in range(horizon):
            moves.best[h] = found[h]
        if agent != _FIRST:
            found = add_reward_losses(
                means, states, actions, rewards, _SQUARED, pays.losses, pays.misses,
                pays.order,
            )  # fmt: skip
            for h in range(horizon):
                pays.best[h] = found[h]
        if agent >= _FIRST:
            add_samples(
                values, block, offset, states, actions, rewards, linear.outer, linear.moment
            )


def applies(sim: Simulation) -> bool:
    """Whether `play` can play it."""
    agent: Any = sim.agent
    prior, size = sim.env.prior, sim.env.size
    if type(agent) not in _AGENTS or type(agent.oracle) is not Finite or agent.growth != 1:
        return False
    each = size.stored if size.mixed else size.stored // size.shown_contexts
    return (
        prior.n_contexts is not None
        and prior.n_contexts * (each + size.cells) <= MOST_NUMBERS
        and getattr(agent.params, "counterfactual", "past") == "past"
        and (not isinstance(agent, LinearAgent) or agent.sigma is agent.lambda_)
    )


def _linear(sim: Simulation) -> _Linear:
    agent, env = sim.agent, sim.env
    if not isinstance(agent, LinearAgent):
        none = np.zeros((1, 0, 0), np.uint32)
        return _Linear(np.zeros((1,) * 5), none, none, np.zeros((0,) * 4), np.zeros((0,) * 3))
    phis = [env.prior.block_features(agent.linear_model, c, agent.basis)[0] for c in env.contexts]
    values, block, offset = (np.array([phi[part] for phi in phis]) for part in range(3))
    return _Linear(values, block, offset, agent.sigma.outer, agent.sigma.moment)


def _coefficients(agent: Any, episodes: range) -> Floats:
    if isinstance(agent, LinearAgent):
        return np.array([(*agent.coefficients(t), agent.regulariser(t)) for t in episodes])
    betas = (agent.beta_r, agent.beta_p) if isinstance(agent, UC3RL) else (0.0, 0.0)
    return np.tile(betas, (len(episodes), 1))


def play(sim: Simulation, rows: Floats) -> None:
    """Fill in the `COLUMNS` of a simulation that has not begun, and is of no use afterwards."""
    agent: Any = sim.agent
    env, prior, contexts = sim.env, sim.env.prior, sim.contexts_so_far(sim.episodes)
    (truth, best), linear = truths(env), _linear(sim)
    models = stack([prior.models(context) for context in env.contexts])
    moves, pays = (
        _Fit(fit.losses, fit.misses, fit.order, fit.best.copy())
        for fit in (agent.oracle.dynamics, agent.oracle.rewards)
    )
    together = type(agent) is UC3RL and pays_off(models, env.size.cells, sim.episodes)
    past = _Replay(
        np.empty((sim.episodes + 1, 2), np.int64),
        np.zeros((len(best), 1, *prior.shape)),
        np.ones(len(best), np.int64),
        abreast(models, prior.horizon, len(best) if together else 0),
    )
    samples, out = Samples.empty(prior.horizon), np.zeros((6, *prior.shape))
    chunk = max(1, _CHUNK_CELLS // (env.size.cells * len(best)))
    for done in range(0, sim.episodes, chunk):
        now = contexts[done : done + chunk]
        _loop(
            _AGENTS.index(type(agent)), done + 1, now,
            _coefficients(agent, range(done + 1, done + 1 + len(now))), truth, best,
            prior.start_state, prior.noisy, sim.keys, agent.seed, models, prior.whole, moves, pays,
            past, linear, samples, out, rows[done : done + chunk],
        )  # fmt: skip
