"""Real processes, on the real database and broker."""

import os

import pytest

from analysis.errors import Refused
from studies.jobs.models import Job
from studies.jobs.processes import Supervisor
from studies.jobs.queue import CRASHED, enqueue, enqueue_many, progress, run_group, standing_by
from tests.jobs.samples import (
    crash,
    fan_out,
    lines,
    linger,
    measure,
    meet,
    note,
    note_process,
    until,
)

pytestmark = pytest.mark.django_db(transaction=True)


def test_fresh_work_fans_out_and_in_while_a_heavy_job_runs(log, tmp_path, worker):
    heavy = str(tmp_path / "heavy")
    enqueue(linger, heavy, group="training")
    until(lambda: lines(heavy))
    enqueue(fan_out, log, 30, group="g")
    until(lambda: progress("g").finished)
    assert sorted(lines(log)[:-1]) == sorted(map(str, range(30)))
    assert lines(log)[-1] == "last"
    assert not progress("training").finished
    note(heavy, "stop")
    until(lambda: progress("training").done)


def test_a_worker_killed_in_a_job_is_replaced_and_the_job_is_done(log, worker):
    enqueue(crash, log, 1, group="g")
    until(worker.replace_dead)
    until(lambda: progress("g").finished)
    assert Job.objects.values_list("status", "attempts").get() == ("done", 2)


def test_a_planned_stop_hands_the_job_back_without_counting_it(log):
    with Supervisor() as children:
        children.spawn([("worker", "heavy")])
        enqueue(linger, log)
        until(lambda: lines(log))
    assert [child.returncode for child in children.roles] == [0]
    assert Job.objects.values_list("status", "attempts").get() == ("queued", 0)


def test_run_group_sets_aside_a_job_that_crashes_its_process(log, tmp_path):
    poison = str(tmp_path / "poison")
    enqueue(crash, poison, 99, group="g", send=False)
    enqueue_many(note_process, [(log,)] * 20, group="g", send=False)
    result = run_group("g", label="Test")
    assert (result.done, result.failed) == (20, 1)
    assert lines(poison) == ["tried"] * 3 + [f"failed: {result.errors[0]}"]
    pids, threads = zip(*(line.split() for line in lines(log)), strict=True)
    assert str(os.getpid()) not in pids
    assert set(threads) == {"1"}


def test_jobs_go_together_and_a_bad_one_fails_alone(log, tmp_path):
    other = str(tmp_path / "other")
    arguments = [(n, other if n == 10 else log) for n in range(100)]
    enqueue_many(measure, arguments, group="g", then=(note, (other, "last")), send=False)
    assert run_group("g", label="Test").done == 99
    failed = Job.objects.filter(status="failed").order_by("pk")
    assert [(job.args[0], job.error) for job in failed] == [(20, "Not 20."), (40, CRASHED)]
    calls = [set(map(int, line.split())) for line in lines(log)]
    assert set().union(*(call for call in calls if not call & {20, 40})) == set(range(100)) - {
        10,
        20,
        40,
    }
    assert max(map(len, calls)) >= 8
    assert lines(other) == ["10", "last"]


def test_a_lone_job_that_crashes_does_not_take_the_command_with_it(log):
    enqueue(crash, log, 1, group="g", send=False)
    assert run_group("g", label="Test").done == 1


def test_a_process_that_stands_by_shares_the_work_with_the_command(log, monkeypatch):
    monkeypatch.setattr("studies.jobs.runner.cores", lambda: 2)
    with standing_by("tests.jobs.samples") as spare:
        (child,) = spare.roles
        enqueue_many(meet, [(log, 2)] * 2, group="g", send=False)
        assert run_group("g", label="Test", spare=spare).done == 2
    assert set(map(int, lines(log))) == {os.getpid(), child.pid}
    assert child.returncode == 0


def test_run_group_and_live_workers_run_each_job_once(log, worker):
    enqueue_many(note, [(log, n) for n in range(300)], group="g", then=(note, (log, -1)))
    assert run_group("g", label="Test").done == 301
    assert sorted(map(int, lines(log))) == list(range(-1, 300))
    assert lines(log)[-1] == "-1"


def test_run_group_gives_up_when_its_processes_cannot_start(log, monkeypatch):
    monkeypatch.setenv("PATAKA_KEY", "short")
    enqueue_many(measure, [(n, log) for n in range(5)], group="g", send=False)
    with pytest.raises(Refused, match="as soon as they start"):
        run_group("g", label="Test")
