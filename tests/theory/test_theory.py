"""Sure statements hold on any instance, and each check can fail. Bounds equal hand calculations."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cmdp_core import Samples, make_env
from cmdp_core.envs.features import block_features
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader
from cmdp_core.links.study import Study
from cmdp_core.runs.simulation import simulate
from cmdp_core.theory import bounds, inequalities
from cmdp_core.theory.audit import audit
from cmdp_core.theory.checks import Check
from cmdp_core.theory.statements import STATEMENTS
from tests.helpers import env_from

SURE = [key for key, statement in STATEMENTS.items() if statement.kind == "sure"]


def checks(query):
    reader = Reader(query_of("episodes=30&" + query))
    study = Study.read(reader)
    assert reader.finish() == []
    return audit(study.runs()).checks


@settings(max_examples=40)
@given(
    st.sampled_from(
        ["riverswim", "lock", "recommender", "traffic", "random", "continuum&states=11"]
    ),
    st.integers(1, 8),
    st.integers(0, 99),
    st.sampled_from(["Tuned", "Paper", "No bonus"]),
    st.sampled_from(["past", "current"]),
    st.booleans(),
)
def test_sure_statements_hold(env, horizon, seed, preset, form, realizable):
    found = checks(
        f"env={env}&horizon={horizon}&seed={seed}&env_seed={seed}&preset={preset}"
        f"&counterfactual={form}&realizable={realizable}&contexts=2&candidates=4"
    )
    for key in SURE:
        applies = key != "reward-bonus" or preset == "Paper"
        if key in ("reward-value", "dynamics-value"):
            applies = form == "current" and preset != "No bonus"
        assert found[key].verdict == ("holds" if applies else "not applicable")


def test_lemma_3_fails_without_its_hellinger_term():
    # The estimate reaches the rewarding state; the truth does not.
    stay, leave = np.eye(2)[:, None], np.array([[[0, 1.0]], [[0, 1.0]]])
    truth, estimate = (env_from([[table]], [[[[0], [1]]]], 2).mdp(0) for table in (stay, leave))
    distance = inequalities.hellinger(truth, estimate)
    assert distance[0, :, 0].tolist() == [2, 0]
    tables = *(mdp.occupancy(np.ones((2, 2, 1))) for mdp in (truth, estimate)), truth.rewards
    assert inequalities.change_of_measure(*tables, distance) == (1, 9 * 4 * 4)
    assert not inequalities.holds(*inequalities.change_of_measure(*tables, 0 * distance))


def test_lemma_9_fails_if_counts_are_not_kept():
    q, bound = np.ones((1, 1, 1)), inequalities.potential_bound(1, np.array(50.0))
    assert inequalities.holds(sum(inequalities.potential(q, t * q) for t in range(50)), bound)
    assert not inequalities.holds(sum(inequalities.potential(q, 0 * q) for _ in range(50)), bound)


def test_lemma_5_fails_with_a_tuned_bonus():
    check = checks("preset=Tuned")["reward-bonus"]
    assert Check(check.episodes, check.sides, []).verdict == "violated"


@pytest.mark.parametrize(("length", "holds"), [(1.0, True), (10.0, False)])
def test_lemma_24_fails_for_features_longer_than_1(length, holds):
    features = block_features(np.full((1, 1, 1, 1), length))
    potential, zero = inequalities.EllipticalPotential(1, features, 1.0), np.zeros(1, np.int64)
    for _ in range(2):
        potential.add(features, Samples(zero, zero, np.zeros(1), zero))
    left, right = potential.sides()
    assert (left, right) == pytest.approx(
        (length**2 + length**2 / (1 + length**2), 2 * math.log(3))
    )
    assert inequalities.holds(left, right) == holds


def test_every_statement_applies_and_holds_on_traffic_with_the_papers_constants():
    assert {check.verdict for check in checks("env=traffic&horizon=11").values()} == {"holds"}


@pytest.mark.parametrize(
    ("query", "key", "reason"),
    [
        ("preset=Tuned", "uc3rl", "rescaled"),
        ("reward_noise=bernoulli", "reward-bonus", "noisy"),
        ("", "linear-ii", "p_min = 0"),
        ("realizable=false", "dynamics-oracle", "not in the class"),
        ("counterfactual=past", "optimism", "'current'"),
        ("horizon=10", "optimism", "H > 10"),
        ("preset=No bonus", "optimism", "infinite"),
        ("env=traffic&preset=Tuned", "linear-ii", "true C = 15.1"),
        ("env=traffic&norm=plain", "linear-ii", "squared norm"),
        ("env=traffic&roll_ins=false", "squared-norm", "roll-ins"),
        ("order=hostile", "uc3rl", "drawn independently"),
        ("env=random&model=general", "elliptical", "cannot run"),
    ],
)
def test_a_statement_that_does_not_apply_says_why(query, key, reason):
    check = checks(f"{query}&episodes=3")[key]
    assert check.verdict == "not applicable"
    assert reason in "; ".join(check.obstacles)


def test_bounds_by_hand():
    river = bounds.Problem(*make_env("riverswim").prior.shape, candidates=32)
    assert bounds.uc3rl_bound(river, 1000) == pytest.approx(1.1e9, rel=0.02)

    H, d, K, N, C, delta, size = 3, 5, 4, 700, 2.0, 0.1, 9
    problem = bounds.Problem(H, 7, K, size, delta, d, ridge=0.5, coverage=C)
    first, last = (0.5 * d * math.log(2 * n * H / delta) for n in (1, N))
    zeta, log = math.log(2 * H * N * size / delta), math.log(1 + N / (d * first))
    width = 42 * H * math.sqrt(2 * d * last + 4 * zeta) + 6 * math.sqrt(d * last)
    gap = width * H * math.sqrt(2 * d / N) * math.sqrt(log)
    assert bounds.linear_i_bound(problem, N) == pytest.approx(N * gap)
    errors = 2 * last * d + C**2 * zeta + 4 * last * d + 8 * C**2 * zeta
    gap = (
        912 * C * H**2 * math.sqrt(d**3 * K / N) * log + H**2 / C * math.sqrt(K / (d * N)) * errors
    )
    assert bounds.linear_ii_bound(problem, N) == pytest.approx(N * gap)


@pytest.mark.parametrize("agent", bounds.BOUNDS)
@pytest.mark.parametrize("gap", [12, 0.01])
def test_the_calculator_inverts_the_bound(agent, gap):
    problem = bounds.Problem(12, 6, 2, 32, dimension=24)
    needed = bounds.episodes_needed(agent, problem, gap)
    assert bounds.BOUNDS[agent](problem, needed) / needed == pytest.approx(gap)
    assert bounds.BOUNDS[agent](problem, 2 * needed) / (2 * needed) < gap


@pytest.mark.parametrize(
    ("query", "applying", "reason"),
    [
        (
            "env=sailing&size=3",
            {"change-of-measure", "potential", "elliptical"},
            "'linear' is fitted",
        ),
        ("growth=1.5", {"change-of-measure", "potential", "elliptical", "reward-bonus"}, "growth"),
    ],
)
def test_only_what_applies_to_the_class_and_growth_is_checked(query, applying, reason):
    found = checks(query + "&episodes=12")
    assert {key for key, check in found.items() if check.verdict != "not applicable"} == applying
    assert all(found[key].verdict == "holds" for key in applying)
    assert reason in "; ".join(found["uc3rl"].obstacles)


def test_lemma_3_uses_the_distance_of_the_estimate_in_force():
    study = Study.read(Reader(query_of("oracle=linear&contexts=1&episodes=12")))
    sim, sides = simulate(study.runs()["uc3rl"]), []
    truth = sim.env.mdp(0)
    for plan in (sim.step().plan for _ in range(12)):
        occupancies = truth.occupancy(plan.policy), plan.model.occupancy(plan.policy)
        distance = inequalities.hellinger(truth, plan.model)
        sides.append(inequalities.change_of_measure(*occupancies, plan.model.rewards, distance))
    np.testing.assert_allclose(audit(study.runs()).checks["change-of-measure"].sides, sides)


def test_mixing_brings_the_river_under_theorem_2():
    assert checks("mixing=0.1")["linear-ii"].verdict == "holds"


def test_the_value_lemmas_in_the_first_episode_by_hand():
    # With no data both oracles' errors are 0, and each bonus is at its cap at every step.
    run = Study.read(Reader(query_of("horizon=11&contexts=1&episodes=30"))).runs()["uc3rl"]
    sim, found = simulate(run), checks("horizon=11&contexts=1")
    plan, truth, h = sim.peek(0), sim.env.mdp(0), 11
    errors = [
        abs(truth.evaluate(policy) - (plan.model.occupancy(policy) * truth.rewards).sum())
        for policy in (plan.policy, truth.solve().policy)
    ]
    right = h * h + h**2 / 2 / sim.agent.beta_p
    assert found["dynamics-value"].sides[0] == pytest.approx([max(errors), right])
    assert found["reward-value"].sides[0, 1] == pytest.approx(h + h / 2 / sim.agent.beta_r)


def test_two_ridges_enter_theorem_1_apart():
    H, d, N, delta, size = 3, 5, 700, 0.1, 9
    problem = bounds.Problem(H, 7, 4, size, delta, d, ridge=0.5, reward_ridge=0.2)
    first, last = (d * math.log(2 * n * H / delta) for n in (1, N))
    zeta, log = math.log(2 * H * N * size / delta), math.log(1 + N / (d * 0.2 * first))
    width = 42 * H * math.sqrt(d * last + 4 * zeta) + 6 * math.sqrt(d * 0.2 * last)
    assert bounds.linear_i_bound(problem, N) == pytest.approx(
        width * H * math.sqrt(2 * d * N * log)
    )


def test_the_measured_episode_is_the_one_from_which_the_gap_stays_low():
    gaps = np.array([0.9, 0.4, 0.6, 0.5, 0.3])
    assert [bounds.episodes_measured(gaps, gap) for gap in (1, 0.5, 0.2)] == [1, 4, None]
