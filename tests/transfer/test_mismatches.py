"""Real studies differ. Each difference works, or gets a message that names the study and the cause."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import liftscope as ls
from liftscope.simulate import market
from liftscope.transfer import sources as sources_module
from liftscope.transfer.harmonize import match_arms, sample_rows


@pytest.fixture(scope="module")
def motley(pilot):
    plain = [market(800, seed=seed).table for seed in range(30, 42)]
    tables = {
        "reordered": plain[0].iloc[:, ::-1].rename(columns=str.upper),
        "short": plain[1].drop(columns="x8"),
        "new labels": plain[2].replace({"channel": {"phone": "app", "store": "STORE "}}),
        "renamed": plain[3].replace({"arm": {"control": "holdout", "offer": "voucher"}}),
        "worded": plain[4].assign(x7=np.where(plain[4]["x7"] > 0, "high", "low")),
        "extra arm": plain[5].assign(arm=plain[5]["arm"].mask(plain[5].index % 4 == 0, "call")),
        "tiny": plain[6].head(30),
        "no outcome": plain[7].drop(columns="outcome"),
        "yes or no": plain[8].assign(outcome=plain[8]["outcome"] > 10),
        "no control": plain[9].replace({"arm": {"control": "red", "offer": "blue"}}),
        "other arms": plain[10].assign(arm=np.resize(["control", "red", "blue"], 800)),
    }
    return ls.fit_sources(tables, **pilot.roles)


@pytest.fixture(scope="module")
def analysis(pilot, motley):
    return ls.analyze(pilot.table, **pilot.roles, method="transfer", sources=motley)


def test_studies_that_differ_in_form_still_lend_their_effects(analysis, error):
    usable = ["reordered", "short", "new labels", "renamed", "worded", "extra arm"]
    assert list(analysis.transfer.affinity.index) == usable
    assert not analysis.transfer.affinity["swapped"].any()
    assert error(analysis) < 0.6


@pytest.mark.parametrize(
    ("study", "cause", "aside"),
    [
        ("short", "lacks 'x8'", False),
        ("renamed", "'holdout' was taken as its control", False),
        ("renamed", "'voucher' of renamed was taken to be the target's 'offer'", False),
        ("worded", "has labels, not numbers, in 'x7'", False),
        ("tiny", "has 30 rows", True),
        ("no outcome", "no column 'outcome'", True),
        ("yes or no", "is yes or no", True),
        ("no control", "No row of 'arm' is 'control'", True),
        ("other arms", "do not match the target's ('offer')", True),
    ],
)
def test_a_note_names_the_study_and_the_cause(analysis, study, cause, aside):
    (note,) = (note for note in analysis.transfer.notes if note.study == study and cause in note.message)
    assert study in note.message
    assert note.set_aside == aside


def test_labels_that_differ_by_case_are_one_label(motley):
    (channel,) = (one for one in motley.network.encoding.features if one.name == "channel")
    assert sorted(channel.levels) == ["app", "phone", "store", "web"]


def test_the_order_of_the_targets_columns_does_not_matter(sources, pilot):
    pd.testing.assert_frame_equal(
        ls.affinity(sources, pilot.table.iloc[:, ::-1]), ls.affinity(sources, pilot.table)
    )


def test_a_target_may_lack_a_column_add_one_and_have_new_labels(sources, pilot, unseen):
    def dressed(table):
        return table.drop(columns="x8").assign(extra=table["x7"] ** 2).replace({"channel": {"phone": "post"}})

    table = dressed(pilot.table)
    roles = pilot.roles | {"features": [name for name in table if name not in ("arm", "outcome")]}
    analysis = ls.analyze(table, **roles, method="transfer", sources=sources)
    said = " ".join(note.message for note in analysis.transfer.notes)
    assert all(words in said for words in ("lacks 'x8'", "alone has 'extra'", "lack: 'post'"))
    assert analysis.predict(dressed(unseen.table))["offer"].corr(unseen.effects["offer"]) > 0.85


def test_yes_and_no_may_be_spelt_differently_in_each_study():
    studies = [market(300, binary=True, seed=seed) for seed in range(3)]
    spellings = {"words": {0: "No", 1: "Yes"}, "digits": {0: 0, 1: 1}, "truths": {0: False, 1: True}}
    tables = {
        name: study.table.assign(outcome=study.table["outcome"].map(spelling))
        for (name, spelling), study in zip(spellings.items(), studies, strict=True)
    }
    sources = ls.fit_sources(tables, **studies[0].roles, success="Yes")
    for source, study in zip(sources.studies.values(), studies, strict=True):
        assert source.profile.arm_means == pytest.approx(
            study.table.groupby("arm")["outcome"].mean().tolist()
        )


def test_a_target_with_another_kind_of_outcome_is_refused(sources):
    with pytest.raises(ls.InputError, match=r"target's 'outcome' is yes or no.*is a quantity"):
        ls.affinity(sources, market(200, binary=True).table)


def test_with_no_usable_study_the_refusal_says_why(pilot):
    with pytest.raises(
        ls.InputError, match=r"No earlier study can be used\. Faro was set aside\. It has 40 rows"
    ):
        ls.fit_sources({"Faro": pilot.table.head(40)}, **pilot.roles)


def test_picking_a_study_that_was_set_aside_gives_the_reason(pilot, motley):
    for name, cause in (("tiny", "has 30 rows"), ("other arms", "do not match")):
        with pytest.raises(ls.InputError, match=cause):
            ls.analyze(
                pilot.table, **pilot.roles, method="transfer", sources=replace(motley, rows=None), source=name
            )


def test_a_very_large_study_is_sampled_and_says_so_and_clusters_stay_whole(pilot, monkeypatch):
    monkeypatch.setattr(sources_module, "MOST_ROWS_A_STUDY", 500)
    table = market(900, seed=3).table.assign(team=np.arange(900) // 10)
    sources = ls.fit_sources({"large": table}, **pilot.roles, cluster="team")
    assert (sources.studies["large"].size, len(sources.rows.y)) == (900, 500)
    assert "500 drawn at random" in sources.notes[0].message
    assert (pd.Series(sources.rows.folds.of_row).groupby(sources.rows.cluster).nunique() == 1).all()


def test_a_table_splits_into_the_target_and_a_study_for_each_other_value():
    table = pd.DataFrame({"Year": [2023.0, 2024.0, np.nan, 2023.0, 2025.0]}, index=list("abcde"))
    target, others = ls.split_table(table, "year", 2023)
    assert list(target.index) == ["a", "d"]
    assert {name: list(part.index) for name, part in others.items()} == {"2024": ["b"], "2025": ["e"]}
    with pytest.raises(ls.InputError, match=r"No row of 'Year' is '1999'\. Name one of '2023'"):
        ls.split_table(table, "Year", 1999)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.permutations("abcd"), st.permutations("abcd"), st.integers(1, 4))
def test_arms_match_by_name_in_any_order(own, wanted, count):
    places = match_arms(["none", *own], ["control", *map(str.upper, wanted[:count])])
    assert [["none", *own][place] for place in places] == ["none", *wanted[:count]]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 2), min_size=1, max_size=60), st.integers(3, 60))
def test_a_sample_keeps_every_arm_whatever_the_arms_are_called(arms, most):
    arm = np.array(arms)
    rows = sample_rows(arm, most, 0)
    assert len(set(rows)) == min(most, len(arm))
    assert set(arm[rows]) == set(arms)
    assert np.array_equal(rows, sample_rows(2 - arm, most, 0))


def test_the_predictor_knows_each_column_by_the_targets_spelling_alone(sources, pilot):
    features = [name.upper() for name in pilot.roles["features"]]
    table = pilot.table.rename(columns=dict(zip(pilot.roles["features"], features, strict=True)))
    roles = pilot.roles | {"features": features}
    analysis = ls.analyze(table, **roles, method="transfer", sources=sources)
    assert [one.name for one in analysis.result.predictor.encoding.features] == features * 2
    assert analysis.effects["offer"].corr(pilot.effects["offer"]) > 0.85
