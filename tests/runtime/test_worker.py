import io
import os
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest

import whyfuse
from runtime import sample_jobs
from runtime.nets import split_net
from support.net import feeds_for
from whyfuse.jobs import profile_file, tensor_file
from whyfuse.runtime.worker import Worker


@pytest.fixture(scope="module")
def worker():
    worker = Worker()
    yield worker
    worker.close()


def ended(job):
    assert job.wait(60)
    return job


def until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("It never came to that.")


def test_a_profile_and_a_tensor_come_back(worker, tmp_path):
    path, inputs, feeds = tmp_path / "m.onnx", tmp_path / "x.npz", feeds_for(split_net())
    onnx.save(split_net(), path)
    np.savez(inputs, **feeds)
    settings = {"backends": ["CpuAcc", "CpuRef"], "debug": True}
    profile = ended(worker.submit(profile_file, path, settings, inputs, seconds=0)).result
    here = whyfuse.optimize(path, **settings)
    assert not profile.seeded
    assert [s.layers for s in profile.steps] == [s.layers for s in here.profile(seconds=0).steps]
    saved = ended(worker.submit(tensor_file, path, settings, "add.out", inputs)).result
    np.testing.assert_allclose(np.load(io.BytesIO(saved)), here.run(feeds)["add.out"])


def test_errors_come_back_as_a_sentence_from_a_process_that_lives_on(worker):
    first = ended(worker.submit(sample_jobs.process_id)).result
    refused, slipped = (ended(worker.submit(f)) for f in (sample_jobs.refuse, sample_jobs.slip))
    assert (refused.state, refused.error) == ("failed", "That cannot be run.")
    assert slipped.state == "failed" and "KeyError" in slipped.error
    assert ended(worker.submit(sample_jobs.process_id)).result == first != os.getpid()


def test_a_crash_fails_one_job(worker):
    crashed, following = worker.submit(sample_jobs.crash), worker.submit(sample_jobs.process_id)
    assert "crashed, with status 7" in ended(crashed).error
    assert ended(following).state == "done"


def test_jobs_queue_and_can_be_cancelled(worker):
    hung, dropped, last = map(worker.submit, [sample_jobs.hang] * 2 + [sample_jobs.process_id])
    until(lambda: hung.fraction == 0.5)
    assert (hung.state, dropped.state, last.state) == ("running", "queued", "queued")
    dropped.cancel()
    hung.cancel()
    assert (hung.state, dropped.state, ended(last).state) == ("cancelled", "cancelled", "done")
    assert hung.label != f"process {last.result}"


def test_closing_cancels_everything():
    worker = Worker()
    jobs = [worker.submit(sample_jobs.hang) for _ in range(2)]
    until(lambda: jobs[0].state == "running")
    worker.close()
    jobs.append(worker.submit(sample_jobs.hang))
    assert [ended(job).state for job in jobs] == ["cancelled"] * 3


@pytest.mark.parametrize("ending", ["sys.exit()", "os._exit(1)"])
def test_no_process_outlives_its_parent(ending):
    script = f"""
import os, sys, time
sys.path[:] = {sys.path!r}
from runtime.sample_jobs import hang
from whyfuse.runtime.worker import Worker
job = Worker().submit(hang)
while not job.fraction:
    time.sleep(0.01)
print("started", flush=True)
{ending}
"""
    # The worker shares the parent's stderr, so this returns only once both have ended.
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.stdout.strip(), done.stderr) == (b"started", b"")
