"""The examples in the manual of commit 46482df, as they stood there, still run.

Those of docs/python.md are still in it, and test_docs.py runs them.
"""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

import liftscope as ls
from liftscope import cli
from liftscope.simulate.samples import FOLDER

COMMANDS = """
analyze sample_data/email_campaign.csv --treatment email --control "No e-mail" --outcome purchased --features age region days_since_order --id customer_id --randomized --out spring
analyze autumn.csv --like spring/analysis.liftscope --out autumn
analyze spring.csv --like spring/analysis.liftscope --outcome spend --out spend
score spring/analysis.liftscope customers.csv --out scores.csv --cost Voucher=2 "Free delivery=1.2" --value 35 --budget 5000
score spring/analysis.liftscope customers/ --out scores/
"""  # noqa: E501
ROLES = {
    "treatment": "email",
    "control": "No e-mail",
    "outcome": "purchased",
    "randomized": True,
    "id": "customer_id",
}


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Puts the files that the examples name in the working folder."""
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(FOLDER / "email_campaign.csv").head(2000)
    table = table.assign(spend=table["spend_last_year"] * (table["purchased"] == "Yes"), joined="01/02/2024")
    for folder in ("sample_data", "customers"):
        Path(folder).mkdir()
    for name in (
        "sample_data/email_campaign.csv",
        "spring.csv",
        "autumn.csv",
        "customers.csv",
        "next_week.csv",
        "everyone.csv.gz",
    ):
        table.to_csv(name, index=False)
    table.to_excel("campaign.xlsx", index=False)
    table.to_parquet("customers/part.parquet")
    return table


def test_the_commands_run(table):
    for line in COMMANDS.strip().splitlines():
        assert cli.main(shlex.split(line)) == 0, line
    assert 0 < pd.read_csv("scores.csv")["expected_cost"].sum() <= 5000


def test_the_reading_examples_run(table):
    rules = ls.read_table("campaign.xlsx", read_as={"joined": "date-dmy"}).attrs["reading"]
    assert json.loads(json.dumps(rules))["columns"]["joined"] == "date-dmy"
    assert ls.read_table("next_week.csv", like=rules)["joined"][0] == pd.Timestamp("2024-02-01")
    assert list(ls.read_file("campaign.xlsx").left_out) == []
    assert [(len(batch), done) for batch, done in ls.read_batches("everyone.csv.gz", like=rules)] == [
        (2000, 1)
    ]


def test_the_targeting_and_sharing_examples_run(table):
    new = ls.read_table("spring.csv")
    analysis = ls.analyze(new, **ROLES, features=["days_since_order", "open_rate", "loyalty_tier"])
    terms = {"cost": {"Voucher": 5, "Free delivery": 1.2}, "value": 35, "budget": 4000}
    terms["cost_per"] = {"Voucher": "redemption", "Free delivery": "person"}
    plan = analysis.plan(people=len(new), **terms)
    assert analysis.target(new, **terms).index.equals(new.index)
    assert plan.targeted.profit.low < plan.targeted.profit.high and plan.best_simple.allowed
    assert plan.beats_simple in (True, False) and len(plan.curve)
    assert list(analysis.segments) == ["arm", "rule", "rows", "share", "estimate", "low", "high"]
    assert list(analysis.drivers) == ["arm", "column", "size", "share", "confirmed"]
    assert "costs 2 a person" in analysis.report(cost=2, value=35)
    analysis.save("spring.liftscope")
    assert ls.load("spring.liftscope").score(new).equals(analysis.score(new))
    assert analysis.differences(new).empty
    assert "outcome='spend'" in analysis.repeat("autumn.csv", outcome="spend").python()
