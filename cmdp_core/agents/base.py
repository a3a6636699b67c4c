"""What an agent is: it plans for a context, and learns from an episode's samples."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cmdp_core.agents.explanation import Explanation
from cmdp_core.common import params as declared
from cmdp_core.common.arrays import Floats
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.prior import Prior
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.base import ClassSize


class Bonus(NamedTuple):
    """The two exploration bonuses, each [H, S, A]."""

    reward: Floats
    dynamics: Floats


class Plan(NamedTuple):
    """What an agent would do in one context. Only `policy` is required of an agent.

    A plan from `Simulation` always has `q` and `bonus`; they are zero if the agent gave none.
    """

    policy: Floats  # probabilities, [H, S, A]
    q: Floats = None  # type: ignore[assignment]
    bonus: Bonus = None  # type: ignore[assignment]
    model: MDP | None = None  # the estimated MDP, without bonuses
    details: Mapping[str, Any] = {}  # an agent's own notes, which nothing here reads


class Dimensions(NamedTuple):
    """The sizes that an agent's cost depends on."""

    horizon: int
    states: int
    actions: int
    contexts: int | None  # None if continuous
    candidates: int  # 0 if it fits a class
    width: int  # numbers that planning reads per state and action
    blocks: int  # of the Gram matrix of the agent's linear model, if it has one
    block_size: int
    steps: int = 1  # that have a model of their own
    class_size: ClassSize = ClassSize()
    episodes: int = 1
    growth: float = 1.0
    estimate: int = 0  # numbers in one estimate of a fitted class
    model_seconds: float = 0  # to make one context's MDP from an estimate
    fitted: bool = False  # whether the class is any but the list

    @property
    def cells(self) -> int:
        """Horizon × states × actions."""
        return self.horizon * self.states * self.actions

    @property
    def plan_seconds(self) -> float:
        """Roughly the time of one backward and one forward pass."""
        return 1e-9 * self.cells * (4 + self.width)


class Agent:
    """A learner. To add one, subclass this with a `name`, `Params`, `plan` and `update`.

    `plan` must depend only on what `update` has seen, the context and the episode; take
    randomness from `self.rng(episode)`. That is what makes replay and `peek` exact.
    """

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    summary: ClassVar[str] = ""  # one sentence
    equation: ClassVar[str] = ""  # the model that it assumes, in LaTeX
    linear_model: ClassVar[str | None] = None  # the features that it needs
    rolls_in: ClassVar[bool] = False  # whether an episode is H roll-ins, as in Model II
    needs_list: ClassVar[bool] = False  # whether it reads the world's candidates
    colour: ClassVar[str] = ""  # as #RRGGBB, in every chart
    Params: ClassVar[type[declared.Params]] = declared.Params

    def __init__(self, prior: Prior, params: Any, episodes: int, seed: int) -> None:
        self.prior, self.params, self.episodes, self.seed = prior, params, episodes, seed
        self.setup()

    def setup(self) -> None:
        """Create whatever the agent remembers."""

    def plan(self, context: Context, episode: int) -> Plan:
        """The plan for `context` in `episode`, which counts from 1."""
        raise NotImplementedError

    def update(self, context: Context, samples: Samples) -> None:
        """Learn from one episode."""

    def details(self, context: Context, episode: int) -> dict[str, Any]:
        """Notes of its own to add to `Plan.details`. Long runs never ask for them."""
        return {}

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        """What the player shows about the plan just made. Long runs never ask for it."""
        return Explanation()

    def rng(self, episode: int) -> np.random.Generator:
        """A generator that depends only on the run's seed and the episode."""
        return np.random.default_rng([self.seed, episode])

    @classmethod
    def memory(cls, size: Dimensions, params: Any) -> int:
        """Numbers that it will store, so that a run past the limit is refused at once."""
        return 0

    @classmethod
    def seconds(cls, size: Dimensions, params: Any, episodes: int) -> float:
        """Roughly the time that a run will take."""
        oracles = 1e-9 * size.horizon * size.candidates * (6 + size.width)
        return episodes * (2e-5 + 2 * size.plan_seconds + oracles + size.model_seconds)
