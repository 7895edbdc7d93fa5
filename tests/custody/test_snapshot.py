from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from studies.access.models import Study
from studies.custody.tables import snapshot
from tests.factories import make_study


def test_a_snapshot_neither_sees_nor_blocks_a_later_write(transactional_db):
    def write():
        make_study("later")
        connection.close()

    with snapshot(), ThreadPoolExecutor() as other:
        assert Study.objects.count() == 0
        other.submit(write).result(timeout=20)
        assert Study.objects.count() == 0
    assert Study.objects.count() == 1
