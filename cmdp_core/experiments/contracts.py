"""The contracts of agents, oracles and environments, as checks that say what is wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cmdp_core.agents.base import Agent
from cmdp_core.agents.epsilon_greedy import EpsilonGreedy
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.registry import agent_class
from cmdp_core.agents.uc3rl import UC3RL
from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError, describe
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.environment import Environment
from cmdp_core.envs.registry import make_env
from cmdp_core.oracles.base import Estimate, Oracle
from cmdp_core.oracles.registry import oracle_class
from cmdp_core.runs.env_spec import EnvSpec
from cmdp_core.runs.full_run import play_out
from cmdp_core.runs.simulation import Simulation

_EPISODES, _MANY = 25, 120
_CONTEXTS = 8
_DRAWS = 1009  # a prime, so that no short cycle hides
_TOLERANCE = 1e-6


@contextmanager
def _reported(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except NotImplementedError as error:
        raise InputError(f"{what} must define plan(self, context, episode).") from error
    except Exception as error:
        raise InputError(f"{what}: {describe(error)}") from error


def _require(holds: Any, message: str) -> None:
    if not holds:
        raise InputError(message)


def check_agent(
    agent: str | type[Agent], env: Environment | None = None, **parameters: Any
) -> None:
    """Check that an agent gives valid policies, repeats its runs, and is not changed by a peek.

    Args:
        agent: A name or a subclass of `Agent`.
        env: The world to try it in. By default, a small random one.
        **parameters: The agent's settings.

    Raises:
        InputError: With what is wrong and how to mend it, if anything is.
    """
    kind = agent_class(agent)
    world = env or make_env("random", horizon=3, states=4, actions=2, contexts=3, candidates=4)
    name = kind.__name__

    def policies(before: Callable[[Simulation], Simulation], kind: type[Agent] = kind) -> Floats:
        sim, played = Simulation(world, kind, _EPISODES, 0, **parameters), []
        for _ in range(_EPISODES):
            sim = before(sim)
            played.append(sim.step().plan.policy)
        _require(
            not isinstance(sim.agent, OracleAgent) or sim.agent.episodes_fed == _EPISODES,
            f"{name}.update must call super().update(context, samples) once, or its estimate "
            "never learns.",
        )
        return np.array(played)

    def peeking(sim: Simulation) -> Simulation:
        for context in world.contexts[:_CONTEXTS]:
            sim.peek(context)
        return sim

    def copied(sim: Simulation) -> Simulation:
        checkpoint = sim.copy()
        sim.step()
        return checkpoint

    with _reported(name):
        plain = policies(lambda sim: sim)
        _require(
            np.array_equal(plain, policies(lambda sim: sim)),
            f"{name} plays two runs of one seed differently. Take randomness from "
            "self.rng(episode), and create its memory in setup(), not on the class.",
        )
        _require(
            np.array_equal(plain, policies(peeking)),
            f"{name}.plan changes the agent, so peek alters the run. Learn only in update(), and "
            "take randomness from self.rng(episode).",
        )
        _require(
            np.array_equal(plain, policies(copied)),
            f"A copy of {name} shares memory with the original. Keep all of it on self.",
        )
        if issubclass(kind, UC3RL) and kind.batched_bonus:
            one_by_one = type(name, (kind,), {"batched_bonus": False})
            _require(
                np.array_equal(plain, policies(lambda sim: sim, one_by_one)),
                f"{name} sets batched_bonus, but its bonus differs when the counts have a leading "
                "axis of contexts. Index them from the end, or leave batched_bonus out.",
            )


def check_oracle(
    oracle: str | type[Oracle], env: Environment | None = None, **parameters: Any
) -> None:
    """Check that an oracle gives valid models, repeats its fits, and leaves old estimates alone.

    Args:
        oracle: A name or a subclass of `Oracle`.
        env: The world to try it in. By default, a small river.
        **parameters: The oracle's settings.

    Raises:
        InputError: With what is wrong and how to mend it, if anything is.
    """
    kind = oracle_class(oracle)
    world = env or make_env("riverswim", horizon=3, states=3, contexts=3, candidates=4)
    name, contexts = kind.name or kind.__name__, world.contexts[:_CONTEXTS]

    def tables(estimate: Estimate) -> bytes:
        models = [estimate.mdp(context) for context in contexts]
        return b"".join(m.transitions.tobytes() + m.rewards.tobytes() for m in models)

    def estimates(copying: bool) -> list[bytes]:
        settings = {"oracle": kind, "epsilon": 1, "decay": 0, "growth": 1.5} | parameters
        sim, made = Simulation(world, EpsilonGreedy, _EPISODES, 0, **settings), []
        for _ in range(_EPISODES):
            assert isinstance(sim.agent, EpsilonGreedy)
            made.append((sim.agent.estimate, tables(sim.agent.estimate)))
            if copying:
                sim, original = sim.copy(), sim
                original.step()
            sim.step()
        _require(
            all(tables(estimate) == first for estimate, first in made),
            f"An estimate of the oracle {name!r} changes after fit has returned it. UC³RL replays "
            "old estimates, so give each its own arrays, and no randomness.",
        )
        assert isinstance(sim.agent, EpsilonGreedy)
        if sim.agent.oracle.unused_part(plenty=False):  # it may only need more samples
            sim = Simulation(world, EpsilonGreedy, _MANY, 0, **settings | {"growth": 10})
            play_out(sim)
            assert isinstance(sim.agent, EpsilonGreedy)
            said = sim.agent.oracle.unused_part(plenty=True)
            _require(not said, f"The oracle {name!r} fits nothing in {_MANY} episodes. {said}")
        return [first for _, first in made]

    with _reported(name):
        plain = estimates(copying=False)
        _require(
            plain == estimates(copying=False),
            f"The oracle {name!r} fits the same samples differently in two runs. Take randomness "
            "from self.rng(), and create its memory in setup(), not on the class.",
        )
        _require(
            plain == estimates(copying=True),
            f"A copy of the oracle {name!r} shares memory with the original. Keep it all on self.",
        )


def check_env(env: str | type[Environment] | Environment, **parameters: Any) -> None:
    """Check a world's transitions and rewards, its candidates, and its linear features.

    It works on dense tables, so give it a small instance. Up to eight contexts are checked.

    Args:
        env: A name, a subclass of `Environment`, or an instance.
        **parameters: The world's settings, with a name or a class.

    Raises:
        InputError: With what is wrong and how to mend it, if anything is.
    """
    with _reported(getattr(env, "__name__", type(env).__name__)):
        if isinstance(env, Environment) and parameters:
            raise InputError("Give parameters with a name or a class, not with an instance.")
        world = env if isinstance(env, Environment) else make_env(env, **parameters)
        draws = (world.space.draw(np.random.default_rng(0), _DRAWS) for _ in range(3))
        first, *later = map(np.array, draws)
        _require(
            all(np.array_equal(first, again) for again in later),
            "Its contexts differ between two draws with one seed. A sampler must keep no state of "
            "its own, and draw only from the rng that it is given.",
        )
        twin = EnvSpec.of(world).rebuilt()
        contexts, count = world.contexts[:_CONTEXTS], world.prior.n_candidates

        def stack(env: Environment, truth: str, candidates: str) -> Floats:
            """Return, for each context, the true table and then those of any candidates."""
            return np.array(
                [
                    [
                        getattr(env.mdp(c), truth),
                        *(getattr(env.prior, candidates)(c) if count else ()),
                    ]
                    for c in contexts
                ]
            )

        transitions, rewards = (
            stack(world, "transitions", "dynamics"),
            stack(world, "rewards", "rewards"),
        )
        _require(
            (transitions >= 0).all()
            and np.allclose(transitions.sum(axis=-1), 1, rtol=0, atol=_TOLERANCE),
            "Some transitions are negative or do not sum to 1.",
        )
        _require(((rewards >= 0) & (rewards <= 1 + 1e-12)).all(), "Some rewards leave [0, 1].")
        _require(
            np.array_equal(transitions, stack(twin, "transitions", "dynamics"))
            and np.array_equal(rewards, stack(twin, "rewards", "rewards")),
            "Two builds with one seed differ. Draw only from the rng that build is given.",
        )
        asked = getattr(world.params, "candidates", count)
        _require(
            count in (0, asked) or world.source is not None,
            f"The class has {count} candidates where {asked} "
            "were asked for. build must make params.models of them, the truth first.",
        )
        if 0 in world.reward_origin:
            for name, table in (("dynamics", transitions), ("rewards", rewards)):
                errors = abs(table[:, 1:] - table[:, :1]).swapaxes(0, 1)
                closest = errors.reshape(len(errors), -1).max(axis=1).min()
                _require(closest < 1e-12, f"The true {name} are not in the class.")
        for model in world.prior.linear_models:
            # Features from a basis are a class to fit, which need not hold the truth.
            if model != "linear-i" or not world.size.basis_features or world.in_linear_class:
                _check_linear(world, model, list(contexts), transitions, rewards)


def _check_linear(
    env: Environment, model: str, contexts: list[Context], transitions: Floats, rewards: Floats
) -> None:
    """Deng's Definitions 1 and 2: find the weights by least squares, and test them."""
    phi, psi = np.array([env.prior.features(model, c) for c in contexts]).swapaxes(0, 1)
    d = phi.shape[-1]
    longest = max(np.linalg.norm(features, axis=-1).max() for features in (phi, psi))
    _require(longest <= 1 + _TOLERANCE, f"A feature of {model} has norm {longest:.4g}, above 1.")
    # Model I has one set of weights for all contexts; Model II has one for each.
    everything = list(range(len(contexts)))
    for group in [everything] if model == "linear-i" else [[c] for c in everything]:
        for h in range(env.horizon):
            for name, features, table in (
                ("transitions", phi, transitions),
                ("rewards", psi, rewards[..., None]),
            ):
                x = features[group, h].reshape(-1, d)
                y = np.moveaxis(table[group, :, h], 1, 3)  # [context, S, A, candidate, S or 1]
                weights = np.linalg.lstsq(x, y.reshape(len(x), -1))[0]
                _require(
                    abs(x @ weights - y.reshape(len(x), -1)).max() < _TOLERANCE,
                    f"The {name} at step {h} are not linear in the features of {model}.",
                )
                # ‖η‖, and ‖Σ μ(s)·g(s)‖ for g = 1 and for each single state.
                weights = weights.reshape(d, *y.shape[-2:])
                tested = np.concatenate([weights, weights.sum(axis=-1, keepdims=True)], axis=-1)
                _require(
                    np.linalg.norm(tested, axis=0).max() <= np.sqrt(d) + 1e-6,
                    f"The weights of the {name} of {model} have a norm above √d.",
                )
