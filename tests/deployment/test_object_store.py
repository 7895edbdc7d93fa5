import pytest

from analysis.errors import Refused
from pataka.object_store import object_store


@pytest.mark.parametrize(
    "url",
    ["http://127.0.0.1/voices", "http://hidden@127.0.0.1/voices", "http://key:hidden@127.0.0.1"],
)
def test_an_address_without_keys_or_bucket_is_refused_and_not_repeated(url, monkeypatch):
    monkeypatch.setenv("PATAKA_S3_URL", url)
    with pytest.raises(Refused, match="PATAKA_S3_URL must look like") as refusal:
        object_store()
    assert "hidden" not in str(refusal.value)
