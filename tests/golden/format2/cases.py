"""The runs of format 2: every agent under every class, and the plug-ins of that release."""

import runpy
from pathlib import Path

import numpy as np

import cmdp_core

HERE = Path(__file__).parent
FITTING = (
    *("uc3rl", "linear-i", "linear-ii", "greedy", "epsilon-greedy", "optimistic-start"),
    *("explore-then-commit", "visit-bonus", "posterior-sampling"),
)
OTHERS = ("uniform", "ucbvi-per-context", "ucbvi-blind")
PLUGINS = {"Counting": "my_agent", "RootBonus": "my_bonus", "Corridor": "my_env"}
PLUGINS |= {"Nearby": "my_oracle"}
VARIANTS = ("Indexing", "Reducing", "Branching", "Broadcasting", "Ageing")
PLUGINS |= dict.fromkeys(VARIANTS, "variants")
CONTINUOUS = {"contexts": "continuous"}

# (world, its settings, agent, its settings)
RUNS = [
    (world, settings, agent, options)
    for world, settings, options in (
        ("sailing", {}, {}),
        ("sailing", CONTINUOUS, {"episodes": 80}),
        ("sailing", {"size": 3}, {"oracle": "tabular"}),
        ("fishing", {"reward_noise": "bernoulli"}, {}),
        ("riverswim", {}, {"oracle": "finite", "growth": 1.2}),
        ("riverswim", {"decoys": "boastful"}, {"oracle": "finite"}),
        ("riverswim", {}, {"oracle": "linear"}),
        ("lock", {}, {"oracle": "tabular"}),
        ("continuum", {"states": 30}, {"oracle": "linear", "episodes": 60}),
        ("random", {}, {"oracle": "linear", "episodes": 60}),
        ("wide", {}, {"episodes": 30}),
    )
    for agent in FITTING
]
RUNS += [("fishing", {}, agent, {"oracle": "neural", "episodes": 12}) for agent in FITTING[:-1]]
RUNS += [("riverswim", {}, agent, {"oracle": "Nearby", "episodes": 40}) for agent in FITTING[:-1]]
RUNS += [("sailing", {}, agent, {}) for agent in OTHERS]
RUNS += [("riverswim", {}, agent, {}) for agent in ("hopeful-greedy", "never-learns")]
RUNS += [("sailing", {}, agent, {"episodes": 1000}) for agent in FITTING[:3]]
RUNS += [("Corridor", {}, agent, {}) for agent in FITTING[:3]]
RUNS += [
    (world, {}, agent, {"episodes": 80})
    for world in ("sailing", "riverswim")
    for agent in ("Counting", "RootBonus", *VARIANTS)
]
RUNS += [
    ("sailing", {}, "uc3rl", {"episodes": 30, "gap": True, "model_error": True}),
    ("sailing", {}, "uc3rl", {"episodes": 40, "growth": 1}),
    ("riverswim", {}, "uc3rl", {"growth": 1.3, "counterfactual": "current"}),
]


def name_of(case):
    return " ".join(str(part) for part in case if part)


def resolved(name):
    return runpy.run_path(HERE / f"plugins/{PLUGINS[name]}.py")[name] if name in PLUGINS else name


def wide():
    """Contexts with far more numbers than a short run has samples."""
    rng = np.random.default_rng(0)
    moves, rewards = rng.dirichlet(np.ones(3), (20, 3, 2)), rng.random((20, 3, 2))
    return cmdp_core.from_arrays(moves, rewards, 4, contexts=rng.normal(size=(20, 25)))


def play(case):
    """Every column's running sum, a quarter of the way and at the end."""
    world, settings, agent, options = case
    env = wide() if world == "wide" else cmdp_core.make_env(resolved(world), **settings)
    options = {"episodes": 200} | {key: resolved(value) for key, value in options.items()}
    result = cmdp_core.run(env, resolved(agent), seed=5, **options)
    sums = result.fillna(0).cumsum().iloc[[len(result) // 4, -1]]
    return {name: [float(f"{x:.13g}") for x in column] for name, column in sums.items()}
