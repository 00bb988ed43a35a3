"""Headless Chromium and Firefox, for tests that open gpuan's pages and figures from files.

A test module takes a fixture with `from browser import browser`, or `each_browser` for both.
"""

import os
import shutil

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
]


def start_browser(profile):
    """A Selenium driver that keeps its files in the folder `profile`. Skips the test where there is none."""
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in [*FLAGS, f"--user-data-dir={profile}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:  # Chromium's sandbox refuses to start as root
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(service=webdriver.chrome.service.Service(driver), options=options)


def start_firefox(profile):
    """The same. geckodriver is on the PATH, or in the conda environment that GPUAN_PAGE_TOOLS names."""
    webdriver = pytest.importorskip("selenium.webdriver")
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver") or shutil.which(f"{os.environ.get('GPUAN_PAGE_TOOLS')}/bin/geckodriver")
    if not firefox or not driver:
        pytest.skip("needs Firefox and geckodriver; see docs/development/testing.md")
    options = webdriver.FirefoxOptions()
    options.binary_location = firefox
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("dom.ipc.processPrelaunch.enabled", False)
    home = os.environ | {"HOME": str(profile), "TMPDIR": str(profile)}
    service = webdriver.firefox.service.Service(driver, log_path=str(profile / "driver.log"), env=home)
    return webdriver.Firefox(service=service, options=options)


def fit_window(driver, width, height):
    """Gives the page itself this size."""
    frame = driver.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
    driver.set_window_size(width + frame[0], height + frame[1])


def console_errors(driver):
    """What pages in Chromium have logged as errors since the last call: uncaught exceptions, failed loads."""
    return [entry["message"] for entry in driver.get_log("browser") if entry["level"] == "SEVERE"]


def settle(driver):
    """Waits until the page has done all that it was asked."""
    driver.execute_async_script(
        "const check = () => document.body.hasAttribute('aria-busy') ? setTimeout(check, 5) : arguments[0]();"
        "setTimeout(check)"
    )


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Open a file with `browser.get(path.as_uri())`."""
    driver = start_browser(tmp_path_factory.mktemp("chromium"))
    yield driver
    driver.quit()


@pytest.fixture(scope="module", params=[start_browser, start_firefox], ids=["chromium", "firefox"])
def each_browser(request, tmp_path_factory):
    driver = request.param(tmp_path_factory.mktemp("browser"))
    yield driver
    driver.quit()
