import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.deployment.servers import Servers


@pytest.fixture
def servers():
    """PostgreSQL and Redis of the test's own, so that it is the same on either stack."""
    if sys.platform != "linux":
        pytest.skip("needs Linux")
    with tempfile.TemporaryDirectory(prefix="pataka-servers-") as folder:
        Path(folder).chmod(0o755)  # for PostgreSQL's own user
        with closing(Servers(Path(folder))) as started:
            started.start_postgres()
            started.start_redis()
            yield started
            for log in sorted(started.folder.glob("*.log")):  # shown if the test has failed
                sys.stdout.write(f"--- {log.name}\n{log.read_text()[-3000:]}")
