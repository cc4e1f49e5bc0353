import io
import sys

import pytest

import liftscope as ls

MAIN = sys.modules["__main__"]


@pytest.fixture(autouse=True)
def own_main_module():
    """Streamlit leaves its script as __main__, which a process spawned by a later test would run."""
    sys.modules["__main__"] = MAIN


@pytest.fixture(scope="session")
def awkward_names():
    """Names that Markdown, HTML, Plotly or a spreadsheet would each like to interpret."""
    return [
        "**bold** _x_ `code` ~~gone~~",
        "![picture](/picture.png) [link](/page)",
        "<b>tag</b> <br> &amp; R&D",
        "$1 to $2",
        "=SUM(A1:A2)",
        "# 1. first | second \\ third",
        "1. first",
        "- item",
        ":red[alert] :smile: :material/home: 10:30",
        "a -> b <- c -- d >= e <= f ~= g <-> h",
        "www.localhost.test http://localhost/x me@localhost.test",
        "%{x} 50%",
    ]


@pytest.fixture(scope="session")
def read():
    """Read text or bytes as a file, and give the Reading."""

    def read_data(data, name="people.csv", **options):
        file = io.BytesIO(data.encode() if isinstance(data, str) else data)
        file.name = name
        return ls.read_file(file, **options)

    return read_data
