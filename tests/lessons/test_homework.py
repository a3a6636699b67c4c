"""The homework's tests pass right answers and fail the usual wrong ones, with a case and a hint."""

import runpy
import subprocess
import sys
import types

import pytest

from cmdp_core import InputError, check_agent, make_env, run
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.homework.writer import FILES, write_homework

ANSWERS = (
    """q, v = np.zeros(rewards.shape), np.zeros(rewards.shape[1])
    for h in reversed(range(len(rewards))):
        q[h] = rewards[h] + transitions[h] @ v
        v = q[h].max(axis=1)
    return q""",
    """q, d = np.zeros(policy.shape), np.eye(policy.shape[1])[start]
    for h in range(len(policy)):
        q[h] = d[:, None] * policy[h]
        d = np.tensordot(q[h], transitions[h])
    return q""",
    "return sum(occupancy(e.transitions, e.policy, start) for e in earlier)",
    """share = 0.5 / (1 + counts)
    return np.minimum(1, beta_r * share) + horizon * np.minimum(1, beta_p * share)""",
    """inverse = np.linalg.inv(gram + ridge * np.eye(len(gram)))
    return np.minimum(alpha * np.sqrt(((features @ inverse) * features).sum(axis=1)), horizon)""",
    """counts = np.zeros(rewards.shape[1:])
    for p, f in zip(transitions, rewards):
        actions = backward_induction(p, f + uc3rl_bonus(counts, beta_r, beta_p, len(f))).argmax(2)
        counts = counts + occupancy(p, np.eye(f.shape[2])[actions], start)
    return actions""",
    """stored = []
    for h in range(len(policy)):
        state = start
        for earlier in range(h):
            state = step(earlier, state, policy[earlier, state])
        action = uniform()
        stored.append((state, action, step(h, state, action)))
    return stored""",
)
MISTAKES = [
    (
        "backward_induction",
        "reversed(range(len(rewards)))",
        "reversed(range(1, len(rewards)))",
        "last step",
    ),
    ("backward_induction", "reversed(range(len(rewards)))", "range(len(rewards))", "h + 1"),
    ("backward_induction", "transitions[h] @", "transitions[h - 1] @", "step h itself"),
    ("backward_induction", "q[h].max(axis=1)", "q[h].mean(axis=1)", "largest"),
    (
        "occupancy",
        "np.eye(policy.shape[1])[start]",
        "transitions[0, start, 0]",
        "before any transition",
    ),
    ("occupancy", "q[h], transitions[h])", "q[h], transitions[h - 1])", "lead to step h + 1"),
    (
        "counterfactual_counts",
        "occupancy(e.transitions, e.policy, start)",
        "e.visits",
        "real visits",
    ),
    ("counterfactual_counts", "(e.transitions,", "(earlier[-1].transitions,", "own transitions"),
    ("uc3rl_bonus", "(1 + counts)", "np.sqrt(1 + counts)", "no root"),
    ("uc3rl_bonus", "horizon * np.minimum(1, beta_p", "np.minimum(1, horizon * beta_p", "factor H"),
    ("elliptical_bonus", "np.sqrt(((", "(((", "square root"),
    ("elliptical_bonus", "np.eye(len(gram))", "(np.eye(len(gram)) + 1) / 2", "diagonal"),
    ("replay", "(p, f + uc3rl", "(p, rewards[-1] + uc3rl", "its own estimate"),
    ("replay", "counts = counts + occupancy", "counts = occupancy", "all earlier rounds"),
    ("roll_ins", "action = uniform()", "action = policy[h, state]", "is uniform"),
    ("roll_ins", "in range(h):", "in range(0):", "its own trajectory"),
]


def solved():
    text = (FILES / "homework.py").read_text("utf-8")
    for answer in ANSWERS:
        text = text.replace("raise NotImplementedError", answer, 1)
    return text


def graded(text, monkeypatch):
    module = types.ModuleType("homework")
    monkeypatch.setitem(sys.modules, "homework", module)
    exec(text, vars(module))
    return runpy.run_path(str(FILES / "test_homework.py"))


@pytest.mark.parametrize(("exercise", "right", "wrong", "hint"), MISTAKES)
def test_a_usual_mistake_fails_with_its_hint(exercise, right, wrong, hint, monkeypatch):
    assert solved().count(right) == 1
    with pytest.raises(pytest.fail.Exception) as failure:
        graded(solved().replace(right, wrong), monkeypatch)[f"test_{exercise}"]()
    case, _, given = str(failure.value).partition("Hint:")
    assert "should return" in case and "it returned" in case and hint in given


def test_stubs_fail_and_answers_pass_under_plain_pytest_and_nothing_is_overwritten(
    tmp_path, monkeypatch
):
    _, stubs, _ = write_homework(tmp_path / "week 3")
    for name, test in graded(stubs.read_text("utf-8"), monkeypatch).items():
        if name.startswith("test_"):
            with pytest.raises(pytest.fail.Exception, match="not written yet"):
                test()
    without_the_lab = solved().replace('find_spec("cmdp_core")', 'find_spec("not_installed")')
    stubs.write_text(without_the_lab, "utf-8")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=stubs.parent, capture_output=True)
    assert b"7 passed" in done.stdout
    (stubs.parent / "README.md").unlink()
    with pytest.raises(InputError, match=r"homework\.py. exists"):
        write_homework(stubs.parent)
    assert stubs.read_text("utf-8") == without_the_lab and not (stubs.parent / "README.md").exists()


def test_the_finished_file_is_a_plug_in_that_learns(tmp_path, registries):
    (tmp_path / "homework.py").write_text(solved(), "utf-8")
    env = make_env("riverswim")
    greedy = run(env, "greedy", 300, oracle="linear").regret.sum()
    for name in load_plugin(tmp_path / "homework.py"):
        check_agent(name, oracle="linear")
        assert run(env, name, 300, oracle="linear").regret.sum() < greedy / 4
