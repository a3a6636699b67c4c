"""A world of which only the sizes and the contexts are known, and a run in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Flags, Floats
from cmdp_core.common.errors import InputError, not_allowed
from cmdp_core.common.params import Spec
from cmdp_core.envs.blueprint import Blueprint, check_support, context_space, names_of
from cmdp_core.envs.contexts import Context, ContextSpace, zipf
from cmdp_core.envs.features import FeatureMap
from cmdp_core.envs.importers.function import blueprint_of, reward_units
from cmdp_core.envs.importers.imported import Imported
from cmdp_core.envs.options import WorldParams
from cmdp_core.envs.prior import Models
from cmdp_core.envs.size import SAMPLE
from cmdp_core.envs.start import check_start
from cmdp_core.mdp.tables import as_numbers
from cmdp_core.runs.simulation import Simulation

ANYWHERE = "any"  # as a start


@dataclass(frozen=True, eq=False)
class Outline:
    """What a user has said of their world."""

    states: Sequence[str]
    actions: Sequence[str]
    space: ContextSpace
    start_state: int | Floats
    support: Flags | None
    reward_scale: float
    reward_offset: float
    features: Mapping[str, FeatureMap] = field(default_factory=dict)
    notices: Sequence[str] = ()

    @property
    def random_start(self) -> bool:
        """Whether the agent has the added state of `envs/start.py`."""
        return not isinstance(self.start_state, int)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Outline":
        """Validate the arguments of `Learner`."""
        states, actions = (
            names_of(name[:-1], None, _count(name, given[name])) for name in ("states", "actions")
        )
        space, start, shape = _space(given), given["start_state"], (len(states), len(actions))
        start = zipf(len(states), 0) if isinstance(start, str) and start == ANYWHERE else start
        start = check_start(start, len(states), len(space.vectors))
        support = given["support"]
        support = None if support is None else check_support(support, (*shape, len(states)))
        if support is not None and not support.any(axis=2).all():
            state, action = np.argwhere(~support.any(axis=2))[0]
            raise InputError(
                f"support lets action {action} in state {state} lead nowhere.", "support"
            )
        units = reward_units(given["reward_range"])
        return cls(states, actions, space, start, support, *units)


def _count(name: str, value: Any) -> int:
    return int(
        Spec(name=name, low=1, high=getattr(limits, name.upper()), annotation=int).check(value)
    )


def _space(given: Mapping[str, Any]) -> ContextSpace:
    contexts, bounds = given["contexts"], given["bounds"]
    if bounds is None:
        if contexts is None or np.isscalar(contexts):
            return context_space(
                None, None, _count("contexts", 1 if contexts is None else contexts)
            )
        vectors = as_numbers("contexts", contexts)
        return context_space(None, None, _count("contexts", len(np.atleast_1d(vectors))), vectors)
    if contexts is not None:
        raise InputError("Give contexts or bounds, and not both.", "bounds")
    ends = as_numbers("bounds", bounds)
    ends = ends[:, None] if ends.ndim == 1 else ends
    usable = ends.ndim == 2 and len(ends) == 2 and ends.size and np.isfinite(ends).all()
    if not usable or (ends[0] > ends[1]).any():
        why = "give (low, high), with a finite number for each coordinate in both"
        raise not_allowed("bounds", bounds, why)
    low, high = ends
    draw, labels = partial(_uniform, low, high), names_of("context", None, SAMPLE)
    sample = draw(np.random.default_rng(0), SAMPLE)
    return ContextSpace(sample, zipf(SAMPLE, 0), labels, "numbers", draw, extent=(low, high))


def _uniform(low: Floats, high: Floats, rng: np.random.Generator, count: int) -> Floats:
    return rng.uniform(low, high, (count, len(low)))


def _no_truth(_: Context) -> Models:
    raise InputError("A Learner does not know the true transitions and rewards, which this needs.")


class UnknownWorld(Imported):
    """A world with sizes and contexts, and no true model."""

    name = "unknown"
    Params = WorldParams

    def build(self, params: WorldParams, rng: np.random.Generator) -> Blueprint:
        return blueprint_of(_no_truth, self.source.space, self.source)

    def measure_truth(self, blueprint: Blueprint) -> dict[str, Any]:
        known = blueprint.successors
        width = known.counts[1] if known else self.n_states
        return {"width": width, "stored": 0, "steps_known": False}


class OutsideRun(Simulation):
    """A run whose episodes are played elsewhere, so that nobody knows the coming contexts."""

    def _announce(self) -> None:
        if self._meets_most_contexts:
            super()._announce()
