"""An environment: the true CMDP, with the prior that it shows to learners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from cmdp_core.common import limits
from cmdp_core.common.arrays import Floats, frozen
from cmdp_core.common.cache import ByteCache, weigh
from cmdp_core.common.errors import InputError
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.candidates.family import Mixed
from cmdp_core.envs.options import EnvParams
from cmdp_core.envs.prior import CACHE_BYTES, RECENT_CONTEXTS, Context, Prior, context_key
from cmdp_core.mdp.model import MDP


@dataclass(frozen=True)
class Size:
    """What an instance will cost, known before it is built."""

    horizon: int
    states: int
    actions: int
    contexts: int | str  # a number, or "continuous"
    candidates: int
    width: int  # numbers that planning reads per state and action
    stored: int  # numbers in the class
    blocks: Mapping[str, tuple[int, int]]  # per linear model: its Gram blocks, and their size
    mixed: int = 0  # of the stored numbers, those that are averaged for each context

    @property
    def cells(self) -> int:
        """Horizon × states × actions."""
        return self.horizon * self.states * self.actions

    def mixing_seconds(self, episodes: int) -> float:
        """Roughly the time spent on averaging the class for contexts that are not in the cache."""
        if not isinstance(self.contexts, int):
            return episodes * (6e-5 + 2e-9 * self.mixed)
        cached = CACHE_BYTES / (3 * self.mixed + 1)  # an average has about a third of the numbers
        return episodes * max(0, 1 - cached / self.contexts) * 2e-9 * self.mixed

    def check(self) -> Self:
        """Refuse an instance past the limits."""
        limits.require(
            f"A plan of horizon {self.horizon:,} × {self.states:,} states × {self.actions} actions",
            self.cells,
            limits.PLAN,
            "horizon, states or actions",
        )
        limits.require(
            f"A class of {self.candidates:,} candidates",
            self.stored,
            limits.STORED,
            "candidates, states, contexts or horizon",
        )
        return self


class Truth(NamedTuple):
    """The true MDP of a context, and its optimal value."""

    mdp: MDP
    value: float


class Environment:
    """A contextual MDP. To add one, subclass this with a `name`, `Params` and `build`."""

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    story: ClassVar[str] = ""
    decoys: ClassVar[str] = ""  # how the candidates differ, in words
    tuned: ClassVar[Mapping[str, Mapping[str, float]]] = {}  # per agent, defaults that it replaces
    Params: ClassVar[type[EnvParams]] = EnvParams

    # A value V of this environment is V·reward_scale + H·reward_offset in its source's units.
    reward_scale = 1.0
    reward_offset = 0.0

    def __init__(self, **parameters: Any) -> None:
        given = self.defaults(self.source) | parameters
        self.params = params = self.Params.parse(given, self.name or type(self).__name__)
        size = self.measure(params, self.source)
        if size is not None:
            size.check()
        build_rng, order_rng = np.random.default_rng(params.seed).spawn(2)
        blueprint = self.build(params, build_rng)
        if not isinstance(blueprint, Blueprint):
            raise InputError(f"{type(self).__name__}.build must return a Blueprint.")

        self.horizon = params.horizon
        self.states, self.actions = tuple(blueprint.states), tuple(blueprint.actions)
        self.n_states, self.n_actions = len(self.states), len(self.actions)
        self.start_state = blueprint.start_state
        self.drawing, self.notices = blueprint.drawing, tuple(blueprint.notices)
        self.space = space = blueprint.contexts
        self.context_labels = tuple(space.labels)
        self.context_probabilities: Floats = frozen(space.probabilities)
        self.contexts: Sequence[Context] = (
            tuple(frozen(space.vectors)) if space.continuous else range(len(space.vectors))
        )

        family = blueprint.family
        self._check_family(blueprint)
        members = np.arange(0 if params.realizable else 1, len(family))
        dynamics, rewards = order_rng.permutation(members), order_rng.permutation(members)
        # Where each candidate of the prior stood in the blueprint; 0 is the truth.
        self.dynamics_origin, self.reward_origin = dynamics, rewards
        self.prior = Prior(
            (self.horizon, self.n_states, self.n_actions),
            self.start_state,
            space.vectors,
            space.continuous,
            len(members),
            family.select(dynamics, rewards),
            blueprint.features,
            params.reward_noise == "bernoulli",
        )
        first = np.zeros(1, np.int64)
        self._true_family = family.select(first, first)
        self._truths: ByteCache[Truth] = ByteCache(
            CACHE_BYTES, RECENT_CONTEXTS if space.continuous else None
        )
        self.size = size or self._measure_built(blueprint).check()

    @property
    def source(self) -> Any:
        """The data that defines the environment beside its parameters: a table, or nothing."""
        return None

    @classmethod
    def defaults(cls, source: Any) -> dict[str, Any]:
        """Parameter values that follow from the source."""
        return {}

    @classmethod
    def measure(cls, params: Any, source: Any) -> Size | None:
        """The size without building, so that one past the limits is refused at once. Optional."""
        return None

    def build(self, params: Any, rng: np.random.Generator) -> Blueprint:
        """Make the truth and the decoys, `params.models` in all. Draw only from `rng`."""
        raise InputError(f"{type(self).__name__} must define build(self, params, rng).")

    def mdp(self, context: Context) -> MDP:
        """The true MDP of a context."""
        return self.truth(self.prior.check(context)).mdp.detached()

    def truth(self, context: Context) -> Truth:
        """The true MDP of a valid context, with its optimal value."""
        key = context_key(context)
        found = self._truths.get(key)
        if found is None:
            dynamics, rewards = self._true_family(self.prior.vector(context))
            mdp = MDP(dynamics, self.prior.whole[0], rewards[0], self.start_state)
            # Scored the way a learner's policy is, so that an optimal one has no regret at all.
            found = Truth(mdp, mdp.evaluate(mdp.solve().policy))
            self._truths.put(key, found, weigh((dynamics, rewards)))
        return found

    def original_value(self, value: float) -> float:
        """A value in the units of the source, if its rewards were rescaled to [0, 1]."""
        return value * self.reward_scale + self.horizon * self.reward_offset

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # it never changes, so checkpoints share it

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.params.as_dict().items())
        return f"<{self.name or type(self).__name__}: {settings}>"

    def _check_family(self, blueprint: Blueprint) -> None:
        family = blueprint.family
        if len(family) < 2 and not self.params.realizable:
            raise InputError(
                "realizable = False needs a candidate besides the truth, and there is none.",
                "realizable",
            )
        for part in (family.weights, family.emission, family.rewards):
            steps = part.bases.shape[2]
            if steps not in (1, self.horizon):
                raise InputError(
                    f"horizon = {self.horizon} does not match the {steps} steps of the tables.",
                    "horizon",
                )

    def _measure_built(self, blueprint: Blueprint) -> Size:
        family, prior = blueprint.family, self.prior
        layouts = {model: prior.feature_layout(model)[0] for model in prior.linear_models}
        parts = (family.weights, family.emission, family.rewards)
        return Size(
            *prior.shape,
            contexts=prior.n_contexts or "continuous",
            candidates=prior.n_candidates,
            width=family.columns.shape[2] + family.emission.bases.shape[3] // self.n_actions,
            stored=sum(part.bases.size for part in parts),
            blocks={model: (phi.blocks, phi.size) for model, phi in layouts.items()},
            mixed=sum(part.bases.size for part in parts if isinstance(part, Mixed)),
        )
