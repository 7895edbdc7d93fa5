import pytest

from analysis.errors import Refused
from pataka.mail_server import mail_server

SITE = "https://voice.example.org"


@pytest.mark.parametrize(("scheme", "port"), [("smtp", 25), ("smtp+tls", 587), ("smtps", 465)])
def test_an_address_is_read(monkeypatch, scheme, port):
    monkeypatch.setenv("PATAKA_EMAIL_URL", f"{scheme}://a%40b:p%2Fw@mail.example.org")
    server = mail_server(SITE)
    assert (server.port, server.user, server.password) == (port, "a@b", "p/w")
    assert server.sender == "no-reply@voice.example.org"


@pytest.mark.parametrize(
    ("url", "site", "sender", "named"),
    [
        ("http://u:secret@host", SITE, "", "PATAKA_EMAIL_URL"),
        ("smtp://u:secret@host?tls=1", SITE, "", "must end in a host"),
        ("smtp://u:secret@host", "", "", "needs PATAKA_URL"),
        ("smtp://u:secret@host", SITE, "Voice", "PATAKA_EMAIL_FROM"),
        ("smtp://u:secret@host", SITE, "jö@example.org", "PATAKA_EMAIL_FROM"),
        ("smtp://u:secret@host", SITE, "voice.@example.org", "PATAKA_EMAIL_FROM"),
    ],
)
def test_bad_settings_are_refused_without_the_password(monkeypatch, url, site, sender, named):
    monkeypatch.setenv("PATAKA_EMAIL_URL", url)
    monkeypatch.setenv("PATAKA_EMAIL_FROM", sender)
    with pytest.raises(Refused, match=named) as refusal:
        mail_server(site)
    assert "secret" not in str(refusal.value)


def test_the_settings_reach_the_server_and_tls_is_never_dropped(pataka, mailbox):
    env = {"PATAKA_URL": SITE, "PATAKA_EMAIL_FROM": "Voice <voice@example.org>"}
    for url in (mailbox.url, mailbox.url.replace("smtp", "smtp+tls")):
        pataka("sendtestemail", "a@example.org", env=env | {"PATAKA_EMAIL_URL": url})
    assert [message["From"] for message in mailbox.messages] == ["Voice <voice@example.org>"]
