import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
    ROOT / "benchmarks/README.md",
]


def test_the_python_references_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)), names)
    assert set(names["chosen"]) == {"No e-mail", "Voucher", "Free delivery"}
    assert names["analysis"].transfer is not None


def test_the_examples_of_raw_exports_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/exports.md").read_text(), re.S)), names)
    assert (
        names["campaign"].average_effects["low"].item() > 0 > names["course"].average_effects["high"].item()
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", one.lower().replace(" ", "-")) for one in headings]
