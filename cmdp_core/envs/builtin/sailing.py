"""The sailing world: a boat, four islands and the wind. It has no list of candidate models."""

from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import field_validator, model_validator

from cmdp_core.common.arrays import Columns, Floats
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

WINDS = 11  # along each side of the grid
STILL_AIR = 0.55  # the probability that an action succeeds without wind
DIRECTIONS = {"north": (0, 1), "east": (1, 0), "south": (0, -1), "west": (-1, 0)}
ISLANDS = {
    "north_east": (1, 1),
    "south_east": (1, -1),
    "south_west": (-1, -1),
    "north_west": (-1, 1),
}
_POINTS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def _reward_param(default: float, island: str) -> Any:
    text = "This island's reward at every step, once the boat is there."
    return param(default, f"{island} reward", text, low=0, high=1)


class SailingParams(WorldParams):
    horizon: int = horizon_param(10, "By default twice the size of the sea.")
    size: int = param(
        5, "Size of the sea", "Cells along each side, an odd number.", low=3, high=25, step=2
    )
    wind: float = param(
        0.4,
        "Wind strength",
        "What a full tailwind adds to the probability that an action succeeds.",
        low=0,
        high=0.45,
    )
    north_east: float = _reward_param(1.0, "North-east")
    south_east: float = _reward_param(0.8, "South-east")
    south_west: float = _reward_param(0.9, "South-west")
    north_west: float = _reward_param(0.7, "North-west")
    contexts: Literal["grid", "continuous"] = param(
        "grid", "Winds", "From an 11 × 11 grid, or continuous, so that none ever repeats."
    )

    @model_validator(mode="before")
    @classmethod
    def _twice_the_size(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {"horizon": 2 * cls.specs()["size"].check(values.get("size", 5))} | dict(values)

    @field_validator("size")
    @classmethod
    def _odd(cls, size: int) -> int:
        if size % 2 == 0:
            raise not_allowed("size", size, "give an odd number, for the harbour is the middle")
        return size


def _bearing(east: float, north: float) -> str:
    parts = [(north, "north", "south"), (east, "east", "west")]
    return ", ".join(f"{abs(v):.2g} {ahead if v > 0 else back}" for v, ahead, back in parts if v)


def _wind(vector: Floats) -> str:
    east, north = vector.round(2) + 0.0
    point = _POINTS[round(np.arctan2(east, north) / (np.pi / 4)) % 8]
    return (
        f"wind to the {point} ({east:g}, {north:g})".replace(" -", " −").replace("(-", "(−")
        if east or north
        else "no wind"
    )


def _truth(
    space: ContextSpace, columns: Columns, push: Floats, rewards: Floats, context: Context
) -> Models:
    success = STILL_AIR + push @ space.vector(context)
    weights = np.empty((1, 1, *columns.shape))
    weights[..., 0], weights[..., 1] = success, 1 - success
    return Models(Dynamics(weights, columns), rewards)


class Sailing(Environment):
    name = "sailing"
    title = "Sailing"
    gist = "The wind is the context. The boat must learn which island is best in each wind."
    story = (
        "A boat sets out from the harbour. The context, which is new in each episode, is the wind: "
        "sailing with it mostly succeeds, and sailing against it mostly fails. Four islands give a "
        "reward at every step once the boat is there, so the best one to sail for depends on the "
        "wind. The learner must estimate the transition probabilities and the rewards."
    )
    sliders = ("wind", "size", "north_west", "north_east", "south_west", "south_east")
    lesson_parts = ("helm",)
    multilinear = True
    tuned = {"ucrl-vtr": {"bonus": 0.001}}
    # The rule matches Model I here, but not with noisy rewards, and it would hide the 1/√n decay.
    tuned_fitted = fixed_bonuses({"uc3rl": 1, "linear-i": 1, "linear-ii": 1})
    Params = SailingParams

    @classmethod
    def measure(cls, params: SailingParams, source: None) -> Size:
        side = params.size
        sailable = 4 * side * (side - 1) - 2 * len(ISLANDS)
        return square_size(params, WINDS, side**2, len(DIRECTIONS), sailable, resolution=2)

    def build(self, params: SailingParams, rng: np.random.Generator) -> Blueprint:
        side, reach = params.size, params.size // 2
        row, column = np.divmod(np.arange(side**2), side)
        places = np.stack([column - reach, reach - row], axis=1)  # east and north of the harbour
        names = [_bearing(*place) or "harbour" for place in places]
        here, directions = np.arange(side**2)[:, None], np.array(list(DIRECTIONS.values()))
        there = here + directions[:, 0] - side * directions[:, 1]
        there = np.where((abs(places[:, None] + directions) <= reach).all(axis=-1), there, here)
        rewards = np.zeros((1, 1, side**2, len(DIRECTIONS)))
        islands = {}
        for island, (east, north) in ISLANDS.items():
            state = reach * (1 - north) * side + reach * (1 + east)
            there[state], rewards[0, 0, state] = state, getattr(params, island)
            names[state] = f"{island.replace('_', '-')} island"
            islands[names[state]] = state
        successors = Successors.among(np.stack(np.broadcast_arrays(there, here), axis=-1))
        axes = ("wind to the east", "wind to the north")
        space = contexts.square(WINDS, params.contexts == "continuous", axes, _wind)
        return Blueprint(
            partial(_truth, space, successors.columns, params.wind * directions, rewards),
            space,
            pair_maps(side**2, len(DIRECTIONS)),
            names,
            list(DIRECTIONS),
            pictures.sea(side, islands, params.wind),
            side**2 // 2,
            successors=successors,
            basis_features=True,
        )
