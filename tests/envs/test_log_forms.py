"""Logs as people keep them, each with its value worked out by hand or by an outside table."""

import bz2
import gzip
import io
import re
import tracemalloc
import warnings
import zipfile

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from cmdp_core import InputError, from_gymnasium, from_log, load_env, run
from cmdp_core.common import limits
from cmdp_core.common.text import AdjustedWarning
from cmdp_core.envs.importers.environment import TableEnv
from cmdp_core.envs.importers.log import SAMPLE
from cmdp_core.envs.importers.reader import read_table
from cmdp_core.envs.importers.sources import file_sheets
from cmdp_core.envs.importers.writer import to_csv
from cmdp_core.experiments.files import from_mapping
from cmdp_core.player.scene import Scene
from cmdp_ui.controls.uploads import _table as uploaded
from tests.conftest import ROOT
from tests.envs.test_tables import workbook
from tests.helpers import best_value

pytestmark = pytest.mark.filterwarnings("ignore::cmdp_core.common.text.AdjustedWarning")

GYM = "episode,state,action,reward,next_state,terminated,truncated"
DONE = "episode,state,action,reward,next_state,done"
CASES = {
    "a row that only resets": (
        f"{GYM} 1,home,go,1,goal,1,0 2,goal,go,0,home,0,0 2,home,go,1,goal,1,0",
        (1, 1, "Left out 1 row in which the environment only resets"),
    ),
    "a reset under the old episode's number": (
        f"{GYM} 1,home,go,1,goal,1,0 1,goal,go,0,home,0,0 2,home,go,1,goal,1,0",
        (1, 1, "only resets"),
    ),
    "a column reset": (
        f"{GYM},reset 1,a,go,0,b,0,0,1 1,b,go,2,c,1,0,0",
        (1, 2, "only resets"),
    ),
    "episodes that return to their start": (
        f"{GYM} 1,a,go,0,b,0,0 1,b,go,5,a,1,0 2,a,go,0,b,0,0 2,b,go,5,a,1,0",
        (2, 5, ""),
    ),
    "the last next_state is the reset's": (
        f"{GYM} 1,A,go,0,B,0,0 1,B,go,1,B,0,0 1,B,go,1,A,0,1",
        (4, 3, "Did not use the next_state of 1 row"),
    ),
    "a cycle that is cut at its start": (f"{GYM} 1,a,go,0,b,0,0 1,b,go,1,a,0,1", (4, 2, "")),
    "several episodes under one id": (
        f"{DONE} ann,a,go,1,b,0 ann,b,go,1,c,1 ann,a,go,3,b,0 ann,b,go,3,c,1",
        (2, 4, ""),
    ),
    "the same, with steps that begin anew": (
        "session,t,s,a,r,sp ann,0,a,go,1,b ann,1,b,go,1,c ann,0,a,go,3,b ann,1,b,go,3,c",
        (2, 4, ""),
    ),
    "the probability of the logged action": (
        f"{DONE},prob 1,a,x,1,b,1,0.3 2,a,y,2,b,1,0.7",
        (1, 2, "Ignored the column"),
    ),
    "an episode's number in two spellings": (
        "episode,s,a,r,sp 1,a,x,1,b 1.0,b,x,2,c 2.0,a,x,1,b 2,b,x,2,c",
        (2, 3, ""),
    ),
    "clicks as true and false": ("arm,reward a,True a,FALSE b,false", (None, 0.5, "")),
    "no episodes": ("s,a,r,sp 1,1,0,2 2,1,5,3 1,1,0,2", (2, 5, "for 2 episodes")),
    "no next_state where it is done": (f"{DONE} 1,a,x,1,b,0 1,b,x,2,,1", (5, 3, "")),
    "a bandit": ("context,action,reward am,tea,1 am,soup,0", (None, 1, "")),
    "a bandit with rounds": ("t,arm,reward 1,tea,1 2,soup,0 3,tea,2", (None, 1.5, "")),
    "no next_state at all": (
        "observations,actions,rewards,terminals,timeouts a,x,1,0,0 b,x,2,1,0 a,x,1,0,0 b,x,4,1,0",
        (5, 4, "for 2 episodes"),
    ),
    "a last row with only the state": (
        "episode,obs,action,reward,terminated 1,a,x,1,0 1,b,x,2,0 1,c,,,1",
        (5, 3, "Left out 1 row after"),
    ),
    "padding after the end": (
        f"{DONE} 1,a,x,4,b,1 1,b,x,0,b,1 1,b,x,0,b,1",
        (3, 4, "Left out 2 rows after"),
    ),
    "a tuple as NumPy prints it": (
        'episode,s,a,r,sp 1,"(0,0)",x,1,"(np.int64(0),np.int64(0))"',
        (3, 3, ""),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_log_gives_its_value_from_python_as_an_upload_and_in_a_config(case, tmp_path):
    text, (horizon, value, notice) = CASES[case]
    (file := tmp_path / "log.csv").write_text("\n".join(text.split()))
    given = {"horizon": horizon} if horizon else {}
    with warnings.catch_warnings(record=True, action="always") as caught:
        env = from_log(file, horizon)
    assert [notice in str(one.message) for one in caught] == ([True] if notice else [])
    config = from_mapping({"env": {"file": file} | given, "agents": [{"name": "uniform"}]})
    upload, frame = TableEnv(uploaded(file.read_bytes()), **given), pd.read_csv(file)
    for world in (env, upload, config.env.build(), from_log(frame, horizon)):
        assert best_value(world) == pytest.approx(value)
        assert notice in " ".join(world.notices)


def test_a_faulty_table_with_episodes_says_why_it_was_read_as_a_log():
    with pytest.warns(AdjustedWarning, match=r"as a log.* Row 2: The probabilities .* sum to 0\.9"):
        read_table(b"episode,s,a,r,sp,prob\n1,a,x,1,a,0.5\n1,a,x,3,b,0.4")


def test_a_start_that_is_drawn_in_two_steps_is_shown_after_both(monkeypatch):
    monkeypatch.setattr(limits, "FITTED", 20_000)
    first = [*range(40), 7, 7]
    columns = {"episode": range(42), "state": first, "next_state": first, "reward": 1}
    env = from_log(pd.DataFrame(columns | {"action": ["x", "y"] * 21}), horizon=2)
    scene = Scene(env).describe()
    assert env.added_steps == scene["units"]["addedSteps"] == 2
    assert scene["names"][scene["firstChoice"]] == "7"


def test_each_form_in_the_manual_has_the_value_that_it_states():
    manual = (ROOT / "docs/own-worlds.md").read_text("utf-8")
    examples = re.findall(r"`([^`]+ / [^`]+)` \| (\d+) \| (-?\d+) \|", manual)
    assert len(examples) == 12
    for text, horizon, value in examples:
        env = TableEnv(read_table(text.replace(" / ", "\n").encode()), horizon=int(horizon))
        assert best_value(env) == pytest.approx(float(value)), text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("state,action,reward a,x,1 b,x,2", "Add a column episode or next_state"),
        (
            f"{DONE} 1,a,x,1,b,0 1,c,x,1,b,0",
            "Row 3: state 'c' is not .* row 2 .* Add a column done",
        ),
        (f"{DONE} {'1,new,x,1,new,1 ' * 3}2,NEW,x,1,new,1", "Row 5: state 'NEW' .* mean 'new'"),
        ("s,a,r,sp,prob a,x,1,b,0.3", "If the file is a log, add a column episode"),
        ("s,a,r,sp,probablity a,x,1,b,1", "lacks the column 'probability'"),
        ("episode,env,s,a,r,sp 1,0,a,x,1,b 1,,b,x,1,c", "Row 3: env is empty"),
        ("episode,s,a,r,sp 1,a,x,1,b 1,b,x,1,c,,,7", "Row 3 has more cells .* '7'"),
        ("episode,s,a,r 1,[1.\t0.\t...\t0.],x,1", "Row 2: .* cut short"),
        (f"{DONE},horizon 1,a,x,1,a,0,5 1,a,x,1,a,0,6", "Row 3: .* change it in every row"),
    ],
)
def test_an_ambiguous_log_says_what_to_add(text, words):
    with pytest.raises(InputError, match=words):
        read_table("\n".join(text.split(" ")).encode())


def recorded(name, mode, limit, steps, count=8, odds=None, **options):
    """Random play in a vector environment, with each step written down as it comes."""
    envs = SyncVectorEnv(
        [lambda: gymnasium.make(name, max_episode_steps=limit, **options)] * count,
        autoreset_mode=mode,
    )
    (state, _), rng = envs.reset(seed=0), np.random.default_rng(0)
    episode, rows = np.arange(count), []
    for _ in range(steps):
        action = rng.choice(envs.single_action_space.n, count, p=odds)
        next_state, reward, terminated, truncated, _ = envs.step(action)
        rows.append(np.stack([episode, state, action, reward, next_state, terminated, truncated]))
        state, ended = next_state, terminated | truncated
        episode = episode + count * ended
        if mode == AutoresetMode.DISABLED and ended.any():
            state, _ = envs.reset(options={"reset_mask": ended})
    return pd.DataFrame(np.hstack(rows).T, columns=GYM.split(","))


WORLDS = {  # the options, the probabilities of the actions, the limit, the steps and the tolerance
    "lake": ("FrozenLake-v1", {"desc": ["SFF", "FFF", "HFG"]}, None, 10, 5000, 0.05),
    "cliff": ("CliffWalking-v1", {}, [0.2, 0.55, 0.2, 0.05], 30, 1000, 1e-9),
}


def test_a_time_limit_in_done_is_no_exit():
    log = recorded("CliffWalking-v1", AutoresetMode.DISABLED, 30, 900, count=1)
    assert not log.terminated.any()
    log = log.drop(columns="terminated").rename(columns={"truncated": "done"})
    assert best_value(from_log(log)) == pytest.approx(-30)


def counted_value(log, horizon):
    """V* from state 0, by backward induction on the rows themselves."""
    values = pd.Series(0.0, log.state.unique())
    for _ in range(horizon):
        returns = log.reward + log.next_state.map(values).where(log.terminated == 0, 0)
        values = returns.groupby([log.state, log.action]).mean().groupby("state").max()
    return values[0]


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("world", WORLDS)
def test_a_vector_environments_log_has_the_value_of_its_table(world, mode):
    name, options, odds, limit, steps, tolerance = WORLDS[world]
    log = recorded(name, mode, limit, steps, odds=odds, **options)
    truth = best_value(from_gymnasium([gymnasium.make(name, **options)], horizon=limit))
    ends = ["terminated", "truncated"]
    if mode != AutoresetMode.SAME_STEP and tolerance > 1e-3:  # where the recorder knows every step
        after_end = log[ends].any(axis=1).shift(8, fill_value=False)
        real = log[~after_end] if mode == AutoresetMode.NEXT_STEP else log
        assert best_value(from_log(log)) == pytest.approx(counted_value(real, limit), abs=0.001)
    forms = {
        "as recorded": log,
        "by episode": log.sort_values("episode", kind="stable"),
        "numbered in each env": log.assign(env=log.episode % 8, episode=log.episode // 8),
        "no episodes": log.drop(columns="episode"),
        "no next_state": log.drop(columns="next_state"),
        "one done": log.assign(done=log[ends].any(axis=1)).drop(columns=ends),
    }
    for form, frame in forms.items():
        env = from_log(frame)
        assert (env.horizon, env.random_start, env.size.stationary) == (limit, False, True), form
        assert best_value(env) == pytest.approx(truth, abs=tolerance), form


@pytest.mark.parametrize("mode", AutoresetMode)
def test_resets_to_a_random_start_are_not_taken_for_transitions(mode):
    (name,) = (name for name in gymnasium.registry if name.startswith("Taxi-"))
    table, env = gymnasium.make(name).unwrapped.P, from_log(recorded(name, mode, 15, 1200))
    assert (env.horizon, env.random_start) == (16, True)
    entries, labels = env.table.entries, [int(s) if s.isdigit() else None for s in env.states]
    for pair, arrival in zip(entries.pair.tolist(), entries.next_state.tolist(), strict=True):
        state, next_state = labels[pair // 6], labels[arrival]
        assert None in (state, next_state) or table[state][pair % 6][0][1] == next_state


def zipped(data):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("log.csv", data)
    return out.getvalue()


def in_sheets(frame):
    with pd.ExcelWriter(out := io.BytesIO()) as book:
        frame[:400].to_excel(book, sheet_name="Sheet1", index=False)
        frame[400:].to_excel(book, sheet_name="Sheet2", index=False)
    return out.getvalue()


SAVED = {
    "gz": lambda frame: gzip.compress(frame.to_csv().encode()),
    "bz2": lambda frame: bz2.compress(frame.to_csv().encode()),
    "zip": lambda frame: zipped(frame.to_csv()),
    "parquet": lambda frame: frame.to_parquet(),
    "jsonl": lambda frame: frame.to_json(orient="records", lines=True).encode(),
    "json": lambda frame: frame.to_json(orient="records", indent=1).encode(),
    "several sheets": in_sheets,
}


@pytest.mark.parametrize("form", SAVED)
def test_any_format_gives_the_same_world(form):
    whole = pd.read_csv(SAMPLE)
    for frame in (whole, whole.drop(columns=["context", "feature_temperature"])):
        data = SAVED[form](frame)
        assert read_table(data).digest == from_log(frame).table.digest
    with pytest.raises(InputError):
        read_table(data[:40] + data[-9:])


def test_a_sheet_that_is_left_out_is_counted():
    book = workbook([DONE.split(","), [1, "a", "x", 1, "a", 0]], notes_first=True)
    with pytest.warns(AdjustedWarning, match=r"'Sheet' \(no header, 1 row\)"):
        read_table(book)


def test_arrays_and_tuples_are_states():
    eye = np.eye(1200)
    chain = {"episode": 1, "state": list(eye[:-1]), "next_state": list(eye[1:])}
    frame = pd.DataFrame(chain | {"action": "go", "reward": np.arange(1199)})
    with pytest.warns(AdjustedWarning, match="1,199 steps, past the limit of 1,000.* horizon="):
        env = from_log(frame, 4)
    assert (env.n_states, best_value(env)) == (1200, pytest.approx(6))
    assert read_table(frame[:20].to_parquet()).states == from_log(frame[:20]).states
    corner = {"state": [(0, 0), (np.int64(0), np.int64(0)), np.zeros(2), [0, 0]], "episode": 1}
    assert from_log(pd.DataFrame(corner | {"action": 1, "reward": 1})).states == ("(0, 0)",)


def test_a_thousand_is_not_one():
    text = 'state,action,next_state,probability,reward\n1,x,"1,000",1,0\n"1,000",x,1.0,1,1'
    assert read_table(text.encode()).states == ("1", "1,000")


@pytest.mark.parametrize("length", [2, 2100], ids=["a random start", "one start"])
def test_a_log_with_many_states_runs_with_the_successors_that_were_seen(length):
    action, state = np.divmod(np.arange(3 * 2100), 2100)
    columns = {"episode": np.arange(3 * 2100) // length, "state": state, "next_state": state + 1}
    env = from_log(pd.DataFrame(columns | {"action": action, "reward": action + 1}), 2)
    assert best_value(env) == pytest.approx(6) == best_value(read_back(env))
    assert env.params.known_successors and len(run(env, "uc3rl", 3)) == 3


def read_back(env):
    return TableEnv(read_table(to_csv(env).encode()))


def test_memory_follows_a_logs_rows():
    rng, count = np.random.default_rng(0), 4000
    columns = {"episode": range(count), "context": np.arange(count) % 1200, "reward": 1}
    sizes = {"state": 1000, "action": 10, "next_state": 1000}
    frame = pd.DataFrame(columns | {name: rng.integers(n, size=count) for name, n in sizes.items()})
    best_value(TableEnv(uploaded(SAMPLE.read_bytes())))  # loading the kernels takes memory too
    tracemalloc.start()
    env = TableEnv(uploaded(frame.to_csv(index=False).encode()))
    value, visits = best_value(env), env.visits.visits.sum()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (value, visits) == (pytest.approx(1), count) and peak < 50e6


def test_a_log_whose_world_is_too_large_is_refused_before_its_fit(monkeypatch):
    monkeypatch.setattr(limits, "STORED", 10)
    monkeypatch.delattr("cmdp_core.envs.importers.estimates.fit")
    with pytest.raises(InputError, match="This world would take"):
        from_log(SAMPLE)


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(b"0" * 2**21),
        zipped(b"0" * 2**21),
        pd.DataFrame({"action": [0] * 10**4}).to_parquet(),
        b"action,reward" + b"," * 100 + b"\n" * 100 + b"x",
        workbook([[0] * 40] * 40),
    ],
    ids=["gz", "zip", "parquet", "csv", "xlsx"],
)
def test_a_small_file_that_unpacks_to_much_is_refused(data):
    with pytest.raises(InputError, match=r"than the limit|more than 1,000 cells"):
        file_sheets(data, limits.FileLimit(2**20, 1000))


def test_a_table_with_a_column_of_sessions_stays_a_table():
    columns = {"session": 7, "state": "a", "action": "x", "next_state": ["a", "b"], "reward": 1}
    env = load_env(pd.DataFrame(columns | {"probability": [0.25, 0.75]}), horizon=2)
    assert best_value(env) == pytest.approx(1.25)
