"""A run from its first episode to its last."""

import weakref
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cmdp_core.agents.base import Agent
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.common.pace import Progress
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.size import SAMPLE
from cmdp_core.runs import causes, compiled_loop
from cmdp_core.runs.causes import Trust
from cmdp_core.runs.model_error import ModelError
from cmdp_core.runs.order import ContextList, contexts_of
from cmdp_core.runs.scoring import COLUMNS
from cmdp_core.runs.simulation import Simulation, spent
from cmdp_core.runs.specs import EPISODES, MODEL_ERROR, SEED, SPLIT, RunSpec, check_gap

if TYPE_CHECKING:
    import pandas as pd


_ORIGINS: dict[int, RunSpec] = {}  # of the tables that `run` has returned, by their ids


def recorded_episodes(episodes: int) -> Ints:
    """About a hundred episodes, dense enough on both a linear and a logarithmic axis."""
    marks = np.concatenate([np.geomspace(1, episodes, 50), np.linspace(0, episodes, 51)[1:]])
    return np.unique(np.maximum(1, marks.round().astype(np.int64)))


class Played(NamedTuple):
    """A row or a number for each episode. What was not asked for is empty."""

    rows: Floats  # the `COLUMNS`
    gaps: Floats  # the regret averaged over contexts
    errors: Floats  # the model's, in contexts met and not met, at the `recorded_episodes`
    trusting: Floats  # g of `causes`


def play_out(
    sim: Simulation,
    gap: bool | ContextList = False,
    model_error: bool = False,
    split: bool = False,
    progress: Progress | None = None,
) -> Played:
    """Every episode of a new simulation."""
    count = sim.episodes
    played = Played(
        np.empty((count, len(COLUMNS))),
        np.empty(count if gap else 0),
        np.full((count if model_error else 0, 2), np.nan),
        np.empty(count if split else 0),
    )
    if not (gap or model_error) and compiled_loop.applies(sim):
        steps = compiled_loop.play_all(sim, played.rows, played.trusting)
    else:
        steps = _play(sim, played, () if isinstance(gap, bool) else contexts_of(gap, sim.env.space))
    for _ in steps:
        if progress:
            progress(sim.episode / count)
    return played


def _play(sim: Simulation, played: Played, scored: Sequence[Context]) -> Iterator[None]:
    rows, gaps, errors, trusting = played
    marks = set((recorded_episodes(sim.episodes) - 1).tolist()) if len(errors) else ()
    meter, trust = ModelError(sim.env), Trust()
    most = 1 if len(gaps) or len(errors) else sim.episodes
    while (done := sim.episode) < sim.episodes:
        room = rows[done : done + most]
        if len(gaps):
            gaps[done] = sim.gap(scored)
        if done in marks:
            each = meter.of_all(sim, sim.env.prior.batches)
            errors[done] = meter.means(sim, each, np.arange(len(each)), SAMPLE)
        if len(trusting):
            count = sim.coming_together(len(room))
            trusting[done : done + count] = trust.of_next(sim, count)
        sim.advance_many(room)
        yield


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
    """A whole run, one row per episode. docs/api.md describes the columns.

    `gap=True` adds Deng's measure, which costs a plan for every context in every episode.
    A list of contexts measures it in those alone. `order` is that of `Simulation.set_order`.
    `model_error=True` adds the model's error in the contexts met and not met, at about a hundred.
    `split=True` adds the regret by its cause.
    """
    import pandas as pd

    sim = Simulation(env, agent, episodes, seed, **parameters)
    asked = check_gap(gap, env.size), MODEL_ERROR.check(model_error), SPLIT.check(split)
    rows, gaps, errors, trusting = play_out(sim, *asked)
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
    if len(trusting):
        columns |= dict(zip(causes.CAUSES, causes.split(rows[:, 0], trusting), strict=True))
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
    """The settings of a table that `run` has returned."""
    return _ORIGINS.get(id(result))
