import io

import numpy as np
import pandas as pd
import pytest

import _data_files
from _workspace import Upload
from liftscope.data.reading import read_table
from liftscope.data.roles import Roles
from liftscope.simulate.samples import SAMPLES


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


def upload(visitor, **files):
    def data(file):
        return file if isinstance(file, bytes) else file.to_csv(index=False).encode()

    visitor.space.set_uploads([Upload(f"{name}.csv", data(file)) for name, file in files.items()])
    return visitor.open("data")


def control(visitor, label):
    kinds = ("selectbox", "multiselect", "radio", "text_input", "number_input", "checkbox")
    return next(one for kind in kinds for one in getattr(visitor.app, kind) if label in one.label)


def answer(visitor, label, value):
    control(visitor, label).set_value(value)
    return visitor.run()


def test_with_no_upload_the_page_points_to_start(visitor):
    assert "no data yet" in visitor.open("data").text


def test_an_ordinary_file_is_one_click_from_a_result(visitor, people):
    upload(visitor, people=people)
    assert visitor.space.roles == Roles(
        treatment="offer",
        control="None",
        outcome="bought",
        success="yes",
        features=("age", "region"),
        id="customer_id",
        barred=("age",),
    )
    assert "“basket”. It occurs only together with 'bought'" in visitor.text
    assert "“None” 200; “Coupon” 100; “Gift” 100" in visitor.text
    visitor.click("Confirm and analyse").wait()
    assert list(visitor.space.run.analysis.effects) == ["Coupon", "Gift"]


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_a_visit_leaves_a_samples_roles_as_they_were(visitor, sample):
    space = visitor.space
    space.set_uploads([Upload(sample.file, sample.path.read_bytes())])
    space.set_table(read_table(sample.path), sample.file)
    space.roles = Roles(**sample.roles)
    before = space.inputs("auto")
    visitor.open("data").run()
    assert space.inputs("auto") == before


def test_answers_survive_a_reload_and_read_no_file_again(visitor, people, monkeypatch):
    upload(visitor, people=people)
    monkeypatch.setattr(_data_files, "read_file", lambda *_, **__: pytest.fail("read again"))
    answer(answer(visitor, "Outcome", "basket"), "Its unit", "EUR")
    answer(visitor, "put in their groups", True)
    roles = visitor.space.roles
    assert (roles.outcome, roles.unit, roles.randomized, roles.features) == (
        "basket",
        "EUR",
        True,
        ("age", "region"),
    )
    assert visitor.reload().open("data").space.roles == roles


def test_a_doubtful_column_can_be_put_back_with_a_warning(visitor, people):
    answer(upload(visitor, people=people), "known before", ["age", "basket"])
    assert visitor.space.roles.features == ("age", "basket")
    assert "“basket” may not belong here" in visitor.text


def test_less_attrition_is_better_and_so_is_more_staying(visitor, people):
    upload(visitor, staff=people.rename(columns={"bought": "Attrition"}))
    assert not visitor.space.roles.higher_is_better
    assert answer(visitor, "value that counts", "no").space.roles.higher_is_better


def test_blanks_must_be_explained_before_there_are_roles(visitor, people):
    table = people.assign(
        offer=people.offer.where(people.offer == "Gift"), spend=people.basket.replace(0, np.nan)
    )
    upload(visitor, people=table.drop(columns=["bought", "basket"]))
    assert "Choose the control" in visitor.text
    assert answer(visitor, "Control", "(blank)").space.roles is None
    roles = answer(visitor, "What does a blank mean", "zero").space.roles
    assert (roles.blank_treatment, roles.blank_outcome) == ("control", "zero")


def test_a_doubtful_date_is_asked_about_and_blocks_nothing(visitor, people):
    upload(visitor, people=people.assign(joined=np.resize(["01/02/2024", "03/04/2024", "05/06/2024"], 400)))
    assert "“joined” is not used yet" in visitor.text
    assert "joined" not in visitor.space.roles.features
    answer(visitor, "Read it as", "date-dmy")
    assert visitor.space.table.joined[0] == pd.Timestamp("2024-02-01")
    assert "joined" in visitor.space.roles.features


def test_a_refused_file_leaves_the_table_and_roles_and_offers_the_settings(visitor, people):
    upload(visitor, people=people)
    table, roles = visitor.space.table, visitor.space.roles
    upload(visitor, torn=people.to_csv(index=False).replace("C7,", "C7,x,").encode())
    assert "Row 9 of 'torn.csv'" in visitor.text
    assert visitor.space.table is table
    assert visitor.space.roles == roles
    answer(visitor, "more cells than the header", True)
    assert len(visitor.space.table) == 399
    assert any("torn, row 9" in shown.value.to_csv() for shown in visitor.app.dataframe)


def test_sheets_named_as_arms_are_stacked(visitor, people):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for sheet, rows in (("Test", people[:150]), ("Control", people[150:])):
            rows.drop(columns="offer").to_excel(writer, sheet_name=sheet, index=False)
    upload(visitor, both=book.getvalue())
    assert "“Control” 250; “Test” 150" in visitor.text


def test_a_join_waits_for_the_user_to_settle_unmatched_ids(visitor, people):
    upload(
        visitor, list=people.drop(columns=["bought", "basket"]), sales=people[["customer_id", "bought"]][10:]
    )
    assert "390 ids in both; 10 rows only in “list”" in visitor.text
    assert visitor.space.table is None
    answer(visitor, "without a match", "drop")
    assert visitor.space.roles.outcome == "bought"
    assert len(visitor.space.table) == 390


def test_rows_are_filtered_and_arms_merged_until_undone(visitor, people):
    upload(visitor, people=people)
    answer(answer(visitor, "Filter the rows by", "age"), "At least", "30").click("Apply the filter")
    answer(visitor, "merge or drop", ["Coupon", "Gift"]).click("Merge")
    assert len(visitor.space.table) == (people.age >= 30).sum()
    assert set(visitor.space.table.offer) == {"None", "Coupon + Gift"}
    assert len(visitor.click("Undo").space.table) == 400


def test_a_numeric_treatment_is_refused_until_it_is_cut(visitor, people):
    upload(visitor, people=people.drop(columns="offer").assign(hours=np.arange(400) % 40))
    assert "limit is 20 arms" in answer(visitor, "Treatment", "hours").text
    answer(visitor, "into arms at", "0; 20").click("Cut into arms")
    assert visitor.space.roles.control == "up to 0"


def test_awkward_names_appear_as_typed(visitor, people, awkward_names):
    copies = dict.fromkeys(awkward_names[:2], people.basket)
    upload(
        visitor, people=people.replace({"Coupon": awkward_names[3]}).assign(**copies).drop(columns="basket")
    )
    assert all(name in visitor.text for name in (*awkward_names[:2], awkward_names[3]))
    assert not any("![picture]" in caption.value for caption in visitor.app.caption)
