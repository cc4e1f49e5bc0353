import pytest

from liftscope.simulate import trial


def table_of(seed):
    table = trial(300, columns=2, effect="step", size=3, seed=seed).table
    return table.assign(hours=table["outcome"] * 2)


@pytest.fixture
def sharer(visitor):
    visitor.upload(spring=table_of(0)).space.draft.edit(method="t", base="linear")
    visitor.click("Confirm and analyse").wait().open("targeting").set("Cost", "1").set("Value", "2")
    return visitor.set("Limit", "budget").set("Budget", "40").open("share")


def test_the_page_says_whether_the_saved_file_holds_rows(sharer):
    assert "This file holds rows of your data" in sharer.text
    assert "This file holds no row of your data" in sharer.set("Include the rows", False).text


def test_another_outcome_is_one_step_and_keeps_the_settings_and_costs_but_asks_for_its_value(sharer):
    first = sharer.space.run
    sharer.tab("share", "Use these settings again").set("another outcome", "hours")
    second = sharer.click("Analyse this outcome").wait().space.run
    assert second.analysis.spec.roles.outcome == "hours"
    assert second.analysis.spec.roles.features == ("x1", "x2")
    assert second.analysis.spec.settings == first.analysis.spec.settings
    assert not sharer.space.changes_since(second)
    assert "Enter the value for this outcome" in sharer.open("targeting").text
    assert sharer.set("Value", "1").space.run.analysis.prices.budget == 40


def test_a_new_file_keeps_the_settings_and_the_plan_on_every_page(sharer):
    first = sharer.space.run.analysis
    sharer.tab("share", "Use these settings again").drop("new file", "autumn.csv", table_of(1)).wait()
    for page in ("data", "transfer", "model", "targeting"):
        assert "Out of date" not in sharer.open(page).text
    second = sharer.space.run.analysis
    assert (second.name, second.spec.terms, second.spec.roles) == (
        "autumn.csv",
        first.spec.terms,
        first.spec.roles,
    )


def test_scores_follow_the_terms_and_a_refused_file_takes_their_place(sharer):
    assert "It marks 40 to treat" in sharer.drop("New people", "new.csv", table_of(1)).text
    assert "It marks 25 to treat" in sharer.open("targeting").set("Budget", "25").open("share").text
    assert (
        "lacks 'x2'" in sharer.drop("New people", "bad.csv", table_of(1)[["x1", "hours"]]).app.error[0].value
    )
    assert "It marks" not in sharer.text and not sharer.app.success


def test_the_page_shows_the_python_for_the_run(sharer):
    assert (
        sharer.tab("share", "The Python for this").app.code[0].value
        == sharer.space.run.analysis.python().strip()
    )


def test_a_second_tab_neither_overwrites_the_costs_nor_downloads_what_it_has_not_shown(sharer, new_visitor):
    other = new_visitor(sharer.space).open("targeting")
    sharer.open("targeting").set("Cost", "0.5")
    assert not other.click("Download the list as CSV").app.get("download_button")
    assert other.control("Cost").value == "0.5"
    assert other.set("Currency", "€").space.run.analysis.prices.costs == (0.5,)
    assert other.click("Download the list as CSV").app.get("download_button")
    sharer.click("Forget my data now")
    assert not other.click("Download the list as CSV").app.get("download_button")
    assert "no data yet" in other.text
