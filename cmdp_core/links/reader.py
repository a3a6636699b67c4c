"""Reading a link never fails: each bad value gives a message, and its default is used."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any, TypeVar

from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.registry import agent_class
from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, not_known, shown
from cmdp_core.common.params import Spec
from cmdp_core.common.version import FORMAT
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.table import Table
from cmdp_core.envs.mixing import mixes
from cmdp_core.envs.registry import BUILT_IN_ENVIRONMENTS
from cmdp_core.experiments.config import SEEDS, Experiment, sweepable, swept_names, together
from cmdp_core.experiments.formats import oracle_notice, read_format, upgraded
from cmdp_core.experiments.grids import checked_grid
from cmdp_core.experiments.labels import labels_of
from cmdp_core.experiments.stored import held
from cmdp_core.links.queries import (
    AT,
    FOLLOWS,
    agent_key,
    env_key,
    experiment_keys,
    point_key,
    race_key,
)
from cmdp_core.runs.agent_spec import AgentSpec, applicable, has_parameter
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import RANDOM, Order, check_order
from cmdp_core.runs.specs import EPISODES, GAP, SEED, RunSpec

Value = TypeVar("Value")

DEFAULT_ENV, DEFAULT_AGENT = "riverswim", "uc3rl"  # of a link that has settings but names none
HOME = {"v": str(FORMAT), "env": "sailing"}  # what a page opens with if its link has no settings
_SINCE_FORMAT_2 = ("decoys", "current", "prize")  # in a link of format 1, a plug-in agent's own
_BUILT_AT_ONCE = 1_000_000  # numbers
MOST_AGENTS, MOST_WORLDS = 24, 12
OFFLINE = "Longer work runs offline: cmdp-lab run config.toml --out results."


def check_live(run: RunSpec) -> None:
    """Refuse a run that a shared server should not play."""
    size = run.env.size
    if run.episodes > limits.LIVE_EPISODES:
        raise InputError(
            f"episodes = {shown(run.episodes)} is past the app's limit of "
            f"{limits.LIVE_EPISODES:,}. {OFFLINE}",
            "episodes",
        )
    run.check()
    tallied = 2 * min(size.contexts or 1, run.episodes) * min(size.cells, 2048 * size.actions)
    limits.require("The heatmaps", tallied, limits.STORED, "contexts, states or horizon")


class Reader:
    """Reads one query, and collects what is wrong with it in `problems`."""

    def __init__(self, query: Mapping[str, str], table: Table | None = None) -> None:
        self.query, self.table = query, table
        self.problems: list[str] = []
        self._known: list[str] = ["v", FOLLOWS]
        self._agents_own: tuple[str, ...] = ()
        self.notices: list[str] = []  # about what was implied
        self.version = self.attempt(lambda: read_format(query.get("v", 1), "link"), lambda: FORMAT)

    def follows(self, names: Iterable[str], key_of: Callable[[str], str]) -> list[str]:
        """Those that may follow the world. Before format 3, a link did not say which."""
        keys = self.query.get(FOLLOWS, "").split(",")
        return [name for name in names if self.version < 3 or key_of(name) in keys]

    def attempt(self, read: Callable[[], Value], fallback: Callable[[], Value]) -> Value:
        """What `read` gives or, with a note of its error, what `fallback` gives."""
        try:
            return read()
        except InputError as error:
            self.problems.append(str(error))
            return fallback()

    def raw(self, key: str, default: str) -> str:
        """The text of a key."""
        self._known.append(key)
        return self.query.get(key, default)

    def value(self, spec: Spec) -> Any:
        """A single parameter."""
        return self.values({spec.name: spec}, str).get(spec.name, spec.default)

    def values(self, specs: Mapping[str, Spec], key_of: Callable[[str], str]) -> dict[str, Any]:
        """Those of the parameters that the query gives validly."""
        found = {}
        for name, spec in specs.items():
            key = key_of(name)
            self._known.append(key)
            if key in self.query:
                try:
                    found[name] = replace(spec, name=key).check(self.query[key])
                except InputError as error:
                    self.problems.append(str(error))
        return found

    def finish(self) -> list[str]:
        """All problems, with the keys that nothing read."""
        strange = [key for key in self.query if key not in self._known]
        self.problems += [not_known("link parameter", key, self._known) for key in strange[:3]]
        return self.problems

    def env(self, default: str = DEFAULT_ENV) -> EnvSpec:
        """The environment."""
        name = self.raw("env", default)

        def plain() -> EnvSpec:
            if name == TableEnv.name and self.table is None:
                raise InputError(
                    "env = 'table' means an uploaded table, which a link cannot carry. "
                    "Upload it on the Environments page."
                )
            return _buildable(EnvSpec.of(self.table if name == TableEnv.name else name))

        base = self.attempt(plain, lambda: EnvSpec.of(default))
        specs = base.kind.Params.specs()
        if self.query.get("v") == "1" and base.kind in BUILT_IN_ENVIRONMENTS:
            self._agents_own = _SINCE_FORMAT_2
        if self.version < 3 and mixes(base.params):
            with suppress(InputError):  # before format 3 no world had it, but a plug-in might
                agent, oracle = self.query.get("agent", DEFAULT_AGENT), self.query.get("oracle")
                self._agents_own += ("mixing",) if has_parameter("mixing", agent, oracle) else ()
        values = self.values({k: v for k, v in specs.items() if k not in self._agents_own}, env_key)
        env = self.attempt(
            lambda: _buildable(EnvSpec.of(base.table or base.kind, values)), lambda: base
        )
        return env.following(self.follows(values, env_key))

    def agent(
        self,
        name: str,
        env: EnvSpec,
        key_of: Callable[[str], str],
        brought: AgentSpec | None = None,
    ) -> AgentSpec:
        """An agent that can run in `env`. It may have `brought` settings from another world."""

        def plain(name: str, values: Mapping[str, Any]) -> AgentSpec:
            agent = AgentSpec.of(name, env, upgraded(self.version, name, env, values))
            agent.check(env.size)
            return agent

        def read() -> AgentSpec:
            kept, key = dict(brought.given if brought else {}), key_of("oracle")
            chosen = {}
            if issubclass(agent_class(name), OracleAgent) and key in self.query:
                chosen = {"oracle": self.raw(key, "")}
                if not self.attempt(lambda: AgentSpec.of(name, env, chosen), lambda: None):
                    chosen = {}
            kept = applicable(name, env, kept | chosen) if brought else {}
            base = AgentSpec.of(name, env, upgraded(self.version, name, env, kept | chosen))
            self._known += [key] if base.oracle else []
            if not chosen and not brought and not self.notices:
                self.notices += oracle_notice(env, [base], f"&{key}={{}} to the link")
            agent = plain(name, kept | chosen | self.values(base.specs(), key_of))
            kept = applicable(name, env, brought.given) if brought else {}
            return agent.following(env, self.follows(agent.given, key_of), kept)

        def other() -> AgentSpec:
            for fallback in (name, DEFAULT_AGENT, "greedy"):
                with suppress(InputError):
                    return plain(fallback, {})
            return plain("uniform", {})  # it keeps no tables, so it fits anywhere

        return self.attempt(read, other)

    def order(self, env: EnvSpec, agent: AgentSpec | None = None) -> Order:
        """The order of contexts."""
        written = self.raw("order", RANDOM)
        given: Any = written
        with suppress(ValueError):
            given = [
                int(one) if one.isdecimal() else list(map(float, one.split(":")))
                for one in written.split(",")
            ]
        return self.attempt(lambda: check_order(given, env.size), lambda: RANDOM)

    def run(self, check: Callable[[RunSpec], None] = check_live) -> RunSpec:
        """The run. One that `check` refuses falls back on fewer episodes, then on the default."""
        env = self.env()
        name, own = self.raw("agent", DEFAULT_AGENT), self._agents_own
        agent = self.agent(name, env, lambda n: n if n in own else agent_key(n, env))
        # The app's own limit is lower, and has its own message.
        episodes = self.value(replace(EPISODES, high=None) if check is check_live else EPISODES)
        run = RunSpec(env, agent, episodes, self.value(SEED), self.order(env, agent))
        try:
            check(run)
            return run
        except InputError as error:
            self.problems.append(str(error))
        with suppress(InputError):
            check(shorter := replace(run, episodes=EPISODES.default))
            return shorter
        default = EnvSpec.of(DEFAULT_ENV)
        return RunSpec(default, AgentSpec.of(DEFAULT_AGENT, default), EPISODES.default, run.seed)

    def race(self, check: Callable[[RunSpec], None] = check_live) -> list[RunSpec]:
        """The run and, if the link names one, a rival with the same seed."""
        run, name = self.run(check), self.raw("race", "")
        if not name:
            return [run]
        rival = replace(run, agent=self.agent(name, run.env, race_key))

        def both() -> list[RunSpec]:
            check(rival)
            return [run, rival]

        return self.attempt(both, lambda: [run])

    def experiment(self, agents: str, sweeps: Mapping[str, str]) -> Experiment:
        """The experiment. The page's defaults are `agents`, and the first of `sweeps` that fits.

        A page without `sweeps` allows none.
        """
        env = self.env()
        names = self.raw("agents", agents).split(",")
        if len(names) > MOST_AGENTS:
            self.problems.append(f"agents lists {len(names)}; the app takes {MOST_AGENTS}.")
        keys = experiment_keys(min(len(names), MOST_AGENTS))
        chosen = [
            self.agent(name, env, key_of) for name, key_of in zip(names, keys[1:], strict=False)
        ]
        labels = [self.raw(key_of("label"), "") for key_of in keys[1:]]
        if not self.attempt(lambda: labels_of(labels, [chosen]), lambda: None):
            labels = [""] * len(chosen)
        settings = self.value(EPISODES), range(self.value(SEEDS))
        gap, order = self.value(GAP), self.order(env)
        tune = self.value(replace(GAP, name="tune"))
        grids = [checked_grid(True, agent) for agent in chosen] if tune else []
        named = [key for key in self.query if key.startswith("sweep.") and sweeps]
        given = {key.removeprefix("sweep."): self.raw(key, "").split(",") for key in named}

        def usual(env: EnvSpec, agents: Sequence[AgentSpec]) -> dict[str, list[str]]:
            fitting = [key for key in sweeps if key in sweepable(env, agents)]
            return {key: sweeps[key].split(",") for key in fitting[:1]}

        def make(swept: Mapping[str, list[str]]) -> Experiment:
            if len(swept) > 2:
                raise InputError(f"The page sweeps two parameters, not {shown(list(swept))}.")
            swept = swept or usual(env, chosen)
            if (runs := math.prod(map(len, swept.values())) * len(chosen)) > limits.PAGE_RUNS:
                raise InputError(f"This sweep has {runs:,} runs for each seed. {OFFLINE}")
            by_label = dict(
                zip(labels_of(labels, [chosen], swept_names(swept)), chosen, strict=True)
            )
            return self._as_written(
                Experiment(
                    env, by_label, *settings, swept, gap, split=True, order=order, grids=grids
                )
            )

        def fallback() -> Experiment:
            grids.clear()
            with suppress(InputError):
                return make({})
            base = EnvSpec.of(DEFAULT_ENV)
            plain = {name: AgentSpec.of(name, base) for name in agents.split(",")}
            return Experiment(base, plain, sweep=usual(base, list(plain.values())), split=True)

        self._known += [key for key in self.query if AT in key]
        first = self.attempt(lambda: make(given), fallback)
        numbers = takewhile(lambda n: f"w{n}.env" in self.query, range(2, MOST_WORLDS + 1))
        more = [] if sweeps else [self._elsewhere(first, f"w{n}.") for n in numbers]
        distinct: dict[Any, Experiment] = {}  # a world that comes twice would give equal columns
        for part in (first, *filter(None, more)):
            distinct.setdefault((part.env.key, *(one.key for one in part.agents.values())), part)
        if len(distinct) <= len(list(filter(None, more))):
            self.notices.append("A world that this link names twice is shown once.")
        if not (parts := list(distinct.values()))[1:]:
            return first

        def on_all() -> Experiment:
            worlds = [list(part.agents.values()) for part in parts]
            own = labels if len(labels) == len(first.agents) else [""] * len(first.agents)
            return together(parts, [""] * len(parts), labels_of(own, worlds))

        return self.attempt(on_all, lambda: first)

    def _as_written(self, experiment: Experiment) -> Experiment:
        """With the values that the link has for all points of its sweep, and for single ones."""
        keys, pinned = experiment_keys(len(experiment.agents)), {}
        specs: list[Any] = [experiment.env, *experiment.agents.values()]
        pairs = list(zip(keys, specs, strict=True))
        for point in experiment.points(experiment.leading_keys):
            end = point_key(at := tuple(point.values()))
            stored = {k.removesuffix(end): v for k, v in self.query.items() if k.endswith(end)}
            if stored:
                of_env = {k: stored[env_key(k)] for k in specs[0].values() if env_key(k) in stored}
                pinned[at] = [of_env] + [
                    {
                        k.removeprefix(key_of("")): v
                        for k, v in stored.items()
                        if k.startswith(key_of(""))
                    }
                    for key_of in keys[1:]
                ]
        written = [
            [name for name in spec.values() if self.version < 3 or key_of(name) in self.query]
            for key_of, spec in pairs
        ]
        why = "Hand a setting back to let it follow."
        experiment = held(
            replace(experiment, pinned=pinned) if pinned else experiment, written, why
        )
        self.notices += experiment.notices
        return experiment

    def _elsewhere(self, first: Experiment, prefix: str) -> Experiment | None:
        """The same on another world. Unless the link says more, agents bring what was given."""
        own = {k.removeprefix(prefix): v for k, v in self.query.items() if k.startswith(prefix)}
        self._known += [prefix + key for key in own]
        follows = [k for k in self.query.get(FOLLOWS, "").split(",") if k.startswith(prefix)]
        shared = {
            "v": str(max(self.version, 2)),
            FOLLOWS: ",".join(k[len(prefix) :] for k in follows),
        }
        reader = Reader(own | shared, self.table)
        env, agents = reader.env(), {}
        for number, (label, agent) in enumerate(first.agents.items(), 1):
            afresh = self.version < 3 and any(key.startswith(f"{number}.") for key in own)
            key_of = f"{number}.{{}}".format
            agents[label] = reader.agent(agent.name, env, key_of, None if afresh else agent)
        found = reader.attempt(lambda: replace(first, env=env, agents=agents), lambda: None)
        self.problems += [f"On the world {shown(own['env'])}: {one}" for one in reader.finish()]
        return None if reader.problems else found


def _buildable(env: EnvSpec) -> EnvSpec:
    """Some faults, such as a class with no decoy to stand in for the truth, show only then.

    A large world is left to whoever will use it.
    """
    if env.size.check().stored <= _BUILT_AT_ONCE:
        env.build()
    return env
