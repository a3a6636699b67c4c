"""The labels of an experiment's agents."""

import itertools
from collections.abc import Collection, Sequence
from typing import Any

from cmdp_core.common.errors import InputError, shown
from cmdp_core.experiments.grids import Grid, tuned_names
from cmdp_core.runs.agent_spec import AgentSpec


def labels_of(
    given: Sequence[str],
    worlds: Sequence[Sequence[AgentSpec]],
    swept: Collection[str] = (),
    grids: Sequence[Grid] = (),
) -> list[str]:
    """Return a distinct label for each agent.

    One that was `given` none gets its name, and each chosen setting in which it differs from
    another agent of that name. A label names only what holds in all of an agent's runs, so it
    leaves out what is `swept`, what `grids` tune, and what differs between `worlds`, which holds
    the agents as they are in each world.
    """
    agents = worlds[0]
    settings = [
        _fixed_settings(in_each, swept, grids[at] if grids else None)
        for at, in_each in enumerate(zip(*worlds, strict=True))
    ]
    labels: list[str] = []
    for label, agent, own in zip(given, agents, settings, strict=True):
        if label in labels:
            raise InputError(f"Two agents have the label {shown(label)}.", "label")
        namesakes = [s for one, s in zip(agents, settings, strict=True) if one.kind is agent.kind]
        apart = [
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in own.items()
            if any(other.get(name) != value for other in namesakes)
        ]
        stem = label or agent.name + (f" ({', '.join(apart)})" if apart else "")
        tries = itertools.chain([stem], (f"{stem} #{copy}" for copy in itertools.count(2)))
        labels.append(next(one for one in tries if one not in labels))
    return labels


def _fixed_settings(
    in_each_world: Sequence[AgentSpec], swept: Collection[str], grid: Grid
) -> dict[str, Any]:
    """Return the chosen settings that all of one agent's runs share."""
    first, *others = in_each_world
    varying = {*swept, *tuned_names(first, grid)}
    fixed = {
        name: value
        for name, value in first.given_values().items()
        if name not in varying and all(other.values().get(name) == value for other in others)
    }
    return fixed | ({"tune": "true"} if grid else {})
