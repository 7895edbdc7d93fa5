import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from pataka.cli import main


def only_line(result):
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


def test_help_gives_each_command_a_line_without_loading_anything_heavy():
    probe = (
        "import sys; from pataka.cli import main; main(['--help']);"
        "sys.exit(bool({'django', 'numpy', 'celery'} & set(sys.modules)))"
    )
    shown = subprocess.check_output([sys.executable, "-c", probe], text=True)
    commands = dict(line.split(maxsplit=1) for line in shown.splitlines() if line[:2] == "  ")
    assert {"serve", "worker", "landmarks", "import_corpus", "experiment"} <= set(commands)


@pytest.mark.first_start
def test_offline_commands_make_no_installation(pataka, installation):
    assert "--out" in pataka("landmarks", "--help", check=True).stdout
    assert not Path(installation["PATAKA_DATA"]).exists()


@pytest.mark.stack
@pytest.mark.first_start
def test_first_commands_at_once_make_the_tables_once(pataka):
    count = "from studies.jobs.models import Job; print(Job.objects.count())"
    racing = [pataka.start("shell", "-v", 0, "-c", count) for _ in range(2)]
    assert [process.communicate() for process in racing] == [("0\n", "")] * 2


def test_a_commands_help_lists_none_of_djangos_flags(pataka):
    shown = pataka("restore", "--help", check=True).stdout
    assert set(re.findall(r"--[a-z-]+", shown)) == {
        "--help",
        "--overwrite",
        "--dry-run",
        "--repair",
    }


def test_a_misspelt_command_gets_a_suggestion(capsys, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "pataka.settings")
    monkeypatch.setattr("django.setup", lambda: None)
    assert main(["srve"]) == 1
    assert capsys.readouterr().err == "pataka: There is no command 'srve'. Did you mean serve?\n"


def test_a_data_folder_that_cannot_be_made_is_named(pataka, tmp_path):
    (tmp_path / "file").touch()
    line = only_line(pataka("serve", env={"PATAKA_DATA": str(tmp_path / "file" / "data")}))
    assert "Cannot write to the data folder" in line


@pytest.mark.parametrize("command", ["serve", "migrate"])
def test_an_unreachable_database_is_named_without_its_password(pataka, command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://lab:hushhush@127.0.0.1:{closed.getsockname()[1]}/pataka"
        line = only_line(pataka(command, env={"DATABASE_URL": url}))
    assert "Cannot use the database" in line
    assert "hushhush" not in line


def test_a_damaged_database_file_is_named(pataka, tmp_path):
    (tmp_path / "pataka.sqlite3").write_text("not a database, though long enough to pass for one")
    line = only_line(pataka("serve", env={"PATAKA_DATA": str(tmp_path), "DATABASE_URL": ""}))
    assert "Cannot use the database" in line


def test_a_taken_port_is_named(pataka):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in only_line(pataka("serve", "--port", port))


def test_an_installation_without_email_is_told_so_only_when_it_sends(pataka):
    assert pataka("check", "--fail-level", "WARNING").returncode == 0
    assert "Email is not set up" in only_line(pataka("sendtestemail", "a@example.org"))
