import io

import pytest

import liftscope as ls
from _workspace import Run, Upload
from liftscope.data.roles import Roles
from liftscope.simulate import trial

ROLES = {"treatment": "arm", "control": "control", "outcome": "outcome", "features": ("x1", "x2")}


def csv_of(seed):
    table = trial(300, columns=2, seed=seed).table
    return table.assign(hours=table["outcome"] * 2).to_csv(index=False).encode()


@pytest.fixture
def sharer(visitor):
    space, options = visitor.space, {"method": "t", "base": "linear"}
    table = ls.read_table(io.BytesIO(csv_of(0)))
    space.set_uploads([Upload("spring.csv", csv_of(0))])
    space.set_table(table, "spring.csv")
    space.roles = Roles(**ROLES)
    analysis = ls.analyze(table, **ROLES, **options)
    space.add_run(
        Run(next(space.numbers), "T", "spring.csv", analysis, options, space.inputs("t"), table=table)
    )
    return visitor.open("share")


def view(visitor, name):
    visitor.app.session_state["share_view"] = name
    return visitor.run()


def test_the_page_says_whether_the_saved_file_holds_rows(sharer):
    assert "This file holds rows of your data" in sharer.text
    sharer.app.toggle(key="share_rows").set_value(False)
    assert "This file holds no row of your data" in sharer.run().text


def test_another_outcome_is_one_step_and_keeps_the_settings(sharer):
    first = sharer.space.run
    view(sharer, "Use these settings again").app.main.selectbox[0].set_value("hours")
    view(sharer, "Use these settings again")
    next(one for one in sharer.app.button if one.label == "Analyse this outcome").click()
    view(sharer, "Use these settings again").wait()
    second = sharer.space.run
    assert second.result.design.roles.outcome == "hours"
    assert second.result.settings == first.result.settings
    assert not sharer.space.is_out_of_date(second)


def test_the_page_shows_the_python_for_the_run(sharer):
    assert view(sharer, "The Python for this").app.code[0].value == sharer.space.run.analysis.python().strip()
