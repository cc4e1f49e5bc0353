import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from liftscope import InputError
from liftscope.spec import Roles
from liftscope.study.bands import bands
from liftscope.study.conditions import Condition
from liftscope.study.study import LeftOut, make_study


def study_of(rows=100, roles=None, **columns):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "arm": np.resize(["none", "offer"], rows),
            "y": random.normal(size=rows),
            "age": random.normal(size=rows),
        }
        | {name: np.resize(np.array(values, dtype=object), rows) for name, values in columns.items()}
    )
    features = tuple(name for name in table if name not in ("arm", "y"))
    defaults = {"treatment": "arm", "control": "none", "outcome": "y", "features": features}
    return make_study(table, Roles(**defaults | (roles or {})))


def test_spend_with_zeros_is_a_quantity():
    study = study_of(y=[0, 0, 12.5, 300])
    assert not study.design.binary
    assert study.y.max() == 300


def test_the_user_says_which_of_two_words_counts():
    with pytest.raises(InputError, match=r"'Stayed', 'Left'.*which of them counts"):
        study_of(y=["Stayed", "Stayed", "Left"])
    study = study_of(y=["Stayed", "Stayed", "Left"], roles={"success": "left"})
    assert (study.design.binary, study.design.success, study.y[:3].tolist()) == (True, "Left", [0, 0, 1])


@pytest.mark.parametrize(
    "values", [["no", "no", "Yes"], [False, False, True], [0, 0, 1], ["Nein", "nein", "ja"]]
)
def test_yes_and_no_need_no_saying(values):
    study = study_of(y=values)
    assert (study.design.binary, study.y[:3].tolist()) == (True, [0, 0, 1])


def test_rows_without_outcome_or_arm_are_counted_by_arm():
    study = study_of(y=[None, None, None, *range(1, 98)], arm=[*["none", "offer"] * 49, None, "offer"])
    assert study.design.left_out == (
        LeftOut("no arm", None, 1),
        LeftOut("no outcome", "none", 2),
        LeftOut("no outcome", "offer", 1),
    )
    assert len(study.y) == 96


def test_blank_spend_must_be_explained():
    spend = [None, None, None, 20.0, 35.5]
    with pytest.raises(InputError, match="blank means zero or unknown"):
        study_of(y=spend)
    assert study_of(y=spend, roles={"blank_outcome": "zero"}).y.mean() == pytest.approx(11.1)
    assert len(study_of(y=spend, roles={"blank_outcome": "unknown"}).y) == 40


def test_yes_or_blank_must_be_explained():
    with pytest.raises(InputError, match="blank means no or unknown"):
        study_of(y=["Bought", None, None])
    assert study_of(y=["Bought", None, None], roles={"blank_outcome": "zero"}).y.sum() == 34


@pytest.mark.parametrize("control", ["Absent", None, "Attended"])
def test_attended_or_blank_must_be_explained(control):
    with pytest.raises(InputError, match="blank means control or unknown"):
        study_of(arm=["Attended", None], roles={"control": control})


def test_blanks_can_be_the_control():
    study = study_of(arm=["Attended", None], roles={"control": "Absent", "blank_treatment": "control"})
    assert (study.design.arms, study.design.arm_rows) == (("Absent", "Attended"), (50, 50))


def test_more_columns_than_rows_is_refused_with_a_remedy():
    columns = {f"c{n}": [None if row == n % 30 else row * n % 7 for row in range(30)] for n in range(49)}
    with pytest.raises(InputError, match=r"50 feature columns and only 30 rows.*Keep the 3"):
        study_of(30, **columns)


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        (["none"], "All 102 rows are in the arm 'none'"),
        (["none", "offer"] * 50 + ["gift"] * 2, "'gift' has only 2 rows.*Drop it or merge it"),
        (["a", "b"], "No row of 'arm' is 'none'. Name one of 'a', 'b'"),
        (list(range(30)), "limit is 20 arms"),
    ],
)
def test_arms_that_cannot_be_compared_are_named(arms, message):
    with pytest.raises(InputError, match=message):
        study_of(102, arm=arms)


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"features": ("agee",)}, "Did you mean 'age'"),
        ({"features": ("age", "y")}, "'y' is the outcome"),
        ({"features": [["age"]]}, "one name or label"),
        ({"randomized": "partly"}, "randomized cannot be"),
        ({"blank_outcome": "none"}, "Unknown blank outcome"),
    ],
)
def test_wrong_roles_are_named(roles, message):
    with pytest.raises(InputError, match=message):
        study_of(roles=roles)


@pytest.mark.parametrize("rows", [5_000, 50_000])
def test_a_text_id_adds_nothing_to_the_matrix(rows):
    assert study_of(rows, customer=[f"c{n}" for n in range(rows)]).x.shape == (rows, 1)


def test_thousands_of_labels_stay_within_a_fixed_width():
    assert (
        study_of(50_000, shop=[f"s{n % 5000 if n % 2 else n % 200}" for n in range(50_000)]).x.shape[1] <= 61
    )


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(-5000, 5000), min_size=2, max_size=40, unique=True),
    st.sampled_from([1, 100]),
    st.data(),
)
def test_a_rule_in_words_picks_the_rows_that_it_was_made_from(numbers, divisor, data):
    study = study_of(tenure=np.repeat(numbers, 2) / divisor, roles={"features": ("tenure",)})
    values = study.column("tenure").to_numpy()
    threshold = data.draw(st.sampled_from(sorted(set(study.x[:, 0]))[:-1]))
    condition = Condition(0, float(threshold), above=True)
    edge = float(condition.describe(study.design.encoding, study.x).split()[2].replace(",", ""))
    np.testing.assert_array_equal(values >= edge, condition.holds(study.x))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e6, 1e6) | st.just(0.0) | st.none(), min_size=1, max_size=80), st.integers(2, 8))
def test_bands_keep_a_columns_order_and_name_its_blanks(values, most):
    column = pd.Series(values, dtype=float)
    codes, names = bands(column, most)
    assert len(names) <= most + 1
    assert [names[code] == "blank" for code in codes] == column.isna().tolist()
    assert (np.diff(codes[column.dropna().sort_values().index]) >= 0).all()


@pytest.mark.parametrize("answers", [[True, False], [1, 0], ["Y", "n"], ["WAHR", "FALSCH"]])
def test_new_rows_are_encoded_alike_however_they_spell_yes_and_a_postcode(answers):
    study = study_of(member=["Yes", "No", "No"], zip=["02134", "01001", "90210", "02134", "01001"])
    new = study.table.assign(
        member=np.where(study.table["member"] == "Yes", *answers), zip=study.table["zip"].astype(int)
    )
    np.testing.assert_array_equal(study.design.encoding(new), study.x)


def test_the_control_and_the_value_that_counts_are_found_after_their_spellings_were_joined():
    study = study_of(
        arm=["N", "N", "No", "Yes"],
        y=["Y", "Y", "Yes", "No", "No"],
        roles={"control": "No", "success": "Yes"},
    )
    assert (study.design.arms, study.design.arm_rows, study.y.sum()) == (("N", "Yes"), (75, 25), 60)


def test_a_path_in_place_of_new_rows_is_refused():
    with pytest.raises(InputError, match="read_table"):
        study_of().design.encoding("new.csv")
