"""The labels of an experiment's agents."""

import itertools
from collections.abc import Collection, Sequence

from cmdp_core.common.errors import InputError, shown
from cmdp_core.experiments.grids import Grid, tuned_names
from cmdp_core.runs.agent_spec import AgentSpec


def labels_of(
    given: Sequence[str],
    worlds: Sequence[Sequence[AgentSpec]],
    swept: Collection[str] = (),
    grids: Sequence[Grid] = (),
) -> list[str]:
    """An agent with no label gets its name, and what it was given unlike its namesakes.

    `worlds` has the agents in each world. A label names only what holds in all their runs.
    """
    settings = [
        {
            name: value
            for name, value in first.given_values().items()
            if all(other.values().get(name) == value for other in others)
        }
        for first, *others in zip(*worlds, strict=True)
    ]
    for at, grid in enumerate(grids):
        tuned = tuned_names(worlds[0][at], grid)
        settings[at] = {k: v for k, v in settings[at].items() if k not in tuned}
        settings[at] |= {"tune": "true"} if grid else {}
    agents = worlds[0]
    labels: list[str] = []
    for label, agent, own in zip(given, agents, settings, strict=True):
        namesakes = [
            s for other, s in zip(agents, settings, strict=True) if other.kind is agent.kind
        ]
        twins = [s for s in namesakes if not agent.oracle or s.get("oracle") == own.get("oracle")]
        apart = [
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in own.items()
            if name not in swept
            and any(s.get(name) != value for s in (namesakes if name == "oracle" else twins))
        ]
        if label in labels:
            raise InputError(f"Two agents have the label {shown(label)}.", "label")
        stem = label or agent.name + (f" ({', '.join(apart)})" if apart else "")
        tries = itertools.chain([stem], (f"{stem} #{copy}" for copy in itertools.count(2)))
        labels.append(next(one for one in tries if one not in labels))
    return labels
