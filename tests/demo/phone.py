"""Chromium, Firefox and WebKit at the size of a phone, all driven through WebDriver.

Nothing here sleeps for a fixed time: `until` waits for a condition, however busy the machine is.
"""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    JavascriptException,
    NoSuchElementException,
    StaleElementReferenceException,
)
from selenium.webdriver import ActionChains

PATIENCE_SECONDS = 120
NOT_YET = (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    JavascriptException,
    NoSuchElementException,
    StaleElementReferenceException,
)
WATCH = """
const fault = (text) => sessionStorage.setItem("fault", text);
addEventListener("error", (event) => /ResizeObserver/.test(event.message) || fault(event.message));
addEventListener("unhandledrejection", (event) => fault(`${event.reason} ${event.reason?.stack}`));
addEventListener("securitypolicyviolation", (event) => fault(event.blockedURI));
// A saved file stays in the page, where a test can read it.
HTMLAnchorElement.prototype.click = function () {
  const name = this.download;
  fetch(this.href).then((answer) => answer.text()).then((text) => (window.saved = { name, text }));
};
"""


def until(condition, seconds=PATIENCE_SECONDS):
    """The first true value of the condition."""
    deadline, last = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        try:
            if last := condition():
                return last
        except NOT_YET as error:
            last = error
        time.sleep(0.1)
    raise AssertionError(f"Still not so after {seconds} s: {last!r}")


def _program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")


@contextmanager
def chromium(speech, _folder):
    options = webdriver.ChromeOptions()
    options.binary_location, options.accept_insecure_certs = _program("chromium"), True
    for flag in (
        *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--disable-quic"),
        *("--disable-background-networking", "--disable-component-update"),
        "--force-prefers-reduced-motion",  # Drawing a spinner would cost more than the rest of a test.
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"),
        f"--use-file-for-fake-audio-capture={speech}",
    ):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver"))) as driver:

        def resize(width, height):
            metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
            driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

        yield Phone("chromium", driver, resize)


@contextmanager
def firefox(_speech, _folder):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = shutil.which("firefox") or _program("firefox-esr"), True
    options.add_argument("-headless")
    for name in (
        "network.dns.disabled",
        "media.navigator.streams.fake",
        "media.navigator.permission.disabled",
    ):
        options.set_preference(name, True)
    for name in (
        "network.captive-portal-service.enabled",
        "network.connectivity-service.enabled",
        "fission.autostart",
    ):
        options.set_preference(name, False)
    options.set_preference("ui.prefersReducedMotion", 1)
    with webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver"))) as driver:

        def resize(width, height):
            size = {"width": width, "height": height}
            driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size)

        yield Phone("firefox", driver, resize)


@contextmanager
def webkit(_speech, folder):
    """WebKitGTK has no headless mode, so it gets a screen of its own."""
    options, program = webdriver.WebKitGTKOptions(), _program("WebKitWebDriver")
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    (folder / "gtk-3.0").mkdir()  # With its usual padding, the toolbar is wider than a phone.
    (folder / "gtk-3.0/gtk.css").write_text("* { min-width: 0; padding: 0; margin: 0; border: none }")
    screen = [_program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x1000x24"]
    with subprocess.Popen(screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as display:
        try:
            own = {"DISPLAY": f":{display.stdout.readline().strip()}", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
            service = webdriver.WebKitGTKService(
                program, env=os.environ | own | {"NO_AT_BRIDGE": "1", "XDG_CONFIG_HOME": str(folder)}
            )
            with webdriver.WebKitGTK(options, service) as driver:

                def resize(width, height):
                    driver.set_window_size(width, height)
                    frame = driver.execute_script("return outerHeight - innerHeight")
                    driver.set_window_size(width, height + frame)

                yield Phone("webkit", driver, resize)
        finally:
            display.terminate()


class Phone:
    """What a visitor can do and see. Elements are named by CSS selectors, and only visible ones count."""

    def __init__(self, name, driver, resize):
        self.name, self.driver, self.resize = name, driver, resize
        driver.set_script_timeout(PATIENCE_SECONDS)

    def run(self, script, *values):
        return self.driver.execute_script(script, *values)

    def forget(self, url):
        """Become a new visitor of this address. Returns the error that an earlier page had, if any."""
        self.driver.get(f"{url}/scripts/page.js")
        fault = self.run("return sessionStorage.getItem('fault')")
        self.run("localStorage.clear(); sessionStorage.clear()")
        self.driver.delete_all_cookies()
        return fault

    def open(self, url):
        self.driver.get(url)
        self.arrive()

    def reload(self):
        self.driver.refresh()
        self.arrive()

    def arrive(self):
        self.run(WATCH)
        until(
            lambda: self.run(
                "return ['#accept', '#keep', '#hits', '#converted'].every((id) => document.querySelector(id)?.onclick)"
            )
        )

    def all(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())",
            selector,
        )

    def texts(self, selector):
        script = """return [...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())
            .map((each) => each.matches("input, textarea") ? each.value : each.textContent.trim())"""
        return self.run(script, selector)

    def find(self, selector):
        return until(lambda: self.all(selector))[0]

    def sees(self, selector, text=""):
        """Wait for an element that holds this text, and return all its text."""
        seen = []

        def look():
            seen[:] = self.texts(selector)
            return [each for each in seen if text in each]

        try:
            return until(look)[0]
        except AssertionError:
            notes = self.texts(".status, #notice, #offline, dialog")
            raise AssertionError(f"{selector} never showed {text!r}, but {seen}. Notes: {notes}") from None

    def ready(self, selector):
        """The element, in the middle of the screen, once it will take a tap."""
        element = self.find(
            f"{selector}:enabled:not([aria-disabled=true]), {selector}:not(button, input, textarea)"
        )
        # The driver aims before it taps, so a tap misses while the page is still being laid out.
        script = """const [element, done] = arguments;
            const place = () => JSON.stringify(element.getBoundingClientRect());
            document.fonts.ready.then(() => {
                element.scrollIntoView({ block: "center" });
                const before = place();
                requestAnimationFrame(() => requestAnimationFrame(() => done(place() === before)));
            });"""
        until(lambda: self.driver.execute_async_script(script, element))
        return element

    def tap(self, selector):
        until(lambda: self.ready(selector).click() is None)

    def tab(self, name):
        self.tap(f"[role=tab][data-tab-id={name}]")

    def type(self, selector, text, replace=False):
        """As a phone's keyboard does: at the end of the text, with an input event and no keys."""
        script = """const [field, text, replace] = arguments;
            field.focus();
            field.value = (replace ? "" : field.value) + text;
            field.dispatchEvent(new Event("input", { bubbles: true }));"""
        self.run(script, self.ready(selector), text, replace)

    def press(self, key, holding=None):
        keys = ActionChains(self.driver)
        (keys.key_down(holding).send_keys(key).key_up(holding) if holding else keys.send_keys(key)).perform()

    def choose(self, selector, path):
        picker = self.driver.find_element("css selector", selector)
        self.run("arguments[0].hidden = false", picker)
        picker.send_keys(str(path))
        self.run("arguments[0].hidden = true", picker)

    def download(self, selector):
        """The name and the text of the file that a tap saves."""
        self.run("window.saved = null")
        self.tap(selector)
        return until(lambda: self.run("return window.saved"))

    def box(self, selector):
        return self.run("return arguments[0].getBoundingClientRect().toJSON()", self.find(selector))

    def on_screen(self, selector):
        box, (width, height) = self.box(selector), self.run("return [innerWidth, innerHeight]")
        return (
            box["top"] >= 0 and box["left"] >= 0 and box["bottom"] <= height + 1 and box["right"] <= width + 1
        )
