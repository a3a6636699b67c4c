"""The settings that tuning tries for an agent."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

from cmdp_core.agents.options import BONUSES
from cmdp_core.agents.registry import BUILT_IN_AGENTS
from cmdp_core.common.errors import InputError, not_allowed, unknown
from cmdp_core.common.params import Spec
from cmdp_core.runs.agent_spec import AgentSpec

Grid: TypeAlias = Literal[True] | Mapping[str, Sequence[Any]] | None  # True: the main setting's
BOTH = "bonus"
TUNING_SEEDS = range(100, 108)
_FROM_ZERO = (0, 0.003, 0.01, 0.03, 0.1, 0.3, 1)


def tunable(agent: AgentSpec) -> dict[str, Spec]:
    """Return the parameters that a grid may name."""
    specs = agent.specs()
    return ({BOTH: replace(specs[BONUSES[1]], name=BOTH)} if agent.has_bonuses else {}) | specs


def main_setting(agent: AgentSpec) -> str | None:
    """Name what `tune = true` varies: a plug-in's first number, both bonuses, or any number."""
    numbers = [k for k, spec in agent.kind.Params.specs().items() if spec.kind in (int, float)]
    ours = {
        k for base in agent.kind.__mro__ if base in BUILT_IN_AGENTS for k in base.Params.specs()
    }
    both = [BOTH] if agent.has_bonuses else []
    return next(iter([k for k in numbers if k not in ours] + both + numbers), None)


def checked_grid(given: Any, agent: AgentSpec) -> Grid:
    """Validate an agent's `tune` in a config, and return its grid."""
    if given is None or isinstance(given, bool):
        return True if given and main_setting(agent) else None
    if not isinstance(given, Mapping) or not given:
        raise not_allowed("tune", given, "give true, or lists of values by name")
    specs, grid = tunable(agent), {}
    for name, values in given.items():
        if name not in specs:
            raise unknown(f"setting of {agent.name} to tune", name, specs, "tune")
        several = hasattr(values, "__len__") and not isinstance(values, str | Mapping)
        grid[name] = [specs[name].check(value) for value in values] if several else []
        if not grid[name] or len(set(grid[name])) < len(grid[name]):
            raise InputError(f"Tuning {name} needs a list of values, each given once.", "tune")
    if BOTH in grid and BOTH not in agent.specs() and grid.keys() & set(BONUSES):
        raise InputError(f"{BOTH} sets both bonuses, so tune neither beside it.", "tune")
    return grid


def parameters_of(agent: AgentSpec, setting: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters that a setting of a grid chooses: `bonus` may stand for two."""
    values = dict(setting)
    if BOTH in values and BOTH not in agent.specs():
        values |= dict.fromkeys(BONUSES, values.pop(BOTH))
    return values


def tuned_names(agent: AgentSpec, grid: Grid) -> set[str]:
    """Return the names of the parameters that a grid sets."""
    names = [main_setting(agent) or ""] if grid is True else grid or ()
    return set(parameters_of(agent, dict.fromkeys(names)))


def ladder(spec: Spec, value: Any) -> list[Any]:
    """Return seven values around one, each twice the last, or closer where the range ends."""
    low, high = -math.inf if spec.low is None else spec.low, spec.high or math.inf
    if isinstance(value, str) or not value:
        values = [step * (1000 if spec.kind is int else 1) for step in _FROM_ZERO]
    else:
        room = math.log2(high / value) if value > 0 else math.inf
        step = min(max(room / 3, 1 / 3), 1)
        top = int(min(room / step + 1e-9, 3))
        values = [value * 2 ** (step * at) for at in range(top - 6, top + 1)]
    rounded = {
        value if v == value else round(v) if spec.kind is int else float(f"{v:.2g}") for v in values
    }
    return sorted(v for v in rounded if low <= v <= high)


def settings(agent: AgentSpec, grid: Grid) -> list[dict[str, Any]]:
    """Return every combination of a grid's values."""
    if grid is True:
        name = main_setting(agent) or ""
        now = agent.values()[name if name in agent.specs() else BONUSES[1]]
        grid = {name: ladder(tunable(agent)[name], now)}
    if not grid:
        return []
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
