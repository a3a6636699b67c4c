"""What a starting server shows is the run that follows it."""

import json
import subprocess
import sys

import numpy as np
import pytest

from cmdp_ui.server import opening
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


def test_showing_them_does_not_wait_for_numba():
    code = "import sys, cmdp_ui.views.shell; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
