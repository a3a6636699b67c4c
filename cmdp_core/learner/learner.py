"""An agent that gives policies and takes episodes. It is the code that `run` uses."""

import copy
import warnings
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cmdp_core.agents.base import Agent
from cmdp_core.agents.estimating import OracleAgent
from cmdp_core.agents.planning import optimal_plan
from cmdp_core.agents.registry import BUILT_IN_AGENTS
from cmdp_core.common.arrays import Floats
from cmdp_core.common.errors import InputError, not_allowed
from cmdp_core.common.version import FORMAT
from cmdp_core.envs.contexts import Context
from cmdp_core.learner.episodes import SLACK, Episodes
from cmdp_core.learner.file import Observed, Saved
from cmdp_core.learner.unknown import Outline, OutsideRun, UnknownWorld
from cmdp_core.mdp.draws import choose, uniform
from cmdp_core.mdp.model import MDP
from cmdp_core.mdp.sampling import Samples
from cmdp_core.oracles.base import Oracle
from cmdp_core.runs.specs import EPISODES, SEED


class Learner:
    """Any agent in your own loop: ask it for a `policy`, and let it `observe` the episode.

    Args:
        agent: A name, such as "uc3rl", or a subclass of `Agent`.
        states: The number of states, S.
        actions: The number of actions, A.
        horizon: The steps in an episode, H.
        contexts: Their number, or their vectors [C, d]. A context is then an index.
        bounds: For continuous contexts, (low, high) of each coordinate. A context is then a vector.
        episodes: How many are planned. The papers' bonuses depend on that number, and the learner
            goes on past it.
        seed: Draws the agent's own randomness.
        reward_range: The least and the greatest reward of a step, in your units.
        support: Where each action can lead, [S, A, S], if you know that.
        start_state: A state, a probability for each, or "any".
        reward_noise: "bernoulli" if every reward is one end of `reward_range`.
        **settings: Those of the agent and its oracle. Model II needs `roll_ins=False`.

    Raises:
        InputError: If an argument is not allowed, or the agent needs what a learner cannot have.
    """

    def __init__(
        self,
        agent: str | type[Agent],
        *,
        states: int,
        actions: int,
        horizon: int,
        contexts: ArrayLike | None = None,
        bounds: ArrayLike | None = None,
        episodes: int = EPISODES.default,
        seed: int = SEED.default,
        reward_range: tuple[float, float] = (0, 1),
        support: ArrayLike | None = None,
        start_state: ArrayLike = 0,
        reward_noise: str = "none",
        **settings: Any,
    ) -> None:
        given: dict[str, Any] = {
            "states": states,
            "actions": actions,
            "horizon": horizon,
            "contexts": contexts,
        }
        given |= {"bounds": bounds, "episodes": episodes, "seed": seed, "support": support}
        given |= {"reward_range": reward_range, "start_state": start_state}
        self._outline = Outline.of(given)
        self._arguments = copy.deepcopy(given) | {"reward_noise": reward_noise}
        world = UnknownWorld(self._outline, horizon=horizon, reward_noise=reward_noise)
        self._run = OutsideRun(world, agent, episodes, seed, **settings)
        self._observed: list[Observed] = []
        if self._run.spec.order != "random":
            raise InputError(
                "A Learner takes no order: its contexts are the ones you give.", "order"
            )
        if self._run.agent.rolls_in:
            raise InputError(
                f"An episode of {self._run.spec.agent.name} is H roll-ins, and a Learner takes one "
                "trajectory. Give roll_ins=False.",
                "roll_ins",
            )

    @property
    def episode(self) -> int:
        """The number of episodes that the learner has observed."""
        return self._run.episode

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting of the agent and its oracle, whether it was chosen or not."""
        return self._run.spec.agent.values()

    def policy(self, context: Any = None, *, explore: bool = True) -> Floats:
        """Say what to do in the next episode. Asking changes nothing.

        Args:
            context: An index, or a vector where there are `bounds`. With one context, leave it out.
            explore: False gives the policy to deploy: the greedy one, which is optimal for the
                learner's estimate with no bonus.

        Returns:
            The probability of each action, [H, S, A].

        Raises:
            InputError: If there is no such context, or `explore` is false and the agent has no
                estimate.
        """
        valid = self._context(context)
        policy = self._run.plan(valid).policy if explore else self._greedy_policy(valid)
        return np.array(policy[1:, :-1] if self._outline.random_start else policy)

    def observe(
        self, context: Any, states: ArrayLike, actions: ArrayLike, rewards: ArrayLike
    ) -> None:
        """Learn from one episode, whoever chose its actions.

        Args:
            context: The episode's context, as `policy` takes it.
            states: The states that it passed through, [H + 1].
            actions: The actions that were taken, [H].
            rewards: The rewards that came, in your units, [H].

        Raises:
            InputError: If the episode does not fit the learner, which then stays as it was.
        """
        episode = self._checked([self._context(context)], [states], [actions], [rewards])
        drawing_action = self._learn(episode, [None])
        self._observed.append(
            Observed(
                context=np.asarray(episode.contexts[0]).tolist(),
                states=episode.states[0].tolist(),
                actions=episode.actions[0].tolist(),
                rewards=episode.rewards[0].tolist(),
                drawing_action=drawing_action,
            )
        )

    def save(self, path: str | Path) -> None:
        """Write the learner's settings and episodes to a JSON file, whole or not at all.

        Args:
            path: The file. One that is there stays whole until the new one is.

        Raises:
            InputError: If the file cannot be written.
        """
        spec = self._run.spec.agent
        own = {
            "agent": spec.kind not in BUILT_IN_AGENTS,
            "oracle": spec.oracle and spec.oracle.plugin,
        }
        Saved(
            format=FORMAT,
            agent=spec.name,
            own_code=[name for name in ("agent", "oracle") if own[name]],
            arguments=self._arguments,
            settings=self.settings,
            fingerprint=self._fingerprint(),
            episodes=self._observed,
        ).write(path)

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        agent: type[Agent] | None = None,
        oracle: type[Oracle] | None = None,
    ) -> Self:
        """Read a learner that `save` wrote. It warns if that now has another policy.

        Args:
            path: The file.
            agent: Your own class of agent, if it had one, since a file holds no code.
            oracle: Your own class of oracle, likewise.

        Returns:
            The learner, which goes on where it stopped.

        Raises:
            InputError: If the file is missing or damaged, or a class of your own is not given.
        """
        saved, own = Saved.read(path), {"agent": agent, "oracle": oracle}
        for name in saved.own_code:
            if own[name] is None:
                called = saved.agent if name == "agent" else saved.settings.get(name)
                raise InputError(
                    f"This learner has your own {name} {called!r}: pass {name}=.", name
                )
        try:
            settings: dict[str, Any] = saved.settings | ({"oracle": oracle} if oracle else {})
            learner = cls(agent or saved.agent, **saved.arguments, **settings)
        except TypeError as error:
            raise InputError(f"{str(path)!r} is damaged at arguments: {error}.", "file") from None
        if observed := saved.episodes:
            with warnings.catch_warnings(action="ignore"):  # they were given the first time
                contexts = [learner._context(one["context"]) for one in observed]
                columns = (list(map(itemgetter(n), observed)) for n in Episodes._fields[1:])
                episodes = learner._checked(contexts, *columns)
                learner._learn(episodes, [one.get("drawing_action") for one in observed])
            learner._observed = observed
        if not np.isclose(learner._fingerprint(), saved.fingerprint):
            cause = "your code has changed" if saved.own_code else "another version saved it"
            warnings.warn(
                f"The loaded learner has all its episodes, but another policy: perhaps {cause}.",
                stacklevel=2,
            )
        return learner

    def _greedy_policy(self, context: Context) -> Floats:
        run, agent = self._run, self._run.agent
        if isinstance(agent, OracleAgent):
            model: MDP | None = agent.estimated_mdp(context, run.episode + 1)
        else:
            model = run.plan(context).model
        if model is None:
            raise InputError(
                f"explore = False needs an estimated MDP, and {run.spec.agent.name} has none.",
                "explore",
            )
        return optimal_plan(model, None, agent.seed, 0).policy

    def _fingerprint(self) -> float:
        policy = self._run.plan(self._run.env.contexts[0]).policy
        return float(policy.ravel() @ np.sin(np.arange(policy.size)))

    def _context(self, given: Any) -> Context:
        space = self._outline.space
        if not space.continuous:
            return space.check(0 if given is None and len(space.vectors) == 1 else given)
        vector, (low, high) = space.check([given] if np.isscalar(given) else given), space.bounds
        slack = SLACK * np.maximum(np.abs(low), np.abs(high))
        if np.any(vector < low - slack) or np.any(vector > high + slack):
            warnings.warn("A context lies outside the bounds, and counts as on them.", stacklevel=3)
        return vector

    def _checked(self, contexts: Sequence[Context], *columns: Sequence[Any]) -> Episodes:
        return Episodes.checked(self._outline, self._run.env.params.horizon, contexts, *columns)

    def _learn(self, episodes: Episodes, drawing_actions: Sequence[int | None]) -> int | None:
        """Hand episodes to the agent, and return the last one's action in a random start's step.

        Where that action is None, it is drawn as a simulation would draw it.
        """
        run, samples, drawn = self._run, episodes.samples(self._outline), None
        for context, drawn, *columns in zip(
            episodes.contexts, drawing_actions, *samples, strict=True
        ):
            one = Samples(*columns)
            if self._outline.random_start:
                if drawn is None:
                    probabilities = np.array(run.plan(context).policy[0, run.env.start_state])
                    drawn = int(
                        choose(probabilities, uniform(run.draws[0][0], run.episode + 1, 0, 0))
                    )
                elif drawn not in range(run.env.n_actions):
                    raise not_allowed("drawing_action", drawn, "there is no such action")
                one.actions[0] = drawn
            run.learn(context, one)
        return drawn
