"""A comparison or a sweep as the query of a link.

The settings of agent n, counted from 1, are `n.name`. A further world repeats the keys of the world
and of the agents after `w2.`, `w3.` and so on. What a page does by default stays out of its link.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, shown
from cmdp_core.experiments.config import (
    BOTH_BONUSES,
    SEEDS,
    Experiment,
    sweepable,
    swept_names,
    together,
)
from cmdp_core.experiments.grids import TUNING_SEEDS, checked_grid
from cmdp_core.experiments.labels import labels_of
from cmdp_core.links.queries import (
    DEFAULT_ENV,
    KeyOf,
    Query,
    agent_query,
    env_key,
    env_query,
    order_query,
    settings_query,
    text,
    without_defaults,
)
from cmdp_core.links.reader import OFFLINE, Reader
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import EPISODES, GAP

MOST_AGENTS, MOST_WORLDS = 24, 12
_TOO_MANY_TO_TUNE = (
    f"Tuning picks each setting on the seeds {TUNING_SEEDS[0]} to {TUNING_SEEDS[-1]}, and results "
    "on those would flatter it. {seeds:,} seeds, counted from 0, would include some of them: take "
    f"at most {TUNING_SEEDS[0]}, or switch tuning off."
)
Sweep = Mapping[str, Sequence[Any]]


def agent_keys(count: int) -> list[KeyOf]:
    """Return, for each of so many agents, how its parameters' names become keys."""
    return [f"{number}.{{}}".format for number in range(1, count + 1)]


@dataclass(frozen=True)
class ExperimentPage:
    """The defaults of a page that runs experiments, with which it reads and writes its links.

    It sweeps the first of `sweeps` that its agents have. A page with none allows no sweep.
    """

    agents: str
    seeds: int
    sweeps: Sweep = field(default_factory=dict)

    def read(self, reader: Reader) -> Experiment:
        """Return the experiment in a link. What is wrong with it goes to `reader.problems`."""
        env, names = reader.env(), reader.raw("agents", self.agents).split(",")
        if len(names) > MOST_AGENTS:
            reader.problems.append(f"agents lists {len(names)}; the app takes {MOST_AGENTS}.")
        keys = agent_keys(min(len(names), MOST_AGENTS))
        agents = [reader.agent(name, env, key) for name, key in zip(names, keys, strict=False)]
        labels = [reader.raw(key_of("label"), "") for key_of in keys]
        if not reader.attempt(lambda: labels_of(labels, [agents]), lambda: None):
            labels = [""] * len(agents)
        first = self._on_first_world(reader, env, agents, labels)
        return first if self.sweeps else _on_all_worlds(reader, first, labels)

    def query(self, experiment: Experiment) -> Query:
        """Return the link of an experiment."""
        agents, keys = list(experiment.agents.values()), agent_keys(len(experiment.agents))
        own = {
            "agents": ",".join(agent.name for agent in agents),
            "episodes": experiment.episodes,
            "seeds": len(experiment.seeds),
            "gap": experiment.gap,
            "tune": any(experiment.grids),
        }
        defaults = {"agents": self.agents, "episodes": EPISODES.default, "seeds": self.seeds}
        query = env_query(experiment.env) | order_query(experiment.order)
        query |= without_defaults(own, defaults | {"gap": False, "tune": False})
        if experiment.sweep != self._usual_sweep(experiment.env, agents):
            query |= {f"sweep.{k}": ",".join(map(text, v)) for k, v in experiment.sweep.items()}
        worlds = [list(part.agents.values()) for part in experiment.parts]
        usual = labels_of(
            [""] * len(agents), worlds, swept_names(experiment.sweep), experiment.grids
        )
        for key_of, (label, agent), plain in zip(
            keys, experiment.agents.items(), usual, strict=True
        ):
            query |= agent_query(agent, key_of) | (
                {key_of("label"): label} if label != plain else {}
            )
        for number, part in enumerate(experiment.more, 2):
            query |= {f"w{number}.{k}": v for k, v in _further_query(part, agents).items()}
        return query

    def _usual_sweep(self, env: EnvSpec, agents: Sequence[AgentSpec]) -> Sweep:
        key = next((key for key in self.sweeps if key in sweepable(env, agents)), None)
        return {key: self.sweeps[key]} if key else {}

    def _on_first_world(
        self, reader: Reader, env: EnvSpec, agents: Sequence[AgentSpec], labels: Sequence[str]
    ) -> Experiment:
        """Read the rest of the link. A faulty sweep gives way to the page's own, then all does."""
        episodes, seeds = reader.value(EPISODES), reader.value(replace(SEEDS, default=self.seeds))
        gap, order = reader.value(GAP), reader.order(env)
        tuned = reader.value(replace(GAP, name="tune"))
        keys = [key for key in reader.query if key.startswith("sweep.") and self.sweeps]
        chosen = {key.removeprefix("sweep."): reader.raw(key, "").split(",") for key in keys}

        def make(sweep: Sweep, tuned: bool) -> Experiment:
            if len(sweep) > 2:
                raise InputError(f"The page sweeps two parameters, not {shown(list(sweep))}.")
            sweep = sweep or self._usual_sweep(env, agents)
            if (runs := math.prod(map(len, sweep.values())) * len(agents)) > limits.PAGE_RUNS:
                raise InputError(f"This sweep has {runs:,} runs for each seed. {OFFLINE}")
            grids = [checked_grid(True, agent) for agent in agents] if tuned else []
            if any(grids) and seeds > TUNING_SEEDS[0]:
                raise InputError(_TOO_MANY_TO_TUNE.format(seeds=seeds), "seeds")
            distinct = labels_of(labels, [agents], swept_names(sweep), grids)
            named = dict(zip(distinct, agents, strict=True))
            return Experiment(
                env, named, episodes, range(seeds), sweep, gap, split=True, order=order, grids=grids
            )

        def fallback() -> Experiment:
            with suppress(InputError):
                return make({}, tuned=False)
            return self.read(Reader({"env": DEFAULT_ENV}))

        return reader.attempt(lambda: make(chosen, tuned), fallback)


COMPARE = ExperimentPage("uc3rl,linear-i,linear-ii,greedy,optimistic-start", seeds=10)
SWEEP = ExperimentPage(
    "uc3rl",
    seeds=5,
    sweeps={
        BOTH_BONUSES: (0, 1e-6, 4e-6, 1.5e-5, 4e-5, 1e-4, 4e-4, 2e-3, 1e-2, 0.1, 1),
        "episodes": (250, 500, 1000, 2000),
    },
)


def _further_query(part: Experiment, first: Sequence[AgentSpec]) -> Query:
    """Return a further world's keys. Its agents bring their settings from the `first` world."""
    query = {"env": part.env.name} | settings_query(part.env.given, env_key)
    for key_of, agent, there in zip(
        agent_keys(len(first)), first, part.agents.values(), strict=True
    ):
        brought = agent.given_values()
        if brought.get("dynamics_bonus") == 1:  # the paper's C is each world's own, even if equal
            brought.pop("coverage", None)
        own = {k: v for k, v in there.given_values().items() if brought.get(k) != v}
        query |= settings_query(own, key_of)
    return query


def _on_all_worlds(reader: Reader, first: Experiment, labels: Sequence[str]) -> Experiment:
    """Add the link's further worlds to the experiment on its first."""
    numbers = takewhile(lambda n: f"w{n}.env" in reader.query, range(2, MOST_WORLDS + 1))
    named = [first, *filter(None, (_on_further_world(reader, first, f"w{n}.") for n in numbers))]
    distinct: dict[Any, Experiment] = {}  # a world that comes twice would give equal columns
    for part in named:
        distinct.setdefault((part.env.key, *(one.key for one in part.agents.values())), part)
    parts = list(distinct.values())
    if len(parts) < len(named):
        reader.notices.append("A world that this link names twice is shown once.")
    if len(parts) == 1:
        return first

    def joined() -> Experiment:
        worlds = [list(part.agents.values()) for part in parts]
        own = labels if len(labels) == len(first.agents) else [""] * len(first.agents)
        return together(parts, [""] * len(parts), labels_of(own, worlds, grids=first.grids))

    return reader.attempt(joined, lambda: first)


def _on_further_world(reader: Reader, first: Experiment, prefix: str) -> Experiment | None:
    """Return the experiment on the world whose keys have this prefix, unless they have a fault."""
    keys = [key for key in reader.query if key.startswith(prefix)]
    own = Reader({key.removeprefix(prefix): reader.raw(key, "") for key in keys}, reader.table)
    env, pairs = own.env(), zip(agent_keys(len(first.agents)), first.agents.items(), strict=True)
    agents = {label: own.agent(one.name, env, key_of, one.given) for key_of, (label, one) in pairs}
    found = own.attempt(lambda: replace(first, env=env, agents=agents), lambda: None)
    reader.problems += [f"On the world {shown(own.query['env'])}: {one}" for one in own.finish()]
    return None if own.problems else found
