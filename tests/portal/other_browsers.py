"""Real Firefox and WebKit through Selenium, each with its own sound server and mock microphone."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from selenium import webdriver


def program(name):
    found = shutil.which(name) or next(Path("/usr/lib").glob(f"*/webkit2gtk-4.1/{name}"), None)
    return str(found or pytest.skip(f"needs {name}: see .ci/run"))


@contextmanager
def running(name, *arguments, env):
    command = [program(name), *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True, "env": env}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def sound_server(home, env):
    """Without somewhere to play to, Firefox's audio context never starts."""
    socket = Path(home, "sound.socket")
    protocol = f"module-native-protocol-unix socket={socket} auth-anonymous=1"
    options = ["-n", "--exit-idle-time=-1", "--use-pid-file=no"]
    sink = "module-null-sink norewinds=1"
    with running("pulseaudio", *options, "-L", sink, "-L", protocol, env=env) as server:
        while not socket.exists():
            assert server.poll() is None, "PulseAudio did not start"
            time.sleep(0.05)
        yield f"unix:{socket}"


def firefox(env, stack):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox") or program("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("media.navigator.streams.fake", True)
    options.set_preference("media.navigator.permission.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"), env=env))


def webkit(env, stack):
    screen = stack.enter_context(running("Xvfb", "-displayfd", "1", "-nolisten", "tcp", env=env))
    env["DISPLAY"] = f":{screen.stdout.readline().strip()}"
    bus = running("dbus-daemon", "--session", "--nofork", "--print-address", env=env)
    env["DBUS_SESSION_BUS_ADDRESS"] = stack.enter_context(bus).stdout.readline().strip()
    env["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"  # with no GPU it is slow
    options = webdriver.WebKitGTKOptions()
    options.binary_location = program("MiniBrowser")
    for argument in ("automation", "enable-media-stream=true", "enable-mock-capture-devices=true"):
        options.add_argument(f"--{argument}")
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"), env=env)
    return webdriver.WebKitGTK(options, service)


@contextmanager
def open_browser(start):
    """A Selenium driver from `firefox` or `webkit`."""
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        env = {**os.environ, "HOME": home, "XDG_RUNTIME_DIR": home, "NO_AT_BRIDGE": "1"}
        env["PULSE_SERVER"] = stack.enter_context(sound_server(home, env))
        driver = start(env, stack)
        stack.callback(driver.quit)
        yield driver
