"""A real server and a real Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from ui.errors import UNEXPECTED

LAUNCH = [sys.executable, "-c", "import sys; from liftscope.launcher import launch; launch(sys.argv[1:])"]
expect.set_options(timeout=60_000)


def find_free_port():
    with socket.create_server(("localhost", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(folder, *flags, command=LAUNCH, port=None):
    """The address of a dashboard that was started in the folder."""
    port = port or find_free_port()
    process = subprocess.Popen(
        [*command, f"--server.port={port}", "--server.headless=true", *flags], cwd=folder
    )
    try:
        while process.poll() is None:
            with socket.socket() as knock:
                if knock.connect_ex(("localhost", port)) == 0:
                    break
            time.sleep(0.05)
        assert process.poll() is None, "The server did not start."
        yield f"http://localhost:{port}"
    finally:
        process.kill()
        process.wait()


class Tab:
    """A browser tab on the dashboard. `page` is Playwright's."""

    def __init__(self, context, address):
        self.address, self.elsewhere = address, []
        context.route(lambda url: urlsplit(url).hostname != "localhost", self._refuse)
        self.page = context.new_page()
        self.page.set_default_timeout(60_000)

    def _refuse(self, route):
        self.elsewhere.append(route.request.url)
        route.abort()

    def visit(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        return self.settle()

    def go(self, title):
        """Follow the navigation."""
        self.page.get_by_test_id("stSidebar").get_by_test_id("stPageLink-NavLink").filter(
            has_text=title
        ).click()
        expect(self.page).to_have_title(f"{title} · Liftscope")
        return self.settle()

    def click(self, label):
        self.page.get_by_role("button", name=label).first.click()
        return self.settle()

    def click_through(self, label, title):
        """Press a button that starts a job, and arrive at the job's page."""
        self.page.get_by_role("button", name=label).click()
        expect(self.page).to_have_title(f"{title} · Liftscope")
        return self.settle()

    def press(self, text):
        self.page.get_by_text(text, exact=True).first.click()
        return self.settle()

    def pick(self, label, option):
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.keyboard.press("Tab")  # closes a list that takes several
        return self.settle()

    def type(self, label, text):
        self.page.get_by_role("textbox", name=label).first.fill(text)
        self.page.keyboard.press("Enter")
        return self.settle()

    def download(self, label, folder, **options):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=re.compile(f"{label}$")).first.click(**options)
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def upload(self, *paths):
        self.page.locator("input[type=file]").first.set_input_files(paths)

    def settle(self):
        """Wait until the script has run and everything is drawn."""
        self.page.wait_for_timeout(200)
        expect(self.page.get_by_test_id("stMain").locator("h1").first).to_be_visible()
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        expect(self.page.locator("[data-testid=stSkeleton], [data-stale=true]")).to_have_count(0)
        expect(self.page.locator("[data-testid=stPlotlyChart]:visible:not(:has(.main-svg))")).to_have_count(0)
        assert UNEXPECTED not in self.text
        return self

    def see(self, text):
        expect(self.page.get_by_test_id("stMain").get_by_text(text).first).to_be_visible()
        return self.settle()

    @property
    def key(self):
        return parse_qs(urlsplit(self.page.url).query)["w"][0]

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()


@pytest.fixture(scope="session")
def chromium_path():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No Chromium on PATH.")
    return path


# Playwright keeps an event loop running in this thread, which must not outlive the tests that use it.
@pytest.fixture(scope="module")
def chromium(chromium_path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path)


@pytest.fixture(scope="session")
def server(chromium_path, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("elsewhere")) as address:
        yield address


@pytest.fixture
def free_port():
    return find_free_port()


@pytest.fixture
def new_server(chromium_path, tmp_path):
    """Starts a cold server of the test's own, in tmp_path."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(serving(tmp_path, *flags, **options))


@pytest.fixture
def new_tab(chromium, request):
    """Opens a new visitor's tab. The test fails if the tab asks any other host for anything."""
    tabs = []

    def open_tab(address=None, **options):
        context = chromium.new_context(viewport={"width": 1366, "height": 900}, **options)
        tabs.append(Tab(context, address or request.getfixturevalue("server")))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    assert [url for tab in tabs for url in tab.elsewhere] == []


@pytest.fixture
def tab(new_tab):
    return new_tab().visit()
