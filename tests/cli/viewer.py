"""Runs `symfold serve`, and talks to it directly or through its page."""

import contextlib
import http.client
import json
import signal
import subprocess
import tempfile
import time
from urllib.parse import parse_qs, urlencode, urlsplit

# WebDriver's codes for keys.
DOWN, UP, LEFT, RIGHT, ENTER, ESCAPE = "\ue015", "\ue013", "\ue012", "\ue014", "\ue007", "\ue00c"
TAB, END = "\ue004", "\ue010"


class Server:
    def __init__(self, process, url):
        self.process, self.url = process, url
        parts = urlsplit(url)
        self.port, self.prefix = parts.port, parts.path

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=100)

    def request(self, target, method="GET", headers=None):
        """Gives the response, with its `body`. A target that starts with a slash gets no token."""
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, target if target.startswith("/") else self.prefix + target, None, headers or {})
            response = connection.getresponse()
            response.body = response.read()
        return response

    def get(self, route, status=200, **parameters):
        """`fold_percent` stands for fold-percent, and a list repeats its parameter."""
        query = urlencode({name.replace("_", "-"): value for name, value in parameters.items()}, doseq=True)
        response = self.request(f"api/{route}?{query}")
        assert response.status == status, response.body
        return json.loads(response.body) if response.getheader("Content-Type") == "application/json" else response.body


@contextlib.contextmanager
def serve(symfold, *arguments, opens=False, env=None, **options):
    """Ends the server with Ctrl-C, and checks that it goes cleanly. Its `messages` are there afterwards."""
    command = symfold.command("serve", *([] if opens else ["--no-open"]), *arguments)
    with tempfile.TemporaryFile("w+") as errors, subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=errors,
        env=symfold.env | (env or {}),
        text=True,
        # A shell's background job starts with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdin": subprocess.DEVNULL} | options,
    ) as process:
        try:
            server = Server(process, process.stdout.readline().strip())
            if server.url:
                yield server
        finally:
            process.send_signal(signal.SIGINT)
            status = process.wait()
            errors.seek(0)
            server.messages = errors.read()
        assert server.url and status == 0, server.messages


class Page:
    """Each action returns once the page has caught up with it."""

    def __init__(self, driver, url):
        self.driver = driver
        if driver.current_url != "about:blank":
            driver.get("about:blank")
        driver.get(url)
        self.settle()

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, f"{self.driver.current_url}\n{self.text('body')}"
            time.sleep(0.01)

    def settle(self):
        self.wait_for(lambda: self.driver.execute_script("return document.getElementById('view').ariaBusy") == "false")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def find_button(self, text, within):
        return next(button for button in self.all(f"{within} button") if button.text.startswith(text))

    def value(self, selector):
        return self.find(selector).get_property("value")

    def url(self):
        """The page's own, since the driver hears of a change only later."""
        return self.driver.execute_script("return location.href")

    def state(self):
        return {name: values[0] for name, values in parse_qs(urlsplit(self.url()).fragment).items()}

    def wait_for_state(self, **state):
        """The URL follows some changes a moment later."""
        self.wait_for(lambda: self.state() == state)
        self.settle()

    def text(self, selector):
        return self.find(selector).text

    def rows(self, within="#view .pane:not([hidden])"):
        """The cells of a table, with just the name for the first."""
        return self.driver.execute_script(
            """return [...document.querySelectorAll(arguments[0] + " tbody tr")].map((row) =>
                   [...row.querySelectorAll("td:not(.menu-cell, .when-cell)")].map((cell) =>
                       (cell.querySelector(".name") ?? cell).textContent));""",
            within,
        )

    def names(self, within="#view .pane:not([hidden])"):
        return [cells[0] for cells in self.rows(within)]

    def row(self, name, within="#view .pane:not([hidden])"):
        return self.driver.execute_script(
            "return document.querySelectorAll(arguments[0])[arguments[1]].cells[0]",
            f"{within} tbody tr",
            self.names(within).index(name),
        )

    def click(self, target):
        (self.find(target) if isinstance(target, str) else target).click()
        self.settle()

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        for key in keys:
            self.actions().send_keys(key).perform()
            self.settle()

    def type(self, selector, *keys):
        """Replaces the text of a box."""
        self.driver.execute_script("arguments[0].focus(); arguments[0].select()", self.find(selector))
        self.press("".join(keys))

    def slow_double_click(self, x, y):
        """In Chromium. The page catches up with the first click before the second, as it does for a person."""
        for count in 1, 2:
            for kind in "mousePressed", "mouseReleased":
                event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": count}
                self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)
            self.settle()

    def navigating(self, action):
        """For an action whose change of the URL comes a moment later."""
        before = self.url()
        action()
        self.wait_for(lambda: self.url() != before)
        self.settle()

    def go(self, fragment):
        """To another state, which is much quicker than loading the page again."""
        self.driver.execute_async_script(
            "addEventListener('popstate', () => arguments[1](), { once: true }); location.hash = arguments[0]", fragment
        )
        self.settle()

    def back(self):
        self.navigating(self.driver.back)

    def open_menu(self, element):
        self.actions().context_click(element).perform()

    def choose_in_menu(self, label):
        self.navigating(self.find_button(label, ".menu").click)

    def open_picker(self, selector):
        self.click(selector)
        self.wait_for(lambda: self.all("#picker-list[aria-busy=false] table"))

    def pick(self, selector, name):
        """Chooses a process, thread or label."""
        self.open_picker(selector)
        self.navigating(self.row(name, "#picker").click)

    def download(self, label, name):
        """Gives the bytes of the file, which must come under that name."""
        path = self.driver.downloads / name
        self.click("#download")
        self.find_button(label, ".menu").click()
        self.wait_for(lambda: path.exists() and path.stat().st_size)
        content = path.read_bytes()
        path.unlink()
        return content

    def drag_timeline(self, start, end):
        """Both are parts of its width."""
        timeline = self.find("#timeline")
        start, end = (round((part - 0.5) * timeline.size["width"]) for part in (start, end))
        actions = self.actions().move_to_element_with_offset(timeline, start, 0).click_and_hold()
        actions.move_to_element_with_offset(timeline, end, 0).release().perform()
        self.settle()

    def command_line(self):
        self.driver.execute_script("navigator.clipboard.writeText = async (text) => { window.copied = text; }")
        self.click("#copy")
        return self.driver.execute_script("return window.copied")
