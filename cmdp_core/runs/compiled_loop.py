"""The episodes of a run on a small list, in one compiled loop.

There an episode's arithmetic takes a third of the time of the Python around it. The loop calls the
kernels that `Simulation` and the agents call, and has no formula of its own. A test holds the two
equal.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from cmdp_core.agents import gram, linear_i, linear_ii
from cmdp_core.agents.count_bonus import count_bonuses
from cmdp_core.agents.greedy import Greedy
from cmdp_core.agents.linear import LinearAgent
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.common.arrays import Columns, Floats, Ints, kernel
from cmdp_core.mdp.kernels import add_occupancy, expectation, plan, shared
from cmdp_core.mdp.model import uncapped
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.losses import add_log_losses, add_reward_losses
from cmdp_core.runs.causes import Trust
from cmdp_core.runs.order import HOSTILE
from cmdp_core.runs.scoring import play, regret
from cmdp_core.runs.simulation import Simulation

FEWEST_EPISODES = 200  # of a run that is worth loading the loop for
MOST_NUMBERS = 2_000_000  # in all contexts' candidates, and in the plans of one call
_AGENTS = (Greedy, UC3RL, linear_i.LinearI, linear_ii.LinearII)
_GREEDY, _UC3RL, _MODEL_I, _MODEL_II = range(4)
# Not literals, for each of which Numba would compile the planner again.
_DRAW, _SHARE = cast(tuple[bool, bool], (np.bool_(False), np.bool_(True)))


class _World(NamedTuple):
    """The truth and the draws as `play` takes them, and the candidates [C, J, …]."""

    truth: tuple[Any, ...]
    draws: tuple[Ints, bool, bool]
    weights: Floats
    means: Floats


class _Learner(NamedTuple):
    """The agent's own arrays. Those that it has no use for are empty."""

    kind: int
    seed: int
    caps: Floats
    moves: tuple[Floats, Ints, Ints, Ints]  # as `Losses.arrays`
    pays: tuple[Floats, Ints, Ints, Ints]
    bernoulli: bool
    counts: Floats
    features: tuple[Floats, Columns, Columns]
    sums: tuple[Floats, Floats]


@kernel
def _loop(
    world: _World, learner: _Learner, first: int, contexts: Ints, coefficients: Floats,
    samples: tuple[Ints, Ints, Floats, Ints], rows: Floats, trusting: Floats,
) -> None:  # fmt: skip
    """`coefficients` are each episode's β, α and λ. `trusting` may be empty."""
    (_, columns, emission, picks, true_means, best, start), kind = world.truth, learner.kind
    horizon, (n_states, n_actions, _) = len(learner.caps), columns.shape
    pairs, count = n_states * n_actions, len(best) if kind == _UC3RL else 1
    cells, candidates = horizon * pairs, world.weights.shape[1]
    weights = world.weights.reshape((len(best) * candidates, *world.weights.shape[2:]))
    pick, only = np.zeros(count * horizon, np.int64), np.zeros(1, np.int64)
    f_hat, q, policy = np.zeros(count * cells), np.zeros(count * cells), np.zeros(count * cells)
    bonus, occupancy = np.zeros((2, count * cells)), np.zeros((horizon, n_states, n_actions))
    solved = np.zeros((2, 1, horizon, n_states, n_actions))
    flat, no_caps = occupancy.ravel(), np.full(horizon, np.inf)
    values, block, offset = learner.features
    states, actions, rewards, arrivals = samples
    for at, c in enumerate(contexts):
        t, lowest = first + at, 0 if kind == _UC3RL else c  # UC³RL plans every context
        for place in range(count * horizon):
            context, h = lowest + place // horizon, place % horizon
            pick[place] = context * candidates + shared(learner.moves[3][h], candidates)
            k, step = learner.pays[3][h], shared(h, world.means.shape[2])
            for pair in range(pairs):
                f_hat[place * pairs + pair] = world.means[context, k, step, pair]
        beta, alpha, ridge = coefficients[at, 0], coefficients[at, 1], coefficients[at, 2]
        if kind == _UC3RL:
            count_bonuses(learner.counts, beta, alpha, horizon, bonus)
        elif kind != _GREEDY:
            own = slice(c, c + 1)
            gram.solve(values[own], block[own], offset[own], *learner.sums, ridge, solved)
            norms = solved[0].ravel()
            if kind == _MODEL_I:
                linear_i.bonuses(norms, norms, beta, alpha, horizon, bonus)
            else:
                linear_ii.bonuses(norms, norms, beta, alpha, horizon, bonus)
        paid, caps = solved[1].ravel() if kind == _MODEL_I else f_hat, learner.caps
        plan(
            weights,
            columns,
            emission,
            pick,
            paid,
            bonus[0],
            bonus[1],
            caps,
            learner.seed,
            t,
            _DRAW,
            q,
            policy,
        )
        if kind == _UC3RL:
            add_occupancy(
                weights, columns, emission, pick, horizon, policy, start, 1.0, learner.counts
            )

        own, one = slice((c - lowest) * cells, (c - lowest + 1) * cells), slice(c, c + 1)
        truth = world.truth[0], columns, emission, picks[one], true_means[one], best[one], start
        tables = policy[own], bonus[0][own], bonus[1][own]
        play(truth, tables, world.draws, t, only, only, occupancy, rows[at:], samples)
        if len(trusting):  # as in `causes.trusting_regret`
            picked, none = pick[(c - lowest) * horizon :][:horizon], q[:0]
            plan(
                weights,
                columns,
                emission,
                picked,
                paid[own],
                none,
                none,
                no_caps,
                t,
                t,
                _SHARE,
                q[own],
                policy[own],
            )
            flat.fill(0.0)
            add_occupancy(
                truth[0], columns, emission, picks[c], horizon, policy[own], start, 1.0, flat
            )
            trusting[at] = regret(best[c], expectation(flat, true_means[c].ravel()))

        s, a = states[0], actions[0]
        add_log_losses(world.weights[c], columns, emission, s, a, arrivals[0], *learner.moves)
        if kind != _MODEL_I:
            listed = world.means[c].reshape((*world.means.shape[1:3], n_states, n_actions))
            add_reward_losses(listed, s, a, rewards[0], learner.bernoulli, *learner.pays)
        if kind >= _MODEL_I:
            gram.add_samples(values[c], block[c], offset[c], s, a, rewards[0], *learner.sums)


def applies(sim: Simulation) -> bool:
    """Whether `play_all` can play it. A subclass may have changed any line, so it never can."""
    agent: Any = sim.agent
    size = sim.env.size
    if type(agent) not in _AGENTS or agent.oracle_spec.fitted or agent.oracle_spec.plugin:
        return False
    return bool(
        agent.growth == 1
        and sim.spec.order != HOSTILE
        and sim.episodes >= max(FEWEST_EPISODES, size.contexts or np.inf)
        and size.shown_contexts * size.candidates * size.cells * size.width
        <= MOST_NUMBERS * (size.horizon // size.steps)
        and not sim.env.truth(0).mdp.dynamics.emission.size
        and getattr(agent.params, "counterfactual", "past") == "past"
        and (not isinstance(agent, LinearAgent) or (agent.one_norm and agent.as_printed))
    )


def play_all(sim: Simulation, rows: Floats, trusting: Floats) -> Iterator[None]:
    """Fill in the `COLUMNS`, and any `trusting`, of a simulation that is new and then used up."""
    agent: Any = sim.agent
    env, prior, linear = sim.env, sim.env.prior, isinstance(agent, LinearAgent)
    every, listed = prior.every_context, list(map(prior.models, env.contexts))
    weights = np.array([models.dynamics.weights for models in listed])
    means = np.array([models.rewards for models in listed])
    world = _World(env.truth(every).arrays, sim.draws, weights, means.reshape(*means.shape[:3], -1))
    none = np.zeros((0,) * 3, np.uint32)
    features, sums = (np.zeros((0,) * 5), none, none), (np.zeros((0,) * 4), np.zeros((0,) * 3))
    if linear:
        trusting[:1] = Trust().of_next(sim) if len(trusting) else 0
        sim.advance(rows[0])  # which is uniform
        features = prior.block_features(agent.linear_model, every, agent.basis)[0][:3]
        sums = agent.sigma.outer, agent.sigma.moment
    learner = _Learner(
        _AGENTS.index(type(agent)),
        agent.seed,
        agent.caps if linear else uncapped(env.horizon),
        agent.oracle.dynamics.arrays,
        agent.oracle.rewards.arrays,
        agent.oracle.rewards.log,
        np.zeros(len(every) * env.size.cells),
        features,
        sums,
    )
    samples, chunk = Samples.empty((1, env.horizon))[:], 1 + MOST_NUMBERS // len(learner.counts)
    while (done := sim.episode) < sim.episodes:
        sim.episode = min(done + chunk, sim.episodes)
        episodes = range(done + 1, sim.episode + 1)
        if linear:
            coefficients = np.array(
                [(*agent.coefficients(t), agent.regulariser(t)) for t in episodes]
            )
        else:
            betas = (agent.beta_r, agent.beta_p, 0.0) if isinstance(agent, UC3RL) else np.zeros(3)
            coefficients = np.tile(betas, (len(episodes), 1))
        contexts = sim.contexts_between(done, sim.episode)
        _loop(
            world, learner, done + 1, contexts, coefficients, samples, rows[done:], trusting[done:]
        )
        yield
