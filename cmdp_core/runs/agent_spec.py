"""An agent with its oracle and every parameter of both, as one flat set of names.

A setting is either given, or follows the world: `AgentSpec.of` is the one place that works out
what it then is.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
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
from cmdp_core.oracles.registry import ORACLES, oracle_class
from cmdp_core.oracles.spec import OracleSpec
from cmdp_core.runs.env_spec import EnvSpec, check_names, fewest_given

PRESETS = ("Tuned", "Paper", "No bonus")
PRESET_NAMES = (*BONUSES, "ridge", "coverage")  # the settings that they decide
_TAKEN = {"env", "agent", "episodes", "seed", "gap", "name", "label"}


def _oracle_names(agent: type[Agent], oracle: type[Oracle]) -> dict[str, str]:
    """The oracle's own name for each of its parameters. One that the agent has gets a prefix."""
    check_names(oracle, {"oracle", "growth", "model_error", *_TAKEN})
    own = agent.Params.specs()
    return {f"oracle_{name}" if name in own else name: name for name in oracle.Params.specs()}


def usual_oracle(agent: type[Agent], env: EnvSpec) -> str:
    """The class that an agent takes in a world unless it is given another."""
    return "finite" if agent.needs_list else env.default_oracle


@dataclass(frozen=True)
class AgentSpec:
    """An agent with its parameters and, if it uses one, its oracle."""

    kind: type[Agent]
    params: Params
    oracle: OracleSpec | None = None
    given: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, agent: object, env: EnvSpec, given: Mapping[str, Any] | None = None) -> "AgentSpec":
        """From a name or class. What is not `given` takes the value tuned for `env`."""
        kind, values = agent_class(agent), dict(given or {})
        check_names(kind, _TAKEN)
        spec, oracle = cls(kind, kind.Params.parse({}, kind.name)), None
        if issubclass(kind, OracleAgent):
            oracle = oracle_class(values.pop("oracle", usual_oracle(kind, env)))
            spec = replace(spec, oracle=OracleSpec.usual(oracle, env.size)).replaced(values)
        spec = spec.replaced(spec.tuning(env) | values)
        found = spec.arguments()
        return replace(spec, given={name: found[name] for name in given or ()})

    def on(self, env: EnvSpec, changes: Mapping[str, Any] | None = None) -> "AgentSpec":
        """In a world, with further settings given. Those of another class fall away."""
        return AgentSpec.of(
            self.kind, env, applicable(self.kind, env, {**self.given, **(changes or {})})
        )

    def following(
        self, env: EnvSpec, names: Collection[str], kept: Mapping[str, Any]
    ) -> "AgentSpec":
        """The same values, where those of `names` that `env` and `kept` imply are not given."""
        return fewest_given(
            lambda given: AgentSpec.of(self.kind, env, {**kept, **given}), self, names
        )

    @property
    def name(self) -> str:
        """Its name in links and configs."""
        inherited = "" if self.kind.name in AGENTS else self.kind.name  # never a built-in's
        return str(vars(self.kind).get("name") or inherited or self.kind.__name__)

    @property
    def title(self) -> str:
        """Its name on screen."""
        return str(vars(self.kind).get("title") or self.name)

    @property
    def fitted(self) -> bool:
        """Whether it fits a class to the data, and so has no use for a list."""
        return self.oracle is not None and self.oracle.fitted

    @property
    def plugin(self) -> bool:
        """Whether it or its oracle is a user's own."""
        return self.kind not in BUILT_IN_AGENTS or bool(self.oracle and self.oracle.plugin)

    @property
    def has_bonuses(self) -> bool:
        """Whether it has the two multipliers, and so the presets."""
        return all(name in self.kind.Params.specs() for name in BONUSES)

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

    def given_values(self) -> dict[str, Any]:
        """Those of `values` that were given."""
        return {name: value for name, value in self.values().items() if name in self.given}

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
        if kind.needs_repeats is True and size.contexts is None:
            raise InputError(
                f"agent = {self.name!r} keeps a table for each context, and continuous contexts "
                "never repeat.",
                "agent",
            )
        if oracle is None:
            return size
        assert issubclass(kind, OracleAgent)
        if not kind.works_with(oracle.kind):
            works = " or ".join(repr(name) for name, one in ORACLES.items() if kind.works_with(one))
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

    def check(self, size: Size, episodes: int = 1) -> int:
        """The numbers that it keeps. Refuses a world that lacks something, or is too large."""
        memory = self.kind.memory(self.size_in(size, episodes), self.params)
        reduce = "contexts, states, horizon or candidates"
        if self.fitted:
            reduce = "contexts, states, horizon or resolution, or raise growth"
        limits.require(f"The tables of {self.name}", memory, limits.STORED, reduce)
        return memory

    def tuned(self, env: EnvSpec) -> "AgentSpec":
        """The same agent and oracle, with the agent's own parameters following the world."""
        own = self.kind.Params.specs().keys() - set(self.kind.leads)
        return AgentSpec.of(self.kind, env, {k: v for k, v in self.given.items() if k not in own})

    def preset(self, name: str, env: EnvSpec) -> dict[str, float]:
        """What a preset gives. The others of `PRESET_NAMES` follow the world."""
        if name not in PRESETS:
            raise unknown("preset", name, PRESETS)
        if name != "Paper":
            return dict.fromkeys(BONUSES if name == "No bonus" else (), 0.0)
        values = {key: 1.0 for key in PRESET_NAMES if key in self.kind.Params.specs()}
        if "coverage" in values:
            values["coverage"] = min(coverage(env.build()).constant or 1.0, 1e9)
        return values

    def with_preset(self, name: str, env: EnvSpec) -> "AgentSpec":
        """The same under a preset."""
        others = {k: v for k, v in self.given.items() if k not in PRESET_NAMES}
        return AgentSpec.of(self.kind, env, others | self.preset(name, env))

    def make(self, prior: Prior, episodes: int, seed: int) -> Agent:
        """The agent, before its first episode."""
        if self.oracle is None:
            return self.kind(prior, self.params, episodes, seed)
        assert issubclass(self.kind, OracleAgent)
        return self.kind(prior, self.params, episodes, seed, self.oracle)

    def tuning(self, env: EnvSpec) -> dict[str, Any]:
        """A rule in the sizes for a fitted class, and then the world's own for its usual class."""
        kind, oracle, tuned = self.kind, self.oracle, {}
        if oracle and oracle.fitted:
            assert issubclass(kind, OracleAgent)
            rule = kind.fitted_defaults(self.size_in(env.size))
            for base in reversed(kind.__mro__):  # a variant of an agent starts from its values
                rule |= env.kind.tuned_fitted.get(vars(base).get("name", ""), {})
            factor = rule.pop("bonus", 1)
            own = {name: value for name, value in rule.items() if name in kind.Params.specs()}
            tuned = {k: rounded(v * factor) if k in BONUSES else v for k, v in own.items()}
        if oracle is None or usual_oracle(kind, env) in (oracle.name, oracle.kind.family):
            tuned |= env.kind.tuned.get(kind.name, {})
        return (
            kind.follow_world(self.size_in(env.size), self.params, tuned) if kind.leads else tuned
        )

    def replaced(self, values: Mapping[str, Any]) -> "AgentSpec":
        """A step of `of`: these values, with nothing following them."""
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


def applicable(agent: object, env: EnvSpec, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, less the settings of classes other than the one that the agent will have."""
    kind = agent_class(agent)
    if not issubclass(kind, OracleAgent):
        return dict(given)
    own = _oracle_names(kind, oracle_class(given.get("oracle", usual_oracle(kind, env))))
    others = {name for oracle in ORACLES.values() for name in _oracle_names(kind, oracle)}
    return {name: value for name, value in given.items() if name in own or name not in others}


def has_parameter(name: str, agent: object, oracle: object) -> bool:
    """Whether a plug-in has taken a name, which it then keeps."""
    kinds: list[Any] = [agent_class(agent)]
    kinds += (
        [oracle_class(oracle)] if oracle is not None and issubclass(kinds[0], OracleAgent) else []
    )
    return any(name in kind.Params.specs() for kind in kinds)
