"""An environment as a long table, which `load_env` reads back."""

import csv
import io

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError
from cmdp_core.common.text import guard
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.importers.sheet import REQUIRED

_BYTES_PER_ROW = 100  # with labels of ordinary length
MOST_ROWS = min(limits.TABLE_ROWS, limits.FILE_BYTES // _BYTES_PER_ROW)


def table_rows(env: Environment, with_class: bool) -> int:
    """At most how many rows its table has."""
    dynamics = env.mdp(env.contexts[0]).dynamics
    targets = env.n_states if dynamics.emission.size else dynamics.columns.shape[2]
    steps = 1 if env.prior.stationary else env.horizon
    models = env.prior.n_candidates if with_class else 1
    return len(env.contexts) * models * steps * env.n_states * env.n_actions * int(targets)


def to_csv(env: Environment, with_class: bool = False) -> str:
    """The true CMDP and, if asked, every candidate. A continuous space gives its sample."""
    if table_rows(env, with_class) > MOST_ROWS:
        raise InputError(
            f"The table could pass {MOST_ROWS:,} rows. Reduce states, contexts or candidates.",
            "size",
        )
    stepped = not env.prior.stationary
    extra = ["context_probability"] + ["step"] * stepped + ["candidate"] * with_class
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*REQUIRED, *extra])
    states, actions = [guard(s) for s in env.states], [guard(a) for a in env.actions]
    order = np.argsort(np.arange(env.n_states) != env.start_state, kind="stable")
    members = zip(np.argsort(env.dynamics_origin), np.argsort(env.reward_origin), strict=True)
    decoys = list(members)[int(0 in env.dynamics_origin) :] if with_class else []
    for number, decoy in enumerate([None, *decoys]):
        name = [f"decoy {number}" if number else "truth"] * with_class
        for context, label, weight in zip(
            env.contexts, env.context_labels, env.context_probabilities.tolist(), strict=True
        ):
            mdp = env.mdp(context) if decoy is None else env.prior.mdp(context, *decoy)
            for step in range(env.horizon if stepped else 1):
                rows, rewards = mdp.rows(step, order), mdp.rewards[step, order]
                tail = [weight, *[step + 1] * stepped, *name]
                writer.writerows(
                    [
                        guard(label),
                        states[order[s]],
                        actions[a],
                        states[arrival],
                        f"{rows[s, a, arrival]:.15g}",
                        f"{rewards[s, a]:.15g}",
                        *tail,
                    ]
                    for s, a, arrival in np.argwhere(rows > 0)
                )
    return out.getvalue()
