"""One test for each exercise. Its cases grow, and the first that fails is shown."""

import copy

import homework
import numpy as np
import pytest

STAY, SWAP, HALF = np.eye(2), np.eye(2)[::-1], np.full((2, 2), 0.5)
SLIP = np.array([[0.25, 0.75], [0.0, 1.0]])


def stacked(*steps):
    """Return transitions [H, S, A, S] from each step's matrices [S, S], one for each action."""
    return np.array([np.stack(actions, axis=1) for actions in steps])


def table(*values):
    return np.array(values, dtype=float)


def check(name, hint, expected, **given):
    """Fail with the case, the right answer, yours and the hint."""
    __tracebackhide__ = True
    arguments, expected = copy.deepcopy(given), np.array(expected, dtype=float)
    try:
        found = getattr(homework, name)(*arguments.values())
        right = np.shape(found) == expected.shape and np.allclose(found, expected)
        said = f"it returned {np.round(found, 4).tolist() if found is not None else None}"
    except NotImplementedError:
        right, said = False, "it is not written yet"
    except Exception as error:
        right, said = False, f"it raised {type(error).__name__}: {error}"
    if right and shown(arguments) != shown(given):
        right, said, hint = False, "it changed its arguments", "Work on a copy."
    if not right:
        lines = f"{name}, given", *shown(given), f"should return {expected.round(4).tolist()},"
        pytest.fail("\n".join([*lines, f"but {said}.", f"Hint: {hint}"]), pytrace=False)


def shown(arguments):
    lines = []
    for name, value in arguments.items():
        if isinstance(value, list):
            for at, one in enumerate(value):
                lines += shown({f"{name}[{at}].{k}": v for k, v in one._asdict().items()})
        elif not callable(value):
            lines.append(f"    {name} = {np.asarray(value).tolist()}")
    return lines


def test_backward_induction():
    def case(hint, expected, transitions, rewards):
        check("backward_induction", hint, expected, transitions=transitions, rewards=rewards)

    case("At the last step, Q is the reward alone.", [[[3]]], np.ones((1, 1, 1, 1)), table([[3]]))
    case(
        "Q at step h adds the value of step h + 1. Go from the last step to the first.",
        [[[3]], [[2]]],
        np.ones((2, 1, 1, 1)),
        table([[1]], [[2]]),
    )
    case(
        "V is the largest Q over the actions, not their mean or sum, and it may be negative.",
        [[[-1, 0]], [[-4, -1]]],
        np.ones((2, 1, 2, 1)),
        table([[0, 1]], [[-4, -1]]),
    )
    case(
        "Weigh V of the next state, which is the last axis, by the transitions of step h itself.",
        [[[7], [8]], [[4], [8]]],
        stacked([SLIP], [STAY]),
        table([[0], [0]], [[4], [8]]),
    )
    case(
        "Each step has its own transitions and rewards.",
        [[[5, 6.75], [7, 7]], [[1, 4], [5, 3]], [[1, 0], [2, 4]]],
        stacked([STAY, SLIP], [STAY, SWAP], [HALF, HALF]),
        table([[1, 2], [2, 2]], [[0, 0], [1, 2]], [[1, 0], [2, 4]]),
    )


def test_occupancy():
    def case(hint, expected, transitions, policy, start):
        check("occupancy", hint, expected, transitions=transitions, policy=policy, start=start)

    sure = np.ones((3, 2, 1))
    case(
        "At step 0 it is in `start`, before any transition.",
        [[[0], [1]]],
        stacked([SWAP]),
        sure[:1],
        1,
    )
    case(
        "Multiply the probability of the state by the policy's probability of each action.",
        [[[0.25, 0.75]]],
        np.ones((1, 1, 2, 1)),
        table([[0.25, 0.75]]),
        0,
    )
    case(
        "The transitions of step h lead to step h + 1, and the next state is their last axis.",
        [[[1], [0]], [[0.25], [0.75]]],
        stacked([SLIP], [STAY]),
        sure[:2],
        0,
    )
    case(
        "Sum over both the state and the action. Each step has its own policy and transitions.",
        [[[0.5, 0.5], [0, 0]], [[0, 0.625], [0.375, 0]], [[0, 0], [0.25, 0.75]]],
        stacked([STAY, SLIP], [STAY, SWAP], [HALF, HALF]),
        table([[0.5, 0.5], [1, 0]], [[0, 1], [1, 0]], [[1, 0], [0.25, 0.75]]),
        0,
    )


def test_counterfactual_counts():
    def case(hint, expected, earlier, start=0):
        episodes = [homework.Episode(*one) for one in earlier]
        check("counterfactual_counts", hint, expected, earlier=episodes, start=start)

    bandit, left, right = np.ones((1, 1, 2, 1)), table([[1, 0]]), table([[0, 1]])
    case(
        "Count what it would have done in today's context, and not its real visits.",
        right,
        [(bandit, right, left)],
    )
    case(
        "Add up all earlier episodes. Do not average them.",
        [[[1, 2]]],
        [(bandit, left, left), (bandit, right, left), (bandit, right, left)],
    )
    sure, visited = np.ones((2, 2, 1)), table([[0], [1]], [[0], [1]])
    case(
        "Use `occupancy`, from `start`, with each episode's own transitions.",
        [[[0], [2]], [[1.5], [0.5]]],
        [(stacked([SWAP], [STAY]), sure, visited), (stacked([HALF], [STAY]), sure, visited)],
        start=1,
    )


def test_uc3rl_bonus():
    def case(hint, expected, n, beta_r, beta_p, horizon):
        check(
            "uc3rl_bonus", hint, expected, counts=n, beta_r=beta_r, beta_p=beta_p, horizon=horizon
        )

    case("Halve β_r, and divide by 1 + n.", [0.5], table(0), 1.0, 0.0, 1)
    case("It decays as 1/(1 + n), with no root.", [0.125], table(3), 1.0, 0.0, 1)
    case("b_P has the factor H.", [1.5], table(0), 0.0, 1.0, 3)
    case("Cap each at 1, before b_P is multiplied by H.", [4], table(0), 10.0, 10.0, 3)
    case(
        "Cap each entry by itself: np.minimum.",
        [[3, 2], [1, 0.5]],
        table([0, 1], [3, 7]),
        4.0,
        2.0,
        2,
    )


def test_elliptical_bonus():
    def case(hint, expected, features, gram, ridge=1.0, alpha=1.0, horizon=9):
        given = {"features": features, "gram": gram, "ridge": ridge, "alpha": alpha}
        check("elliptical_bonus", hint, expected, **given, horizon=horizon)

    case("Σ is G + λI. Invert it, and take the square root.", [0.5], table([1]), table([3]))
    case("α stands outside the root, and λ is `ridge`.", [2], table([1]), table([0]), 4.0, 4.0)
    case("No bonus is larger than H.", [2], table([1]), table([0]), 1.0, 5.0, 2)
    case(
        "Add λ on the diagonal alone, and invert Σ as a matrix. Give one number for each row.",
        np.sqrt([0.6, 0.4, 2]),
        table([1, 0], [1, 1], [1, -1]),
        table([2, 2], [2, 2]),
    )


def test_replay():
    def case(hint, expected, transitions, rewards, beta_r=1.0):
        given = {"transitions": transitions, "rewards": rewards, "start": 0}
        check("replay", hint, expected, **given, beta_r=beta_r, beta_p=0.0)

    def bandit(*rewards):
        return np.ones((len(rewards), 1, 1, 2, 1)), table(*rewards)[:, None, None]

    case("In round 1 every count is 0. Return the greedy actions.", [[1]], *bandit([0, 0.1]))
    case(
        "Add each round's occupancy to the counts before the next round's bonus.",
        [[0]],
        *bandit([0, 0.1], [0, 0.1]),
    )
    case(
        "Plan each round with its own estimate, and not with the last one.",
        [[1]],
        *bandit([0.1, 0], [0, 0.1]),
    )
    case(
        "The counts keep the occupancies of all earlier rounds, and not only the last.",
        [[1]],
        *bandit([0, 0.1], [0.9, 0], [0.9, 0], [0, 0.9], [0, 0.1]),
    )


def test_roll_ins():
    def case(hint, expected, policy):
        hint += " Here the n-th call of `step` returns n, and `uniform` returns 7, 8 and 9."
        states, actions = iter(range(1, 99)), iter(range(7, 99))
        taken = []

        def step(h, state, action):
            taken.append((h, int(state), int(action)))
            return next(states)

        given = {"policy": policy, "start": 0, "step": step, "uniform": lambda: next(actions)}
        check("roll_ins", hint, expected, **given)
        return taken

    case("The stored action is uniform, and not the policy's.", [(0, 7, 1)], np.zeros((1, 9), int))
    taken = case(
        "Each step has its own trajectory, from `start` up to its uniform action.",
        [(0, 7, 1), (2, 8, 3), (5, 9, 6)],
        np.arange(27).reshape(3, 9) % 7,
    )
    expected = [(0, 0, 7), (0, 0, 0), (1, 2, 8), (0, 0, 0), (1, 4, 6), (2, 5, 9)]
    if taken != expected:
        pytest.fail(
            f"roll_ins should take the steps (h, state, action) {expected},\nbut it took {taken}.\n"
            "Hint: Before step h, take the policy's action for that step and state.",
            pytrace=False,
        )
