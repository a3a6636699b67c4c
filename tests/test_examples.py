"""The examples do what they say."""

import html
import re
import runpy

import nbclient
import nbformat
import numpy as np
import pytest

from cmdp_core import UC3RL, Bonus, InputError, Simulation, make_env, plan, run, show
from cmdp_core.experiments.files import read_config
from cmdp_core.lessons.reader import own_lessons
from cmdp_core.oracles.linear import Linear
from tests.browser.driver import chromium
from tests.conftest import ROOT

EXAMPLES = ROOT / "examples"


@pytest.mark.skipif(not chromium(), reason="Plotly's exporter needs Chromium")
def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", chromium())
    text = (EXAMPLES / "idea_to_figure.ipynb").read_text("utf-8").replace(" 100, ", " 10, ")
    notebook = nbformat.reads(text.replace("episodes=100", "episodes=10"), 4)
    nbclient.execute(notebook, cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    world, player, *_, figure, table = (output.data for output in outputs if "data" in output)
    assert 'id="survey"' in html.unescape(world["text/html"])
    assert "River swim: RootBonus" in player["text/html"]
    assert len(figure["application/vnd.plotly.v1+json"]["data"]) == 2 * 4 * 3
    assert "Root bonus" in table["text/plain"] and "toprule" in outputs[-1].text
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_show_says_what_it_takes():
    with pytest.raises(InputError, match="the very table"):
        show(run(make_env("lock"), "greedy", 3).head())


@pytest.mark.parametrize("oracle", ["finite", "linear"])
def test_the_papers_bonus_as_ones_own_gives_the_papers_run(oracle):
    class Same(UC3RL):
        def bonus(self, counts):
            reward, dynamics = (
                np.minimum(1, b / 2 / (1 + counts)) for b in (self.beta_r, self.beta_p)
            )
            return Bonus(reward, self.prior.horizon * dynamics)

    env = make_env("lock")
    assert run(env, Same, 60, oracle=oracle).equals(run(env, "uc3rl", 60, oracle=oracle))


def test_ones_own_oracle_may_keep_the_samples_that_it_is_shown():
    kept = []

    class Keeping(Linear):
        name = "keeping"

        def observe(self, context, samples):
            kept.append(samples)
            super().observe(context, samples)

    env = make_env("riverswim")
    run(env, "linear-i", 20, oracle=Keeping)
    from_run, sim = kept.copy(), Simulation(env, "linear-i", 20, oracle=Keeping)
    np.testing.assert_array_equal(from_run, [sim.step().samples for _ in range(20)])


def test_ones_own_bonus_sees_the_counterfactual_counts():
    agent = runpy.run_path(EXAMPLES / "my_bonus.py")["RootBonus"]
    sim = Simulation(make_env("riverswim"), agent, 9, scale=2)
    last = [sim.step() for _ in range(9)][-1]
    counts = last.explanation.counts
    np.testing.assert_allclose(counts.sum(axis=(1, 2)), 8)
    np.testing.assert_allclose(last.plan.bonus.reward, 2 / np.sqrt(1 + counts))


def test_the_planner_by_hand():
    mdp = make_env("lock", horizon=2).mdp(0)
    assert plan(mdp).q[0, 0].max() == pytest.approx(0.98 + 0.02 * 0.02)
    assert plan(mdp, 0.5).q[0, 0].max() == pytest.approx(1.98 + 0.02 * 0.02)
    assert plan(mdp, 0.5, cap=1).q.max() == 1
    with pytest.raises(InputError, match=re.escape("[H, S, A] = (2, 2, 2)")):
        plan(mdp, np.ones(3))


def test_digits_are_learned():
    example = runpy.run_path(EXAMPLES / "digits.py")
    for given in example["AGENTS"][:2]:
        values = {key: value for key, value in given.items() if key != "name"}
        assert run(example["digits"], given["name"], 600, **values).regret[-100:].mean() < 0.45


def test_ucrl_vtr_follows_its_authors_curve():
    example = runpy.run_path(EXAMPLES / "authors_river.py")
    values = [example["river"](states).mdp(0).solve().value for states in (3, 4, 5)]
    assert values == pytest.approx([5.724564, 5.660391, 5.601349])
    lost = run(
        example["river"](), "ucrl-vtr", 10_000, bonus=1, centred=False, reward_factor=1
    ).regret.sum()
    assert lost == pytest.approx(example["PUBLISHED"][10_000], rel=0.25)


@pytest.mark.parametrize("config", sorted(EXAMPLES.rglob("*.toml")), ids=lambda path: path.name)
def test_each_config_reads(config):
    assert own_lessons([config]) if "lesson" in config.name else read_config(config).count
