"""Headless browsers for tests of pages and pictures."""

import contextlib
import os
import re
import socket
import tempfile
from pathlib import Path

import pytest
from harness import SANITIZED, tool
from servers import wait_until

# A second browser reaches no other code of the program, so the sanitizers have no use for it.
BROWSERS = ["chromium"] if SANITIZED else ["chromium", "firefox"]


@contextlib.contextmanager
def chromium(width=1300, height=900, webgl=False):
    """Gives a Selenium driver, or skips. The browser can reach files and loopback, and nothing else.

    The driver's `downloads` is the folder where it saves files.
    """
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
        with tempfile.TemporaryDirectory() as downloads:
            driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": downloads})
            driver.downloads = Path(downloads)
            yield driver
    finally:
        driver.quit()


@contextlib.contextmanager
def firefox():
    """Likewise. Its proxy for all but loopback is a port that is held here and takes no connections."""
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = tool("firefox-esr")
    options.add_argument("--headless")
    options.ignore_local_proxy_environment_variables()
    with socket.socket() as dead_end, tempfile.TemporaryDirectory() as home:
        dead_end.bind(("127.0.0.1", 0))
        preferences = {
            "network.proxy.type": 1,
            "network.proxy.socks": "127.0.0.1",
            "network.proxy.socks_port": dead_end.getsockname()[1],
            "network.proxy.socks5_remote_dns": True,
            "network.proxy.failover_direct": False,
            "network.proxy.allow_bypass": False,
            "network.dns.disabled": True,
            "network.trr.mode": 5,
            "network.captive-portal-service.enabled": False,
            "network.connectivity-service.enabled": False,
            "browser.download.folderList": 2,
            "browser.download.dir": home,
            "browser.download.alwaysOpenPanel": False,
            # WebDriver gives no log of Firefox, so script_errors() reads what it prints.
            "devtools.console.stdout.content": True,
            # These make it start sooner.
            "fission.autostart": False,
            "dom.ipc.processPrelaunch.enabled": False,
            "browser.newtabpage.enabled": False,
        }
        for name, value in preferences.items():
            options.set_preference(name, value)
        log = os.path.join(home, "log")
        service = webdriver.firefox.service.Service(tool("geckodriver"), log_path=log, env=os.environ | {"HOME": home})
        driver = webdriver.Firefox(service=service, options=options)
        try:
            with open(log, errors="replace") as driver.printed:
                driver.downloads = Path(home)
                yield driver
        finally:
            driver.quit()


def reset(driver):
    """Makes a shared browser ready for the next test."""
    driver.get("about:blank")
    resize(driver, 1300, 800)
    script_errors(driver)
    return driver


def resize(driver, width, height):
    """Sets the size of the page itself. Firefox's is at least 500 pixels wide."""

    def has_size():
        return driver.execute_script("return [innerWidth, innerHeight]") == [width, height]

    if driver.name != "firefox":
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    elif not has_size():
        across, down = driver.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        driver.set_window_size(width + across, height + down)
    wait_until(has_size, f"a page of {width} by {height} pixels")


def script_errors(driver):
    """What the page has logged as an error since the last call."""
    if driver.name == "firefox":
        return re.findall(r"JavaScript error: (?:http|file):.*", driver.printed.read())
    return [entry["message"] for entry in driver.get_log("browser") if entry["level"] == "SEVERE"]
