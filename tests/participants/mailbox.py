import asyncio
import email
import email.policy
import socket
import threading
from types import SimpleNamespace

from aiosmtpd.controller import Controller

from studies.participants.alerts import THREAD_NAME


class Mailbox:
    """An SMTP server that can be stopped and started, or made to refuse or hold its answer back."""

    def __init__(self):
        self.received = []
        self.greetings = []
        self.refusal = None  # its reply to every recipient
        self.unknown = set()  # addresses that it refuses for good
        self.answering = threading.Event()
        self.answering.set()
        self.server = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"smtp://127.0.0.1:{self.port}"

    @property
    def messages(self):
        """What has arrived, as `email.message.EmailMessage`, once this process's senders end."""
        self.settle()
        return self.received

    def settle(self):
        for thread in threading.enumerate():
            if thread.name == THREAD_NAME and thread.is_alive():
                thread.join()

    async def handle_DATA(self, server, session, envelope):
        await asyncio.to_thread(self.answering.wait)
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.received.append(message)
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.greetings.append(session.host_name)
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return self.refusal or "250 OK"

    def start(self, **options):
        # aiosmtpd reads every attribute of its handler.
        handler = SimpleNamespace(handle_DATA=self.handle_DATA, handle_RCPT=self.handle_RCPT)
        self.server = Controller(handler, "127.0.0.1", self.port, ready_timeout=30, **options)
        self.server.start()

    def stop(self):
        if self.server:
            self.server.stop()
        self.server = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.answering.set()
        self.settle()
        self.stop()
