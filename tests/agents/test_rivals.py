"""The rivals against literal transcriptions with dense features, and against closed forms."""

import math

import numpy as np
import pytest
from scipy.optimize import minimize

from cmdp_core import MDP, InputError, Simulation, check_agent, from_arrays, make_env, run
from cmdp_core.agents.rivals import glm_rlsvi, log_barrier

RIVALS = ("lsvi-ucb", "ucrl-vtr", "glm-rlsvi", "log-barrier", "q-learning")
S, A, H, T = 3, 2, 3, 25


def world(vectors):
    rng = np.random.default_rng(5)
    transitions, rewards = rng.dirichlet(np.ones(S), (3, S, A)), rng.random((3, S, A))
    own = {"contexts": [[0.0], [0.3], [1.0]]} if vectors else {}
    env = from_arrays(transitions, rewards, horizon=H, **own)
    return env, np.array([[1, 0], [0.7, 0.3], [0, 1]]) if vectors else np.eye(3)


def played(agent, env, **settings):
    """Yield each episode, with the samples before it as (h, context, s, a, r, s′)."""
    sim, past = Simulation(env, agent, T, 1, **settings), []
    for _ in range(T):
        episode = sim.step()
        yield sim, episode, list(past)
        past += [(h, episode.context, *row) for h, row in enumerate(zip(*episode.samples))]  # noqa: B905


def unit(at, size):
    return np.eye(size)[at]


@pytest.mark.parametrize(
    ("vectors", "pooled", "ridge"), [(True, True, 0.01), (True, False, 1), (False, False, 1)]
)
def test_lsvi_ucb_is_its_box(vectors, pooled, ridge):
    env, w = world(vectors)

    def phi(c, s, a):
        return np.kron(unit(s * A + a, S * A), w[c])

    for _, episode, past in played("lsvi-ucb", env, bonus=1.7, pooled=pooled, ridge=ridge):
        q = np.zeros((H + 1, 3, S, A))
        for h in reversed(range(H)):
            gram, moment = ridge * np.eye(len(phi(0, 0, 0))), 0 * phi(0, 0, 0)
            for _, c, s, a, r, next_state in (row for row in past if pooled or row[0] == h):
                gram += np.outer(phi(c, s, a), phi(c, s, a))
                moment += phi(c, s, a) * (r + q[h + 1, c, next_state].max())
            inverse = np.linalg.inv(gram)
            for c, s, a in np.ndindex(3, S, A):
                x = phi(c, s, a)
                q[h, c, s, a] = min(H, x @ inverse @ moment + 1.7 * math.sqrt(x @ inverse @ x))
        np.testing.assert_allclose(episode.plan.q, q[:H, episode.context], atol=1e-9)
        np.testing.assert_allclose(
            (episode.plan.q * episode.plan.policy).sum(axis=2), episode.plan.q.max(axis=2)
        )


@pytest.mark.parametrize(("vectors", "centred", "factor"), [(True, True, 3), (False, False, 1)])
def test_ucrl_vtr_is_its_box(vectors, centred, factor):
    env, w = world(vectors)
    d = S * A * w.shape[1]
    gram, moment, reward_gram, reward_moment = (
        np.eye(d * S),
        np.full(d * S, centred / S),
        np.eye(d),
        np.zeros(d),
    )

    def features(c, s, a, values):
        pair = unit(s * A + a, S * A)
        return np.kron(np.kron(pair, values), w[c]), np.kron(pair, w[c])

    def optimistic(x, gram, moment, spread, bonus):
        log_det, inverse = np.linalg.slogdet(gram)[1], np.linalg.inv(gram)
        root = math.sqrt(d) + spread / 2 * math.sqrt(2 * math.log(T) + log_det)
        return x @ inverse @ moment + bonus * root * math.sqrt(x @ inverse @ x)

    for _, episode, _ in played("ucrl-vtr", env, bonus=0.1, centred=centred, reward_factor=factor):
        q, c = np.zeros((H + 1, S, A)), episode.context
        for h in reversed(range(H)):
            for s, a in np.ndindex(S, A):
                x, psi = features(c, s, a, q[h + 1].max(axis=1))
                future = optimistic(x, gram, moment, H - h, 0.1)
                reward = optimistic(psi, reward_gram, reward_moment, 1, 0.1 * factor)
                q[h, s, a] = np.clip(reward + future, 0, H)
        np.testing.assert_allclose(episode.plan.q, q[:H], atol=1e-9)
        for h, (s, a, r, next_state) in enumerate(zip(*episode.samples, strict=True)):
            x, psi = features(c, s, a, q[h + 1].max(axis=1))
            gram, moment = gram + np.outer(x, x), moment + x * q[h + 1, next_state].max()
            reward_gram, reward_moment = reward_gram + np.outer(psi, psi), reward_moment + psi * r


def nearest_distributions(target, z):
    """Project with SciPy's solver. `target` is [successor, B]."""

    def distance(flat):
        apart = flat.reshape(target.shape) - target
        return np.trace(apart @ z @ apart.T), (2 * apart @ z).ravel()

    sums = {"type": "eq", "fun": lambda flat: flat.reshape(target.shape).sum(axis=0) - 1}
    options = {"bounds": [(0, 1)] * target.size, "constraints": sums, "tol": 1e-14, "jac": True}
    found = minimize(distance, np.full(target.size, 1 / len(target)), method="SLSQP", **options)
    return found.x.reshape(target.shape)


@pytest.mark.parametrize("vectors", [True, False])
def test_glm_rlsvi_is_its_box(vectors):
    env, w = world(vectors)
    size = 2 if vectors else 1  # with labels, each context is a learner of its own
    fresh = np.full((S, size), 1 / S), np.eye(size), np.eye(size), np.zeros(size), 0
    pairs = {}
    for sim, episode, _ in played("glm-rlsvi", env, noise=0.01):
        own = (0, w[episode.context]) if vectors else (episode.context, np.ones(1))
        group, x = own
        normal, q = (
            sim.agent.rng(episode.number).standard_normal((H, S, A)),
            np.zeros((H + 1, S, A)),
        )
        for h in reversed(range(H)):
            for s, a in np.ndindex(S, A):
                transitions, z, gram, moment, n = pairs.get((group, s, a), fresh)
                log_det, norm = np.linalg.slogdet(z)[1], math.sqrt(x @ np.linalg.inv(z) @ x)
                tau = n and math.log(2 * math.ceil(2 * math.log(S * n)) * n**2 / 0.05)
                gamma = size + 8 * size**0.5 + 2 * ((4 + 8 * size**0.5 / 3) * tau + 4 * log_det)
                xi_p = min(2, math.sqrt(S * gamma) * norm)
                xi_r = min(1, (size**0.5 + math.sqrt(log_det - 2 * math.log(0.05)) / 2) * norm)
                b = math.sqrt(S * H) * ((H - 1 - h) * xi_p + xi_r) * normal[h, s, a]
                next_value = transitions @ x @ q[h + 1].max(axis=1)
                q[h, s, a] = x @ np.linalg.solve(gram, moment) + 0.01 * b + next_value
        np.testing.assert_allclose(episode.plan.q, q[:H], atol=1e-5)
        for s, a, r, next_state in zip(*episode.samples, strict=True):
            transitions, z, gram, moment, n = pairs.get((group, s, a), fresh)
            z = z + np.outer(x, x) / 2
            stepped = transitions - np.outer(
                transitions @ x - unit(next_state, S), x
            ) @ np.linalg.inv(z)
            transitions = nearest_distributions(stepped, z)
            pairs[group, s, a] = transitions, z, gram + np.outer(x, x), moment + r * x, n + 1


def test_a_projection_leaves_impossible_successors_at_zero():
    found = glm_rlsvi.project(np.array([[0.9, 0.5, 0.7]]), np.eye(1), np.array([True, False, True]))
    np.testing.assert_allclose(found, [[0.6, 0, 0.4]])


def test_q_learning_is_its_box():
    env, _ = world(False)
    q, visits = np.full((3, H, S, A), float(H)), np.zeros((3, H, S, A))
    for _, episode, _ in played("q-learning", env, bonus=0.02):
        c = episode.context
        np.testing.assert_allclose(episode.plan.q, q[c])
        for h, (s, a, r, next_state) in enumerate(zip(*episode.samples, strict=True)):
            n = visits[c, h, s, a] = visits[c, h, s, a] + 1
            alpha, b = (
                (H + 1) / (H + n),
                0.02 * math.sqrt(H**3 * math.log(S * A * T * H / 0.05) / n),
            )
            next_value = min(H, q[c, h + 1, next_state].max()) if h + 1 < H else 0
            q[c, h, s, a] = (1 - alpha) * q[c, h, s, a] + alpha * (r + next_value + b)


def test_q_learning_needs_contexts_that_repeat():
    with pytest.raises(InputError, match="never repeat"):
        run(make_env("riverswim", contexts="continuous"), "q-learning", 5)


@pytest.mark.parametrize("gamma", [0.1, 10, 1e5])
def test_a_barrier_of_one_step_is_inverse_gap_weighting(gamma):
    bandit, g = MDP.from_tables(np.ones((1, 2, 1)), [[0.8, 0.5]], horizon=1), gamma * 0.3
    worse = 2 / (2 + g + math.sqrt(4 + g**2))
    np.testing.assert_allclose(log_barrier.solve(bandit, gamma).q[0, 0], [1 - worse, worse], 1e-7)


@pytest.mark.parametrize("gamma", [10, 1e3, 1e5])
@pytest.mark.parametrize("name", ["riverswim", "sailing", "lock", "continuum", "random"])
def test_a_barrier_gives_its_policy_s_occupancy_with_no_duality_gap(name, gamma):
    env = make_env(name)
    model = env.mdp(env.contexts[1])
    q, value = log_barrier.solve(model, gamma)
    policy = np.where(q.any(axis=2, keepdims=True), q, 1)
    np.testing.assert_allclose(model.occupancy(policy / policy.sum(2, keepdims=True)), q, atol=1e-7)
    assert value - (q * model.rewards).sum() == pytest.approx((q > 0).sum() / gamma, rel=1e-4)


@pytest.mark.parametrize("steady", [True, False])
def test_a_barrier_plays_the_optimum_of_its_latest_estimate(steady):
    sim = Simulation(world(True)[0], "log-barrier", 40, oracle="linear", steady_greed=steady)
    for number in range(1, 41):
        t = sim.agent.epoch if steady else number
        model = sim.agent.estimate.mdp(sim.context_of(number))
        q = log_barrier.solve(model, 10 * math.sqrt(H * S * A * t)).q
        np.testing.assert_allclose(sim.step().plan.policy * q.sum(axis=2, keepdims=True), q)
    assert t < 40 or not steady  # so some plans came from an earlier episode


@pytest.mark.parametrize("agent", ["lsvi-ucb", "ucrl-vtr"])
def test_a_rival_with_a_bonus_learns_the_sea_by_default(agent):
    sea = make_env("sailing", wind=0.3)
    assert run(sea, agent, 800).regret[-100:].mean() < 0.1 * run(sea, "uniform", 100).regret.mean()


@pytest.mark.parametrize("agent", RIVALS)
def test_a_rival_keeps_the_contract_and_plans_a_batch_as_its_contexts(agent):
    check_agent(agent)
    for env in (make_env("sailing", size=3), world(False)[0]):
        sim = Simulation(env, agent, 20)
        for _ in range(8):
            said = sim.step().explanation
        assert said.steps or said.planning
        together = sim.plan(env.prior.batches[0]).policy
        np.testing.assert_array_equal(together[2], sim.peek(2).policy)
