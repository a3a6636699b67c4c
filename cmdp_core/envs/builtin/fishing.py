"""The fishing world: a reward that follows the weather, in a pattern that a class must fit."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import field_validator, model_validator

from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.common.errors import not_allowed
from cmdp_core.common.params import param
from cmdp_core.envs import contexts
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.builtin import pictures
from cmdp_core.envs.builtin.shared import fixed_bonuses, square_size
from cmdp_core.envs.contexts import Context, ContextSpace
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.features import pair_maps
from cmdp_core.envs.options import WorldParams, horizon_param
from cmdp_core.envs.prior import Models
from cmdp_core.envs.size import Size
from cmdp_core.envs.structure import Successors
from cmdp_core.mdp.model import Dynamics

SIDE = 16  # of the grid of weathers, and of a painting
STATES = ("harbour", "north route", "north ground", "south route", "south ground")
ACTIONS = ("rest", "north", "south")
HARBOUR_REWARD, SOUTH_REWARD = 0.05, 0.3
PATTERNS: dict[str, Callable[[float, float], float]] = {
    "line": lambda x, y: x + y,
    "circle": lambda x, y: 2 * (0.8 - math.hypot(x, y)),
    "xor": lambda x, y: 3 * x * y,
}
_NEXT_STATE = np.array([[0, 1, 3], [1, 2, 1], [2, 2, 2], [3, 3, 4], [4, 4, 4]])  # on success
_SUCCESSORS = Successors.among(
    np.stack(np.broadcast_arrays(_NEXT_STATE, np.arange(len(STATES))[:, None]), axis=-1)
)


def painted(pattern: str) -> Flags:
    """Return for each context whether a painting, which has one bit for each, puts fish there."""
    return np.unpackbits(np.frombuffer(bytes.fromhex(pattern), np.uint8)).astype(bool)


class FishingParams(WorldParams):
    horizon: int = horizon_param(6)
    pattern: Literal["line", "circle", "xor"] | str = param(
        "circle",
        "Where the fish are",
        "The weather in which the north ground has fish. A painting is 64 hex digits, a bit for "
        "each context; in Python, also a 16 × 16 array whose row 0 has the least y.",
    )
    contexts: Literal["grid", "continuous"] = param(
        "grid", "Weathers", "From a 16 × 16 grid, or continuous, so that none ever repeats."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_array(cls, values: dict[str, Any]) -> dict[str, Any]:
        cells = values.get("pattern")
        if isinstance(cells, np.ndarray | list) and np.shape(cells) == (SIDE, SIDE):
            return {**values, "pattern": np.packbits(np.array(cells) > 0).tobytes().hex()}
        return values

    @field_validator("pattern")
    @classmethod
    def _known(cls, pattern: str) -> str:
        if pattern not in PATTERNS and not re.fullmatch("[0-9a-fA-F]{64}", pattern):
            allowed = "'line', 'circle', 'xor', or a painting of 64 hex digits"
            raise not_allowed("pattern", pattern, f"give {allowed}")
        return pattern


def _weather(vector: Floats) -> str:
    return "weather x = {:.2f}, y = {:.2f}".format(*vector).replace("-", "−")


def _truth(space: ContextSpace, pattern: str, context: Context) -> Models:
    x, y = space.vector(context).tolist()
    if pattern in PATTERNS:
        fish = PATTERNS[pattern](x, y)
    else:
        row, column = (round((min(max(v, -1), 1) + 1) / 2 * (SIDE - 1)) for v in (y, x))
        fish = 1.0 if painted(pattern)[SIDE * row + column] else -1.0
    success = np.array([1, 0.825 - 0.125 * x, 0.825 - 0.125 * y])
    weights = np.empty((1, 1, *_SUCCESSORS.columns.shape))
    weights[..., 0], weights[..., 1] = success, 1 - success
    rewards = np.zeros(weights.shape[:-1])
    rewards[0, 0, [0, 2, 4], [0, 1, 2]] = (
        HARBOUR_REWARD,
        1 / (1 + math.exp(-8 * fish)),
        SOUTH_REWARD,
    )
    return Models(Dynamics(weights, _SUCCESSORS.columns), rewards)


class Fishing(Environment):
    name = "fishing"
    title = "Fishing"
    gist = "The weather is the context. The boat must learn in which weather the north has fish."
    story = (
        "Two routes lead from the harbour. The south ground always gives a reward of 0.3 a step. "
        "The north ground gives almost 1 in some weather and almost nothing otherwise, and the "
        "weather is the context. A learner can only find that pattern if its function class, the "
        "set of models that it chooses among, can represent it."
    )
    sliders, painting = ("pattern",), "pattern"
    tuned = {"glm-rlsvi": {"noise": 0.002}}
    tuned_fitted = fixed_bonuses({"uc3rl": 1})
    Params = FishingParams

    @classmethod
    def measure(cls, params: FishingParams, source: None) -> Size:
        return square_size(params, SIDE, len(STATES), len(ACTIONS), passable=4, resolution=4)

    def build(self, params: FishingParams, rng: np.random.Generator) -> Blueprint:
        axes = ("weather x", "weather y")
        space = contexts.square(SIDE, params.contexts == "continuous", axes, _weather)
        return Blueprint(
            partial(_truth, space, params.pattern),
            space,
            pair_maps(len(STATES), len(ACTIONS)),
            STATES,
            ACTIONS,
            pictures.fishery(),
            successors=_SUCCESSORS,
            basis_features=True,
        )
