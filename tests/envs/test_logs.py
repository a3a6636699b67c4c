"""A world fitted to a log, a random start, and tables that used to be misread."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from scipy.sparse import csr_array

from cmdp_core import (
    InputError,
    from_arrays,
    from_function,
    from_gymnasium,
    from_log,
    load_env,
    run,
    run_experiment,
    to_gymnasium,
)
from cmdp_core.envs.importers.writer import to_csv
from tests.conftest import ROOT

HEADER = "state,action,next_state,probability,reward"
STEPS = "episode,step,state,action,reward,next_state"
SAMPLE = ROOT / "cmdp_core/envs/importers/sample_log.csv"


def best(env, context=0):
    return env.original_value(env.mdp(env.contexts[context]).solve().value)


@pytest.fixture
def read(tmp_path):
    def read(text, reader=load_env, encoding="utf-8", **parameters):
        (tmp_path / "file.csv").write_bytes(text.encode(encoding))
        return reader(tmp_path / "file.csv", **parameters)

    return read


@pytest.mark.parametrize("flag", ["done", "terminated", "Terminal", "is_done"])
@pytest.mark.parametrize(("no", "yes"), [("False", "True"), ("0", "1.0"), ("", "WAHR")])
def test_a_done_column_ends_the_episode(read, flag, no, yes):
    text = f"{HEADER},{flag}\nroad,walk,door,1,-1,{no}\ndoor,walk,door,1,10,{yes}\n"
    assert best(read(text, horizon=6)) == pytest.approx(9)


def test_a_misspelt_next_state_is_named_and_a_real_one_can_be_confirmed(read, tmp_path):
    text = f"{HEADER},done\nhome,go,market,1,0\nhome,stay,home,1,0.1\nmarket,go,home,1,0\n"
    text += "market,stay,markte,1,1"
    with pytest.raises(InputError, match=r"Row 5: .*'markte'. Did you mean 'market'"):
        read(text, horizon=6)
    stored = {"env": {"file": tmp_path / "file.csv"}, "agents": [{"name": "uniform"}], "seeds": 1}
    assert len(run_experiment(stored | {"format": 2}).summary) == 1
    assert best(read(text.replace("markte", "market"), horizon=6)) == pytest.approx(5)
    for confirmation in (",true", "\nmarkte,stay,markte,1,0"):
        assert best(read(text + confirmation, horizon=6)) == pytest.approx(1.4)


@pytest.mark.parametrize(
    ("gain", "loss"),
    [("$1,200.50", "($200.25)"), ("$ 1,200.50", "-$200.25"), ("1.200,50 €", "-200,25 €")],
)
def test_currency(read, gain, loss):
    env = read(f'{HEADER}\na,x,b,1,"{gain}"\nb,x,a,1,"{loss}"\n', horizon=2)
    rewards = env.original_value(env.mdp(0).rewards[0, :, 0], 1)
    assert rewards == pytest.approx([1200.5, -200.25])


def test_two_currencies_are_refused(read):
    with pytest.raises(InputError, match="Row 3: reward '€2' is in another currency"):
        read(f"{HEADER}\na,x,b,1,$1\nb,x,a,1,€2\n")


def test_totals_and_units_are_skipped_with_a_notice(read):
    env = read(f"{HEADER}\n,,,%,USD\na,x,b,1,3\nb,x,a,1,4\nsummer Total,,,2,7\n", horizon=2)
    assert best(env) == pytest.approx(7)
    assert "row 2, which holds units" in env.notices[0] and "row 5" in env.notices[1]
    with pytest.raises(InputError, match=r"Row 2: .* holds units"):
        read(f"{HEADER}\nname,name,name,share,USD\na,x,a,1,3\n")


@pytest.mark.parametrize(("label", "encoding"), [("дом", "cp1251"), ("בית", "cp1255")])
def test_a_legacy_code_page_gets_a_notice(read, label, encoding):
    text = f"{HEADER}\n{label},x,{label},1,1\n"
    assert "UTF-8" in read(text, encoding=encoding).notices[0]
    assert not read(text).notices


def test_a_frame_reads_as_its_file():
    path = ROOT / "examples/machine.csv"
    frame = pd.read_csv(path)
    for given in (frame, frame.set_index(["state", "action"])):
        assert load_env(given).table.digest == load_env(path).table.digest


def test_sparse_matrices_are_told_how_to_convert():
    with pytest.raises(InputError, match="toarray"):
        from_arrays([csr_array(np.eye(2))] * 3, np.zeros((2, 3)))


def test_a_reset_of_ones_own_is_refused_only_if_it_starts_elsewhere():
    class Near(FrozenLakeEnv):
        start = 14

        def reset(self, **options):
            super().reset(**options)
            self.s = self.start
            return self.s, {}

    lake = Near(is_slippery=False)
    with pytest.raises(InputError, match=r"Near\.reset"):
        from_gymnasium([lake], horizon=2)
    assert best(from_gymnasium([lake], horizon=2, start_state=14)) == 1
    lake.start = 0
    assert best(from_gymnasium([lake], horizon=6)) == 1


def test_a_random_start_in_every_importer_is_worth_the_mean_of_its_starts(read):
    p, r, probabilities = np.eye(2)[:, None], np.array([[2.0], [6]]), [0.25, 0.75]
    stepped = "".join(f"a,x,a,1,2,0.25,{h}\nb,x,b,1,6,75%,{h}\n" for h in (1, 2, 3))
    drawn = {"phi": np.eye(2)[:, None], "support": p}
    worlds = [
        from_arrays(p, r, 3, probabilities, **drawn),
        from_function(
            lambda _: (p, r), lambda g: g.random(1), 3, probabilities, reward_range=(2, 6), **drawn
        ),
        read(f"{HEADER},start_probability\na,x,a,1,2,0.25\nb,x,b,1,6,0.75\n", horizon=3),
        read(f"{HEADER},start_probability,step\n{stepped}"),
    ]
    for env in (*worlds, read(to_csv(worlds[0]))):
        assert best(env) == pytest.approx(3 * (0.25 * 2 + 0.75 * 6))
        assert run(env, "linear-ii", 3).regret.sum() == 0
    game = to_gymnasium(worlds[0])
    firsts = [game.reset(seed=seed)[0] for seed in range(200)]
    assert {one["step"] for one in firsts} == {0}
    assert np.mean([one["state"] for one in firsts]) == pytest.approx(0.75, abs=0.1)


def test_taxi_starts_at_random():
    (name,) = (name for name in gymnasium.registry if name.startswith("Taxi-"))
    core = gymnasium.make(name).unwrapped
    values = np.zeros(500)
    for _ in range(20):
        values = np.array(
            [max(r + (not d) * values[n] for ((_, n, r, d),) in core.P[s].values()) for s in core.P]
        )
    env = from_gymnasium([core], horizon=20)
    assert best(env) == pytest.approx(values @ core.initial_state_distrib)


def test_a_log_by_hand(read):
    rows = [
        "1,0,a,x,1,b",
        "1,1,b,x,5,b",
        "2,0,a,x,3,a",
        "2,1,a,y,0,b",
        "3,0,a,x,2,b",
        "3,1,b,x,7,b",
    ]
    env = read("\n".join([STEPS, *rows]), from_log)
    mdp = env.mdp(0)
    assert (env.horizon, env.states, env.actions) == (2, ("a", "b"), ("x", "y"))
    assert mdp.transitions[0, 0, 0] == pytest.approx([1 / 3, 2 / 3])
    assert best(env) == pytest.approx(max(2 + 2 / 3 + 6 * 2 / 3, 0 + 6))
    assert env.visits.visits.tolist() == [3, 1, 2, 0]
    assert env.table.unavailable.ravel().tolist() == [False, False, False, True]
    assert "6 steps of 3 episodes" in env.notices[0] and "fitted to your log" in env.notices[0]


def test_a_log_is_the_same_in_any_order_and_form(tmp_path):
    frame, clean = pd.read_csv(SAMPLE), from_log(SAMPLE)
    frame.to_excel(tmp_path / "log.xlsx", index=False)
    renumbered = frame.assign(episode=frame.groupby("context").episode.rank("dense"))
    others = frame.sample(frac=1, random_state=0), frame.drop(columns="step"), renumbered
    for other in (*others, tmp_path / "log.xlsx", frame.assign(probability=0.5)):
        assert from_log(other).table.digest == clean.table.digest
    unnamed = from_log(frame.drop(columns="context"))
    assert sorted(unnamed.space.vectors.ravel()) == sorted(clean.space.vectors.ravel())
    assert load_env(SAMPLE).table.digest == clean.table.digest


def test_a_long_log_finds_its_world():
    rng = np.random.default_rng(0)
    p, r, probabilities = rng.dirichlet(np.ones(3), (3, 2)), rng.normal(size=(3, 2)), [0.6, 0.4, 0]
    state, parts = rng.choice(3, 4000, p=probabilities), []
    for step in range(4):
        action = rng.integers(2, size=4000)
        arrival = (rng.random((4000, 1)) > p[state, action].cumsum(axis=1)).sum(axis=1)
        columns = np.arange(4000), step, state, action, rng.normal(r[state, action]), arrival
        parts.append(pd.DataFrame(dict(zip(STEPS.split(","), columns, strict=True))))
        state = arrival
    log = pd.concat(parts)
    truth = best(from_arrays(p, r, 4, probabilities))
    assert best(from_log(log)) == pytest.approx(truth, abs=0.15)
    timed = from_log(log.assign(done=log.step == 3))
    assert timed.table.digest == from_log(log).table.digest and "time limit" in timed.notices[1]


@pytest.mark.parametrize(
    ("rows", "value", "notice"),
    [
        ("1,0,road,walk,-1,door,0 1,1,door,walk,10,door,1", 9, "Fitted"),
        ("1,0,a,x,-1,goal 2,0,a,y,-2,a 2,1,a,y,-2,a", -1, "Terminal, because episodes stop"),
        ("1,0,a,x,-1,pit,0 2,0,a,y,-2,a,0 2,1,a,y,-2,a,0", -11, "never leaves"),
        ("1,0,a,x,-1,a,0 1,1,a,y,-2,pit,0", -6, "never leaves"),
        ("1,0,a,x,4,b,1 1,1,b,x,9,b,1", 4, "Left out 1 row"),
    ],
)
def test_how_a_logs_episodes_end(read, rows, value, notice):
    env = read("\n".join([STEPS + ",done", *rows.split()]), from_log, horizon=6)
    assert best(env) == pytest.approx(value)
    assert notice in " ".join(env.notices)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{STEPS} 1,0,a,x,1,b 1,0,b,x,1,b", "Row 3: step '0' is also in row 2"),
        (f"{STEPS} 1,0,a,x,1,b 1,1,c,x,1,b", "Row 3: state 'c' is not the next_state of row 2"),
        (f"{STEPS},context 1,0,a,x,1,b,p 1,1,b,x,1,b,q", "Row 3: context 'q' differs"),
        (f"{STEPS} 1,0,a,x,1,a 1,10,b,x,1,a", "Row 3: state 'b' is not the next_state"),
        (f"{STEPS} 1,0,a,x,,b", "Row 2: reward is empty"),
        (f"{STEPS},done 1,0,a,x,1,b,maybe", "neither true nor false"),
        ("episode,action,reward,next_state 1,x,1,b", "lacks the column 'state'"),
    ],
)
def test_a_bad_log_says_why(read, text, words):
    with pytest.raises(InputError, match=words):
        read("\n".join(text.split()), from_log)


@pytest.mark.parametrize("flags", ["terminated,truncated", "done,truncated", "done,terminated"])
def test_a_truncated_episode_ends_nothing(read, flags):
    values = {"terminated": 0, "truncated": 1, "done": 1}
    cut = ",".join(str(values[name]) for name in flags.split(","))
    rows = f"1,0,a,x,0,a,0,0 1,1,a,y,5,a,{cut} 2,0,a,x,0,a,0,0 2,1,a,x,0,a,{cut}"
    assert best(read("\n".join([f"{STEPS},{flags}", *rows.split()]), from_log)) == pytest.approx(10)


def test_a_step_only_orders_the_rows():
    frame = pd.read_csv(SAMPLE)
    for steps in (10 * frame.step, frame.index):
        other = from_log(frame.assign(step=steps).sample(frac=1, random_state=0))
        assert (other.horizon, other.table.digest) == (7, from_log(SAMPLE).table.digest)


def test_a_config_with_no_format_fits_a_log_as_run_does():
    env = from_log(SAMPLE)
    config = {"env": env, "agents": [{"name": "uc3rl"}], "episodes": 20, "seeds": 1}
    assert run_experiment(config).summary.total_regret[0] == pytest.approx(
        run(env, "uc3rl", 20).regret.sum()
    )


def test_an_environment_with_one_state_need_not_say_where_it_starts():
    class Bandit(gymnasium.Env):
        P = {0: {0: [(1.0, 0, 0.2, False)], 1: [(1.0, 0, 0.7, False)]}}

    assert best(from_gymnasium([Bandit()], horizon=2)) == pytest.approx(1.4)
