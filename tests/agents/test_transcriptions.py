"""Each algorithm equals its box, episode by episode."""

from fractions import Fraction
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


class Remembered:
    """A prior that builds each dense view once, since a box asks for the whole past every time."""

    def __init__(self, prior):
        self.prior, self.views = prior, {}

    def __getattr__(self, name):
        def view(*arguments):
            key = (name, *(np.asarray(one).tobytes() for one in arguments))
            if key not in self.views:
                self.views[key] = found(*arguments)
            return self.views[key]

        found = getattr(self.prior, name)
        return view if callable(found) else found


@pytest.mark.parametrize("multipliers", [(2e-3, 1e-3), (1, 1), (0, 0)])
@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("world", WORLDS)
def test_equals_its_box(world, agent, multipliers):
    name, settings = WORLDS[world]
    env = make_env(name, candidates=8, seed=1, **settings)
    kind, options, box = AGENTS[agent]
    bonuses = dict(zip(("reward_bonus", "dynamics_bonus"), multipliers, strict=True))
    sim = Simulation(env, kind, EPISODES, seed=2, **options, **bonuses)
    orders = [ranking.order for ranking in sim.explain(env.contexts[0])[1].belief.rankings]
    prior, history = Remembered(env.prior), []
    for _ in range(EPISODES):
        episode = sim.step()
        plan, truth = episode.plan, env.mdp(episode.context)
        *expected, policy = box(
            prior, history, episode.context, EPISODES, sim.agent.seed, orders,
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


FITTED = {
    "sea": ("sailing", {"size": 3, "horizon": 4}),
    "continuous winds": ("sailing", {"size": 3, "horizon": 3, "contexts": "continuous"}),
    "noisy river": ("riverswim", {"horizon": 5, "states": 3, "reward_noise": "bernoulli"}),
    "lock": ("lock", {"horizon": 3, "contexts": 2}),
}


@pytest.mark.parametrize("growth", ["1", "1.1", "1.5"])
@pytest.mark.parametrize("world", FITTED)
def test_epochs_and_the_linear_class_equal_their_transcription(world, growth):
    name, settings = FITTED[world]
    env, episodes = make_env(name, **settings), 14 if growth == "1" else 32
    sim = Simulation(
        env, "uc3rl", episodes, 3, oracle="linear", growth=float(growth), bonus_rule="fixed"
    )
    box = transcriptions.Epochs(env, Fraction(growth), episodes, sim.agent)
    for _ in range(episodes):
        episode = sim.step()
        plan, (*expected, policy) = episode.plan, box.plan(episode.context)
        found = plan.model.transitions, plan.model.rewards, *plan.bonus, plan.q
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-9)
        np.testing.assert_array_equal(plan.policy, policy)
        box.history.append((episode.context, episode.samples))
