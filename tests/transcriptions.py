"""The three algorithm boxes, word for word: dense NumPy, refitted from the history every time.

They share nothing with the package but its dense views. The papers leave ties open, so they are
given the run's tie key and oracle orders, and apply the documented rules in their own code.
"""

import math

import numpy as np

MASK = 2**64 - 1


def splitmix(key, *counters):
    x = key
    for counter in counters:
        x = (x + (counter + 1) * 0x9E3779B97F4A7C15) & MASK
        x = ((x ^ (x >> 30)) * 0xBF58476D1CE4E5B9) & MASK
        x = ((x ^ (x >> 27)) * 0x94D049BB133111EB) & MASK
        x ^= x >> 31
    return (x >> 11) / 2**53


def optimal(transitions, rewards, key, episode, cap=math.inf):
    horizon, n_states, _ = rewards.shape
    q, policy, value = np.zeros(rewards.shape), np.zeros(rewards.shape), np.zeros(n_states)
    for h in reversed(range(horizon)):
        q[h] = np.minimum(cap, rewards[h] + transitions[h] @ value)
        value = q[h].max(axis=1)
        for s in range(n_states):
            ties = np.flatnonzero(q[h, s] >= value[s] - 1e-12 * max(1, abs(value[s])))
            policy[h, s, ties[int(splitmix(key, episode, h, s) * len(ties))]] = 1
    return q, policy


def occupancy(transitions, policy, start):
    q, here = np.zeros(policy.shape), np.eye(policy.shape[1])[start]
    for h in range(len(policy)):
        q[h] = here[:, None] * policy[h]
        here = np.einsum("sa,sat->t", q[h], transitions[h])
    return q


def argmin(losses, order, misses=None):
    alive = np.ones(len(losses), bool) if misses is None else misses == misses.min()
    least = losses[alive].min()
    return next(j for j in order if alive[j] and losses[j] <= least + 1e-12 * max(1, abs(least)))


def likeliest(prior, history, steps, order):
    losses, misses = np.zeros(len(order)), np.zeros(len(order))
    for context, (states, actions, _, arrivals) in history:
        chance = prior.dynamics(context)[:, steps, states[steps], actions[steps], arrivals[steps]]
        losses += np.log(1 / np.where(chance > 0, chance, 1)).sum(axis=1)
        misses += (chance == 0).sum(axis=1)
    return argmin(losses, order, misses)


def least_squares(prior, history, steps, order):
    losses = np.zeros(len(order))
    for context, (states, actions, rewards, _) in history:
        means = prior.rewards(context)[:, steps, states[steps], actions[steps]]
        losses += ((means - rewards[steps]) ** 2).sum(axis=1)
    return argmin(losses, order)


def uc3rl(prior, history, context, T, key, orders, p):
    """Levy, Algorithm 1, in round t = len(history) + 1."""
    H, S, A = prior.shape
    J, delta = prior.n_candidates, p["delta"]
    below = S * H * A * math.log(T + 1)
    beta_r = H * math.sqrt(112 * T * math.log(18 * T**4 * H * J * J / delta**2) / below)
    beta_p = H * math.sqrt(157 * T * math.log(3 * T * H * J / delta) / below)
    beta_r, beta_p = p["reward_bonus"] * beta_r, p["dynamics_bonus"] * beta_p
    past = []
    for k in range(1, len(history) + 2):
        f = prior.rewards(context)[least_squares(prior, history[: k - 1], range(H), orders[1])]
        P = prior.dynamics(context)[likeliest(prior, history[: k - 1], range(H), orders[0])]
        n = np.zeros((H, S, A))
        for policy_i, P_i in past:
            n += occupancy(P_i if p["counterfactual"] == "past" else P, policy_i, prior.start_state)
        b_r = np.minimum(1, beta_r / 2 / (1 + n))
        b_p = H * np.minimum(1, beta_p / 2 / (1 + n))
        q, policy = optimal(P, f + b_r + b_p, key, k)
        past.append((policy, P))
    return P, f, b_r, b_p, q, policy


def deng(model, prior, history, context, T, key, orders, p):
    """Deng, Algorithm 1 or 2, in episode n = len(history) + 1."""
    H, S, A = prior.shape
    n, delta = len(history) + 1, p["delta"]
    phi, psi = prior.features(model, context)
    d = phi.shape[-1]
    lam = xi = p["ridge"] * d * math.log(2 * n * H / delta)
    seen = [prior.features(model, w) for w, _ in history]
    P, (f, b, c) = np.zeros((H, S, A, S)), np.zeros((3, H, S, A))
    for h in range(H):
        Sigma, Lambda, moment = lam * np.eye(d), xi * np.eye(d), np.zeros(d)
        for (phi_w, psi_w), (_, (states, actions, rewards, _)) in zip(seen, history, strict=True):
            x, y = phi_w[h, states[h], actions[h]], psi_w[h, states[h], actions[h]]
            Sigma, Lambda, moment = (
                Sigma + np.outer(x, x),
                Lambda + np.outer(y, y),
                moment + y * rewards[h],
            )
        P[h] = prior.dynamics(context)[likeliest(prior, history, [h], orders[0]), h]
        phi_squared = np.einsum("sai,ij,saj->sa", phi[h], np.linalg.inv(Sigma), phi[h])
        psi_squared = np.einsum("sai,ij,saj->sa", psi[h], np.linalg.inv(Lambda), psi[h])
        if model == "linear-i":
            f[h] = np.clip(psi[h] @ np.linalg.solve(Lambda, moment), 0, 1)
            zeta = math.log(2 * n * H * prior.n_candidates / delta)
            alpha, beta = 5 * H * math.sqrt(2 * lam * d + 4 * zeta), math.sqrt(d * xi)
            b[h] = np.minimum(p["dynamics_bonus"] * alpha * np.sqrt(phi_squared), H)
            c[h] = np.minimum(p["reward_bonus"] * beta * np.sqrt(psi_squared), 1)
        else:
            f[h] = prior.rewards(context)[least_squares(prior, history, [h], orders[1]), h]
            beta = 25 / (2 * math.sqrt(A)) * p["coverage"] * math.sqrt(d * T)
            b[h] = np.minimum(p["dynamics_bonus"] * H * beta * phi_squared, H)
            c[h] = np.minimum(p["reward_bonus"] * beta * psi_squared, 1)
    q, policy = optimal(P, f + b + c, key, n, cap=3 * H)
    return P, f, c, b, q, np.full((H, S, A), 1 / A) if n == 1 else policy


class Epochs:
    """UC³RL with the linear class at resolution 2, refitted when an epoch starts."""

    def __init__(self, env, growth, T, agent):
        self.env, self.T, self.key, self.p = env, T, agent.seed, agent.params
        self.history, self.fits, self.starts = [], [], [1]
        while self.starts[-1] <= T:
            self.starts.append(max(self.starts[-1] + 1, math.ceil(growth * self.starts[-1])))
        H, S, A = env.prior.shape
        self.steps = 1 if env.prior.stationary else H
        self.possible = np.zeros((S, A, S))
        columns, possible = env.prior.successors
        for s, a, i in np.argwhere(possible):
            self.possible[s, a, columns[s, a, i]] = 1

    def w(self, context):
        x = self.env.prior.vector(context)
        if self.env.name == "sailing":
            return np.outer([1 - x[0], 1 + x[0]], [1 - x[1], 1 + x[1]]).ravel() / 4
        return np.eye(len(self.env.contexts))[context] if self.env.name == "lock" else x

    def fit(self, history):
        _, S, A = self.env.prior.shape
        B = len(self.w(self.env.contexts[0]))
        pseudo = self.possible / self.possible.sum(axis=2, keepdims=True)
        theta = self.fits[-1][0].copy() if self.fits else np.tile(pseudo, (B, self.steps, 1, 1, 1))
        by_pair = {}
        for context, samples in history:
            for h, (s, a, r, arrival) in enumerate(zip(*samples, strict=True)):
                by_pair.setdefault((h % self.steps, s, a), []).append((self.w(context), r, arrival))
        means = [np.mean([r for _, r, _ in rows]) for rows in by_pair.values()]
        centre = np.median(means) if means else 0
        eta = np.full((B, self.steps, S, A), float(centre))
        for (h, s, a), rows in by_pair.items():
            w, r, arrivals = map(np.array, zip(*rows, strict=True))
            for _ in range(30):
                shares = w * theta[:, h, s, a, arrivals].T
                shares /= shares.sum(axis=1, keepdims=True)
                counts = pseudo[s, a] + shares.T @ np.eye(S)[arrivals]
                theta[:, h, s, a] = counts / counts.sum(axis=1, keepdims=True)
            eta[:, h, s, a] += np.linalg.solve(w.T @ w + 1e-3 * np.eye(B), w.T @ (r - centre))
        return theta, eta

    def plan(self, context):
        H, S, A = self.env.prior.shape
        T, delta, w = self.T, self.p.delta, self.w(context)
        begun = [t for t in self.starts if t <= len(self.history) + 1]
        for start in begun[len(self.fits) :]:
            self.fits.append(self.fit(self.history[: start - 1]))
        log_P = len(w) * self.steps * (self.possible.sum() - S * A) * math.log(T)
        log_F = len(w) * self.steps * S * A * math.log(T)
        scale = T / (S * H * A * math.log(T + 1))
        beta_r = H * math.sqrt(112 * scale * (math.log(18 * T**4 * H / delta**2) + log_F + log_P))
        beta_p = H * math.sqrt(157 * scale * (math.log(3 * T * H / delta) + log_P))
        n = np.zeros((H, S, A))
        for (theta, eta), start, stop in zip(self.fits, begun, self.starts[1:], strict=False):
            P = np.broadcast_to(np.tensordot(w, theta, 1), (H, S, A, S))
            f = np.broadcast_to(np.tensordot(w, eta, 1).clip(0, 1), (H, S, A))
            b_r = np.minimum(1, self.p.reward_bonus * beta_r / 2 / (1 + n))
            b_p = H * np.minimum(1, self.p.dynamics_bonus * beta_p / 2 / (1 + n))
            q, policy = optimal(P, f + b_r + b_p, self.key, start)
            n = n + (stop - start) * occupancy(P, policy, self.env.start_state)
        return P, f, b_r, b_p, q, policy
