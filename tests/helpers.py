import subprocess
import sys

import numpy as np

from cmdp_core import Blueprint, Environment, run

ALGORITHMS = ("uc3rl", "linear-i", "linear-ii")
HEADER = "context,state,action,next_state,probability,reward"
CLI = [sys.executable, "-m", "cmdp_core.cli"]


def env_from(transitions, rewards, horizon, **parameters):
    """An environment from tables [candidate, context, (step,) state, action, ...]."""

    class Given(Environment):
        def build(self, params, rng):
            return Blueprint.from_tables(transitions, rewards)

    return Given(horizon=horizon, candidates=len(rewards), **parameters)


def mean_regret(env, agent, seeds=20, episodes=1000, **parameters):
    totals = [run(env, agent, episodes, seed, **parameters).regret.sum() for seed in range(seeds)]
    return np.mean(totals)


def command(*arguments, cwd=None):
    return subprocess.run(
        [*CLI, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, timeout=300
    )


def best_value(env, context=0):
    """V* in the units of the world's source."""
    return env.original_value(env.mdp(env.contexts[context]).solve().value)
