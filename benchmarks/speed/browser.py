"""A cold server, and tabs of Chromium that time what a visitor waits for."""

import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Error, Locator, WebSocket, expect, sync_playwright

from benchmarks.speed.library import LIFTSCOPE
from benchmarks.speed.measure import Watch

# The clock runs in the page, from the last press, so that Playwright's own waits do not count.
STOPWATCH = """
for (const press of ["pointerup", "keydown"])
    addEventListener(press, () => { window.pressed = performance.now(); }, true);
new MutationObserver(() => { window.ran = true; })
    .observe(document, {subtree: true, attributeFilter: ["data-test-script-state"]});
"""
DRAWN = """text => window.ran
    && document.querySelector("[data-test-script-state=notRunning] [data-testid=stMain] h1")
    && !document.querySelector("[data-testid=stSkeleton], [data-stale=true]")
    && !document.querySelector("[data-testid=stPlotlyChart]:not(:has(.main-svg))")
    && document.querySelector("[data-testid=stMain]").textContent.includes(text)
    && (performance.now() - (window.pressed ?? 0)) / 1000
"""
FAILURE = "[data-testid=stException], [data-testid=stAlertContentError]:not(:has-text('Problem:'))"


class Tab:
    def __init__(self, browser: Browser, address: str) -> None:
        self.address, self.received = address, 0
        self.page = browser.new_context(viewport={"width": 1366, "height": 900}).new_page()
        self.page.set_default_timeout(30_000)
        self.page.add_init_script(STOPWATCH)
        self.page.on("websocket", self._listen)

    def _listen(self, connection: WebSocket) -> None:
        def count(frame: bytes | str) -> None:
            self.received += len(frame)

        connection.on("framereceived", count)

    def do(self, action: Callable[[], object], until: str = "") -> tuple[float, int]:
        """The seconds until all is drawn and the text shows, and the bytes that the page's script sent."""
        self.page.evaluate("window.ran = false")
        before = self.received
        action()
        return self.wait(until), self.received - before

    def wait(self, until: str = "") -> float:
        # During a fit, looking at every frame would take a core from it.
        patience = {"timeout": 300_000, "polling": 50} if until else {}
        try:
            seconds = self.page.wait_for_function(DRAWN, arg=until, **patience).json_value()
        except Error as error:
            shown = self.page.get_by_test_id("stMain").inner_text()[:600]
            raise RuntimeError(f"Waited in vain for '{until}'. The page says: {shown}") from error
        if failures := self.page.locator(FAILURE).all_inner_texts():
            raise RuntimeError(f"The page failed: {failures}")
        return seconds

    def visit(self) -> tuple[float, int]:
        return self.do(lambda: self.page.goto(self.address), "Run this sample")

    def go(self, title: str) -> tuple[float, int]:
        links = self.page.get_by_test_id("stSidebar").get_by_test_id("stPageLink-NavLink")
        timed = self.do(links.filter(has_text=title).click)
        expect(self.page).to_have_title(f"{title} · Liftscope")
        return timed

    def button(self, label: str) -> Locator:
        return self.page.get_by_role("button", name=label).first

    def view(self, name: str) -> tuple[float, int]:
        return self.do(self.page.get_by_role("tab", name=name, exact=True).click)

    def type(self, label: str, text: object) -> tuple[float, int]:
        box = self.page.get_by_test_id("stMain").locator(f"input[aria-label^='{label}']")
        box.fill(str(text))
        return self.do(lambda: box.press("Enter"))

    def choose(self, label: str, option: str) -> tuple[float, int]:
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        timed = self.do(self.page.get_by_role("option", name=option, exact=True).click)
        box.blur()  # a list of several choices would stay open
        return timed

    def upload(self, path: Path, until: str, place: int = 0) -> None:
        self.do(lambda: self.page.locator("input[type=file]").nth(place).set_input_files(path), until)

    def download(self, label: str) -> Path:
        with self.page.expect_download(timeout=300_000) as download:
            self.button(label).click()
        return download.value.path()


@dataclass(frozen=True)
class Server:
    browser: Browser
    address: str
    watch: Watch
    seconds: float  # from launch until it listens

    def tab(self) -> Tab:
        return Tab(self.browser, self.address)


@contextmanager
def cold_server(folder: Path) -> Iterator[Server]:
    with socket.create_server(("localhost", 0)) as free:
        port = free.getsockname()[1]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        start, flags = time.perf_counter(), [f"--server.port={port}", "--server.headless=true"]
        process = subprocess.Popen([*LIFTSCOPE, *flags], cwd=folder, stdout=subprocess.DEVNULL)
        try:
            while not _listens(port):
                if process.poll() is not None:
                    raise RuntimeError("The server did not start.")
                time.sleep(0.02)
            yield Server(browser, f"http://localhost:{port}", Watch(process.pid), time.perf_counter() - start)
        finally:
            process.kill()
            process.wait()


def _listens(port: int) -> bool:
    with socket.socket() as knock:
        return knock.connect_ex(("localhost", port)) == 0
