"""A run from its first episode to its last."""

import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from cmdp_core.agents.base import Agent
from cmdp_core.common.arrays import Flags, Floats, Ints
from cmdp_core.common.pace import Progress
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.size import SAMPLE
from cmdp_core.runs import compiled_loop
from cmdp_core.runs.model_error import ModelError, split_mean
from cmdp_core.runs.scoring import COLUMNS
from cmdp_core.runs.simulation import Simulation, spent
from cmdp_core.runs.specs import EPISODES, GAP, MODEL_ERROR, SEED, RunSpec

if TYPE_CHECKING:
    import pandas as pd


ORIGINS: dict[int, RunSpec] = {}  # of the tables that `run` has returned, by their ids


def recorded_episodes(episodes: int) -> Ints:
    """About a hundred episodes, dense enough on both a linear and a logarithmic axis."""
    marks = np.concatenate([np.geomspace(1, episodes, 50), np.linspace(0, episodes, 51)[1:]])
    return np.unique(np.maximum(1, marks.round().astype(np.int64)))


def play_out(
    sim: Simulation,
    gap: bool = False,
    errors: Floats | None = None,
    progress: Progress | None = None,
) -> tuple[Floats, Floats | None]:
    """The `COLUMNS` of every episode of a new simulation and, if asked, its gap over contexts.

    `errors` [episodes, 2] gets the model's errors at the `recorded_episodes`.
    """
    rows, gaps = np.empty((sim.episodes, len(COLUMNS))), np.empty(sim.episodes) if gap else None
    if gap or errors is not None:
        steps = _measuring(sim, rows, gaps, errors)
    else:
        steps = (compiled_loop.play_all if compiled_loop.applies(sim) else _plain)(sim, rows)
    for _ in steps:
        if progress:
            progress(sim.episode / sim.episodes)
    return rows, gaps


def _plain(sim: Simulation, rows: Floats) -> Iterator[None]:
    while sim.episode < sim.episodes:
        sim.advance_many(rows[sim.episode :])
        yield


def _measuring(
    sim: Simulation, rows: Floats, gaps: Floats | None, errors: Floats | None
) -> Iterator[None]:
    marks = () if errors is None else set((recorded_episodes(sim.episodes) - 1).tolist())
    meter, met = ModelError(sim.env), np.zeros(len(sim.env.contexts), bool)
    for index, row in enumerate(rows):
        if gaps is not None:
            gaps[index] = sim.gap()
        if errors is not None and index in marks:
            errors[index] = _model_errors(sim, meter, met)
        context = sim.advance(row)[0]
        if isinstance(context, int):
            met[context] = True
        yield


def _model_errors(sim: Simulation, meter: ModelError, met: Flags) -> list[float]:
    """Of a continuous space, the latest contexts stand for those met, and its sample for others."""
    errors, weights = meter.of_all(sim, sim.env.prior.batches), sim.env.context_probabilities
    if sim.env.space.continuous:
        latest = meter.of_latest(sim, SAMPLE)
        errors, weights = np.append(errors, latest), np.append(weights, np.ones(len(latest)))
        met = np.arange(len(errors)) >= len(met)
    return split_mean(errors, weights, met)


def run(
    env: Environment,
    agent: str | type[Agent],
    episodes: int = EPISODES.default,
    seed: int = SEED.default,
    *,
    gap: bool = False,
    model_error: bool = False,
    **parameters: Any,
) -> "pd.DataFrame":
    """A whole run, one row per episode. docs/api.md describes the columns.

    `gap=True` adds Deng's measure, which costs a plan for every context in every episode.
    `model_error=True` adds the model's error in the contexts met and not met, at about a hundred.
    """
    import pandas as pd

    sim = Simulation(env, agent, episodes, seed, **parameters)
    errors = np.full((sim.episodes, 2), np.nan) if MODEL_ERROR.check(model_error) else None
    rows, gaps = play_out(sim, GAP.check(gap), errors)
    episode = np.arange(1, sim.episodes + 1)
    columns: dict[str, Any] = {"episode": episode, "regret": rows[:, 0]}
    columns["cumulative_regret"] = np.cumsum(rows[:, 0])
    met = sim.contexts_between(0, sim.episodes)
    if env.space.continuous:
        columns |= {f"context_{at}": weights for at, weights in enumerate(met.T)}
    else:
        columns["context"] = met
    columns |= dict(zip(COLUMNS[1:], rows.T[1:], strict=True))
    trajectories, steps = spent(sim.agent.rolls_in, env.horizon)
    columns |= {"trajectories": trajectories * episode, "steps": steps * episode}
    if gaps is not None:
        columns |= {"gap": gaps, "average_gap": np.cumsum(gaps) / episode}
    if errors is not None:
        columns |= {"model_error_met": errors[:, 0], "model_error_unmet": errors[:, 1]}
    if env.units:
        sums = [name for name in columns if name.endswith(("regret", "gap")) or "error" in name]
        columns |= {f"{name}_original": columns[name] * env.reward_scale for name in sums}
        columns["value_original"] = env.original_value(columns["value"])
    result = pd.DataFrame(columns, copy=False)
    # Beside the table, since its `attrs` would go into every copy and saved file.
    ORIGINS[id(result)] = sim.spec
    weakref.finalize(result, ORIGINS.pop, id(result))
    return result
