"""The demo and both tutorials, step by step. `PICTURES=docs/images` takes their pictures anew."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
from playwright.sync_api import expect

from tests.access.authenticator import set_up_two_factor
from tests.factories import speech_wav
from tests.test_docs import ROOT, blocks

SLOW = {"timeout": 240_000}


def picture(page, name):
    if folder := os.environ.get("PICTURES"):
        page.wait_for_load_state()
        page.screenshot(path=Path(folder, f"{name}.png"))


def run_commands(pataka, tutorial):
    """Run a page's `pataka` lines, and give all that they printed."""
    lines = "".join(blocks(ROOT / "docs" / tutorial, "sh")).splitlines()
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("pataka ")]
    return "".join(pataka(*command, check=True).stdout for command in commands)


def choose(page, entry):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=entry, exact=True).click()


def sign_in_to(demo, page):
    printed = {}
    while "Participant link" not in printed:
        line = demo.stdout.readline()
        assert line, demo.stderr.read()
        name, _, value = line.partition(":")
        printed[name] = value.strip()
    page.goto(printed["Participant link"])
    expect(page.get_by_text("voices are synthetic").first).to_be_visible()
    page.goto(printed["Staff site"])
    page.get_by_label("Username").fill(printed["Username"])
    page.get_by_label("Password").fill(printed["Password"])
    page.get_by_role("button", name="Log in").click()
    if os.environ.get("DATABASE_URL"):
        set_up_two_factor(page)
    return printed["Staff site"]


def first_report(page, pataka, folder):
    page.get_by_role("heading").get_by_role("link", name="Demo: synthetic voices").click()
    expect(page.get_by_role("row", name="Finished the first visit")).to_contain_text("90")
    picture(page, "overview")

    choose(page, "Recordings")
    page.locator("#result_list tbody th a").first.click()
    expect(page.get_by_role("status")).to_contain_text("Showing", **SLOW)
    picture(page, "recording")

    choose(page, "Experiments")
    expect(page.locator("#result_list")).to_contain_text("AUC 0.")
    page.get_by_role("link", name="New experiment").click()
    page.get_by_label("System:").select_option("landmark-ngrams")
    page.get_by_label("Repeats").fill("1")
    page.get_by_role("button", name="Start the experiment").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("in 90 participants", **SLOW)
    expect(page.locator(".js-plotly-plot").first).to_be_visible()
    expect(page.get_by_text("voices are synthetic").first).to_be_visible()
    picture(page, "report")

    assert "in 90 participants" in run_commands(pataka, "first-report.md")
    assert (folder / "first-report/report.html").exists()
    assert "adjusted_q" in pd.read_csv(folder / "differences/significance.csv")


def first_study(page, pataka, folder):
    page.get_by_role("link", name="Add a study").click()
    page.get_by_label("Name:", exact=True).fill("Winter")
    page.get_by_role("button", name="Create the study").click()
    expect(page.get_by_role("button", name="Publish…")).to_be_disabled()
    page.get_by_role("heading").get_by_role("link", name="Safety").click()
    page.get_by_label("Safety plan").fill("We call within a day.")
    page.get_by_role("button", name="Save to the draft").click()
    expect(page.get_by_text("Saved to the draft")).to_be_visible()
    picture(page, "protocol")
    page.get_by_role("link", name="Publish…").click()
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_role("img", name="QR code").first).to_be_visible()

    choose(page, "Scales")
    page.get_by_role("link", name="Add the MADRS").click()
    page.get_by_role("button", name="Add the scale").click()
    expect(page.get_by_role("row", name="MADRS")).to_be_visible()
    assert "34 people" in run_commands(pataka, "first-study.md")
    within = pd.read_csv(folder / "change/change.csv").query("effect == 'within'")
    within = within.set_index("feature")
    assert within.loc["prosody_speech_rate", "high"] < 0
    assert within.loc["prosody_f0_median_st", "q"] > 0.05

    choose(page, "Change over time")
    page.get_by_role("link", name="Change of prosody").click()
    expect_change_report(page)
    picture(page, "change")


def expect_change_report(page):
    verdict = page.locator(".verdict")
    expect(verdict).to_contain_text("moved with a person's own MADRS", **SLOW)
    expect(verdict.locator(".group_by_time")).to_contain_text("in “drug” against “placebo”")
    expect(verdict).to_contain_text("Between repeated takes")
    expect(page.locator(".js-plotly-plot").first).to_be_visible()


def api_example(page, site, folder):
    page.get_by_role("link", name="API tokens").click()
    page.get_by_label("Name").fill("Example")
    page.get_by_role("button", name="Make a token").click()
    (code,) = blocks(ROOT / "docs/api.md", "python")
    (folder / "story.wav").write_bytes(speech_wav(seconds=4))
    ended = subprocess.run(
        [sys.executable, "-c", code.replace("127.0.0.1:8000", urlsplit(site).netloc)],
        cwd=folder,
        env=os.environ | {"PATAKA_TOKEN": page.locator("#secret").inner_text()},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert "from 96 predictions" in ended.stdout, ended.stderr  # three people came twice more


def test_the_demo_and_the_tutorials(pataka, open_page, tmp_path):
    demo, page = pataka.start("demo", "--port", "0"), open_page()
    site = sign_in_to(demo, page)
    first_report(page, pataka, tmp_path)

    page.goto(f"{site}demo-trial/changes/")
    page.get_by_role("link", name="Change of prosody").click()
    expect_change_report(page)

    page.goto(site)
    first_study(page, pataka, tmp_path)
    api_example(page, site, tmp_path)
    demo.send_signal(signal.SIGINT)
    assert demo.wait(30) == 0
