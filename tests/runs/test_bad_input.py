"""Bad input is refused with a message that names it, before anything large is allocated."""

import subprocess
import sys

import numpy as np
import pytest

from cmdp_core import InputError, Simulation, make_env


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("riverswim", {"horizon": 0}, "horizon = 0 .* from 1 to 1,000"),
        ("riverswim", {"horizon": 2.5}, "horizon = 2.5"),
        ("riverswim", {"horizon": True}, "horizon = True"),
        ("riverswim", {"horizon": 10**5000}, "horizon = a huge number"),
        ("riverswim", {"horizon": np.arange(3)}, "horizon = "),
        ("riverswim", {"horizn": 3}, "Did you mean 'horizon'"),
        ("riverswim", {"contexts": "many"}, "contexts = 'many' .* or 'continuous'"),
        ("riverswim", {"seed": -1}, "seed = -1"),
        ("riverswim", {"seed": None}, "seed = None"),
        ("riverswim", {"reward_noise": "gauss"}, "'none' or 'bernoulli'"),
        ("lock", {"contexts": "continuous"}, "contexts = 'continuous'"),
        ("continuum", {"states": 10_001}, "states = 10001"),
        ("continuum", {"states": 10_000, "horizon": 1000}, "Reduce horizon, states"),
        ("random", {"states": 5000, "model": "general"}, "Reduce candidates, states"),
        ("sailing", {"size": 4}, "size = 4 .* odd"),
        ("sailing", {"size": "big"}, "size = 'big'"),
        ("sailing", {"wind": 0.5}, "wind = 0.5"),
        ("sailing", {"candidates": 8}, "Unknown sailing parameter 'candidates'"),
        ("fishing", {"pattern": "square"}, "'line', 'circle', 'xor', or a painting"),
        ("fishing", {"pattern": np.ones((4, 4))}, "pattern = "),
        ("river", {}, "Did you mean 'riverswim'"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_environments(name, settings, message):
    with pytest.raises(ValueError, match=message):
        make_env(name, **settings)


@pytest.mark.parametrize(
    ("agent", "settings", "message"),
    [
        ("uc3rl", {"reward_bonus": -1}, "reward_bonus = -1"),
        ("uc3rl", {"dynamics_bonus": float("nan")}, "dynamics_bonus = nan"),
        ("linear-i", {"dynamics_bonus": float("inf")}, "dynamics_bonus = inf"),
        ("linear-i", {"ridge": 0}, "ridge = 0"),
        ("uc3rl", {"ridge": 1}, "Unknown uc3rl parameter 'ridge'"),
        ("uc3rl", {"episodes": 0}, "episodes = 0"),
        ("uc3rl", {"episodes": 10**9}, "episodes = 1000000000"),
        ("uc3rl", {"oracle": "liner"}, "Did you mean 'linear'"),
        ("uc3rl", {"resolution": 3}, "with oracle = 'finite'"),
        ("uc3rl", {"oracle": "linear", "resolution": 0}, "resolution = 0"),
        ("uc3rl", {"growth": 0.9}, "growth = 0.9"),
        ("uniform", {"oracle": "linear"}, "uses no oracle"),
        ("hopeful-greedy", {"oracle": "linear"}, "Give 'finite'"),
        ("posterior-sampling", {"oracle": "neural"}, "looks inside its class"),
        ("uc3rl", {"oracle": "linear", "counterfactual": "current"}, "weighed by each"),
        ("ucrl", {}, "Did you mean 'uc3rl'"),
    ],
)
def test_agents(agent, settings, message):
    with pytest.raises(InputError, match=message):
        Simulation(make_env("riverswim"), agent, **settings)


@pytest.mark.parametrize(
    ("contexts", "context"),
    [(8, 8), (8, -1), (8, 0.5), (8, "a"), ("continuous", 0), ("continuous", [np.nan, 1])],
)
def test_contexts(contexts, context):
    env = make_env("riverswim", contexts=contexts)
    for ask in (env.mdp, env.prior.dynamics, Simulation(env, "uc3rl").peek):
        with pytest.raises(InputError, match="context = "):
            ask(context)


def test_a_name_is_not_an_environment():
    with pytest.raises(InputError, match="make_env"):
        Simulation("riverswim", "uc3rl")


@pytest.mark.skipif(sys.platform != "linux", reason="limits address space as Linux does")
def test_large_products_are_refused_under_a_memory_limit():
    code = """
import resource
from cmdp_core import InputError, Simulation, make_env, run_experiment
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.links.reader import Reader

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 300 * 2**20,) * 2)
rows = "".join(f"c{i},s{i},a{i % 60},s0,1,0\\n" for i in range(9000))
agents = [{"name": "uc3rl"}]
for attempt in (
    lambda: make_env("random", states=10_000, candidates=4096),
    lambda: make_env("lock", contexts=10_000, candidates=4096, horizon=1000),
    lambda: Simulation(make_env("riverswim", states=1000, contexts=10_000), "uc3rl"),
    lambda: Simulation(make_env("riverswim", states=10_000, candidates=2), "ucbvi-blind"),
    lambda: Simulation(make_env("random", states=2000, candidates=1), "greedy", oracle="linear"),
    lambda: Simulation(make_env("sailing", contexts="continuous"), "uc3rl", 10**5, growth=1),
    lambda: read_table(b"context,state,action,next_state,probability,reward\\n" + rows.encode()),
    lambda: run_experiment(
        {"env": {"name": "random"}, "agents": agents, "sweep": {"env.states": [5, 10_000]}}
    ),
    lambda: run_experiment(
        {"env": {"name": "lock"}, "agents": agents, "seeds": 10**5, "sweep": {"episodes": [1, 2]}}
    ),
):
    try:
        attempt()
    except InputError as error:
        print(error)
reader = Reader({"env": "random", "states": "10000", "candidates": "4096"})
reader.run()
print(*reader.problems)
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr == ""
    assert result.stdout.count("Reduce ") == 10
