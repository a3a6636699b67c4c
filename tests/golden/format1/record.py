"""Record the files of format 1. It needs that release's code, and has no use with any other:

mkdir ../release && git archive afa3955 | tar -x -C ../release
PYTHONPATH=../release python tests/golden/format1/record.py
"""

import json
import shutil
from pathlib import Path
from urllib.parse import urlencode


from cmdp_core import __version__, run_experiment
from cmdp_core.experiments import links, plugins, simulation
from cmdp_core.theory import audit, study

assert __version__ == "0.1.0"
HERE = Path(__file__).parent


def write(name, content):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    (HERE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def reader(query):
    return links.Reader(links.query_of(query))


def pages():
    run = reader("env=lock&agent=linear-i&episodes=150&seed=4&env_seed=2").run()
    total = simulation.play_out(simulation.simulate(run))[0][:, 0].sum()
    yield "live", [urlencode(links.run_query(run)) + "&episode=41&context=3", [total]]
    env = reader("env=traffic&horizon=9").env()
    value = env.build().mdp(7).solve().value
    yield "environments", [urlencode(links.env_query(env)) + "&context=7", [value]]
    for page, query, sweeps in (
        ("compare", "agents=uc3rl,linear-ii,posterior-sampling&seeds=2&episodes=60", {}),
        ("sweep", "agents=uc3rl,greedy&seeds=2&episodes=60", {"agent.bonus": "0,0.001"}),
    ):
        experiment = reader(query).experiment("uc3rl", sweeps)
        totals = run_experiment(experiment).summary.total_regret.tolist()
        yield page, [urlencode(links.experiment_query(experiment)), totals]
    chosen = study.Study.read(reader("env=traffic&horizon=12&episodes=30"))
    checks = audit.audit(chosen.runs()).checks
    sides = [side for key in sorted(checks) for side in checks[key].sides[-1].tolist()]
    yield "theory", [urlencode(chosen.query()), sides]
    yield "lessons", ["lesson=2&stage=watch&first=1", []]


def folders():
    for name in ("my_agent", "my_env"):
        plugins.load_plugin(HERE / f"plugins/{name}.py")
    agents = [{"name": "uc3rl"}, {"name": "counting"}, {"name": "linear-ii"}]
    table = {"episodes": 40, "seeds": 2, "env": {"file": HERE / "machine.csv"}, "agents": agents}
    for name, config in (("finished", HERE / "by-hand.toml"), ("half-finished", table)):
        shutil.rmtree(HERE / name, ignore_errors=True)
        run_experiment(config, HERE / name, jobs=1)
        (HERE / name / "report.html").unlink()  # megabytes of Plotly, and nothing reads it
    shutil.rmtree(misread := HERE / "misread", ignore_errors=True)
    misread.mkdir()
    header = "context,state,action,next_state,probability,reward"
    (misread / "table.csv").write_text(f"{header}\nc,0,go,1.0,1,0\nc,1,go,1.0,1,1\n")
    run_experiment(table | {"env": {"file": misread / "table.csv"}, "agents": agents[:1]}, misread)
    (misread / "report.html").unlink()
    half = HERE / "half-finished"
    (half / "summary.csv").rename(HERE / "half-finished.csv")
    for file in (half / "curves.csv", half / "results.json", *sorted(half.glob("runs/*"))[1::2]):
        file.unlink()


write("links.json", dict(pages()))
folders()
