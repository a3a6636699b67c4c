"""Work in other processes stops, waits its turn, and survives a worker's death."""

import os
import time
from concurrent.futures import wait

import pytest

from cmdp_ui.server.pool import Call, Unwanted, pool


def forever():
    time.sleep(600)


def die():
    os._exit(1)


def own_id():
    return os.getpid()


def test_work_that_nobody_wants_is_ended_and_a_death_is_an_error():
    wanted = [True]
    call = pool.submit(Call((forever,), lambda: wanted[0], 0))
    assert pool.submit(Call((own_id,), lambda: True, 0)).result(120) != os.getpid()
    assert not wait([call], 0).done
    wanted[0] = False
    assert isinstance(call.exception(120), Unwanted)
    with pytest.raises(ValueError, match="worker"):
        pool.submit(Call((die,), lambda: True, 0)).result(120)
    assert pool.submit(Call((own_id,), lambda: True, 0)).result(120)
