"""What an agent is: it plans for a context, and learns from an episode's samples."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cmdp_core.agents.explanation import Explanation
from cmdp_core.common import params as declared
from cmdp_core.common.arrays import Floats, Ints
from cmdp_core.envs.contexts import Batch, Context
from cmdp_core.envs.prior import Prior
from cmdp_core.envs.size import Size
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.mdp.stack import stack


class Bonus(NamedTuple):
    """The two exploration bonuses, which planning adds to the estimated rewards.

    Attributes:
        reward: The bonus for doubt about the rewards, [H, S, A].
        dynamics: The bonus for doubt about the transitions, [H, S, A].
    """

    reward: Floats
    dynamics: Floats


class Plan(NamedTuple):
    """What an agent would do in one context. An agent need only give the `policy`.

    Attributes:
        policy: The probability of each action, [H, S, A].
        q: The values that the policy was chosen by, [H, S, A]. `Simulation` puts zeros for none.
        bonus: The bonuses that those include. `Simulation` puts zeros for none.
        model: The estimated MDP, without bonuses.
        details: The agent's own notes, which nothing here reads.
    """

    policy: Floats
    q: Floats = None  # type: ignore[assignment]
    bonus: Bonus = None  # type: ignore[assignment]
    model: MDP | None = None
    details: Mapping[str, Any] = {}

    def of_context(self, at: int) -> "Plan":
        """Return the plan of the context at one place of a batch."""
        policy, q, bonus, model, _ = self
        bonus = bonus and Bonus(bonus[0][at], bonus[1][at])
        return Plan(policy[at], q if q is None else q[at], bonus, model and model.of_context(at))


def stack_plans(plans: Sequence[Plan]) -> Plan:
    """Join several contexts' plans into a batch's, which has a part only if they all have it."""
    policy, q, bonus, model, _ = (
        None if any(part is None for part in parts) else parts for parts in zip(*plans, strict=True)
    )
    return Plan(
        np.array(policy),
        q and np.array(q),  # type: ignore[arg-type]
        bonus and Bonus(*map(np.array, zip(*bonus, strict=True))),  # type: ignore[arg-type]
        model and stack(model),
    )


class Agent:
    """A learner. To add one, subclass this with a `name`, `Params`, `plan` and `update`.

    `plan` must depend only on what `update` has seen, the context and the episode; take
    randomness from `self.rng(episode)`. That is what makes replay and `peek` exact.
    `Simulation` creates the agent, with the attributes below as its arguments, and raises an
    `InputError` if a plan is not valid. `check_agent` tests the rest.

    Attributes:
        prior: What it may know of the world: sizes, contexts and features, and never the truth.
        params: Its settings, an instance of its `Params`.
        episodes: The number of episodes that are planned.
        seed: The seed of its own random draws.
    """

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    summary: ClassVar[str] = ""  # one sentence
    equation: ClassVar[str] = ""  # the model that it assumes, in LaTeX
    linear_model: ClassVar[str | None] = None  # the features that it needs
    needs_list: ClassVar[bool] = False  # whether it reads the world's candidates
    needs_repeats: ClassVar[bool] = False  # whether it learns nothing from a context met once
    defaults_depend_on: ClassVar[tuple[str, ...]] = ()  # parameters; see `adjusted_defaults`
    colour: ClassVar[str] = ""  # as #RRGGBB, in every chart
    Params: ClassVar[type[declared.Params]] = declared.Params
    rolls_in = False  # whether an episode is H roll-ins, as in Model II
    one_plan_per_epoch = False  # whether its plans depend on nothing but an epoch's estimate
    takes_batches = False  # whether `plan` also takes a `Batch`, and plans it in one go

    def __init__(self, prior: Prior, params: Any, episodes: int, seed: int) -> None:
        self.prior, self.params, self.episodes, self.seed = prior, params, episodes, seed
        self.setup()

    def setup(self) -> None:
        """Create whatever the agent remembers."""

    def plan(self, context: Context, episode: int) -> Plan:
        """Say what to do in a context, without changing the agent.

        Args:
            context: An index, or a vector [d] where contexts are continuous.
            episode: The number of the coming episode, from 1.

        Returns:
            A `Plan` whose `policy` holds the probability of each action, [H, S, A].
        """
        raise NotImplementedError

    def update(self, context: Context, samples: Samples) -> None:
        """Learn from one episode.

        Args:
            context: The episode's context, as `plan` takes it.
            samples: Its `states`, `actions`, `rewards` and `next_states`, each [H].
        """

    def expect_contexts(self, batches: Sequence[Batch]) -> None:
        """Hear which contexts are to come. That may save time, and must change no plan."""

    def episodes_with_same_plans(self, episode: int) -> int:
        """Return for how many episodes, from this one on, no sample will change any plan."""
        return 1

    def update_many(self, contexts: Ints, samples: Samples) -> None:
        """Learn from such episodes at once: `contexts` is [N], and the samples are [N, H]."""
        raise NotImplementedError

    def details(self, context: Context, episode: int) -> dict[str, Any]:
        """Return notes to add to `Plan.details`. Long runs never ask for them."""
        return {}

    def explain_plan(self, context: Context, episode: int) -> Explanation:
        """Return what the app shows about the plan just made. Long runs never ask for it."""
        return Explanation()

    def rng(self, episode: int) -> np.random.Generator:
        """Return a generator that depends only on the run's seed and the episode."""
        return np.random.default_rng([self.seed, episode])

    @classmethod
    def adjusted_defaults(cls, size: Size, params: Any, tuned: dict[str, Any]) -> dict[str, Any]:
        """Adjust the world's `tuned` defaults to the parameters in `defaults_depend_on`."""
        return tuned

    @classmethod
    def idle_parameters(cls, params: Any, fitted: bool) -> set[str]:
        """Return the parameters that change nothing with these settings, and get no control."""
        return set()

    @classmethod
    def bonus_by_tries(
        cls, size: Size, params: Any, episodes: int
    ) -> Callable[[float], float] | None:
        """Return the bonus as a function of how often an action was tried, if there is one."""
        return None

    @classmethod
    def memory(cls, size: Size, params: Any) -> int:
        """Return how many numbers it will store, so that too large a run is refused at once."""
        return 0
