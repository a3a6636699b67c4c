"""A CMDP from a function of the context, whose contexts never repeat."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError, describe, not_allowed, shown
from cmdp_core.envs.blueprint import Blueprint, allowed_support, check_support, names_of
from cmdp_core.envs.contexts import Context, ContextSpace, zipf
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.features import FeatureMap, pair_maps
from cmdp_core.envs.importers.imported import Imported
from cmdp_core.envs.importers.own_features import Given, fingerprint, own_features
from cmdp_core.envs.options import WorldParams
from cmdp_core.envs.prior import Models
from cmdp_core.envs.start import NOTICE as START_NOTICE
from cmdp_core.envs.start import check_start, fresh_name, with_draw
from cmdp_core.envs.structure import Successors
from cmdp_core.mdp import tables
from cmdp_core.mdp.model import Dynamics, all_columns

RANGE_SAMPLE, SHOWN = 1000, 64  # contexts that give each coordinate's range; that stand for all
_AXES = ("state", "action")


@dataclass(frozen=True, eq=False)
class Formula:
    """The user's two functions, with checks around them."""

    model: Callable[[Floats], tuple[ArrayLike, ArrayLike]]
    sample: Callable[[np.random.Generator], ArrayLike]
    reward_scale: float
    reward_offset: float
    # These follow from the first calls.
    vectors: Floats = field(default_factory=lambda: np.empty(0))
    states: Sequence[str] = ()
    actions: Sequence[str] = ()
    start_state: int | Floats = 0  # or its probabilities, [1, S]
    support: ArrayLike | None = None
    features: Mapping[str, FeatureMap] = field(default_factory=dict)
    notices: Sequence[str] = ()

    @property
    def random_start(self) -> bool:
        """Whether the world has the added state of `envs/start.py`."""
        return not isinstance(self.start_state, int)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Return the vectors [count, d] of some contexts."""
        try:
            drawn = [np.array(self.sample(rng), ndmin=1) for _ in range(count)]
        except Exception as error:
            raise InputError(f"In sample(rng), {describe(error)}", "sample") from error
        vectors = tables.as_numbers("What sample(rng) returns", drawn)
        alike = not self.vectors.size or vectors.shape[1:] == self.vectors.shape[1:]
        if vectors.ndim != 2 or not (vectors.size and alike and np.isfinite(vectors).all()):
            raise InputError(
                f"sample(rng) gave {shown(drawn[0])}; it must always give a finite vector of one "
                "length.",
                "sample",
            )
        return vectors

    def tables(self, vector: Floats) -> tuple[Floats, Floats]:
        """Return a context's transitions [S, A, S], and its rewards [S, A] in [0, 1]."""
        call = f"model({shown(vector.round(4).tolist())})"
        try:
            given = self.model(vector.copy())
            if not isinstance(given, tuple | list) or len(given) != 2:
                raise InputError("it must return (transitions, rewards).")
            p, r = map(tables.as_numbers, ("transitions", "rewards"), given)
            tables.check_shapes(p, r, None)
            if self.states and r.shape != (known := (len(self.states), len(self.actions))):
                raise InputError(f"rewards has shape {r.shape}, and {known} in other contexts.")
            tables.check_values(p, r, _AXES)
            if self.support is not None:
                allowed_support(self.support, p[None] > 0)
            means = (r - self.reward_offset) / self.reward_scale
            if (outside := abs(means - 0.5) > 0.5 + 1e-12).any():
                index = np.argwhere(outside)[0]
                raise InputError(
                    f"the reward of {tables.place(_AXES, index)} is {r[tuple(index)]:g}. Give a "
                    "reward_range=(low, high) that holds all rewards."
                )
        except Exception as error:
            fault = str(error) if isinstance(error, InputError) else describe(error)
            raise InputError(f"In {call}: {fault}", "model") from error
        return p / p.sum(axis=-1, keepdims=True), means.clip(0, 1)

    def truth(self, context: Context) -> Models:
        """Return a context's true model, as the kernels take it."""
        p, r = self.tables(np.asarray(context))
        if not isinstance(self.start_state, int):
            p, r = with_draw(p, self.start_state), np.pad(r, ((0, 1), (0, 0)))
        return Models(Dynamics(p[None, None], all_columns(*p.shape)), r[None, None])


class FunctionEnv(Imported):
    name = "function"
    title = "Your function"
    story = "Your own CMDP. Each episode draws a new context, so learners must generalise."
    Params = WorldParams

    def build(self, params: WorldParams, rng: np.random.Generator) -> Blueprint:
        given: Formula = self.source
        vectors = given.vectors[:SHOWN]
        labels = [f"{at + 1}: {_words(vector)}" for at, vector in enumerate(vectors)]
        extent = given.vectors.min(axis=0), given.vectors.max(axis=0)
        space = ContextSpace(
            vectors, zipf(SHOWN, 0), labels, "numbers", given.draw, (), _words, extent
        )
        return blueprint_of(given.truth, space, given)

    def fingerprint(self) -> str:
        given, vectors = self.source, self.space.vectors
        arrays = [given.vectors, *self.prior.successors, np.array(given.start_state)]
        arrays += [table for vector in vectors for table in given.tables(vector)]
        digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays))
        return digest.hexdigest()[:24] + fingerprint(given.features, vectors)


def blueprint_of(truth: Callable[[Context], Models], space: ContextSpace, given: Any) -> Blueprint:
    """Return a world with no table, from the names, start, support and features `given`."""
    states, start, notices = list(given.states), given.start_state, list(given.notices)
    shape = len(states), len(given.actions), len(states)
    support: Any = None if given.support is None else check_support(given.support, shape)
    if not isinstance(start, int):
        support = None if support is None else with_draw(support, start.sum(axis=0))
        start, states = len(states), [*states, fresh_name("start", states)]
        notices.append(START_NOTICE.format(states[-1]))
    return Blueprint(
        truth,
        space,
        pair_maps(len(states), len(given.actions)) | dict(given.features),
        states,
        given.actions,
        start_state=start,
        notices=notices,
        successors=None if support is None else Successors(*tables.packed(support != 0)),
        basis_features="linear-i" not in given.features,
    )


def reward_units(reward_range: Any) -> tuple[float, float]:
    """Return the scale and the offset of a user's range of rewards."""
    bounds = tables.as_numbers("reward_range", reward_range)
    if bounds.shape != (2,) or not -np.inf < bounds[0] < bounds[1] < np.inf:
        raise not_allowed("reward_range", reward_range, "give (low, high)")
    return float(np.ptp(bounds)), float(bounds.min())


def _words(vector: Floats) -> str:
    return (
        f"({', '.join(f'{value:.3g}' for value in vector[:4])}{', …' if len(vector) > 4 else ''})"
    )


def from_function(
    model: Callable[[Floats], tuple[ArrayLike, ArrayLike]],
    sample: Callable[[np.random.Generator], ArrayLike],
    horizon: int = 10,
    start_state: ArrayLike = 0,
    *,
    reward_range: tuple[float, float] = (0, 1),
    support: ArrayLike | None = None,
    phi: Given = None,
    psi: Given = None,
    states: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    name: str | None = None,
    **parameters: Any,
) -> Environment:
    """Make a world whose contexts are vectors that never repeat.

    Args:
        model: Gives a context's transitions [S, A, S] and mean rewards [S, A], from its vector.
        sample: Draws an episode's vector [d], with all its randomness from the generator given.
        horizon: The steps of an episode.
        start_state: An index, or the probabilities [S] of the first state.
        reward_range: The least and the greatest reward of any context.
        support, phi, psi, states, actions, name, **parameters: As in `from_arrays`.

    Returns:
        The environment.

    Raises:
        InputError: If either function raises or gives something wrong, now or during a run.
    """
    formula = Formula(model, sample, *reward_units(reward_range), support=support)
    vectors = formula.draw(np.random.default_rng(0), RANGE_SAMPLE)
    if not np.array_equal(vectors[:8], formula.draw(np.random.default_rng(0), 8)):
        raise InputError("sample(rng) must take all its randomness from rng.", "sample")
    pairs = formula.tables(vectors[0])[1].shape
    start = check_start(start_state, pairs[0])
    features, notices = own_features(phi, psi, vectors[:SHOWN], pairs, not isinstance(start, int))
    formula = replace(
        formula,
        vectors=vectors,
        states=names_of("state", states, pairs[0]),
        actions=names_of("action", actions, pairs[1]),
        start_state=start,
        features=features,
        notices=notices,
    )
    for vector in vectors[1:SHOWN]:  # so that most faults show now, and not deep into a run
        formula.tables(vector)
    return FunctionEnv(formula, horizon=horizon, **parameters).named(name)
