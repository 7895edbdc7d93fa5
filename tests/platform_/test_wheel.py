import os
import subprocess
import sys
import zipfile

PROBE = """
import analysis, pataka, studies
from django.contrib.staticfiles import finders
from django.template.loader import get_template
print(analysis.__file__, pataka.__file__, studies.__file__, sep="\\n")
print(get_template({template!r}).origin.name, finders.find({asset!r}), sep="\\n")
"""


def test_a_wheel_works_away_from_the_checkout(pytestconfig, tmp_path):
    root, site = pytestconfig.rootpath, tmp_path.resolve() / "site"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=root, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)

    def first(folder, pattern):
        return str(min((root / folder).rglob(pattern)).relative_to(root / folder))

    probe = PROBE.format(template=first("templates", "*.html"), asset=first("static", "*.css"))
    run = "import sys; from pataka.cli import main; sys.exit(main())"
    fresh = {"PYTHONPATH": str(site), "PATAKA_DATA": str(tmp_path / "data"), "DATABASE_URL": ""}
    found = subprocess.check_output(
        [sys.executable, "-c", run, "shell", "-v", "0", "-c", probe],
        cwd=tmp_path,
        env=os.environ | fresh,
        text=True,
    )
    assert [line.startswith(str(site)) for line in found.splitlines()] == [True] * 5
