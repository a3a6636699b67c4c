"""Writing a run or an experiment as a query, with every parameter spelled out."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from cmdp_core.common.version import FORMAT
from cmdp_core.experiments.config import Experiment, swept_names
from cmdp_core.experiments.labels import labels_of
from cmdp_core.experiments.stored import spelled
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import RANDOM, Order
from cmdp_core.runs.specs import RunSpec

Query = dict[str, str]

FOLLOWS, AT = "from.world", "@"  # no parameter can have such a name

_TAKEN = {"seed", "env", "agent", "agents", "episodes", "seeds", "v", "episode", "context", "view"}


def text(value: Any) -> str:
    """A value as a link holds it. Numbers come back exactly."""
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")


def query_of(link: str) -> Query:
    """The query of a whole link, or of its part after the question mark."""
    return dict(parse_qsl(link.rpartition("?")[2].partition("#")[0], keep_blank_values=True))


def env_key(name: str) -> str:
    """The key of an environment's parameter: `seed` is the run's, so its own is `env_seed`."""
    return f"env_{name}" if name in _TAKEN else name


def agent_key(name: str, env: EnvSpec) -> str:
    """The key of an agent's parameter in the link of a run."""
    return f"agent_{name}" if name in _TAKEN or name in env.kind.Params.model_fields else name


def order_query(order: Order, key: str) -> Query:
    """Commas part its contexts, and colons a vector's numbers. A random order needs no key."""
    if isinstance(order, str):
        return {} if order == RANDOM else {key: order}
    words = (str(one) if isinstance(one, int) else ":".join(map(str, one)) for one in order)
    return {key: ",".join(words)}


def spelled_query(
    values: Mapping[str, Any], given: Collection[str], key_of: Callable[[str], str]
) -> Query:
    """Each value under its key. Those that were not given are also named under `FOLLOWS`."""
    follows = ",".join(key_of(name) for name in values if name not in given)
    return {key_of(name): text(value) for name, value in values.items()} | {FOLLOWS: follows}


def joined(*queries: Query) -> Query:
    """One link, which ends with all that follows."""
    follows = ",".join(filter(None, (query.get(FOLLOWS) for query in queries)))
    keys = {key: value for query in queries for key, value in query.items() if key != FOLLOWS}
    return keys | ({FOLLOWS: follows} if follows else {})


def only_given(query: Query) -> Query:
    """A link without the values that follow from the others, so that they can follow a change."""
    follows = {FOLLOWS, *query.get(FOLLOWS, "").split(",")}
    return {key: value for key, value in query.items() if key not in follows and AT not in key}


def env_query(env: EnvSpec) -> Query:
    """The link of an environment."""
    return joined(
        {"v": str(FORMAT), "env": env.name}, spelled_query(env.values(), env.given, env_key)
    )


def agent_query(agent: AgentSpec, key_of: Callable[[str], str]) -> Query:
    """An agent's part of a link."""
    return spelled_query(agent.values(), agent.given, key_of)


def run_query(run: RunSpec) -> Query:
    """The link of a run."""
    own = {"agent": run.agent.name, "episodes": str(run.episodes), "seed": str(run.seed)}
    own |= order_query(run.order, "order")
    return joined(env_query(run.env), own, agent_query(run.agent, partial(agent_key, env=run.env)))


def race_query(runs: Sequence[RunSpec]) -> Query:
    """The link of a run and any rival, whose parameters are `race.name`."""
    rivals = [{"race": one.agent.name} | agent_query(one.agent, race_key) for one in runs[1:]]
    return joined(run_query(runs[0]), *rivals)


def race_key(name: str) -> str:
    """The key of a rival's parameter."""
    return f"race.{name}"


def experiment_keys(agents: int) -> list[Callable[[str], str]]:
    """The keys of the world's parameters, and of each agent's: `n.name`, from 1."""
    return [env_key, *(f"{number}.{{}}".format for number in range(1, agents + 1))]


def experiment_query(experiment: Experiment) -> Query:
    """The link of a comparison or sweep.

    A value that changes along the sweep has a key for each point, which ends in `AT` and the
    point. A second world repeats the keys of the world and the agents after `w2.`, and so on.
    """
    agents, keys = list(experiment.agents.values()), experiment_keys(len(experiment.agents))
    parts = [
        {
            "v": str(FORMAT),
            "env": experiment.env.name,
            "episodes": str(experiment.episodes),
            "seeds": str(len(experiment.seeds)),
            "gap": text(experiment.gap),
            "agents": ",".join(agent.name for agent in agents),
        },
        order_query(experiment.order, "order"),
        {"tune": "true"} if any(experiment.grids) else {},
        {f"sweep.{k}": ",".join(map(text, v)) for k, v in experiment.sweep.items()},
    ]
    worlds = [list(part.agents.values()) for part in experiment.parts]
    plain = labels_of([""] * len(agents), worlds, swept_names(experiment.sweep))
    for key_of, label, usual in zip(keys[1:], experiment.agents, plain, strict=True):
        parts.append({key_of("label"): label} if label != usual else {})
    fixed, follows, points = spelled(experiment)
    for key_of, values, names in zip(keys, fixed, follows, strict=True):
        parts.append(spelled_query(values, values.keys() - names, key_of))
    for point, settings in points.items():
        for key_of, values in zip(keys, settings, strict=True):
            parts.append({key_of(k) + point_key(point): text(v) for k, v in values.items()})
    for number, part in enumerate(experiment.more, 2):
        parts += _elsewhere(part, agents, f"w{number}.")
    return joined(*parts)


def point_key(point: Sequence[Any]) -> str:
    """What ends the key of a value at one point."""
    return AT + ",".join(map(text, point))


def _elsewhere(part: Experiment, first: Sequence[AgentSpec], prefix: str) -> Iterator[Query]:
    """On a further world, what an agent has from the first one counts as following."""
    yield {f"{prefix}env": part.env.name}
    yield spelled_query(part.env.values(), part.env.given, lambda name: prefix + env_key(name))
    for number, (agent, there) in enumerate(zip(first, part.agents.values(), strict=True), 1):
        values, brought = there.values(), agent.given_values()
        own = [
            k for k, v in values.items() if (brought[k] != v if k in brought else k in there.given)
        ]
        yield spelled_query(values, own, f"{prefix}{number}.{{}}".format)
