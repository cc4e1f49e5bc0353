"""One study gives one answer, by whichever way it is run; and a download is what is on screen."""

import html
import json
import multiprocessing
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from playwright.sync_api import expect

import liftscope as ls
from liftscope.simulate import trial

FLAGS = [
    *("analyze", "customers.csv", "--join", "orders.xlsx", "--on", "customer_id", "--unmatched", "drop"),
    *("--filter", "region!=West", "--merge-arms", "Voucher=Voucher 5,Voucher 10", "--randomized"),
    *("--treatment", "offer", "--control", "No offer", "--outcome", "sales", "--id", "customer_id"),
    *("--features", "loyalty", "visits_before", "age", "region", "--barred", "age"),
    *("--cost", "Voucher=0.75", "Gift=0.9", "--value", "2", "--budget", "700", "--out", "out"),
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Simulated customers in a continental CSV file with a title, and most of their sales in a workbook."""
    arms = ["No offer", "Voucher 5", "Voucher 10", "Gift"]
    table, random = trial(2000, columns=3, arms=arms, effect="step", size=2).table, np.random.default_rng(0)
    ids = [f"{number:06d}" for number in range(len(table))]
    customers = pd.DataFrame(
        {
            "customer_id": ids,
            "offer": table["arm"],
            "loyalty": table["x1"].round(2),
            "visits_before": table["x3"].round(2).mask(random.random(len(table)) < 0.05),
            "age": (40 + 8 * table["x2"]).round().astype(int),
            "region": random.choice(["North", "north ", "South", "West"], len(table)),
        }
    )
    text = "Spring campaign\n\n" + customers.to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "customers.csv").write_text(text, encoding="utf-8-sig")
    sales = pd.DataFrame({"customer_id": ids, "sales": table["outcome"].round(2)})
    sales.sample(frac=0.97, random_state=0).to_excel(tmp_path / "orders.xlsx", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def in_python():
    table = ls.join(
        ls.read_table("customers.csv"), ls.read_table("orders.xlsx"), on="customer_id", unmatched="drop"
    )
    table = ls.merge_arms(
        ls.filter_rows(table, "region", drop=["West"]), "offer", {"Voucher": ["Voucher 5", "Voucher 10"]}
    )
    analysis = ls.analyze(
        table,
        treatment="offer",
        control="No offer",
        outcome="sales",
        id="customer_id",
        randomized=True,
        features=["loyalty", "visits_before", "age", "region"],
        barred=["age"],
    )
    return analysis.with_terms(cost={"Voucher": 0.75, "Gift": 0.9}, value=2, budget=700)


def on_the_pages(tab, folder):
    tab.upload(folder / "customers.csv", folder / "orders.xlsx")
    tab.see("Some rows have no match").pick("Rows without a match", "Leave them out")
    tab.press("Filter rows; cut, merge or drop arms").pick("Filter the rows by", "region")
    tab.press("Leave these out").pick("Values", "West").click("Apply the filter")
    tab.pick("Arms to merge or drop", "Voucher 5").pick("Arms to merge or drop", "Voucher 10")
    tab.type("Name of the merged arm", "Voucher").click("Merge").press("At random, as in an A/B test")
    tab.see("barred from targeting: “age”").click_through("Confirm and analyse", "Effects")
    tab.go("Targeting").type("Value of", "2").type("Cost of “Voucher”", "0,75").type("Cost of “Gift”", "0.9")
    return tab.pick("Limit", "Budget").type("Budget", "700")


def listed(path):
    table = pd.read_csv(path, dtype={"customer_id": str})
    return table[table["treat"]].sort_values("customer_id", ignore_index=True)


def words(report):
    return html.unescape(report[: report.index("<footer>")])


def test_pages_command_python_script_and_saved_file_give_the_same_figures_and_list(tab, new_tab, folder):
    expected = in_python()
    chosen = expected.target()[lambda arms: arms != "No offer"]
    assert chosen.nunique() == 2 and 699 < expected.plan().targeted.spend <= 700

    page_list = listed(on_the_pages(tab, folder).download("the list as CSV", folder))
    ids = expected.people.loc[chosen.index, "customer_id"]
    assert dict(zip(page_list["customer_id"], page_list["recommended_arm"], strict=True)) == dict(
        zip(ids, chosen, strict=True)
    )
    tab.go("Share")
    report, file = (tab.download(label, folder) for label in ("Download the report", "Save the analysis"))
    tab.page.get_by_role("tab", name="The Python for this").click()
    exec(tab.see("import liftscope").page.get_by_test_id("stCode").inner_text(), script := {})

    subprocess.run([sys.executable, "-m", "liftscope.cli", *FLAGS], check=True)
    assert_frame_equal(listed("out/targets.csv"), page_list)
    assert words(Path("out/report.html").read_text()) == words(report.read_text()) == words(expected.report())
    for analysis in (script["analysis"], ls.load(file), ls.load("out/analysis.liftscope")):
        for name in ("average_effects", "heterogeneity", "effects", "segments", "listing"):
            assert_frame_equal(getattr(analysis, name), getattr(expected, name), check_exact=True)
        assert analysis.plan().targeted == expected.plan().targeted

    later, views = new_tab().visit(), json.loads(Path("out/summary.json").read_text())["views"]
    later.page.locator("input[type=file]").nth(1).set_input_files(file)
    expect(later.page).to_have_title("Effects · Liftscope")
    titles = {
        "Effects": "What changed",
        "Trust": "The checks",
        "Segments": "Who responds",
        "Targeting": "The recommendation",
    }
    for page, view in titles.items():
        for one in (tab, later):
            one.go(page).see(views[view][0])
    assert_frame_equal(listed(later.download("the list as CSV", folder)), page_list)


@pytest.fixture
def targeting(tab, tmp_path):
    trial(600, columns=2, effect="step", size=3).table.to_csv(tmp_path / "spring.csv", index=False)
    tab.upload(tmp_path / "spring.csv")
    tab.see("Confirm and analyse").click_through("Confirm and analyse", "Effects")
    return (
        tab.go("Targeting")
        .type("Value of", "1")
        .type("Cost of", "1")
        .pick("Limit", "Budget")
        .type("Budget", "200")
    )


def test_a_budget_that_is_typed_without_enter_is_the_budget_of_the_download(targeting, tmp_path):
    for budget, delay in ((150, 0), (100, 80), (70, 400), (30, 0)):
        targeting.page.get_by_role("textbox", name="Budget").fill(str(budget))
        assert len(pd.read_csv(targeting.download("the list as CSV", tmp_path, delay=delay))) == budget
        targeting.settle()


def test_once_one_tab_forgets_the_data_another_has_nothing_to_download(targeting, new_tab):
    other, started = new_tab().visit(f"targeting?w={targeting.key}").see("The list would"), []
    other.page.on("download", lambda download: started.append(download))
    targeting.click("Privacy").page.get_by_role("button", name="Forget my data now").click()
    targeting.see("Analyse your table")
    other.click("Download the list as CSV").see("There is no data yet")
    assert started == []


def test_a_preview_offers_no_download_of_its_own(targeting):
    targeting.press("The list").page.get_by_test_id("stDataFrame").last.hover()
    assert targeting.page.get_by_role("button", name="Search").count()
    assert not targeting.page.get_by_role("button", name="Download as CSV").count()


def test_a_look_at_the_privacy_floor_of_an_opened_analysis_leaves_it_as_it_was(tab, tmp_path):
    study = trial(200, columns=2)
    analysis = ls.analyze(study.table, **study.roles, method="t", base="linear")
    analysis.with_terms(smallest=25).save(tmp_path / "spring.liftscope")
    tab.page.locator("input[type=file]").last.set_input_files(tmp_path / "spring.liftscope")
    tab.see("A closer look").settle().click("Privacy")
    assert tab.page.get_by_role("textbox", name="Smallest group").input_value() == "25"


@pytest.fixture
def busy_processors():
    loops = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"])
        for _ in range(multiprocessing.cpu_count())
    ]
    yield
    for loop in loops:
        loop.kill()
        loop.wait()


def test_every_fit_ends_on_effects_while_the_processors_are_busy(tab, tmp_path, busy_processors):
    trial(100, columns=2).table.to_csv(tmp_path / "spring.csv", index=False)
    tab.upload(tmp_path / "spring.csv")
    tab.see("Confirm and analyse").go("Model").press("T-learner").pick("Built on", "Linear model")
    for _ in range(20):
        tab.go("Data").click_through("Confirm and analyse", "Effects")
        assert re.search("“treated” (raised|had no clear effect)", tab.text)
