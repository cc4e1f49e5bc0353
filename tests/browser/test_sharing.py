import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import liftscope as ls
from liftscope.reporting.effect_sentences import headline
from liftscope.reporting.estimates import effect_of
from liftscope.reporting.subject import units_of
from liftscope.simulate import trial


def open_saved(tab, path):
    tab.page.locator("input[type=file]").nth(1).set_input_files(path)
    expect(tab.page).to_have_title("Effects · Liftscope")
    return tab.settle()


def shown(page):
    """The words of a page and of its charts, which break long labels into lines."""
    text = page.evaluate(
        "document.body.innerText + "
        "[...document.querySelectorAll('svg text')].map(one => one.textContent).join('')"
    )
    return "".join(text.split())


def read_report(tab, path):
    page, asked, faults = tab.page.context.new_page(), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", faults.append)
    page.route("http://localhost/report", lambda route: route.fulfill(path=path, content_type="text/html"))
    page.goto("http://localhost/report")
    expect(page.locator(".chart:not(:has(.main-svg))")).to_have_count(0)
    assert page.locator(".chart").count() >= 3
    assert (asked, faults) == (["http://localhost/report"], [])
    return page


def test_from_upload_to_report_list_and_saved_file_and_back_with_one_average_effect(tab, new_tab, tmp_path):
    def customers(seed):
        table = trial(800, columns=2, effect="step", size=3, seed=seed).table.round(3)
        table = table.rename(columns={"arm": "treatment"})
        return table.assign(customer_id=[f"{number:05d}" for number in range(800)])

    customers(0).to_csv(tmp_path / "spring.csv", index=False)
    tab.upload(tmp_path / "spring.csv")
    tab.see("Confirm and analyse").page.get_by_role("button", name="Confirm and analyse").click()
    expect(tab.page).to_have_title("Effects · Liftscope")
    pages = {"Effects": tab.settle().text}
    tab.go("Targeting").type("Value of", "1").page.get_by_role("textbox", name="Cost of").first.fill("2")
    tab.page.keyboard.press("Enter")
    listed = pd.read_csv(tab.settle().download("the list as CSV", tmp_path), dtype={"customer_id": str})
    pages["Share"] = tab.go("Share").text
    report, file = (tab.download(label, tmp_path) for label in ("Download the report", "Save the analysis"))
    scored = pd.read_csv(tab.download("CSV", tmp_path), dtype={"customer_id": str})

    analysis = ls.load(file)
    design, found = analysis.result.design, analysis.result.findings[0]
    sentence = headline(design, found)
    pages["report"] = read_report(tab, report).inner_text("body")
    assert [name for name, text in pages.items() if sentence not in text] == []
    assert "costs 2 a person" in pages["report"]
    assert scored["customer_id"].tolist() == customers(0)["customer_id"].tolist()
    assert np.allclose(scored["treated"], analysis.effects["treated"])
    worth_it = analysis.plan(cost=2).targeted.treated
    assert len(listed) == round(worth_it) and listed["customer_id"].isin(scored["customer_id"]).all()

    later = open_saved(new_tab().visit(), file)
    assert sentence in later.text
    later.go("Trust").page.get_by_role("tab", name="Adjustment").click()
    later.see(f"the adjusted effect {effect_of(found.average.effect, units_of(design))}")

    customers(1).assign(x2=lambda table: table["x2"] + 2).to_csv(tmp_path / "autumn.csv", index=False)
    later.go("Share").upload(tmp_path / "autumn.csv")
    later.see("These people differ from those studied in “x2”")
    new = pd.read_csv(later.download("the scores as CSV", tmp_path))
    assert np.allclose(new["treated"], analysis.predict(ls.read_table(tmp_path / "autumn.csv"))["treated"])

    later.page.get_by_role("tab", name="Use these settings again").click()
    later.see("The same analysis on a new file").upload(tmp_path / "autumn.csv")
    expect(later.page).to_have_title("Effects · Liftscope")
    repeated = analysis.repeat(tmp_path / "autumn.csv").result
    later.see(headline(repeated.design, repeated.findings[0]))


@pytest.fixture
def odd():
    """Each name has Markdown, HTML and dollar signs, and begins as a formula does."""
    kinds = ("column", "arm", "control", "outcome", "region", "label")
    return {kind: f"={kind} **b** <i>$1 $2</i> [l](/x)" for kind in kinds}


def test_odd_names_appear_as_typed_on_every_page_and_in_every_download(tab, odd, tmp_path):
    table = trial(900, columns=2, arms=[odd["control"], odd["arm"]], effect="step", size=4).table
    table["x1"] = np.where(table["x1"] > 0, odd["label"], "plain")
    table = table.rename(columns={"arm": odd["column"], "outcome": odd["outcome"], "x1": odd["region"]})
    table.to_csv(tmp_path / "odd.csv", index=False)
    tab.upload(tmp_path / "odd.csv")
    tab.see("odd.csv has")
    for label, kind in (("Treatment", "column"), ("Control", "control"), ("Outcome", "outcome")):
        tab.page.get_by_role("combobox", name=re.compile(label)).first.click()
        tab.page.get_by_role("option", name=odd[kind]).click()
        tab.settle()

    def as_typed(page, where, *kinds):
        text = shown(page)
        assert [kind for kind in kinds if "".join(odd[kind].split()) not in text] == [], where
        assert page.locator(".katex, a[href$='/x'], svg a").count() == 0, where
        assert not re.search(r"\\[*$<\[]|&lt;|&#36;|=[a-z]+b(<i>)?\$?1", text), where

    as_typed(tab.see("Rows in each arm").page, "Data", "arm", "control")
    tab.page.get_by_role("button", name="Confirm and analyse").click()
    expect(tab.page).to_have_title("Effects · Liftscope")
    for title, kinds in {
        "Effects": ("arm", "control", "outcome", "region"),
        "Model": (),
        "Trust": ("arm", "control"),
        "Transfer": (),
        "Segments": ("arm", "outcome", "region", "label"),
        "Targeting": ("arm", "outcome"),
        "Share": ("arm", "outcome", "region"),
    }.items():
        as_typed(tab.go(title).page, title, *kinds)
        if title == "Targeting":
            tab.page.get_by_role("textbox", name="Cost of").fill("0")
            tab.page.keyboard.press("Enter")
            as_typed(tab.see("The list would").page, title, *kinds)
            lists = [tab.download(f"the list as {form}", tmp_path) for form in ("CSV", "Excel")]
    as_typed(read_report(tab, tab.download("Download the report", tmp_path)), "report", *odd)
    for path in (*lists, *(tab.download(form, tmp_path) for form in ("CSV", "Excel"))):
        # Only an apostrophe can tell a spreadsheet that a CSV file's cell is no formula.
        mark, sheet = (
            ("'", pd.read_csv(path))
            if path.suffix == ".csv"
            else ("", pd.read_excel(path, engine="openpyxl"))
        )
        assert mark + odd["label"] in set(sheet[mark + odd["region"]])
        assert mark + odd["arm"] in set(sheet[mark + odd["column"]])
    assert ls.load(tab.download("Save the analysis", tmp_path)).result.design.arms == (
        odd["control"],
        odd["arm"],
    )
