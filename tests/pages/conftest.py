import pytest
from streamlit.testing.v1 import AppTest

from _errors import UNEXPECTED
from _store import STORE
from liftscope.launcher import app_folder


class Visitor:
    """One visitor, driven through the shell without a browser. `app` is the AppTest."""

    def __init__(self):
        self.space = STORE.open(None)
        self.reload()

    def reload(self):
        """A new session at the same address."""
        self.app = AppTest.from_file(app_folder() / "pages" / "_shell.py", default_timeout=120)
        self.app.user = {}  # nobody is signed in
        return self.run()

    def open(self, page):
        self.app.switch_page(f"{page}.py")
        return self.run()

    def run(self):
        """Rerun the page, as after a change to a control. Fails on anything unexpected."""
        self.app.query_params["w"] = self.space.key
        self.app.run()
        assert not self.app.exception, self.app.exception
        assert UNEXPECTED not in self.text, "The page failed: see the captured log."
        return self

    def click(self, label_or_key):
        next(button for button in self.app.button if label_or_key in (button.label, button.key)).click()
        return self.run()

    def wait(self):
        """Let the job end, then rerun: AppTest fires no timers."""
        if job := self.space.job:
            assert job.ended.wait(120)
            return self.run()
        return self

    @property
    def text(self):
        """The words of the page as a reader sees them, without Markdown's escapes."""
        kinds = ("title", "header", "subheader", "markdown", "caption", "info", "success", "warning", "error")
        parts = [element.value for kind in kinds for element in getattr(self.app, kind)]
        parts += [f"{metric.label} {metric.value}" for metric in self.app.metric]
        return "\n".join(parts).replace(":red[]", "").replace("\\", "")


@pytest.fixture
def new_visitor():
    visitors = []

    def arrive():
        visitors.append(Visitor())
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        STORE.forget(visitor.space.key)


@pytest.fixture
def visitor(new_visitor):
    return new_visitor()
