"""The pool ends unwanted work, keeps to its budget, and reports every fault in plain words."""

import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import wait
from contextlib import suppress

import psutil
import pytest

from cmdp_core import run_experiment
from cmdp_core.common.errors import InputError
from cmdp_core.common.pace import TooLong
from cmdp_core.experiments.pool import Call, Pool
from cmdp_core.experiments.worker_process import memory_of
from cmdp_core.export.batch import Unfinished

MB = 2**20


@pytest.fixture(scope="module")
def pool():
    return Pool(2, idle_seconds=5)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def start_endless_call(pool, **options):
    """Return a call that is running, and its worker's process id, which it reports as progress."""

    def endless(progress):
        while True:
            progress(os.getpid())
            time.sleep(0.05)

    call = pool.submit(Call(endless, **options))
    wait_until(lambda: call.share)
    return call, call.share


def test_a_call_that_is_cancelled_or_unwanted_ends_with_its_worker_alone(pool):
    gone = threading.Event()
    first, first_pid = start_endless_call(pool)
    second, second_pid = start_endless_call(pool, wanted=lambda: not gone.is_set())
    third = pool.submit(Call(max, 2, 3))
    first.cancel()
    assert third.result(120) == 3
    wait_until(lambda: has_ended(first_pid))
    assert not has_ended(second_pid) and not second.done()
    gone.set()
    assert wait([second], 120).done and second.cancelled()
    wait_until(lambda: has_ended(second_pid))


def test_a_death_fails_the_call_that_was_running_and_no_other(pool):
    with pytest.raises(InputError, match="A worker process ended"):
        pool.submit(Call(lambda: os._exit(1))).result(120)
    idle = pool.submit(Call(lambda: os.getpid(), keeps="run")).result(120)
    os.kill(idle, signal.SIGKILL)
    wait_until(lambda: not psutil.pid_exists(idle))
    assert pool.submit(Call(lambda: os.getpid(), keeps="run")).result(120) != idle


def test_an_error_keeps_its_message_even_if_it_cannot_be_unpickled(pool):
    def fail(kind):
        class Refusal(InputError):
            def __init__(self, done, total):
                super().__init__(f"{done} of {total} runs are kept.")

        class Oddity(Exception):
            def __init__(self, first, second):
                super().__init__(f"{first} and {second}")

        if kind == "exit":
            sys.exit(3)
        raise {"ours": Refusal(1, 2), "theirs": Oddity(1, 2), "plain": TooLong("Too slow.")}[kind]

    def error_of(kind):
        return pool.submit(Call(fail, kind)).exception(120)

    assert str(error_of("ours")) == "1 of 2 runs are kept."
    assert str(error_of("theirs")).endswith("raised Oddity: 1 and 2")
    assert str(error_of("exit")) == "This run's code called exit(3)."
    assert type(error_of("plain")) is TooLong


def test_a_worker_that_is_ended_before_it_has_read_a_large_call_leaves_no_thread():
    before, pool = set(threading.enumerate()), Pool(1)
    asked = iter([True])  # so that it starts, and is ended at the pool's next look
    call = pool.submit(Call(len, bytes(10 * MB), wanted=lambda: next(asked, False)))
    assert wait([call], 120).done
    wait_until(lambda: set(threading.enumerate()) <= before)


def test_an_unfinished_experiment_can_cross_between_processes():
    config = {"episodes": 2, "seeds": 1, "env": {"name": "lock"}, "agents": [{"name": "uniform"}]}
    results = run_experiment(config, jobs=1)
    copy = pickle.loads(pickle.dumps(Unfinished("One run failed.", results)))
    assert (str(copy), copy.results.records) == ("One run failed.", results.records)


def test_a_run_that_grows_stays_in_its_worker(pool):
    def grow(megabytes):
        sys.run = getattr(sys, "run", []) + [b"x" * (megabytes * 2**20)]  # noqa: RUF005
        time.sleep(1.1 if megabytes else 0)  # loky looks for leaks once a second
        return len(sys.run)

    calls = [pool.submit(Call(grow, size, keeps="heavy")) for size in (0, 330, 0)]
    assert [call.result(120) for call in calls] == [1, 2, 3]


def test_work_waits_for_memory_and_is_refused_past_the_whole_budget():
    pool = Pool(2, idle_seconds=1, budget=(memory_of(os.getpid()) + 450 * MB) / 0.9)
    first, _ = start_endless_call(pool, needs=200 * MB)
    second = pool.submit(Call(abs, -2, needs=200 * MB))
    wait_until(lambda: second.lacks_memory)
    assert not second.done()
    first.cancel()
    assert second.result(120) == 2

    def hoard():
        held = []
        while len(held) < 150:
            held.append(b"x" * (10 * 2**20))
            time.sleep(0.005)
        time.sleep(100)

    with pytest.raises(InputError, match="more memory than the server's budget"):
        pool.submit(Call(hoard)).result(120)


def test_a_worker_has_one_thread_and_ignores_ctrl_c_from_its_start(pool):
    def settings():
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [])
        return os.environ["VECLIB_MAXIMUM_THREADS"], signal.SIGINT in blocked

    assert pool.submit(Call(settings)).result(120) == ("1", True)


def test_the_servers_workers_have_low_priority():
    from cmdp_ui.server.pool import pool

    assert pool.submit(Call(lambda: os.nice(0))).result(120) == min(os.nice(0) + 10, 19)
