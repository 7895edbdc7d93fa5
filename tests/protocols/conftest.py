import pytest
from django.urls import reverse

from tests.factories import make_member, make_study


@pytest.fixture
def study(db):
    return make_study()


@pytest.fixture
def owner(client, study):
    client.force_login(make_member(study))
    return client


@pytest.fixture
def at(study):
    """Call it for the address of one of the study's design pages."""
    return lambda page, *args: reverse(f"admin:design_{page}", args=[study.pk, *args])


@pytest.fixture
def fill(owner, at):
    """Call it to open a section, for what a browser would post back untouched."""

    def open_section(name):
        form = owner.get(at("section", name)).context["form"]
        data = {"seen": form.seen(), "row": [row.prefix for row in form.rows]}
        for field in (field for each in (form, *form.rows) for field in each):
            if (value := field.value()) is not None and value is not False:
                crlf = value.replace("\n", "\r\n") if isinstance(value, str) else value
                data[field.html_name] = crlf
        return data

    return open_section


@pytest.fixture
def edit(owner, at, fill):
    """Call it to open a section, type something and save."""
    return lambda name, typed: owner.post(at("section", name), fill(name) | typed)
