import pytest

from studies.jobs import broker
from studies.jobs.registry import QUEUES


@pytest.fixture
def log(tmp_path):
    return str(tmp_path / "log")


@pytest.fixture
def take_messages(transactional_db):
    """Call it to empty the real broker; it returns the ids that were there."""
    from pataka.celery import app

    def take():
        broker.flush()
        ids = []
        with app.connection_for_read() as link:
            for queue in QUEUES:
                while message := link.default_channel.basic_get(queue, no_ack=True):
                    ids += message.decode()[0]
        return ids

    take()
    return take
