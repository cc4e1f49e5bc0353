import re
import signal
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from subprocess import PIPE, STDOUT, Popen

import pytest
from playwright.sync_api import expect

SHOW_NAMES = """
import plotly.graph_objects as go
import streamlit as st
from liftscope.reporting import escape

names = {names!r}
for name in names:
    st.caption(escape.markdown(name))
    st.button(escape.markdown(name))
bars = go.Bar(y=[escape.plotly(name) for name in names], x=[1] * len(names), orientation="h")
st.plotly_chart(go.Figure(bars))
st.title("Names")
"""


def test_a_deep_link_to_a_cold_server_gets_the_shell(new_server, new_tab):
    tab = new_tab(new_server()).visit("effects")
    tab.see("There is no data yet")
    expect(tab.page.get_by_test_id("stSidebar").get_by_test_id("stPageLink-NavLink")).to_have_count(9)


def test_the_key_survives_page_changes_reloads_and_the_back_button(tab):
    key = tab.key
    tab.go("Model").go("Trust").page.reload()
    assert tab.settle().key == key
    tab.page.go_back()
    expect(tab.page).to_have_url(re.compile(f"/model\\?w={key}$"))


def test_a_fit_follows_the_visitor_to_another_page_and_can_be_cancelled_there(tab):
    tab.page.locator(".st-key-sample_email button:visible").click()
    expect(tab.page.get_by_role("progressbar")).to_be_visible()
    tab.page.get_by_role("link", name="Trust").click()
    expect(tab.page.get_by_text("The result will appear here")).to_be_visible()
    tab.page.get_by_role("button", name="Cancel").click()
    tab.see("There is no result yet")


def test_a_made_up_key_is_replaced_and_visitors_differ(tab, new_tab):
    other = new_tab().visit("?w=mine")
    assert len({"mine", tab.key, other.key}) == 3


def test_escaped_names_appear_as_typed(new_server, new_tab, tmp_path, awkward_names):
    (tmp_path / "names.py").write_text(SHOW_NAMES.format(names=awkward_names))
    command = [sys.executable, "-m", "streamlit", "run", "names.py"]
    address = new_server("--server.address=localhost", "--browser.gatherUsageStats=false", command=command)
    main = new_tab(address).visit().page.get_by_test_id("stMain")
    assert main.get_by_test_id("stCaptionContainer").all_text_contents() == awkward_names
    assert main.get_by_test_id("stButton").locator("button:visible").all_text_contents() == awkward_names
    assert main.locator(".ytick").all_text_contents() == awkward_names
    assert main.locator("p a, p img, .katex").count() == 0


def answers(port):
    try:
        with closing(HTTPConnection("localhost", port, timeout=30)) as connection:
            connection.request("GET", "/_stcore/health")
            return connection.getresponse().status == 200
    except OSError:
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process.")
def test_ctrl_c_ends_the_dashboard_without_an_error(free_port, tmp_path):
    flags = [f"--server.port={free_port}", "--server.headless=true"]
    command = [sys.executable, "-u", "-c", "from liftscope.cli import main; raise SystemExit(main())", *flags]
    with Popen(command, cwd=tmp_path, stdout=PIPE, stderr=STDOUT, text=True) as server:
        try:
            assert any("URL" in line for line in server.stdout)
            # The address is printed a moment before the server runs.
            while server.poll() is None and not answers(free_port):
                time.sleep(0.05)
            server.send_signal(signal.SIGINT)
            said = server.communicate(timeout=60)[0]
        finally:
            server.kill()
    assert server.returncode == 0
    assert "Aborted" not in said
    assert "Traceback" not in said
