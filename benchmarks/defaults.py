"""The three algorithms with their default settings, on problems that are not ours.

    python -m benchmarks.defaults [FIRST_SEED [SEEDS]]

Each plays through `Learner`, beside a plain UCB, and the table gives mean regret ÷ plain UCB's.
Constants were chosen with seeds from 100; the docs report seeds 0 to 9.
"""

import random
import sys
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from loky import get_reusable_executor

from benchmarks.own_problems import HELD_OUT, TUNED_ON, Problem
from benchmarks.random_problems import random_problem
from cmdp_core import MDP, Learner

RANDOM = {f"random {seed}": random_problem(seed) for seed in range(16)}
PROBLEMS = TUNED_ON | HELD_OUT | RANDOM
PLAIN = "plain UCB"
ALGORITHMS: dict[str, dict[str, Any]] = {
    "uc3rl": {},
    "linear-i": {},
    "linear-ii": {"roll_ins": False},
}


class Truth:
    """A problem as tables: its outcomes to sample from, and its exact MDP in each context."""

    def __init__(self, problem: Problem) -> None:
        shape = len(problem.contexts), problem.horizon, problem.states, problem.actions
        transitions, rewards = np.zeros((*shape, problem.states)), np.zeros(shape)
        self.outcomes = {}
        for cell in np.ndindex(shape):
            outcomes = problem.outcomes(problem.contexts[cell[0]], *cell[1:])
            self.outcomes[cell] = outcomes, list(accumulate(one[0] for one in outcomes))
            for probability, following, reward in outcomes:
                transitions[(*cell, following)] += probability
                rewards[cell] += probability * reward
        self.mdps = list(map(MDP.from_tables, transitions, rewards))
        self.best = [mdp.solve().value for mdp in self.mdps]
        self.steps_differ = np.ptp(transitions, axis=1).any() or np.ptp(rewards, axis=1).any()


class PlainUCB:
    """The cheapest trick: averages for each context, and a bonus of (rewards' spread)/4√n.

    It tries everything once. Unlike our learners, it is told whether the steps differ.
    """

    def __init__(self, problem: Problem, by_step: bool, seed: int) -> None:
        self.problem, self.rng = problem, np.random.default_rng(seed)
        self.layers = np.arange(problem.horizon) if by_step else np.zeros(problem.horizon, int)
        shape = len(problem.contexts), self.layers.max() + 1, problem.states, problem.actions
        self.earned, self.arrivals = np.zeros(shape), np.zeros((*shape, problem.states))
        self.seen: tuple[float, ...] = ()  # the least and the greatest reward

    def policy(self, context: int) -> np.ndarray:
        """Plan backwards, with the declared maximum for what has not been tried."""
        problem, visits = self.problem, self.arrivals[context].sum(axis=-1)
        n, spread = np.maximum(visits, 1), np.ptp(self.seen or 0)
        rewards = self.earned[context] / n + spread / 4 / np.sqrt(n)
        transitions = self.arrivals[context] / n[..., None]
        values, q = np.zeros(problem.states), np.empty((problem.horizon, *visits.shape[1:]))
        for step, layer in reversed(list(enumerate(self.layers))):
            known = rewards[layer] + transitions[layer] @ values
            q[step] = np.where(visits[layer], known, problem.reward_range[1] + values.max())
            values = q[step].max(axis=1)
        return np.eye(problem.actions)[(q + 1e-9 * self.rng.random(q.shape)).argmax(axis=2)]

    def observe(self, context: int, states: list[int], actions: list[int], rewards: Any) -> None:
        """Add one episode to the averages."""
        for step, layer in enumerate(self.layers):
            cell = context, layer, states[step], actions[step]
            self.earned[cell] += rewards[step]
            self.arrivals[(*cell, states[step + 1])] += 1
        self.seen = min(*self.seen, *rewards, np.inf), max(*self.seen, *rewards, -np.inf)


def regret(name: str, agent: str, seed: int, **settings: Any) -> float:
    """Return one learner's total regret on a problem, in the problem's units."""
    problem, truth, rng = PROBLEMS[name], Truth(PROBLEMS[name]), random.Random(seed)
    learner: Any = (
        PlainUCB(problem, truth.steps_differ, seed)
        if agent == PLAIN
        else Learner(
            agent,
            states=problem.states,
            actions=problem.actions,
            horizon=problem.horizon,
            contexts=np.reshape(problem.contexts, (len(problem.contexts), -1)),
            episodes=problem.episodes,
            reward_range=problem.reward_range,
            seed=seed,
            **ALGORITHMS.get(agent, {}) | settings,
        )
    )
    total, choices = 0.0, range(problem.actions)
    for _ in range(problem.episodes):
        context = rng.randrange(len(problem.contexts))
        policy, states, actions, rewards = learner.policy(context), [0], [], []
        total += truth.best[context] - truth.mdps[context].evaluate(policy)
        for step, table in enumerate(policy.tolist()):
            actions += rng.choices(choices, table[states[-1]])
            outcomes, cumulative = truth.outcomes[context, step, states[-1], actions[-1]]
            ((_, following, reward),) = rng.choices(outcomes, cum_weights=cumulative)
            states.append(following)
            rewards.append(reward + rng.uniform(-problem.noise, problem.noise))
        learner.observe(context, states, actions, rewards)
    return total


def main(first_seed: int = 0, seeds: int = 10) -> None:
    """Print a table in Markdown for each set of problems."""
    pool, chosen = get_reusable_executor(), range(first_seed, first_seed + seeds)
    for title, problems in (("tuned on", TUNED_ON), ("held out", HELD_OUT), ("random", RANDOM)):
        print(f"\n| {title} | {PLAIN}'s regret | {' | '.join(ALGORITHMS)} |\n{'|---' * 5}|")
        ratios = []
        for name in problems:
            plain, *ours = (
                np.mean(list(pool.map(partial(regret, name, agent), chosen)))
                for agent in (PLAIN, *ALGORITHMS)
            )
            ratios.append(np.array(ours) / plain)
            row = " | ".join(f"{ratio:.2f}" for ratio in ratios[-1])
            print(f"| {name} | {float(f'{plain:.4g}'):,g} | {row} |", flush=True)
        means = " | ".join(f"{mean:.2f}" for mean in np.exp(np.log(ratios).mean(axis=0)))
        print(f"| geometric mean | | {means} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
