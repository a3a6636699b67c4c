"""The class behind `to_gymnasium`. Importing this needs Gymnasium."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from cmdp_core.common.errors import not_allowed
from cmdp_core.envs.contexts import Context
from cmdp_core.envs.environment import Environment

Observation = dict[str, Any]


class GymEnv(gymnasium.Env[Observation, Any]):
    """A world in its original units, whose episodes terminate at the horizon."""

    metadata: dict[str, Any] = {"render_modes": []}

    def __init__(self, world: Environment) -> None:
        self.world, space = world, world.space
        low, high = space.bounds
        if space.extent:  # a sample's range, which a later context may leave
            low, high = np.full((2, len(low)), np.finfo(np.float32).max) * [[-1], [1]]
        numbers = spaces.Box(low, np.where(high > low, high, low + 1), dtype=np.float64)
        self.action_space = spaces.Discrete(world.n_actions)
        self.observation_space = spaces.Dict(
            context=spaces.Discrete(len(world.contexts)) if space.kind == "labels" else numbers,
            state=spaces.Discrete(world.n_states),
            step=spaces.Discrete(world.horizon + 1 - world.added_steps),
        )
        self._context: Context = world.contexts[0]
        self._state, self._step = world.start_state, world.horizon

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode, in any `options["context"]`. The info has its `optimal_value`."""
        super().reset(seed=seed)
        world, chosen = self.world, (options or {}).get("context")
        drawn = world.space.draw(self.np_random, 1)[0]
        self._context = drawn if chosen is None else world.prior.check(chosen)
        self._state, self._step = world.start_state, 0
        for _ in range(world.added_steps):
            self.step(0)
        best = world.original_value(world.truth(self._context).value)
        return self._observe(), {"context": self._context, "optimal_value": best}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Sample one transition of the true MDP."""
        world = self.world
        if self._step == world.horizon:
            raise gymnasium.error.ResetNeeded("No episode is under way: call reset().")
        if not self.action_space.contains(action):
            raise not_allowed("action", action, f"give 0 to {world.n_actions - 1}")
        mdp = world.truth(self._context).mdp
        reward = float(mdp.rewards[self._step, self._state, action])
        if world.prior.noisy:
            reward = float(self.np_random.random() < reward)
        probabilities = mdp.rows(self._step, np.array([self._state]))[0, action]
        self._state = int(
            self.np_random.choice(len(probabilities), p=probabilities / probabilities.sum())
        )
        self._step += 1
        original = world.original_value(reward, 1)
        return self._observe(), original, self._step == world.horizon, False, {}

    def _observe(self) -> Observation:
        space, context = self.world.space, self._context
        seen = context if space.kind == "labels" else np.array(space.vector(context))
        return {"context": seen, "state": self._state, "step": self._step - self.world.added_steps}
