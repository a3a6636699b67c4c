"""UC³RL in your own loop, on a simulator that has no table: Gymnasium's Blackjack.

The context is the dealer's open card, and the state is the player's hand.
"""

import gymnasium
import numpy as np

from cmdp_core import Learner

HORIZON = 4  # a hand that would draw further stands
HANDS = 2 * 11  # totals up to 11, 12, …, 21; with a usable ace or not
OVER = HANDS  # an episode that ends early waits here, for nothing
STAND = 0


def state_of(observation: tuple[int, int, int]) -> int:
    total, _, ace = observation
    return max(total, 11) - 11 + 11 * ace


def play(episodes: int, seed: int = 0) -> tuple[Learner, list[float]]:
    """Return the learner, and what each hand won."""
    game, rng, won = gymnasium.make("Blackjack-v1"), np.random.default_rng(seed), []
    learner = Learner(
        "uc3rl",
        states=HANDS + 1,
        actions=2,
        horizon=HORIZON,
        contexts=np.arange(1, 11),  # the card's value; an ace is 1
        start_state="any",
        reward_range=(-1, 1),
        episodes=episodes,
        seed=seed,
    )
    game.reset(seed=seed)
    for _ in range(episodes):
        observation, _ = game.reset()
        context = observation[1] - 1
        policy, states, actions, rewards = learner.policy(context), [state_of(observation)], [], []
        for step in range(HORIZON):
            action, reward, over = rng.choice(2, p=policy[step, states[-1]]), 0.0, True
            if states[-1] != OVER:
                action = STAND if step == HORIZON - 1 else action
                observation, reward, over, _, _ = game.step(action)
            states.append(OVER if over else state_of(observation))
            actions.append(action)
            rewards.append(reward)
        learner.observe(context, states, actions, rewards)
        won.append(sum(rewards))
    return learner, won


if __name__ == "__main__":
    _, won = play(20_000)
    print(f"A hand won {np.mean(won[:500]):.2f} at first, and {np.mean(won[-10_000:]):.2f} later.")
