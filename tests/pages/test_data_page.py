import io

import numpy as np
import pandas as pd
import pytest

from liftscope.simulate.samples import SAMPLES
from liftscope.spec import Roles


@pytest.fixture(scope="module")
def people():
    random, rows = np.random.default_rng(0), 400
    bought = random.random(rows) < 0.3
    return pd.DataFrame(
        {
            "customer_id": [f"C{n}" for n in range(rows)],
            "age": random.integers(18, 70, rows),
            "region": random.choice(["North", "South"], rows),
            "offer": np.resize(["None", "Coupon", "Gift", "None"], rows),
            "bought": np.where(bought, "yes", "no"),
            "basket": bought * random.integers(5, 90, rows),
        }
    )


def answer(visitor, label, value):
    return visitor.set(label, value)


def test_with_no_upload_the_page_points_to_start(visitor):
    assert "no data yet" in visitor.open("data").text


def test_an_ordinary_file_is_one_click_from_a_result(visitor, people):
    visitor.upload(people=people)
    assert visitor.space.draft.spec.roles.replace(unconfirmed=()) == Roles(
        treatment="offer",
        control="None",
        outcome="bought",
        success="yes",
        higher_is_better=True,
        features=("age", "region"),
        id="customer_id",
        barred=("age",),
    )
    assert "“basket”. It nearly fixes 'bought'" in visitor.text
    assert "None: 200; Coupon: 100; Gift: 100" in visitor.text
    visitor.click("Confirm and analyse").wait()
    assert list(visitor.space.run.analysis.effects) == ["Coupon", "Gift"]


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_an_edit_that_is_taken_back_leaves_a_samples_spec_as_it_was(visitor, sample, monkeypatch):
    monkeypatch.setattr("ui.fitting.start_analysis", lambda **_: None)
    before = visitor.click(f"sample_{sample.key}").space.draft.spec
    visitor.open("data").set("put in their groups", not before.roles.randomized)
    assert (
        visitor.set("put in their groups", before.roles.randomized).space.draft.spec.changes_from(before)
        == []
    )


def test_answers_survive_a_reload_and_read_no_file_again(visitor, people, monkeypatch):
    visitor.upload(people=people)
    monkeypatch.setattr("liftscope.study.inputs.read_spec", lambda *_, **__: pytest.fail("read again"))
    answer(answer(visitor, "Outcome", "basket"), "Its unit", "EUR")
    answer(visitor, "put in their groups", True)
    roles = visitor.space.draft.spec.roles
    assert (roles.outcome, roles.unit, roles.randomized, roles.features) == (
        "basket",
        "EUR",
        True,
        ("age", "region"),
    )
    assert visitor.reload().open("data").space.draft.spec.roles == roles


def test_a_doubtful_column_can_be_put_back_with_a_warning(visitor, people):
    answer(visitor.upload(people=people), "known before", ["age", "basket"])
    assert visitor.space.draft.spec.roles.features == ("age", "basket")
    assert "“basket” may not belong here" in visitor.text


def test_less_attrition_is_better_and_so_is_more_staying(visitor, people):
    visitor.upload(staff=people.rename(columns={"bought": "Attrition"}))
    assert not visitor.space.draft.spec.roles.higher_is_better
    assert answer(visitor, "value that counts", "no").space.draft.spec.roles.higher_is_better


def test_blanks_must_be_explained_before_there_are_roles(visitor, people):
    table = people.assign(
        offer=people.offer.where(people.offer == "Gift"), spend=people.basket.replace(0, np.nan)
    )
    visitor.upload(people=table.drop(columns=["bought", "basket"]))
    assert "Choose the control" in visitor.text
    assert (
        "Say whether a blank means zero or unknown" in answer(visitor, "Control", "(blank)").app.info[0].value
    )
    assert not visitor.app.error
    assert "--" not in visitor.text and "blank_outcome" not in visitor.text
    roles = answer(visitor, "What does a blank mean", "zero").space.draft.spec.roles
    assert (roles.blank_treatment, roles.blank_outcome) == ("control", "zero")


def test_a_doubtful_date_is_asked_about_and_blocks_nothing(visitor, people):
    visitor.upload(people=people.assign(joined=np.resize(["01/02/2024", "03/04/2024", "05/06/2024"], 400)))
    assert "“joined” is not used yet" in visitor.text
    assert "joined" not in visitor.space.draft.spec.roles.features
    answer(visitor, "Read it as", "date-dmy")
    assert visitor.space.draft.facts.table.joined[0] == pd.Timestamp("2024-02-01")
    assert "joined" in visitor.space.draft.spec.roles.features


def test_a_refused_file_offers_the_settings(visitor, people):
    visitor.upload(torn=people.to_csv(index=False).replace("C7,", "C7,x,").encode())
    assert "Row 9 of 'torn.csv'" in visitor.text
    answer(visitor, "more cells than the header", True)
    assert len(visitor.space.draft.facts.table) == 399
    assert any("torn, row 9" in shown.value.to_csv() for shown in visitor.app.dataframe)


def test_sheets_named_as_arms_are_stacked(visitor, people):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for sheet, rows in (("Test", people[:150]), ("Control", people[150:])):
            rows.drop(columns="offer").to_excel(writer, sheet_name=sheet, index=False)
    visitor.upload(both=book.getvalue())
    assert "Control: 250; Test: 150" in visitor.text


def test_a_join_waits_for_the_user_to_settle_unmatched_ids(visitor, people):
    visitor.upload(
        list=people.drop(columns=["bought", "basket"]), sales=people[["customer_id", "bought"]][10:]
    )
    assert "390 ids in both; 10 rows only in “list”" in visitor.text
    assert "Some rows have no match" in visitor.app.info[0].value
    answer(visitor, "without a match", "drop")
    assert visitor.space.draft.spec.roles.outcome == "bought"
    assert len(visitor.space.draft.facts.table) == 390


def test_rows_are_filtered_and_arms_merged_until_undone(visitor, people):
    visitor.upload(people=people)
    answer(answer(visitor, "Filter the rows by", "age"), "At least", "30").click("Apply the filter")
    answer(visitor, "merge or drop", ["Coupon", "Gift"]).click("Merge")
    assert len(visitor.space.draft.facts.table) == (people.age >= 30).sum()
    assert set(visitor.space.draft.facts.table.offer) == {"None", "Coupon + Gift"}
    assert len(visitor.click("Undo").space.draft.facts.table) == 400


def test_a_numeric_treatment_is_refused_until_it_is_cut(visitor, people):
    visitor.upload(people=people.drop(columns="offer").assign(hours=np.arange(400) % 40))
    assert "limit is 20 arms" in answer(visitor, "Treatment", "hours").text
    answer(visitor, "into arms at", "0; 20").click("Cut into arms")
    assert visitor.space.draft.spec.roles.control == "up to 0"


def test_awkward_names_appear_as_typed(visitor, people, awkward_names):
    copies = dict.fromkeys(awkward_names[:2], people.basket)
    visitor.upload(
        people=people.replace({"Coupon": awkward_names[3]}).assign(**copies).drop(columns="basket")
    )
    assert all(name in visitor.text for name in (*awkward_names[:2], awkward_names[3]))
    assert not any("![picture]" in caption.value for caption in visitor.app.caption)


def test_her_choices_stay_when_a_file_is_added_or_corrected_or_the_outcome_changes(visitor, people):
    visitor.upload(people=people.assign(hours=np.arange(400) % 7))
    visitor.set("Filter the rows by", "age").set("At least", "30").click("Apply the filter")
    visitor.set("put in their groups", True).set("known before", ["age", "hours"]).set("Outcome", "basket")
    draft = visitor.space.draft
    assert "region" not in draft.spec.roles.features

    def chosen():
        return draft.spec.roles.replace(unconfirmed=()), draft.steps

    before = chosen()
    extra = people[["customer_id"]].assign(note="same")
    next(one for one in visitor.app.file_uploader).set_value(
        [("extra.csv", extra.to_csv(index=False).encode(), "text/csv")]
    )
    assert "note" in visitor.run().space.draft.facts.table
    assert chosen() == before
    visitor.upload(people=people.assign(hours=np.arange(400) % 9))
    assert (*chosen(), draft.facts.table["hours"].max()) == (*before, 8)
    assert not visitor.upload(other=people).space.draft.spec.roles.randomized
