"""The environment of a user's table."""

import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.errors import not_allowed
from cmdp_core.common.params import param
from cmdp_core.envs import contexts
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.candidates import decoys
from cmdp_core.envs.candidates.family import Deferred, Family, Indexed
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.features import basis_blocks, pair_maps
from cmdp_core.envs.importers.imported import Imported
from cmdp_core.envs.importers.own_features import fingerprint
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.envs.importers.table import Table, compact_numbers, compact_size
from cmdp_core.envs.options import EnvParams
from cmdp_core.envs.prior import Models
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import NO_EMISSION, Dynamics

if TYPE_CHECKING:
    import pandas as pd


class TableParams(EnvParams):
    known_successors: bool = param(
        False,
        "Known successors",
        "Whether a fitted class is told that an action can only lead where some row does.",
    )
    listed: bool = param(
        False,
        "Pick from a list",
        "Makes 'finite' the default oracle. Giving candidates or realizable turns it on.",
    )
    rescale: bool = param(
        True,
        "Rescale rewards",
        "Maps the least mean reward to 0 and the greatest to 1, so that units change nothing. If "
        "off, rewards within [0, 1] stay as they are, and the range of others includes 0.",
    )


class TableEnv(Imported):
    name = "table"
    title = "Your table"
    story = "Your own CMDP. Learners fit its transitions and rewards to what they experience."
    decoys = "The candidates are those of your table or, if it has none, generated decoys."
    Params = TableParams

    @property
    def table(self) -> Table:
        """The table that the world was made from."""
        table: Table = self.source
        return table

    @property
    def added_steps(self) -> int:
        return self.table.added_steps

    @property
    def visits(self) -> "pd.DataFrame":
        """The visits of each action, in each context and state that a world's log has."""
        import pandas as pd

        table = self.table
        if table.visits is None:
            raise AttributeError("Only a world that was fitted to a log has visits.")
        by_state = table.visits.reshape(-1, len(table.actions)).tocoo()
        seen, row = np.unique(by_state.row, return_inverse=True)
        counts = np.zeros((len(seen), len(table.actions)), np.int64)
        counts[row, by_state.col] = by_state.data
        context, state = np.divmod(seen, table.visits.shape[1] // len(table.actions))
        labels = np.take(table.contexts, context), np.take(table.states, state)
        places = dict(zip(("context", "state"), np.repeat(labels, counts.shape[1], 1), strict=True))
        actions = np.tile(table.actions, len(seen))
        return pd.DataFrame(places | {"action": actions, "visits": counts.ravel()})

    @classmethod
    def parse(cls, source: Table | None, given: dict[str, Any]) -> Any:
        implied = {"listed": True} if "candidates" in given or "realizable" in given else {}
        if given.get("reward_noise") == "bernoulli":  # whose 0 and 1 are in the table's units
            implied["rescale"] = False
        return super().parse(source, implied | given)

    @classmethod
    def defaults(cls, source: Table | None) -> dict[str, Any]:
        if cls.bound or source is None:
            return super().defaults(source)
        given = {"candidates": source.shape[1], "listed": True} if source.has_class else {}
        horizon = source.horizon or source.steps
        given |= {"horizon": horizon} if horizon else {}
        n_contexts, _, steps, n_states, n_actions = source.shape
        tables = n_contexts if source.vectors is None else 2 ** min(source.vectors.shape[1], 4)
        rows = tables * steps * n_states * n_actions  # of a fitted class
        too_large = rows * (n_states + 1) > limits.FITTED >= rows * source.width / n_actions
        sparse_log = source.visits is not None and too_large
        return given | {"known_successors": source.support is not None or sparse_log}

    @classmethod
    def measure(cls, params: TableParams, source: Table | None) -> Size:
        table: Table = source or cls.bound[0]
        n_contexts, given, steps, n_states, n_actions = table.shape
        if table.steps and params.horizon > table.steps:
            raise not_allowed("horizon", params.horizon, f"the table has {table.steps} steps")
        if table.has_class and params.candidates > given:
            raise not_allowed("candidates", params.candidates, f"the table has {given}")
        horizon = params.horizon + table.added_steps
        pairs, steps, vectors = n_states * n_actions, 1 if steps == 1 else horizon, table.vectors
        stored = n_contexts * steps * pairs * (table.width + 1)
        size = Size(
            horizon,
            n_states,
            n_actions,
            n_contexts,
            params.candidates,
            table.width,
            stored * params.models,
            blocks={},
            stationary=steps == 1,
            kind="labels" if vectors is None else "numbers",
            coordinates=1 if vectors is None else vectors.shape[1],
            basis_features="linear-i" not in table.features,
            known_successors=table.successors.counts if params.known_successors else None,
        )
        if size.stored > limits.STORED and not (params.listed or table.has_class):
            # There is no room for decoys, and so no need to lay out all contexts at once.
            stored = compact_numbers(steps, table.widths, n_actions, len(table.entries.pair))
            size = replace(size, candidates=0, width=sum(compact_size(table.widths)), stored=stored)
        blocks = {"linear-i": basis_blocks(pairs, Basis.of(size, 2)), "linear-ii": (pairs, 1)}
        for model, maps in table.features.items():
            blocks[model] = 1, maps(np.zeros(1) if vectors is None else vectors[0])[0].size
        return replace(size, blocks=blocks)

    @classmethod
    def usual_oracle(cls, params: TableParams, size: Size) -> str:
        return "finite" if params.listed or _too_large(size) else "linear"

    def build(self, params: TableParams, rng: np.random.Generator) -> Blueprint:
        table, size = self.table, self.measure(params, self.table)
        labelled = contexts.indexed(table.contexts, table.context_probabilities)
        space, notices = labelled, list(table.notices)
        if table.vectors is not None:
            space = replace(labelled, vectors=table.vectors, kind="numbers", axes=table.axes)
        units = self.reward_scale, self.reward_offset = table.reward_units(params.rescale)
        if units != (1, 0):
            notices.append(
                f"Rewards from {units[1]:g} to {sum(units):g} were rescaled to [0, 1] for the "
                "learners. Results are also given in the original units."
            )
        width = table.width if size.candidates else compact_size(table.widths)[0]
        later = None
        if size.candidates:
            count = min(table.shape[1], params.models) if table.has_class else params.models
            later = Deferred(
                count, partial(_family, table, size.steps, units, count, rng), labelled
            )
        if _too_large(size) and not params.listed:
            notices.append(
                "A fitted class would be too large, so learners pick from a list by default. With "
                "known_successors it may fit."
            )
        if self.usual_oracle(params, size) == "finite" and not table.has_class:
            notices.append(f"There is no candidate column. {decoys.DESCRIPTION}")
        return Blueprint(
            partial(_truth, table, size.steps, width, units),
            space,
            pair_maps(len(table.states), len(table.actions)) | dict(table.features),
            table.states,
            table.actions,
            table.drawing,
            table.start_state,
            notices,
            table.successors if params.known_successors else None,
            deferred=later,
        )

    @property
    def units(self) -> str:
        costs = ", with costs as negative rewards" if self.table.costs else ""
        return super().units and super().units + costs

    def fingerprint(self) -> str:
        own = fingerprint(self.table.features, self.space.vectors)
        return self.table.digest + self.table.extras_digest + own


def _too_large(size: Size) -> bool:
    """Return whether a fitted class would pass its limit, where a list is possible."""
    numbers = size.fitted_numbers(Basis.of(size, 2).functions)
    return bool(size.candidates) and numbers > limits.FITTED


def _truth(
    table: Table, steps: int, width: int, units: tuple[float, float], context: Context
) -> Models:
    weights, columns, emission, rewards = table.layout([int(context)], steps, width, units)
    emission = emission[0, :1].copy() if emission.size else NO_EMISSION
    return Models(Dynamics(weights[0, :1].copy(), columns, emission), rewards[0, :1].copy())


def _family(
    table: Table, steps: int, units: tuple[float, float], count: int, rng: np.random.Generator
) -> Family:
    """Return the table's candidates or, if it has only the truth, that and decoys."""
    weights, columns, _, rewards = table.padded(steps, units)
    if len(rewards[0]) < count:
        drawing = copy.deepcopy(rng)  # two threads may ask at once, and must get the same
        start = table.start_state
        weights, rewards = decoys.with_decoys(weights, columns, rewards, start, count, drawing)
    return Family(Indexed(weights[:, :count]), columns, Indexed(rewards[:, :count]))


def load_env(
    path: "str | Path | pd.DataFrame", *, name: str | None = None, **parameters: Any
) -> TableEnv:
    """Make a world from a table with a row for each transition, or fit one to a log.

    Args:
        path: A file or a DataFrame, with the columns of docs/own-worlds.md.
        name: The name by which `--plugin` finds the world.
        **parameters: Such as `horizon`, `known_successors` or `rescale`: see docs/parameters.md.

    Returns:
        The environment. Its `notices` say how it was read, and a warning what was left out.

    Raises:
        InputError: If the file is wrong or too large. The message names the row.
    """
    return TableEnv(read_table(path), **parameters).named(name)


def from_log(
    log: "str | Path | pd.DataFrame",
    horizon: int | None = None,
    *,
    name: str | None = None,
    **parameters: Any,
) -> TableEnv:
    """Fit a world to logged episodes.

    Args:
        log: A file or a DataFrame with a row for each step, in a form of docs/own-worlds.md.
        horizon: The steps of an episode. By default, those of the longest one.
        name, **parameters: As in `load_env`.

    Returns:
        The environment, with `visits` and `notices`. A warning says what was left out or guessed.

    Raises:
        InputError: If the log is wrong, ambiguous or too large. The message says what to add.
    """
    given = {} if horizon is None else {"horizon": horizon}
    table = read_table(log, limits.LOG_FILE, log=True)
    return TableEnv(table, **given, **parameters).named(name)
