import os
import signal

import browser
import builds
import pytest
import recording
import servers
import symbol_files
from harness import PROGRAMS, Symfold, check_call, tool

# A background job ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def symfold(tmp_path):
    return Symfold(tmp_path)


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    directory = tmp_path_factory.mktemp("libraries")
    return [symbol_files.make_library(directory, number) for number in range(12)]


@pytest.fixture(scope="session")
def library_traces(tmp_path_factory, libraries):
    return symbol_files.record_libraries(tmp_path_factory.mktemp("traces"), libraries, ["0.data", "1.data", "2.data"])


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return servers.make_certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with servers.seaweedfs(tmp_path_factory.mktemp("s3")) as store:
        yield store


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """In CI everything is installed, so a skip is a failure."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    return builds.build(tmp_path_factory.mktemp("app") / "app")


@pytest.fixture(scope="session")
def deep_split(tmp_path_factory):
    return recording.build(tmp_path_factory.mktemp("deep") / "app")


@pytest.fixture(scope="session")
def sanitized(tmp_path_factory):
    path = tmp_path_factory.mktemp("sanitized") / "shop"
    check_call(tool("clang++"), "-O1", "-gdwarf-4", "-fsanitize=address", "-Wl,--build-id",
               PROGRAMS / "use_after_free.cpp", "-o", path)
    return path


@pytest.fixture(scope="session")
def other_app(tmp_path_factory):
    """The same code at the same addresses, under other names."""
    return builds.build(tmp_path_factory.mktemp("other") / "app", "-DPREFIX=other_")


@pytest.fixture(scope="session")
def shared_chromium():
    with browser.chromium() as driver:
        yield driver


@pytest.fixture(scope="session")
def shared_firefox():
    with browser.firefox() as driver:
        yield driver


@pytest.fixture
def driver(shared_chromium):
    """Chromium, on a blank page."""
    return browser.reset(shared_chromium)


@pytest.fixture(params=browser.BROWSERS)
def each_driver(request):
    """Runs the test in Chromium and in Firefox."""
    return browser.reset(request.getfixturevalue(f"shared_{request.param}"))
