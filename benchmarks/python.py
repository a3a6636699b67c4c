"""The speed of each feature, called from Python. A row's name ends with what its sizes count."""

import itertools
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pandas as pd

import cmdp_core as lab
from benchmarks.timing import Row, Work, in_words, scaled, seconds
from cmdp_core.agents.registry import ALGORITHMS

RIVALS = ("lsvi-ucb", "ucrl-vtr", "glm-rlsvi", "log-barrier", "q-learning")


def playing(world: str, agent: str, episodes: int, shape: Any = None, **settings: Any) -> Work:
    """Return a run in a built-in world, which has the parameters in `shape`.

    Each call takes a new seed, or it would find its contexts' models in the world's cache.
    """
    env, seeds = lab.make_env(world, **shape or {}), itertools.count()
    return lambda: lab.run(env, agent, episodes, seed=next(seeds), **settings)


def runs() -> Iterator[Row]:
    """Time the three algorithms and their rivals, and what can be added to a run."""
    for agent in (*ALGORITHMS, *RIVALS):
        yield scaled(f"`{agent}` on the sea, episodes", partial(playing, "sailing", agent), 1000)
    for agent in ALGORITHMS:
        on_list = partial(playing, "riverswim", agent)
        yield scaled(f"`{agent}` on the river's list, episodes", on_list, 3000)
    continuous = {"contexts": "continuous"}
    for agent, episodes in (("uc3rl", 300), ("linear-i", 300), ("lsvi-ucb", 100)):
        in_new_winds = partial(playing, "sailing", agent, shape=continuous)
        yield scaled(f"`{agent}` in continuous winds, episodes", in_new_winds, episodes)
    for name, value in (("split", True), ("bonus_rule", "data"), ("order", "hostile")):
        with_setting = partial(playing, "sailing", "uc3rl", **{name: value})
        yield scaled(f"`uc3rl` on the sea with `{name}={value!r}`, episodes", with_setting, 1000)
    hostile = partial(playing, "sailing", "log-barrier", order="hostile")
    yield scaled("`log-barrier` on the hostile sea, episodes", hostile, 100)
    neural = partial(playing, "fishing", "uc3rl", oracle="neural")
    yield scaled("`uc3rl` with `oracle='neural'`, episodes", neural, 100)
    yield scaled(
        "100 episodes on the continuum, states",
        lambda states: playing("continuum", "linear-i", 100, {"states": states}),
        1000,
    )
    yield scaled(
        "100 episodes with `order='drift'`, contexts",
        lambda count: playing("riverswim", "greedy", 100, {"contexts": count}, order="drift"),
        1000,
    )
    yield scaled(
        "`diagnose`, episodes",
        lambda count: partial(lab.diagnose, playing("fishing", "uc3rl", count, split=True)()),
        1000,
    )


def peer(python: str) -> Iterator[Row]:
    """Compare episodes a second on the river with rlberry's UCBVI, which runs in `python`."""
    command = [python, str(Path(__file__).with_name("peer.py")), "3000"]
    theirs = max(float(subprocess.check_output(command)) for _ in range(2))
    for agent in ALGORITHMS:
        ours = 3000 / seconds(playing("riverswim", agent, 3000))
        yield Row(f"`{agent}` ÷ rlberry's UCBVI, in episodes a second", f"{ours / theirs:.1f}×")


def random_log(rows: int) -> pd.DataFrame:
    """Return a shuffled log of 50 states and 20 contexts, in which no two rewards are equal."""
    rng = np.random.default_rng(0)
    paths = rng.integers(50, size=(rows // 10, 11))
    log = pd.DataFrame({"state": paths[:, :-1].ravel(), "next_state": paths[:, 1:].ravel()})
    log["episode"], log["step"] = np.divmod(np.arange(rows), 10)
    log["context"], log["action"] = log.episode % 20, rng.integers(4, size=rows)
    return log.assign(reward=rng.normal(size=rows)).sample(frac=1, random_state=0)


def ring_table(rows: int) -> pd.DataFrame:
    """Return a table with eight actions, each of which leads to five states further round."""
    states = rows // 40
    state, action, step = np.indices((states, 8, 5)).reshape(3, -1)
    columns = {"state": state, "action": action, "next_state": (state + action + step) % states}
    return pd.DataFrame(columns | {"probability": 0.2, "reward": state * action % 97 / 100})


def worlds(folder: Path) -> Iterator[Row]:
    """Time each way to bring a world of one's own."""
    rng = np.random.default_rng(0)

    def from_file(reader: Any, frame: Any, rows: int) -> Work:
        frame(rows).to_csv(file := folder / f"{reader.__name__}-{rows}.csv", index=False)
        return partial(reader, file)

    def from_arrays(contexts: int) -> Work:
        arrays = rng.dirichlet(np.ones(30), (contexts, 30, 4)), rng.random((contexts, 30, 4))
        return partial(lab.from_arrays, *arrays)

    def from_function(episodes: int) -> Work:
        ends, rewards = rng.dirichlet(np.ones(8), (2, 8, 3)), rng.random((8, 3))
        env = lab.from_function(
            lambda x: (x * ends[0] + (1 - x) * ends[1], x * rewards), lambda draw: draw.random(1)
        )
        return partial(lab.run, env, "uc3rl", episodes)

    def from_gymnasium(contexts: int) -> Work:
        lakes = [gymnasium.make("FrozenLake-v1", map_name="8x8") for _ in range(contexts)]
        return partial(lab.from_gymnasium, lakes)

    def refused(rows: int) -> Work:
        (file := folder / f"refused-{rows}.csv").write_text(
            "state,action,next_state,probability,reward\n"
            + "".join(f"s{at},a,s0,1,0\n" for at in range(rows))
        )

        def attempt() -> None:
            with suppress(lab.InputError):
                lab.load_env(file)

        return attempt

    yield scaled("`load_env`, rows", partial(from_file, lab.load_env, ring_table), 40_000)
    yield scaled("`from_log`, rows", partial(from_file, lab.from_log, random_log), 50_000)
    yield scaled("`from_arrays` with 30 states, contexts", from_arrays, 30)
    yield scaled("`uc3rl` in a `from_function` world, episodes", from_function, 300)
    yield scaled("`from_gymnasium`, 8×8 lakes", from_gymnasium, 10)
    yield scaled("refusing a table with too many states, rows", refused, 40_000)


def learners(folder: Path) -> Iterator[Row]:
    """Time a `Learner` in a loop of one's own, and loading it."""

    def learning(episodes: int) -> Work:
        rng = np.random.default_rng(0)
        states = np.pad(rng.integers(10, size=(episodes, 10)), ((0, 0), (1, 0)))
        columns = rng.integers(12, size=episodes), states, rng.integers(3, size=(episodes, 10))
        played = [column.tolist() for column in (*columns, rng.random((episodes, 10)))]

        def learn() -> lab.Learner:
            sizes = {"states": 10, "actions": 3, "horizon": 10, "episodes": episodes}
            learner = lab.Learner("uc3rl", contexts=np.linspace(0, 1, 12)[:, None], **sizes)
            for context, *episode in zip(*played, strict=True):
                learner.policy(context)
                learner.observe(context, *episode)
            return learner

        return learn

    def loading(episodes: int) -> Work:
        learning(episodes)().save(file := folder / f"learner-{episodes}.json")
        return partial(lab.Learner.load, file)

    yield scaled("a `Learner`'s `policy` and `observe`, episodes", learning, 2000)
    yield scaled("`Learner.load`, episodes", loading, 2000)


def experiments() -> Iterator[Row]:
    """Time experiments in this process, with tuning, and on every core."""

    def experiment(seeds: int, jobs: int = 1, **more: Any) -> Work:
        agents = [{"name": name, **more} for name in ALGORITHMS]
        config = {"env": {"name": "traffic"}, "agents": agents, "seeds": seeds, "episodes": 300}
        return partial(lab.run_experiment, config, jobs=jobs)

    cores = os.cpu_count() or 1
    yield scaled("`run_experiment` of three agents, seeds", experiment, 10)
    yield scaled(f"the same in {cores} workers, seeds", partial(experiment, jobs=cores), 10)
    yield Row("the same with `tune=True`, 10 seeds", in_words(seconds(experiment(10, tune=True))))


def rows(peers_python: str | None) -> Iterator[Row]:
    """Time everything. With the interpreter of `peer.py`, that is compared too."""
    with tempfile.TemporaryDirectory() as folder:
        yield from runs()
        yield from peer(peers_python) if peers_python else ()
        yield from worlds(Path(folder))
        yield from learners(Path(folder))
        yield from experiments()
