"""The runs whose numbers no later release may change. Only public names are used."""

import runpy
from pathlib import Path

import cmdp_core

HERE = Path(__file__).parent
EPISODES, MARKS = 200, [0, 9, 49, 199]
AGENTS = (
    *("uc3rl", "linear-i", "linear-ii", "greedy", "uniform", "epsilon-greedy"),
    *("posterior-sampling", "ucbvi-per-context", "ucbvi-blind"),
)
WORLDS = ("riverswim", "lock", "recommender", "traffic", "continuum", "random", "frozenlake")
CURRENT = {"counterfactual": "current"}

# (world, its settings, agent, its settings)
RUNS = [(world, {}, agent, {}) for world in WORLDS for agent in AGENTS]
RUNS += [
    (world, settings, agent, {})
    for world, settings in (
        ("riverswim", {"contexts": "continuous"}),
        ("riverswim", {"reward_noise": "bernoulli", "skew": 1, "seed": 3}),
        ("lock", {"realizable": False, "reward_noise": "bernoulli"}),
    )
    for agent in AGENTS
]
RUNS += [(world, {}, "uc3rl", CURRENT) for world in ("riverswim", "traffic", "lock")]
RUNS += [
    ("riverswim", {"contexts": "continuous"}, "uc3rl", CURRENT),
    ("random", {"model": "general"}, "uc3rl", {"reward_bonus": 1, "dynamics_bonus": 1}),
    ("random", {"model": "linear-i"}, "linear-i", {"gap": True}),
    ("random", {"model": "linear-ii"}, "linear-ii", {"coverage": 3}),
    ("riverswim", {}, "Counting", {"scale": 2}),
    ("Corridor", {"slip": 0.2}, "Counting", {}),
    *(("Corridor", {}, agent, {}) for agent in AGENTS[:4]),
    *(("machine.csv", {"candidates": 32}, agent, {}) for agent in AGENTS[:4]),
]


def name_of(case):
    return " ".join(str(part) for part in case if part)


def play(case):
    """Every column's running sum at a few episodes."""
    world, settings, agent, options = case
    if agent == "Counting":
        agent = runpy.run_path(HERE / "plugins/my_agent.py")[agent]
    if world == "Corridor":
        env = runpy.run_path(HERE / "plugins/my_env.py")[world](**settings)
    elif world.endswith(".csv"):
        env = cmdp_core.load_env(HERE / world, **settings)
    else:
        env = cmdp_core.make_env(world, **settings)
    sums = cmdp_core.run(env, agent, EPISODES, 5, **options).cumsum().iloc[MARKS]
    return {name: [float(f"{x:.13g}") for x in column] for name, column in sums.items()}
