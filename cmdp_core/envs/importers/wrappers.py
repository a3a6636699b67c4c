"""What a Gymnasium environment's wrappers and options do to its table, or why we cannot tell."""

import copy
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from cmdp_core.common.errors import InputError, shown

# Gymnasium's own wrappers that change no transition, reward or ending, and hide no state.
_HARMLESS = {
    *("OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "RecordVideo"),
    *("RenderCollection", "HumanRendering", "FlattenObservation", "TimeAwareObservation"),
}
_RESETS = 100
_OF_REWARDS = {"TransformReward", "ClipReward"}
# The options of the toy-text environments that show in their tables.
_IN_THE_TABLE = {
    *("render_mode", "desc", "map_name", "is_slippery", "success_rate", "reward_schedule"),
    *("is_rainy", "rainy_probability"),
}


class Unwrapped(NamedTuple):
    """An environment as the importer needs it."""

    table: Any  # its table P
    core: Any
    starts: Callable[[], Any]  # the probability of each state, if it says
    limit: int | None  # of an episode's steps
    transform: Callable[[float], float]  # of a reward


def unwrap(env: Any, which: str) -> Unwrapped:
    """Look through the wrappers. One with a table of its own stands for all but a time limit."""
    layers = [env]
    while layers[-1] is not getattr(env, "unwrapped", env):
        layers.append(layers[-1].env)
    owner = next((layer for layer in layers if _own(layer, "P") is not None), None)
    if owner is None:
        raise InputError(
            f"{which} = {shown(env)} has no transition table P. Only toy-text environments such "
            "as FrozenLake, CliffWalking and Taxi have one.",
            "envs",
        )
    outside, changes = layers[: layers.index(owner)], []
    for wrapper in outside:
        if _builtin(wrapper) in _OF_REWARDS:
            changes.append(wrapper.reward)
        elif _builtin(wrapper) not in {"TimeLimit", *_HARMLESS} and _acts(wrapper):
            raise _refusal(which, f"the wrapper {type(wrapper).__name__}")
    if owner is layers[-1]:
        _check_options(owner, which)

    def transform(reward: float) -> float:
        for change in reversed(changes):
            reward = float(change(reward))
        return reward

    limits = [_limit(layer) for layer in layers if _builtin(layer) == "TimeLimit"]
    laws = (_own(layer, "initial_state_distrib") for layer in layers)
    starts = partial(_starts, layers[-1], next((x for x in laws if x is not None), None), which)
    return Unwrapped(owner.P, layers[-1], starts, min(limits, default=None), transform)


def _own(layer: Any, name: str) -> Any:
    """Return an attribute, unless it is only passed on from the environment inside."""
    value = getattr(layer, name, None)
    return None if value is getattr(getattr(layer, "env", None), name, None) else value


def _builtin(layer: Any) -> str:
    """Return the name of a layer's class, if that is Gymnasium's."""
    return type(layer).__name__ if type(layer).__module__.startswith("gymnasium.") else ""


def _acts(wrapper: Any) -> bool:
    """Return whether a wrapper does more than pass `step` and `reset` on."""
    owners = (kind for kind in type(wrapper).__mro__ if {"step", "reset"} & vars(kind).keys())
    first = next(owners, object)
    return (first.__module__, first.__name__) != ("gymnasium.core", "Wrapper")


def _limit(wrapper: Any) -> int:
    """Return a time limit. Its wrapper tells it only as a change to the `spec` of what it wraps."""
    from gymnasium.envs.registration import EnvSpec

    asked = copy.copy(wrapper)
    asked.env = SimpleNamespace(spec=EnvSpec("inner"))
    return int(asked.spec.max_episode_steps)


def _toy_text(core: Any) -> list[type]:
    return [kind for kind in type(core).__mro__ if ".toy_text." in kind.__module__]


def _starts(core: Any, declared: Any, which: str) -> Any:
    """Return the `declared` start, after trying out any `reset` of a subclass's own."""
    bases = _toy_text(core)
    if not bases or type(core).reset is vars(bases[0]).get("reset"):
        return declared
    trial = copy.deepcopy(core)
    for seed in range(_RESETS):
        if bases[0].reset(trial, seed=seed)[0] != trial.reset(seed=seed)[0]:  # type: ignore[attr-defined]
            raise InputError(
                f"{which} has {type(core).__name__}.reset, which starts elsewhere than its "
                "initial_state_distrib says. Give start_state: a state, or a probability for each.",
                "start_state",
            )
    return declared


def _check_options(core: Any, which: str) -> None:
    if not (bases := _toy_text(core)):
        return  # a user's own environment, whose table is all that we have
    if type(core).step is not vars(bases[0])["step"]:
        raise _refusal(which, f"{type(core).__name__}.step")
    given = dict(getattr(core.spec, "kwargs", {})) if _builtin(core) else {}
    given["fickle_passenger"] = getattr(core, "fickle_passenger", False)
    given.pop("fickle_probability", None)  # it means nothing without a fickle passenger
    for name, value in given.items():
        if name not in _IN_THE_TABLE and value:
            raise _refusal(which, f"the option {name}={value!r}")


def _refusal(which: str, what: str) -> InputError:
    return InputError(
        f"{which} has {what}, whose effect is not in the transition table P. Leave it out, or wrap "
        "it in something with a P of its own.",
        "envs",
    )
