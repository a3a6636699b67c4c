"""The river on the interval [0, 1]: many states, few features, and never an S × S table."""

from functools import partial

import numpy as np

from cmdp_core.common.arrays import Columns, Floats
from cmdp_core.envs import contexts
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.builtin import pictures
from cmdp_core.envs.builtin.riverswim import ACTIONS, CurrentParams, river
from cmdp_core.envs.builtin.shared import (
    chain_columns,
    fixed_bonuses,
    river_successor_counts,
    river_successors,
)
from cmdp_core.envs.candidates.family import Family, Mixed, Part
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.features import Features
from cmdp_core.envs.options import states_param
from cmdp_core.envs.size import Size
from cmdp_core.envs.structure import Anchors

ANCHORS = 6


def _features(lower: Columns, pair: Floats, weights: Floats) -> tuple[Features, Features]:
    """Return φ = ψ = e_a ⊗ hats(x) ⊗ weights.

    Each cell lies under two hats, number `lower` and the next, whose heights there are `pair`.
    """
    values = (pair[:, :, None] * weights).reshape(len(pair), -1)
    phi = Features(
        np.repeat(values[None, :, None], 2, axis=2),
        np.tile(np.arange(2, dtype=np.uint32), (len(pair), 1)),
        np.repeat(lower[:, None] * np.uint32(len(weights)), 2, axis=1),
        blocks=2,
        size=ANCHORS * len(weights),
    )
    return phi, phi


def _shared_features(lower: Columns, pair: Floats, _: Floats) -> tuple[Features, Features]:
    return _features(lower, pair, np.ones(1))


class ContinuumParams(CurrentParams):
    states: int = states_param(100, "Cells of the grid on [0, 1].", low=10)


class Continuum(Environment):
    name = "continuum"
    title = "Continuous river"
    gist = "The river on a fine grid of states, with the current as the context."
    story = (
        "The river again, but the swimmer's position is a point between 0 and 1, on a grid as fine "
        "as you like. Six overlapping features describe a position, however many states there are. "
        "The grid does not matter to a learner that uses these features, but it does to one that "
        "counts visits to each state."
    )
    decoys = (
        "As on the river, the candidates disagree about the current near each of the six features' "
        "peaks, and most deny the reward upstream."
    )
    sliders = ("current", "prize")
    multilinear = True
    tuned_fitted = {
        **fixed_bonuses({"uc3rl": 0.25, "linear-i": 1}),
        "log-barrier": {"greed": 30},
    }
    tuned = {"glm-rlsvi": {"noise": 3e-4}}
    Params = ContinuumParams

    @classmethod
    def measure(cls, params: ContinuumParams, source: None) -> Size:
        return Size(
            params.horizon,
            params.states,
            2,
            params.finite_contexts,
            params.candidates,
            width=8,
            stored=params.models * params.states * (4 * ANCHORS + 4),
            blocks={"linear-i": (2, 2 * ANCHORS), "linear-ii": (2, ANCHORS)},
            kind="weights",
            coordinates=2,
            anchors=ANCHORS,
            known_successors=river_successor_counts(ANCHORS),
        )

    def build(self, params: ContinuumParams, rng: np.random.Generator) -> Blueprint:
        cells, models = params.states, params.models
        x = np.linspace(0, 1, cells)
        position = x * (ANCHORS - 1)
        hats = np.maximum(0, 1 - abs(position[:, None] - np.arange(ANCHORS)))
        lower = np.minimum(position.astype(np.uint32), np.uint32(ANCHORS - 2))
        pair = np.take_along_axis(hats, lower[:, None] + np.arange(2), axis=1)

        transitions, anchor_rewards = river(rng, params, ANCHORS)
        around = np.ascontiguousarray((hats / hats.sum(axis=0)).T)
        landing = around[chain_columns(ANCHORS, 2)]  # [anchor, A, (back, stay, forward), S]
        # Plan in Model I's form, so the large factor is the same in every context.
        mu = np.einsum("bjiam,iams->jaibs", transitions[:, :, 0], landing)
        corners = [_features(lower, pair, corner)[0] for corner in np.eye(2)]
        phi = corners[0]
        columns = (phi.block * phi.size + phi.offset)[..., None] + np.arange(4, dtype=np.uint32)
        family = Family(
            Mixed(np.stack([corner.values[None] for corner in corners])),
            columns,
            Mixed(np.einsum("si,bjhia->bjhsa", hats, anchor_rewards)),
            Part(mu.reshape(1, models, 1, phi.dimension, cells)),
        )
        digits = len(str(cells - 1))
        return Blueprint(
            family,
            contexts.line(params.contexts, params.skew, "calm", "flood"),
            {
                "linear-i": partial(_features, lower, pair),
                "linear-ii": partial(_shared_features, lower, pair),
            },
            [f"{value:.{digits}f}" for value in x],
            ACTIONS,
            pictures.river(position),
            successors=river_successors(ANCHORS),
            anchors=Anchors(lower[:, None] + np.arange(2), pair, around),
        )
