import pandas as pd
import pytest

from liftscope.simulate.sample_tables import write_samples
from liftscope.simulate.samples import FOLDER, SAMPLES, true_effects


def read(key):
    sample = SAMPLES[key]
    table = pd.read_csv(sample.path)
    return sample, table[table[sample.split_by] == sample.target] if sample.split_by else table


def test_the_files_are_what_the_command_makes(tmp_path):
    write_samples(tmp_path)
    made = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.csv")]
    assert len(made) == len(list(FOLDER.rglob("*.csv")))
    assert [path for path in made if (tmp_path / path).read_text() != (FOLDER / path).read_text()] == []


@pytest.mark.parametrize("key", SAMPLES)
def test_roles_and_costs_name_what_the_file_holds(key):
    sample, table = read(key)
    roles = sample.roles
    assert set(roles["barred"]) <= set(roles["features"]) < set(table.columns)
    assert set(table[roles["treatment"]]) == {roles["control"], *sample.cost}
    assert table[roles["id"]].is_unique
    assert table[roles["outcome"]].notna().all()


@pytest.mark.parametrize("key", SAMPLES)
def test_true_effects_follow_their_rows(key):
    sample, table = read(key)
    some = table.sample(50, random_state=0)
    pd.testing.assert_frame_equal(true_effects(sample, some), true_effects(sample, table).loc[some.index])


@pytest.mark.parametrize("key", SAMPLES)
def test_targeting_earns_far_more_than_any_one_arm_for_everyone(key):
    sample, table = read(key)
    profit = true_effects(sample, table) * sample.value - pd.Series(sample.cost)
    assert profit.max(axis=1).clip(lower=0).mean() > 1.5 * profit.mean().abs().max()


def test_the_plain_difference_overstates_the_training():
    sample, table = read("training")
    means = table.groupby("training").productivity.mean()
    assert means["Course"] - means["No course"] > 2 * true_effects(sample, table)["Course"].mean()


def test_the_pilots_own_rows_show_who_gains():
    _, table = read("pilot")
    sales = table.groupby([table.days_since_order > 75, "offer"]).sales_eur.mean().unstack()
    recent, lapsed = sales["Loyalty offer"] - sales["No offer"]
    assert len(table) == 200
    assert abs(recent) < 10
    assert lapsed > 20
