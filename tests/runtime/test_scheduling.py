"""How Fyke's threads share the cores."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from fyke.runtime.cores import favor_throughput


@pytest.mark.parametrize(
    ("given", "taken"), [(os.SCHED_OTHER, os.SCHED_BATCH), (os.SCHED_IDLE, os.SCHED_IDLE)]
)
def test_only_the_calling_threads_default_policy_changes(given, taken):
    def in_a_thread():
        os.sched_setscheduler(0, given, os.sched_param(0))
        favor_throughput()
        return os.sched_getscheduler(0)

    own = os.sched_getscheduler(0)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(in_a_thread).result() == taken
    assert os.sched_getscheduler(0) == own
