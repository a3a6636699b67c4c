"""The parameters that environments share."""

from typing import Any, Literal

from cmdp_core.common import limits
from cmdp_core.common.params import Params, param


def horizon_param(default: int, note: str = "") -> Any:
    """Declare the horizon, with an environment's own default."""
    text = f"Steps in an episode. More steps leave more to learn, and more to lose. {note}".strip()
    return param(default, "Horizon", text, symbol="H", low=1, high=limits.HORIZON)


def contexts_param(help: str) -> Any:
    """Declare the number of contexts."""
    return param(8, "Contexts", help, low=1, high=limits.CONTEXTS, log=True)


def skew_param() -> Any:
    """Declare how unevenly contexts arrive."""
    text = "0 makes contexts equally likely; larger values favour the first ones."
    return param(0.0, "Context skew", text, low=0, high=10)


def states_param(default: int, help: str, low: int = 2) -> Any:
    """Declare the number of states."""
    return param(default, "States", help, symbol="S", low=low, high=limits.STATES, log=True)


def actions_param(default: int, help: str) -> Any:
    """Declare the number of actions."""
    return param(default, "Actions", help, symbol="A", low=1, high=limits.ACTIONS)


def decoys_param() -> Any:
    """Declare whether a planted list's decoys may promise too much."""
    text = (
        "Modest decoys only shrink the prize. Boastful ones also promise one where there is none."
    )
    return param("modest", "Decoys", text)


class WorldParams(Params):
    """The parameters of every environment. Subclass it, and declare your own with `param`.

    Args:
        horizon: The steps of an episode, H.
        reward_noise: "none", or "bernoulli" for rewards of 0 or 1 with the same mean.
        seed: The seed of whatever is random in the world itself.
        mixing: The probability ρ that a transition ends in a uniformly random state.

    Raises:
        InputError: From `parse`, if a name is unknown or a value is not allowed.
    """

    horizon: int = horizon_param(12)
    reward_noise: Literal["none", "bernoulli"] = param(
        "none", "Reward noise", "Bernoulli rewards are 0 or 1, with the same mean."
    )
    seed: int = param(
        0, "Instance seed", "Draws whatever is random in the world itself.", low=0, high=limits.SEED
    )
    mixing: float = param(
        0.0,
        "Mixing",
        "The probability that a step ends in a random state. Above 0 every state stays likely, "
        "as Deng's Theorem 2 needs.",
        symbol="ρ",
        low=0,
        high=1,
    )


class EnvParams(WorldParams):
    """The parameters of an environment with a list of candidates, beside those of `WorldParams`.

    Args:
        candidates: How many models the list has.
        realizable: Whether the true model is one of them.

    Raises:
        InputError: From `parse`, if a name is unknown or a value is not allowed.
    """

    candidates: int = param(
        32,
        "Class size",
        "Candidate models that the learner chooses among.",
        low=1,
        high=limits.CANDIDATES,
        log=True,
    )
    realizable: bool = param(
        True, "Truth in the class", "If off, a decoy takes the true model's place in the class."
    )

    @property
    def models(self) -> int:
        """How many models `build` makes: the truth first, then the decoys."""
        return self.candidates + (not self.realizable)


class MixtureParams(EnvParams):
    """The parameters of an environment whose context is a vector of weights."""

    contexts: int | Literal["continuous"] = contexts_param(
        "How many contexts there are. With 'continuous', none ever repeats."
    )
    skew: float = skew_param()

    @property
    def finite_contexts(self) -> int | None:
        """The number of contexts, or None if they are continuous."""
        return None if self.contexts == "continuous" else self.contexts


class PlantedParams(MixtureParams):
    """The parameters of a mixture whose decoys are made to need exploration."""

    decoys: Literal["modest", "boastful"] = decoys_param()
