"""Each algorithm equals its box, episode by episode."""

from functools import partial

import numpy as np
import pytest

from cmdp_core import Simulation, make_env
from tests import transcriptions

EPISODES = 18
WORLDS = {
    "river": ("riverswim", {"horizon": 7, "contexts": 3, "states": 4}),
    "noisy river": ("riverswim", {"horizon": 5, "states": 3, "reward_noise": "bernoulli"}),
    "continuous": ("riverswim", {"horizon": 5, "states": 3, "contexts": "continuous"}),
    "random": ("random", {"horizon": 3, "states": 4, "actions": 3, "reward_noise": "bernoulli"}),
    "no truth": ("lock", {"horizon": 4, "contexts": 3, "realizable": False}),
    "recommender": ("recommender", {"horizon": 6}),
    "continuum": ("continuum", {"horizon": 5, "states": 13}),
}
AGENTS = {
    "uc3rl past": ("uc3rl", {"counterfactual": "past"}, transcriptions.uc3rl),
    "uc3rl current": ("uc3rl", {"counterfactual": "current"}, transcriptions.uc3rl),
    "linear-i": ("linear-i", {}, partial(transcriptions.deng, "linear-i")),
    "linear-ii": ("linear-ii", {"coverage": 2}, partial(transcriptions.deng, "linear-ii")),
}


@pytest.mark.parametrize("multipliers", [(2e-3, 1e-3), (1, 1), (0, 0)])
@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("world", WORLDS)
def test_equals_its_box(world, agent, multipliers):
    name, settings = WORLDS[world]
    env = make_env(name, candidates=8, seed=1, **settings)
    kind, options, box = AGENTS[agent]
    bonuses = dict(zip(("reward_bonus", "dynamics_bonus"), multipliers, strict=True))
    sim = Simulation(env, kind, EPISODES, seed=2, **options, **bonuses)
    details = sim.peek(env.contexts[0]).details
    orders = [details.get(f"{o}_oracle", {}).get("order") for o in ("dynamics", "reward")]
    history = []
    for _ in range(EPISODES):
        episode = sim.step()
        plan, truth = episode.plan, env.mdp(episode.context)
        *expected, policy = box(
            env.prior, history, episode.context, EPISODES, sim.agent.seed, orders,
            sim.agent.params.as_dict(),
        )  # fmt: skip
        found = plan.model.transitions, plan.model.rewards, *plan.bonus, plan.q
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)
        np.testing.assert_array_equal(plan.policy, policy)

        best = transcriptions.optimal(truth.transitions, truth.rewards, 0, 0)[0][0, 0].max()
        value = (transcriptions.occupancy(truth.transitions, policy, 0) * truth.rewards).sum()
        assert episode.regret == pytest.approx(best - value, abs=1e-10)
        history.append((episode.context, episode.samples))
