"""Writing a run or an experiment as a query, with every parameter spelled out."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from urllib.parse import parse_qsl

from cmdp_core.experiments.config import Experiment, labelled
from cmdp_core.experiments.formats import FORMAT
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import RunSpec

Query = dict[str, str]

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


def env_query(env: EnvSpec) -> Query:
    """The link of an environment."""
    values = {env_key(name): text(value) for name, value in env.params.as_dict().items()}
    return {"v": str(FORMAT), "env": env.name} | values


def run_query(run: RunSpec) -> Query:
    """The link of a run."""
    values = run.agent.values()
    return (
        env_query(run.env)
        | {"agent": run.agent.name, "episodes": str(run.episodes), "seed": str(run.seed)}
        | {agent_key(name, run.env): text(value) for name, value in values.items()}
    )


def experiment_query(experiment: Experiment) -> Query:
    """The link of a comparison or sweep. Agent n's parameters are `n.name`, from 1.

    A second world repeats the keys of the world and the agents after `w2.`, and so on.
    """
    query = env_query(experiment.env) | {
        "episodes": str(experiment.episodes),
        "seeds": str(len(experiment.seeds)),
        "gap": text(experiment.gap),
        "agents": ",".join(agent.name for agent in experiment.agents.values()),
    }
    plain = list(labelled([("", agent) for agent in experiment.agents.values()], experiment.sweep))
    for number, (label, agent) in enumerate(experiment.agents.items(), 1):
        query |= {f"{number}.{name}": text(v) for name, v in agent.values().items()}
        if label != plain[number - 1]:
            query[f"{number}.label"] = label
    for number, part in enumerate(experiment.more, 2):
        own = experiment_query(part).items()
        query |= {f"w{number}.{key}": value for key, value in own if not shared_key(key)}
    return query | {f"sweep.{k}": ",".join(map(text, v)) for k, v in experiment.sweep.items()}


def shared_key(key: str) -> bool:
    """Whether a key of an experiment's link is the same for all its worlds."""
    return key in ("v", "episodes", "seeds", "gap", "agents") or key.endswith(".label")


def following(env: EnvSpec, agents: Iterable[tuple[AgentSpec, Callable[[str], str]]]) -> set[str]:
    """The keys that hold a default which depends on other settings, and should follow them.

    Each agent comes with the key of each of its parameters.
    """
    others = {name: value for name, value in env.params.as_dict().items() if name != "horizon"}
    usual = EnvSpec.of(env.table or env.kind, others).params.horizon
    keys = {"horizon"} if usual == env.params.horizon else set()
    for agent, key_of in agents:
        keys |= set(map(key_of, agent.values().keys() - agent.chosen(env).keys()))
    return keys


def run_following(run: RunSpec) -> set[str]:
    """`following` in the link of a run."""
    return following(run.env, [(run.agent, lambda name: agent_key(name, run.env))])


def experiment_following(experiment: Experiment) -> set[str]:
    """`following` in the link of an experiment."""
    agents = enumerate(experiment.agents.values(), 1)
    keys = following(experiment.env, [(agent, f"{n}.{{}}".format) for n, agent in agents])
    return keys | {key for key in experiment_query(experiment) if re.match(r"w\d+\.\d", key)}


def race_query(runs: Sequence[RunSpec]) -> Query:
    """The link of a run and any rival, whose parameters are `race.name`."""
    query = run_query(runs[0])
    for rival in runs[1:]:
        query["race"] = rival.agent.name
        query |= {race_key(name): text(value) for name, value in rival.agent.values().items()}
    return query


def race_following(runs: Sequence[RunSpec]) -> set[str]:
    """`following` in that link."""
    return run_following(runs[0]) | following(runs[0].env, [(r.agent, race_key) for r in runs[1:]])


def race_key(name: str) -> str:
    """The key of a rival's parameter."""
    return f"race.{name}"
