import io
import json
from dataclasses import replace

import pandas as pd
import pytest

import liftscope as ls
from _data_files import as_file
from _earlier_files import read_earlier
from _workspace import Run, Upload
from liftscope.data.roles import Roles
from liftscope.simulate import market, tasks

PILOT = market(200, seed=0)
NORTH, SOUTH = market(1000, seed=2).table, market(1000, distance=1, seed=3).table


def arrive(visitor, table):
    visitor.space.set_table(table, "regions.csv")
    visitor.space.roles = Roles(**PILOT.roles)
    return visitor.open("transfer")


def pick(visitor, label, value):
    next(box for box in visitor.app.selectbox if box.label.startswith(label)).set_value(value)
    return visitor.run()


def open_tab(visitor, title):
    visitor.app.session_state["transfer_tab"] = title
    return visitor.run()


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
    visitor.app.session_state["transfer_view"] = "Agreement of effects"
    assert "agree" in heatmap(visitor.run())["layout"]["title"]["text"]
    assert "South fits worst in the arm" in pick(visitor, "From", "South").text
    assert f"From South to {north}" in pick(visitor, "To", north).text

    assert "Out of date" in pick(visitor, "The target", "South").run().text


def test_earlier_studies_come_from_files_and_an_exchange_is_told(visitor):
    flipped = tasks.flipped(market(1000, seed=2), 1.0)
    visitor.space.settings["transfer_files"] = {
        "North": Upload("North.csv", flipped.to_csv(index=False).encode())
    }
    arrive(visitor, PILOT.table)
    visitor.app.radio[0].set_value("In other files")
    pick(visitor.run(), "Recipe", "closest")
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
    visitor.space.add_run(Run(1, "Saved", "Pilot", saved_without_rows, {}, None))
    text = visitor.open("transfer").text
    assert "There is no second answer" in text
    assert "Pooling needs the earlier studies' rows" in text
    assert "The distances between people need the studies' rows" in text
    assert "The learning curve needs the study's rows" in open_tab(visitor, "What the rows are worth").text


def test_an_earlier_file_gets_the_targets_blanks_and_changes_of_arms_but_not_its_filter():
    def file(name, text):
        return Upload(name, b"arm,spend\n" + text)

    target = ls.read_table(as_file(file("new.csv", b"none,1\npost,2\nmail,3\ntest,4\n")), blanks=["999"])
    target = ls.merge_arms(ls.drop_arms(target, "arm", ["test"]), "arm", {"letter": ["post", "mail"]})
    target = ls.filter_rows(target, "arm", keep=["letter"])
    old = read_earlier({"Old": file("old.csv", b"none,999\npost,5\nnone,6\n")}, target).tables["Old"]
    assert old["arm"].tolist() == ["none", "letter", "none"]
    assert old["spend"].isna().tolist() == [True, False, False]


def test_two_earlier_files_with_one_name_are_two_studies(visitor, monkeypatch):
    waiting = [Upload("export.csv", table.to_csv(index=False).encode()) for table in (NORTH, SOUTH)]
    monkeypatch.setattr("_earlier.take_uploads", lambda *_, **__: [waiting.pop()] if waiting else [])
    arrive(visitor, PILOT.table).app.radio[0].set_value("In other files")
    assert len(visitor.run().space.earlier.tables) == 2
