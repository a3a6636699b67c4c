"""Record the files of format 2. It needs that release's code, and has no use with any other:

mkdir ../release && git archive 7fdc7a6 | tar -x -C ../release
PYTHONPATH=../release python tests/golden/format2/record.py
"""

import json
import shutil
from pathlib import Path
from urllib.parse import urlencode


from cmdp_core import __version__, run_experiment
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.links import queries
from cmdp_core.links.reader import Reader
from cmdp_core.runs.simulation import simulate
from cmdp_core.runs.whole import play_out

assert __version__ == "0.2.0"
HERE = Path(__file__).parent


def write(name, content):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    (HERE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def links():
    """Each as the page wrote it, and as it was typed."""
    typed = "v=2&env=sailing&size=7&agent=linear-i&race=uc3rl&race.growth=1.5&episodes=90"
    runs = Reader(queries.query_of(typed)).race()
    totals = [play_out(simulate(run))[0][:, 0].sum() for run in runs]
    yield "live", [[urlencode(queries.race_query(runs)), typed], totals]
    for page, typed, sweeps in (
        ("compare", "agents=uc3rl,uc3rl&2.dynamics_bonus=0.001&w2.env=riverswim", {}),
        ("sweep", "agents=uc3rl,linear-ii&sweep.env.size=3,7", {"episodes": "1"}),
    ):
        typed = f"v=2&env=sailing&seeds=2&episodes=60&{typed}"
        experiment = Reader(queries.query_of(typed)).experiment("uc3rl", sweeps)
        totals = run_experiment(experiment).summary.total_regret.tolist()
        yield page, [[urlencode(queries.experiment_query(experiment)), typed], totals]


def folders():
    for name in ("my_bonus", "my_env", "my_oracle"):
        load_plugin(HERE / f"plugins/{name}.py")
    agents = [{"name": "root-bonus"}, {"name": "greedy", "oracle": "nearby"}]
    own = {"format": 2, "episodes": 40, "seeds": 2, "env": {"name": "corridor"}, "agents": agents}
    for name, config in (("finished", HERE / "by-hand.toml"), ("half-finished", own)):
        shutil.rmtree(HERE / name, ignore_errors=True)
        run_experiment(config, HERE / name, jobs=1)
        (HERE / name / "report.html").unlink()  # megabytes of Plotly, and nothing reads it
    half = HERE / "half-finished"
    (half / "summary.csv").rename(HERE / "half-finished.csv")
    for file in (half / "curves.csv", half / "results.json", *sorted(half.glob("runs/*"))[1::2]):
        file.unlink()


write("links.json", dict(links()))
folders()
