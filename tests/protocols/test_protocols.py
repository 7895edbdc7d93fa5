import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import Refused
from studies.protocols.publishing import publish_protocol
from studies.protocols.questionnaires import PHQ9
from studies.protocols.starter import publish_starter
from tests.factories import make_study


@given(st.dictionaries(st.sampled_from("123456789"), st.integers(0, 3), max_size=8))
def test_a_skipped_item_is_never_zero(answers):
    assert PHQ9.total(answers) is None


def test_published_versions_cannot_change(db):
    study = make_study()
    for version in (publish_starter(study), study.consenttext_set.get()):
        with pytest.raises(Refused, match="cannot change"):
            version.save()


def test_item_nine_needs_crisis_resources(db):
    with pytest.raises(Refused, match="crisis resources"):
        publish_protocol(make_study(), tasks=[], questionnaires=["phq9"], crisis_resources=" ")
