"""The API's operations. A list is read to its end, and work is followed until it is done."""

import re
from functools import partial
from typing import Any

from benchmarks.installation import wait_until
from benchmarks.interfaces.client import POLL_S, Client, signed_in
from benchmarks.interfaces.lab import Lab, Timings

STUDY = "/api/v1/studies/{slug}"
# Each operation, with its query or its body. {id} is what the last POST made.
OPERATIONS: dict[str, dict[str, Any]] = {
    "GET /api/v1/studies": {},
    "GET participants": {},
    "GET recordings": {},
    "GET features/{feature_set}": {},
    "POST recordings": {"participant": "2", "visit": "1", "task": "story"},
    "GET recordings/{id}": {},
    "POST runs": {"system": "acoustic", "repeats": 1},
    "GET runs": {},
    "GET runs/{id}": {},
    "GET runs/{id}/result": {},
    "GET runs/{id}/predictions": {},
    "POST significances": {"set": "prosody"},
    "GET significances": {},
    "GET significances/{id}": {},
    "GET significances/{id}/result": {},
    "POST changes": {"set": "prosody", "outcome": "phq9", "by": "arm"},
    "GET changes": {},
    "GET changes/{id}": {},
    "GET changes/{id}/result": {},
    "GET power": {"effect": 0.5},
}


def operations(lab: Lab) -> Timings:
    with signed_in(lab) as client:
        token = re.findall(r"pataka_[\w-]{43}", client.submit("staff/tokens/", {"name": "b"}).text)
        client.session.headers["Authorization"] = f"Bearer {token[0]}"
        if missing := untimed(client.ask("GET", "/api/v1/openapi.json").json()):
            raise SystemExit(f"No benchmark times {', '.join(missing)}")
        names = {"slug": "main", "feature_set": "prosody", "id": 0}

        def start(url: str, given: dict[str, Any]) -> None:
            if url.endswith("recordings"):
                file = ("story.wav", (lab.folder / "other/0.wav").read_bytes())
                made = client.ask("POST", url, data=given, files={"file": file})
            else:
                made = client.ask("POST", url, json=given)
            names["id"] = made.json()["id"]
            wait_until(partial(_is_done, client, f"{url}/{names['id']}"), POLL_S)

        for title, given in OPERATIONS.items():
            method, path = _method_and_path(title)
            work = start if method == "POST" else partial(_read, client)
            yield title, client.timed(partial(work, path.format(**names), given))


def _read(client: Client, url: str, query: dict[str, Any]) -> None:
    page: dict[str, Any] = {"next": 0}
    while (after := page.get("next")) is not None:
        page = client.ask("GET", url, params=query | {"after": after, "limit": 1000}).json()


def _is_done(client: Client, url: str) -> bool:
    state = client.ask("GET", url).json()
    if state["status"] in ("failed", "cancelled", "unusable"):
        raise SystemExit(f"{url} ended badly: {state}")
    return state["status"] in ("done", "ready")


def _method_and_path(title: str) -> tuple[str, str]:
    method, path = title.split()
    return method, path if path.startswith("/") else f"{STUDY}/{path}"


def untimed(schema: dict[str, Any]) -> list[str]:
    """The operations in the API's OpenAPI schema that have no row."""
    paths = schema["paths"]
    offered = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    return sorted(map(" ".join, offered - set(map(_method_and_path, OPERATIONS))))
