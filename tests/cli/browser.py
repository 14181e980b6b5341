"""A headless Chromium for tests of pages and pictures."""

import contextlib
import os

import pytest
from harness import tool


@contextlib.contextmanager
def chromium(width=1300, height=900, webgl=False):
    """Gives a Selenium driver, or skips. The browser can reach files and loopback, and nothing else."""
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    for argument in (
        "--headless=new",
        f"--window-size={width},{height}",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-dev-shm-usage",
        "--enable-unsafe-swiftshader" if webgl else "--disable-gpu",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ):
        options.add_argument(argument)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium has no sandbox for root, and refuses to start without this
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.ignore_local_proxy_environment_variables()
    driver = webdriver.Chrome(service=webdriver.chrome.service.Service(tool("chromedriver")), options=options)
    try:
        yield driver
    finally:
        driver.quit()


def script_errors(driver):
    """What the page has logged as an error since the last call."""
    return [entry["message"] for entry in driver.get_log("browser") if entry["level"] == "SEVERE"]
