"""Turn what an earlier release stored into the present format. No other module knows of formats.

Formats 1 to 3 spelled out every setting, and format 4 holds only those that were chosen. A value
that was spelled out counts as chosen, so an old link or config opens the run that it stored.

| format | release | what else must be turned |
|---|---|---|
| 1 | 0.1 | It had no `oracle`, since the list of candidates was the only class, and no `scale`. |
| 2 | 0.2 | Like format 1, it let a table pass whose terminal state looks misspelt. |
| 3 | 0.3 | It marked the values that followed the world, and had some for each swept point. |

All three had no `rescale`, and left a table's rewards within [0, 1] as they were. Format 3 let a
log pass with a label that looks misspelt.

Something with no format is in the present one.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cmdp_core.agents.options import BONUSES
from cmdp_core.agents.registry import AGENTS
from cmdp_core.common.errors import InputError, shown
from cmdp_core.common.text import read_bytes
from cmdp_core.common.version import FORMAT
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.envs.registry import BUILT_IN_ENVIRONMENTS, ENVIRONMENTS
from cmdp_core.oracles.registry import ORACLES

Stored = dict[str, Any]

# What format 1 had. Each of these agents picked from the list that each of these worlds has.
_FIRST_AGENTS = ("uc3rl", "linear-i", "linear-ii", "greedy", "epsilon-greedy", "posterior-sampling")
_FIRST_WORLDS = (
    *("riverswim", "lock", "recommender", "traffic", "continuum", "random", "frozenlake", "table"),
)
# Parameters that format 4 added to agents, with the values that their earlier runs had.
_EARLIER_VALUES: dict[str, Stored] = {
    "lsvi-ucb": {"ridge": 1.0},
    "ucrl-vtr": {"centred": False, "reward_factor": 1.0},
    "log-barrier": {"steady_greed": False},
}
# Parameters of the built-in worlds, by the format that added them.
_ADDED_IN = {"decoys": 2, "current": 2, "prize": 2, "mixing": 3}
# Formats 1 to 3 numbered the choices in the player's look. These are their words today.
_PANELS = ("occupancy", "policy", "regret", "bonus", "why", "", "occupancy", "policy")
_LOOK_WORDS = {
    "shade": ("", "", "rewards"),
    "map": ("", "loss", "estimate"),
    "regret": ("", "each", "average", "loglog", "error"),
    "bonus": ("", "dynamicsbonus", "rewardbonus"),
    "luck": ("", "luck"),
    "heat": ("", "table"),
    "show": ("", "counts", "actions"),
    "left": _PANELS,
    "right": _PANELS,
}
_NUMBERED = re.compile(rf"({'|'.join(_LOOK_WORDS)}|slice)(\d{{1,4}})")
_NOT_SETTINGS = ("name", "label", "file", "tune", "agents")


def format_of(stored: Mapping[str, Any], what: str, key: str = "format") -> int:
    """Return the format of a link or file, or refuse one that this release does not know."""
    given = stored.get(key, FORMAT)
    for known in range(1, FORMAT + 1):
        if shown(given) in (str(known), repr(str(known))):
            return known
    raise InputError(
        f"The {what} has format {shown(given)}, and this release reads formats 1 to {FORMAT}. "
        "A newer CMDP Lab may read it.",
        "format",
    )


def link(query: Mapping[str, str]) -> dict[str, str]:
    """Return the query of a link in the present format."""
    version = format_of(query, "link", "v")
    if "look" in query:  # the Lessons page has one too, and its links name no format
        query = {**query, "look": look(query["look"])}
    if version == FORMAT:
        return dict(query)
    # Format 3 listed what followed the world in `from.world`, and had a `key@point` for a sweep.
    query = {key: value for key, value in query.items() if key != "from.world" and "@" not in key}
    world = query.get("env", "riverswim")
    if world == "table":
        query.setdefault("rescale", "false")
    # On Environments, and in a link that was typed, there may be no agent to give a setting to.
    agents = {
        prefix: query[key] for key, prefix in (("agent", ""), ("race", "race.")) if key in query
    }
    if "agents" in query:
        agents = {f"{at}.": name for at, name in enumerate(query["agents"].split(","), 1)}
    for prefix, name in agents.items():
        for setting, value in _implied(name, version, world).items():
            query.setdefault(prefix + setting, str(value).lower())
    for name, added in _ADDED_IN.items():
        if version < added and name in query and _was_the_learners(name, query):
            query[f"agent_{name}"] = query.pop(name)
    return query | {"v": str(FORMAT)}


def _implied(agent: object, version: int, world: object = None) -> Stored:
    """Return the settings that an agent had in an earlier format without their being stored."""
    if version == 1 and agent in _FIRST_AGENTS and world in _FIRST_WORLDS:
        return {"oracle": "finite"}
    return _EARLIER_VALUES.get(agent, {}) if isinstance(agent, str) else {}


def look(text: str) -> str:
    """Return the look of a player in today's words: `map2-left3` is `estimate-bonus-policy`."""
    words = [word for word in text.split("-") if not _NUMBERED.fullmatch(word)]
    numbered = filter(None, map(_NUMBERED.fullmatch, text.split("-")))
    old = {match[1]: int(match[2]) for match in numbered}
    if "left" in old or "right" in old:
        old = {"left": 0, "right": 1} | old
    if old.get("heat") != 1:  # these two were choices among the heatmaps
        old |= {"show": 0, "slice": 0}
    for name, choices in _LOOK_WORDS.items():
        if old.get(name, len(choices)) < len(choices):
            words.append(choices[old[name]])
    if old.get("slice"):
        words.append(f"action{old['slice']}")
    return "-".join(dict.fromkeys(filter(None, words)))


def _was_the_learners(name: str, query: Mapping[str, str]) -> bool:
    """Say whether a key that is now a built-in world's was that of a plug-in agent or oracle."""
    world = ENVIRONMENTS.get(query.get("env", "riverswim"))
    owners: list[Any] = [AGENTS.get(query.get("agent", "")), ORACLES.get(query.get("oracle", ""))]
    return (
        world in BUILT_IN_ENVIRONMENTS
        and name in world.Params.specs()
        and any(owner and name in owner.Params.specs() for owner in owners)
    )


def config(stored: Mapping[str, Any], folder: Path | None = None) -> Stored:
    """Return an experiment's config in the present format.

    With the `folder` that its tables lie in, those of an earlier format are read as they were then.
    """
    version = format_of(stored, "config")
    present = {key: value for key, value in stored.items() if key != "following"}
    present["format"] = FORMAT
    if version == FORMAT:
        return present
    with _damage_named("config"):
        if "envs" in present:
            present["envs"] = [_world(one, folder) for one in present["envs"]]
        elif "env" in present:
            present["env"] = _world(present["env"], folder)
        world = stored.get("env", {}).get("name", "table") if version == 1 else None
        if "agents" in present:
            present["agents"] = [
                _implied(agent.get("name"), version, world) | agent for agent in present["agents"]
            ]
    return present


def _world(section: Any, folder: Path | None) -> Any:
    file = section.get("file") if isinstance(section, Mapping) else None
    if file is not None:
        section = {**section, "rescale": section.get("rescale", False)}
    if folder is None or not isinstance(file, str | Path):
        return section
    return {**section, "file": read_table(read_bytes(folder / file), strict=False)}


def results(stored: Mapping[str, Any]) -> Stored:
    """Return the content of a results file in the present format. Its figures stay as they are."""
    if format_of(stored, "results file") == FORMAT:
        return dict(stored)
    with _damage_named("results file"):
        old = {**stored["config"], "format": stored["format"]}
        return {
            "format": FORMAT,
            "config": config(old),
            "runs": [run_record(one, old) for one in stored["runs"]],
            "trials": [run_record(one, old) for one in stored.get("trials", ())],
            "view": stored.get("view", {}),
        }


def run_record(stored: Stored, old_config: Mapping[str, Any], scale: float = 1) -> Stored:
    """Return the record of one run with its settings, which its config used to spell out.

    `scale` is that of the run's rewards, which a record of format 1 lacks.
    """
    if "agent_settings" in stored or format_of(old_config, "config") == FORMAT:
        return stored
    present, label, point = config(old_config), stored["label"], stored["point"]
    worlds = present.get("envs") or [present["env"] | {"agents": present["agents"]}]
    place = [world.get("label") for world in worlds].index(stored.get("env"))
    agent = {one["label"]: one for one in worlds[place]["agents"]}[label]
    of_env, of_agent = (
        {name: value for name, value in section.items() if name not in _NOT_SETTINGS}
        for section in (worlds[place], agent)
    )
    if "following" in old_config:
        followed = _at_point(old_config["following"][place], point, old_config["sweep"])
        of_env |= followed.get("env", {})
        of_agent |= followed.get("agents", {}).get(label, {})
    tuned = {f"agent.{name}": value for name, value in stored.get("tuned", {}).items()}
    for key, value in (point | tuned).items():
        owner, _, name = key.partition(".")
        if owner == "env":
            of_env[name] = value
        elif owner == "agent":
            names = [name, *(BONUSES if name == "bonus" else ())]
            of_agent |= {one: value for one in names if one in of_agent}
    return {"scale": scale, **stored, "env_settings": of_env, "agent_settings": of_agent}


def _at_point(following: Stored, point: Stored, sweep: Stored) -> Stored:
    """Return the values that followed at a point of a sweep.

    Format 3 named a point by its values of some swept keys, and did not say of which.
    """
    points, keys, wanted = following.get("points", ()), iter(sweep), []
    for column in zip(*(one["at"] for one in points), strict=True):
        values = list(dict.fromkeys(column))
        wanted.append(point[next(key for key in keys if sweep[key] == values)])
    return next((one for one in points if one["at"] == wanted), {})


def learner(stored: Mapping[str, Any]) -> Stored:
    """Return the content of a learner's file in the present format.

    Format 3, the first to have one, widened the range of rewards to 0 if the start was random.
    """
    if format_of(stored, "learner's file") == FORMAT:
        return dict(stored)
    with _damage_named("learner's file"):
        arguments = dict(stored["arguments"])
        if not isinstance(arguments["start_state"], int):
            ends = [*arguments["reward_range"], 0]
            arguments["reward_range"] = [min(ends), max(ends)]
        settings = _implied(stored["agent"], 3) | stored["settings"]
    return {**stored, "format": FORMAT, "arguments": arguments, "settings": settings}


@contextmanager
def _damage_named(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (AttributeError, IndexError, KeyError, StopIteration, TypeError, ValueError) as error:
        raise InputError(f"The {what} is damaged near {error}.", "file") from None
