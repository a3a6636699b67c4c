"""The environment of a user's table."""

from pathlib import Path
from typing import Any

import numpy as np

from cmdp_core.common.errors import InputError
from cmdp_core.common.text import read_bytes
from cmdp_core.envs import contexts
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.candidates import decoys
from cmdp_core.envs.candidates.family import Family, Indexed
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.features import table_maps
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.envs.importers.table import Table
from cmdp_core.envs.options import EnvParams
from cmdp_core.envs.size import Size


class TableEnv(Environment):
    name = "table"
    title = "Your table"
    story = "Your own CMDP. The linear algorithms run on it through one-hot features."
    decoys = "The candidates are those of your table or, if it has none, generated decoys."

    def __init__(self, table: Table, **parameters: Any) -> None:
        self.table = table
        self.reward_scale, self.reward_offset = table.reward_scale, table.reward_offset
        super().__init__(**parameters)

    @property
    def source(self) -> Table:
        return self.table

    @classmethod
    def defaults(cls, source: Table) -> dict[str, Any]:
        given = {"candidates": source.weights.shape[1]} if source.has_class else {}
        return given | ({"horizon": source.steps} if source.steps else {})

    @classmethod
    def measure(cls, params: EnvParams, source: Table) -> Size:
        n_contexts, given, steps, n_states, n_actions, width = source.weights.shape
        if source.steps and params.horizon > source.steps:
            raise InputError(
                f"horizon = {params.horizon} is not allowed: the table has {source.steps} steps.",
                "horizon",
            )
        if source.has_class and params.candidates > given:
            raise InputError(
                f"candidates = {params.candidates} is not allowed: the table has {given}.",
                "candidates",
            )
        pairs = n_states * n_actions
        return Size(
            params.horizon,
            n_states,
            n_actions,
            n_contexts,
            params.candidates,
            width,
            stored=n_contexts * params.models * min(steps, params.horizon) * pairs * (width + 1),
            blocks={"linear-i": (n_contexts * pairs, 1), "linear-ii": (pairs, 1)},
            stationary=min(steps, params.horizon) == 1,
        )

    def build(self, params: EnvParams, rng: np.random.Generator) -> Blueprint:
        table = self.table
        used = np.s_[:, : params.models, : params.horizon]
        weights, rewards, notices = table.weights[used], table.rewards[used], list(table.notices)
        if not table.has_class:
            weights, rewards = decoys.with_decoys(
                weights, table.columns, rewards, table.start_state, params.models, rng
            )
            notices.append(f"There is no candidate column. {decoys.DESCRIPTION}")
        return Blueprint(
            Family(Indexed(weights), table.columns, Indexed(rewards)),
            contexts.indexed(table.contexts, table.context_probabilities),
            table_maps(len(table.states), len(table.actions), len(table.contexts)),
            table.states,
            table.actions,
            table.drawing,
            table.start_state,
            notices,
        )


def load_env(path: str | Path, **parameters: Any) -> Environment:
    """A CMDP from a long table in a CSV, TSV or xlsx file; docs/environments.md has the format.

    The parameters are `horizon`, `candidates`, `realizable`, `reward_noise` and `seed`.
    What was adjusted on the way is listed in the result's `notices`.
    """
    return TableEnv(read_table(read_bytes(path)), **parameters)
