import subprocess
import sys

import pytest

from liftscope.launcher import app_folder
from ui.session import PAGES

FIRST_PAGE = """
import sys
sys.path.insert(0, "pages")
import ui.server
ui.server.warm_up = lambda: None
from streamlit.testing.v1 import AppTest
app = AppTest.from_file({shell!r}, default_timeout=60).run()
assert app.title and not app.error and not app.exception
print(sorted({{"torch", "xgboost", "sklearn"}} & set(sys.modules)))
"""


@pytest.mark.parametrize("page", [page for page in PAGES if page != "start"])
def test_a_page_opened_too_early_says_what_is_missing_and_links_to_it(visitor, page):
    visitor.open(page)
    assert visitor.app.info
    assert visitor.app.main.page_link


def test_the_first_page_needs_no_learner():
    code = FIRST_PAGE.format(shell=str(app_folder() / "pages" / "ui" / "shell.py"))
    done = subprocess.run([sys.executable, "-c", code], cwd=app_folder(), capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr


def test_forgetting_leaves_nothing_under_the_key(visitor):
    assert visitor.app.session_state["workspace_key"] == visitor.space.key
    visitor.click("Forget my data now")
    assert visitor.app.session_state["workspace_key"] != visitor.space.key
    assert visitor.reload().app.session_state["workspace_key"] != visitor.space.key
