"""Configs and links: what they mean, what is refused, and that they come back whole."""

import tomllib
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmdp_core import InputError
from cmdp_core.experiments.files import from_mapping, parse_toml
from cmdp_core.experiments.stored import stored_toml
from cmdp_core.links.experiments import COMPARE, SWEEP
from cmdp_core.links.queries import query_of, run_query
from cmdp_core.links.reader import Reader, check_live
from cmdp_core.links.study import Study

BASE = {"env": {"name": "riverswim"}, "agents": [{"name": "uc3rl"}]}


def test_runs_are_ordered_by_point_then_agent_then_seed():
    text = """
        seeds = [5, 2]
        [env]
        name = "lock"
        seed = 3
        [[agents]]
        name = "linear-i"
        label = "mine"
        [[agents]]
        name = "greedy"
        [sweep]
        env.horizon = [8, 4]
        "agent.bonus" = [0.5]
    """
    tasks = parse_toml(text.replace("\n", "\r\n").encode("utf-8-sig"), Path()).tasks
    assert [(t.run.env.params.horizon, t.label, t.run.seed) for t in tasks] == [
        (horizon, label, seed)
        for horizon in (8, 4)
        for label in ("mine", "greedy")
        for seed in (5, 2)
    ]
    first = tasks[0].run
    assert (first.agent.params.reward_bonus, first.agent.params.dynamics_bonus) == (0.5, 0.5)
    assert (first.env.params.seed, first.episodes) == (3, 1000)


def test_a_saved_config_reads_back():
    agents = [
        {"name": "uc3rl"},
        {"name": "uc3rl", "delta": 0.1},
        {"name": "greedy"},
        {"name": "greedy"},
    ]
    experiment = from_mapping(
        BASE | {"agents": agents, "sweep": {"env.contexts": [2, "continuous"]}, "split": True}
    )
    saved = tomllib.loads(stored_toml(experiment))
    assert list(experiment.agents) == [
        "uc3rl",
        "uc3rl (delta=0.1)",
        "greedy",
        "greedy #2",
    ]
    assert (saved["format"], saved["agents"][2]) == (4, {"name": "greedy", "label": "greedy"})
    assert stored_toml(from_mapping(saved)) == stored_toml(experiment)
    reader = Reader(SWEEP.query(experiment))
    assert stored_toml(SWEEP.read(reader)) == stored_toml(experiment)
    assert reader.finish() == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"episode": 5}, "Did you mean 'episodes'"),
        ({"env": {"name": "lock", "horizn": 3}}, "Did you mean 'horizon'"),
        ({"agents": [{"name": "uc3rl", "reward_bonsu": 1}]}, "Did you mean 'reward_bonus'"),
        ({"sweep": {"env.horizons": [1]}}, "Did you mean 'env.horizon'"),
        ({"sweep": {"env.horizon": [4, 0]}}, "env.horizon = 0"),
        ({"sweep": {"env.horizon": 4}}, "must be a list"),
        ({"sweep": {"env.horizon": []}}, "needs values"),
        ({"sweep": {"agent.bonus": [1], "agent.reward_bonus": [1]}}, "sets both"),
        ({"seeds": [1, 1]}, "twice"),
        ({"seeds": 0}, "seeds = 0"),
        ({"agents": []}, r"\[\[agents\]\]"),
        ({"agents": [{"name": "greedy", "label": "a"}] * 2}, "Two agents"),
        ({"env": {}}, "either a name or a file"),
        (
            {"env": {"name": "random", "model": "general"}, "agents": [{"name": "linear-i"}]},
            "features",
        ),
        ({"format": 5}, "format 5"),
        ({"sweep": {"agent.oracle": ["linnear"]}}, "agent.oracle = 'linnear' is not allowed"),
    ],
)
def test_a_wrong_config_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        from_mapping(BASE | change)


def test_a_link_reads_back():
    run = Reader(query_of("http://x/?env=lock&agent=uc3rl&horizon=7&seed=3&env_seed=2")).run()
    assert (run.env.name, run.env.params.horizon, run.seed, run.env.params.seed) == (
        "lock",
        7,
        3,
        2,
    )
    query = run_query(run)
    assert set(query) == {"v", "env", "horizon", "seed", "env_seed"}
    assert Reader(query_of(urlencode(query))).run().key == run.key


@given(st.floats(0, 1000))
def test_numbers_in_links_come_back_exactly(bonus):
    run = Reader({"reward_bonus": repr(bonus)}).run()
    assert Reader(run_query(run)).run().agent.params.reward_bonus == bonus


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("horizon=0", "horizon = '0'"),
        ("reward_bonus=-1", "reward_bonus = '-1'"),
        ("dynamics_bonus=nan", "dynamics_bonus = 'nan'"),
        ("env_seed=x", "env_seed = 'x'"),
        ("env=rivr", "Unknown environment 'rivr'"),
        ("agent=nobody", "Unknown agent 'nobody'"),
        ("horizn=3", "Did you mean 'horizon'"),
        ("states=10000&horizon=1000", "Reduce horizon"),
        ("episodes=1000000", "cmdp-lab run"),
        ("env=table", "a link cannot carry"),
        ("oracle=lniear", "Did you mean 'linear'"),
        ("v=9", "format '9'"),
    ],
)
def test_a_bad_link_gets_a_message_and_the_default(query, message):
    reader = Reader(query_of(query + "&seed=4"))
    assert reader.run().key == Reader({"seed": "4"}).run().key
    (problem,) = reader.finish()
    assert message in problem


KEYS = st.sampled_from(
    [
        "env",
        "agent",
        "agents",
        "horizon",
        "episodes",
        "seeds",
        "seed",
        "contexts",
        "candidates",
        "model",
        "states",
        "realizable",
        "skew",
        "reward_bonus",
        "1.ridge",
        "2.label",
        "1.label",
        "gap",
        "preset",
        "oracle",
        "1.oracle",
        "size",
        "resolution",
        "v",
        "sweep.episodes",
        "sweep.env.states",
        "sweep.x",
    ]
)
WORDS = st.sampled_from(
    [
        "0",
        "1",
        "3",
        "-1",
        "1e400",
        "nan",
        "1,2",
        ",",
        "1_0",
        "٣",
        "true",
        "continuous",
        "general",
        "random",
        "lock",
        "sailing",
        "finite",
        "linear",
        "never-learns",
        "table",
        "greedy",
        "uc3rl,linear-i",
        "linear-ii",
        "ucbvi-blind",
        "100000000000000000000",
        "1000",
    ]
)


@given(st.dictionaries(KEYS | st.text(max_size=4), WORDS | st.text(max_size=6), max_size=6))
def test_any_link_gives_something_to_show(query):
    check_live(Reader(query).run())
    assert COMPARE.read(Reader(query)).count > 0
    assert SWEEP.read(Reader(query)).sweep
    assert Study.read(Reader(query)).episodes > 0


NAMES = st.sampled_from(
    [
        "name",
        "file",
        "label",
        "horizon",
        "seed",
        "contexts",
        "reward_bonus",
        "env.horizon",
        "agent.bonus",
        "episodes",
        "env",
    ]
)
VALUES = st.recursive(
    WORDS | st.integers() | st.floats() | st.booleans() | st.dates() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)


@given(
    st.dictionaries(
        st.sampled_from(["format", "episodes", "seeds", "gap", "env", "agents", "sweep"]),
        VALUES,
        max_size=2,
    ),
    st.dictionaries(NAMES, VALUES, max_size=1),
    st.dictionaries(NAMES, VALUES, max_size=1),
)
def test_any_config_gives_an_experiment_or_our_error(top, env, agent):
    config = {"env": BASE["env"] | env, "agents": [BASE["agents"][0] | agent]} | top
    with suppress(InputError):
        assert stored_toml(from_mapping(config))


@given(st.binary(max_size=60) | st.text("[]{}=\"'.,\n a1", max_size=40).map(str.encode))
def test_any_bytes_give_our_error(data):
    with pytest.raises(InputError):
        parse_toml(data, Path())


def test_a_sweep_link_falls_back_on_a_sweep_that_fits_and_keeps_the_rest():
    for extra, problems in (({}, 0), ({"sweep.agent.ridge": "1,2"}, 1)):
        reader = Reader({"env": "lock", "agents": "greedy", "seeds": "2"} | extra)
        experiment = SWEEP.read(reader)
        assert (experiment.env.name, experiment.count) == ("lock", 8)
        assert (experiment.sweep, len(reader.finish())) == (
            {"episodes": (250, 500, 1000, 2000)},
            problems,
        )
