"""Headless Chromium, which reaches nothing but loopback, and a user's gestures in it."""

import os
import shutil

import pytest
from page_server import until

DESKTOP, TABLET = (1366, 860), (820, 1180)

# Keeps the last answer of each call, so that a test knows which frame is on the screen.
LISTEN = """
window.answers = {};
const plain = window.fetch;
window.fetch = async (...request) => {
  const reply = await plain(...request);
  const name = new URL(reply.url).pathname.split("/").pop();
  if (name === "freeze" || name === "search") answers[name] = await reply.clone().json();
  return reply;
};
"""


class Browser:
    def __init__(self):
        webdriver = pytest.importorskip("selenium.webdriver", reason="selenium is absent")
        if not (shutil.which("chromium") and shutil.which("chromedriver")):
            pytest.skip("Chromium or its driver is absent")
        os.environ["SE_OFFLINE"] = "true"
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        for flag in ("headless=new", "disable-background-networking", "disable-component-update", "no-proxy-server"):
            options.add_argument(f"--{flag}")
        options.add_argument("--disable-gpu")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # it does not start as root otherwise
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
        self.tell("Page.addScriptToEvaluateOnNewDocument", source=LISTEN)
        self.resize(DESKTOP)

    def tell(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def resize(self, size):
        self.touch = size == TABLET
        self.tell(
            "Emulation.setDeviceMetricsOverride", width=size[0], height=size[1], deviceScaleFactor=1, mobile=False
        )
        self.tell("Emulation.setTouchEmulationEnabled", enabled=self.touch)

    def find(self, selector):
        return until(lambda: self.driver.find_elements("css selector", selector))[0]

    def text(self, selector):
        return self.run("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def wait_for(self, selector, words):
        try:
            until(lambda: words in self.text(selector), 300)
        except AssertionError:
            pytest.fail(f"{selector} does not say {words!r}. The page says: {self.text('body')}")

    def press(self, label):
        def shown(tag):
            found = self.driver.find_elements("xpath", f"//{tag}[normalize-space()='{label}']")
            return [each for each in found if each.is_displayed()]

        until(lambda: shown("button") or shown("a"))[0].click()

    def fill(self, **fields):
        for name, value in fields.items():
            field = self.find(f"input[name={name}]")
            field.clear()
            field.send_keys(str(value))

    def on_screen(self, point):
        """From the camera's pixels."""
        script = """const stage = document.querySelector("[data-part=stage] > svg");
                    const {x, y} = new DOMPoint(...arguments).matrixTransform(stage.getScreenCTM());
                    return [x, y];"""
        return self.run(script, *point)

    def handle(self, label):
        return [
            each
            for each in self.driver.find_elements("css selector", f"[aria-label^='{label}']")
            if each.is_displayed()
        ][-1]

    def drag(self, start, end=None):
        """From a point of the camera's picture or a handle's label, by mouse or by finger. With no end, a click."""
        if isinstance(start, str):
            x, y = self.run("const m = arguments[0].getScreenCTM(); return [m.e, m.f]", self.handle(start))
        else:
            x, y = self.on_screen(start)
        to_x, to_y = self.on_screen(end) if end else (x, y)
        path = [{"x": x + (to_x - x) * step / 3, "y": y + (to_y - y) * step / 3} for step in range(4)]
        steps = [(0, path[0]), *((1, point) for point in path[1:] if end), (2, path[-1])]
        for stage, point in steps:
            if self.touch:
                kind = ("touchStart", "touchMove", "touchEnd")[stage]
                self.tell("Input.dispatchTouchEvent", type=kind, touchPoints=[point] if stage < 2 else [])
            else:
                kind = ("mousePressed", "mouseMoved", "mouseReleased")[stage]
                self.tell("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def freeze(self):
        """Returns the record of the frame."""
        self.run("answers.freeze = null")

        # On a busy machine the video may lapse, or the frame be gone before the request comes.
        def frozen():
            if self.text(".tag") == "Live":
                self.press("Freeze")
            return self.run("return answers.freeze?.record")

        return until(frozen, 300)

    def draw_box(self, corners):
        a, b, c, d = (complex(*corner) for corner in corners)
        if abs(b - a) < abs(d - a):
            a, b, c, d = b, c, d, a
        start, end, *sides = ((z.real, z.imag) for z in ((a + d) / 2, (b + c) / 2, (c + d) / 2, (a + b) / 2))
        self.drag(start, end)
        self.drag("Side 1", sides[0])
        self.drag("Side 2", sides[1])

    def faults(self):
        """Errors in scripts and breaches of the content policy, but not refused requests."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]

    def screenshot(self, name):
        if folder := os.environ.get("BELTVISION_SCREENSHOTS"):
            self.driver.save_screenshot(f"{folder}/{name}.png")
