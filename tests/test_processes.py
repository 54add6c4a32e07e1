import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from operator import itemgetter, methodcaller

import pytest

from tucuxi_scrapy.utils.processes import Pool, WorkerDiedError

pytestmark = pytest.mark.usefixtures("real_processes")


def test_results_keep_their_order_and_errors_come_back():
    with Pool(partial(itemgetter, 0), 2) as pool:
        assert list(pool.map([n] for n in range(50))) == list(range(50))
        with pytest.raises(IndexError):
            pool.submit([]).result()


def test_a_dead_process_costs_one_task():
    with Pool(partial(methodcaller, "__call__"), 1) as pool:
        first = pool.submit(os.getpid).result()
        with pytest.raises(WorkerDiedError):
            pool.submit(partial(os._exit, 3)).result()
        assert pool.submit(os.getpid).result() not in (first, os.getpid())


def test_a_second_process_starts_only_when_the_first_is_busy():
    with Pool(partial(methodcaller, "__call__"), 2) as pool:
        first = pool.submit(os.getpid).result()
        time.sleep(0.05)
        long_task = pool.submit(partial(time.sleep, 600))
        while not long_task.running():  # or the second process could be the one to take it
            time.sleep(0.01)
        assert pool.submit(os.getpid).result() != first


def test_processes_end_with_a_killed_parent():
    script = """
import functools, operator, os
from tucuxi_scrapy.utils.processes import Pool
pool = Pool(functools.partial(operator.itemgetter, 0))
print(pool.submit("ok").result(), flush=True)
os.kill(os.getpid(), 9)
"""
    # The worker holds standard error open, so this returns only once it has gone.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (ended.stdout, ended.stderr) == (b"o\n", b"")


def test_a_process_that_is_killed_costs_its_tasks_a_retry():
    with Pool(partial(methodcaller, "__call__"), 1, batch=8) as pool:
        first = pool.submit(os.getpid).result()
        os.kill(first, signal.SIGSTOP)
        waiting = [pool.submit(partial(abs, -n)) for n in range(5)]
        os.kill(first, signal.SIGKILL)
        assert [future.result() for future in waiting] == list(range(5))


def test_a_task_that_takes_too_long_is_stopped():
    with Pool(partial(methodcaller, "__call__"), 1, timeout=0.2) as pool:
        assert "more than 0.2 s" in str(pool.submit(partial(time.sleep, 600)).exception())


def test_what_a_task_prints_or_cannot_send_back_spoils_no_other():
    with Pool(partial(methodcaller, "__call__"), 1) as pool:
        first = pool.submit(os.getpid).result()
        assert pool.submit(partial(os.write, 1, b"noise")).result() == 5
        assert "cannot pickle" in str(pool.submit(partial(open, os.devnull)).exception())
        assert pool.submit(os.getpid).result() == first


def test_a_result_that_cannot_be_sent_back_spoils_no_other_of_its_batch():
    with Pool(partial(methodcaller, "__call__"), 1, batch=8) as pool:
        os.kill(process := pool.submit(os.getpid).result(), signal.SIGSTOP)
        tasks = [os.getpid, os.getpid, threading.Lock, os.getpid]
        *_, spoilt, other = map(pool.submit, tasks)
        os.kill(process, signal.SIGCONT)
        assert "cannot pickle" in str(spoilt.exception())
        assert other.result() == process


def test_an_error_that_cannot_be_rebuilt_is_named_and_is_no_death():
    code = "import urllib.error; raise urllib.error.ContentTooShortError('too short', b'')"
    with Pool(partial(methodcaller, "__call__"), 1) as pool:
        first = pool.submit(os.getpid).result()
        assert "too short" in str(pool.submit(partial(exec, code)).exception())
        assert pool.submit(os.getpid).result() == first


def test_a_program_ends_though_a_background_thread_waits_for_a_task():
    script = """
import functools, operator, time
from tucuxi_scrapy.utils.processes import Pool
pool = Pool(functools.partial(operator.methodcaller, "__call__"))
task = pool.submit(functools.partial(time.sleep, 600))
while not task.running():
    time.sleep(0.01)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=20)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_what_python_prints_as_it_starts_is_not_taken_for_an_answer(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with Pool(partial(itemgetter, 0), 1) as pool:
        assert pool.submit("ok").result() == "o"


def test_a_fork_that_ends_leaves_its_parents_pool_alone():
    script = """
import functools, multiprocessing, operator, os, time
from tucuxi_scrapy.utils.processes import Pool
pool = Pool(functools.partial(operator.methodcaller, "__call__"), 1)
pool.submit(os.getpid).result()
task = pool.submit(functools.partial(time.sleep, 1))
time.sleep(0.3)
fork = multiprocessing.get_context("fork").Process(daemon=True)
fork.start()
fork.join(10)
print(fork.exitcode, task.result())
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).stdout == b"0 None\n"
    )


def test_old_cycles_that_a_cache_drops_do_not_pile_up():
    script = """
import collections, gc
from tucuxi_scrapy.utils.processes import reduce_garbage_collection
class Rules:
    alive = most = 0
    def __init__(self):
        self.cycle = self
        Rules.alive += 1
        Rules.most = max(Rules.most, Rules.alive)
    def __del__(self):
        Rules.alive -= 1
reduce_garbage_collection()
collections.deque((Rules() for _ in range(2_000_000)), maxlen=30_000)
print(Rules.most)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script], timeout=60)) < 300_000
