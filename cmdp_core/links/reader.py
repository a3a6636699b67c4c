"""Reading a link never fails: each bad value gives a message, and its default is used."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from cmdp_core import migrate
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.registry import agent_class
from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, not_known, shown
from cmdp_core.common.params import Spec
from cmdp_core.common.version import FORMAT
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.table import Table
from cmdp_core.links.queries import DEFAULT_AGENT, DEFAULT_ENV, KeyOf, agent_key, env_key, race_key
from cmdp_core.runs.agent_spec import AgentSpec, applicable
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.order import RANDOM, Order, check_order
from cmdp_core.runs.specs import EPISODES, SEED, RunConfig, RunSpec, resolve

Value = TypeVar("Value")

HOME = {"v": str(FORMAT), "env": "sailing"}  # what a page opens with if its link has no settings
OFFLINE = "Longer work runs offline: cmdp-lab run config.toml --out results."
_BUILT_AT_ONCE = 1_000_000  # numbers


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
        self.table = table  # the visitor's upload, which `env=table` stands for
        self.problems: list[str] = []
        self.notices: list[str] = []  # about what is no fault
        self._known = ["v"]
        self.query = self.attempt(lambda: migrate.link(query), lambda: dict(query))

    def attempt(self, read: Callable[[], Value], fallback: Callable[[], Value]) -> Value:
        """Return what `read` gives or, with a note of its error, what `fallback` gives."""
        try:
            return read()
        except InputError as error:
            self.problems.append(str(error))
            return fallback()

    def raw(self, key: str, default: str) -> str:
        """Return the text under a key, which then counts as read."""
        self._known.append(key)
        return self.query.get(key, default)

    def value(self, spec: Spec) -> Any:
        """Read one parameter, or take its default."""
        return self.values({spec.name: spec}, str).get(spec.name, spec.default)

    def values(self, specs: Mapping[str, Spec], key_of: KeyOf) -> dict[str, Any]:
        """Return those of the parameters for which the query has a valid value."""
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
        """Return all problems, now with the keys that nothing has read."""
        strange = [key for key in self.query if key not in self._known]
        self.problems += [not_known("link parameter", key, self._known) for key in strange[:3]]
        return self.problems

    def env(self, default: str = DEFAULT_ENV) -> EnvSpec:
        """Read the world."""
        name = self.raw("env", default)

        def plain() -> EnvSpec:
            if name == TableEnv.name and self.table is None:
                self._known += map(env_key, TableEnv.Params.specs())
                raise InputError(
                    "env = 'table' means an uploaded table, which a link cannot carry. "
                    "Upload it on the Environments page."
                )
            return _buildable(EnvSpec.of(self.table if name == TableEnv.name else name))

        base = self.attempt(plain, lambda: EnvSpec.of(default))
        chosen = self.values(base.kind.Params.specs(), env_key)
        return self.attempt(lambda: _buildable(base.changed(chosen)), lambda: base)

    def agent(
        self, name: str, env: EnvSpec, key_of: KeyOf, brought: Mapping[str, Any] | None = None
    ) -> AgentSpec:
        """Read an agent that can run in `env`, with any settings `brought` from another world."""

        def checked(name: str, chosen: Mapping[str, Any]) -> AgentSpec:
            agent = AgentSpec.of(name, env, chosen)
            agent.check(env.size)
            return agent

        def read() -> AgentSpec:
            chosen = dict(brought or {})
            if issubclass(agent_class(name), OracleAgent):
                oracle = {"oracle": self.raw(key_of("oracle"), "")}
                if key_of("oracle") in self.query and self.attempt(
                    lambda: AgentSpec.of(name, env, oracle), lambda: None
                ):
                    chosen |= oracle
            chosen = applicable(name, env, chosen)
            specs = AgentSpec.of(name, env, chosen).specs()
            return checked(name, chosen | self.values(specs, key_of))

        def other() -> AgentSpec:
            for fallback in (name, DEFAULT_AGENT, "greedy"):
                with suppress(InputError):
                    return checked(fallback, {})
            return checked("uniform", {})  # it keeps no tables, so it fits anywhere

        return self.attempt(read, other)

    def order(self, env: EnvSpec) -> Order:
        """Read the order of contexts."""
        written = self.raw("order", RANDOM)
        given: Any = written
        with suppress(ValueError):
            given = [
                int(one) if one.isdecimal() else list(map(float, one.split(":")))
                for one in written.split(",")
            ]
        return self.attempt(lambda: check_order(given, env.size), lambda: RANDOM)

    def run(self, check: Callable[[RunSpec], None] = check_live) -> RunSpec:
        """Read the run. If `check` refuses it, try fewer episodes, and then the default run."""
        env = self.env()
        agent = self.agent(self.raw("agent", DEFAULT_AGENT), env, partial(agent_key, env=env))
        # The app's own limit is lower, and has its own message.
        episodes = self.value(replace(EPISODES, high=None) if check is check_live else EPISODES)
        run = RunSpec(env, agent, episodes, self.value(SEED), self.order(env))
        try:
            check(run)
            return run
        except InputError as error:
            self.problems.append(str(error))
        with suppress(InputError):
            check(shorter := replace(run, episodes=EPISODES.default))
            return shorter
        return resolve(RunConfig(DEFAULT_ENV, DEFAULT_AGENT, seed=run.seed))

    def race(self, check: Callable[[RunSpec], None] = check_live) -> list[RunSpec]:
        """Read the run and, if the link names one, a rival with the same seed."""
        run, name = self.run(check), self.raw("race", "")
        if not name:
            return [run]
        rival = replace(run, agent=self.agent(name, run.env, race_key))

        def both() -> list[RunSpec]:
            check(rival)
            return [run, rival]

        return self.attempt(both, lambda: [run])


def _buildable(env: EnvSpec) -> EnvSpec:
    """Build a world, since some faults show only then, such as a class without a decoy.

    A large world is left to whoever will use it.
    """
    if env.size.check().stored <= _BUILT_AT_ONCE:
        env.build()
    return env
