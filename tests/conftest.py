import sys

import pytest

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
