"""A member of staff, signed in to a lab's own server on loopback."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin

import requests

from benchmarks.harness import Work
from benchmarks.installation import LONGEST_S, Cost, cost_of, served, wait_until
from benchmarks.interfaces.lab import PASSWORD, USERNAME, Lab
from tests.access.forms import fields_of

POLL_S = 0.1


class Client:
    def __init__(self, server: Any, port: int) -> None:
        self.server, self.site = server, f"http://127.0.0.1:{port}/"
        self.session = requests.Session()
        self.session.trust_env = False  # no proxy

    def timed(self, work: Work) -> Cost:
        return cost_of(work, self.server)

    def ask(self, method: str, url: str, **options: Any) -> requests.Response:
        reply = self.session.request(method, urljoin(self.site, url), timeout=LONGEST_S, **options)
        if not reply.ok:
            raise SystemExit(f"{method} {url} answered {reply.status_code}: {reply.text[:300]}")
        return reply

    def submit(self, url: str, fields: dict[str, Any], *, files: Any = None) -> requests.Response:
        """Open a page and send its form, with these fields changed. Gives the page that follows."""
        page = self.ask("GET", url)
        reply = self.ask("POST", page.url, data=fields_of(page) | fields, files=files)
        if errors := re.findall(r'class="(?:errorlist|errornote|error)\b.*', reply.text):
            raise SystemExit(f"{url} refused its form: {errors[0][:300]}")
        return reply

    def result(self, page: requests.Response) -> requests.Response:
        """Wait for the work that a page follows, and give the page with its result."""
        wait_until(lambda: self.ask("GET", f"{page.url}?progress").json()["ended"], POLL_S)
        page = self.ask("GET", page.url)
        if failure := re.search(r"This [\w ]+ failed</h2>\s*(.*)", page.text):
            raise SystemExit(f"{page.url} failed: {failure[1]}")
        return page


@contextmanager
def signed_in(lab: Lab) -> Iterator[Client]:
    with served(lab.environment) as (server, port):
        client = Client(server, port)
        with client.session:
            client.submit("staff/login/?next=/staff/", {"username": USERNAME, "password": PASSWORD})
            yield client
