"""A run from its first episode to its last, as a table."""

import weakref
from typing import TYPE_CHECKING, Any

import numpy as np

from cmdp_core.agents.base import Agent
from cmdp_core.common.pace import Progress
from cmdp_core.envs.environment import Environment
from cmdp_core.runs import causes
from cmdp_core.runs.order import ContextList
from cmdp_core.runs.playthrough import Playthrough
from cmdp_core.runs.scoring import COLUMNS
from cmdp_core.runs.simulation import Simulation, episode_cost
from cmdp_core.runs.specs import EPISODES, MODEL_ERROR, SEED, SPLIT, RunSpec, check_gap

if TYPE_CHECKING:
    import pandas as pd


_ORIGINS: dict[int, RunSpec] = {}  # of the tables that `run` has returned, by their ids


def play_out(
    sim: Simulation,
    gap: bool | ContextList = False,
    model_error: bool = False,
    split: bool = False,
    progress: Progress | None = None,
) -> Playthrough:
    """Play every episode of a new simulation, and return the record of them."""
    played = Playthrough(sim, gap, model_error, split)
    for _ in played.play(sim.episodes):
        if progress:
            progress(sim.episode / sim.episodes)
    return played


def run(
    env: Environment,
    agent: str | type[Agent],
    episodes: int = EPISODES.default,
    seed: int = SEED.default,
    *,
    gap: Any = False,
    model_error: bool = False,
    split: bool = False,
    **parameters: Any,
) -> "pd.DataFrame":
    """Let an agent learn in an environment, and return a table with a row for each episode.

    Args:
        env: The world, as from `make_env` or `load_env`.
        agent: A name, such as "uc3rl", "linear-i" or "linear-ii", or a subclass of `Agent`.
        episodes: How many to play.
        seed: Draws the contexts, transitions, noise and ties.
        gap: True adds Deng's measure, the regret averaged over contexts, as `gap` and
            `average_gap`. It costs a plan for every context in every episode. A list of contexts
            measures it in those alone.
        model_error: True adds `model_error_met` and `model_error_unmet` at about a hundred
            episodes: how wrong the estimate is in the contexts met so far, and in the others.
        split: True adds the regret by its cause, as `regret_unlearned` and `regret_exploring`.
        **parameters: `order`, as in `Simulation`, and the settings of the agent and its oracle,
            which docs/parameters.md lists.

    Returns:
        A DataFrame with the columns `episode` (from 1), `regret` (V* − V^π, exact),
        `cumulative_regret`, `value` (V^π), `context`, the mean and the largest of each bonus, and
        the `trajectories` and `steps` spent so far. Where rewards were rescaled, columns that end
        in `_original` have your own units.

    Raises:
        InputError: If a setting is not allowed, or the agent cannot work in this world.
    """
    import pandas as pd

    sim = Simulation(env, agent, episodes, seed, **parameters)
    played = play_out(
        sim, check_gap(gap, env.size), MODEL_ERROR.check(model_error), SPLIT.check(split)
    )
    rows, gaps, errors = played.rows, played.gaps, played.errors
    episode = np.arange(1, sim.episodes + 1)
    columns: dict[str, Any] = {"episode": episode, "regret": rows[:, 0]}
    columns["cumulative_regret"] = np.cumsum(rows[:, 0])
    met = sim.contexts_between(0, sim.episodes)
    if env.space.continuous:
        columns |= {f"context_{at}": weights for at, weights in enumerate(met.T)}
    else:
        columns["context"] = met
    columns |= dict(zip(COLUMNS[1:], rows.T[1:], strict=True))
    trajectories, steps = episode_cost(sim.agent.rolls_in, env.horizon)
    columns |= {"trajectories": trajectories * episode, "steps": steps * episode}
    if len(played.greedy_regrets):
        parts = causes.split(rows[:, 0], played.greedy_regrets)
        columns |= dict(zip(causes.CAUSES, parts, strict=True))
    if len(gaps):
        columns |= {"gap": gaps, "average_gap": np.cumsum(gaps) / episode}
    if len(errors):
        columns |= {"model_error_met": errors[:, 0], "model_error_unmet": errors[:, 1]}
    if env.units:
        sums = [
            name for name in columns if any(word in name for word in ("regret", "gap", "error"))
        ]
        columns |= {f"{name}_original": columns[name] * env.reward_scale for name in sums}
        columns["value_original"] = env.original_value(columns["value"])
    result = pd.DataFrame(columns, copy=False)
    # Beside the table, since its `attrs` would go into every copy and saved file.
    _ORIGINS[id(result)] = sim.spec
    weakref.finalize(result, _ORIGINS.pop, id(result))
    return result


def origin_of(result: object) -> RunSpec | None:
    """Return the settings of a table that `run` has returned."""
    return _ORIGINS.get(id(result))
