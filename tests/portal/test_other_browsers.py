"""A whole visit, and the staff's player, in real Firefox and WebKit."""

import hashlib

import pytest
from django.urls import reverse
from selenium.common import TimeoutException, WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from studies.participants.models import Visit
from studies.portal.links import join_url
from studies.protocols.starter import STARTER
from studies.recordings.extraction import ensure_inputs
from tests.factories import (
    make_member,
    make_open_study,
    make_recording,
    make_study,
    make_visit,
    speech_wav,
)
from tests.portal.other_browsers import firefox, open_browser, webkit
from tests.portal.phone import CODE

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore:setting remote_server_addr")]
SLOW_PROMPT = """
  const { mediaDevices, wakeLock } = navigator;
  const open = mediaDevices.getUserMedia.bind(mediaDevices), lock = wakeLock.request.bind(wakeLock);
  const reading = () => new Promise((resolve) => setTimeout(resolve, 6000));
  mediaDevices.getUserMedia = (wanted) => reading().then(() => open(wanted));
  wakeLock.request = async (kind) => (window.held = await lock(kind));
  window.patched = [mediaDevices, wakeLock]; // or WebKit may collect them, changes and all
"""
FIND = """
  const [text, tags, uncovered] = arguments;
  const says = (node) => node.nodeType === Node.TEXT_NODE && node.data.includes(text);
  const found = [...document.querySelectorAll(tags)].find(
    (each) => [...each.childNodes].some(says) && each.getClientRects().length,
  );
  if (!found || !uncovered) return found;
  found.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = found.getClientRects()[0];
  return found.contains(document.elementFromPoint(x + width / 2, y + height / 2)) && found;
"""


@pytest.fixture(scope="module", params=[firefox, webkit], ids=["Firefox", "WebKit"])
def driver(request):
    with open_browser(request.param) as opened:
        opened.set_window_size(500, 900)
        yield opened


def until(driver, condition):
    try:
        return WebDriverWait(driver, 60, 0.1, [WebDriverException]).until(lambda _: condition())
    except TimeoutException:
        pytest.fail(f"The page stayed at: {driver.find_element(By.TAG_NAME, 'body').text}", False)


def shown(driver, text, tags="*", *, uncovered=False):
    """A visible element with this text of its own, found in one call to the browser."""
    return driver.execute_script(FIND, text, tags, uncovered)


def tap(driver, *texts):
    def try_tap(text):
        element = shown(driver, text, "button, label, strong", uncovered=True)
        return element and not element.click()

    for text in texts:
        until(driver, lambda text=text: try_tap(text))


def test_a_whole_visit(driver, live_server):
    brief = {"shortest_s": 0, "longest_s": 2}
    tasks = [task.model_dump() | brief | {"prompts": task.prompts[:1]} for task in STARTER.tasks]
    age = STARTER.background[:1]
    study = make_open_study(tasks=tasks, background=age, questions=(), completion_code=CODE)
    driver.get(live_server.url + join_url(study))
    tap(driver, "Start", "Yes", "Continue", "I agree", "Take part")
    until(driver, lambda: shown(driver, "Prefer not to say"))
    driver.find_element(By.NAME, "age").send_keys("34", Keys.ENTER)
    tap(driver, *["Several days", "Continue"] * 9)
    until(driver, lambda: shown(driver, "Check the microphone"))
    driver.execute_script(SLOW_PROMPT)
    tap(driver, "Check the microphone")
    until(driver, lambda: shown(driver, "Recording", "span"))
    assert driver.execute_script("return window.held?.released") is False
    tap(driver, "Continue")
    for task in STARTER.tasks:
        until(driver, lambda task=task: shown(driver, task.title, "h1"))
        tap(driver, "Start recording", "Use this recording")
    until(driver, lambda: shown(driver, CODE))
    visit = Visit.objects.get()
    assert (visit.scores, visit.participant.age, visit.skipped) == ({"phq9": 9}, 34, [])
    assert visit.completed_at
    takes = visit.recordings.all()
    assert [take.duration_s for take in takes] == [2] * len(tasks)
    assert all(hashlib.sha256(take.audio.read()).hexdigest() == take.sha256 for take in takes)
    assert takes.get(task="stroop").capture["stimuli"]


def test_the_staff_player_plays_on_after_a_seek(driver, live_server, client, drain):
    study = make_study()
    client.force_login(make_member(study))
    recording = make_recording(make_visit(study), speech_wav(seconds=20.0))
    ensure_inputs([recording.pk], ["quality"])
    drain()
    driver.get(live_server.url + "/visit/none/")
    for name, cookie in client.cookies.items():
        driver.add_cookie({"name": name, "value": cookie.value, "path": "/"})
    driver.get(live_server.url + reverse("recordings:recording", args=[study.slug, recording.pk]))
    until(driver, lambda: shown(driver, "Showing 0.00 to"))

    def position_s():
        return driver.execute_script("return document.querySelector('audio').currentTime")

    driver.find_element(By.CLASS_NAME, "plot").click()  # before anything has played
    sought_s = position_s()
    assert 5 < sought_s < 12
    ActionChains(driver).send_keys(" ").perform()
    until(driver, lambda: position_s() > sought_s + 0.5)
    for to_s in (1, 15):
        driver.execute_script("document.querySelector('audio').currentTime = arguments[0]", to_s)
        until(driver, lambda to_s=to_s: to_s + 0.5 < position_s() < to_s + 4.5)
    # WebKit's hang comes by chance. A rate of 0 stands for it: only loading again resets that too.
    driver.execute_script(
        "Object.assign(document.querySelector('audio'), { playbackRate: 0, currentTime: 8 })"
    )
    until(driver, lambda: 8.5 < position_s() < 12.5)
