import ipaddress
import socket
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from pataka.mail_server import mail_server
from studies.participants import messages, retakes
from studies.participants.alerts import send_alerts
from studies.participants.enrolment import withdraw
from studies.participants.models import Alert, Message
from studies.protocols.catalogue import RETAKE_REASONS, WORDS
from tests.factories import make_enrolled, make_open_study

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A file with a key and a self-signed certificate for 127.0.0.1."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=relay")
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    valid = (now - timedelta(days=1), now + timedelta(days=1))
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
    signed = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, path = serialization.Encoding.PEM, tmp_path_factory.mktemp("tls") / "relay.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(secret + signed.public_bytes(pem))
    return path


@pytest.fixture
def person(mailbox):
    return make_enrolled(make_open_study(), email="pat@example.org")


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtps"])
def test_mail_goes_over_tls_with_a_checked_certificate_and_a_password(
    person, mailbox, certificate, settings, monkeypatch, clock, scheme
):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    tls = {"tls_context": context, "require_starttls": True}
    mailbox.stop()
    mailbox.start(
        authenticator=lambda *given: AuthResult(
            success=given[-1] == (b"lab", b"right"), handled=False
        ),
        auth_required=True,
        **tls if scheme == "smtp+tls" else {"ssl_context": context, "auth_require_tls": False},
    )
    mailbox.options.update(use_tls=scheme == "smtp+tls", use_ssl=scheme == "smtps")
    messages.send_link(person)

    def error_with(password):
        mailbox.options.update(username="lab", password=password)
        clock.now += timedelta(minutes=10)
        messages.send_messages()
        return Message.objects.get().error

    assert "certificate verify failed" in error_with("right")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert "535 5.7.8 Authentication credentials invalid" in error_with("wrong")
    assert not mailbox.messages
    assert error_with("right") == ""
    assert [message["To"] for message in mailbox.messages] == ["pat@example.org"]


@pytest.mark.parametrize(
    ("url", "name"),
    [("https://voice.example.org:8443", "voice.example.org"), ("http://127.0.0.1", "[127.0.0.1]")],
)
def test_mail_names_the_site_and_never_the_machine(person, mailbox, settings, clock, url, name):
    settings.PATAKA_URL = url
    messages.send_link(person)
    clock.now += timedelta(minutes=1)
    messages.send_messages()
    assert mailbox.greetings == [name]
    assert mailbox.messages[0]["Message-ID"].endswith(f"@{name}>")


@pytest.mark.parametrize("name", ["Dr. Smith", "Étude Voix", "Проф. Иванова"])
def test_names_addresses_and_long_links_arrive_intact(mailbox, settings, monkeypatch, clock, name):
    settings.PATAKA_URL = f"https://{'a-long-name.' * 6}example.org"
    monkeypatch.setenv("PATAKA_EMAIL_URL", mailbox.url)
    monkeypatch.setenv("PATAKA_EMAIL_FROM", f"{name} <voice@bücher.example>")
    settings.DEFAULT_FROM_EMAIL = mail_server(settings.PATAKA_URL).sender
    subject = "Ваша личная ссылка, по которой можно продолжить участие в любое удобное время"
    study = make_open_study(
        language="ru", translations={"ru": {WORDS["mail_link_subject"]: subject}}
    )
    person = make_enrolled(study, email="pat@bücher.example")
    messages.send_link(person)
    clock.now += timedelta(minutes=1)
    messages.send_messages()
    (message,) = mailbox.messages
    (sender,) = message["From"].addresses
    assert (sender.display_name, sender.addr_spec) == (name, "voice@xn--bcher-kva.example")
    assert (message["To"], message["Subject"]) == ("pat@xn--bcher-kva.example", subject)
    assert f"{settings.PATAKA_URL}/visit/{person.token}/" in message.get_content().split()


def test_a_refused_alert_keeps_the_servers_reason_and_is_tried_again(lab, mailbox, clock):
    mailbox.refusal = "504 5.5.2 <3f2a9c>: Helo command rejected: need fully-qualified hostname"
    lab.answer()
    send_alerts()
    assert Alert.objects.get(to=lab.nurse).error == f"The mail server refused it: {mailbox.refusal}"
    mailbox.refusal = None
    clock.now += timedelta(minutes=1)
    send_alerts()
    assert [message["To"] for message in mailbox.messages].count("nurse@example.org") == 1


@pytest.mark.parametrize(("code", "tries"), [(550, 1), (451, 2)])
def test_a_reason_hides_the_address_and_a_final_one_ends_the_tries(
    person, mailbox, clock, caplog, code, tries
):
    mailbox.refusal = f"{code} <pat@example.org>: no user PAT here"
    messages.send_link(person)
    for _ in range(2):
        clock.now += timedelta(minutes=10)
        messages.send_messages()
    message = Message.objects.get()
    assert message.error == f"The mail server refused it: {code} <…>: no user … here"
    assert (message.attempts, bool(message.failed_at)) == (tries, code == 550)
    assert "pat@" not in "".join(r.message for r in caplog.records if r.name != "mail.log")


def test_a_server_that_never_greets_costs_one_timeout_a_round(person, mailbox, clock):
    for each in (person, make_enrolled(person.study, email="kim@example.org")):
        messages.send_link(each)
    clock.now += timedelta(minutes=1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        mailbox.options.update(port=silent.getsockname()[1], timeout=0.2)
        messages.send_messages()
    errors = [message.error for message in Message.objects.all()]
    assert errors == ["The mail server did not answer within 0.2 s.", ""]
    mailbox.options.update(port=mailbox.port, timeout=15)
    clock.now += timedelta(minutes=1)
    messages.send_messages()
    assert len(mailbox.messages) == 2


def test_the_link_is_mailed_once_to_each_address_and_never_after_leaving(person, mailbox, clock):
    for address in ("pat@example.org", "PAT@example.org", "new@example.org", "last@example.org"):
        person.email = address
        person.save()
        messages.send_link(person)
        if address.startswith("last"):
            withdraw(person)
        clock.now += timedelta(minutes=1)
        messages.send_messages()
    assert [message["To"] for message in mailbox.messages] == ["pat@example.org", "new@example.org"]
    assert f"/visit/{person.token}/" in mailbox.messages[0].get_content()


def test_retakes_are_told_in_one_mail_in_their_language_with_reason_and_deadline(mailbox, clock):
    german = {WORDS["mail_retake_subject"]: "Bitte noch einmal", RETAKE_REASONS[0]: "Zu laut."}
    clock.now = datetime(2027, 3, 1, 12, tzinfo=UTC)
    study = make_open_study(language="de", translations={"de": german})
    person = make_enrolled(study, email="pat@example.org", time_zone="Europe/Berlin")
    visit = person.visits.get()
    for slot, reason in enumerate([RETAKE_REASONS[0], "A dog barked.", "A mistake."]):
        assert retakes.request(visit, task="vowel", slot=slot, reason=reason)
    retakes.cancel(visit, task="vowel", slot=2)
    for minutes in (1, 5, 5):
        clock.now += timedelta(minutes=minutes)
        messages.send_messages()
    (message,) = mailbox.messages
    text = message.get_content()
    assert message["Subject"] == "Bitte noch einmal"
    assert "Zu laut." in text and "A dog barked." in text and "mistake" not in text
    assert "31. März 2027 14:00 (Berlin)" in text


def test_a_retake_that_is_called_off_in_time_is_never_mailed(person, mailbox, clock):
    visit = person.visits.get()
    retakes.request(visit, task="vowel", slot=0)
    retakes.cancel(visit, task="vowel", slot=0)
    clock.now += retakes.MAIL_DELAY
    messages.send_messages()
    assert not mailbox.messages and not Message.objects.exists()
