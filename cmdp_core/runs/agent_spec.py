"""An agent with its oracle and every parameter of both, as one flat set of names."""

from collections.abc import Mapping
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
from cmdp_core.runs.env_spec import EnvSpec, check_names

PRESETS = ("Tuned", "Paper", "No bonus")
PRESET_NAMES = (*BONUSES, "ridge", "coverage")  # the settings that they decide
# The keywords of `run`, and the keys beside an agent's settings in a config.
_TAKEN = {"env", "agent", "episodes", "seed", "order", "gap", "split", "model_error"}
_TAKEN |= {"name", "label", "tune"}


def _oracle_names(agent: type[Agent], oracle: type[Oracle]) -> dict[str, str]:
    """Map flat names to the oracle's own. A name that the agent has too gets a prefix."""
    check_names(oracle, {"oracle", "growth", *_TAKEN})
    own = agent.Params.specs()
    return {f"oracle_{name}" if name in own else name: name for name in oracle.Params.specs()}


def usual_oracle(agent: type[Agent], env: EnvSpec) -> str:
    """Return the function class that an agent takes in a world unless another is chosen."""
    return "finite" if agent.needs_list else env.default_oracle


@dataclass(frozen=True)
class AgentSpec:
    """An agent whose parameters are all resolved. `given` holds those that were chosen."""

    kind: type[Agent]
    params: Params
    oracle: OracleSpec | None = None
    given: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, agent: object, env: EnvSpec, chosen: Mapping[str, Any] | None = None
    ) -> "AgentSpec":
        """Resolve the agent's half of a `RunConfig`.

        The function class comes first, then its parameters, and last the agent's own, whose
        defaults depend on the sizes of the world and of that class.

        Args:
            agent: A name or a subclass of `Agent`.
            env: The world that it will learn in.
            chosen: Parameters of the agent and its oracle by name, and `oracle` itself.
        """
        kind, values = agent_class(agent), dict(chosen or {})
        check_names(kind, _TAKEN)
        spec = cls(kind, kind.Params.parse({}, kind.name))
        if issubclass(kind, OracleAgent):
            oracle = oracle_class(values.pop("oracle", usual_oracle(kind, env)))
            spec = cls._with(replace(spec, oracle=OracleSpec.usual(oracle, env.size)), values)
        spec = cls._with(spec, cls._defaults_in(spec, env, values) | values)
        resolved = spec.arguments()
        return replace(spec, given={name: resolved[name] for name in chosen or ()})

    @property
    def name(self) -> str:
        """The agent's name in links and configs."""
        inherited = "" if self.kind.name in AGENTS else self.kind.name  # never a built-in's
        return str(vars(self.kind).get("name") or inherited or self.kind.__name__)

    @property
    def title(self) -> str:
        """The agent's name on screen."""
        return str(vars(self.kind).get("title") or self.name)

    @property
    def fitted(self) -> bool:
        """Whether the agent fits a class to the data, and does not pick among candidates."""
        return self.oracle is not None and self.oracle.fitted

    @property
    def plugin(self) -> bool:
        """Whether the agent or its oracle is a user's own."""
        return self.kind not in BUILT_IN_AGENTS or bool(self.oracle and self.oracle.plugin)

    @property
    def has_bonuses(self) -> bool:
        """Whether the agent has the two multipliers, and so the presets."""
        return all(name in self.kind.Params.specs() for name in BONUSES)

    @property
    def key(self) -> tuple[Any, ...]:
        """A key that equal agents share."""
        return self.kind, self.oracle and self.oracle.kind, tuple(self.values().items())

    def oracle_specs(self) -> dict[str, Spec]:
        """Return the declarations of the oracle's parameters, and of `growth`."""
        if self.oracle is None:
            return {}
        kind = self.oracle.kind
        names, specs = _oracle_names(self.kind, kind), kind.Params.specs()
        found = {key: replace(specs[name], name=key) for key, name in names.items()}
        return found | {"growth": replace(GROWTH, default=kind.default_growth)}

    def specs(self) -> dict[str, Spec]:
        """Return the declarations of all parameters but `oracle`, which decides the others."""
        return self.kind.Params.specs() | self.oracle_specs()

    def values(self) -> dict[str, Any]:
        """Return every parameter with its value, and `oracle` by name."""
        if self.oracle is None:
            return self.params.as_dict()
        names, params = _oracle_names(self.kind, self.oracle.kind), self.oracle.params
        theirs = {key: getattr(params, name) for key, name in names.items()}
        oracle = {"oracle": self.oracle.name, **theirs, "growth": self.oracle.growth}
        return oracle | self.params.as_dict()

    def arguments(self) -> dict[str, Any]:
        """Return `values` with the oracle as its class, which need not be registered."""
        return self.values() | ({"oracle": self.oracle.kind} if self.oracle else {})

    def given_values(self) -> dict[str, Any]:
        """Return those of `values` that were chosen."""
        return {name: value for name, value in self.values().items() if name in self.given}

    def size_in(self, size: Size, episodes: int = 1) -> Size:
        """Return a world's sizes as this agent meets them, or refuse a world that it cannot use."""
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
        """Return how many numbers the agent stores, or refuse a world that is too large for it."""
        memory = self.kind.memory(self.size_in(size, episodes), self.params)
        reduce = "contexts, states, horizon or candidates"
        if self.fitted:
            reduce = "contexts, states, horizon or resolution, or raise growth"
        limits.require(f"The tables of {self.name}", memory, limits.STORED, reduce)
        return memory

    def tuned(self, env: EnvSpec) -> "AgentSpec":
        """Return the same agent and oracle, with the agent's own parameters at their defaults."""
        own = self.kind.Params.specs().keys() - set(self.kind.defaults_depend_on)
        return AgentSpec.of(self.kind, env, {k: v for k, v in self.given.items() if k not in own})

    def preset(self, name: str, env: EnvSpec) -> dict[str, float]:
        """Return the values that a preset chooses. The rest of `PRESET_NAMES` keep defaults."""
        if name not in PRESETS:
            raise unknown("preset", name, PRESETS)
        if name != "Paper":
            return dict.fromkeys(BONUSES if name == "No bonus" else (), 0.0)
        values = {key: 1.0 for key in PRESET_NAMES if key in self.kind.Params.specs()}
        if "coverage" in values:
            values["coverage"] = min(coverage(env.build()).constant or 1.0, 1e9)
        return values

    def with_preset(self, name: str, env: EnvSpec) -> "AgentSpec":
        """Return the same agent under a preset."""
        others = {k: v for k, v in self.given.items() if k not in PRESET_NAMES}
        return AgentSpec.of(self.kind, env, others | self.preset(name, env))

    def make(self, prior: Prior, episodes: int, seed: int) -> Agent:
        """Create the agent, as it is before its first episode."""
        if self.oracle is None:
            return self.kind(prior, self.params, episodes, seed)
        assert issubclass(self.kind, OracleAgent)
        return self.kind(prior, self.params, episodes, seed, self.oracle)

    def _defaults_in(self, env: EnvSpec, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """Return the defaults that depend on the world and on what else was chosen."""
        kind, oracle, tuned, own = self.kind, self.oracle, {}, self.kind.Params.specs()
        for_class: dict[str, Any] = {}  # what the world has tuned for a fitted class
        if oracle and oracle.fitted:
            assert issubclass(kind, OracleAgent)
            for base in reversed(kind.__mro__):  # a variant of an agent starts from its values
                for_class |= env.kind.tuned_fitted.get(vars(base).get("name", ""), {})
            rule = kind.fitted_defaults(self.size_in(env.size)) | for_class
            factor = rule.pop("bonus", 1)
            tuned = {
                k: rounded(v * factor) if k in BONUSES else v for k, v in rule.items() if k in own
            }
        for_world = {}
        if oracle is None or usual_oracle(kind, env) in (oracle.name, oracle.kind.family):
            for_world = dict(env.kind.tuned.get(kind.name, {}))
        tuned |= for_world
        if kind.defaults_depend_on:
            tuned = kind.adjusted_defaults(self.size_in(env.size), self.params, tuned)
        if "refine" in self.oracle_specs() and not env.built_in and "resolution" not in chosen:
            tuned["refine"] = True
        if "bonus_rule" in own and issubclass(kind, OracleAgent):
            # A list is sorted out in a few dozen episodes, for which the rule is far too large.
            fixed = not self.fitted or {"bonus", *BONUSES} & {*chosen, *for_class, *for_world}
            size = self.size_in(env.size)
            own_formula = kind.bonus_by_tries(size, self.params, 1000) is None
            tuned["bonus_rule"] = "fixed" if fixed or own_formula else "data"
            if chosen.get("bonus_rule", tuned["bonus_rule"]) == "data":
                tuned |= kind.defaults_under_rule(size)
        return tuned

    def _with(self, values: Mapping[str, Any]) -> "AgentSpec":
        """Return a copy with these values validated and set, and no other changed."""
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
    """Drop the settings that belong to another function class than the agent will have."""
    kind = agent_class(agent)
    if not issubclass(kind, OracleAgent):
        return dict(given)
    own = _oracle_names(kind, oracle_class(given.get("oracle", usual_oracle(kind, env))))
    others = {name for oracle in ORACLES.values() for name in _oracle_names(kind, oracle)}
    return {name: value for name, value in given.items() if name in own or name not in others}
