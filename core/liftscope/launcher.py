"""Open the dashboard, from an installed package or from a checkout."""

import signal
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path


def app_folder() -> Path:
    """The folder with app.py, the pages, the samples and the theme."""
    package = Path(__file__).resolve().parent
    installed = package / "_app"
    return installed if installed.is_dir() else package.parents[1]


def launch(streamlit_flags: Sequence[str] = ()) -> None:
    """Serve the dashboard until it is interrupted.

    The settings are those of `.streamlit/config.toml` beside app.py; flags override them.
    A browser opens unless `--server.headless` is among the flags.
    """
    from streamlit.web import cli

    if not any(flag.startswith("--server.headless") for flag in streamlit_flags):
        threading.Thread(target=_open_browser_when_ready, daemon=True).start()
    # The server shuts down on Ctrl-C, then passes the signal on: that is the usual way to quit, no failure.
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
    cli.main(["run", str(app_folder() / "app.py"), *streamlit_flags], prog_name="liftscope")


def _open_browser_when_ready() -> None:
    from streamlit import cli_util, runtime
    from streamlit.web.server import server_util

    # The port is settled only once the server is up: it moves on from one that is taken.
    while not runtime.exists():
        time.sleep(0.05)
    cli_util.open_browser(server_util.get_url("localhost"))
