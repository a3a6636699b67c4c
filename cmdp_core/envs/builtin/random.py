"""Randomly drawn CMDPs of each model type. They need no exploration, which is their lesson."""

from functools import partial
from typing import Literal

import numpy as np

from cmdp_core.common.arrays import Floats
from cmdp_core.common.params import param
from cmdp_core.envs import contexts
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.builtin.shared import fixed_bonuses
from cmdp_core.envs.candidates.family import Family, Gated, Mixed, Part
from cmdp_core.envs.drawing import Drawing
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.features import FeatureMap, Features, block_features
from cmdp_core.envs.options import MixtureParams, actions_param, horizon_param, states_param
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import all_columns

BASES = 3
UNIFORM_SHARE = 0.05  # of every transition, so that p_min > 0
PEAKED = 0.3  # Dirichlet concentration of features and next states


class RandomParams(MixtureParams):
    horizon: int = horizon_param(6)
    model: Literal["both", "general", "linear-i", "linear-ii"] = param(
        "both", "Structure", "Which of the two linear models hold. In 'general' neither does."
    )
    states: int = states_param(10, "States at each step.", low=1)
    actions: int = actions_param(4, "Actions in each state.")
    dimension: int = param(
        4,
        "Feature dimension",
        "Length of the features. With 'both', Model I's are three times as long.",
        symbol="d",
        low=1,
        high=64,
    )


def _as_given(phi: Part, psi: Part, vector: Floats) -> tuple[Features, Features]:
    return block_features(phi.at(vector)[0]), block_features(psi.at(vector)[0])


def _with_context(phi: Part, psi: Part, vector: Floats) -> tuple[Features, Features]:
    first, second = (block_features(np.kron(part.at(vector)[0], vector)) for part in (phi, psi))
    return first, second


def _label(number: int, weights: Floats) -> str:
    return f"mix {number}: " + "/".join(f"{100 * weight:.0f}" for weight in weights)


class Random(Environment):
    name = "random"
    title = "Random"
    gist = "A world drawn at random, in which there is nothing hard to find."
    story = (
        "The true model and every wrong candidate are drawn at random, as in many quick "
        "experiments. The context blends three base MDPs. Since the candidates disagree "
        "everywhere, the first few samples single out the true model, and a bonus only adds "
        "regret."
    )
    decoys = "Every candidate is drawn independently, so any sample tells them apart."
    tuned_fitted = fixed_bonuses({"uc3rl": 1})
    Params = RandomParams

    @classmethod
    def measure(cls, params: RandomParams, source: None) -> Size:
        pairs, d = params.states * params.actions, params.dimension
        general = params.model == "general"
        per_step = pairs * params.states if general else d * params.states
        blocks = {
            "general": {},
            "linear-i": {"linear-i": (1, d)},
            "linear-ii": {"linear-ii": (1, d)},
            "both": {"linear-i": (1, BASES * d), "linear-ii": (1, d)},
        }[params.model]
        return Size(
            params.horizon,
            params.states,
            params.actions,
            params.finite_contexts,
            params.candidates,
            width=params.states if general else 2 * d,
            stored=BASES * params.horizon * (params.models * (per_step + pairs) + 2 * pairs * d),
            blocks=blocks,
            stationary=params.horizon == 1,
            kind="weights",
            coordinates=BASES,
        )

    def build(self, params: RandomParams, rng: np.random.Generator) -> Blueprint:
        context_rng, rng = rng.spawn(2)
        space = contexts.simplex(params.contexts, params.skew, [1.0] * BASES, context_rng, _label)
        family, features = _Draws(params, rng).family()
        return Blueprint(
            family,
            space,
            features,
            [f"s{state}" for state in range(params.states)],
            [f"a{action}" for action in range(params.actions)],
            Drawing.ring(params.states),
        )


class _Draws:
    """A source of random models, drawn in turn so that the truth is the same in any class."""

    def __init__(self, params: RandomParams, rng: np.random.Generator) -> None:
        self.params, self.rng = params, rng
        self.model_rngs = rng.spawn(params.models)

    def next_states(self, bases: int, *rows: int) -> Floats:
        count, shape = self.params.states, (bases, self.params.horizon, *rows)
        drawn = [rng.dirichlet(np.full(count, PEAKED), shape) for rng in self.model_rngs]
        return (1 - UNIFORM_SHARE) * np.stack(drawn, axis=1) + UNIFORM_SHARE / count

    def unit(self, bases: int, *shape: int) -> Floats:
        return np.stack([rng.random((bases, *shape)) for rng in self.model_rngs], axis=1)

    def family(self) -> tuple[Family, dict[str, FeatureMap]]:
        p = self.params
        horizon, pair, d = p.horizon, (p.states, p.actions), p.dimension
        gates = 12 * self.unit(BASES, BASES) - 6
        if p.model == "general":
            transitions, rewards = self.next_states(BASES, *pair), self.unit(BASES, horizon, *pair)
            columns = all_columns(*pair, p.states)
            return Family(Gated(transitions, gates), columns, Gated(rewards, gates)), {}

        # Model I blends the features by the context; the others blend the weights.
        varying = p.model == "linear-i"
        n_features, n_weights = (BASES, 1) if varying else (1, BASES)
        drawn = self.rng.dirichlet(np.full(d, PEAKED), (2, n_features, 1, horizon, *pair))
        phi, psi = (Mixed(values) if varying else Part(values) for values in drawn)
        mu, eta = self.next_states(n_weights, d), self.unit(n_weights, horizon, d)
        rewards = np.minimum(1, np.einsum("...sad,...d->...sa", psi.bases, eta))
        columns = all_columns(*pair, d)
        as_given = partial(_as_given, phi, psi)
        if varying:
            return Family(phi, columns, Mixed(rewards), Part(mu)), {"linear-i": as_given}
        if p.model == "linear-ii":
            family = Family(phi, columns, Gated(rewards, gates), Gated(mu, gates))
            return family, {"linear-ii": as_given}
        return Family(phi, columns, Mixed(rewards), Mixed(mu)), {
            "linear-i": partial(_with_context, phi, psi),
            "linear-ii": as_given,
        }
