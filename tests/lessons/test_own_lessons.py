"""A lecturer's own lesson: its mistakes, its claims, and one that starts from a run."""

import re
import shutil

import pytest
from typer.testing import CliRunner

from cmdp_core import InputError, run_experiment
from cmdp_core.charts.lessons import factor_charts
from cmdp_core.cli import cli
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.lessons.reader import own_lessons
from cmdp_core.lessons.starter import starter_lesson
from cmdp_core.links.queries import query_of
from cmdp_core.links.reader import Reader
from cmdp_core.runs.simulation import simulate
from tests.conftest import ROOT

EXAMPLE = (ROOT / "examples/my_lesson.toml").read_text("utf-8")


@pytest.fixture
def write(tmp_path):
    shutil.copy(ROOT / "examples/machine.csv", tmp_path)

    def write(text):
        (tmp_path / "mine.toml").write_text(text, "utf-8")
        return tmp_path / "mine.toml"

    return write


def test_the_examples_claim_holds():
    ((evidence,),) = (one.evidence for one in own_lessons([ROOT / "examples/my_lesson.toml"]))
    assert evidence.failures(run_experiment(evidence.experiment(), jobs=1)) == []


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("question =", "questoin =", "Unknown key 'questoin'. Did you mean 'question'?"),
        ('label = "L', 'lable = "L', "at controls 1: Unknown key 'lable'. Did you mean 'label'?"),
        (
            "at_least",
            "atleast",
            "at evidence 1 claims 1: Unknown key 'atleast'. Did you mean 'at_least'?",
        ),
        ("evidence.claims]]", "evidence.claim]]", "'claim'. Did you mean 'claims'?"),
        ("seeds =", "sedes =", "at evidence 1: Unknown key 'sedes'. Did you mean 'seeds'?"),
        (
            "{ episodes = 1000 }",
            "{ episods = 1000 }",
            "at link, with the option 'Greedy' and '0': Unknown link parameter 'episods'. Did",
        ),
        (
            '= { agent = "uc3rl" } }',
            '= { agent = "uc3lr" } }',
            "at the option 'UC³RL' and '0': Unknown agent 'uc3lr'. Did",
        ),
        ('top = { agent = "greedy" }', 'top = { agent = "gredy" }', "Did you mean 'greedy'?"),
        (
            'top = { agent = "greedy"',
            'top = { measure = "gap", agent = "greedy"',
            "needs gap = true",
        ),
        ('top = { agent = "greedy"', 'top = { episode = 999, agent = "greedy"', "nearest is 1000"),
        ('top = { agent = "greedy"', 'top = { point = [3], agent = "greedy"', "point = [3]"),
        ("seeds = 10", "seeds = 10\nfirst_episodes = 2000", "first_episodes = 2000 is not"),
        ("{ episodes = 1000 }", "{ ridge = 1 }", "Unknown link parameter 'ridge'"),
        ("answer = 1", "answer = 2", "answer = 2 is not allowed: give 0 to 1"),
        ("answer = 1", 'answer = "b"', "at answer: 'b' is not allowed"),
        ("answer = 1", "", "The key 'answer' is missing"),
        ("answer = 1", "answer = 1\nhelm = true", "helm = true needs env = 'sailing'"),
        ('table = "machine', 'table = "mashine', "at table: Cannot read the file"),
    ],
)
def test_a_mistake_names_its_key(write, right, wrong, words):
    assert EXAMPLE.count(right) == 1
    with pytest.raises(InputError, match=r"In the lesson 'mine\.toml'") as error:
        own_lessons([write(EXAMPLE.replace(right, wrong))])
    assert words in str(error.value)


def test_its_site_has_its_text_as_text_and_a_false_claim_is_reported(write, tmp_path):
    text = EXAMPLE.replace("1000", "20").replace("at_least = 3", "at_least = 900")
    text = text.replace("A bonus for", "<b>*A*</b> ![](x) {bonus} for").replace("UC³RL.", "{x}<i>.")
    done = CliRunner().invoke(
        cli, ["export", "--lesson", str(write(text)), "--out", str(tmp_path / "site")]
    )
    assert (
        done.exit_code == 0 and "the ratio is " in done.stderr and "at_least = 900" in done.stderr
    )
    index, page = (file.read_text("utf-8") for file in sorted((tmp_path / "site").glob("*.html")))
    assert index.count("<li>") == 1
    assert "try another.\n- With luck, that routine is the best one.\n- Without luck" in page
    assert "&lt;b&gt;*A*&lt;/b&gt; ![](x) {bonus}" in page and "{x}&lt;i&gt;." in page


@pytest.mark.parametrize(
    "link",
    [
        "env=sailing&size=3&seed=2&order=drift",
        "env=lock&agent=linear-i&oracle=linear&ridge=0.5&env_seed=4&order=1,2",
        "env=riverswim&agent=uniform",
        "env=riverswim&agent=greedy&race=linear-i&race.ridge=0.5",
        "env=table&agent=lsvi-ucb&horizon=4",
    ],
)
def test_a_lesson_started_from_a_run_works_as_it_is(write, link):
    table = read_table((ROOT / "examples/machine.csv").read_bytes())
    runs = Reader(query_of(f"v=3&episodes=12&{link}"), table).race()
    keys = [run.key for run in runs]
    (lesson,) = own_lessons([write(starter_lesson(runs, "map1", "machine.csv"))])
    assert [run.key for run in lesson.runs()] == keys and len(keys) == 1 + ("race" in link)
    (evidence,) = lesson.evidence
    experiment = evidence.experiment()
    measured = [experiment.run_at({}, label, runs[0].seed).key for label in experiment.agents]
    assert measured[: len(keys)] == keys
    assert "times the regret" in evidence.findings(run_experiment(experiment, jobs=1))


def test_a_control_for_the_learner_can_be_added_to_a_started_lesson(write):
    runs = Reader(query_of("v=3&env=riverswim&episodes=12&reward_bonus=0.5")).race()
    control = """
        [[controls]]
        label = "Learner"
        options = { a = {}, b = { agent = "greedy" }, c = { agent = "uniform" } }
    """
    (lesson,) = own_lessons([write(starter_lesson(runs) + control)])
    agents = [lesson.runs([0, at])[0].agent for at in range(3)]
    assert [agent.name for agent in agents] == ["uc3rl", "greedy", "uniform"]
    assert agents[0].params.reward_bonus == 0.5


def test_a_claim_can_be_a_percentage(write):
    text = EXAMPLE.replace("1000", "5").replace("{ratio}", "{percent}")
    text = text.replace('top = { agent = "greedy" }', 'top = { agent = "uc3rl" }')
    (evidence,) = own_lessons([write(text)])[0].evidence
    assert "has 100% times" in evidence.findings(run_experiment(evidence.experiment(), jobs=1))


@pytest.mark.parametrize(
    ("name", "regrets", "ratio"),
    [
        ("started-from-a-run", [15.181146266931783, 15.181146266931783], 1.3076263577040765),
        ("started-from-a-table", [1.2199999999999998, 0.7455999999999999], 1.034595746711416),
        ("written-by-hand", [3.61185664, 11.52200406], 2.7026986553855776),
    ],
)
def test_a_lesson_for_an_earlier_release_has_the_runs_that_it_had(name, regrets, ratio):
    """The figures are those that the release 7be1d8c gave for these files."""
    (lesson,) = own_lessons([ROOT / f"tests/lessons/released/{name}.toml"])
    assert not re.search(r"\d", lesson.look)  # as the old names of panels had
    for option, expected in enumerate(regrets):
        sim = simulate(lesson.runs([option])[0])
        assert sum(sim.step().regret for _ in range(sim.episodes)) == pytest.approx(expected)
    (evidence,) = lesson.evidence
    results = run_experiment(evidence.experiment(), jobs=1)
    assert evidence.claims[0].ratio(results) == pytest.approx(ratio)


def test_a_log_with_a_label_that_looks_misspelt_still_opens(write, tmp_path):
    rows = [f"{episode},c,new,run,new,1" for episode in range(60)] + ["60,c,NEW,run,new,0"]
    header = "episode,context,state,action,next_state,reward"
    (tmp_path / "machine.csv").write_text("\n".join([header, *rows]))
    with pytest.raises(InputError, match="NEW"):
        read_table((tmp_path / "machine.csv").read_bytes())
    with pytest.warns(match="different labels"):
        (lesson,) = own_lessons([write(EXAMPLE)])
    assert "NEW" in lesson.evidence[0].experiment().env.build().states


SUBCLASSES = """
from cmdp_core.agents.linear_ii import LinearII
from cmdp_core.envs.builtin.riverswim import RiverSwim

class Brook(RiverSwim):
    name = "brook"

class Mine(LinearII):
    name = "mine"
"""


def test_subclasses_show_their_factors_as_their_parents_do(write, tmp_path, registries):
    (tmp_path / "own.py").write_text(SUBCLASSES)
    load_plugin(tmp_path / "own.py")

    def drawn(env, agent):
        link = f'{{ env = "{env}", agent = "{agent}", episodes = 20 }}'
        texts = "".join(f'{key} = "."\n' for key in ("title", "question", "explanation"))
        file = write(f'{texts}choices = ["a"]\nanswer = 0\nfactors = true\nlink = {link}')
        return [chart.figure for chart in factor_charts(own_lessons([file])[0].runs()[0])]

    assert drawn("brook", "mine") == drawn("riverswim", "linear-ii")
