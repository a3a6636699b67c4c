"""Writing a run as the query of a link, which holds only what was chosen."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from cmdp_core.common.version import FORMAT
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import RANDOM, Order
from cmdp_core.runs.specs import EPISODES, SEED, RunSpec

Query = dict[str, str]
KeyOf = Callable[[str], str]  # from the name of a parameter to its key in a link

DEFAULT_ENV, DEFAULT_AGENT = "riverswim", "uc3rl"  # of a link that has settings but names none
_TAKEN = {"seed", "env", "agent", "agents", "episodes", "seeds", "v", "episode", "context", "view"}


def text(value: Any) -> str:
    """Return a value as a link holds it. Numbers come back exactly."""
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")


def query_of(link: str) -> Query:
    """Return the query of a whole link, or of its part after the question mark."""
    return dict(parse_qsl(link.rpartition("?")[2].partition("#")[0], keep_blank_values=True))


def env_key(name: str) -> str:
    """Return the key of a world's parameter. `seed` is the run's, so the world's is `env_seed`."""
    return f"env_{name}" if name in _TAKEN else name


def agent_key(name: str, env: EnvSpec) -> str:
    """Return the key of an agent's parameter, which gets a prefix if the world has that name."""
    return f"agent_{name}" if name in _TAKEN or name in env.kind.Params.model_fields else name


def race_key(name: str) -> str:
    """Return the key of a rival's parameter."""
    return f"race.{name}"


def settings_query(settings: Mapping[str, Any], key_of: KeyOf) -> Query:
    """Return some settings as text, each under its key."""
    return {key_of(name): text(value) for name, value in settings.items()}


def without_defaults(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> Query:
    """Return as text those values that differ from their defaults."""
    return {key: text(value) for key, value in values.items() if value != defaults[key]}


def order_query(order: Order, key: str = "order") -> Query:
    """Return an order's part of a link: commas part its contexts, and colons their numbers."""
    if isinstance(order, str):
        return {} if order == RANDOM else {key: order}
    words = (str(one) if isinstance(one, int) else ":".join(map(str, one)) for one in order)
    return {key: ",".join(words)}


def env_query(env: EnvSpec) -> Query:
    """Return the link of a world."""
    return {"v": str(FORMAT), "env": env.name} | settings_query(env.given, env_key)


def agent_query(agent: AgentSpec, key_of: KeyOf) -> Query:
    """Return the chosen settings of an agent and its oracle."""
    return settings_query(agent.given_values(), key_of)


def run_query(run: RunSpec) -> Query:
    """Return the link of a run."""
    own = without_defaults(
        {"agent": run.agent.name, "episodes": run.episodes, "seed": run.seed},
        {"agent": DEFAULT_AGENT, "episodes": EPISODES.default, "seed": SEED.default},
    )
    settings = agent_query(run.agent, partial(agent_key, env=run.env))
    return env_query(run.env) | own | order_query(run.order) | settings


def race_query(runs: Sequence[RunSpec]) -> Query:
    """Return the link of a run and its rival, if it has one."""
    query = run_query(runs[0])
    for rival in runs[1:]:
        query |= {"race": rival.agent.name} | agent_query(rival.agent, race_key)
    return query
