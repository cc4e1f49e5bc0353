import numpy as np
import pytest

from liftscope.io.labels import label_finder, label_key, yes_no


@pytest.mark.parametrize(
    "same",
    [
        ("No e-mail", " no  E-MAIL\u00a0"),
        (5, 5.0, "5", "5.0", np.int64(5), np.float32(5)),
        (True, "true", "TRUE", np.True_),
        ("Dr", "Dr."),
        ("Zoë", "Zoe\u0308"),
    ],
)
def test_spellings_of_one_label_share_a_key(same):
    assert len({label_key(value) for value in same}) == 1


def test_different_labels_keep_different_keys():
    labels = ["007", "7", 7.5, "None", "NA", "", True, 1]
    assert len({label_key(value) for value in labels}) == len(labels)


@pytest.mark.parametrize(
    ("no", "yes"),
    [(0, 1), (False, True), ("N", "Y"), ("Não", "Sim"), ("nein", "JA"), ("Not converted", "Converted")],
)
def test_yes_is_found_in_either_order(no, yes):
    assert yes_no([no, yes]) == yes_no([yes, no]) == (no, yes)


@pytest.mark.parametrize("values", [("Stayed", "Left"), ("M", "F"), (1, 2), ("yes",), ("yes", "no", "maybe")])
def test_other_labels_are_left_to_the_user(values):
    assert yes_no(values) is None


@pytest.mark.parametrize(
    ("labels", "value", "place"),
    [
        (["No", "Yes"], True, 1),
        (["Y", "N", ""], 0.0, 1),
        (["Y", "N", ""], "Unknown", 2),
        (["North", ""], "n/a", 1),
        (["Yes", ""], False, 1),
        (["90210", "02134"], 2134, 1),
        (["007", "7"], 7, 1),
        (["007", "07"], 7, -1),
        (["N", "S"], "O", -1),
        (["1", "2"], "Yes", -1),
        (["North", ""], "None", -1),
    ],
)
def test_a_label_is_found_under_another_spelling_only_where_that_is_plain(labels, value, place):
    assert label_finder(labels)(value) == place
