"""A plug-in gets what a built-in gets, and its faults are named."""

import itertools

import numpy as np
import pytest

import cmdp_core
from cmdp_core import (
    UC3RL,
    Agent,
    Explanation,
    InputError,
    OracleAgent,
    Plan,
    Simulation,
    Step,
    check_agent,
    check_env,
    from_arrays,
    from_function,
    make_env,
    plan,
    run,
)
from cmdp_core.boxes.episode import trace_next
from cmdp_core.boxes.trace import Choice
from cmdp_core.player.frame_buffer import FrameBuffer, FrameKind, Received


@pytest.mark.parametrize(
    ("parent", "world", "agent", "settings"),
    [
        ("Finite", "riverswim", "linear-i", {}),
        ("Finite", "traffic", "linear-ii", {}),
        ("Finite", "riverswim", "uc3rl", {"counterfactual": "current"}),
        ("Finite", "lock", "hopeful-greedy", {}),
        ("Finite", "lock", "posterior-sampling", {}),
        ("Linear", "fishing", "uc3rl", {}),
        ("Linear", "sailing", "posterior-sampling", {}),
        ("Tabular", "lock", "linear-i", {}),
    ],
)
def test_a_subclass_of_an_oracle_is_its_parent(parent, world, agent, settings):
    same, env = type("Same", (getattr(cmdp_core, parent),), {"name": "same"}), make_env(world)
    expected = run(env, agent, 60, oracle=parent.lower(), **settings)
    assert run(env, agent, 60, oracle=same, **settings).equals(expected)


def test_model_i_with_a_subclass_of_the_list():
    same = type("Same", (cmdp_core.Finite,), {"name": "same"})
    total = run(make_env("riverswim"), "linear-i", oracle=same).regret.sum()
    assert total == pytest.approx(39.2, abs=0.05)


class Right(Agent):
    def plan(self, context, episode):
        return Plan(np.zeros(self.prior.shape) + [0, 1])  # noqa: RUF005

    def explain_plan(self, context, episode):
        return Explanation(steps=(Step("Insist", "It always swims."),))


def test_of_an_agent_that_only_returns_a_policy_nothing_else_is_said():
    sim = Simulation(make_env("riverswim"), Right, 5)
    buffer = FrameBuffer(sim.spec)
    (frame,) = buffer.reply(FrameKind(), [3], Received(), 60)["frames"]
    steps = trace_next(sim, Choice())["steps"]
    assert [step["title"] for step in steps[2:]] == ["Insist", "The policy", "The trajectory"]
    assert steps[2]["words"] == "It always swims."
    assert not any(buffer.description["has"].values()) and not frame["valued"]
    said = " ".join([frame["sentence"], frame["status"], *(step["words"] for step in steps)])
    assert not any(word in said for word in ("bonus", "expects", "estimate", "stores", "Ties"))


def test_a_bonus_that_returns_nothing():
    class Silent(UC3RL):
        def bonus(self, counts):
            1 / (1 + counts)

    with pytest.raises(InputError, match=r"Silent\.bonus returns nothing"):
        run(make_env("lock"), Silent, 2)


def test_an_agent_that_never_feeds_its_oracle():
    class Forgetful(OracleAgent):
        def plan(self, context, episode):
            return plan(self.estimate.mdp(context))

        def update(self, context, samples):
            pass

    with pytest.raises(InputError, match=r"must call super\(\)\.update"):
        check_agent(Forgetful)


def test_a_sampler_with_state_of_its_own():
    sides = itertools.cycle([0.0, 1.0])
    env = from_function(lambda _: (np.ones((1, 1, 1)), np.ones((1, 1))), lambda _: next(sides), 2)
    with pytest.raises(InputError, match="no state of its own"):
        check_env(env)


def test_a_huge_view_is_refused_before_it_is_copied():
    transitions = np.broadcast_to(1 / 10_000, (10_000, 8, 10_000))
    with pytest.raises(InputError, match="800,000,000 numbers"):
        from_arrays(transitions, np.zeros((10_000, 8)))
