"""No finished run is lost, and none is stale."""

import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from cmdp_core import InputError, load_results, run_experiment
from cmdp_core.agents.registry import AGENTS
from cmdp_core.experiments.plugins import load_plugin
from cmdp_core.experiments.workers import call_each
from tests.conftest import ROOT
from tests.helpers import CLI

AGENT = """
import os
import numpy as np
from cmdp_core import Agent, Plan
{imports}
SHARE = {share}
def first():
    return {first}
class Mine(Agent):
    name = "mine"
    def plan(self, context, episode):
        {line}
        return Plan(np.zeros(self.prior.shape) + [first(), 1 - first()])
"""


def source(**changes):
    return AGENT.format(**{"imports": "", "share": 0.5, "first": "SHARE", "line": "pass"} | changes)


def config(agent, **more):
    return {
        "env": {"name": "riverswim"},
        "agents": [{"name": agent}],
        "episodes": 3,
        "seeds": 2,
    } | more


def typed(**changes):
    """As in a notebook, where a class has no file."""
    names = {"__name__": "__main__"}
    exec(compile(source(**changes), "<cell>", "exec"), names)
    return names["Mine"]


@pytest.mark.parametrize(
    "edit",
    [
        {"share": 0.25},
        {"first": "SHARE / 2"},
        {"line": "return Plan(np.zeros(self.prior.shape) + [1, 0])"},
    ],
)
def test_an_edited_class_is_another_experiment(edit, tmp_path):
    run_experiment(config(typed()), tmp_path)
    run_experiment(config(typed(imports="# a comment, and\nUNUSED = 3")), tmp_path)
    with pytest.raises(InputError, match="another experiment: 'mine' now loses"):
        run_experiment(config(typed(**edit)), tmp_path)


@pytest.fixture
def neighbour(tmp_path, registries, monkeypatch):
    """A plug-in that imports a file beside it."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "beside.py").write_text("def share():\n    return 0.5\n")
    (tmp_path / "mine.py").write_text(source(imports="import beside", first="beside.share()"))
    load_plugin(tmp_path / "mine.py")
    yield tmp_path / "beside.py"
    del sys.modules["beside"]


def test_so_is_an_edit_of_what_a_plug_in_imports(neighbour, tmp_path):
    run_experiment(config("mine"), tmp_path / "out")
    neighbour.write_text("def share():\n    return 0.25\n")
    importlib.reload(sys.modules["beside"])
    with pytest.raises(InputError, match="another experiment"):
        run_experiment(config("mine"), tmp_path / "out")


def test_so_is_an_edit_of_an_objects_state(tmp_path):
    agent = typed(
        imports="class Box: pass\nBOX = Box()\nBOX.table = {}", first="BOX.table['share']"
    )
    table = agent.plan.__globals__["BOX"].table
    table["share"] = 0.5
    run_experiment(config(agent), tmp_path)
    table["share"] = 0.25
    with pytest.raises(InputError, match="another experiment"):
        run_experiment(config(agent), tmp_path)


def test_a_folder_holds_nothing_that_depends_on_pythons_version(tmp_path):
    """The same behaviour from other bytecode resumes."""
    run_experiment(config(typed()), tmp_path)
    counts = []
    again = config(typed(first="SHARE + 0", line="episode += 1"))
    run_experiment(again, tmp_path, progress=lambda done, _: counts.append(done))
    assert counts == [2]


def test_a_stored_config_whose_plug_in_has_changed_gets_a_notice(tmp_path, registries, caplog):
    (tmp_path / "mine.py").write_text(source())
    load_plugin(tmp_path / "mine.py")
    assert run_experiment(config("mine"), tmp_path / "out").notices == []
    del AGENTS["mine"]
    (tmp_path / "mine.py").write_text(source(share=0.25))
    load_plugin(tmp_path / "mine.py")
    (notice,) = run_experiment(tmp_path / "out/config.toml", tmp_path / "new").notices
    assert "'mine' changed" in notice and notice in caplog.text


def test_finishing_spares_what_another_command_is_writing(tmp_path):
    run_experiment(config("uniform"), tmp_path)
    theirs, old = tmp_path / ".1.cmdp-lab-partial", tmp_path / ".2.cmdp-lab-partial"
    users = [tmp_path / "x.partial", tmp_path / ".x.partial"]
    for file in (theirs, old, *users):
        file.touch()
        os.utime(file, None if file == theirs else (0, 0))
    run_experiment(config("uniform"), tmp_path)
    assert all(file.exists() for file in (theirs, *users)) and not old.exists()


def test_one_failing_run_costs_no_other(tmp_path, monkeypatch):
    line = "assert not (os.environ['FAIL'] and self.episodes == 7 and self.rng(0).random() < 0.03)"
    given, counts = config(typed(line=line), seeds=20, sweep={"episodes": [3, 7]}), []
    monkeypatch.setenv("FAIL", "yes")
    named = r"agent 'mine', seed \d+, episodes = 7 failed: <cell>, line 12, raised AssertionError"
    with pytest.raises(InputError, match=named) as raised:
        run_experiment(given, tmp_path, jobs=1)
    kept = len(raised.value.results.records)
    assert 37 <= kept < 40 and f"{kept} of 40 runs are kept" in str(raised.value)
    monkeypatch.setenv("FAIL", "")
    run_experiment(given, tmp_path, jobs=1, progress=lambda done, _: counts.append(done))
    assert counts == list(range(kept, 41))


def test_a_worker_that_dies_gets_one_line():
    with pytest.raises(InputError, match="A worker process ended"):
        run_experiment(config(typed(line="os._exit(1)")), jobs=2)


def test_ctrl_c_is_quiet_while_calls_wait_for_a_worker(monkeypatch):
    class Interrupted(list):
        def __iter__(self):
            yield from super().__iter__()
            raise KeyboardInterrupt

    tracebacks = []
    monkeypatch.setattr(threading, "excepthook", tracebacks.append)
    assert list(call_each(abs, [(-1,), (-1,)], jobs=2)) == [1, 1]  # the workers now stand idle
    with pytest.raises(KeyboardInterrupt):
        list(call_each(time.sleep, Interrupted([(60,), (60,)]), jobs=2))
    assert tracebacks == []


@pytest.mark.parametrize("killed", [False, True], ids=["Ctrl-C says how to resume", "kill -9"])
def test_no_worker_is_left(killed, tmp_path):
    text = 'seeds = 5000\n[env]\nname = "lock"\n[[agents]]\nname = "uniform"\n'
    (tmp_path / "long.toml").write_text(text)
    command = [*CLI, "run", "long.toml", "--out", "out", "--jobs", "2"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    # Tests that a shell has put in the background would pass on that SIGINT is ignored.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with psutil.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as process:
        while not any(tmp_path.glob("out/runs/*.json")):
            assert process.poll() is None
            time.sleep(0.05)
        workers = process.children(recursive=True)
        process.kill() if killed else os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        said = process.communicate(timeout=100)[1]
    assert killed or (said.endswith("Repeat the command to resume.\n") and said.count("\n") == 1)
    psutil.wait_procs(workers, 20, lambda worker: workers.remove(worker))
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in workers)


def test_a_cluster_gets_the_neighbour_and_may_die(neighbour, tmp_path, monkeypatch):
    import dask
    from distributed import LocalCluster

    monkeypatch.setattr("cmdp_core.experiments.workers._CONNECT_SECONDS", 3)

    sys.path.remove(str(tmp_path))  # the workers do not have the folder
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "4s"})
    with impatient, LocalCluster(n_workers=1, **options) as cluster:
        given = config("mine", seeds=400, episodes=300)

        def progress(done, _):
            if done == 1:
                cluster.sync(cluster.scheduler.close)

        with pytest.raises(InputError, match=r"^Lost the scheduler .* of 400 runs are kept"):
            address = cluster.scheduler_address
            run_experiment(given, tmp_path / "out", scheduler=address, progress=progress)
    assert any(tmp_path.glob("out/runs/*.json"))


def test_a_results_file_that_is_cut_short_is_rebuilt(tmp_path):
    whole = run_experiment(config("uniform"), tmp_path).to_json()
    (tmp_path / "results.json").write_text(whole[:-40])
    with pytest.raises(InputError, match=r"cut short .* rebuilds it"):
        load_results(tmp_path)
    run_experiment(tmp_path / "config.toml", tmp_path)
    assert json.loads(load_results(tmp_path).to_json()) == json.loads(whole)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_damaged_compiled_code_is_rebuilt(suffix, tmp_path, monkeypatch):
    from cmdp_core.common.compiled import compiled

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    file, names = tmp_path / "twice.py", {"__name__": __name__}
    file.write_text("def twice(x):\n    return 2 * x\n")
    exec(compile(file.read_text(), file, "exec"), names)
    assert compiled(names["twice"])(2) == 4
    (cached,) = tmp_path.rglob(f"*.{suffix}")
    cached.write_bytes(cached.read_bytes()[:30])
    assert compiled(names["twice"])(3) == 6
    assert cached.stat().st_size > 30


def test_compiled_code_is_rebuilt_when_only_a_kernels_callee_has_changed(tmp_path):
    package = tmp_path / "upgraded"
    (package / "common").mkdir(parents=True)
    shutil.copy(ROOT / "cmdp_core/common/compiled.py", package / "common")
    head = "from upgraded.common.compiled import compiled as kernel\n"
    caller = "from upgraded.callee import inner\n@kernel\ndef outer():\n    return inner()\n"
    (package / "caller.py").write_text(head + caller)
    for answer in (7, 14):
        (package / "callee.py").write_text(f"{head}@kernel\ndef inner():\n    return {answer}\n")
        code = "from upgraded.caller import outer; print(outer())"
        assert (
            int(subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path)) == answer
        )
    assert any(tmp_path.rglob("caller*.nbi")) or "NUMBA_CACHE_DIR" in os.environ
