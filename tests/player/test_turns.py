"""Viewers simulate in turn."""

import threading
import time

from cmdp_ui.server.turns import Turns


def viewer(queue, slack, served):
    def work():
        with queue.take(slack):
            served.append(slack)

    thread = threading.Thread(target=work)
    thread.start()
    return thread


def test_the_viewer_with_least_in_hand_goes_first():
    queue, served = Turns(), []
    with queue.take(0):
        waiting = [viewer(queue, slack, served) for slack in (2000, 0, 3000, 1000)]
        while len(queue) < 4:
            time.sleep(0.001)
        assert served == []
    for thread in waiting:
        thread.join()
    assert served == [0, 1000, 2000, 3000]
