"""Reading a link never fails: each bad value gives a message, and its default is used."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any, TypeVar

from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.registry import agent_class
from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, not_known, shown
from cmdp_core.common.params import Spec
from cmdp_core.common.words import duration
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.table import Table
from cmdp_core.envs.registry import BUILT_IN_ENVIRONMENTS
from cmdp_core.experiments.config import SEEDS, Experiment, labelled, sweepable, together
from cmdp_core.experiments.formats import FORMAT, oracle_notice, read_format, upgraded
from cmdp_core.links.queries import agent_key, env_key, experiment_query, race_key, shared_key, text
from cmdp_core.runs.agent_spec import AgentSpec
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.specs import EPISODES, GAP, SEED, RunSpec

Value = TypeVar("Value")

DEFAULT_ENV, DEFAULT_AGENT = "riverswim", "uc3rl"  # of a link that has settings but names none
HOME = {"v": str(FORMAT), "env": "sailing"}  # what a page opens with if its link has no settings
_SINCE_FORMAT_2 = ("decoys", "current", "prize")  # in a link of format 1, a plug-in agent's own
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
    if run.seconds > limits.LIVE_SECONDS:
        raise InputError(
            f"This run would take {duration(run.seconds)}, past the app's limit of "
            f"{limits.LIVE_SECONDS // 60} minutes. Reduce episodes, contexts, states or horizon. "
            f"{OFFLINE}",
            "episodes",
        )
    contexts = size.contexts if isinstance(size.contexts, int) else 1
    tallied = 2 * min(contexts, run.episodes) * min(size.cells, 2048 * size.actions)
    limits.require("The heatmaps", tallied, limits.STORED, "contexts, states or horizon")


class Reader:
    """Reads one query, and collects what is wrong with it in `problems`."""

    def __init__(self, query: Mapping[str, str], table: Table | None = None) -> None:
        self.query, self.table = query, table
        self.problems: list[str] = []
        self._known: list[str] = ["v"]
        self._agents_own: tuple[str, ...] = ()
        self.notices: list[str] = []  # about what was implied
        self.version = self.attempt(lambda: read_format(query.get("v", 1), "link"), lambda: FORMAT)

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
        values = self.values({k: v for k, v in specs.items() if k not in self._agents_own}, env_key)
        return self.attempt(
            lambda: _buildable(EnvSpec.of(base.table or base.kind, values)), lambda: base
        )

    def agent(self, name: str, env: EnvSpec, key_of: Callable[[str], str]) -> AgentSpec:
        """An agent that can run in `env`."""

        def plain(name: str, values: Mapping[str, Any]) -> AgentSpec:
            agent = AgentSpec.of(name, env, upgraded(self.version, name, env, values))
            agent.check(env.size)
            return agent

        def read() -> AgentSpec:
            chosen, key = {}, key_of("oracle")
            if issubclass(agent_class(name), OracleAgent) and key in self.query:
                chosen = {"oracle": self.raw(key, "")}
                if not self.attempt(lambda: AgentSpec.of(name, env, chosen), lambda: None):
                    chosen = {}
            base = AgentSpec.of(name, env, upgraded(self.version, name, env, chosen))
            self._known += [key] * bool(base.oracle)
            if not chosen and not self.notices:
                self.notices += oracle_notice(env, [base], f"&{key}={{}} to the link")
            return plain(name, chosen | self.values(base.specs(), key_of))

        def other() -> AgentSpec:
            for fallback in (name, DEFAULT_AGENT, "greedy"):
                with suppress(InputError):
                    return plain(fallback, {})
            return plain("uniform", {})  # it keeps no tables, so it fits anywhere

        return self.attempt(read, other)

    def run(self, check: Callable[[RunSpec], None] = check_live) -> RunSpec:
        """The run. One that `check` refuses falls back on fewer episodes, then on the default."""
        env = self.env()
        name, own = self.raw("agent", DEFAULT_AGENT), self._agents_own
        agent = self.agent(name, env, lambda n: n if n in own else agent_key(n, env))
        # The app's own limit is lower, and has its own message.
        episodes = self.value(replace(EPISODES, high=None) if check is check_live else EPISODES)
        run = RunSpec(env, agent, episodes, self.value(SEED))
        default = EnvSpec.of(DEFAULT_ENV)
        last = RunSpec(default, AgentSpec.of(DEFAULT_AGENT, default), EPISODES.default, run.seed)
        for at, option in enumerate((run, replace(run, episodes=EPISODES.default))):
            try:
                check(option)
            except InputError as error:
                self.problems += [str(error)] * (at == 0)
            else:
                return option
        return last

    def race(self, check: Callable[[RunSpec], None] = check_live) -> list[RunSpec]:
        """The run and, if the link names one, a rival that meets the same contexts."""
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
        entries = [
            (self.raw(f"{n}.label", ""), self.agent(name, env, f"{n}.{{}}".format))
            for n, name in enumerate(names[:MOST_AGENTS], 1)
        ]
        if not self.attempt(lambda: labelled(entries), lambda: None):
            entries = [("", agent) for _, agent in entries]
        by_label = labelled(entries)
        settings = self.value(EPISODES), range(self.value(SEEDS))
        gap = self.value(GAP)
        keys = [key for key in self.query if key.startswith("sweep.") and sweeps]
        given = {key.removeprefix("sweep."): self.raw(key, "").split(",") for key in keys}

        def usual(env: EnvSpec, agents: Mapping[str, AgentSpec]) -> dict[str, list[str]]:
            fitting = [key for key in sweeps if key in sweepable(env, list(agents.values()))]
            return {key: sweeps[key].split(",") for key in fitting[:1]}

        def make(swept: Mapping[str, list[str]]) -> Experiment:
            if len(swept) > 2:
                raise InputError(f"The page sweeps two parameters, not {shown(list(swept))}.")
            swept = swept or usual(env, by_label)
            named = labelled(entries, swept)
            return Experiment(env, named, *settings, swept, gap)

        def fallback() -> Experiment:
            with suppress(InputError):
                return make({})
            base = EnvSpec.of(DEFAULT_ENV)
            plain = labelled([("", AgentSpec.of(name, base)) for name in agents.split(",")])
            return Experiment(base, plain, sweep=usual(base, plain))

        first = self.attempt(lambda: make(given), fallback)
        numbers = takewhile(lambda n: f"w{n}.env" in self.query, range(2, MOST_WORLDS + 1))
        more = [] if sweeps else [self._elsewhere(first, f"w{n}.") for n in numbers]
        if not (parts := list(filter(None, more))):
            return first
        labels = [""] * (1 + len(parts))
        return self.attempt(lambda: together([first, *parts], labels), lambda: first)

    def _elsewhere(self, first: Experiment, prefix: str) -> Experiment | None:
        """The same on another world. Unless the link says more, agents bring what was chosen."""
        own = {k.removeprefix(prefix): v for k, v in self.query.items() if k.startswith(prefix)}
        self._known += [prefix + key for key in own]
        query = {key: value for key, value in experiment_query(first).items() if shared_key(key)}
        for number, agent in enumerate(first.agents.values(), 1):
            if not any(key.startswith(f"{number}.") for key in own):
                query |= {f"{number}.{k}": text(v) for k, v in agent.chosen(first.env).items()}
        reader = Reader(query | own, self.table)
        found = reader.experiment("", {})
        self.problems += [f"On the world {shown(own['env'])}: {one}" for one in reader.finish()]
        return None if reader.problems else found


def _buildable(env: EnvSpec) -> EnvSpec:
    """Some faults, such as a class with no decoy to stand in for the truth, show only then."""
    env.size.check()
    env.build()
    return env
