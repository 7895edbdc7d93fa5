"""Fixtures for all tests. They run on PostgreSQL and Redis if DATABASE_URL and REDIS_URL are set.

Each test process has its own folder, key and database, named in the environment, so that a
subprocess finds the same ones and the user's are never touched.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import django
import hypothesis
import pytest
from django.conf import settings
from django.db import connections

from tests.browsers import chromium, open_page  # noqa: F401

ROOT = Path(__file__).resolve().parents[1]
SERVER_URL = os.environ.get("DATABASE_URL")

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


def unused_database_url():
    return urlsplit(SERVER_URL)._replace(path=f"/test_pataka_{secrets.token_hex(6)}").geturl()


def set_up_django(data):
    if settings.configured:  # with the user's own database, which the tests would empty
        pytest.exit("Unset DJANGO_SETTINGS_MODULE: the tests make their own installation.", 4)
    os.environ.pop("PATAKA_URL", None)
    os.environ.pop("PATAKA_EMAIL_URL", None)
    os.environ.pop("PATAKA_S3_URL", None)
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        DJANGO_SETTINGS_MODULE="pataka.settings",
        PATAKA_DATA=data,
        PATAKA_KEY=secrets.token_urlsafe(48),
    )
    if SERVER_URL:
        os.environ["DATABASE_URL"] = unused_database_url()
    database = settings.DATABASES["default"]
    database["TEST"] = {"NAME": database["NAME"]}
    database["CONN_MAX_AGE"] = 0  # or an idle thread keeps the database from being dropped
    settings.PASSWORD_HASHERS = [
        "django.contrib.auth.hashers.MD5PasswordHasher",  # quick
        *settings.PASSWORD_HASHERS,
    ]
    settings.PATAKA_REQUIRES_TWO_FACTOR = False  # so that force_login works on both stacks
    django.setup()
    del os.environ["DJANGO_SETTINGS_MODULE"]  # each xdist process must make its own


# On import, so that the conftest files below this one can import models.
DATA = tempfile.TemporaryDirectory(prefix="pataka-test-", ignore_cleanup_errors=True)
set_up_django(DATA.name)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, as browser and server tests spend much of their time waiting."""
    return os.cpu_count() + 1


def pytest_unconfigure():
    DATA.cleanup()


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Keep the database's name as it is under xdist: it is this process's own already."""


@pytest.fixture(scope="session", autouse=True)
def flush_the_audit_trail_too():
    """Its triggers would refuse the flush that follows a transactional test."""
    from studies.access import audit

    operations = type(connections["default"].ops)
    with pytest.MonkeyPatch.context() as patch:
        flush = audit.unguarded()(operations.execute_sql_flush)
        patch.setattr(operations, "execute_sql_flush", flush)
        yield


@pytest.fixture(autouse=True)
def empty_ledger():
    """The ledger outlives the database by design, so each test clears what it wrote there."""
    yield
    for name in ("ledger", "erasures"):
        shutil.rmtree(Path(DATA.name, "files", name), ignore_errors=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark tests by what they use, so that `-m browser` and `-m worker` miss none."""
    for item in items:
        uses = set(getattr(item, "fixturenames", ()))
        if "open_page" in uses:
            item.add_marker("browser")
        if "worker" in uses:
            item.add_marker("worker")
            item.add_marker("stack")


def fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_skip_in_ci((yield))


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and reference outputs beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the speech data in ../shared")
    return folder


@pytest.fixture
def drain(db):
    """Call it to run every queued job, and those that they add, in this process."""
    from studies.jobs import lifecycle
    from studies.jobs.models import Job

    def run_all():
        while lifecycle.run_next(Job.objects.all()):
            pass

    return run_all


@pytest.fixture
def worker(transactional_db):
    """A real Celery worker for each queue, on the test database and this stack's broker."""
    from studies.jobs.processes import Supervisor
    from studies.jobs.registry import QUEUES

    with Supervisor() as children:
        children.spawn([("worker", queue) for queue in QUEUES])
        yield children


@pytest.fixture
def mailbox(db, settings, request):
    """A real mail server on loopback, which the site sends to. See `Mailbox`.

    Its `options` are those of the site's mailer, and may be changed.
    """
    from tests.participants.mailbox import Mailbox

    live = "live_server" in request.fixturenames
    settings.PATAKA_URL = request.getfixturevalue("live_server").url if live else "http://localhost"
    with Mailbox() as box:
        settings.PATAKA_SENDS_EMAIL = True
        box.options = {"host": "127.0.0.1", "port": box.port, "timeout": 15}
        backend = "studies.participants.smtp.EmailBackend"
        settings.MAILERS = {"default": {"BACKEND": backend, "OPTIONS": box.options}}
        yield box


@contextmanager
def new_installation(data, like=None):
    """The environment of an installation, whose database is empty or a copy of another's."""
    environment = {**os.environ, "PATAKA_DATA": str(data)}
    if like:
        shutil.copytree(like["PATAKA_DATA"], data)
    if not SERVER_URL:
        yield environment
        return
    import psycopg

    url = unused_database_url()
    name = urlsplit(url).path[1:]
    template = urlsplit(like["DATABASE_URL"]).path[1:] if like else "template1"
    with psycopg.connect(SERVER_URL, dbname="postgres", autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield environment | {"DATABASE_URL": url}
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    with new_installation(tmp_path_factory.mktemp("migrated") / "data") as environment:
        migrate = [sys.executable, ROOT / "manage.py", "migrate", "--skip-checks"]
        subprocess.run(migrate, env=environment, check=True, capture_output=True)
        yield environment


@pytest.fixture
def installation(tmp_path, request):
    """The environment of a new installation: migrated, unless the test is marked `first_start`."""
    is_bare = request.node.get_closest_marker("first_start")
    like = None if is_bare else request.getfixturevalue("migrated")
    with new_installation(tmp_path / "pataka-data", like) as environment:
        yield environment


@pytest.fixture
def pataka(installation, tmp_path):
    """Call it to run the real command on a new installation; it returns the ended process.

    `pataka.start(...)` returns a running one instead, which is stopped after the test.
    """
    started = []

    def start(*args, env=None, cwd=tmp_path):
        process = subprocess.Popen(
            [sys.executable, ROOT / "manage.py", *map(str, args)],
            env=installation | (env or {}),
            cwd=cwd,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        started.append(process)
        return process

    def run(*args, check=False, timeout=600, **options):
        process = start(*args, **options)
        stdout, stderr = process.communicate(timeout=timeout)
        assert not (check and process.returncode), stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    run.start = start
    yield run
    for process in started:
        with process:
            process.kill()
