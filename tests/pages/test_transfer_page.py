import io
import json
from dataclasses import replace

import pandas as pd
import pytest

import liftscope as ls
from liftscope.drafting.draft import Draft
from liftscope.simulate import market, tasks

PILOT = market(200, seed=0)
NORTH, SOUTH = market(1000, seed=2).table, market(1000, distance=1, seed=3).table


def arrive(visitor, table):
    draft = visitor.upload(regions=table).space.draft
    draft.adopt(draft.spec.with_arguments(**PILOT.roles))
    return visitor.open("transfer")


def add_earlier(visitor, name, table):
    visitor.app.file_uploader[0].set_value([(name, table.to_csv(index=False).encode(), "text/csv")])
    return visitor.run()


def pick(visitor, label, value):
    return visitor.set(label, value)


def open_tab(visitor, title):
    return visitor.tab("transfer", title)


def heatmap(visitor):
    figures = (json.loads(chart.proto.spec) for chart in visitor.app.get("plotly_chart"))
    return next(figure for figure in figures if figure["data"][0]["type"] == "heatmap")


def test_too_early_the_page_says_what_is_missing(visitor):
    assert "There is no data yet" in visitor.open("transfer").text


def test_a_table_split_by_a_column_answers_whether_from_whom_and_why(visitor, awkward_names):
    north = awkward_names[0]
    parts = {north: NORTH, "South": SOUTH, "Faro": NORTH.head(25), "Pilot": PILOT.table}
    arrive(visitor, pd.concat([part.assign(region=name) for name, part in parts.items()], ignore_index=True))
    pick(pick(visitor, "The column that names", "region"), "The target", "Pilot")
    text = visitor.click("Run transfer").wait().text
    assert "Borrowing helped" in text
    assert f"The effects borrow from {north}" in text
    assert f"If Pilot behaves like {north}" in text
    assert "Faro was set aside. It has 25 rows" in text
    assert "Out of date" not in visitor.reload().open("transfer").text

    axes = heatmap(visitor)["layout"]
    assert "Pilot" in axes["xaxis"]["ticktext"][0]
    assert axes["yaxis"]["ticktext"][1:] == ["South", "Chance alone"]
    assert "agree" in heatmap(open_tab(visitor, "Agreement of effects"))["layout"]["title"]["text"]
    open_tab(visitor, "What sets two studies apart").tabs["earlier_form"] = True
    assert "South fits worst in the arm" in pick(visitor, "From", "South").text
    assert f"From South to {north}" in pick(visitor, "To", north).text

    assert "Out of date" in pick(visitor, "The target", "South").run().text


def test_earlier_studies_come_from_files_and_an_exchange_is_told(visitor):
    flipped = tasks.flipped(market(1000, seed=2), 1.0)
    add_earlier(arrive(visitor, PILOT.table).set("Where are the", "files"), "North.csv", flipped)
    pick(visitor, "Recipe", "closest")
    text = visitor.click("Run transfer").wait().text
    assert "The arms of North were exchanged" in text
    assert "The effects come from North, the closest study" in text


@pytest.fixture(scope="module")
def saved_without_rows():
    sources = ls.fit_sources({"North": NORTH, "South": SOUTH}, **PILOT.roles)
    file = io.BytesIO()
    ls.analyze(PILOT.table, **PILOT.roles, method="transfer", sources=replace(sources, rows=None)).save(
        file, rows=False
    )
    return ls.load(io.BytesIO(file.getvalue()))


def test_panels_that_need_rows_say_so_when_there_are_none(visitor, saved_without_rows):
    text = visitor.arrive(saved_without_rows, "transfer").text
    assert "There is no second answer" in text
    assert "Pooling needs the earlier studies' rows" in text
    assert (
        "The distances between people need the studies' rows"
        in open_tab(visitor, "What sets two studies apart").text
    )
    assert "The learning curve needs the study's rows" in open_tab(visitor, "What the rows are worth").text


def test_an_earlier_file_gets_the_targets_blanks_and_changes_of_arms_but_not_its_filter():
    draft = Draft()
    draft.add_files([draft.inputs.add_bytes("new.csv", b"arm,spend\nnone,1\npost,2\nmail,3\ntest,4\n")])
    draft.add_earlier([draft.inputs.add_bytes("Old.csv", b"arm,spend\nnone,999\npost,5\nnone,6\n")])
    draft.set_options(None, blanks=["999"])
    draft.add_step("drop_arms", column="arm", arms=["test"])
    draft.add_step("merge_arms", column="arm", merges={"letter": ["post", "mail"]})
    draft.add_step("filter_rows", column="arm", keep=["letter"])
    old = draft.inputs.table(draft.spec.earlier["Old"])
    assert old["arm"].tolist() == ["none", "letter", "none"]
    assert old["spend"].isna().tolist() == [True, False, False]


def test_two_earlier_files_with_one_name_are_two_studies_and_outlast_a_new_pilot_file(visitor):
    arrive(visitor, PILOT.table).set("Where are the", "files")
    add_earlier(add_earlier(visitor, "export.csv", NORTH), "export.csv", SOUTH)
    first = visitor.click("Run transfer").wait().space.run.analysis.transfer.sources
    assert len(first.studies) == 2
    visitor.tab("share", "Use these settings again").drop(
        "new file", "next.csv", market(200, seed=9).table
    ).wait()
    visitor.tabs["earlier_form"] = True
    assert "Earlier studies: 2" in visitor.open("transfer").text
    assert "Out of date" not in visitor.text
    assert visitor.space.run.analysis.transfer.sources.network is first.network
