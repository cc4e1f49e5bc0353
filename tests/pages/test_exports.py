"""From raw exports to a result on the pages, and the same again from the saved spec."""

import numpy as np
import pandas as pd
import pytest
from tests.io.conftest import workbook_bytes

import liftscope as ls
from liftscope.cli import main
from liftscope.reporting.flow import flow_diagram
from liftscope.simulate.panels import stores
from liftscope.simulate.raw_samples import EXTRA_ORDERS, MEAN_ORDER, REFUNDED
from liftscope.simulate.samples import FOLDER, RAW_SAMPLES


@pytest.fixture(scope="module")
def exports():
    return {name: pd.read_csv(FOLDER / f"exports/{name}.csv") for name in ("orders", "sent", "customers")}


def sheet(table):
    return [list(table), *table.astype(object).where(table.notna(), None).to_numpy().tolist()]


@pytest.mark.parametrize("sample", RAW_SAMPLES.values(), ids=RAW_SAMPLES)
def test_a_raw_sample_runs_in_one_click_and_the_command_repeats_it(visitor, sample, tmp_path, exports):
    analysis = visitor.click(f"sample_{sample.key}").wait().space.run.analysis
    found = analysis.average_effects.iloc[0]
    if sample.key == "exports":
        orders = np.where(exports["customers"].channel == "Web", *EXTRA_ORDERS).mean()
        assert found.low < orders * MEAN_ORDER * (1 - REFUNDED) < found.high
    assert "profit" in visitor.open("targeting").text
    analysis.save(tmp_path / "saved.liftscope")
    files = [str(FOLDER / name) for name in (*sample.beside, sample.file)]
    assert not main(["analyze", *files, "--like", str(tmp_path / "saved.liftscope"), "--out", str(tmp_path)])
    pd.testing.assert_frame_equal(
        ls.load(tmp_path / "analysis.liftscope").average_effects, analysis.average_effects
    )


def test_files_in_any_order_sheets_and_a_log_in_two_parts_give_one_table(new_visitor, exports):
    def outcomes(visitor):
        roles = visitor.space.draft.spec.roles
        assert (roles.treatment, roles.outcome) == ("In sent", "amount_after")
        return visitor.space.draft.facts.table.amount_after.round(6).tolist()

    book, orders = new_visitor(), exports["orders"]
    sheets = {
        "Notes": [["Owner", "CRM"], ["Period", "Spring"]],
        **{name: sheet(one) for name, one in exports.items()},
    }
    book.space.upload([("book.xlsx", workbook_bytes(sheets))])
    halves = new_visitor().upload(**exports | {"orders": orders[:6000], "more": orders[6000:]})
    assert outcomes(book.open("data")) == outcomes(halves) == outcomes(new_visitor().upload(**exports))


def test_a_log_without_a_start_waits_for_one_and_has_its_own_filter(visitor, exports):
    orders = exports["orders"]
    draft = visitor.upload(**exports | {"sent": exports["sent"][["recipient"]]}).space.draft
    assert "Say when the treatment began" in visitor.text
    visitor.set("When the treatment began", "2025-03-10").set("Days that count", "10")
    draft.filter_part("orders", draft.parts["orders"].then("filter_rows", column="amount", above=0).steps)
    counted = orders[orders.order_date.between("2025-03-10", "2025-03-19") & (orders.amount > 0)].dropna()
    assert draft.facts.table.amount_after.sum() == pytest.approx(counted.amount.sum())
    assert f"{len(counted):,} events in the window" in flow_diagram(draft.spec.table, draft.inputs)
    assert "Kept the rows where “amount” is above 0" in visitor.run().text


def test_two_waves_as_sheets_make_the_earlier_one_a_feature(visitor):
    random = np.random.default_rng(0)
    staff = pd.DataFrame({"id": [f"E{row}" for row in range(90)], "training": np.resize(["No", "Yes"], 90)})
    waves = {
        name: sheet(staff.assign(mood=random.normal(size=90), load=random.normal(size=90)))
        for name in ("Follow-up", "Baseline")
    }
    visitor.space.upload([("survey.xlsx", workbook_bytes(waves))])
    draft = visitor.open("data").set("Outcome", "mood (Follow-up)").space.draft
    assert (draft.design().rows, draft.spec.roles.features) == (90, ("mood", "load"))


def test_sales_by_month_and_a_list_of_starts_are_compared_before_and_after(visitor):
    table, truth = stores(120)
    table["month"] = pd.date_range("2025", periods=10, freq="MS")[table.month]
    starts = (
        table[table.promotion == 1].groupby("store", as_index=False).agg(promotion_start=("month", "min"))
    )
    visitor.upload(starts=starts, sales=table.drop(columns="promotion"))
    found = (
        visitor.click("Yes").click("Confirm and analyse").wait().space.run.analysis.average_effects.iloc[0]
    )
    assert found.low < truth < found.high
    assert "before-and-after" in visitor.text


def test_an_answer_that_gives_new_roles_can_be_taken_back(visitor):
    draft = visitor.upload(sales=stores(60)[0]).space.draft
    before = draft.spec
    assert visitor.click("Yes").space.draft.spec.roles.time == "month"
    assert visitor.click("Change my answer").space.draft.spec == before


def test_a_list_of_courses_and_late_arrivals_lead_to_a_landmark_among_those_there(visitor):
    staff = pd.read_csv(FOLDER / "staff_dates.csv")
    late = staff.head(200).assign(
        employee_id=lambda one: one.employee_id + "x", hired_on="2025-09-01", left_on=None
    )
    courses = staff[["employee_id", "course_on"]].dropna()
    design = visitor.upload(
        staff=pd.concat([staff, late]).drop(columns="course_on"), courses=courses
    ).space.draft.design()
    assert (design.roles.treatment, design.roles.outcome, design.rows) == ("course_on", "left_on", 3808)


def test_an_added_file_that_corrects_another_takes_its_place(visitor, exports):
    draft = visitor.upload(**exports).space.draft
    draft.add_files(
        [draft.inputs.add_bytes("customers.csv", exports["customers"][200:].to_csv(index=False).encode())]
    )
    assert (len(draft.parts), draft.design().rows) == (3, 7800)
