"""An authenticator app, written from RFC 6238 so that it shares no code with the site."""

import hmac
import time
from base64 import b32decode


def code_for(key, steps_ahead=0):
    step = int(time.time() // 30) + steps_ahead
    digest = hmac.digest(b32decode(key), step.to_bytes(8), "sha1")
    start = digest[-1] % 16
    return f"{int.from_bytes(digest[start : start + 4]) % 2**31 % 10**6:06}"


def set_up_two_factor(page):
    page.get_by_label("Code:").fill(code_for(page.locator("#key").inner_text()))
    page.get_by_role("button", name="Turn on").click()
    page.get_by_role("link", name="Continue").click()
