"""What a starting server shows is the run that follows it."""

import json
import subprocess
import sys

import numpy as np
import pytest

from cmdp_core.links.reader import HOME, Reader
from cmdp_core.player.frame_buffer import FrameKind
from cmdp_ui.server import opening
from cmdp_ui.server.replies import Ask
from tests.player.test_frame_buffer import unpack


def assert_alike(ours, theirs):
    if isinstance(ours, dict) and ours.keys() == {"shape", "data"}:
        np.testing.assert_allclose(unpack(ours), unpack(theirs), rtol=1e-5, atol=1e-6)
    elif isinstance(ours, dict):
        assert_alike(*(sorted(map(list, one.items())) for one in (ours, theirs)))
    elif isinstance(ours, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    else:
        assert ours == pytest.approx(theirs), "Run python -m cmdp_ui.server.opening"


def test_the_stored_frames_equal_a_fresh_run():
    assert_alike(opening.stored(), json.loads(json.dumps(opening.fresh())))


def test_the_port_does_not_wait_for_numba():
    code = "import sys, cmdp_ui.serve; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("query", "asked", "answered"),
    [
        ({}, {}, True),
        ({"seed": "5"}, {}, False),
        ({"race": "greedy"}, {"received": [(0, 0, False)] * 2}, False),
        ({}, {"id": 1}, False),
        ({}, {"episodes": [30]}, False),
        ({}, {"kind": (3, False)}, False),
        ({}, {"received": [(0, 0, True)]}, False),
    ],
)
def test_they_answer_only_the_request_that_they_were_made_for(query, asked, answered):
    usual = {"run": "", "kind": FrameKind(), "episodes": [], "received": [(0, 0, False)]}
    assert opening.answers(Reader(HOME | query).race(), Ask(**usual | asked)) == answered


def test_a_worker_compiles_the_very_kernels_that_runs_need():
    """With other types it would compile in vain, and nothing else would show that."""
    code = """
from cmdp_core.agents.gram import solve
from cmdp_core.experiments import tasks
from cmdp_core.mdp.fits import _ridge_by_blocks as ridge
tasks.warm_up_regressions()
assert len(solve.signatures) == len(ridge.signatures) == 1
tasks.warm_up()
assert len(solve.signatures) == len(ridge.signatures) == 1
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
