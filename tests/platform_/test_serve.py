"""`pataka serve` as a process: what it answers, and what it leaves behind."""

import os
import re
import signal
import socket
import subprocess
from http.client import HTTPConnection

import pytest

from tests.jobs.samples import lines, until

ENQUEUE = (
    "from studies.jobs.queue import enqueue; from tests.jobs import samples; enqueue(samples.{})"
)


def start_server(pataka, *options):
    server = pataka.start("serve", "--port", 0, *options)
    return server, int(re.search(r":(\d+)/staff/", server.stdout.readline())[1])


def fetch(port, path, method="GET", **headers):
    link = HTTPConnection("127.0.0.1", port, timeout=60)
    link.request(method, path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    return link.getresponse()


def living():
    """Each live process's parent."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = [line.split() for line in table.splitlines()]
    return {int(pid): int(parent) for pid, parent, state in rows if state[0] != "Z"}


def children_of(process):
    return {pid for pid, parent in living().items() if parent == process.pid}


def test_serve_answers_works_replaces_a_dead_worker_and_stops_cleanly(pataka, tmp_path):
    server, port = start_server(pataka)
    assert fetch(port, "/").getheader("Location") == "/staff/"
    assert fetch(port, "/staff/login/").status == 200
    assert fetch(port, "/static/admin/css/base.css").status == 200
    assert fetch(port, "/staff/login/", Host="elsewhere.example").status == 400
    assert fetch(port, "/", "POST", Content_Length=str(513 * 2**20)).status == 413

    log = str(tmp_path / "log")
    pataka("shell", "-c", ENQUEUE.format(f"crash, {log!r}, 1"), check=True)
    until(lambda: len(lines(log)) == 2)

    workers = children_of(server)
    server.terminate()
    assert server.wait(60) == 0
    assert len(workers) >= 2
    assert not workers & set(living())
    (logged,) = server.stderr.read().splitlines()
    assert "Restarting worker fresh" in logged


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_no_worker_outlives_the_server(pataka, ending, status):
    server, _ = start_server(pataka)
    workers = children_of(server)
    assert workers
    os.kill(server.pid, ending)
    assert server.wait(60) == status
    until(lambda: not workers & set(living()))


def test_the_parts_run_apart_and_the_scheduler_sends_what_was_never_sent(pataka, tmp_path):
    log = str(tmp_path / "log")
    age = (
        "; from studies.jobs.models import Job; Job.objects.update(offered_at='2020-01-01 00:00Z')"
    )
    pataka("shell", "-c", ENQUEUE.format(f"note, {log!r}, 'hi', send=False") + age, check=True)
    web, _ = start_server(pataka, "--web-only")
    parts = [web, pataka.start("worker", "--queue", "fresh"), pataka.start("scheduler")]
    until(lambda: lines(log) == ["hi"])
    assert not children_of(web)
    for part in parts:
        part.terminate()
    assert [part.wait(60) for part in parts] == [0, 0, 0]


def test_an_https_address_gives_its_host_and_secure_cookies(pataka):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = {"PATAKA_URL": "https://voice.example.org"}
    server = pataka.start("serve", "--web-only", "--port", port, env=env)
    assert "https://voice.example.org/staff/" in server.stdout.readline()
    page = fetch(port, "/staff/login/", Host="voice.example.org")
    assert page.status == 200
    assert "Secure" in page.getheader("Set-Cookie")
    assert page.getheader("Strict-Transport-Security")


def test_staff_can_sign_in_with_a_browser(open_page, live_server, admin_user):
    page = open_page()
    page.goto(live_server.url)
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", "password")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{live_server.url}/staff/")
    assert page.locator("#logout-form").count() == 1
