"""Each internal of a dependency that we rely on. A failure here means that a release changed it.

docs/architecture.md says why each is needed, and pyproject.toml bounds each dependency from above.

Streamlit's markup and its use of the history can only be tested in a browser. In
tests/browser/test_live.py, these do so: test_the_first_screen, test_presenting,
test_a_run_goes_on_after_a_visit_to_another_page_and_back_works and
test_a_fresh_server_with_plug_ins_and_a_restart.
"""

import dataclasses
import importlib.util
import subprocess
import sys
import tomllib
from pathlib import Path

import gymnasium
import numba
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from streamlit.runtime.scriptrunner import ScriptRunContext

from cmdp_core.envs.importers import wrappers
from cmdp_core.player.assets import plotly_folder
from tests.conftest import ROOT

FULL_DISK = """
import resource, signal, sys
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
from cmdp_core.common import compiled
compiled._stamp = lambda: sys.argv[1]
import caller
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
kernel = compiled.compiled(caller.answer)
print(kernel(), sum(kernel.stats.cache_hits.values()))
"""


def test_numbas_cache_follows_our_stamp_and_survives_a_full_disk(tmp_path):
    """The disk has room for a kernel's index but not for its code, which is the worst case."""
    (tmp_path / "caller.py").write_text("import callee\ndef answer():\n    return callee.VALUE\n")

    def answer_and_hits(value, room=10**9):
        (tmp_path / "callee.py").write_text(f"VALUE = {value}\n")
        command = [sys.executable, "-B", "-c", FULL_DISK, str(value), str(room)]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert answer_and_hits(7) == ["7", "0"]
    assert answer_and_hits(14, room=2000) == ["14", "0"]
    assert answer_and_hits(14) == ["14", "0"]
    assert answer_and_hits(14) == ["14", "1"]


def test_numba_can_compile_a_kernel_without_its_memory_management():
    """Only then does it refuse to create an array."""
    with pytest.raises(Exception, match=r"NRT required|Only accept returning"):
        numba.njit(_nrt=False)(lambda: np.zeros(3)[0])()


def test_numba_can_leave_out_the_wrapper_for_c():
    def has_wrapper(**options):
        kernel = numba.njit("int64()", **options)(lambda: 1)
        return "cfunc." in kernel.inspect_llvm(())

    assert has_wrapper() and not has_wrapper(no_cfunc_wrapper=True)


def test_streamlit_says_whether_a_run_comes_from_the_back_button():
    """controls/state.py reads this with a default, so it would not fail by itself."""
    assert "is_history_navigation" in {field.name for field in dataclasses.fields(ScriptRunContext)}


def test_streamlit_keeps_its_emojis_in_a_module_that_can_be_loaded_ahead():
    assert importlib.util.find_spec("streamlit.emojis")


def test_plotlys_package_holds_its_script():
    with (Path(plotly_folder()) / "plotly.min.js").open(encoding="utf-8") as script:
        assert "plotly.js v" in script.read(200)


def test_gymnasiums_wrappers_are_known_by_name_and_tell_their_time_limit():
    for name in wrappers._HARMLESS | wrappers._OF_REWARDS:
        assert getattr(gymnasium.wrappers, name).__name__ == name
    lake = FrozenLakeEnv()  # made by hand, so it has no `spec`
    wrapped = gymnasium.Wrapper(gymnasium.wrappers.TimeLimit(lake, 7))
    assert wrappers.unwrap(wrapped, "env").limit == 7


@pytest.mark.parametrize("name", ["numba", "streamlit", "plotly", "gymnasium"])
def test_a_dependency_whose_internals_we_use_has_an_upper_bound(name):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    required = [*project["dependencies"], *project["optional-dependencies"]["gymnasium"]]
    (requirement,) = (one for one in required if one.startswith(f"{name}>"))
    assert "<" in requirement
