"""The versions of links, configs and result files.

In format 3 a setting that is left out follows the world, at each point of a sweep. In formats 1
and 2 it takes its value once, before the sweep. In format 1, and where no format is given, a
missing `oracle` means the list on any world that has one, since there was no other class.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.registry import agent_class
from cmdp_core.common.errors import InputError, shown, unknown
from cmdp_core.common.version import FORMAT
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec


def read_format(version: Any, what: str) -> int:
    """The format, if this release knows it."""
    for known in range(1, FORMAT + 1):
        if shown(version) in (str(known), repr(str(known))):
            return known
    raise InputError(
        f"The {what} has format {shown(version)}, and this release reads formats 1 to {FORMAT}. "
        "A newer CMDP Lab may read it.",
        "format",
    )


def upgraded(
    version: int, agent: object, env: EnvSpec, values: Mapping[str, Any]
) -> dict[str, Any]:
    """An agent's values as format 2 has them."""
    listed = version == 1 and issubclass(agent_class(agent), OracleAgent) and env.size.candidates
    return ({"oracle": "finite"} if listed and not env.fitted_to_log else {}) | dict(values)


def oracle_notice(env: EnvSpec, implied: Iterable[AgentSpec], how: str) -> list[str]:
    """One line, if some agents that name no oracle did not get the world's default."""
    usual = env.default_oracle
    if not any(a.oracle and a.oracle.name != usual and not a.kind.needs_list for a in implied):
        return []
    return [
        f"No oracle is named, so this uses 'finite' as format 1 did. For this world's default, add "
        f"{how.format(usual)}."
    ]


def by_world(config: Mapping[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """For a config with `[[envs]]`: each one's label, and a config with that world alone.

    A world's own `agents` add to the values of those with the same label, or else name.
    """
    envs, shared = config["envs"], config.get("agents")
    if "env" in config or not isinstance(envs, list | tuple) or not 0 < len(envs) <= 100:
        raise InputError("Give either one [env], or from 1 to 100 [[envs]] sections.", "envs")
    found = []
    for at, entry in enumerate(envs):
        env = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
        label, own, agents = env.pop("label", ""), env.pop("agents", []), shared
        if not isinstance(label, str):
            raise InputError(f"A world's label must be text, not {shown(label)}.", "label")
        if own:
            agents = _with_own_values(shared, own)
        rest = {key: value for key, value in config.items() if key != "envs"}
        if isinstance(rest.get("following"), list):
            rest["following"] = rest["following"][at : at + 1]
        found.append((label, {"format": 2} | rest | {"env": env, "agents": agents}))
    return found


def _with_own_values(shared: Any, own: Any) -> list[dict[str, Any]]:
    try:
        values = {entry.get("label") or entry["name"]: entry for entry in own}
        known = [entry.get("label") or entry["name"] for entry in shared]
    except (AttributeError, KeyError, TypeError):
        raise InputError("Each [[agents]] and [[envs.agents]] needs a name or a label.") from None
    for name in values.keys() - set(known):
        raise unknown("agent of [[envs.agents]]", name, map(str, known), "agents")
    return [{**entry, **values.get(name, {})} for entry, name in zip(shared, known, strict=True)]
