"""Runs `symfold serve`, and talks to it directly or through its page."""

import contextlib
import http.client
import json
import signal
import subprocess
import tempfile
import time
from urllib.parse import urlencode, urlsplit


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

    def row(self, name, within="#view .pane:not([hidden])"):
        index = [cells[0] for cells in self.rows(within)].index(name)
        return self.driver.find_elements("css selector", f"{within} tbody tr")[index].find_element("tag name", "td")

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

    def navigating(self, action):
        """For an action whose change of the URL comes a moment later."""
        before = self.driver.current_url
        action()
        self.wait_for(lambda: self.driver.current_url != before)
        self.settle()

    def back(self):
        self.navigating(self.driver.back)

    def choose_in_menu(self, label):
        items = self.driver.find_elements("css selector", ".menu button")
        self.navigating(next(item for item in items if item.text.startswith(label)).click)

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
