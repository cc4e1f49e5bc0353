import pytest
from streamlit.testing.v1 import AppTest

from liftscope.launcher import app_folder
from ui.errors import UNEXPECTED
from ui.store import STORE


def as_bytes(file):
    return file if isinstance(file, bytes) else file.to_csv(index=False).encode()


class Visitor:
    """One visitor, driven through the shell without a browser. `app` is the AppTest."""

    def __init__(self, space=None):
        self.space = space or STORE.open(None)
        self.reload()

    def reload(self):
        """A new session at the same address."""
        self.app = AppTest.from_file(app_folder() / "pages" / "ui" / "shell.py", default_timeout=120)
        self.tabs = {}  # AppTest forgets which are open
        self.app.user = {}  # nobody is signed in
        return self.run()

    def open(self, page):
        self.app.switch_page(f"../{page}.py")
        return self.run()

    def run(self):
        """Rerun the page, as after a change to a control. Fails on anything unexpected."""
        self.app.query_params["w"] = self.space.key
        for key, title in self.tabs.items():
            self.app.session_state[key] = title
        self.app.run()
        assert not self.app.exception, self.app.exception
        assert UNEXPECTED not in self.text, "The page failed: see the captured log."
        return self

    def click(self, label_or_key):
        next(button for button in self.app.button if label_or_key in (button.label, button.key)).click()
        return self.run()

    def wait(self):
        """Let the job end, then rerun and follow its link: AppTest fires no timers and runs no JavaScript."""
        if job := self.space.job:
            assert job.ended.wait(120)
            self.run()
            if self.space.job is job:
                self.open(job.then)
        return self

    def upload(self, **files):
        """Tables or bytes, as if given on the Start page."""
        self.space.upload([(f"{name}.csv", as_bytes(one)) for name, one in files.items()])
        return self.open("data")

    def drop(self, label, name, data):
        next(one for one in self.app.file_uploader if label in one.label).set_value(
            (name, as_bytes(data), "text/csv")
        )
        return self.run()

    def arrive(self, analysis, page):
        self.space.open(analysis)
        return self.open(page)

    def control(self, label):
        kinds = ("selectbox", "multiselect", "radio", "text_input", "checkbox", "toggle", "segmented_control")
        found = [one for kind in kinds for one in getattr(self.app, kind) if label in one.label]
        return min(found, key=lambda one: len(one.label))

    def set(self, label, value):
        self.control(label).set_value(value)
        return self.run()

    def tab(self, page, title):
        self.tabs[f"{page}_view"] = title
        return self.open(page)

    @property
    def charts(self):
        return len(self.app.get("plotly_chart"))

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

    def arrive(space=None):
        visitors.append(Visitor(space))
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        STORE.forget(visitor.space.key)


@pytest.fixture
def visitor(new_visitor):
    return new_visitor()
