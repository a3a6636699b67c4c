"""A run epoch by epoch, for agents that keep one policy per context through an epoch.

Each context is then planned and scored once, and its episodes are walked in one compiled loop. A
test holds it equal to `Simulation`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cmdp_core.agents.explore_then_commit import ExploreThenCommit
from cmdp_core.agents.greedy import Greedy
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.common.arrays import Columns, Floats, Ints, kernel
from cmdp_core.mdp.sampling import NO_PROBE, Samples, walk
from cmdp_core.oracles.epochs import next_epoch
from cmdp_core.runs.scoring import COLUMNS
from cmdp_core.runs.simulation import Simulation

_FEWEST = 20  # episodes, from which an epoch is worth grouping
_MOST_SAMPLES = 1_000_000  # walked at a time


@kernel
def _walks(
    weights: Floats, columns: Columns, emission: Floats, pick: Ints, means: Floats, policy: Floats,
    start: int, noisy: bool, keys: Ints, first: int, places: Ints,
    samples: Samples,
) -> None:  # fmt: skip
    """Episode `first` + i into row i of the samples, for each i of `places`."""
    states, actions, rewards, next_states = samples
    for i in places:
        walk(
            weights, columns, emission, pick, means, policy, start, noisy, keys, first + i,
            NO_PROBE, states[i], actions[i], rewards[i], next_states[i],
        )  # fmt: skip


def applies(sim: Simulation) -> bool:
    """Whether `play` can play it."""
    agent: Any = sim.agent
    if type(agent) not in (Greedy, UC3RL, ExploreThenCommit) or sim.env.space.continuous:
        return False
    return bool(agent.oracle_spec.fitted and not agent.oracle_spec.foreign)


def stretches(sim: Simulation) -> Iterator[tuple[int, int]]:
    """The episodes played before and after each stretch of one estimate, which the caller plays."""
    agent: Any = sim.agent
    while (done := sim.episode) < sim.episodes:
        end = min(next_epoch(agent.epoch, agent.growth) - 1, sim.episodes)
        if done < (random := getattr(agent.params, "explore", 0)):
            end = min(end, random)
        yield done, min(end, done + _MOST_SAMPLES // sim.env.horizon)


def play(sim: Simulation, rows: Floats) -> None:
    """Fill in the `COLUMNS` of a simulation that has not begun."""
    agent: Any = sim.agent
    env, contexts, row = sim.env, sim.contexts_so_far(sim.episodes), np.empty(len(COLUMNS))
    for done, end in stretches(sim):
        now = contexts[done:end]
        if len(now) < _FEWEST:
            for index in range(done, done + len(now)):
                sim.advance(rows[index])
            continue
        samples = Samples.empty(len(now) * env.horizon).mapped(lambda a: a.reshape(-1, env.horizon))
        order = np.argsort(now.astype(np.uint16), kind="stable")  # a radix sort
        for places in np.split(order, np.flatnonzero(np.diff(now[order])) + 1):
            context = now.item(places[0])
            plan, mdp = sim.rehearse(context, row)[0], env.truth(context).mdp
            rows[done + places] = row
            _walks(
                *mdp.dynamics, mdp.pick, mdp.means, plan.policy, mdp.start_state, env.prior.noisy,
                sim.keys, done + 1, places, samples,
            )  # fmt: skip
        agent.oracle.log.extend(now, samples)
        agent.count(len(now))
        sim.episode += len(now)
