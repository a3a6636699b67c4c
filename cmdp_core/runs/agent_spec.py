"""An agent with its oracle and every parameter of both, as one flat set of names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from cmdp_core.agents.base import Agent
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.options import BONUSES, rounded
from cmdp_core.agents.registry import AGENTS, BUILT_IN_AGENTS, agent_class
from cmdp_core.common import limits
from cmdp_core.common.errors import InputError, unknown
from cmdp_core.common.params import Params, Spec
from cmdp_core.envs.assumptions import coverage
from cmdp_core.envs.features import basis_blocks
from cmdp_core.envs.prior import NO_LIST, Prior
from cmdp_core.envs.size import Size
from cmdp_core.oracles.base import Oracle
from cmdp_core.oracles.epochs import GROWTH, epoch_count
from cmdp_core.oracles.registry import BUILT_IN_ORACLES, oracle_class
from cmdp_core.oracles.spec import OracleSpec
from cmdp_core.runs.env_spec import EnvSpec, check_names

PRESETS = ("Tuned", "Paper", "No bonus")
_TAKEN = {"env", "agent", "episodes", "seed", "gap", "name", "label"}


def _oracle_names(agent: type[Agent], oracle: type[Oracle]) -> dict[str, str]:
    """The oracle's own name for each of its parameters. One that the agent has gets a prefix."""
    check_names(oracle, {"oracle", "growth", "model_error", *_TAKEN})
    own = agent.Params.specs()
    return {f"oracle_{name}" if name in own else name: name for name in oracle.Params.specs()}


@dataclass(frozen=True)
class AgentSpec:
    """An agent with its parameters and, if it uses one, its oracle."""

    kind: type[Agent]
    params: Params
    oracle: OracleSpec | None = None

    @classmethod
    def of(
        cls, agent: object, env: EnvSpec, values: Mapping[str, Any] | None = None
    ) -> "AgentSpec":
        """From a name or class. What `values` leave out takes the value tuned for `env`."""
        kind, values = agent_class(agent), dict(values or {})
        check_names(kind, _TAKEN)
        spec, tuned = (
            cls(kind, kind.Params.parse({}, kind.name)),
            dict(env.kind.tuned.get(kind.name, {})),
        )
        if issubclass(kind, OracleAgent):
            usual = "finite" if kind.needs_list else env.default_oracle
            oracle = oracle_class(values.pop("oracle", usual))
            own = oracle in BUILT_IN_ORACLES and "resolution" in oracle.Params.model_fields
            params = oracle.Params(**{"resolution": env.size.resolution} if own else {})
            spec = replace(spec, oracle=OracleSpec(oracle, params, oracle.default_growth))
            spec = spec.changed(values)
            tuned = tuned if oracle.name == usual else {}
            if spec.fitted:
                rule = kind.fitted_defaults(spec.size_in(env.size))
                for base in reversed(kind.__mro__):  # a variant of an agent starts from its values
                    rule |= env.kind.tuned_fitted.get(vars(base).get("name", ""), {})
                factor = rule.pop("bonus", 1)
                tuned = {
                    k: rounded(v * factor) if k in BONUSES else v
                    for k, v in rule.items()
                    if k in kind.Params.model_fields
                } | tuned
        return spec.changed(tuned | values)

    @property
    def name(self) -> str:
        """Its name in links and configs."""
        own: str = vars(self.kind).get("name", "")
        inherited = self.kind.name * (self.kind.name not in AGENTS)  # never a built-in's
        return own or inherited or self.kind.__name__

    @property
    def title(self) -> str:
        """Its name on screen."""
        return str(vars(self.kind).get("title") or self.name)

    @property
    def fitted(self) -> bool:
        """Whether it fits a class to the data, and so has no use for a list."""
        return self.oracle is not None and self.oracle.fitted

    @property
    def has_bonuses(self) -> bool:
        """Whether it has the two multipliers, and so the presets."""
        return all(name in self.kind.Params.model_fields for name in BONUSES)

    @property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal agents."""
        return self.kind, self.oracle and self.oracle.kind, tuple(self.values().items())

    def oracle_specs(self) -> dict[str, Spec]:
        """The parameters that come with its oracle."""
        if self.oracle is None:
            return {}
        kind = self.oracle.kind
        names, specs = _oracle_names(self.kind, kind), kind.Params.specs()
        found = {key: replace(specs[name], name=key) for key, name in names.items()}
        return found | {"growth": replace(GROWTH, default=kind.default_growth)}

    def specs(self) -> dict[str, Spec]:
        """All its parameters but `oracle`, which decides what the others are."""
        return self.kind.Params.specs() | self.oracle_specs()

    def values(self) -> dict[str, Any]:
        """Every parameter with its value, and `oracle` by name."""
        if self.oracle is None:
            return self.params.as_dict()
        names, params = _oracle_names(self.kind, self.oracle.kind), self.oracle.params
        theirs = {key: getattr(params, name) for key, name in names.items()}
        oracle = {"oracle": self.oracle.name, **theirs, "growth": self.oracle.growth}
        return oracle | self.params.as_dict()

    def arguments(self) -> dict[str, Any]:
        """`values` with the oracle as its class, which need not be registered."""
        return self.values() | ({"oracle": self.oracle.kind} if self.oracle else {})

    def changed(self, values: Mapping[str, Any]) -> "AgentSpec":
        """The same with other values for some of its `specs`."""
        specs, values, oracle = self.specs(), dict(values), self.oracle
        for name in values:
            if name not in specs:
                error = unknown(f"{self.name} parameter", name, specs, field=str(name))
                if name in ("oracle", "growth"):
                    error = InputError(f"{self.name} uses no oracle, so it takes no {name}.", name)
                elif oracle:
                    error = InputError(
                        f"{error} Those are with oracle = {oracle.name!r}.", error.field
                    )
                raise error
        if oracle:
            names = _oracle_names(self.kind, oracle.kind)
            theirs = {name: values.pop(key) for key, name in names.items() if key in values}
            params = oracle.kind.Params.parse(oracle.params.as_dict() | theirs, oracle.name)
            oracle = OracleSpec(
                oracle.kind, params, GROWTH.check(values.pop("growth", oracle.growth))
            )
        params = self.kind.Params.parse(self.params.as_dict() | values, self.name)
        return AgentSpec(self.kind, params, oracle)

    def size_in(self, size: Size, episodes: int = 1) -> Size:
        """A world's size as this learner meets it. Refuses one that lacks what it needs."""
        kind, model, oracle = self.kind, self.kind.linear_model, self.oracle
        if model is not None and model not in size.blocks:
            works = ", ".join(["uc3rl", *size.blocks])
            raise InputError(
                f"agent = {self.name!r} needs the features of {model}, which this environment does "
                f"not have. Of the three algorithms it allows: {works}.",
                "agent",
            )
        if kind.needs_list is True and not size.candidates:
            raise InputError(f"agent = {self.name!r} needs {NO_LIST}.", "agent")
        if oracle is None:
            return size
        assert issubclass(kind, OracleAgent)
        if (kind.needs_list is True and kind in BUILT_IN_AGENTS and oracle.fitted) or (
            kind.looks_inside and oracle.fitted and not oracle.kind.blends
        ):
            works = "'finite' or 'linear' or 'tabular'" if kind.looks_inside else "'finite'"
            raise InputError(
                f"agent = {self.name!r} looks inside its class, so it cannot work with oracle = "
                f"{oracle.name!r}. Give {works}.",
                "oracle",
            )
        oracle.check(size)
        blocks = dict(size.blocks)
        if size.basis_features and model == "linear-i":
            blocks[model] = basis_blocks(size.states * size.actions, oracle.basis(size))
        epochs = round(epoch_count(episodes, oracle.growth))
        return replace(
            size,
            blocks=blocks,
            candidates=0 if oracle.fitted else size.candidates,
            class_size=oracle.class_size(size),
            estimates=epochs * oracle.kind.memory(size, oracle.params),
        )

    def check(self, size: Size, episodes: int = 1) -> None:
        """Refuse an environment that lacks what it needs, or on which it needs too much memory."""
        memory = self.kind.memory(self.size_in(size, episodes), self.params)
        reduce = "contexts, states, horizon or candidates"
        if self.fitted:
            reduce = "contexts, states, horizon or resolution, or raise growth"
        limits.require(f"The tables of {self.name}", memory, limits.STORED, reduce)

    def tuned(self, env: EnvSpec) -> "AgentSpec":
        """The same agent and oracle, with the agent's own parameters at their defaults."""
        own = self.kind.Params.specs()
        return AgentSpec.of(
            self.kind, env, {k: v for k, v in self.arguments().items() if k not in own}
        )

    def chosen(self, env: EnvSpec) -> dict[str, Any]:
        """The values that are not defaults. Only these carry over to another world or class."""
        values = self.values()
        usual = self.tuned(env).params.as_dict()
        if self.oracle:
            plain = AgentSpec.of(self.kind, env, {"oracle": self.oracle.kind}).values()
            usual = (
                plain | usual | {"oracle": "finite" if self.kind.needs_list else env.default_oracle}
            )
        return {name: value for name, value in values.items() if value != usual[name]}

    def preset(self, name: str, env: EnvSpec) -> dict[str, float]:
        """The values that a preset sets."""
        if name not in PRESETS:
            raise unknown("preset", name, PRESETS)
        tuned = self.tuned(env).params.as_dict()
        values = {key: tuned[key] for key in (*BONUSES, "ridge", "coverage") if key in tuned}
        if name == "No bonus":
            return values | dict.fromkeys(BONUSES, 0.0)
        if name == "Paper":
            values = dict.fromkeys(values, 1.0)
            if "coverage" in values:
                values["coverage"] = min(coverage(env.build()).constant or 1.0, 1e9)
        return values

    def make(self, prior: Prior, episodes: int, seed: int) -> Agent:
        """The agent, before its first episode."""
        if self.oracle is None:
            return self.kind(prior, self.params, episodes, seed)
        assert issubclass(self.kind, OracleAgent)
        return self.kind(prior, self.params, episodes, seed, self.oracle)
