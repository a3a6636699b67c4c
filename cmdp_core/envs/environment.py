"""An environment: the true CMDP, with the prior that it shows to learners."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from cmdp_core.common.arrays import Floats, Ints, frozen
from cmdp_core.common.cache import ByteCache, Unchanging
from cmdp_core.common.errors import InputError
from cmdp_core.envs.basis import Basis
from cmdp_core.envs.blueprint import Blueprint
from cmdp_core.envs.candidates.family import Family, Shuffled
from cmdp_core.envs.contexts import Batch, Context, Contexts, context_key
from cmdp_core.envs.drawing import Drawing
from cmdp_core.envs.features import basis_blocks
from cmdp_core.envs.layout import lay_out
from cmdp_core.envs.mixing import mixed_models, mixed_size, mixed_structure
from cmdp_core.envs.options import EnvParams, WorldParams
from cmdp_core.envs.prior import NO_LIST, RECENT_CONTEXTS, Models, Prior
from cmdp_core.envs.size import CACHE_BYTES, Size
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.stack import stack


class Truth:
    """The true MDP of a context or a batch, and its optimal value.

    Attributes:
        mdp: That MDP, or the batch's stack.
        value: V* at the start. That of a batch is an array.
        arrays: The dynamics, picks, flattened rewards, values and start, as those of a stack.
    """

    def __init__(self, mdp: MDP, value: Any) -> None:
        self.mdp, self.value = mdp, value
        values, picks = np.atleast_1d(value), np.atleast_2d(mdp.pick)
        means = mdp.means.reshape(len(picks), -1)
        self.arrays = *mdp.dynamics, picks, means, values, mdp.start_state


class Environment(Unchanging):
    """A contextual MDP. To add one, subclass this with a `name`, `Params` and `build`.

    Args:
        **parameters: Values for those that its `Params` declares. Each has a default.

    Attributes:
        horizon, n_states, n_actions: H, S and A.
        states, actions, context_labels: Their names.
        contexts: The indices of its C contexts, or the vectors of a sample of continuous ones.
        context_probabilities: [C].
        prior: What a learner may know of it.
        notices: Sentences about how it was made.

    Raises:
        InputError: If a parameter is unknown or not allowed, or a size passes a limit.
    """

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    gist: ClassVar[str] = ""  # one line, over the player
    story: ClassVar[str] = ""
    decoys: ClassVar[str] = ""  # how the candidates differ, in words
    default_oracle: ClassVar[str | None] = None  # if not given: its list, or else a fitted class
    # Per agent, the defaults that it replaces: with the default oracle, and with fitted classes.
    # There "bonus" is a factor on both multipliers, which follow from the sizes.
    tuned: ClassVar[Mapping[str, Mapping[str, float]]] = {}
    tuned_fitted: ClassVar[Mapping[str, Mapping[str, float]]] = {}
    sliders: ClassVar[Sequence[str]] = ()  # the parameters that Live keeps in view
    painting: ClassVar[str] = ""  # the parameter that can be painted on the map of contexts
    lesson_parts: ClassVar[Sequence[str]] = ()  # of "helm" and "factors", those that it can show
    multilinear: ClassVar[bool] = False  # whether the truth is in the class `linear`
    Params: ClassVar[type[WorldParams]] = EnvParams

    # A value V of this environment is V·reward_scale + H·reward_offset in its source's units.
    reward_scale = 1.0
    reward_offset = 0.0
    random_start = False  # whether an added first step draws the first state: see start.py

    def __init__(self, **parameters: Any) -> None:
        self.params: Any = self.parse(self.source, parameters)
        self.given_parameters = tuple(parameters)
        params, size = self.params, self.size_unbuilt(self.params, self.source)
        if size is not None:
            size.check()
        build_rng, order_rng = np.random.default_rng(params.seed).spawn(2)
        blueprint = self.build(params, build_rng)
        if not isinstance(blueprint, Blueprint):
            raise InputError(f"{type(self).__name__}.build must return a Blueprint.")

        if mixing := params.mixing:
            blueprint = mixed_structure(blueprint, mixing)
        self.horizon: int = params.horizon + self.added_steps
        self.states, self.actions = tuple(blueprint.states), tuple(blueprint.actions)
        self.n_states, self.n_actions = len(self.states), len(self.actions)
        self.start_state = blueprint.start_state
        self._drawing, self.notices = blueprint.drawing, tuple(blueprint.notices)
        self.space = space = blueprint.contexts
        self.context_labels = tuple(space.labels)
        self.context_probabilities: Floats = frozen(space.probabilities)
        self.contexts: Sequence[Context] = space.contexts

        # Where each candidate of the prior stood in the blueprint; 0 is the truth.
        self.dynamics_origin = self.reward_origin = np.zeros(0, np.int64)
        models = blueprint.models
        in_family = len(models) if isinstance(models, Family) else 0
        if count := in_family or (blueprint.deferred.count if blueprint.deferred else 0):
            members = self._members(count)
            self.dynamics_origin = order_rng.permutation(members)
            self.reward_origin = order_rng.permutation(members)
        elif not getattr(params, "realizable", True):
            raise InputError(f"realizable = False needs {NO_LIST}.", "realizable")
        candidates: Callable[[Context], Models] | None = None
        if isinstance(models, Family):
            self._check_steps(models)
            candidates = partial(models.select(self.dynamics_origin, self.reward_origin).at, space)
            first = np.zeros(1, np.int64)
            models = partial(models.select(first, first).at, space)
        elif blueprint.deferred:
            candidates = Shuffled(blueprint.deferred, self.dynamics_origin, self.reward_origin)
        if mixing:
            models = partial(mixed_models, models, mixing)
            candidates = candidates and partial(mixed_models, candidates, mixing)
        self._true_model: Callable[[Context], Models] = models
        self._truths: ByteCache[Truth] = ByteCache(
            CACHE_BYTES, RECENT_CONTEXTS + 2 * len(space.vectors) if space.continuous else None
        )
        size = size or self.measure_built(blueprint).check()
        self.size = replace(size, candidates=len(self.reward_origin))  # a table may have fewer
        self.prior = Prior(
            self.size,
            self.start_state,
            space,
            candidates,
            blueprint.features,
            params.reward_noise == "bernoulli",
            blueprint.successors,
            blueprint.anchors,
        )

    @property
    def added_steps(self) -> int:
        """The steps before the first, in which a random start draws the first state."""
        return int(self.random_start)

    @cached_property
    def drawing(self) -> Drawing:
        """Where the states stand in a picture of the world."""
        return self._drawing or lay_out([self.truth(context).mdp for context in self.contexts[:4]])

    @property
    def source(self) -> Any:
        """The data that defines the environment beside its parameters: a table, or nothing."""
        return None

    @classmethod
    def defaults(cls, source: Any) -> dict[str, Any]:
        """Return the values of the parameters that follow from the `source`, by name."""
        return {}

    @classmethod
    def parse(cls, source: Any, given: dict[str, Any]) -> Any:
        """Return the `given` parameters, checked and completed, or raise an `InputError`."""
        return cls.Params.parse(cls.defaults(source) | given, cls.name or cls.__name__)

    @classmethod
    def usual_oracle(cls, params: Any, size: Size) -> str:
        """Return the name of the class that learners use unless they are given another."""
        return cls.default_oracle or ("finite" if size.candidates else "linear")

    @classmethod
    def measure(cls, params: Any, source: Any) -> Size | None:
        """Return the sizes without building, so that large ones are refused at once, or None."""
        return None

    @classmethod
    def size_unbuilt(cls, params: Any, source: Any) -> Size | None:
        """Return what `measure` does, allowing for any mixing."""
        size = cls.measure(params, source)
        return mixed_size(size) if size and params.mixing else size

    def build(self, params: Any, rng: np.random.Generator) -> Blueprint:
        """Make the truth and any decoys, `params.models` in all.

        Args:
            params: The checked parameters.
            rng: The only source of randomness that it may use.

        Returns:
            The blueprint of the world.
        """
        raise InputError(f"{type(self).__name__} must define build(self, params, rng).")

    def mdp(self, context: Context) -> MDP:
        """Return the true MDP of a context.

        Args:
            context: An index, or a vector [d] if contexts are continuous.

        Returns:
            The MDP, with `transitions` [H, S, A, S] and `rewards` [H, S, A] on the learners' scale.

        Raises:
            InputError: If the world has no such context.
        """
        return self.truth(self.prior.check(context)).mdp.detached()

    def truth(self, context: Contexts) -> Truth:
        """Return the true MDP of a valid context or a batch, with its optimal value."""
        key = context_key(context)
        found = self._truths.get(key)
        if found is None:
            if isinstance(context, Batch):
                each = list(map(self.truth, context.contexts))
                values = np.array([one.value for one in each])
                found = Truth(stack([one.mdp for one in each]), values)
            else:
                dynamics, rewards = self._true_model(context)
                mdp = MDP(dynamics, self.prior.picks[0], rewards[0], self.start_state)
                # Scored as a learner's policy is, so that an optimal one has no regret at all.
                found = Truth(mdp, mdp.evaluate(mdp.solve().policy))
            arrays = *found.mdp.dynamics, found.mdp.means
            self._truths.put(key, found, 1000 + sum(array.nbytes for array in arrays))
        return found

    @property
    def has_candidates(self) -> bool:
        """Whether learners pick from the world's list by default."""
        return self.usual_oracle(self.params, self.size) == "finite"

    @property
    def in_linear_class(self) -> bool:
        """Whether the truth is known to lie in the class `linear`."""
        return self.multilinear or self.size.kind == "labels"

    @property
    def units(self) -> str:
        """What the source's values are in, or nothing if they are the learners' own."""
        return "your units" if (self.reward_scale, self.reward_offset) != (1, 0) else ""

    def original_value(self, value: Any, steps: Any = None) -> Any:
        """Return a sum of rewards in the units of the world's source.

        Args:
            value: A number or an array, on the learners' scale.
            steps: How many rewards it sums. By default those of a whole episode, in which the
                added step of a random start does not count.
        """
        steps = self.horizon - self.added_steps if steps is None else steps
        return value * self.reward_scale + steps * self.reward_offset

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.params.as_dict().items())
        return f"<{self.name or type(self).__name__}: {settings}>"

    def measure_built(self, blueprint: Blueprint) -> Size:
        """Return the sizes of what `build` made."""
        space = blueprint.contexts
        phis = {model: maps(space.vectors[0])[0] for model, maps in blueprint.features.items()}
        size = Size(
            self.horizon,
            self.n_states,
            self.n_actions,
            contexts=None if space.continuous else len(space.vectors),
            candidates=len(self.reward_origin),
            blocks={model: (phi.blocks, phi.size) for model, phi in phis.items()},
            kind=space.kind,
            coordinates=space.vectors.shape[1],
            sample=len(space.vectors),
            basis_features=blueprint.basis_features,
            anchors=len(blueprint.anchors.landing) if blueprint.anchors else 0,
            known_successors=blueprint.successors.counts if blueprint.successors else None,
            **self.measure_truth(blueprint),
        )
        if size.basis_features:
            first = basis_blocks(size.states * size.actions, Basis.of(size, size.resolution))
            return replace(size, blocks={"linear-i": first, **size.blocks})
        return size

    def measure_truth(self, blueprint: Blueprint) -> dict[str, Any]:
        """Return those fields of `measure_built` that need a look at a true model."""
        space, family = blueprint.contexts, blueprint.models
        (weights, columns, emission), rewards = self._true_model(space.contexts[0])
        arrays, copies = (weights, emission, rewards), 1 if space.continuous else len(space.vectors)
        parts = family.parts if isinstance(family, Family) else ()
        return {
            "width": columns.shape[2] + emission.shape[2] // self.n_actions,
            "stored": sum(p.bases.size for p in parts) or copies * sum(a.size for a in arrays),
            "stationary": all(array.shape[1] == 1 for array in arrays),
        }

    def _members(self, count: int) -> Ints:
        """Return the blueprint's candidates that make up the list."""
        realizable = getattr(self.params, "realizable", True)
        if count < 2 and not realizable:
            raise InputError(
                "realizable = False needs a candidate besides the truth, and there is none.",
                "realizable",
            )
        return np.arange(0 if realizable else 1, count)

    def _check_steps(self, family: Family) -> None:
        for part in family.parts:
            steps = part.bases.shape[2]
            if steps not in (1, self.horizon):
                raise InputError(
                    f"horizon = {self.horizon} does not match the {steps} steps of the tables.",
                    "horizon",
                )
