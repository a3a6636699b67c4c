"""Record the files of format 3. It needs that release's code, and has no use with any other:

mkdir ../release && git archive 7be1d8c | tar -x -C ../release
PYTHONPATH=../release python tests/golden/format3/record.py
"""

import json
import shutil
from pathlib import Path
from urllib.parse import urlencode

from cmdp_core import Learner, __version__, run_experiment
from cmdp_core.links import queries
from cmdp_core.links.reader import Reader
from cmdp_core.links.study import Study
from cmdp_core.runs.full_run import play_out
from cmdp_core.runs.simulation import simulate

assert __version__ == "0.3.0"
HERE = Path(__file__).parent


def reader(link):
    return Reader(queries.query_of(f"v=3&{link}"))


def total(run):
    return play_out(simulate(run)).rows[:, 0].sum()


def links():
    runs = reader(
        "env=sailing&size=3&episodes=60&order=drift&agent=linear-ii&norm=plain&race=uc3rl"
    ).race()
    yield "live", [urlencode(queries.race_query(runs)), list(map(total, runs))]
    env = reader("env=fishing&mixing=0.1").env()
    yield "environments", [urlencode(queries.env_query(env)), [env.build().mdp(7).solve().value]]
    small = "env=sailing&size=3&episodes=40&seeds=2"
    for page, link, sweeps in (
        ("compare", f"{small}&agents=uc3rl,uc3rl,linear-i&2.growth=1.5&w2.env=lock", {}),
        ("sweep", f"{small}&agents=uc3rl,greedy&sweep.env.horizon=6,9", {"episodes": "1"}),
    ):
        experiment = reader(link).experiment("uc3rl", sweeps)
        totals = run_experiment(experiment, jobs=1).summary.total_regret.tolist()
        yield page, [urlencode(queries.experiment_query(experiment)), totals]
    study = Study.read(reader("env=traffic&horizon=12&episodes=30&norm=plain"))
    yield "theory", [urlencode(study.query()), list(map(total, study.runs().values()))]


def folders():
    for name in ("finished", "half-finished"):
        shutil.rmtree(HERE / name, ignore_errors=True)
        run_experiment(HERE / f"{name}.toml", HERE / name, jobs=1)
        (HERE / name / "report.html").unlink()  # megabytes of Plotly, and nothing reads it
    half = HERE / "half-finished"
    (half / "summary.csv").rename(HERE / "half-finished.csv")
    for file in (*half.glob("*.csv"), half / "results.json", *sorted(half.glob("runs/*"))[1::2]):
        file.unlink()


def learner():
    made = Learner(
        "linear-i", states=2, actions=3, horizon=2, contexts=[0, 1, 3], reward_range=(1, 9)
    )
    for episode in range(20):
        context = episode % 3
        first, second = made.policy(context)[[0, 1], [0, episode % 2]].argmax(axis=1)
        rewards = [1 + first * context, 1 + second * context]
        made.observe(context, [0, episode % 2, 0], [first, second], rewards)
    made.save(HERE / "learner-fixed-start.json")


lines = (f"{json.dumps(page)}: {json.dumps(value)}" for page, value in links())
(HERE / "links.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
folders()
learner()
