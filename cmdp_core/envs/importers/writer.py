"""An environment as a long table, which `load_env` reads back."""

import csv
import io
import itertools
from collections.abc import Iterator

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.common.text import guard
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.header import FEATURE, REQUIRED
from cmdp_core.envs.importers.table import LEAST
from cmdp_core.mdp.model import MDP

_BYTES_PER_ROW = 150  # with labels of ordinary length
MOST_ROWS = min(limits.TABLE_ROWS, limits.FILE_BYTES // _BYTES_PER_ROW)


def table_rows(env: Environment, with_class: bool) -> int:
    """Return roughly how many rows an environment's table has."""
    models = env.prior.n_candidates if with_class else 1
    if isinstance(env, TableEnv) and not with_class:
        rows = len(env.table.entries_in(0, env.size.steps).pair) // env.table.shape[1]
        return len(env.contexts) * (rows + env.size.steps * env.n_states * env.n_actions)
    dynamics = env.mdp(env.contexts[0]).dynamics
    targets = env.n_states if dynamics.emission.size else dynamics.columns.shape[2]
    return len(env.contexts) * models * env.size.steps * env.n_states * env.n_actions * int(targets)


def to_csv(env: Environment, with_class: bool = False) -> str:
    """Return the true CMDP and, if asked, every candidate, in the contexts that it lists."""
    if table_rows(env, with_class) > MOST_ROWS:
        raise InputError(
            f"The table could pass {MOST_ROWS:,} rows. Reduce states, contexts or candidates.",
            "size",
        )
    space, stepped = env.space, not env.prior.stationary
    first = {"numbers": 0, "weights": 1, "labels": space.vectors.shape[1]}[space.kind]
    axes = range(first, space.vectors.shape[1])
    features = [FEATURE + (space.axes[at] if space.axes else str(at + 1)) for at in axes]
    settings: dict[str, object] = {
        "horizon": env.horizon,
        "start_state": guard(env.states[env.start_state]),
    }
    settings |= {"reward_low": env.reward_offset, "reward_high": env.original_value(1, 1)}
    own = [name for name, has in (("step", stepped), ("candidate", with_class)) if has]
    out = io.StringIO()
    writer, order = csv.writer(out, lineterminator="\n"), itertools.count(1)
    writer.writerow(
        ["context", *REQUIRED, "context_probability", *own, *features, *settings, "row_order"]
    )
    members = zip(np.argsort(env.dynamics_origin), np.argsort(env.reward_origin), strict=True)
    decoys = list(members)[int(0 in env.dynamics_origin) :] if with_class else []
    for number, decoy in enumerate([None, *decoys]):
        name = f"decoy {number}" if number else "truth"
        for at, context in enumerate(env.contexts):
            mdp = env.mdp(context) if decoy is None else env.prior.mdp(context, *decoy)
            label, described = guard(env.context_labels[at]), space.vectors[at, axes].tolist()
            for step in range(env.size.steps):
                cells = {"step": step + 1, "candidate": name}
                tail = [float(space.probabilities[at]), *map(cells.get, own), *described]
                writer.writerows(
                    [label, *row, *tail, *settings.values(), next(order)]
                    for row in _rows(env, mdp, at, step)
                )
    return out.getvalue()


def _rows(env: Environment, mdp: MDP, context: int, step: int) -> Iterator[list[str]]:
    """Yield the required cells of each row of one step, with rewards in the original units."""
    rewards = mdp.rewards[step] * env.reward_scale + env.reward_offset
    rewards[abs(rewards) < 1e-13 * env.reward_scale] = 0
    given = np.zeros((env.size.steps, *rewards.shape), bool)
    if isinstance(env, TableEnv):
        pair = (entries := env.table.entries_in(context, len(given))).pair
        given.flat[pair[pair < given.size]] = True
        drawing = np.unique(pair[entries.reward == LEAST] // env.n_actions % env.n_states)
        rewards[drawing], given[:, drawing] = 0, True
    elif env.random_start:
        rewards[env.start_state] = 0
    for state, name in enumerate(env.states):
        (rows,) = mdp.rows(step, np.array([state]))
        rows[~given[step, state] & given[step, state].any()] = 0  # the unavailable actions
        for action, next_state in np.argwhere(rows > 0).tolist():
            labels = name, env.actions[action], env.states[next_state]
            probability, reward = rows[action, next_state], rewards[state, action]
            yield [*map(guard, labels), f"{probability:.15g}", f"{reward:.15g}"]
