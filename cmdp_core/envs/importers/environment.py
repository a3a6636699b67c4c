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
from cmdp_core.common.text import read_bytes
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
from cmdp_core.envs.importers.table import Layout, Table
from cmdp_core.envs.options import EnvParams
from cmdp_core.envs.prior import Models
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import Dynamics

if TYPE_CHECKING:
    import pandas as pd


class TableParams(EnvParams):
    known_successors: bool = param(
        False,
        "Known successors",
        "Whether a fitted class is told that a move can only lead where some row does.",
    )
    listed: bool = param(
        False,
        "Pick from a list",
        "Makes 'finite' the default oracle. Giving candidates or realizable turns it on.",
    )


class TableEnv(Imported):
    name = "table"
    title = "Your table"
    story = "Your own CMDP. Learners fit its chances and rewards to what they experience."
    decoys = "The candidates are those of your table or, if it has none, generated decoys."
    Params = TableParams

    @property
    def table(self) -> Table:
        """What it was made from."""
        table: Table = self.source
        return table

    @property
    def visits(self) -> "pd.DataFrame":
        """Of a world fitted to a log: how often each action was taken in each context and state."""
        import pandas as pd

        table = self.table
        if table.visits is None:
            raise AttributeError("Only a world that was fitted to a log has visits.")
        labels = table.contexts, table.states[: table.visits.shape[1]], table.actions
        index = pd.MultiIndex.from_product(labels, names=("context", "state", "action"))
        return pd.DataFrame({"visits": table.visits.ravel()}, index).reset_index()

    @classmethod
    def parse(cls, source: Table | None, given: dict[str, Any]) -> Any:
        asked = "candidates" in given or "realizable" in given
        return super().parse(source, ({"listed": True} if asked else {}) | given)

    @classmethod
    def defaults(cls, source: Table | None) -> dict[str, Any]:
        if cls.bound or source is None:
            return super().defaults(source)
        given = {"candidates": source.shape[1], "listed": True} if source.has_class else {}
        horizon = source.horizon or source.steps
        given |= {"horizon": horizon} if horizon else {}
        return given | {"known_successors": source.support is not None}

    @classmethod
    def measure(cls, params: TableParams, source: Table | None) -> Size:
        table: Table = source or cls.bound[0]
        n_contexts, given, steps, n_states, n_actions = table.shape
        if table.steps and params.horizon > table.steps:
            raise not_allowed("horizon", params.horizon, f"the table has {table.steps} steps")
        if table.has_class and params.candidates > given:
            raise not_allowed("candidates", params.candidates, f"the table has {given}")
        horizon = params.horizon + table.random_start
        pairs, steps, vectors = n_states * n_actions, min(steps, horizon), table.vectors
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
            moves=table.successors.counts if params.known_successors else None,
        )
        if size.stored > limits.STORED and not (params.listed or table.has_class):
            width, wider = table.compact_size  # there is no room for decoys
            stored = n_contexts * steps * (pairs * (width + 1) + wider * n_states)
            size = replace(size, candidates=0, width=width + wider // n_actions, stored=stored)
        blocks = {"linear-i": basis_blocks(pairs, Basis.of(size, 2)), "linear-ii": (pairs, 1)}
        for model, maps in table.features.items():
            blocks[model] = 1, maps(np.zeros(1) if vectors is None else vectors[0])[0].size
        return replace(size, blocks=blocks)

    @classmethod
    def usual_oracle(cls, params: TableParams, size: Size) -> str:
        return "finite" if params.listed or _too_large(size) else size.fitted_oracle

    def build(self, params: TableParams, rng: np.random.Generator) -> Blueprint:
        table, size = self.table, self.measure(params, self.table)
        labelled = contexts.indexed(table.contexts, table.context_probabilities)
        space, notices = labelled, list(table.notices)
        if table.vectors is not None:
            space = replace(labelled, vectors=table.vectors, kind="numbers", axes=table.axes)
        weights, columns, emission, rewards = table.padded() if size.candidates else table.compact
        used = np.s_[:, : params.models, : size.horizon]
        weights, emission, rewards = (a[used] for a in (weights, emission, rewards))
        layout, later = Layout(weights, columns, emission, rewards), None
        if size.candidates:
            count = len(rewards[0]) if table.has_class else params.models
            make = partial(_family, layout, table.start_state, count, rng)
            later = Deferred(count, make, labelled)
        if _too_large(size) and not params.listed:
            notices.append(
                "A fitted class would be too large, so learners pick from a list by default. With "
                "known_successors it may fit."
            )
        if self.usual_oracle(params, size) == "finite" and not table.has_class:
            notices.append(f"There is no candidate column. {decoys.DESCRIPTION}")
        return Blueprint(
            partial(_truth, layout),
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
        return self.table.units

    def fingerprint(self) -> str:
        own = fingerprint(self.table.features, self.space.vectors)
        return self.table.digest + self.table.extras_digest + own


def _too_large(size: Size) -> bool:
    """Whether only the list fits into memory."""
    numbers = size.fitted_numbers(Basis.of(size, 2).functions)
    return bool(size.candidates) and numbers > limits.FITTED


def _truth(layout: Layout, context: Context) -> Models:
    assert isinstance(context, int)
    weights, emission, rewards = (
        np.ascontiguousarray(array[context, :1])
        for array in (layout.weights, layout.emission, layout.rewards)
    )
    return Models(Dynamics(weights, layout.columns, emission), rewards)


def _family(layout: Layout, start: int, count: int, rng: np.random.Generator) -> Family:
    """The table's candidates or, if it has only the truth, that and decoys."""
    weights, columns, _, rewards = layout
    if len(rewards[0]) < count:
        drawing = copy.deepcopy(rng)  # two threads may ask at once, and must get the same
        weights, rewards = decoys.with_decoys(weights, columns, rewards, start, count, drawing)
    return Family(Indexed(weights), columns, Indexed(rewards))


def load_env(
    path: "str | Path | pd.DataFrame", *, name: str | None = None, **parameters: Any
) -> TableEnv:
    """A CMDP from a long table in a CSV, TSV or xlsx file, or a DataFrame: see docs/own-worlds.md.

    What was adjusted on the way is listed in the result's `notices`.
    """
    return TableEnv(read_table(_content(path)), **parameters).named(name)


def from_log(
    log: "str | Path | pd.DataFrame",
    horizon: int | None = None,
    *,
    name: str | None = None,
    **parameters: Any,
) -> TableEnv:
    """A CMDP fitted to logged episodes, with a row for each step. The rest is as in `load_env`.

    The horizon is by default the length of the longest episode.
    """
    given = {} if horizon is None else {"horizon": horizon}
    return TableEnv(
        read_table(_content(log, limits.LOG_BYTES), log=True), **given, **parameters
    ).named(name)


def _content(source: Any, limit: int = limits.FILE_BYTES) -> bytes:
    if not hasattr(source, "to_csv"):
        return read_bytes(source, limit)
    return str(source.to_csv(index=any(source.index.names))).encode()
