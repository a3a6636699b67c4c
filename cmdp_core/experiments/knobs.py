"""One setting of a run at several values, with all else as it is."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.agents.options import BONUSES, LARGEST_MULTIPLIER
from cmdp_core.common.errors import InputError
from cmdp_core.common.params import Spec
from cmdp_core.common.words import number, roughly
from cmdp_core.envs.registry import BUILT_IN_ENVIRONMENTS
from cmdp_core.experiments.config import BOTH_BONUSES, Experiment, sweepable, together
from cmdp_core.runs.agent_spec import PRESET_NAMES, AgentSpec
from cmdp_core.runs.bonus_size import FACTORS, bonus_size, follows_data, scaled_bonuses
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import EPISODES, RunSpec

SEEDS = 3
NONE, PAPER = "none", "paper's"
_FEW_FACTORS = (0.1, 0.5, 1, 2, 10)


class Stop(NamedTuple):
    """One position of a knob."""

    label: str
    run: RunSpec


def usual_name(env: EnvSpec) -> str:
    """Return the word for a world's default bonus, which is tuned only in the built-in worlds."""
    return "tuned" if env.kind in BUILT_IN_ENVIRONMENTS else "default"


def worth_trying(spec: Spec, usual: Any) -> list[Any]:
    """Return values that show what a parameter does, around its `usual` one."""
    if spec.kind in (bool, str):
        return list(spec.words or (False, True))
    usual, low, high = spec.number if isinstance(usual, str) else usual, spec.low, spec.high
    values: list[Any]
    if spec.name == "resolution":
        values = [1, 2, 3, 4, 8, 16]
    elif high == LARGEST_MULTIPLIER and low == 0:
        values = [0, *((usual or 1e-4) * factor for factor in (0.1, 0.3, 1, 3, 10, 100))]
    elif spec.kind is float and spec.log and usual:
        values = [usual * factor for factor in (0.01, 0.1, 0.3, 1, 3, 10, 100)]
    elif spec.kind is float and low is not None and high is not None and high - low <= 1:
        values = [round(value / 0.05) * 0.05 for value in np.linspace(low, high, 6).tolist()]
    elif spec.kind is int and spec.step:
        values = [usual + spec.step * count for count in range(-2, 4)]
    elif usual:
        factors = (0.25, 0.5, 1, 2, 4) if spec.log else (0.4, 0.6, 1, 1.5, 2, 3)
        values = [usual * factor for factor in factors]
    else:
        values = [0, 1, 2, 3] if spec.kind is int else [0, 0.5, 1, 2]
    values = [round(v) if spec.kind is int else float(f"{v:.3g}") for v in values]
    return sorted({v for v in values if (low is None or v >= low) and (high is None or v <= high)})


def value_of(run: RunSpec, key: str) -> Any:
    """Return what a run has for a sweep's key."""
    owner, _, name = key.rpartition(".")
    if key == BOTH_BONUSES and run.agent.has_bonuses:
        name = BONUSES[1]
    if not owner:
        return getattr(run, name)
    return (run.env if owner == "env" else run.agent).values()[name]


def with_value(run: RunSpec, key: str, value: Any) -> RunSpec:
    """Return the run with a value chosen for a sweep's key. Its defaults follow that value."""
    owner, _, name = key.rpartition(".")
    if not owner:
        return replace(run, **{name: value})
    return run.changed({name: value}, {}) if owner == "env" else run.changed({}, {name: value})


def stops(run: RunSpec, key: str) -> list[Stop]:
    """Return the stops of a sweep's key in order: the run's own, and others around the default."""
    spec, now = sweepable(run.env, [run.agent])[key], value_of(run, key)
    given = {k: v for k, v in run.agent.given.items() if f"agent.{k}" != key}
    own = {k: v for k, v in run.env.given.items() if f"env.{k}" != key}
    usual = spec.default
    with suppress(InputError):
        env = EnvSpec.of(run.env.table or run.env.kind, own)
        plain = RunSpec(env, AgentSpec.of(run.agent.kind, env, given), EPISODES.default, 0)
        usual = value_of(plain, key)
    found = {} if isinstance(now, str) else {now: run}
    for value in worth_trying(spec, usual):
        with suppress(InputError):
            (other := with_value(run, key, value)).check()
            if all(number(value) != number(one) for one in found):
                found[value] = other
    return [Stop(number(value), found[value]) for value in sorted(found)]


def bonus_stops(run: RunSpec, paper: Mapping[str, float], few: bool = False) -> list[Stop]:
    """Return stops from no bonus to the `paper`'s, labelled by what an untried action is worth.

    Only the paper's stop also sets the paper's ridge and coverage.
    """
    agent, env, usual = run.agent, run.env, usual_name(run.env)
    at_paper = paper.items() <= agent.values().items()
    rest = {
        k: v for k, v in agent.given.items() if k not in (PRESET_NAMES if at_paper else BONUSES)
    }

    def given(values: Mapping[str, float]) -> RunSpec:
        return replace(run, agent=AgentSpec.of(agent.kind, env, {**rest, **values}))

    def total(one: RunSpec) -> float:
        return float(sum(getattr(one.agent.params, name) for name in BONUSES))

    named = {NONE: given(dict.fromkeys(BONUSES, 0.0)), usual: given({}), PAPER: given(paper)}
    runs = {one.key: Stop(name, one) for name, one in named.items()}
    between = scaled_bonuses(run, _FEW_FACTORS if few else FACTORS)
    for one in (run, *(given(v) for v in between if sum(v.values()) < total(named[PAPER]))):
        runs.setdefault(one.key, Stop("", one))
    found: dict[str, RunSpec] = {}
    for name, one in runs.values():
        size = bonus_size(one)
        worth = f"{number(total(one) / 2)} × paper"
        if size and not size.capped:
            worth = f"+{roughly(env.reward_scale * size.untried)}"
        label = name or worth
        if name == usual:
            label = "automatic" if follows_data(one) else f"{worth}, {usual}"
        found.setdefault(f"{label}, yours" if label in found and one is run else label, one)
    return sorted((Stop(*pair) for pair in found.items()), key=lambda stop: total(stop.run))


def knob_experiment(shown: Sequence[Stop]) -> Experiment:
    """Return an experiment that has each stop as a world of its own, under its label."""
    parts = [
        Experiment(
            run.env,
            {"run": run.agent},
            run.episodes,
            run.seeds(SEEDS),
            split=True,
            order=run.order,
        )
        for _, run in shown
    ]
    return together(parts, [stop.label for stop in shown], ["run"])
