"""The versions of links, configs and result files.

Format 2 spells out `oracle`. In format 1, and where no format is given, a missing `oracle` means
the list on any world that has one, since there was no other class.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.registry import agent_class
from cmdp_core.common.errors import InputError, shown
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec

FORMAT = 2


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
    return ({"oracle": "finite"} if listed else {}) | dict(values)


def oracle_notice(env: EnvSpec, implied: Iterable[AgentSpec], how: str) -> list[str]:
    """One line, if some agents that name no oracle did not get the world's default."""
    usual = env.default_oracle
    if not any(a.oracle and a.oracle.name != usual and not a.kind.needs_list for a in implied):
        return []
    return [
        f"No oracle is named, so this uses 'finite' as format 1 did. For this world's default, add "
        f"{how.format(usual)}."
    ]
